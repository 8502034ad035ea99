package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"proofgate/internal/sandbox/filetree"
	"proofgate/internal/sandbox/wire"
)

// place is something at a path of a box's root. Its Target is as the workload sees it. A Bind
// without a Source is a private, writable directory.
type place struct{ wire.Step }

func private(dir string) place { return place{wire.Step{Action: wire.Bind, Target: dir}} }

func (p place) isPrivate() bool { return p.Action == wire.Bind && p.Source == "" }

// showsHost says that the place shows the host's directory of the same path.
func (p place) showsHost() bool {
	return p.Target != "" && p.Source == p.Target && p.isMount()
}

func (p place) isMount() bool { return p.Action != wire.MakeLink && p.Action != wire.MakeFile }

func linksOf(route filetree.Route) (places []place) {
	for _, link := range route.Links {
		places = append(places, place{wire.Step{Action: wire.MakeLink, Source: link.Text, Target: link.Path}})
	}
	return places
}

// enclosing is the innermost mount that holds a path, or the zero place.
func enclosing(places []place, name string) (innermost place) {
	for _, p := range places {
		if p.isMount() && len(p.Target) >= len(innermost.Target) && filetree.Contains(p.Target, name) {
			innermost = p
		}
	}
	return innermost
}

// arrange puts outer places first, and drops those that a read-only one already shows.
// Of two at one path, the later stays.
func arrange(places []place) []place {
	slices.SortStableFunc(places, func(a, b place) int { return strings.Compare(a.Target, b.Target) })
	var kept []place
	for i, p := range places {
		if i+1 < len(places) && places[i+1].Target == p.Target {
			continue
		}
		if (p.Action == wire.BindReadOnly || !p.isMount()) && enclosing(kept, p.Target).Action == wire.BindReadOnly {
			continue
		}
		kept = append(kept, p)
	}
	return kept
}

// layout decides what a box's root holds.
type layout struct {
	places []place
	// workspace and aliases are real paths.
	workspace string
	aliases   []string
	// hidden are the real paths of the host directories that stay out of sight.
	hidden []string
	runDir string
}

// newLayout leaves each overlay's Source and Lower to be filled in.
func newLayout(system []place, spec Spec, runDir string) (*layout, error) {
	l := &layout{places: slices.Clone(system), workspace: boxWork, runDir: runDir}
	l.places = append(l.places, private("/tmp"), private("/var/tmp"), private("/dev/shm"), private(boxDir))
	hidden := append([]string{runDir}, spec.Hidden...)
	if tree := spec.Workspace; tree != nil {
		for _, layer := range tree.Layers {
			hidden = append(hidden, layer.Dir)
		}
		l.workspace = l.follow(cmp.Or(tree.Path, boxWork)).End
		for _, alias := range tree.Aliases {
			if dir := l.follow(alias).End; dir != l.workspace {
				l.aliases = append(l.aliases, dir)
			}
		}
	}
	for _, dir := range hidden {
		if dir != "" && !filetree.Contains(runDir, path.Dir(dir)) {
			l.hidden = append(l.hidden, filetree.Trace(dir).End)
		}
	}
	if err := cmp.Or(l.show(spec.Visible, wire.BindReadOnly), l.show(spec.Throwaway, wire.MountOverlay), l.show(spec.Writable, wire.Bind)); err != nil {
		return nil, err
	}
	l.places = slices.DeleteFunc(l.places, func(p place) bool { return !p.isPrivate() && l.belongsToWorkspace(p.Target) })
	if spec.Workspace != nil {
		if slices.Contains(l.workspaces(), "/") {
			return nil, errors.New("the workspace cannot be /: move the repository into a directory of its own")
		}
		l.places = append(l.places, place{wire.Step{Action: wire.MountOverlay, Target: l.workspace}})
		for _, alias := range l.aliases {
			l.places = append(l.places, place{wire.Step{Action: wire.MakeDir, Target: alias}})
		}
	}
	l.cover()
	l.pinParents()
	l.places = arrange(l.places)
	return l, nil
}

func (l *layout) workspaces() []string { return append([]string{l.workspace}, l.aliases...) }

// follow resolves a host path, and gives the box the links on the way.
func (l *layout) follow(name string) filetree.Route {
	route := filetree.Trace(name)
	l.places = append(l.places, linksOf(route)...)
	return route
}

func (l *layout) show(names []string, action wire.Action) error {
	for _, name := range names {
		if !path.IsAbs(name) {
			return fmt.Errorf("%q cannot be shown in the sandbox: it is not an absolute path", name)
		}
		switch route := l.follow(name); {
		case !route.Exists && action == wire.Bind:
			return fmt.Errorf("%s cannot be shown in the sandbox: %w", name, os.ErrNotExist)
		case slices.Contains([]string{"/", "/tmp", "/var", "/var/tmp", "/etc", "/dev", "/dev/shm", "/proc"}, route.End):
			return fmt.Errorf("%s cannot be shown in the sandbox, which has a %s of its own: name a directory within it", name, route.End)
		case route.Exists && !slices.Contains(l.hidden, route.End):
			l.places = append(l.places, place{wire.Step{Action: action, Source: route.End, Target: route.End}})
		}
	}
	return nil
}

// belongsToWorkspace says that the workspace alone decides what is at a path. Proofgate's own
// files are the exception, since the workspace never holds them.
func (l *layout) belongsToWorkspace(name string) bool {
	return slices.ContainsFunc(l.workspaces(), func(dir string) bool {
		own := filetree.Contains(dir, l.runDir) && filetree.Contains(l.runDir, name)
		return filetree.Contains(dir, name) && !own
	})
}

// cover puts something over each hidden path that a host directory would show.
func (l *layout) cover() {
	for _, name := range l.hidden {
		switch info, err := os.Lstat(name); {
		case err != nil || !enclosing(l.places, name).showsHost():
		case info.IsDir():
			l.places = append(l.places, place{wire.Step{Action: wire.MountTmpfs, Source: "mode=755,size=4k", Target: name}})
		default:
			l.places = append(l.places, place{wire.Step{Action: wire.Cover, Target: name}})
		}
	}
}

// shortcuts are paths that lead to boxDir from each directory above the workspace, as boxDir does from the root. So a
// traversal that gets out of the workspace finds the canary, however deep the checkout lies on this host.
func (l *layout) shortcuts() (names []string) {
	for dir := path.Dir(l.workspace); dir != "/" && l.workspace != boxWork; dir = path.Dir(dir) {
		if name := dir + boxDir; !l.belongsToWorkspace(name) && !enclosing(l.places, name).showsHost() && !filetree.Contains("/etc", name) {
			names = append(names, name)
		}
	}
	return names
}

// pinParents makes mount points of the workspace's parents in /tmp and the like. A workload could
// otherwise rename one, and put files of its own at the workspace's path.
func (l *layout) pinParents() {
	for _, dir := range l.workspaces() {
		for parent := path.Dir(dir); parent != "/"; parent = path.Dir(parent) {
			if outer := enclosing(l.places, parent); outer.isPrivate() && outer.Target != parent {
				l.places = append(l.places, private(parent))
			}
		}
	}
}
