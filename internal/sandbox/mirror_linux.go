package sandbox

import (
	"io/fs"
	"os"
	"path"
	"syscall"

	"proofgate/internal/sandbox/filetree"
	"proofgate/internal/sandbox/wire"
)

// mirrorBudget is how much of a throw-away directory is really copied.
const mirrorBudget = 4 << 20

// mirror stands in for an overlay on a directory that may be large, such as a cache. It has all the
// directories, copies of the first files, and links to the others, which the box reads at shownAt.
// One that the tree has layers for is copied whole.
func (s *layerStore) mirror(tree *Tree, dir, shownAt string) entrySource {
	if layers := tree.mounted(dir); layers != nil {
		return s.flatten(layers)
	}
	return func(visit func(*wire.Entry) error) error {
		left := int64(mirrorBudget)
		return s.flatten([]*Layer{{Dir: dir}})(func(entry *wire.Entry) error {
			if entry.IsContent() || entry.Type() != syscall.S_IFREG {
				return visit(entry)
			}
			if left -= entry.Size + int64(os.Getpagesize()); left >= 0 {
				return visit(entry)
			}
			if err := visit(&wire.Entry{Path: entry.Path, Mode: syscall.S_IFLNK, Link: path.Join(shownAt, entry.Path)}); err != nil {
				return err
			}
			return fs.SkipDir
		})
	}
}

func (t *Tree) mounted(dir string) []*Layer {
	if t == nil {
		return nil
	}
	return t.Mounted[dir]
}

// throwawayDirs are the real paths of those that exist, and that the workspace does not decide on.
func throwawayDirs(l *layout) (dirs []string) {
	for _, p := range l.places {
		if p.Action == wire.MountOverlay && p.Source != "" {
			dirs = append(dirs, p.Source)
		}
	}
	return dirs
}

// withoutHidden covers a path, less the hidden directories in it, with other paths.
func withoutHidden(name string, hidden []string) []string {
	holdsHidden := false
	for _, dir := range hidden {
		if dir == name {
			return nil
		}
		holdsHidden = holdsHidden || filetree.Contains(name, dir)
	}
	if !holdsHidden {
		return []string{name}
	}
	var parts []string
	entries, _ := os.ReadDir(name) // What cannot be listed stays out of sight.
	for _, entry := range entries {
		if entry.Type()&fs.ModeSymlink == 0 {
			parts = append(parts, withoutHidden(path.Join(name, entry.Name()), hidden)...)
		}
	}
	return parts
}
