package link

import (
	"slices"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
)

// Plan is a run's findings, in the report's order, and the cases that will prove them.
type Plan struct {
	Items    []*Item
	Cases    []*Case
	Warnings []evidence.Warning
}

// Item is a finding and its proofs.
type Item struct {
	finding.Finding
	Cases []*Case
	// Reported says that a findings file holds it, and InBlock that only a pull request's text does.
	Reported, InBlock bool
	// AlwaysMatters marks one whose proof cannot be parsed or has no finding to go by.
	AlwaysMatters bool
	// Untouched says that there is a base, and that the finding is old and left alone. If it is not, Touch says how.
	Untouched bool
	Touch     evidence.Touch
	// placeless says that it was reported with no file. One that a proof lends does not put it out of a change's reach.
	placeless bool
	// classes are those that it had before any proof added to them.
	classes []string
}

// AsReported leaves out the classes that its proofs add, with which a change could lead a search astray.
func (it *Item) AsReported() finding.Finding {
	f := it.Finding
	f.Classes = it.classes
	return f
}

// Case is one proof. Head is nil if the change removes it, and Base is nil unless the change edits or removes it.
type Case struct {
	Head, Base *Version
	// Settled says that the proof is committed and unedited, and that the change leaves its files alone.
	Settled bool
	// Later says that only the base's tip has the proof, which may be for code that the branch lacks.
	Later bool
	// proposed says that the head's version is the change's own word: it adds or edits it, or its text holds it.
	proposed bool
}

// HasStandingProof reports whether a finding has a proof that the change did not write, and keeps.
func (it *Item) HasStandingProof() bool {
	return slices.ContainsFunc(it.Cases, func(c *Case) bool {
		return c.Head != nil && (c.Head.Item == it && !c.proposed || c.Base != nil && c.Base.Item == it)
	})
}

// Versions lists those that the case has, the head's first.
func (c *Case) Versions() []*Version {
	return slices.DeleteFunc([]*Version{c.Head, c.Base}, func(v *Version) bool { return v == nil })
}

// Keep narrows the plan to some of its findings, and the cases that they need.
func (p Plan) Keep(items []*Item) Plan {
	needed := map[*Case]bool{}
	for _, it := range items {
		for _, c := range it.Cases {
			needed[c] = true
		}
	}
	p.Items, p.Cases = items, slices.DeleteFunc(slices.Clone(p.Cases), func(c *Case) bool { return !needed[c] })
	return p
}

// IsNamed accepts the finding's id, and its proofs' names and paths.
func (it *Item) IsNamed(name string) bool {
	return it.ID == name || slices.ContainsFunc(it.Cases, func(c *Case) bool {
		return slices.ContainsFunc(c.Versions(), func(v *Version) bool { return v.Path == name || ProofName(v.Path) == name })
	})
}

// book is a plan that is being written.
type book struct {
	Plan
	byID map[string]*Item
}

func newBook(reported []finding.Finding) *book {
	b := &book{byID: make(map[string]*Item, len(reported))}
	for _, f := range reported {
		b.add(f).Reported = true
	}
	return b
}

func (b *book) add(f finding.Finding) *Item {
	it := &Item{Finding: f, placeless: f.File == "", classes: f.Classes}
	b.Items, b.byID[f.ID] = append(b.Items, it), it
	return it
}

// enter returns a claim's finding, raised to the claim's severity and classes.
func (b *book) enter(c claim) *Item {
	it := b.byID[c.ID]
	if it == nil {
		it = b.add(c.Finding)
	}
	it.raise(c)
	return it
}

func (it *Item) raise(c claim) {
	it.Finding, it.AlwaysMatters = combine(it.Finding, c.Finding), it.AlwaysMatters || c.alwaysMatters
}

func (p *Plan) addCase(c *Case) {
	for _, v := range c.Versions() {
		if !slices.Contains(v.Item.Cases, c) {
			v.Item.Cases = append(v.Item.Cases, c)
		}
	}
	p.Cases = append(p.Cases, c)
}
