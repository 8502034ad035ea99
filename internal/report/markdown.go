package report

import (
	"cmp"
	"fmt"
	"html"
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
	reasonBytes     = 160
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

// Markdown is the summary: the result, a table of the change's findings, the violations, the evidence, and the older findings.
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
	case result == evidence.ResultPass && uncheckedNew(r) == 0:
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
	sections := []section{single(first, "error message", markdownError(r.Gate.Error))}
	var proved []entry
	var older string
	compared := hasBase(r)
	for _, g := range groupsOf(r, summaryUnproven) {
		proved = append(proved, slices.DeleteFunc(slices.Clone(g.shown), func(e entry) bool { return !e.hasReproducer() })...)
		if g.isOld {
			older = markdownOlder(r, o, g)
			continue
		}
		rows := slices.Concat(g.shown, g.listed)
		heading := "### " + cmp.Or(g.title, "Findings") + "\n\n" + tableHeading(compared)
		sections = append(sections,
			section{heading, "table row", len(rows), func(i int) string { return tableRow(r, o, rows[i], compared) }, table},
			single(table, "table note", tableNote(g)))
	}
	violations := r.Gate.Violations
	sections = append(sections,
		list("Violations", "violation", first, len(violations), func(i int) string { return markdownViolation(violations[i]) }),
		section{"### Evidence\n", "evidence section", len(proved), func(i int) string { return markdownEvidence(r, proved[i]) }, details},
		single(details, "older findings' table", older))
	for _, n := range notes(r) {
		sections = append(sections, list(n.Title, strconv.Quote(n.Title)+" line", runNotes, len(n.Lines), func(i int) string {
			if i == len(n.Lines)-1 && n.Code != nil {
				return "- " + prose(n.Lines[i]) + "\n" + codeBlock("  ", "text", clipEach(n.Code)...)
			}
			return "- " + prose(n.Lines[i]) + "\n"
		}))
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
	columns := []string{"Verdict", "Finding", "Severity", "Where", "Why"}
	if compared {
		columns = slices.Insert(columns, 1, "Change")
	}
	return "| " + strings.Join(columns, " | ") + " |\n|" + strings.Repeat("---|", len(columns)) + "\n"
}

func tableRow(r *evidence.Report, o MarkdownOptions, e entry, compared bool) string {
	name := codeCell(finding.Clip(e.ID, titleBytes))
	if e.Title != "" && e.Title != e.ID {
		name = EscapeMarkdown(finding.Clip(e.Title, titleBytes)) + " " + name
	}
	why := shortStanding(e)
	if reasons := reasonsOf(e.Assessment); len(reasons) > 0 && e.hasReproducer() {
		why = reasons[0]
	} else if e.Search != nil {
		why += ": " + reasons[0]
	}
	cells := []string{
		markdownVerdict(e), name, EscapeMarkdown(severityPhrase(e.Assessment)), sourceLink(r, o, e.File, e.Line),
		EscapeMarkdown(finding.Clip(why, reasonBytes)),
	}
	if compared {
		cells = slices.Insert(cells, 1, EscapeMarkdown(ChangeWord(e.Assessment)))
	}
	return "| " + strings.Join(cells, " | ") + " |\n"
}

// markdownOlder is one block, so that it is never cut open.
func markdownOlder(r *evidence.Report, o MarkdownOptions, g group) string {
	all := g.all()
	var counts []string
	for _, line := range tally(all) {
		short, _, _ := strings.Cut(line, " (")
		counts = append(counts, html.EscapeString(finding.LogLine(short)))
	}
	var text strings.Builder
	text.WriteString("<details><summary>" + g.title + ": " + strings.Join(counts, "; ") + "</summary>\n\n" + tableHeading(false))
	for _, e := range all[:min(len(all), summaryUnproven)] {
		text.WriteString(tableRow(r, o, e, false))
	}
	if more := len(all) - summaryUnproven; more > 0 {
		fmt.Fprintf(&text, "\nAnd %d more, in `%s`.\n", more, finding.HTMLFile)
	}
	return text.String() + "\n</details>\n"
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

func tableNote(g group) (text string) {
	if len(g.folded) > 0 {
		text = "`" + finding.HTMLFile + "` lists " + counted(len(g.folded), "more finding") + ":\n\n"
		for _, line := range tally(g.folded) {
			text += "- " + prose(line) + "\n"
		}
		text += "\n"
	}
	if slices.ContainsFunc(g.all(), func(e entry) bool { return !e.hasReproducer() }) {
		text += unprovenAdvice(g) + "\n"
	}
	return text
}

func clipEach(lines []string) []string {
	clipped := make([]string, len(lines))
	for i, line := range lines {
		clipped[i] = finding.Clip(line, lineBytes)
	}
	return clipped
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
	lines := clipEach(f.Lines)
	switch {
	case f.Code && (len(lines) > 1 || f.Paste):
		return label + "\n" + codeBlock("  ", "text", lines...)
	case f.Code:
		return label + " " + codeSpan(lines[0]) + "\n"
	case f.Label == "Next", f.Label == "Reach":
		return label + " " + withCodeSpans(lines[0]) + "\n"
	case len(lines) == 1:
		return label + " " + EscapeMarkdown(lines[0]) + "\n"
	}
	for _, line := range lines {
		label += "\n  - " + EscapeMarkdown(line)
	}
	return label + "\n"
}
