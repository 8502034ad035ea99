package gate

import (
	"proofgate/internal/finding"
	"proofgate/internal/proof"
)

// book lists the run's findings in the report's order.
type book struct {
	items []*item
	byID  map[string]*item
}

// item is a finding and its proofs.
type item struct {
	finding.Finding
	// reported says that a findings file holds it, and inBlock that only a pull request's text does.
	reported, inBlock, alwaysMatters bool
	// placeless says that it was reported with no file. One that a proof lends does not put it out of a change's reach.
	placeless bool
	cases     []*proofCase
	results   []*proof.Result
	setAside  []asideMiss
}

// asideMiss is the result of a proof that missed, and may be about another finding.
type asideMiss struct {
	*proof.Result
	why string
}

func newBook(reported []finding.Finding) *book {
	b := &book{byID: make(map[string]*item, len(reported))}
	for _, f := range reported {
		b.add(f).reported = true
	}
	return b
}

func (b *book) add(f finding.Finding) *item {
	it := &item{Finding: f, placeless: f.File == ""}
	b.items, b.byID[f.ID] = append(b.items, it), it
	return it
}

// enter returns a claim's finding, raised to the claim's severity and classes.
func (b *book) enter(c claim) *item {
	it := b.byID[c.ID]
	if it == nil {
		it = b.add(c.Finding)
	}
	it.raise(c)
	return it
}

func (it *item) raise(c claim) {
	it.Finding, it.alwaysMatters = combine(it.Finding, c.Finding), it.alwaysMatters || c.alwaysMatters
}
