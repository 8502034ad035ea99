package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
)

// MarkdownOptions fits a summary to the place where it is shown.
type MarkdownOptions struct {
	// MaxBytes is the most that the summary may take; 0 is no limit.
	MaxBytes int
	// SourceURL is the address of the git work tree's root, for links to files; "" makes none.
	SourceURL string
	// Note is trusted Markdown, shown under the headline.
	Note string
}

// A summary is for reading at a glance. The rest is in report.json.
const (
	summaryUnproven = 50
	summaryListed   = 100
	titleBytes      = 200
	lineBytes       = 2000
)

// section is a heading with blocks that are kept or cut whole.
type section struct {
	heading string
	// noun names a block, for saying what was cut.
	noun  string
	count int
	block func(int) string
	// priority orders the sections when room is short: the lowest is served first.
	priority int
}

// Markdown is the summary: the result, the violations, a table of findings, and each one's evidence.
func Markdown(r *evidence.Report, o MarkdownOptions) string {
	const cutNoticeBytes = 320
	limit := o.MaxBytes
	if limit <= 0 {
		limit = math.MaxInt
	}
	top, sections := markdownTop(r, o), markdownSections(r, o)
	body, cut := fit(sections, limit-len(top))
	if len(cut) > 0 {
		body, cut = fit(sections, limit-len(top)-cutNoticeBytes)
		body += "\n**Cut to fit:** " + strings.Join(cut, ", ") + ". `" + finding.JSONFile + "` has everything.\n"
	}
	return finding.Clip(top+body, limit)
}

// fit lays out as many blocks as room allows, and lists what it left out.
func fit(sections []section, room int) (text string, cut []string) {
	order := make([]int, len(sections))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return sections[a].priority - sections[b].priority })
	texts := make([]string, len(sections))
	for _, index := range order {
		s := sections[index]
		var out strings.Builder
		for i := range s.count {
			block := s.block(i)
			if i == 0 {
				block = "\n" + s.heading + block
			}
			if len(block) > room {
				cut = append(cut, counted(s.count-i, s.noun))
				break
			}
			out.WriteString(block)
			room -= len(block)
		}
		texts[index] = out.String()
	}
	return strings.Join(texts, ""), cut
}

func markdownTop(r *evidence.Report, o MarkdownOptions) string {
	top := "## " + resultIcon(r) + " " + Headline(r) + "\n"
	if o.Note != "" {
		top += "\n" + o.Note + "\n"
	}
	return top
}

// resultIcons are how IsOwn knows a summary.
var resultIcons = []string{"⚪", "✅", "❌", "⚠️"}

func resultIcon(r *evidence.Report) string {
	switch result := r.Gate.Result; {
	case result == evidence.ResultPass && isEmpty(r):
		return "⚪"
	case result == evidence.ResultPass:
		return "✅"
	case result == evidence.ResultFail && !r.Gate.ReportOnly, result == evidence.ResultError:
		return "❌"
	}
	return "⚠️"
}

func markdownSections(r *evidence.Report, o MarkdownOptions) []section {
	const (
		first = iota
		runNotes
		table
		details
	)
	single := func(priority int, noun, text string) section {
		return section{noun: noun, count: min(len(text), 1), block: func(int) string { return text }, priority: priority}
	}
	rows, folded := foldUnproven(byUrgency(r), summaryUnproven)
	proved := slices.DeleteFunc(slices.Clone(rows), func(e entry) bool { return !e.hasReproducer() })
	compared := slices.ContainsFunc(proved, func(e entry) bool { return e.Change != "" })
	sections := []section{
		single(first, "error message", markdownError(r.Gate.Error)),
		list("Violations", "violation", first, len(r.Gate.Violations), func(i int) string { return markdownViolation(r.Gate.Violations[i]) }),
		{tableHeading(compared), "table row", len(rows), func(i int) string { return tableRow(r, o, rows[i], compared) }, table},
		single(table, "table note", unprovenAdvice(len(rows)-len(proved), folded)),
		{"### Evidence\n", "evidence section", len(proved), func(i int) string { return markdownEvidence(r, proved[i]) }, details},
	}
	for _, n := range notes(r) {
		sections = append(sections, list(n.Title, strconv.Quote(n.Title)+" line", runNotes, len(n.Lines), func(i int) string { return "- " + prose(n.Lines[i]) + "\n" }))
	}
	return append(sections, single(details, "footnote", "<sub>"+prose(provenance(r))+"</sub>\n"))
}

// list is a section of bullets that ends, if it is long, with the number of the rest.
func list(title, noun string, priority, count int, item func(int) string) section {
	block := func(i int) string {
		if i == summaryListed {
			return fmt.Sprintf("- and %d more, in `%s`\n", count-i, finding.JSONFile)
		}
		return item(i)
	}
	return section{"### " + title + "\n\n", noun, min(count, summaryListed+1), block, priority}
}

func prose(text string) string { return EscapeMarkdown(finding.Clip(text, lineBytes)) }

func markdownError(message string) string {
	if message == "" {
		return ""
	}
	return codeBlock("", "text", strings.Split(finding.Clip(strings.TrimSpace(message), 4*lineBytes), "\n")...)
}

func markdownViolation(v evidence.Violation) string {
	text := "- **" + EscapeMarkdown(string(v.Rule)) + "**: " + prose(violationText(v)) + "\n"
	if v.Waiver != "" {
		text += "  <details><summary>To accept the risk, add this under <code>waivers:</code> in the policy</summary>\n\n" +
			codeBlock("  ", "yaml", finding.Clip(v.Waiver, lineBytes)) + "\n  </details>\n"
	}
	return text
}

func tableHeading(compared bool) string {
	columns := []string{"Verdict", "Severity", "Finding", "Where", "Evidence"}
	if compared {
		columns = append(columns, "Change")
	}
	return "### Findings\n\n| " + strings.Join(columns, " | ") + " |\n|" + strings.Repeat("---|", len(columns)) + "\n"
}

func tableRow(r *evidence.Report, o MarkdownOptions, e entry, compared bool) string {
	name := codeCell(finding.Clip(e.ID, titleBytes))
	if e.Title != "" && e.Title != e.ID {
		name = EscapeMarkdown(finding.Clip(e.Title, titleBytes)) + " " + name
	}
	cells := []string{
		markdownVerdict(e), EscapeMarkdown(severityPhrase(e.Assessment)), name,
		sourceLink(r, o, e.File, e.Line), EscapeMarkdown(outcomePhrase(e.Assessment)),
	}
	if compared {
		cells = append(cells, EscapeMarkdown(string(e.Change)))
	}
	return "| " + strings.Join(cells, " | ") + " |\n"
}

func markdownVerdict(e entry) string {
	if e.blocks {
		return "❌\u00a0**" + EscapeMarkdown(string(e.Verdict)) + "**"
	}
	return EscapeMarkdown(string(e.Verdict))
}

func sourceLink(r *evidence.Report, o MarkdownOptions, file string, line int) string {
	text := codeCell(place(finding.Clip(file, titleBytes), line))
	if o.SourceURL == "" || !inRepository(file) || len(file) > lineBytes {
		return text
	}
	target := strings.TrimSuffix(o.SourceURL, "/") + "/" + fileURI(r, file)
	if line > 0 {
		target += fmt.Sprintf("#L%d", line)
	}
	return "[" + text + "](" + target + ")"
}

func unprovenAdvice(shown, folded int) string {
	const advice = "Nothing was run for a finding with no reproducer. `proofgate new --findings FILE ID` writes one.\n"
	switch {
	case folded > 0:
		return fmt.Sprintf("The table leaves out %s with no reproducer; see `%s`. %s", counted(folded, "more finding"), finding.HTMLFile, advice)
	case shown > 0:
		return advice
	}
	return ""
}

// markdownEvidence folds what needs no action.
func markdownEvidence(r *evidence.Report, e entry) string {
	var body strings.Builder
	for _, f := range briefFacts(r, e.Assessment) {
		body.WriteString(markdownFact(f))
	}
	heading := "\n#### " + markdownVerdict(e) + ": " + EscapeMarkdown(finding.Clip(titleOf(e.Assessment), titleBytes)) + "\n\n"
	if e.Verdict == finding.Refuted && e.Change != finding.Fixed || e.Retired {
		return heading + "<details><summary>What was tried</summary>\n\n" + body.String() + "\n</details>\n"
	}
	return heading + body.String()
}

func markdownFact(f fact) string {
	label := "- **" + f.Label + ":**"
	lines := make([]string, len(f.Lines))
	for i, line := range f.Lines {
		lines[i] = finding.Clip(line, lineBytes)
	}
	switch {
	case f.Code && (len(lines) > 1 || f.Label == "Repeat"):
		return label + "\n" + codeBlock("  ", "text", lines...)
	case f.Code:
		return label + " " + codeSpan(lines[0]) + "\n"
	case f.Label == "Next":
		return label + " " + withCodeSpans(lines[0]) + "\n"
	case len(lines) == 1:
		return label + " " + EscapeMarkdown(lines[0]) + "\n"
	}
	for _, line := range lines {
		label += "\n  - " + EscapeMarkdown(line)
	}
	return label + "\n"
}
