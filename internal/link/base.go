package link

import (
	"fmt"
	"slices"

	"proofgate/internal/evidence"
)

// baseVersions are the proofs as the base has them.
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
		added := l.Change != nil && head.Origin == evidence.OriginCommitted
		return &Case{Head: head, proposed: added || head.Origin == evidence.OriginPullRequest}
	}
	head.Item.raise(base.claim)
	movesUnderWaiver := head.claim.ID != base.claim.ID && l.Waived(head.claim.ID)
	if !runAlike(head, base) || movesUnderWaiver {
		return &Case{Head: head, Base: l.asBaseVersion(base, b), proposed: true}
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
