package workspace

import (
	"context"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"

	"proofgate/internal/concurrent"
)

// Diff is how a head differs from its base. It is safe for concurrent use.
type Diff struct {
	base, head *Revision
	files      []string
	// added and removed are the regular files and links among files.
	added, removed []*entry
	outside        []string
	submodules     []string

	manifests     func() []string
	outsideBefore func(name string) string
	repinned      concurrent.Memo[[2]string, bool]
	distributions concurrent.Memo[string, map[string][]string]
	renames       func() map[string]string
	resolved      concurrent.Memo[string, []string]
}

type modification struct{ before, after *entry }

// Compare finds the files that differ, and gives the base its own of those that lie beside the project.
// Renames are worked out when first asked for, under the same context.
func Compare(ctx context.Context, base, head *Revision) (*Diff, error) {
	waitForBase := concurrent.Ahead(func() (listing, error) { return base.files(ctx) })
	after, err := head.files(ctx)
	if err != nil {
		return nil, err
	}
	before, err := waitForBase()
	if err != nil {
		return nil, err
	}
	d := &Diff{base: base, head: head}
	var candidates []modification
	pair(before, after, func(before, after *entry) {
		switch {
		case before == nil:
			d.added, d.files = append(d.added, after), append(d.files, after.path)
		case after == nil:
			d.removed, d.files = append(d.removed, before), append(d.files, before.path)
		case before.dir != after.dir && (before.id == "" || before.id != after.id || before.mode != after.mode):
			candidates = append(candidates, modification{before, after})
		}
	})
	differs := make([]bool, len(candidates))
	if err := concurrent.Each(ctx, len(candidates), runtime.GOMAXPROCS(0), func(i int) { differs[i] = candidates[i].differs() }); err != nil {
		return nil, err
	}
	for i, candidate := range candidates {
		if differs[i] {
			d.files = append(d.files, candidate.after.path)
		}
	}
	if base.edit != nil {
		d.outside, d.submodules = base.edit.outside, base.edit.submodules
	} else if head.edit == nil && head.repo.repo != nil && base.ID != "" {
		d.outside, _ = head.repo.repo.changesOutside(ctx, base.ID) // Another clone's commit may not be in this one.
	}
	if len(d.outside) > 0 {
		base.siblings = &siblings{ctx: ctx, repo: head.repo, commit: base.ID, changed: d.outside}
	}
	if head.edit != nil {
		// A patch may delete an ignored file, which is in neither listing.
		d.files = append(d.files, slices.DeleteFunc(slices.Clone(head.edit.removed), func(name string) bool { return !head.ignored.covers(name) })...)
	}
	d.files = sortedSet(slices.Concat(d.files, d.submodules, withheldChanges(base, head)))
	d.manifests = sync.OnceValue(d.changedManifests)
	d.outsideBefore = func(name string) string {
		data, _ := head.repo.repo.readBlob(ctx, base.ID, name, 4*smallFile) // A file that is missing pins nothing.
		return string(data)
	}
	d.renames = sync.OnceValue(func() map[string]string { return findRenames(ctx, head.repo, d.removed, d.added) })
	return d, nil
}

// withheldChanges finds the tracked files that no workspace has, since a name must not keep a change out of the diff.
func withheldChanges(base, head *Revision) []string {
	if head.edit != nil {
		return nil
	}
	index, _ := head.checkout.parts[0].index()
	var names []string
	for _, name := range head.checkout.withheld {
		for _, file := range append(listing{index.find(name)}, index.beneath(name)...) {
			if file.path != "" && (base.edit == nil || base.edit.withheld.find(file.path).id != file.id) {
				names = append(names, file.path)
			}
		}
	}
	return names
}

func (m modification) differs() bool {
	if m.before.mode != m.after.mode {
		return true
	}
	if m.before.mode != modeLink {
		return !sameContent(m.before.host(), m.after.host())
	}
	before, err := os.Readlink(m.before.host())
	after, _ := os.Readlink(m.after.host())
	return err != nil || before != after
}

// Files lists, sorted, what was changed, added or removed, untracked files included.
func (d *Diff) Files() []string { return slices.Clone(d.files) }

// TrackedFiles is Files without untracked files, and with the tracked changes beyond Root, as "../name".
// Every file of a patch counts as tracked, and so does every file where there is no index to ask.
func (d *Diff) TrackedFiles() []string {
	untracked := pathSet{}
	if repo := d.head.repo; repo.repo != nil && d.head.edit == nil && repo.Tracked(".") {
		for _, file := range d.added {
			untracked[file.path] = !repo.Tracked(file.path)
		}
	}
	return sortedSet(append(slices.DeleteFunc(d.Files(), func(name string) bool { return untracked[name] }), d.outside...))
}

// Changed reports whether a file, or anything in a directory, was changed, added or removed.
func (d *Diff) Changed(name string) bool {
	return slices.ContainsFunc(d.spellings(name), d.touches)
}

func (d *Diff) touches(name string) bool {
	_, listed := slices.BinarySearch(d.files, name)
	next, _ := slices.BinarySearch(d.files, child(name, ""))
	return listed || next < len(d.files) && beneath(d.files[next], name) ||
		slices.ContainsFunc(d.submodules, func(submodule string) bool { return beneath(name, submodule) })
}

// spellings gives a path as written and, if there are links on the way, where they lead in the head.
func (d *Diff) spellings(name string) []string {
	clean, ok := d.head.cleanPath(name)
	if !ok {
		return nil
	}
	names, _ := d.resolved.Get(clean, func() ([]string, error) {
		return sortedSet(append(d.head.resolveAll([]string{clean}), clean)), nil
	})
	return names
}

// RenamedTo finds the new file that a removed one became, or the directory that a removed one's files went to.
func (d *Diff) RenamedTo(name string) (string, bool) {
	name, ok := d.head.cleanPath(name)
	if !ok || !d.Changed(name) {
		return "", false
	}
	if renamed, ok := d.renames()[name]; ok {
		return renamed, true
	}
	if _, err := d.head.own.resolve(name, false); err == nil {
		return "", false
	}
	for _, file := range d.removed {
		if renamed, ok := d.renames()[file.path]; ok && beneath(file.path, name) {
			if dir, ok := strings.CutSuffix(renamed, file.path[len(name):]); ok {
				return dir, true
			}
			return path.Dir(renamed), true
		}
	}
	return "", false
}
