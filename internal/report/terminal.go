package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
)

const (
	// Findings with no reproducer get a block each up to unprovenBlocks. If there
	// are more, the first unprovenLines get a line each.
	unprovenBlocks = 5
	unprovenLines  = 20
	terminalListed = 200
	verdictWidth   = 13
)

// Terminal prints a block for each finding, then the violations and notes, and the result last.
func Terminal(w io.Writer, r *evidence.Report, color bool) {
	p := newPrinter(w, color)
	defer p.Flush()
	rest := notes(r)
	if isEmpty(r) && r.Gate.Result != evidence.ResultError {
		if len(rest) == 0 && len(r.Gate.Violations) == 0 {
			p.result(r)
			return
		}
		p.line(span{yellow, "No finding and no proof: nothing was checked" + otherChecks(r) + "."})
	}
	p.findings(r)
	for _, n := range rest {
		p.list(n.Title, len(n.Lines), func(i int) { p.text("  " + n.Lines[i]) })
	}
	p.list("Violations", len(r.Gate.Violations), func(i int) { p.violation(r.Gate.Violations[i]) })
	p.result(r)
}

func (p *printer) findings(r *evidence.Report) {
	entries := byUrgency(r)
	unproven := slices.DeleteFunc(slices.Clone(entries), entry.hasReproducer)
	fold := len(unproven) > unprovenBlocks
	for _, e := range entries {
		if e.hasReproducer() || !fold {
			p.heading(e.Assessment)
			p.facts(briefFacts(r, e.Assessment))
		}
	}
	if !fold {
		return
	}
	p.paragraph(span{yellow, pad(string(finding.Unverified), verdictWidth)}, span{bold, counted(len(unproven), "finding") + " with no reproducer"})
	for _, e := range unproven[:min(len(unproven), unprovenLines)] {
		p.line(span{plain, "  " + pad(string(e.Severity), verdictWidth-2) + finding.Clip(titleOf(e.Assessment), 100)},
			span{dim, "  " + joinWords(place(e.File, e.Line), e.ID)})
	}
	if more := len(unproven) - unprovenLines; more > 0 {
		p.text(fmt.Sprintf("  and %d more, in %s", more, finding.HTMLFile))
	}
	p.facts(facts{{Label: "Next", Lines: []string{"Nothing was run for these. Write a reproducer with: proofgate new --findings FILE ID"}}})
}

func (p *printer) heading(a *evidence.Assessment) {
	p.paragraph(span{verdictStyle(a), pad(string(a.Verdict), verdictWidth)}, span{bold, finding.Clip(titleOf(a), titleBytes)})
	p.line(span{dim, "  " + pad("finding", verdictWidth-2)},
		span{plain, joinWords(a.ID, severityPhrase(a), place(a.File, a.Line), outcomePhrase(a))})
}

func joinWords(words ...string) string {
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), ", ")
}

func verdictStyle(a *evidence.Assessment) style {
	switch {
	case a.Proof.Outcome.Fires():
		return red
	case a.Verdict == finding.Refuted:
		return green
	}
	return yellow
}

func (p *printer) list(title string, count int, item func(int)) {
	if count == 0 {
		return
	}
	p.paragraph(span{bold, title})
	for i := range min(count, terminalListed) {
		item(i)
	}
	if count > terminalListed {
		p.text(fmt.Sprintf("  and %d more, in %s", count-terminalListed, finding.JSONFile))
	}
}

func (p *printer) violation(v evidence.Violation) {
	p.line(span{red, "  " + string(v.Rule) + ": "}, span{plain, violationText(v)})
	if v.Waiver != "" {
		p.line(span{dim, "    to accept the risk, add this under waivers: in the policy"})
		p.text("      " + v.Waiver)
	}
}

func (p *printer) result(r *evidence.Report) {
	tone := yellow
	switch result := r.Gate.Result; {
	case result == evidence.ResultPass && !isEmpty(r):
		tone = green
	case result == evidence.ResultFail, result == evidence.ResultError:
		tone = red
	}
	if r.Gate.Error == "" {
		p.paragraph(span{tone, Headline(r)})
		return
	}
	lines := strings.Split(strings.TrimSpace(r.Gate.Error), "\n")
	p.paragraph(span{tone, Headline(r) + ": "}, span{plain, lines[0]})
	for _, line := range lines[1:] {
		p.text("  " + line)
	}
}
