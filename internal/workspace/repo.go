package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"proofgate/internal/concurrent"
	"proofgate/internal/finding"
	"proofgate/internal/git"
)

// Repo is the directory under test, with or without git. Nothing here changes it,
// or runs a program that it or its configuration names. It is safe for concurrent use.
type Repo struct {
	root, tempDir string
	// repo is nil if git cannot be used, and noRepo then says why.
	repo   *repository
	noRepo error

	mutex sync.Mutex
	hide  []string
}

// Open takes any directory as the root. Layers are written under tempDir, which the caller removes.
func Open(ctx context.Context, dir, tempDir string) (*Repo, error) {
	r := &Repo{root: realPath(dir), tempDir: tempDir, noRepo: git.ErrNoRepository}
	if tempDir != "" {
		r.tempDir = realPath(tempDir)
	}
	if info, err := os.Stat(r.root); err != nil {
		return nil, fmt.Errorf("cannot open the directory %q: %w", dir, errors.Unwrap(err))
	} else if !info.IsDir() {
		return nil, fmt.Errorf("%q is a file; name the directory that holds the project", dir)
	}
	at, ok := git.Discover(r.root)
	if !ok {
		return r, nil
	}
	repo, err := openRepository(ctx, at, r.root)
	if errors.Is(err, git.ErrMissing) || errors.Is(err, git.ErrNoRepository) {
		r.noRepo = err
		return r, nil
	} else if err != nil {
		return nil, err
	}
	if _, ignored := repo.outerRules(); ignored {
		if index, err := repo.index(); err != nil {
			return nil, err
		} else if len(index) == 0 {
			r.noRepo = fmt.Errorf("the repository in %q ignores it", at.Top)
			return r, nil
		}
	}
	r.repo, r.noRepo = repo, nil
	return r, nil
}

// Root is absolute, with links resolved.
func (r *Repo) Root() string { return r.root }

// Prefix leads from the top of the git repository to Root: "services/api/" or "".
func (r *Repo) Prefix() string {
	if r.repo == nil {
		return ""
	}
	return r.repo.prefix
}

// Tracked reports whether the index has a path, a file beneath it, or a submodule around it.
func (r *Repo) Tracked(name string) bool {
	if r.repo == nil {
		return false
	}
	// Commit reports an index that cannot be read.
	index, _ := r.repo.index()
	name = path.Clean(filepath.ToSlash(name))
	if name == "." {
		return len(index) > 0
	}
	for ancestor := range lineage(name) {
		if index.find(ancestor).mode == modeSubmodule {
			return true
		}
	}
	return index.holds(name)
}

// hidden also names tempDir, which may lie in the checkout.
func (r *Repo) hidden() []string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.tempDir == "" {
		return slices.Clone(r.hide)
	}
	return append(slices.Clone(r.hide), r.tempDir)
}

// Head is the working tree. The absolute paths in hide are in no workspace and never count as
// changes, but a directory with tracked files stays, less the reports in it.
func (r *Repo) Head(ctx context.Context, hide []string) (*Revision, error) {
	r.mutex.Lock()
	for _, host := range hide {
		r.hide = append(r.hide, realPath(host))
	}
	r.mutex.Unlock()
	waitForID := concurrent.Ahead(func() (string, error) {
		if r.repo == nil {
			return "", nil
		}
		return r.repo.commitID(ctx, "HEAD")
	})
	scanned, err := scanCheckout(ctx, r.root, r.repo, r.hidden())
	id, idErr := waitForID()
	if err != nil {
		return nil, err
	} else if idErr != nil {
		return nil, idErr
	}
	return newRevision(r, id, scanned, nil), nil
}

// Dir is a revision kept in another directory, with dependencies of its own. It appears at Root
// and at its own path. If it lies inside the checkout, Head must have been told to hide it.
func (r *Repo) Dir(ctx context.Context, dir string, head *Revision) (*Revision, error) {
	if _, whole := git.At(dir); whole && r.Prefix() != "" && exists(hostPath(dir, r.Prefix())) {
		dir = hostPath(dir, r.Prefix())
	}
	other, err := Open(ctx, dir, r.tempDir)
	if err != nil {
		return nil, fmt.Errorf("--base-dir: %w", err)
	}
	if other.root == head.checkout.root {
		return nil, fmt.Errorf("--base-dir %q is the directory under test; name a checkout of the base, or use --base", dir)
	}
	hide := slices.DeleteFunc(r.hidden(), func(host string) bool { return host == other.root })
	base, err := other.Head(ctx, append(hide, r.root))
	if err != nil {
		return nil, fmt.Errorf("--base-dir: %w", err)
	}
	if len(base.checkout.parts[0].files) == 0 {
		return nil, fmt.Errorf("--base-dir %q holds no file; check the base out there first", dir)
	}
	if !slices.ContainsFunc(base.checkout.parts[0].files, func(name string) bool {
		top, _, _ := strings.Cut(name, "/")
		return exists(hostPath(r.root, top))
	}) && exists(hostPath(r.root, finding.PolicyFile)) {
		// It would have the change judged by the default policy.
		return nil, fmt.Errorf("--base-dir %q has no file or folder in common with the project; name the top of the base's checkout", dir)
	}
	if other.repo != nil && r.repo != nil && other.repo.Top == r.repo.Top {
		base.ID = "" // That would be the head's commit.
	}
	base.repo = r
	return base, nil
}
