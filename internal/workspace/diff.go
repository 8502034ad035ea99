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
	"proofgate/internal/finding"
)

// Diff is how a head differs from its base. It is safe for concurrent use.
type Diff struct {
	base, head *Revision
	files      []string
	// added, removed and modified are the regular files and links among files.
	added, removed []*entry
	modified       []modification
	outside        []string
	submodules     []string

	lines    func() map[string][]lineRange
	renames  func() map[string]string
	resolved concurrent.Memo[string, []string]
}

type modification struct{ before, after *entry }

// Compare finds the files that differ. Lines and renames are worked out when first asked for, under the same context.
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
			d.modified, d.files = append(d.modified, candidate), append(d.files, candidate.after.path)
		}
	}
	if base.edit != nil {
		d.outside, d.submodules = base.edit.outside, base.edit.submodules
	}
	if head.edit != nil {
		// A patch may delete an ignored file, which is in neither listing.
		d.files = append(d.files, slices.DeleteFunc(slices.Clone(head.edit.removed), func(name string) bool { return !head.ignored.covers(name) })...)
	}
	d.files = sortedSet(slices.Concat(d.files, d.submodules, withheldChanges(base, head)))
	d.lines = sync.OnceValue(func() map[string][]lineRange { return changedLines(ctx, head.repo, d.modified) })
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

// Near reports whether the head's lines, from line to endLine, are on or beside a changed one, or beside
// a deletion. Every line of a file counts if it is new, binary, or could not be compared.
func (d *Diff) Near(name string, line, endLine int) bool {
	if !d.Changed(name) {
		return false
	}
	return line <= 0 || slices.ContainsFunc(d.spellings(name), func(name string) bool {
		if ranges, known := d.lines()[name]; known {
			return slices.ContainsFunc(ranges, func(r lineRange) bool { return r.first <= max(line, endLine) && line <= r.last })
		}
		return d.touches(name)
	})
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

// DependenciesDiffer lists what says that the base would have had other dependencies than those it
// shares with the head: manifests, lockfiles, and submodules whose old files could not be had.
func (d *Diff) DependenciesDiffer() []string {
	differ := slices.DeleteFunc(slices.Clone(d.submodules), func(name string) bool {
		return len(d.base.edit.files.beneath(name)) == 0 && d.head.isEmptyDir(name)
	})
	s := d.head.settings.Load()
	if d.base.checkout != d.head.checkout || s == nil {
		return sortedSet(differ)
	}
	decides := d.head.checkout.manifestsOf(s.kept)
	// Ignored files among tracked dependencies may be built from them.
	mixed := pathSet{}
	for _, name := range s.kept {
		if around, ok := s.keep.covering(path.Dir(name)); ok {
			mixed[around] = true
		}
	}
	for _, name := range d.files {
		if decides(name) && !beneath(name, finding.ProjectDir) || mixed.covers(name) {
			differ = append(differ, name)
		}
	}
	for _, name := range d.outside {
		if decides(name) && path.Base(path.Dir(name)) == ".." {
			differ = append(differ, name)
		}
	}
	return sortedSet(differ)
}

// isEmptyDir is true of a submodule that is not checked out.
func (v *Revision) isEmptyDir(name string) bool {
	found, err := v.own.resolve(name, false)
	if err != nil || !found.info.IsDir() {
		return false
	}
	items, err := found.children()
	return err == nil && len(items) == 0
}
