package workspace

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"proofgate/internal/concurrent"
)

// Commit is a commit's files with the installed dependencies of head, which must come from Head.
func (r *Repo) Commit(ctx context.Context, ref string, head *Revision) (*Revision, error) {
	if ref == "" || strings.HasPrefix(ref, "-") || strings.HasPrefix(ref, "^") || strings.ContainsAny(ref, "\x00\n") {
		return nil, fmt.Errorf("the base %q is not the name of a commit; give a branch, a tag or a commit id", ref)
	}
	if r.repo == nil {
		return nil, fmt.Errorf("cannot read the base %q for %q: %w (--base-dir and --patch need no repository)", ref, r.root, r.noRepo)
	}
	waitForHead := concurrent.Ahead(func() (listing, error) { return head.files(ctx) })
	waitForRivals := concurrent.Ahead(func() (struct{}, error) { return struct{}{}, r.repo.checkUnambiguous(ctx, ref) })
	id, err := r.repo.commitID(ctx, ref)
	if _, rivalsErr := waitForRivals(); err == nil {
		err = rivalsErr
	}
	if err != nil {
		return nil, fmt.Errorf("reading the base %q: %w", ref, err)
	} else if id == "" {
		return nil, r.repo.missingRef(ref)
	}
	change, err := r.editFor(ctx, id, head.checkout, waitForHead)
	if err != nil {
		return nil, fmt.Errorf("reading the base %q: %w", ref, err)
	}
	base := newRevision(r, id, head.checkout, change)
	if unshared := base.noLongerIgnored(); len(unshared) > 0 {
		change.removed = append(change.removed, unshared...)
		base = newRevision(r, id, head.checkout, change)
	}
	return base, nil
}

// editFor writes the files of a commit that differ from the working tree.
func (r *Repo) editFor(ctx context.Context, id string, scanned *checkout, waitForHead func() (listing, error)) (*edit, error) {
	waitForOutside := concurrent.Ahead(func() ([]string, error) { return r.repo.changesOutside(ctx, id) })
	committed, err := r.repo.readCommit(ctx, id)
	if err != nil {
		return nil, err
	}
	home := ""
	if len(committed) == 0 {
		if committed, home, err = r.repo.formerHome(ctx, id); err != nil {
			return nil, err
		}
	}
	working, err := waitForHead()
	if err != nil {
		return nil, err
	}
	change := &edit{written: pathSet{}}
	if change.files, change.submodules, err = scanned.expandSubmodules(ctx, scanned.parts[0], committed, working); err != nil {
		return nil, err
	}
	change.files = slices.DeleteFunc(change.files, func(file entry) bool {
		withheld := secretPath(file.path)
		if withheld {
			change.withheld = append(change.withheld, file)
		}
		return withheld
	})
	needed, err := change.reuse(ctx, working)
	if err != nil {
		return nil, err
	}
	change.dir, err = r.writeLayer("base", func(w *layerWriter) error { return w.blobs(ctx, id, needed) })
	if err != nil {
		return nil, err
	}
	for _, file := range needed {
		file.dir, change.written[file.path] = change.dir, true
	}
	change.outside, err = waitForOutside()
	change.outside = slices.DeleteFunc(change.outside, func(name string) bool {
		old := path.Join(r.Prefix(), name)
		return home != "" && beneath(old, home) && !exists(hostPath(r.repo.Top, old)) // It only moved in.
	})
	return change, err
}

// reuse takes from the working tree each file that is the same there, removes
// the working tree's other files, and returns those that are still needed.
func (e *edit) reuse(ctx context.Context, working listing) (needed []*entry, err error) {
	var wanted, unverified []*entry
	pair(e.files, working, func(file, onDisk *entry) {
		switch {
		case file == nil:
			e.removed = append(e.removed, onDisk.path)
		case file.dir != "":
		case onDisk == nil || file.mode != onDisk.mode || onDisk.id != "" && onDisk.id != file.id:
			needed = append(needed, file)
		case onDisk.id == "":
			wanted, unverified = append(wanted, file), append(unverified, new(*onDisk))
		default:
			file.dir = onDisk.dir
		}
	})
	if err := identify(ctx, unverified); err != nil {
		return nil, err
	}
	for i, file := range wanted {
		if file.id == unverified[i].id {
			file.dir = unverified[i].dir
		} else {
			needed = append(needed, file)
		}
	}
	return needed, nil
}

// expandSubmodules replaces each submodule in a part's commit by its files. Where those
// cannot be had it uses the working tree's, and names the submodule if that is at another commit.
func (c *checkout) expandSubmodules(ctx context.Context, p *part, committed, working listing) (files listing, differ []string, err error) {
	index, err := p.index()
	if err != nil {
		return nil, nil, err
	}
	for _, staged := range index {
		if staged.mode == modeSubmodule && !committed.holds(staged.path) && !working.holds(p.at+staged.path) {
			differ = append(differ, p.at+staged.path)
		}
	}
	var inner listing
	files = committed[:0]
	for _, file := range committed {
		name := file.path
		file.path = p.at + name
		if file.mode != modeSubmodule {
			files = append(files, file)
			continue
		}
		nested := c.partOf(file.path + "/")
		checkedOut := nested.at == file.path+"/"
		if checkedOut {
			if old, err := nested.repo.readCommit(ctx, file.id); err == nil {
				old, deeper, err := c.expandSubmodules(ctx, nested, old, working)
				if err != nil {
					return nil, nil, err
				}
				inner, differ = append(inner, old...), append(differ, deeper...)
				continue
			}
		}
		staged := index.find(name)
		if staged.mode == modeSubmodule {
			inner = append(inner, working.beneath(file.path)...)
		}
		if checkedOut || staged.id != file.id {
			differ = append(differ, file.path)
		}
	}
	if len(inner) > 0 {
		files = append(files, inner...).sort()
	}
	return files, differ, ctx.Err()
}

// changesOutside lists the tracked files beyond the directory that differ from a commit.
func (r *repository) changesOutside(ctx context.Context, id string) ([]string, error) {
	if r.prefix == "" {
		return nil, nil
	}
	// Unlike --name-only, --numstat passes over a file that was only touched.
	output, err := r.Run(ctx, "diff-index", "-z", "--numstat", "--no-renames", "--no-ext-diff", "--no-textconv",
		"--ignore-submodules=dirty", id, "--", ":(top)", ":(top,exclude,literal)"+r.prefix)
	if err != nil {
		return nil, err
	}
	names := numstatPaths(output)
	for i, name := range names {
		relative, err := filepath.Rel(r.Dir(), hostPath(r.Top, name))
		if err != nil {
			return nil, err
		}
		names[i] = filepath.ToSlash(relative)
	}
	return names, nil
}
