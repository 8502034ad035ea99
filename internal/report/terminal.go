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
	findingLines   = 20
	terminalListed = 200
	verdictWidth   = 13
)

// Terminal prints a block for each finding, then the violations and notes, and the result last.
func Terminal(w io.Writer, r *evidence.Report, color bool) {
	p := newPrinter(w, color)
	defer p.Flush()
	if isEmpty(r) && r.Gate.Result != evidence.ResultError {
		p.line(span{yellow, "No finding and no proof: nothing was checked" + otherChecks(r) + "."})
	}
	for _, g := range groupsOf(r, findingLines) {
		p.group(r, g)
	}
	for _, n := range notes(r) {
		p.list(n.Title, len(n.Lines), func(i int) { p.text("  " + n.Lines[i]) })
		for _, line := range n.Code {
			p.line(span{dim, "    " + line})
		}
	}
	p.list("Violations", len(r.Gate.Violations), func(i int) { p.violation(r.Gate.Violations[i]) })
	p.result(r)
}

func (p *printer) group(r *evidence.Report, g group) {
	if g.title != "" {
		p.paragraph(span{bold, g.title + ":"})
	}
	for _, e := range g.shown {
		p.heading(e.Assessment)
		p.facts(briefFacts(r, e.Assessment))
	}
	rest := len(g.listed) + len(g.folded)
	switch {
	case rest == 0:
		return
	case !g.isOld:
		p.paragraph(span{yellow, pad(string(finding.Unverified), verdictWidth)},
			span{bold, counted(rest, "finding") + " with no reproducer"})
	case len(g.shown) > 0:
		p.line()
	}
	for _, e := range g.listed {
		lead, tail := span{plain, string(e.Severity)}, joinWords(place(e.File, e.Line), e.ID)
		if g.isOld {
			lead = span{verdictStyle(e.Assessment), string(e.Verdict)}
		}
		if g.isOld || e.Search != nil {
			tail = joinWords(tail, shortStanding(e))
		}
		p.line(span{lead.style, "  " + pad(lead.text, verdictWidth-2)}, span{plain, finding.Clip(titleOf(e.Assessment), 100)},
			span{dim, "  " + tail})
	}
	if len(g.folded) > 0 {
		p.facts(facts{{Label: "Folded", Lines: append(tally(g.folded), finding.HTMLFile+" lists them")}})
	}
	if !g.isOld {
		p.facts(facts{{Label: "Next", Lines: []string{unprovenAdvice(g)}}})
	}
}

func (p *printer) heading(a *evidence.Assessment) {
	p.paragraph(span{verdictStyle(a), pad(string(a.Verdict), verdictWidth)}, span{bold, finding.Clip(titleOf(a), titleBytes)})
	p.line(span{dim, "  " + pad("finding", verdictWidth-2)},
		span{plain, joinWords(a.ID, severityPhrase(a), place(a.File, a.Line))})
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
	case result == evidence.ResultPass && !isEmpty(r) && uncheckedNew(r) == 0:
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
