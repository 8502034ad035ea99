// Package link decides what there is to prove: from the findings, both revisions' reproducers and the change, to cases.
//
// It runs nothing, and reads only through its Input. Whatever a change does to the head's proofs and findings, each of
// the base's proofs still runs as the base has it, for a finding that is at least as severe.
package link

import (
	"fmt"
	"slices"

	"proofgate/internal/evidence"
	"proofgate/internal/ingest"
	"proofgate/internal/workspace"
)

// Tree is one revision's files.
type Tree interface {
	// Owns reports whether git tracks a path or does not ignore it. Has also counts installed dependencies.
	Owns(name string) bool
	Has(name string) bool
	Source(name string) ([]byte, error)
	// Pinned reads a file that a reproducer pins.
	Pinned(name string) ([]byte, error)
}

// Change is how the head's files differ from the base's.
type Change interface {
	Files() []string
	Changed(name string) bool
	TrackedFiles() []string
	Reinstalls(name string) bool
	RenamedTo(name string) (string, bool)
}

// Side is what one revision, or a pull request's text, brings.
type Side struct {
	Tree     Tree
	Findings []ingest.File
	Proofs   []Proof
	// History gives the editions of a proof or a tracked findings file.
	History func(name string) []workspace.Edition
}

// Input is everything that linking rests on.
type Input struct {
	// Base.Findings is nil where the head's serve for both.
	Head, Base Side
	// Change is nil without a base.
	Change Change
	// Later has the proofs of the base's tip, where Base is an earlier commit, at which the branch left it.
	Later Side
	// Blocks come from a pull request's text, and have no Tree.
	Blocks Side
	// Tracked gives the name in the repository of a findings file that git tracks, or "".
	Tracked func(path string) string
	// ScannedBase says that the other findings files are about the base, as they are for a patch.
	ScannedBase bool
	// Waived reports whether the policy waives an id.
	Waived func(id string) bool
}

// Linker holds what was learnt of the revisions' code. It is not safe for concurrent use.
type Linker struct {
	Input
	*locator
}

// New reads nothing yet.
func New(in Input) Linker { return Linker{in, newLocator(in)} }

// Link makes the plan.
func (l Linker) Link() Plan {
	onHead := newCatalogue(l.Head.Findings, l.aboutHead)
	b := newBook(onHead.active)
	// Files' proofs never link to a block's finding, which could then set their severity.
	withBlocks := onHead
	if len(l.Blocks.Findings) > 0 {
		withBlocks = newCatalogue(slices.Concat(l.Head.Findings, l.Blocks.Findings), l.aboutHead)
		for _, f := range withBlocks.active {
			isNew := b.byID[f.ID] == nil
			if it := b.enter(claim{Finding: f}); isNew {
				it.Reported, it.InBlock = true, true
			}
		}
	}
	var heads []*Version
	for _, p := range l.Head.Proofs {
		heads = append(heads, l.onHead(p, onHead))
	}
	for _, pair := range pairUp(heads, l.baseVersions(heads, onHead), l.Change) {
		b.addCase(l.caseOf(pair, b))
	}
	for _, v := range l.laterVersions(onHead) {
		b.addCase(l.caseOf(Case{Head: v}, b))
	}
	for _, p := range l.Blocks.Proofs {
		b.addCase(l.caseOf(Case{Head: l.onHead(p, withBlocks)}, b))
	}
	for _, it := range b.Items {
		l.settle(it, onHead.fileOf(it.Finding))
	}
	return b.Plan
}

// settle gives a finding its place on the head, and says what the change did to it.
func (l Linker) settle(it *Item, from findingsFile) {
	var c claim
	if i := slices.IndexFunc(it.Cases, func(c *Case) bool { return c.Versions()[0].Item == it }); i >= 0 {
		c = it.Cases[i].Versions()[0].claim
	} else if from.onBase && l.Change.Changed(it.File) {
		// Its findings file is from before the change, which may have moved the line.
		c = claim{namedFile: it.File, linked: true, at: l.reported(it.Finding, from)}
	}
	if !it.Reported || c.linked && c.at.followed {
		it.Finding = c.shownOnHead(it.Finding)
	}
	if l.Change == nil {
		return
	}
	if it.Touch = l.touch(it); it.Touch == "" && c.at.head.Gone {
		it.Touch = evidence.TouchEdited
	}
	it.Untouched = it.Touch == ""
}

// With adds a proof that was just written for a finding on the head, such as a search's. The finding may be a new one.
func (l Linker) With(plan Plan, it *Item, p Proof) Plan {
	if !slices.Contains(plan.Items, it) {
		l.settle(it, findingsFile{})
		plan.Items = append(slices.Clip(plan.Items), it)
	}
	c := claim{Finding: it.Finding, targets: []string{it.File}, namedFile: it.File, err: p.Err}
	c.at = l.reported(it.Finding, findingsFile{})
	v := newVersion(p, c, l.Head.Tree)
	v.Item, plan.Cases = it, slices.Clip(plan.Cases)
	plan.addCase(&Case{Head: v})
	return plan
}

func (l Linker) onHead(p Proof, findings *catalogue) *Version {
	return newVersion(p, findings.resolve(p, l.locator, l.head), l.Head.Tree)
}

func (l Linker) aboutHead(path string) findingsFile {
	name := l.Tracked(path)
	return findingsFile{name: name, onBase: l.Change != nil && (name != "" && !l.Change.Changed(name) || name == "" && l.ScannedBase)}
}

func (l Linker) aboutBase(path string) findingsFile {
	name := l.Tracked(path)
	return findingsFile{name: name, onBase: name != "" || l.ScannedBase}
}

func (l Linker) baseVersions(heads []*Version, findings *catalogue) (bases []*Version) {
	if l.Change == nil {
		return nil
	}
	if l.Base.Findings != nil {
		findings = newCatalogue(l.Base.Findings, l.aboutBase)
	}
	onBase := map[string]bool{}
	for _, p := range l.Base.Proofs {
		bases, onBase[p.Path] = append(bases, newVersion(p, findings.resolve(p, l.locator, l.base), l.Base.Tree)), true
	}
	// A proof that neither revision holds gets the base's finding and pinned files too, which a change could weaken.
	for _, head := range heads {
		if l.Head.Tree.Owns(head.Path) || onBase[head.Path] {
			continue
		}
		c := findings.resolve(head.Proof, l.locator, l.head)
		if !c.linked {
			c = head.claim
		}
		if base := newVersion(head.Proof, c, l.Base.Tree); base.Invalid == nil {
			bases = append(bases, base)
		}
	}
	return bases
}

// laterVersions are the proofs that the base has gained or edited since, for files that the branch changes. So a branch
// cannot shed a proof by starting from before it, and is not held to those of code that it does not have.
func (l Linker) laterVersions(findings *catalogue) (later []*Version) {
	known := map[string]bool{}
	for _, p := range slices.Concat(l.Head.Proofs, l.Base.Proofs) {
		if p.Reproducer != nil {
			known[p.Reproducer.Digest] = true
		}
	}
	for _, p := range l.Later.Proofs {
		if p.Reproducer == nil || known[p.Reproducer.Digest] {
			continue
		}
		v := newVersion(p, findings.resolve(p, l.locator, l.head), l.Later.Tree)
		if slices.ContainsFunc(v.Targets, func(name string) bool { return l.Change.Changed(name) && l.Head.Tree.Owns(name) }) {
			later = append(later, v)
		}
	}
	return later
}

// caseOf enters a pair's findings, and keeps the base's version where the head's cannot answer for it.
func (l Linker) caseOf(pair Case, b *book) *Case {
	head, base := pair.Head, pair.Base
	if head == nil {
		return &Case{Base: l.asBaseVersion(base, b)}
	}
	if base != nil && sameReproducer(head, base) && base.claim.linked && !head.claim.linked {
		// The change drops the finding from a findings file, as a fix does. The base still says what the proof is about.
		head = newVersion(head.Proof, base.claim, l.Head.Tree)
	}
	if head.Item = b.enter(head.claim); base == nil {
		return &Case{Head: head}
	}
	head.Item.raise(base.claim)
	movesUnderWaiver := head.claim.ID != base.claim.ID && l.Waived(head.claim.ID)
	if !runAlike(head, base) || movesUnderWaiver {
		return &Case{Head: head, Base: l.asBaseVersion(base, b)}
	}
	if head.Path != base.Path {
		message := fmt.Sprintf("the change renames the proof %s to %s", base.Path, head.Path)
		b.Warnings = append(b.Warnings, evidence.Warning{FindingID: head.Item.ID, Message: message})
	}
	files := append(slices.Concat(head.Targets, head.TargetsAt(head.OnHead())), head.OnHead().Place.File)
	untouched := len(head.Targets) > 0 && !slices.ContainsFunc(files, l.Change.Changed)
	return &Case{Head: head, Settled: head.Origin == evidence.OriginCommitted && untouched}
}

// asBaseVersion keeps a scanner's report, which is about the head, from making the base's proof undecided on the base,
// and so free to be removed or replaced. If the code that it names cannot be traced there, the proof has no target.
func (l Linker) asBaseVersion(base *Version, b *book) *Version {
	c := base.claim
	c.err = base.Err // A match that fits several findings links none, and the proof still runs.
	traced := c.at.base.Place.HasFunction() || c.at.base.Place.File != "" && c.at.base.Place.File != c.File ||
		base.Link.Match != nil && base.Link.Match.File == c.at.base.Place.File
	if c.lentTarget && !c.at.followed && l.Head.Tree.Owns(c.File) && l.Change.Changed(c.File) && !traced {
		c.targets, c.at = nil, location{}
	}
	v := newVersion(base.Proof, c, l.Base.Tree)
	v.Item = b.enter(c)
	return v
}
