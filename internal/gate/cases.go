package gate

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"

	"proofgate/internal/proof"
)

// proofCase is a proof to run, and the findings that its two versions' results go to.
type proofCase struct {
	proof.Case
	ofHead, ofBase       *item
	headClaim, baseClaim claim
	// fromHead and fromBase are the results, once it has run.
	fromHead, fromBase *proof.Result
}

// sourcePair is one proof on the two revisions. Either may be nil.
type sourcePair struct{ head, base *source }

func (p sourcePair) path() string { return cmp.Or(p.head, p.base).Path }

// pairUp matches proofs by path, and then those that were renamed.
func (r *run) pairUp(heads, bases []*source) (pairs []sourcePair) {
	unmatched := map[string]*source{}
	for _, base := range bases {
		unmatched[base.Path] = base
	}
	for _, head := range heads {
		pairs = append(pairs, sourcePair{head, unmatched[head.Path]})
		delete(unmatched, head.Path)
	}
	for _, isRenamed := range []func(head, base *source) bool{
		sameReproducer,
		func(head, base *source) bool { return head.claim.ID == base.claim.ID },
		func(head, base *source) bool { to, _ := r.diff.RenamedTo(base.Path); return to == head.Path },
	} {
		for _, path := range slices.Sorted(maps.Keys(unmatched)) {
			base := unmatched[path]
			if i := slices.IndexFunc(pairs, func(p sourcePair) bool {
				return p.base == nil && r.diff.Changed(p.head.Path) && isRenamed(p.head, base)
			}); i >= 0 {
				pairs[i].base = base
				delete(unmatched, path)
			}
		}
	}
	for _, base := range unmatched {
		pairs = append(pairs, sourcePair{base: base})
	}
	slices.SortFunc(pairs, func(a, b sourcePair) int { return strings.Compare(a.path(), b.path()) })
	return pairs
}

func sameReproducer(a, b *source) bool {
	if a.Reproducer == nil || b.Reproducer == nil {
		return a.Reproducer == b.Reproducer && a.Checksum == b.Checksum
	}
	return a.Reproducer.Digest == b.Reproducer.Digest
}

// sameVersion reports whether two sources would run alike.
func sameVersion(a, b *source) bool {
	x, y := a.version.Subject, b.version.Subject
	if x == nil || y == nil {
		return x == y && sameReproducer(a, b)
	}
	return sameReproducer(a, b) && slices.Equal(x.Targets, y.Targets) && maps.EqualFunc(x.Pins, y.Pins, bytes.Equal)
}

// movesUnderWaiver reports whether a change to a findings file gives a proof the id of another finding's waiver.
func (r *run) movesUnderWaiver(head, base *source) bool {
	return head.claim.ID != base.claim.ID && r.policy.Waives(head.claim.ID, r.facts.Today)
}

func (r *run) addCase(head, base *source) {
	c := &proofCase{}
	if head != nil && base != nil && sameReproducer(head, base) && base.claim.linked && !head.claim.linked {
		// The change drops the finding from a findings file, as a fix does. The base still says what the proof is about.
		head = newSource(head.Entry, base.claim, head.version.Origin, r.head)
	}
	if head != nil {
		c.Head, c.headClaim, c.ofHead = head.version, head.claim, r.book.enter(head.claim)
	}
	switch {
	case base == nil:
	case head == nil:
		r.addBaseVersion(c, base)
	default:
		c.ofHead.raise(base.claim)
		if !sameVersion(head, base) || r.movesUnderWaiver(head, base) {
			r.addBaseVersion(c, base)
		} else if head.Path != base.Path {
			r.warn(c.ofHead.ID, "the change renames the proof %s to %s", base.Path, head.Path)
		}
	}
	for _, it := range slices.Compact([]*item{c.ofHead, c.ofBase}) {
		if it != nil {
			it.cases = append(it.cases, c)
		}
	}
	r.cases = append(r.cases, c)
}

// addBaseVersion keeps a scanner's report, which is about the head, from making the base's proof
// undecided on the base, and so free to be removed or replaced.
func (r *run) addBaseVersion(c *proofCase, base *source) {
	onBase := base.claim
	onBase.err = base.Err // A match that fits several findings links none, and the proof still runs.
	if onBase.lentTarget && r.head.owns(onBase.File) && r.diff.Changed(onBase.File) && slices.Contains(onBase.targets, onBase.File) &&
		(base.Link.Match == nil || base.Link.Match.File == "") {
		onBase.targets = nil // The change may have moved the code there.
	}
	c.Base, c.baseClaim, c.ofBase = newSource(base.Entry, onBase, base.version.Origin, r.base).version, onBase, r.book.enter(onBase)
}
