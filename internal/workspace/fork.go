package workspace

import (
	"context"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// MergeBase is the commit at which the checkout's branch left another, with a merge that is under way counted in.
// It is the other's tip if the branch holds all of that, or if git cannot say, as in a shallow clone.
func (r *Repo) MergeBase(ctx context.Context, tip string) string {
	args := []string{"merge-base", tip, "HEAD"}
	if exists(filepath.Join(r.repo.GitDir, "MERGE_HEAD")) {
		args = append(args, "MERGE_HEAD")
	}
	output, err := r.repo.Run(ctx, args...)
	if err != nil {
		return tip
	}
	return strings.TrimSpace(output)
}

// formerHome gives a commit's files from the directory that the project has been moved from since, and that directory.
// It is the one that had most of the project's files, as they are now, if they have left it.
func (r *repository) formerHome(ctx context.Context, id string) (files listing, home string, err error) {
	index, err := r.index()
	if err != nil || r.prefix == "" {
		return nil, "", err
	}
	top := *r
	top.Runner = r.In(r.Top)
	all, err := top.readCommit(ctx, id)
	byID := map[string][]string{}
	for _, file := range all {
		byID[file.id] = append(byID[file.id], file.path)
	}
	votes := map[string]int{}
	for _, file := range index {
		for _, old := range byID[file.id] {
			if dir, same := strings.CutSuffix("/"+old, "/"+file.path); same && !exists(hostPath(r.Top, old)) {
				votes[path.Clean("."+dir)]++
			}
		}
	}
	if err != nil || len(votes) == 0 {
		return nil, "", err
	}
	home = slices.MaxFunc(slices.Sorted(maps.Keys(votes)), func(a, b string) int { return votes[a] - votes[b] })
	if 2*votes[home] < len(index) {
		return nil, "", nil
	}
	for _, file := range all {
		if beneath(file.path, home) {
			file.path, file.source = strings.TrimPrefix(file.path, child(home, "")), r
			files = append(files, file)
		}
	}
	return files, home, nil
}

// Renames maps each file that the change renames to its new name.
func (d *Diff) Renames() map[string]string { return maps.Clone(d.renames()) }

// AlsoAt is the revision with copies of some of its files, each under a name that it lacks, for a proof
// that knows them only by the names that a change gives them.
func (v *Revision) AlsoAt(ctx context.Context, names map[string]string) (*Revision, error) {
	files, err := v.files(ctx)
	if err != nil {
		return nil, err
	}
	change := &edit{files: slices.Clone(files), written: pathSet{}}
	if v.edit != nil {
		change.removed, change.written = v.edit.removed, maps.Clone(v.edit.written)
	}
	change.dir, err = v.repo.writeLayer("renamed", func(w *layerWriter) error {
		for name := range change.written {
			if err := w.copy(name, files.find(name).host()); err != nil {
				return err
			}
		}
		for _, from := range slices.Sorted(maps.Keys(names)) {
			if file, to := files.find(from), names[from]; file.path != "" && !files.holds(to) && !change.written[to] {
				if err := w.copy(to, file.host()); err != nil {
					return err
				}
				change.files, change.written[to] = append(change.files, entry{path: to, mode: file.mode, dir: w.dir}), true
			}
		}
		return nil
	})
	change.files.sort()
	copied := newRevision(v.repo, v.ID, v.checkout, change)
	copied.siblings = v.siblings
	if s := v.settings.Load(); s != nil {
		own := copied.newSettings(s.keep, s.prepares)
		own.mounts = s.mounts
		copied.settings.Store(own)
	}
	return copied, err
}
