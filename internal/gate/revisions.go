package gate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"proofgate/internal/workspace"
)

// revision is a revision with the files in which its policy and proofs are looked for.
type revision struct {
	*workspace.Revision
	// files includes, for the working tree, what git ignores: an ignored proof must not go unrun.
	files fs.FS
}

func (r *run) openRevisions(ctx context.Context) (err error) {
	if r.repo, err = workspace.Open(ctx, r.Repo, r.tempDir); err != nil {
		return err
	}
	hide := []string{absolute(r.Out)}
	for _, path := range r.Hide {
		hide = append(hide, absolute(path))
	}
	if r.BaseDir != "" {
		hide = append(hide, absolute(r.locate(r.BaseDir)))
	}
	working, err := r.repo.Head(ctx, hide)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(r.repo.Root())
	if err != nil {
		return err
	}
	r.head = &revision{working, root.FS()}
	r.report.Revision, r.report.Inputs.PathPrefix = working.ID, r.repo.Prefix()
	if err := r.openBase(ctx); err != nil || r.base == nil {
		return err
	}
	r.report.BaseRevision = r.base.ID
	r.diff, err = workspace.Compare(ctx, r.base.Revision, r.head.Revision)
	return err
}

func (r *run) openBase(ctx context.Context) error {
	if r.Patch != "" {
		patched, err := r.repo.Patched(ctx, r.locate(r.Patch), r.head.Revision)
		if err == nil {
			r.base, r.head = r.head, &revision{patched, patched.FS()}
		}
		return err
	}
	if r.Base != "" {
		commit, err := r.repo.Commit(ctx, r.Base, r.head.Revision)
		if err != nil {
			return err
		}
		r.base = &revision{commit, commit.FS()}
	}
	if r.BaseDir != "" {
		dir, err := r.repo.Dir(ctx, r.locate(r.BaseDir), r.head.Revision)
		if err != nil {
			return err
		}
		if r.base != nil && dir.ID != "" && dir.ID != r.base.ID {
			return fmt.Errorf("--base-dir %s is at commit %s, but the base is %s: check that commit out there", r.BaseDir, dir.ID, r.base.ID)
		}
		r.base = &revision{dir, dir.FS()}
	}
	return nil
}

func (r *run) revisions() []*revision {
	if r.base == nil {
		return []*revision{r.head}
	}
	return []*revision{r.head, r.base}
}

// inRepository gives a path's name in the repository, if it lies there. Links inside the
// repository are not followed, since a change could point them anywhere.
func (r *run) inRepository(path string) (string, bool) {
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

// owns reports whether the revision's own files, which git tracks or does not ignore, include this one.
func (v *revision) owns(name string) bool {
	_, err := fs.Lstat(v.FS(), name)
	return err == nil
}
