package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"proofgate/internal/sandbox/agent"
	"proofgate/internal/sandbox/cgroup"
	"proofgate/internal/sandbox/filetree"
	"proofgate/internal/sandbox/wire"
)

// manifest is what one container holds. All that it can write is in tmpfs mounts, which its init fills.
type manifest struct {
	backend *container
	spec    Spec
	image   image
	tree    *Tree
	root    string
	network []string
	// disks maps each tmpfs to the size of what is copied into it.
	disks  map[string]int64
	copies []entrySource
	// given are the trees that the workload owns, and volumes the host's directories that it reads.
	given, volumes []string
	shortcuts      []string
}

func boxTempDirs() []string { return []string{"/tmp", "/var/tmp", "/dev/shm"} }

func (c *container) newManifest(ctx context.Context, spec Spec, from image) (*manifest, error) {
	m := &manifest{backend: c, spec: spec, image: from, tree: cmp.Or(spec.Workspace, &Tree{}), disks: map[string]int64{}}
	m.root, m.given = path.Clean(cmp.Or(m.tree.Path, boxWork)), []string{boxHome, c.ScratchDir(spec.Scratch)}
	l, err := newLayout(nil, Spec{Workspace: spec.Workspace, Throwaway: spec.Throwaway, Hidden: spec.Hidden}, c.layers.runDir())
	if err != nil {
		return nil, err
	}
	m.shortcuts = l.shortcuts()
	// An image's volumes would otherwise be writable directories on the host, with no cap.
	for _, dir := range slices.Concat(boxTempDirs(), []string{boxDir}, m.aliases(), m.shortcuts, slices.Collect(maps.Keys(from.Config.Volumes))) {
		m.disks[path.Clean(dir)] = 0
	}
	err = m.add(m.root, c.layers.flatten(m.tree.Layers))
	for i, dir := range throwawayDirs(l) {
		shownAt := "/var/proofgate-host/" + strconv.Itoa(i)
		for _, part := range withoutHidden(dir, l.hidden) {
			m.volumes = append(m.volumes, "--volume="+part+":"+shownAt+part[len(dir):]+":ro")
		}
		err = cmp.Or(err, m.add(dir, c.layers.mirror(m.tree, dir, shownAt)))
	}
	for dir := range m.disks {
		if strings.Contains(dir, ":") {
			return nil, &Unsupported{fmt.Sprintf("%s cannot mount %s, since the path holds a colon: move it, or use the namespaces backend", c.engine.name, dir)}
		}
	}
	return m, cmp.Or(err, m.chooseNetwork(ctx))
}

func (m *manifest) aliases() (aliases []string) {
	for _, alias := range m.tree.Aliases {
		if alias = path.Clean(alias); alias != m.root {
			aliases = append(aliases, alias)
		}
	}
	return aliases
}

func (m *manifest) add(dir string, entries entrySource) (err error) {
	m.given, m.copies = append(m.given, dir), append(m.copies, entries.beneath(dir))
	m.disks[dir], err = entries.size()
	return err
}

func (m *manifest) chooseNetwork(ctx context.Context) error {
	if m.spec.LoopbackOf == nil {
		m.network = []string{"--network=none", "--hostname=" + boxHostname}
		return nil
	}
	name, err := m.backend.loopbackOwner(m.spec.LoopbackOf)
	if err != nil {
		return err
	}
	flag, err := m.backend.engine.networkOf(ctx, name)
	m.network = []string{flag}
	return err
}

// arguments give each tmpfs twice the disk cap, for the reason that the init's watchdog gives.
// The copies live in memory, and do not count against the workload.
func (m *manifest) arguments(name string) []string {
	c, limits := m.backend, m.spec.Limits
	flags := []string{"--name=" + name, "--label=" + c.label(), "--volume=" + c.initDir() + ":" + boxInit + ":ro,z"}
	for _, file := range []string{"passwd", "group", "hosts"} {
		flags = append(flags, "--volume="+c.initDir()+"/"+file+":/etc/"+file+":ro,z")
	}
	for _, dir := range slices.Sorted(maps.Keys(m.disks)) {
		flags = append(flags, c.engine.tmpfs(dir, m.disks[dir]+int64(2*limits.DiskMB+1)<<20))
		limits.MemoryMB += int(m.disks[dir] >> 20)
	}
	for _, variable := range agent.Environment() {
		flags = append(flags, "--env="+variable)
	}
	return slices.Concat(c.engine.runFlags(limits), flags, m.network, m.volumes, []string{"--entrypoint=" + c.init[0], m.image.ID}, c.init[1:], []string{agent.InitArgument})
}

func (m *manifest) newBox(to *link) *box {
	b := &box{
		link: to, layers: m.backend.layers, root: m.root, home: boxHome, temp: "/tmp",
		imageEnv: m.image.Config.Env, original: m.tree.Layers, fixed: slices.Clone(m.tree.ReadOnly),
	}
	for _, alias := range m.aliases() {
		if filetree.Contains(m.root, alias) {
			b.fixed = append(b.fixed, alias[len(m.root)+1:])
		}
	}
	if parents := m.backend.cgroups; len(parents.Dirs()) > 0 {
		b.watchCaps = capWatcher(func() (cgroup.Events, error) { return parents.Events(b.peek) })
	}
	return b
}

func (m *manifest) send(ctx context.Context, to *link) error {
	confinement := &wire.Confinement{
		Dir: m.root, Changes: m.root, Disks: slices.Collect(maps.Keys(m.disks)), Aliases: m.aliases(), ReadOnly: m.tree.ReadOnly,
		Plan: homeLinks(boxHome, m.spec.Throwaway, inPlace), User: boxID, Given: m.given, Watch: leftToWatchdog(m.spec.Limits, m.backend.cgroups),
	}
	confinement.Watch.SharesUser, confinement.Loopback = true, m.spec.LoopbackOf == nil
	for _, dir := range m.given {
		confinement.Plan = append(confinement.Plan, wire.Step{Action: wire.MakeDir, Target: dir})
	}
	for _, dir := range m.shortcuts {
		confinement.Plan = append(confinement.Plan, wire.Step{Action: wire.MakeLink, Source: boxScratch, Target: path.Join(dir, path.Base(boxScratch))})
	}
	for _, dir := range boxTempDirs() {
		confinement.Plan = append(confinement.Plan, wire.Step{Action: wire.MakeTempDir, Target: dir})
	}
	if err := addFilters(confinement, m.spec.Limits); err != nil {
		return err
	}
	for _, entries := range m.copies {
		if _, err := to.call(ctx, request{kind: wire.KindFlush, entries: entries}); err != nil {
			return err
		}
	}
	_, err := to.call(ctx, request{kind: wire.KindConfine, message: confinement})
	return err
}
