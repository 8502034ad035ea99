package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"proofgate/internal/sandbox/filetree"
	"proofgate/internal/sandbox/mountinfo"
	"proofgate/internal/sandbox/wire"
)

// overlays turns layers into lower directories. It does the work once for each, so that a box costs
// the same whatever its layers hold.
type overlays struct {
	store  *layerStore
	mounts []mountinfo.Mount
	// Whiteouts live in stage, a tmpfs of the holder, since /tmp may not take them and may be inside
	// the checkout. stageRoot is the prefix through which this process reaches it.
	stage, stageRoot string

	mutex   sync.Mutex
	derived map[string]*derivedDir
}

// derivedDir is a lower directory that was worked out from layers.
type derivedDir struct {
	from []*Layer
	once sync.Once
	dir  string
	// made is where this process removes it, if it is not a layer's own.
	made string
	err  error
}

// lower lists an overlay's lower directories, top first.
func (o *overlays) lower(layers []*Layer) ([]string, error) {
	var dirs []string
	for i, layer := range slices.Backward(layers) {
		if layer.Dir != "" {
			// What the next layer removes, such as .git, need not be copied.
			from := layers[i : i+1]
			if i+1 < len(layers) && len(layers[i+1].Removed) > 0 {
				from = layers[i : i+2]
			}
			dir, err := o.derive("content", from, o.content)
			if err != nil {
				return nil, err
			}
			dirs = append(dirs, dir)
		}
		if len(layer.Removed) > 0 && i > 0 {
			dir, err := o.derive("whiteouts", layers[:i+1], o.whiteouts)
			if err != nil {
				return nil, err
			}
			if dir == "" {
				break
			}
			dirs = append(dirs, dir)
		}
	}
	return dirs, nil
}

func (o *overlays) derive(kind string, from []*Layer, work func(*derivedDir) error) (string, error) {
	key := []byte(kind)
	for _, layer := range from {
		key = fmt.Appendf(key, "%p", layer)
	}
	o.mutex.Lock()
	d := o.derived[string(key)]
	if d == nil {
		d = &derivedDir{from: slices.Clone(from)}
		o.derived[string(key)] = d
	}
	o.mutex.Unlock()
	d.once.Do(func() { d.err = work(d) })
	return d.dir, d.err
}

func (o *overlays) forget(layer *Layer) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	maps.DeleteFunc(o.derived, func(_ string, d *derivedDir) bool {
		if !slices.Contains(d.from, layer) {
			return false
		}
		if d.once.Do(func() {}); d.made != "" {
			_ = removeTree(d.made) // It goes with the backend at the latest.
		}
		return true
	})
}

// content is a layer's directory, or a copy of it where an overlay could not use it: an overlay
// does not see into mounts, refuses layers that hold one another, and keeps files' owners and access lists.
func (o *overlays) content(d *derivedDir) (err error) {
	if d.dir, err = filepath.EvalSymlinks(d.from[0].Dir); err != nil {
		return err
	}
	layers := []*Layer{{Dir: d.dir}}
	if len(d.from) > 1 {
		layers = append(layers, &Layer{Removed: d.from[1].Removed})
	}
	removed, err := removedPaths(layers[len(layers)-1])
	if err != nil || !filetree.Contains(d.dir, o.store.dir) && !o.holdsMounts(d.dir) && isOurs(d.dir, removed) {
		return err
	}
	copied, err := o.store.save(o.store.flatten(layers))
	if err != nil {
		return err
	}
	d.dir, d.made = copied.Dir, copied.Dir
	return nil
}

func (o *overlays) holdsMounts(dir string) bool {
	return slices.ContainsFunc(o.mounts, func(m mountinfo.Mount) bool { return m.Point != dir && filetree.Contains(dir, m.Point) })
}

// whiteouts makes the directory that hides the last layer's Removed. It is "" if they hide everything.
func (o *overlays) whiteouts(d *derivedDir) error {
	var levels []level
	for _, layer := range slices.Backward(d.from) {
		removed, err := removedPaths(layer)
		if err != nil {
			return err
		}
		if levels = append(levels, level{dir: layer.Dir, removed: removed}); removed["."] {
			break
		}
	}
	removed := levels[0].removed
	if removed["."] {
		return nil
	}
	made, err := os.MkdirTemp(o.stageRoot+o.stage, "whiteouts-")
	if err != nil {
		return err
	}
	d.made, d.dir = made, made[len(o.stageRoot):]
	return writeTree(made, func(put func(*wire.Entry) error) error {
		w := whiteoutWriter{dir: made, put: put, removed: removed, parents: map[string][]level{".": levels[1:]}}
		for name := range removed {
			if err := w.hide(name); err != nil {
				return fmt.Errorf("hiding %s: %w", name, err)
			}
		}
		return nil
	})
}

// level is one layer's part in a merged directory. Its dir is "" if it has no such directory.
type level struct {
	dir     string
	removed map[string]bool
}

// descend finds what the levels of name's parent show at name, and the levels beneath it.
func descend(levels []level, name string) (shown fs.FileInfo, beneath []level, err error) {
	for _, l := range levels {
		if l.dir != "" {
			info, err := os.Lstat(filepath.Join(l.dir, name))
			switch {
			case errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission):
				l.dir = ""
			case err != nil:
				return nil, nil, err
			case shown == nil:
				shown = info
			}
			if err == nil && !info.IsDir() {
				break
			}
		}
		if beneath = append(beneath, l); l.removed[name] {
			break
		}
	}
	return shown, beneath, nil
}

type whiteoutWriter struct {
	dir     string
	put     func(*wire.Entry) error
	removed map[string]bool
	parents map[string][]level
}

// hide makes a whiteout only over something, since a stray one would be listed as a device.
func (w *whiteoutWriter) hide(name string) error {
	levels, err := w.parent(path.Dir(name))
	if err != nil {
		return err
	}
	shown, _, err := descend(levels, name)
	if shown == nil {
		return err
	}
	return syscall.Mknod(filepath.Join(w.dir, name), syscall.S_IFCHR, 0)
}

// parent mirrors a directory of the layers below, since the topmost one gives the mode and time.
// It has no levels if it is not a directory there, or is removed itself.
func (w *whiteoutWriter) parent(name string) ([]level, error) {
	if levels, known := w.parents[name]; known || w.removed[name] {
		return levels, nil
	}
	above, err := w.parent(path.Dir(name))
	if err != nil {
		return nil, err
	}
	shown, levels, err := descend(above, name)
	if shown == nil || !shown.IsDir() {
		w.parents[name] = nil
		return nil, err
	}
	w.parents[name] = levels
	return levels, w.put(&wire.Entry{Path: name, Mode: shown.Sys().(*syscall.Stat_t).Mode, ModTime: shown.ModTime().UnixNano()})
}
