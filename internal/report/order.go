package report

import (
	"cmp"
	"slices"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
)

// entry is a finding in reading order.
type entry struct {
	*evidence.Assessment
	// blocks says that a violation names the finding.
	blocks bool
}

// byUrgency puts first what blocks, then what the change adds or touches. Within each come what fires, what is
// undecided, where a search's input arrives, what is refuted and the rest; each by severity, and then in the
// report's order. It leaves out what is withheld.
func byUrgency(r *evidence.Report) []entry {
	blocking := make(map[string]bool, len(r.Gate.Violations))
	for _, violation := range r.Gate.Violations {
		blocking[violation.FindingID] = true
	}
	type keyed struct{ key, index int }
	order, severities := make([]keyed, len(r.Findings)), len(finding.Severities())
	for i := range r.Findings {
		a := &r.Findings[i]
		order[i] = keyed{urgency(entry{a, blocking[a.ID]})*severities + a.Severity.Rank(), i}
	}
	slices.SortFunc(order, func(a, b keyed) int { return cmp.Or(b.key-a.key, a.index-b.index) })
	entries := make([]entry, len(order))
	for i, item := range order {
		a := &r.Findings[item.index]
		entries[i] = entry{a, blocking[a.ID]}
	}
	return slices.DeleteFunc(entries, func(e entry) bool { return e.Withheld })
}

// InReadingOrder lists the findings as the reports do.
func InReadingOrder(r *evidence.Report) (findings []*evidence.Assessment) {
	for _, e := range byUrgency(r) {
		findings = append(findings, e.Assessment)
	}
	return findings
}

func urgency(e entry) int {
	const levels = 6
	level := 0
	switch outcome := e.Proof.Outcome; {
	case outcome.Fires():
		level = 5
	case outcome.Undecided() && !e.Retired:
		level = 4
	case e.searched() == evidence.SearchInputArrives:
		level = 3
	case e.Change == finding.Fixed:
		level = 2
	case outcome != finding.NotRun:
		level = 1
	}
	if !e.isOld() {
		level += levels
	}
	if e.blocks {
		level += 2 * levels
	}
	return level
}

func (e entry) hasReproducer() bool { return e.Proof.Outcome != finding.NotRun }

// searched is "" for a finding that no search looked at.
func (e entry) searched() evidence.SearchResult {
	if e.Search == nil {
		return ""
	}
	return e.Search.Result
}

// isOld says that there is a base, and the change did nothing to the finding. A change elsewhere can open or fix its line.
func (e entry) isOld() bool {
	isOpened := e.Proof.Outcome.Fires() && e.Change != finding.Preexisting
	return e.Untouched && !e.blocks && !isOpened && e.Change != finding.Fixed && !e.Retired
}

// needsALook says that something is wrong, or may be, beyond the scanner's word.
func (e entry) needsALook() bool {
	return e.Proof.Outcome.Fires() || e.Proof.Outcome.Undecided() && !e.Retired || e.searched() == evidence.SearchInputArrives
}

// hasBase reports whether the run compared two revisions. A base in a directory has no commit.
func hasBase(r *evidence.Report) bool {
	return r.BaseRevision != "" || slices.ContainsFunc(r.Findings, func(a evidence.Assessment) bool {
		return a.Untouched || a.Touch != "" || a.Change != ""
	})
}
