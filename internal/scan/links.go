package scan

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

func (w *walker) visitLink(name string) {
	written, err := fs.ReadLink(w.fsys, name)
	if err != nil {
		w.unscanned(name, cause(err).Error())
		return
	}
	target, escapes, err := w.resolve(name)
	switch {
	case escapes:
		w.add(symlinkEscape.found(w.profile, name, "-> "+written))
	case err != nil:
		w.add(brokenSymlink.found(w.profile, name, "-> "+written))
		if errors.Is(err, fs.ErrNotExist) {
			w.unscanned(name, "a link to "+written+", which is not here")
		}
	case strings.HasPrefix(target+"/", ".git/"):
		w.unscanned(name, "a link into .git")
	case w.profile == Plugin && roleOf(name, languageOf(name, "")) == shipped && roleOf(target, languageOf(target, "")) != shipped:
		// Otherwise SKILL.md could be a link to a file that is excused as a test.
		if info, err := fs.Lstat(w.fsys, target); err == nil && info.Mode().IsRegular() {
			w.enqueue(name, target)
		}
	}
}

func components(name string) []string {
	return strings.FieldsFunc(filepath.ToSlash(name), func(r rune) bool { return r == '/' })
}

// resolve follows a link one component at a time, and never looks at anything outside the tree.
func (w *walker) resolve(name string) (target string, escapes bool, err error) {
	const maxLinks = 40
	// A tree with no location gets one that no link can spell.
	root := []string{"\x00"}
	if w.location != "" {
		root = components(w.location)
	}
	at, pending := slices.Clone(root), components(name)
	for links := 0; len(pending) > 0; {
		next := pending[0]
		pending = pending[1:]
		switch next {
		case ".":
			continue
		case "..":
			at = at[:max(0, len(at)-1)]
			continue
		}
		at = append(at, next)
		if len(at) <= len(root) {
			if next != root[len(at)-1] {
				return "", true, nil
			}
			continue
		}
		// Past a missing component the rest is only spelt out: it may still lead outside once that exists.
		inside := path.Join(at[len(root):]...)
		info, statErr := fs.Lstat(w.fsys, inside)
		if statErr != nil {
			err = statErr
		}
		if statErr != nil || info.Mode()&fs.ModeSymlink == 0 {
			continue
		}
		written, readErr := fs.ReadLink(w.fsys, inside)
		if links++; readErr != nil || links > maxLinks {
			return "", false, errors.Join(readErr, errors.New("cannot follow the link"))
		}
		at, pending = at[:len(at)-1], append(components(written), pending...)
		if path.IsAbs(written) || filepath.IsAbs(written) {
			at = at[:0]
		}
	}
	if len(at) < len(root) {
		return "", true, nil
	}
	return path.Join(at[len(root):]...), false, err
}
