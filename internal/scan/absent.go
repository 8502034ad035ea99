package scan

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"

	"proofgate/internal/git"
	"proofgate/internal/workspace"
)

// Content that belongs to a directory and is not on disk would otherwise be rated safe for having no findings.

// checkCheckout reports what git tracks under the tree's location, and the checkout leaves out.
func (w *walker) checkCheckout(ctx context.Context) {
	const mostListed = 100
	if _, inRepository := git.Discover(w.location); w.location == "" || !inRepository {
		return
	}
	var head *workspace.Revision
	repo, err := workspace.Open(ctx, w.location, "")
	if err == nil {
		head, err = repo.Head(ctx, nil)
	}
	if err != nil {
		w.unscanned(".", "git cannot say whether the checkout is whole: "+err.Error())
		return
	}
	absences := slices.DeleteFunc(head.Absences(), func(absence workspace.Absence) bool { return w.excludes(absence.Path) })
	for _, absence := range absences[:min(len(absences), mostListed)] {
		w.unscanned(absence.Path, absence.Cause+"; "+absence.Remedy)
	}
}

// checkSubmodules needs no repository: an archive of one has its submodules as empty folders.
func (w *walker) checkSubmodules(list file) {
	for line := range strings.Lines(list.content) {
		key, value, _ := strings.Cut(line, "=")
		name := path.Join(path.Dir(list.name), strings.Trim(strings.TrimSpace(value), `"`))
		if strings.TrimSpace(key) != "path" || w.excludes(name) {
			continue
		}
		if entries, err := fs.ReadDir(w.fsys, name); err == nil && len(entries) == 0 {
			w.unscanned(name, "is a submodule that is not checked out; run git submodule update --init")
		}
	}
}
