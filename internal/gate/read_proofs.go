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

// proofs are the reproducers that a run found, and the account of looking for them.
type proofs struct {
	// head includes those kept outside the repository.
	head, base []link.Proof
	folders    []evidence.ProofsFolder
	remarks
}

func readProofs(o Options, revs revisions) (found proofs, err error) {
	inside, outside, err := proofDirs(o, revs)
	if err == nil {
		err = checkPresent(revs, inside)
	}
	if err != nil {
		return found, err
	}
	onHead, onBase, external, err := loadEntries(revs, inside, outside)
	if err != nil {
		return found, err
	}
	for _, entry := range onHead {
		origin := evidence.OriginExternal
		if revs.repo.Tracked(entry.Path) || revs.patched && revs.head.Owns(entry.Path) {
			origin = evidence.OriginCommitted
		}
		found.head = append(found.head, link.Proof{Entry: entry, Origin: origin})
	}
	for _, entry := range external {
		found.head = append(found.head, link.Proof{Entry: entry, Origin: evidence.OriginExternal})
	}
	for _, entry := range onBase {
		found.base = append(found.base, link.Proof{Entry: entry, Origin: evidence.OriginBase})
	}
	read := slices.Clone(inside)
	for _, dir := range outside {
		if name, isInside := revs.inRepository(dir); isInside {
			read = append(read, name) // Git ignores it.
		}
	}
	found.remarks, err = accountForLayout(o, revs, read, len(found.head))
	for _, p := range found.head {
		found.warnOfEmptyAttacks(p.Entry)
	}
	for i, dir := range slices.Concat(inside, outside) {
		folder := evidence.ProofsFolder{Path: filepath.ToSlash(filepath.Clean(dir))}
		for _, p := range found.head {
			if folder.Path == "." || strings.HasPrefix(p.Path, folder.Path+"/") {
				folder.Count++
			}
		}
		if found.folders = append(found.folders, folder); i > 0 && folder.Count == 0 {
			found.warn("", "--proofs %s holds no reproducer", folder.Path)
		}
	}
	return found, err
}

// warnOfEmptyAttacks goes no further, because an empty file is what crashes some programs.
func (r *remarks) warnOfEmptyAttacks(entry repro.Entry) {
	if entry.Reproducer == nil {
		return
	}
	for _, attack := range entry.Reproducer.Attacks {
		if len(attack.Data) == 0 && strings.HasPrefix(attack.Label, "file ") {
			r.warn("", "%s attacks with the %s, which is empty; if that is meant, write the attack as ''", entry.Path, attack.Label)
		}
	}
}

// proofDirs sorts the folders of reproducers into those that a revision owns, by name, and the others, by path.
func proofDirs(o Options, r revisions) (inside, outside []string, err error) {
	inside = []string{finding.ProofsDir}
	for _, given := range o.Proofs {
		dir := o.locate(given)
		name, isInside := r.inRepository(dir)
		info, err := os.Stat(dir)
		switch onEither := isInside && (r.head.Owns(name) || r.base != nil && r.base.Owns(name)); {
		case onEither && (err != nil || info.IsDir()):
			if !slices.Contains(inside, name) {
				inside = append(inside, name)
			}
		case isInside && r.head.Lacks(name) != nil:
			return nil, nil, r.head.Lacks(name)
		case err != nil || !info.IsDir():
			return nil, nil, fmt.Errorf("--proofs %s is not a directory\ngive the directory that holds the reproducers", given)
		default:
			outside = append(outside, dir)
		}
	}
	return inside, outside, nil
}

// loadEntries reads the repository's proofs from both revisions, and those kept elsewhere once.
func loadEntries(r revisions, inside, outside []string) (onHead, onBase, external []repro.Entry, err error) {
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
	inside = slices.DeleteFunc(slices.Clone(inside), func(dir string) bool {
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
