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

// byUrgency puts first what blocks, then what fires, what is undecided, what is refuted
// and what has no reproducer; each by severity, and then in the report's order. It leaves out what is withheld.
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

func urgency(e entry) int {
	const blocking = 5
	level := 0
	switch outcome := e.Proof.Outcome; {
	case outcome.Fires():
		level = 4
	case outcome.Undecided() && !e.Retired:
		level = 3
	case e.Change == finding.Fixed:
		level = 2
	case outcome != finding.NotRun:
		level = 1
	}
	if e.blocks {
		level += blocking
	}
	return level
}

func (e entry) hasReproducer() bool { return e.Proof.Outcome != finding.NotRun }

// foldUnproven keeps, of the findings with no reproducer, only the first few.
func foldUnproven(entries []entry, keep int) (kept []entry, folded int) {
	for _, e := range entries {
		if !e.hasReproducer() {
			if keep == 0 {
				folded++
				continue
			}
			keep--
		}
		kept = append(kept, e)
	}
	return kept, folded
}
