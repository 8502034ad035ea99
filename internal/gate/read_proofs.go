package gate

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/link"
	"proofgate/internal/repro"
)

// readProofs gives the head's proofs, those kept outside the repository among them, and the base's.
func readProofs(o Options, revs revisions) (head, base []link.Proof, err error) {
	onHead, onBase, external, err := loadEntries(o, revs)
	for _, entry := range onHead {
		origin := evidence.OriginExternal
		if revs.repo.Tracked(entry.Path) || revs.patched && revs.head.Owns(entry.Path) {
			origin = evidence.OriginCommitted
		}
		head = append(head, link.Proof{Entry: entry, Origin: origin})
	}
	for _, entry := range external {
		head = append(head, link.Proof{Entry: entry, Origin: evidence.OriginExternal})
	}
	for _, entry := range onBase {
		base = append(base, link.Proof{Entry: entry, Origin: evidence.OriginBase})
	}
	return head, base, err
}

// loadEntries reads the repository's proofs from both revisions, and those kept elsewhere once.
func loadEntries(o Options, r revisions) (onHead, onBase, external []repro.Entry, err error) {
	inside, outside := []string{finding.ProofsDir}, []string{}
	for _, given := range o.Proofs {
		dir := o.locate(given)
		name, isInside := r.inRepository(dir)
		info, err := os.Stat(dir)
		switch onEither := isInside && (r.head.Owns(name) || r.base != nil && r.base.Owns(name)); {
		case onEither && (err != nil || info.IsDir()):
			inside = append(inside, name)
		case err != nil || !info.IsDir():
			return nil, nil, nil, fmt.Errorf("--proofs %s is not a directory\ngive the directory that holds the reproducers", given)
		default:
			outside = append(outside, dir)
		}
	}
	for _, dir := range outside {
		entries, err := repro.Load(os.DirFS(dir), filepath.ToSlash(filepath.Clean(dir)))
		if err != nil {
			return nil, nil, nil, err
		}
		external = append(external, entries...)
	}
	if onHead, err = r.head.loadProofs(inside); err != nil || r.base == nil {
		return onHead, nil, distinct(external), err
	}
	// A file in a directory's place holds no proof, and the change that mends it must be able to land.
	inside = slices.DeleteFunc(inside, func(dir string) bool {
		info, err := fs.Stat(r.base.files, dir)
		return err == nil && !info.IsDir()
	})
	if onBase, err = r.base.loadProofs(inside); err != nil {
		return nil, nil, nil, fmt.Errorf("reading the base's proofs: %w", err)
	}
	if r.patched {
		// The patched copy lacks what git ignores.
		ignored := func(entry repro.Entry) bool { return !r.base.Owns(entry.Path) }
		for _, entry := range onBase {
			if ignored(entry) {
				onHead = append(onHead, entry)
			}
		}
		onBase = slices.DeleteFunc(onBase, ignored)
	}
	return distinct(onHead), onBase, distinct(external), nil
}

func (v *revision) loadProofs(dirs []string) (all []repro.Entry, err error) {
	for _, dir := range dirs {
		files, err := fs.Sub(v.files, dir)
		if err != nil {
			return nil, err
		}
		entries, err := repro.Load(files, dir)
		if err != nil {
			return nil, err
		}
		all = append(all, entries...)
	}
	return distinct(all), nil
}

func distinct(entries []repro.Entry) []repro.Entry {
	slices.SortStableFunc(entries, func(a, b repro.Entry) int { return strings.Compare(a.Path, b.Path) })
	return slices.CompactFunc(entries, func(a, b repro.Entry) bool { return a.Path == b.Path })
}
