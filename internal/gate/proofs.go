package gate

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"proofgate/internal/attempt"
	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/ingest"
	"proofgate/internal/proof"
	"proofgate/internal/repro"
)

// source is a proof's file on one revision, with the finding that it is about there.
type source struct {
	repro.Entry
	claim   claim
	version *proof.Version
}

func (r *run) readProofs(context.Context) error {
	onHead, onBase, external, err := r.loadEntries()
	if err != nil {
		return err
	}
	headFindings := newCatalogue(r.files)
	baseFindings := headFindings
	if files := r.baseFindings(); files != nil {
		baseFindings = newCatalogue(files)
	}
	r.book = newBook(headFindings.active)
	blocks, blockFindings := r.readBlocks(headFindings)
	var heads, bases []*source
	for _, entry := range onHead {
		origin := evidence.OriginExternal
		if r.repo.Tracked(entry.Path) || r.Patch != "" && r.head.owns(entry.Path) {
			origin = evidence.OriginCommitted
		}
		heads = append(heads, newSource(entry, headFindings.resolve(entry), origin, r.head))
	}
	for _, entry := range external {
		heads = append(heads, newSource(entry, headFindings.resolve(entry), evidence.OriginExternal, r.head))
	}
	for _, entry := range onBase {
		bases = append(bases, newSource(entry, r.placedOnBase(baseFindings.resolve(entry)), evidence.OriginBase, r.base))
	}
	for _, head := range heads {
		if r.base == nil || r.head.owns(head.Path) || slices.ContainsFunc(onBase, func(e repro.Entry) bool { return e.Path == head.Path }) {
			continue
		}
		if base := r.asOnBase(head, baseFindings); base.version.Unusable == nil {
			bases = append(bases, base)
		}
	}
	for _, p := range r.pairUp(heads, bases) {
		r.addCase(p.head, p.base)
	}
	for _, entry := range blocks {
		r.addCase(newSource(entry, blockFindings.resolve(entry), evidence.OriginPullRequest, r.head), nil)
	}
	return nil
}

// placedOnBase mends a target that a scanner's report on the head gave to the base's proof. A file that the
// change adds would leave the proof undecided on the base, and so free to be removed or replaced.
func (r *run) placedOnBase(c claim) claim {
	if !c.lentTarget || r.base.owns(c.targets[0]) || !r.head.owns(c.targets[0]) {
		return c
	}
	added := c.targets[0]
	c.targets = nil
	for _, name := range r.diff.Files() {
		if to, _ := r.diff.RenamedTo(name); to == added {
			c.targets = []string{name}
		}
	}
	return c
}

// asOnBase gives a proof that neither revision holds the base's finding and pinned files, which a change could weaken.
func (r *run) asOnBase(head *source, findings *catalogue) *source {
	c := findings.resolve(head.Entry)
	if !c.linked {
		c = head.claim
	}
	return newSource(head.Entry, c, head.version.Origin, r.base)
}

// loadEntries reads the repository's proofs from both revisions, and those kept elsewhere once.
func (r *run) loadEntries() (onHead, onBase, external []repro.Entry, err error) {
	inside, outside := []string{finding.ProofsDir}, []string{}
	for _, given := range r.Proofs {
		dir := r.locate(given)
		name, isInside := r.inRepository(dir)
		info, err := os.Stat(dir)
		switch onEither := isInside && (r.head.owns(name) || r.base != nil && r.base.owns(name)); {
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
	if r.Patch != "" {
		// The patched copy lacks what git ignores.
		ignored := func(entry repro.Entry) bool { return !r.base.owns(entry.Path) }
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

// readBlocks enters the findings of a pull request's text, and returns its reproducers with what they can
// link to. Files' proofs never link to a block's finding, which could then set their severity.
func (r *run) readBlocks(fromFiles *catalogue) ([]repro.Entry, *catalogue) {
	var entries []repro.Entry
	files := slices.Clone(r.files)
	for _, document := range r.additions.Documents {
		entry := repro.Parse(document.Name, document.Data, nil)
		if entry.Err != nil && ingest.LooksLikeFindings(document.Name, document.Data) {
			file, err := ingest.Read(document.Name, document.Data, r.repo.Root())
			if err == nil {
				files = append(files, file)
				r.noteFindingsFile(file)
				continue
			}
			entry.Err = err
		}
		entries = append(entries, entry)
	}
	if len(files) == len(r.files) {
		return entries, fromFiles
	}
	all := newCatalogue(files)
	for _, f := range all.active {
		isNew := r.book.byID[f.ID] == nil
		if it := r.book.enter(claim{Finding: f}); isNew {
			it.reported, it.inBlock = true, true
		}
	}
	return entries, all
}

func newSource(entry repro.Entry, c claim, origin evidence.Origin, from *revision) *source {
	s := &source{Entry: entry, claim: c, version: &proof.Version{Path: entry.Path, Origin: origin}}
	err := c.err
	if err == nil {
		s.version.Subject = &attempt.Subject{Reproducer: entry.Reproducer, Targets: c.targets}
		s.version.Subject.Pins, err = readPins(entry, c.targets, from)
	}
	if err != nil {
		s.version.Unusable = new(attempt.Stopped(attempt.Invalid, finding.CodeInvalid, err.Error()))
	}
	return s
}

func readPins(entry repro.Entry, targets []string, from *revision) (map[string][]byte, error) {
	pins := map[string][]byte{}
	for _, name := range entry.Reproducer.Pin {
		if slices.Contains(targets, name) {
			return nil, fmt.Errorf("%s: %s is both pinned and the target, so every revision would run the same code: name the file with the bug under targets", entry.Path, name)
		}
		data, err := from.ReadFile(name, attempt.MaxPinBytes)
		if err != nil {
			return nil, fmt.Errorf("%s: the pinned file %s must be a file of the repository, of at most %d MiB", entry.Path, name, attempt.MaxPinBytes>>20)
		}
		pins[name] = data
	}
	return pins, nil
}
