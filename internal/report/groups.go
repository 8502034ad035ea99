package report

import (
	"fmt"
	"slices"
	"strings"

	"proofgate/internal/evidence"
)

// This file decides, for every format, which findings a reader sees and which are folded away.

// group is the findings of the change, or the older ones, or without a base all of them.
type group struct {
	// title is "" without a base.
	title string
	isOld bool
	// shown get all their facts, and listed a line each. folded are only counted.
	shown, listed, folded []entry
}

func (g group) all() []entry { return slices.Concat(g.shown, g.listed, g.folded) }

// Of the findings with no reproducer, this many get all their facts. If there are more, they get a line each.
const (
	bareShown    = 5
	arrivalShown = 20
)

// groupsOf lists at most so many findings of each group, and leaves out a group with none.
func groupsOf(r *evidence.Report, listed int) []group {
	compared, narrowed := hasBase(r), len(r.Inputs.Only) > 0
	var lead, old []entry
	for _, e := range byUrgency(r) {
		if e.isOld() && !narrowed {
			old = append(old, e)
		} else {
			lead = append(lead, e)
		}
	}
	groups := []group{leadGroup(lead, compared || narrowed), oldGroup(old)}
	if compared && !narrowed {
		groups[0].title = "This change adds or touches " + counted(len(lead), "finding")
	}
	for i := range groups {
		if g := &groups[i]; len(g.listed) > listed {
			g.listed, g.folded = g.listed[:listed], slices.Concat(g.listed[listed:], g.folded)
		}
	}
	return slices.DeleteFunc(groups, func(g group) bool { return len(g.shown)+len(g.listed)+len(g.folded) == 0 })
}

// leadGroup folds what a search found nothing for, which is most of what a scanner reports, unless each is to be named.
func leadGroup(entries []entry, nameEach bool) (g group) {
	arrivals := 0
	for _, e := range entries {
		switch {
		case e.hasReproducer():
			g.shown = append(g.shown, e)
		case e.needsALook() && arrivals < arrivalShown:
			g.shown, arrivals = append(g.shown, e), arrivals+1
		case e.Search == nil, nameEach, e.blocks, e.needsALook():
			g.listed = append(g.listed, e)
		default:
			g.folded = append(g.folded, e)
		}
	}
	if len(g.listed) <= bareShown {
		g.shown, g.listed = append(g.shown, g.listed...), nil
	}
	return g
}

// oldGroup still shows what a search's hit or an uncommitted reproducer came to, since that is news.
func oldGroup(entries []entry) group {
	g := group{title: "It leaves " + counted(len(entries), "older finding") + " alone", isOld: true}
	for _, e := range entries {
		switch {
		case e.hasReproducer() && e.Proof.Origin != evidence.OriginCommitted:
			g.shown = append(g.shown, e)
		case e.needsALook():
			g.listed = append(g.listed, e)
		default:
			g.folded = append(g.folded, e)
		}
	}
	return g
}

// tally counts entries by how they stand, with a line for each kind.
func tally(entries []entry) (lines []string) {
	var kinds []string
	counts := map[string]int{}
	for _, e := range entries {
		kind := standing(e)
		if counts[kind]++; counts[kind] == 1 {
			kinds = append(kinds, kind)
		}
	}
	rank := func(kind string) int {
		return slices.IndexFunc(evidence.SearchResults(), func(result evidence.SearchResult) bool { return searchPhrase(result) == kind })
	}
	slices.SortStableFunc(kinds, func(a, b string) int { return rank(a) - rank(b) })
	for _, kind := range kinds {
		lines = append(lines, fmt.Sprintf("%d %s", counts[kind], kind))
	}
	return lines
}

// standing is the shortest account of a finding.
func standing(e entry) string {
	if e.Search != nil && !e.hasReproducer() {
		return searchPhrase(e.Search.Result)
	}
	return outcomePhrase(e.Assessment)
}

func shortStanding(e entry) string {
	short, _, _ := strings.Cut(standing(e), " (")
	return short
}

func unprovenAdvice(g group) string {
	const write = "`proofgate new --findings FILE ID` drafts a reproducer."
	if slices.ContainsFunc(g.all(), func(e entry) bool { return e.Search != nil }) {
		return "A search that finds nothing refutes nothing. " + write
	}
	return "Nothing was run for a finding with no reproducer. `--search` looks for a proof, and " + write
}

func searchPhrase(result evidence.SearchResult) string {
	switch result {
	case evidence.SearchInputArrives:
		return "input-arrives (an outsider's input reaches the line, and the attacks missed)"
	case evidence.SearchLineRuns:
		return "line-runs (the line ran, and no input was seen there)"
	case evidence.SearchNotReached:
		return "not-reached (the search found no way in)"
	case evidence.SearchNotAttempted:
		return "not-attempted (the search could not try it)"
	}
	return string(result)
}
