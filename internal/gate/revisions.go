package gate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"proofgate/internal/decode"
	"proofgate/internal/finding"
	"proofgate/internal/place"
	"proofgate/internal/report"
	"proofgate/internal/session"
	"proofgate/internal/workspace"
)

// revision is a revision with the files in which its policy and proofs are looked for.
type revision struct {
	*workspace.Revision
	// files includes, for the working tree, what git ignores: an ignored proof must not go unrun.
	files   fs.FS
	sources *place.Sources
}

func newRevision(v *workspace.Revision, files fs.FS) *revision {
	return &revision{v, files, place.NewSources(v.Source)}
}

// revisions are the two versions of the repository. base and diff are nil without a base.
type revisions struct {
	repo       *workspace.Repo
	head, base *revision
	diff       *workspace.Diff
	// change leads from the base's code to the head's.
	change place.Change
	// tip is what --base names, where the branch is behind that. base is then their merge base.
	tip *revision
	// commit is the one that is checked out.
	commit string
	// patched says that the base is the working tree, and the head a copy with --patch applied.
	patched bool
	// byRef says that --base names the base.
	byRef bool
}

func openRevisions(ctx context.Context, o Options, tempDir string) (r revisions, err error) {
	if err := o.check(); err != nil {
		return r, err
	}
	if r.repo, err = workspace.Open(ctx, o.Repo, tempDir); err != nil {
		return r, err
	}
	working, err := r.repo.Head(ctx, o.hidden())
	if err != nil {
		return r, err
	}
	root, err := os.OpenRoot(r.repo.Root())
	if err != nil {
		return r, err
	}
	r.head, r.commit = newRevision(working, root.FS()), working.ID
	return r.withBase(ctx, o)
}

// hidden lists the paths that no workspace may hold.
func (o Options) hidden() []string {
	hide := []string{absolute(o.Out)}
	if !report.HoldsOnlyReports(o.Out) {
		// Code beside the reports is part of the change like any other.
		hide = nil
		for _, name := range append(finding.ReportFiles(), "found") {
			hide = append(hide, filepath.Join(absolute(o.Out), name))
		}
	}
	for _, path := range o.Hide {
		hide = append(hide, absolute(path))
	}
	if o.BaseDir != "" {
		hide = append(hide, absolute(o.locate(o.BaseDir)))
	}
	return hide
}

// withBase adds the base that the options name, if they name one.
func (r revisions) withBase(ctx context.Context, o Options) (_ revisions, err error) {
	r.patched, r.byRef = o.Patch != "", o.Base != ""
	if r.patched {
		patched, err := r.repo.Patched(ctx, o.locate(o.Patch), r.head.Revision)
		if err != nil {
			return r, err
		}
		r.base, r.head = r.head, newRevision(patched, patched.FS())
	}
	if r.byRef {
		commit, err := r.repo.Commit(ctx, o.Base, r.head.Revision)
		if err != nil {
			return r, err
		}
		r.base = newRevision(commit, commit.FS())
	}
	if r.byRef && o.BaseDir == "" && !o.exactBase {
		if r, err = r.atFork(ctx); err != nil {
			return r, err
		}
	}
	if o.BaseDir != "" {
		dir, err := r.repo.Dir(ctx, o.locate(o.BaseDir), r.head.Revision)
		if err != nil {
			return r, err
		}
		if r.base != nil && dir.ID != "" && dir.ID != r.base.ID && dir.ID == r.repo.MergeBase(ctx, r.base.ID) {
			r.tip, r.base = r.base, nil
		}
		if r.base != nil && dir.ID != "" && dir.ID != r.base.ID {
			return r, fmt.Errorf("--base-dir %s is at commit %s, but the base is %s: check that commit out there", o.BaseDir, dir.ID, r.base.ID)
		}
		if r.base != nil {
			if err := checkSameProject(r.base.files, dir.FS(), o.BaseDir); err != nil {
				return r, err
			}
		}
		r.base = newRevision(dir, dir.FS())
	}
	if r.base == nil {
		return r, nil
	}
	if r.diff, err = workspace.Compare(ctx, r.base.Revision, r.head.Revision); err == nil {
		r.change = place.Change{From: r.base.sources, To: r.head.sources, Paths: r.diff.Files()}
	}
	return r, err
}

// checkSameProject keeps a directory that lacks the base commit's policy or proofs from standing for it.
func checkSameProject(commit, dir fs.FS, label string) error {
	return fs.WalkDir(commit, finding.ProjectDir, func(name string, _ fs.DirEntry, err error) error {
		if _, missing := fs.Lstat(dir, name); err == nil && missing != nil {
			return fmt.Errorf("--base-dir %s lacks %s, which the base has\ncheck the whole base out there", label, name)
		}
		return nil
	})
}

// has reports whether a file is the repository's on either revision, even if it is not on the disk.
func (r revisions) has(name string) bool {
	return r.repo.Tracked(name) || slices.ContainsFunc(r.both(), func(v *revision) bool { return v.Owns(name) })
}

func (r revisions) both() []*revision {
	if r.base == nil {
		return []*revision{r.head}
	}
	return []*revision{r.head, r.base}
}

func (r revisions) side(onBase bool) *revision {
	if onBase {
		return r.base
	}
	return r.head
}

func (r revisions) baseID() string {
	if r.base == nil {
		return ""
	}
	return r.base.ID
}

// trackedName reports whether a path is a file of the base or one that the change adds.
func (r revisions) trackedName(path string) (string, bool) {
	name, inside := r.inRepository(path)
	if !inside || r.base == nil {
		return "", false
	}
	return name, r.repo.Tracked(name) || slices.Contains(r.diff.TrackedFiles(), name) || !r.byRef && r.base.Owns(name)
}

// inRepository gives a path's name in the repository, if it lies there. Links inside the
// repository are not followed, since a change could point them anywhere.
func (r revisions) inRepository(path string) (string, bool) {
	whole := absolute(path)
	var name string
	for dir := whole; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if resolved, err := filepath.EvalSymlinks(dir); err == nil && resolved == r.repo.Root() {
			name, _ = filepath.Rel(dir, whole)
		}
	}
	return filepath.ToSlash(name), name != ""
}

func absolute(path string) string {
	if whole, err := filepath.Abs(path); err == nil {
		return whole
	}
	return path
}

// read returns a regular file of a revision, or nil if there is none at that name.
func (v *revision) read(name string, limit int64) ([]byte, error) {
	info, err := fs.Stat(v.files, name)
	if _, linkErr := fs.Lstat(v.files, name); errors.Is(linkErr, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > limit {
		return nil, fmt.Errorf("%s must be a regular file of at most %d KiB", name, limit>>10)
	}
	file, err := v.files.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}

// Pinned reads a file that a reproducer pins.
func (v *revision) Pinned(name string) ([]byte, error) {
	data, err := v.ReadFile(name, session.MaxPinBytes)
	if err != nil {
		return nil, fmt.Errorf("the pinned file %s must be a file of the repository, of at most %d MiB", name, session.MaxPinBytes>>20)
	}
	return data, decode.CheckFetched(name, data)
}
