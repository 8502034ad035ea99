// Package link decides what there is to prove: from the findings, both revisions' reproducers and the change, to cases.
//
// It runs nothing, and reads only through its Input. Whatever a change does to the head's proofs and findings, each of
// the base's proofs still runs as the base has it, for a finding that is at least as severe.
package link

import (
	"slices"

	"proofgate/internal/evidence"
	"proofgate/internal/ingest"
	"proofgate/internal/place"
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
	Sources  *place.Sources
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
		v.Item = b.enter(v.claim)
		b.addCase(&Case{Head: v, Later: true})
	}
	for _, p := range l.Blocks.Proofs {
		b.addCase(l.caseOf(Case{Head: l.onHead(p, withBlocks)}, b))
	}
	for _, it := range b.Items {
		l.settle(it, onHead.fileOf(it.Finding))
	}
	return b.Plan
}

// Stray names a proof, and a finding that it seems to fit though it is about other code.
type Stray struct{ Path, FindingID string }

// Without makes the plan again, with some proofs that Version.Unsure or Version.Inherited picks left unlinked.
func (l Linker) Without(strays []Stray) Plan {
	for _, stray := range strays {
		l.strays[stray] = true
	}
	plan := l.Link()
	for _, stray := range strays {
		hasMatch := func(p Proof) bool { return p.Path == stray.Path && p.Link.Match != nil }
		if !slices.ContainsFunc(slices.Concat(l.Head.Proofs, l.Base.Proofs, l.Later.Proofs, l.Blocks.Proofs), hasMatch) {
			continue
		}
		message := "the match of " + stray.Path + " fits it, and nothing shows that the reproducer runs its function, " +
			"so they are not linked: give the match the line that it is about"
		plan.Warnings = append(plan.Warnings, evidence.Warning{FindingID: stray.FindingID, Message: message})
	}
	return plan
}

// settle gives a finding its place on the head, and says what the change did to it.
func (l Linker) settle(it *Item, from findingsFile) {
	var c claim
	// The change's own proof cannot move a scanner's finding to code that it leaves alone.
	places := func(c *Case) bool { return c.Versions()[0].Item == it && (!it.Reported || !c.proposed) }
	if i := slices.IndexFunc(it.Cases, places); i >= 0 {
		c = it.Cases[i].Versions()[0].claim
	} else if l.mayHaveDrifted(it.File, from) {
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
	if name == "" {
		return findingsFile{onBase: l.ScannedBase}
	}
	return findingsFile{name: name, onBase: l.Change != nil && !l.Change.Changed(name)}
}

func (l Linker) aboutBase(path string) findingsFile {
	name := l.Tracked(path)
	return findingsFile{name: name, onBase: name != "" || l.ScannedBase}
}
