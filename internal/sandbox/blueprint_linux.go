package sandbox

import (
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strconv"

	"proofgate/internal/sandbox/agent"
	"proofgate/internal/sandbox/filetree"
	"proofgate/internal/sandbox/wire"
)

// blueprint is the requests that turn an init into one box of the namespaces backend.
//
// One tmpfs, mounted at disk, holds the box's root and all that it can write. An init starts in
// the stage, and its paths start there, which saves the kernel most of each look-up.
type blueprint struct {
	wire.Confinement
	disk, root string
	// copies fill the directories that stand in for overlays.
	copies  []entrySource
	copying bool
}

// initProgram is a read-only mount of this binary. A workload can have its init execute /proc/self/exe,
// and would otherwise reach the host's file through /proc, with its owner's right to make it set-uid.
func (n *namespaces) initProgram() string { return n.stage + "/proofgate" }

// holderPlan prepares, once, the parts of the root that are the same for all boxes.
func (n *namespaces) holderPlan(binary string) wire.Plan {
	shared := n.stage + "/shared"
	plan := wire.Plan{
		{Action: wire.MountTmpfs, Target: n.stage, Source: "mode=700"},
		{Action: wire.MountProc, Target: "/proc"},
		{Action: wire.MountTmpfs, Target: shared, Source: "mode=755"},
		{Action: wire.BindReadOnly, Source: binary, Target: n.initProgram()},
	}
	for _, p := range n.system {
		if filetree.Contains("/etc", p.Target) {
			p.Target = shared + p.Target
			plan = append(plan, p.Step)
		}
	}
	plan = append(plan, devicePlan(shared+"/dev")...)
	return append(plan, wire.Step{Action: wire.SetReadOnly, Target: shared}, wire.Step{Action: wire.MakeDir, Target: n.stage + "/box"})
}

func (n *namespaces) draw(spec Spec, copying bool) (*blueprint, error) {
	l, err := newLayout(n.system, n.private.hiddenFrom(spec), n.layers.runDir())
	if err != nil {
		return nil, err
	}
	b := &blueprint{disk: "box", root: "box/root", copying: copying}
	b.Confinement = wire.Confinement{
		Root: b.root, Disks: []string{b.disk}, Dir: l.workspace, Changes: b.root + boxWork, Aliases: orderAliases(l),
		Hostname: boxHostname, Loopback: spec.LoopbackOf == nil,
		Writable: []string{"/dev"},
	}
	b.add(wire.Bind, b.root, "")
	b.add(wire.BindPrepared, "shared/dev", "/dev")
	b.add(wire.MountPts, "", "/dev/pts")
	b.addProc(n.procMasks)
	shortcuts := l.shortcuts()
	places := b.shareEtc(l.places, n)
	var covers []string
	for _, p := range places {
		switch {
		case p.Action == wire.MountOverlay:
			err = b.addLayered(n, p, spec.Workspace)
		case p.Action == wire.Cover:
			// On a mount without devices, it cannot be opened.
			b.add(wire.BindReadOnly, os.DevNull, p.Target)
		case p.Action == wire.BindReadOnly && p.showsHost() && n.disowned(p.Source) != "":
			b.add(wire.BindPrepared, n.disowned(p.Source), p.Target)
		case p.isPrivate():
			b.addPrivate(p.Target, places)
		default:
			b.add(p.Action, p.Source, p.Target)
		}
		if err != nil {
			return nil, err
		}
		if p.Action == wire.MountTmpfs {
			covers = append(covers, p.Target)
		} else if p.Action == wire.MountOverlay || p.Action == wire.Bind && !p.isPrivate() {
			b.Writable = append(b.Writable, p.Target)
		}
	}
	for _, dir := range []string{boxHome, boxWork, n.ScratchDir(spec.Scratch)} {
		b.add(wire.MakeDir, "", dir)
	}
	for name, dir := range spec.InScratch {
		b.add(wire.BindReadOnly, dir, path.Join(n.ScratchDir(spec.Scratch), name))
	}
	for _, name := range shortcuts {
		b.add(wire.MakeLink, boxDir, name)
	}
	b.Plan = append(b.Plan, homeLinks(b.root+boxHome, spec.Throwaway, inPlace)...)
	for _, dir := range append(covers, "") {
		b.add(wire.SetReadOnly, "", dir)
	}
	if !n.landlock {
		b.Writable = nil
	}
	return b, nil
}

// orderAliases mounts outer ones first, and the workspace again if one of them covers it.
func orderAliases(l *layout) []string {
	aliases := slices.Clone(l.aliases)
	if slices.ContainsFunc(aliases, func(alias string) bool { return filetree.Contains(alias, l.workspace) }) {
		aliases = append(aliases, l.workspace)
	}
	slices.Sort(aliases)
	return aliases
}

func (b *blueprint) add(action wire.Action, source, target string) {
	b.Plan = append(b.Plan, wire.Step{Action: action, Source: source, Target: b.root + target})
}

// addProc mounts it read-only, since a workload that is root on the host could write to its sysctls.
func (b *blueprint) addProc(masks []string) {
	b.add(wire.MountProc, "hidepid=ptraceable", "/proc")
	b.add(wire.SetReadOnly, "", "/proc")
	for _, name := range masks {
		b.add(wire.Cover, b.root+"/dev/null", "/proc/"+name)
	}
}

// shareEtc mounts the prepared /etc in place of its parts, unless this box adds to it.
func (b *blueprint) shareEtc(places []place, n *namespaces) []place {
	inEtc := func(p place) bool { return filetree.Contains("/etc", p.Target) }
	for _, p := range places {
		if inEtc(p) && !slices.ContainsFunc(n.system, func(s place) bool { return s.Target == p.Target && s.Action == p.Action }) {
			return places
		}
	}
	b.add(wire.BindPrepared, "shared/etc", "/etc")
	return slices.DeleteFunc(places, inEtc)
}

func (b *blueprint) addPrivate(dir string, places []place) {
	source := b.root + dir
	if dir == "/dev/shm" {
		source = b.disk + "/shm"
		b.Plan = append(b.Plan, wire.Step{Action: wire.MakeDir, Target: source})
	}
	b.add(wire.BindPrepared, source, dir)
	if !slices.ContainsFunc(places, func(p place) bool { return p.isPrivate() && p.Target != dir && filetree.Contains(p.Target, dir) }) {
		b.Writable = append(b.Writable, dir)
	}
}

// addLayered adds the workspace, or a throw-away directory, as an overlay or a copy.
func (b *blueprint) addLayered(n *namespaces, p place, tree *Tree) (err error) {
	own := b.disk + "/" + strconv.Itoa(len(b.Plan))
	layers, lower := []*Layer{{Dir: p.Source}}, []string{p.Source}
	isWorkspace := p.Source == ""
	if isWorkspace {
		layers, b.ReadOnly = tree.Layers, tree.ReadOnly
	}
	if shown := tree.mounted(p.Source); isWorkspace || shown != nil {
		if lower = nil; !isWorkspace {
			layers = shown
		}
		if !b.copying {
			lower, err = n.overlays.lower(layers)
		}
	}
	overlaid := !b.copying && len(lower) > 0
	if isWorkspace {
		b.Changes, b.Overlay = own+"/upper", overlaid
	}
	if overlaid {
		b.Plan = append(b.Plan, wire.Step{Action: wire.MountOverlay, Source: own, Target: b.root + p.Target, Lower: lower})
		return nil
	}
	b.Plan = append(b.Plan, wire.Step{Action: wire.MakeDir, Target: own + "/upper"})
	b.add(wire.BindPrepared, own+"/upper", p.Target)
	if b.copying {
		b.copies = append(b.copies, n.layers.flatten(layers).beneath(own+"/upper"))
	}
	return err
}

// send builds the box. The tmpfs holds twice the disk cap, for the reason that the init's watchdog gives.
func (b *blueprint) send(ctx context.Context, to *link) error {
	room := 2*b.Watch.DiskBytes + 1<<20
	for _, entries := range b.copies {
		size, err := entries.size()
		if err != nil {
			return err
		}
		room += size
	}
	options := fmt.Sprintf("mode=755,size=%d,nr_inodes=%d", room, room/agent.InodeBytes)
	disk := wire.Plan{{Action: wire.MountTmpfs, Target: b.disk, Source: options}}
	if len(b.copies) == 0 {
		b.Plan = append(disk, b.Plan...)
	} else if _, err := to.call(ctx, request{kind: wire.KindBuild, message: &disk}); err != nil {
		return err
	}
	for _, entries := range b.copies {
		if _, err := to.call(ctx, request{kind: wire.KindFlush, entries: entries}); err != nil {
			return err
		}
	}
	_, err := to.call(ctx, request{kind: wire.KindConfine, message: &b.Confinement})
	return err
}
