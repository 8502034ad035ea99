package sandbox

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"syscall"

	"proofgate/internal/sandbox/filetree"
	"proofgate/internal/sandbox/wire"
)

// entrySource gives visit a tree's entries, parents first.
type entrySource func(visit func(*wire.Entry) error) error

// layerStore keeps the layers that a backend makes on the host.
type layerStore struct {
	// dir is the backend's own directory, directly within the run's.
	dir string
	// onRelease, if set, drops what the backend derived from a layer.
	onRelease func(*Layer)
}

// runDir must stay out of every box, even if the checkout holds it.
func (s *layerStore) runDir() string { return filepath.Dir(s.dir) }

// save writes entries, which it does not trust, to a new layer.
func (s *layerStore) save(entries entrySource) (*Layer, error) {
	dir, err := os.MkdirTemp(s.dir, "layer-")
	if err != nil {
		return nil, err
	}
	layer := &Layer{Dir: dir}
	err = writeTree(dir, func(put func(*wire.Entry) error) error {
		return entries(func(entry *wire.Entry) error {
			if entry.Hides {
				layer.Removed = append(layer.Removed, entry.Path)
			}
			return put(entry)
		})
	})
	if err != nil {
		return nil, cmp.Or(err, removeTree(dir))
	}
	return layer, nil
}

func (s *layerStore) release(layer *Layer) {
	if s.onRelease != nil {
		s.onRelease(layer)
	}
	_ = removeTree(layer.Dir) // Closing the backend tries again, and reports.
}

// writeTree writes entries beneath an existing directory, and nowhere else.
func writeTree(dir string, entries entrySource) error {
	root, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	writer := filetree.Writer{Root: int(root.Fd()), Resolve: filetree.Beneath | filetree.NoLinks}
	return cmp.Or(entries(writer.Put), writer.Finish())
}

// removedPaths checks and cleans a layer's Removed.
func removedPaths(layer *Layer) (map[string]bool, error) {
	removed := make(map[string]bool, len(layer.Removed))
	for _, name := range layer.Removed {
		if !filepath.IsLocal(name) {
			return nil, fmt.Errorf("the removed path %q is not within the workspace", name)
		}
		removed[path.Clean(name)] = true
	}
	return removed, nil
}

// flatten is the merged tree of layers, as an overlay would show it, without the run's directory.
func (s *layerStore) flatten(layers []*Layer) entrySource {
	return func(visit func(*wire.Entry) error) error {
		m := merger{visit: visit, isDir: map[string]bool{}, hidden: map[string]bool{}}
		for _, layer := range slices.Backward(layers) {
			removed, err := removedPaths(layer)
			if err == nil && layer.Dir != "" {
				err = m.add(layer.Dir, s.runDir())
			}
			if err != nil {
				return err
			}
			for name := range removed {
				m.hidden[name] = true
			}
		}
		return nil
	}
}

// merger merges layers from the top down.
type merger struct {
	visit func(*wire.Entry) error
	// isDir holds every path so far, and hidden those that lower layers add nothing to.
	isDir, hidden map[string]bool
}

func (m *merger) add(dir, private string) error {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return err
	}
	walker := filetree.Walker{SkipDenied: true, Visit: func(entry *wire.Entry) error {
		if entry.IsContent() {
			return m.visit(entry)
		}
		if m.hidden[entry.Path] || filepath.Join(dir, entry.Path) == private {
			return fs.SkipDir
		}
		isDir := entry.Type() == syscall.S_IFDIR
		wasDir, seen := m.isDir[entry.Path]
		switch {
		case !seen:
			m.isDir[entry.Path] = isDir
			if entry.Path == "." {
				entry.Mode |= 0o700
			}
			return m.visit(entry)
		case wasDir && isDir:
			return nil
		}
		m.hidden[entry.Path] = true
		return fs.SkipDir
	}}
	if err := walker.Walk(filetree.WorkingDir, dir); err != nil {
		return fmt.Errorf("copying %s: %w", dir, err)
	}
	return nil
}

// beneath moves a source's paths under dir.
func (entries entrySource) beneath(dir string) entrySource {
	return func(visit func(*wire.Entry) error) error {
		return entries(func(entry *wire.Entry) error {
			moved := *entry
			if !entry.IsContent() {
				moved.Path = path.Join(dir, entry.Path)
			}
			return visit(&moved)
		})
	}
}

// size is the room that the entries take in a tmpfs.
func (entries entrySource) size() (bytes int64, err error) {
	err = entries(func(entry *wire.Entry) error {
		bytes += entryBytes(entry)
		return nil
	})
	return bytes, err
}

func entryBytes(entry *wire.Entry) int64 { return int64(cmp.Or(len(entry.Data), os.Getpagesize())) }
