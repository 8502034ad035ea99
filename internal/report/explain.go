package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
)

// Explain prints all the evidence for one finding. With no id, it prints the whole run in brief.
func Explain(w io.Writer, r *evidence.Report, id string, color bool) error {
	if id == "" {
		Terminal(w, r, color)
		return nil
	}
	matches, err := lookUp(r, id)
	if err != nil {
		return err
	}
	p := newPrinter(w, color)
	for _, a := range matches {
		p.explain(r, a)
	}
	return p.Flush()
}

// lookUp finds the findings with an id, or else the one whose id starts that way.
func lookUp(r *evidence.Report, id string) ([]*evidence.Assessment, error) {
	const suggestions = 10
	var exact, begun []*evidence.Assessment
	var all, similar []string
	for _, e := range byUrgency(r) {
		if e.ID == id {
			exact = append(exact, e.Assessment)
		}
		if strings.HasPrefix(e.ID, id) {
			begun = append(begun, e.Assessment)
		}
		if strings.Contains(strings.ToLower(e.ID), strings.ToLower(id)) {
			similar = append(similar, e.ID)
		}
		all = append(all, e.ID)
	}
	switch {
	case len(exact) > 0:
		return exact, nil
	case len(begun) == 1:
		return begun, nil
	case len(all) == 0:
		return nil, fmt.Errorf("no finding has the id %q: the report has none\n%s", id, Headline(r))
	case len(similar) > 0:
		all = similar
	}
	choices := make([]string, 0, suggestions+1)
	for _, choice := range all[:min(len(all), suggestions)] {
		choices = append(choices, finding.ShellWord(choice))
	}
	if len(all) > suggestions {
		choices = append(choices, fmt.Sprintf("and %d more", len(all)-suggestions))
	}
	return nil, fmt.Errorf("no finding has the id %q\nchoose from: %s", id, strings.Join(choices, ", "))
}

func (p *printer) explain(r *evidence.Report, a *evidence.Assessment) {
	p.heading(a)
	p.facts(summaryFacts(a))
	p.facts(claimFacts(a))
	p.facts(facts{{Label: "Ladder", Lines: []string{ladderPhrase(a)}}})
	p.excerpt(a)
	if a.BaseProof != nil {
		p.paragraph(span{bold, "Base beside head"})
		p.table(append([][]string{{"", "base", "head"}}, comparison(a)...))
	}
	for _, side := range sidesOf(a) {
		p.paragraph(span{bold, side.title})
		p.facts(attackFacts(side))
		p.facts(trustFacts(side.proof))
		p.runs(side.proof)
	}
	violations := slices.DeleteFunc(slices.Clone(r.Gate.Violations), func(v evidence.Violation) bool { return v.FindingID != a.ID })
	p.list("Violations", len(violations), func(i int) { p.violation(violations[i]) })
	p.paragraph(span{bold, "What to do"})
	p.facts(adviceFacts(r, a))
}

func ladderPhrase(a *evidence.Assessment) string {
	states := make([]string, len(a.Ladder))
	for i, state := range a.Ladder {
		states[i] = string(state)
	}
	return cmp.Or(strings.Join(states, " > "), string(a.State))
}

func (p *printer) excerpt(a *evidence.Assessment) {
	if a.Excerpt == nil {
		return
	}
	p.paragraph(span{bold, "Source"})
	for i, text := range a.Excerpt.Lines {
		number, mark, tone := a.Excerpt.FirstLine+i, " ", dim
		if a.Line <= number && number <= max(a.Line, a.EndLine) {
			mark, tone = ">", bold
		}
		p.line(span{tone, fmt.Sprintf("  %s %4d | ", mark, number)}, span{plain, expandTabs(text)})
	}
}

func expandTabs(text string) string {
	return strings.ReplaceAll(strings.TrimRight(text, "\r"), "\t", "    ")
}

func (p *printer) table(rows [][]string) {
	const cellBytes = 60
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			if i < len(row)-1 {
				cell = finding.Clip(cell, cellBytes)
			}
			row[i] = finding.Printable(cell)
			widths[i] = max(widths[i], utf8.RuneCountInString(row[i])+2)
		}
	}
	tone := dim
	for _, row := range rows {
		line := "  "
		for i, cell := range row {
			line += pad(cell, widths[i])
		}
		p.line(span{tone, strings.TrimRight(line, " ")})
		tone = plain
	}
}

// runs lists every run, and then the output of the first of each kind, unless it repeats another's.
func (p *printer) runs(shown *evidence.Proof) {
	const outputLines = 12
	if len(shown.Attempts.Detail) == 0 {
		return
	}
	p.line()
	rows := [][]string{{"run", "answer", "ended", "time", "reason"}}
	for _, run := range shown.Attempts.Detail {
		rows = append(rows, runCells(shown, run))
	}
	p.table(rows)
	kindShown, outputShown := map[string]bool{}, map[[3]string]bool{}
	for _, run := range shown.Attempts.Detail {
		kind, output := runName(shown, run)+" ("+answerOf(shown, run)+")", [3]string{run.Stdout, run.Stderr, run.Log}
		if kindShown[kind] || outputShown[output] || output == [3]string{} {
			continue
		}
		kindShown[kind], outputShown[output] = true, true
		p.paragraph(span{dim, "  output of " + kind})
		p.facts(streams(run, outputLines))
	}
}
