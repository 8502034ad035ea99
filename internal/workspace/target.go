package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Target is a file or directory under test.
type Target struct {
	// Path has every link resolved.
	Path string
	Dir  bool
	// Ignored says that it is not the revision's own, so that a base and a head may share it.
	Ignored bool
	// Dependency says that it is under a keep pattern or site-packages, tracked or not.
	Dependency bool
	// FromRegistry says that it is part of an installed package, and no copy or build of the repository's own code.
	FromRegistry bool
}

// cleanPath accepts a path relative to the root, or an absolute one beneath it.
func (v *Revision) cleanPath(name string) (string, bool) {
	if filepath.IsAbs(name) {
		return relativeTo(v.repo.root, name)
	}
	if name == "" {
		return "", false
	}
	name = path.Clean(filepath.ToSlash(name))
	return name, name == "." || local(name)
}

// Has reports whether the workspace, with no target given, has anything at a path. A link counts, wherever it leads.
func (v *Revision) Has(name string) bool {
	name, ok := v.cleanPath(name)
	seen, err := v.workspace()
	if !ok || err != nil {
		return false
	}
	_, err = seen.resolve(name, false)
	return err == nil
}

// resolveAll resolves the links in targets, and drops those that do not exist, ignored or not.
func (v *Revision) resolveAll(targets []string) []string {
	var resolved []string
	for _, target := range targets {
		if name, ok := v.cleanPath(target); ok {
			if found, err := v.unfiltered.resolve(name, true); err == nil {
				resolved = append(resolved, found.path)
			}
		}
	}
	return sortedSet(resolved)
}

// locate finds a target in the workspace that it would get.
func (v *Revision) locate(target string) (node, workspaceView, bool) {
	resolved := v.resolveAll([]string{target})
	seen, err := v.workspace(resolved...)
	if err != nil || len(resolved) == 0 {
		return node{}, seen, false
	}
	found, err := seen.resolve(resolved[0], false)
	return found, seen, err == nil && (found.info.IsDir() || found.info.Mode().IsRegular())
}

// Locate is false if the workspace would not hold the target, or if it leads out of the checkout.
// An ignored file in a directory that is not ignored, such as .env, is never held for being a target.
func (v *Revision) Locate(name string) (Target, bool) {
	found, seen, ok := v.locate(name)
	if !ok {
		return Target{}, false
	}
	s := v.settings.Load()
	target := Target{Path: found.path, Dir: found.info.IsDir()}
	target.Ignored = v.ignored.covers(found.path) && (v.edit == nil || !v.edit.written[found.path])
	_, target.Dependency = s.keep.covering(found.path)
	target.Dependency = target.Dependency || slices.ContainsFunc(strings.Split(found.path, "/"), isSitePackages)
	if target.Dependency {
		target.FromRegistry, _ = s.origins.Get(found.path, func() (bool, error) {
			return v.fromRegistry(seen.view, found, s), nil
		})
	}
	return target, true
}

// Entries lists the regular files and directories in a directory that Locate finds.
func (v *Revision) Entries(dir string) (names []string) {
	found, _, ok := v.locate(dir)
	if !ok {
		return nil
	}
	items, _ := found.children()
	for _, item := range items {
		if item.IsDir() || item.Type().IsRegular() {
			names = append(names, path.Join(dir, item.Name()))
		}
	}
	return names
}

// ErrTooLarge says that a file is longer than its reader allows.
var ErrTooLarge = errors.New("file too large")

// ReadFile reads a regular file that Locate finds. One of more than limit bytes is an error wrapping ErrTooLarge.
func (v *Revision) ReadFile(name string, limit int) ([]byte, error) {
	found, _, ok := v.locate(name)
	switch {
	case !ok:
		return nil, fmt.Errorf("%q is not in the repository, or is ignored: %w", name, fs.ErrNotExist)
	case found.info.IsDir():
		return nil, fmt.Errorf("%q is a directory: %w", name, errNotRegular)
	case found.info.Size() > int64(limit):
		return nil, fmt.Errorf("%q has %d bytes, and the limit is %d: %w", name, found.info.Size(), limit, ErrTooLarge)
	}
	return readStart(found.host, int64(limit))
}

// MaxSourceBytes is the size above which a file is not read as source code.
const MaxSourceBytes = 16 << 20

// Source is ReadFile for source code.
func (v *Revision) Source(name string) ([]byte, error) { return v.ReadFile(name, MaxSourceBytes) }

// Owns reports whether the revision's own files, which git tracks or does not ignore, include a path.
func (v *Revision) Owns(name string) bool {
	_, err := fs.Lstat(v.FS(), name)
	return err == nil
}
