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
)

// Tree is one revision's files.
type Tree interface {
	// Owns reports whether git tracks a path or does not ignore it. Has also counts installed dependencies.
	Owns(name string) bool
	Has(name string) bool
	// Pinned reads a file that a reproducer pins.
	Pinned(name string) ([]byte, error)
}

// Change is how the head's files differ from the base's.
type Change interface {
	Files() []string
	Changed(name string) bool
	Near(name string, line, endLine int) bool
	RenamedTo(name string) (string, bool)
}

// Side is what one revision, or a pull request's text, brings.
type Side struct {
	Tree     Tree
	Findings []ingest.File
	Proofs   []Proof
}

// Input is everything that linking rests on.
type Input struct {
	// Base.Findings is nil where the head's serve for both.
	Head, Base Side
	// Change is nil without a base.
	Change Change
	// Blocks come from a pull request's text, and have no Tree.
	Blocks Side
	// Waived reports whether the policy waives an id.
	Waived func(id string) bool
}

// Link makes the plan.
func Link(in Input) Plan {
	onHead := newCatalogue(in.Head.Findings)
	b := newBook(onHead.active)
	// Files' proofs never link to a block's finding, which could then set their severity.
	withBlocks := onHead
	if len(in.Blocks.Findings) > 0 {
		withBlocks = newCatalogue(slices.Concat(in.Head.Findings, in.Blocks.Findings))
		for _, f := range withBlocks.active {
			isNew := b.byID[f.ID] == nil
			if it := b.enter(claim{Finding: f}); isNew {
				it.Reported, it.InBlock = true, true
			}
		}
	}
	var heads []*Version
	for _, p := range in.Head.Proofs {
		heads = append(heads, newVersion(p, onHead.resolve(p.Entry), in.Head.Tree))
	}
	for _, pair := range pairUp(heads, in.baseVersions(heads, onHead), in.Change) {
		b.addCase(in.caseOf(pair, b))
	}
	for _, p := range in.Blocks.Proofs {
		b.addCase(in.caseOf(Case{Head: newVersion(p, withBlocks.resolve(p.Entry), in.Head.Tree)}, b))
	}
	in.markUntouched(b.Items)
	return b.Plan
}

// With adds a proof that was written for one of the plan's findings, such as a search's.
func (in Input) With(plan Plan, it *Item, p Proof) Plan {
	if !slices.Contains(plan.Items, it) {
		plan.Items = append(slices.Clip(plan.Items), it)
	}
	v := newVersion(p, newCatalogue(nil).resolve(p.Entry), in.Head.Tree)
	v.Item, plan.Cases = it, slices.Clip(plan.Cases)
	plan.addCase(&Case{Head: v})
	return plan
}

func (in Input) baseVersions(heads []*Version, findings *catalogue) (bases []*Version) {
	if in.Change == nil {
		return nil
	}
	if in.Base.Findings != nil {
		findings = newCatalogue(in.Base.Findings)
	}
	onBase := map[string]bool{}
	for _, p := range in.Base.Proofs {
		bases, onBase[p.Path] = append(bases, newVersion(p, in.placedOnBase(findings.resolve(p.Entry)), in.Base.Tree)), true
	}
	// A proof that neither revision holds gets the base's finding and pinned files too, which a change could weaken.
	for _, head := range heads {
		if in.Head.Tree.Owns(head.Path) || onBase[head.Path] {
			continue
		}
		c := findings.resolve(head.Entry)
		if !c.linked {
			c = head.Claim
		}
		if base := newVersion(head.Proof, c, in.Base.Tree); base.Invalid == nil {
			bases = append(bases, base)
		}
	}
	return bases
}

// placedOnBase mends a target that a scanner's report on the head gave to the base's proof. A file that the
// change adds would leave the proof undecided on the base, and so free to be removed or replaced.
func (in Input) placedOnBase(c claim) claim {
	if !c.lentTarget || in.Base.Tree.Owns(c.targets[0]) || !in.Head.Tree.Owns(c.targets[0]) {
		return c
	}
	added := c.targets[0]
	c.targets = nil
	for _, name := range in.Change.Files() {
		if to, _ := in.Change.RenamedTo(name); to == added {
			c.targets = []string{name}
		}
	}
	return c
}

// caseOf enters a pair's findings, and keeps the base's version where the head's cannot answer for it.
func (in Input) caseOf(pair Case, b *book) *Case {
	head, base := pair.Head, pair.Base
	if head == nil {
		return &Case{Base: in.asBaseVersion(base, b)}
	}
	if base != nil && sameReproducer(head, base) && base.Claim.linked && !head.Claim.linked {
		// The change drops the finding from a findings file, as a fix does. The base still says what the proof is about.
		head = newVersion(head.Proof, base.Claim, in.Head.Tree)
	}
	if head.Item = b.enter(head.Claim); base == nil {
		return &Case{Head: head}
	}
	head.Item.raise(base.Claim)
	movesUnderWaiver := head.Claim.ID != base.Claim.ID && in.Waived(head.Claim.ID)
	if !runAlike(head, base) || movesUnderWaiver {
		return &Case{Head: head, Base: in.asBaseVersion(base, b)}
	}
	if head.Path != base.Path {
		message := fmt.Sprintf("the change renames the proof %s to %s", base.Path, head.Path)
		b.Warnings = append(b.Warnings, evidence.Warning{FindingID: head.Item.ID, Message: message})
	}
	return &Case{Head: head}
}

// asBaseVersion keeps a scanner's report, which is about the head, from making the base's proof
// undecided on the base, and so free to be removed or replaced.
func (in Input) asBaseVersion(base *Version, b *book) *Version {
	c := base.Claim
	c.err = base.Err // A match that fits several findings links none, and the proof still runs.
	if c.lentTarget && in.Head.Tree.Owns(c.File) && in.Change.Changed(c.File) && slices.Contains(c.targets, c.File) &&
		(base.Link.Match == nil || base.Link.Match.File == "") {
		c.targets = nil // The change may have moved the code there.
	}
	v := newVersion(base.Proof, c, in.Base.Tree)
	v.Item = b.enter(c)
	return v
}
