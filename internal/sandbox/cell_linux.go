package sandbox

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strconv"

	"proofgate/internal/sandbox/cgroup"
	"proofgate/internal/sandbox/filetree"
	"proofgate/internal/sandbox/seccomp"
	"proofgate/internal/sandbox/wire"
)

// cell is the host directories of one box of the landlock backend, and what else the box may touch.
type cell struct {
	backend *landlock
	spec    Spec
	layout  *layout
	// scratch is "" if the spec names none.
	dir, scratch string
	uid, gid     int
	throwaway    []string
}

func (c *cell) root() string { return c.dir + "/work" }
func (c *cell) home() string { return c.dir + "/home" }
func (c *cell) temp() string { return c.dir + "/tmp" }

func (c *cell) mirror(i int) string { return c.dir + "/mirror" + strconv.Itoa(i) }

// readablePlaces is what of the host every box may read.
func readablePlaces() (places []place) {
	for _, name := range append(systemPaths(), "/sys/devices/system/cpu", "/sys/kernel/mm/transparent_hugepage") {
		if route := filetree.Trace(name); route.Exists {
			places = append(places, place{wire.Step{Action: wire.BindReadOnly, Source: route.End, Target: route.End}})
		}
	}
	return places
}

func (l *landlock) newCell(spec Spec) (c *cell, err error) {
	c = &cell{backend: l, spec: spec, uid: os.Geteuid(), gid: os.Getegid()}
	// A box that fills one of root's caches runs no code of the repository, and must leave root's files there.
	if c.uid == 0 && len(spec.Writable) == 0 {
		c.uid, c.gid = nobodyID, nobodyID
	}
	if c.layout, err = newLayout(l.system, l.private.hiddenFrom(spec), l.layers.runDir()); err != nil {
		return nil, err
	}
	c.throwaway = throwawayDirs(c.layout)
	if c.dir, err = os.MkdirTemp(l.layers.dir, "box-"); err != nil {
		return nil, err
	}
	if spec.Scratch != "" {
		c.scratch = l.ScratchDir(spec.Scratch)
	}
	if err := c.makeDirs(); err != nil {
		return nil, errors.Join(err, removeTree(c.dir))
	}
	return c, nil
}

// ownDirs are those that the box's commands may change.
func (c *cell) ownDirs() []string {
	dirs := []string{c.root(), c.home(), c.temp()}
	for i := range c.throwaway {
		dirs = append(dirs, c.mirror(i))
	}
	if c.scratch != "" {
		dirs = append(dirs, c.scratch)
	}
	return dirs
}

func (c *cell) makeDirs() error {
	for _, dir := range append(c.ownDirs(), c.dir+"/shm", c.dir+wire.Void) {
		if err := cmp.Or(os.Mkdir(dir, 0o700), os.Lchown(dir, c.uid, c.gid)); err != nil {
			return err
		}
	}
	return os.Lchown(c.dir, c.uid, c.gid)
}

func (c *cell) moves() (moves []move) {
	if tree := c.spec.Workspace; tree != nil && tree.Path != "" {
		for _, dir := range slices.Concat(c.layout.workspaces(), []string{tree.Path}, tree.Aliases) {
			moves = append(moves, move{dir, c.root()})
		}
		// The run's own files are no part of a workspace, even if the checkout holds them.
		moves = append(moves, move{c.layout.runDir, c.layout.runDir})
	}
	for _, dir := range c.spec.Throwaway {
		if i := slices.Index(c.throwaway, filetree.Trace(dir).End); i >= 0 {
			moves = append(moves, move{dir, c.mirror(i)})
		}
	}
	return moves
}

// furnish copies the box's files, and confines its init.
func (c *cell) furnish(ctx context.Context, b *box) error {
	tree := cmp.Or(c.spec.Workspace, &Tree{})
	moved := &relocation{box: b, lang: c.spec.Lang}
	sources := []entrySource{moved.checked(b.layers.flatten(tree.Layers)).beneath(c.root())}
	for i, dir := range c.throwaway {
		sources = append(sources, b.layers.mirror(tree, dir, dir).beneath(c.mirror(i)))
	}
	for _, entries := range sources {
		if _, err := b.link.call(ctx, request{kind: wire.KindFlush, entries: entries}); err != nil {
			return err
		}
	}
	files := append([]File{{Path: c.dir + wire.Blank}}, moved.scripts...)
	b.original, b.fixed = tree.Layers, slices.Concat(tree.ReadOnly, moved.names)
	jail := c.jail()
	etc := ownEtc(c.uid, c.gid, c.home())
	if host, err := os.Hostname(); err == nil {
		etc["hosts"] += "127.0.0.1 " + host + "\n"
	}
	if c.spec.Lang == "csharp" {
		// Without this mark of a finished migration, NuGet takes a lock in the host's /tmp.
		files = append(files, File{Path: c.home() + "/.local/share/NuGet/Migrations/1"})
	}
	for name, text := range etc {
		files = append(files, File{Path: c.dir + "/" + name, Data: []byte(text)})
		jail.Redirects = append(jail.Redirects, wire.Redirect{From: "/etc/" + name, To: c.dir + "/" + name})
	}
	if err := b.WriteFiles(files); err != nil {
		return err
	}
	b.tampered = watchForTampering(c.root(), tree.ReadOnly)
	confinement := &wire.Confinement{
		Plan: homeLinks(c.home(), c.spec.Throwaway, b.Relocate),
		Dir:  c.root(), Changes: c.root(), Disks: []string{c.dir}, Jail: jail, Watch: leftToWatchdog(c.spec.Limits, cgroup.Parents{}),
	}
	confinement.Watch.SharesUser = true
	if c.scratch != "" {
		confinement.Disks = append(confinement.Disks, c.scratch)
	}
	err := addFilters(confinement, c.spec.Limits)
	if err == nil {
		_, err = b.link.call(ctx, request{kind: wire.KindConfine, message: confinement})
	}
	return err
}

func (c *cell) jail() wire.Jail {
	rules, calls := seccomp.Jail(c.backend.abi)
	jail := wire.Jail{
		ABI: c.backend.abi, Filter: rules.Assemble(), Calls: calls, Private: c.dir, Writable: c.ownDirs(),
		Devices:   []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"},
		Redirects: []wire.Redirect{{From: "/dev/shm", To: c.dir + "/shm", Writable: true}},
	}
	// Rules are no use in /proc, whose files are made anew when they are looked up.
	for _, name := range []string{"cpuinfo", "meminfo", "stat", "loadavg", "uptime", "version", "filesystems", "mounts", "sys/vm/overcommit_memory",
		"sys/vm/max_map_count", "sys/kernel/osrelease", "sys/kernel/pid_max", "sys/kernel/ngroups_max", "sys/kernel/random/uuid"} {
		jail.Redirects = append(jail.Redirects, wire.Redirect{From: "/proc/" + name, To: "/proc/" + name})
	}
	hidden := slices.Concat(c.layout.hidden, c.layout.workspaces())
	for _, p := range c.layout.places {
		switch {
		case !p.showsHost():
		case p.Action == wire.Bind:
			jail.Writable = append(jail.Writable, withoutHidden(p.Source, hidden)...)
		default:
			jail.Readable = append(jail.Readable, withoutHidden(p.Source, hidden)...)
		}
	}
	return jail
}
