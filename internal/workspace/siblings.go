package workspace

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"proofgate/internal/concurrent"
	"proofgate/internal/git"
	"proofgate/internal/sandbox"
)

// siblings are the other directories of the git repository as a base has them. A mounted one belongs to the revision.
type siblings struct {
	ctx    context.Context
	repo   *Repo
	commit string
	// changed are the tracked files in which the working tree differs, as "../name".
	changed   []string
	layers    concurrent.Memo[string, []*sandbox.Layer]
	untracked concurrent.Memo[string, []string]
}

// changedIn gives the changed files in a host directory, from there.
func (s *siblings) changedIn(dir string) (names []string) {
	for _, name := range s.changed {
		if inner, inside := relativeTo(dir, hostPath(s.repo.root, name)); inside {
			names = append(names, inner)
		}
	}
	return names
}

// mounted gives the layers of each mount that the base has otherwise. s may be nil.
func (s *siblings) mounted(mounts []string) (map[string][]*sandbox.Layer, error) {
	all := map[string][]*sandbox.Layer{}
	for _, dir := range mounts {
		if s == nil || len(s.changedIn(dir)) == 0 {
			continue
		}
		layers, err := s.layers.Get(dir, func() ([]*sandbox.Layer, error) { return s.restore(dir) })
		if all[dir] = layers; err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (s *siblings) restore(dir string) ([]*sandbox.Layer, error) {
	there := *s.repo.repo
	there.Runner = there.In(dir)
	committed, err := there.readCommit(s.ctx, s.commit)
	if err != nil {
		return nil, err
	}
	changed := s.changedIn(dir)
	var needed []*entry
	for _, name := range changed {
		if file := committed.find(name); file.path != "" && file.mode != modeSubmodule && !secretPath(name) {
			needed = append(needed, &file)
		}
	}
	written, err := s.repo.writeLayer("mount", func(w *layerWriter) error { return w.blobs(s.ctx, s.commit, needed) })
	return []*sandbox.Layer{{Dir: dir}, newLayer(written, changed).Layer}, err
}

// builtIn lists what git does not track in a mount, and so may have been made from the head's files.
// If git cannot say, that is all of it.
func (s *siblings) builtIn(dir string) []string {
	names, _ := s.untracked.Get(dir, func() ([]string, error) {
		output, err := s.repo.repo.In(dir).Run(s.ctx, "ls-files", "-z", "--others", "--directory", "--no-empty-directory")
		if err != nil {
			return []string{dir}, err
		}
		var built []string
		for _, name := range git.Records(output) {
			if path.Base(name) != "__pycache__" && !strings.HasSuffix(path.Base(name), ".egg-info") {
				built = append(built, filepath.Join(dir, name))
			}
		}
		return built, nil
	})
	return names
}

// mountedChanges are the changed files of a mounted sibling project, if the run may have used what was built from them.
func (d *Diff) mountedChanges(use Use) (changed []string) {
	for _, mount := range d.head.mounts() {
		inMount := slices.DeleteFunc(slices.Clone(d.outside), func(name string) bool {
			return !holds(mount, hostPath(d.head.repo.root, name)) || path.Ext(name) == ".md"
		})
		isUsed := func(built string) bool {
			isBuilt := func(file string) bool { return holds(built, pointedTo(d.head.repo.root, file)) }
			return !use.Witnessed || slices.ContainsFunc(use.Loaded, isBuilt)
		}
		if len(inMount) > 0 && slices.ContainsFunc(d.base.siblings.builtIn(mount), isUsed) {
			changed = append(changed, inMount...)
		}
	}
	return changed
}

// mounts gives workspace.mounts as real paths.
func (v *Revision) mounts() (dirs []string) {
	if s := v.settings.Load(); s != nil {
		for _, mount := range s.mounts {
			dirs = append(dirs, realPath(pointedTo(v.repo.root, expandHome(mount))))
		}
	}
	return dirs
}
