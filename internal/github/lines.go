package github

import (
	"context"
	"path"
	"slices"
	"strconv"
	"strings"

	"proofgate/internal/evidence"
	"proofgate/internal/git"
)

// noteHeadLines records where the pull request's head has what was found in the test merge, since the check
// is shown on the head, and merge and publish have no checkout. It reports whether anything lies elsewhere.
func (j *job) noteHeadLines(ctx context.Context, r *evidence.Report) (moved bool) {
	if j.to.pull == 0 || j.checkout == nil || j.to.analysed == j.to.commit || len(r.Findings)+len(r.AllScans()) == 0 ||
		j.checkout.fetch(ctx, j.to.commit) != nil {
		return false
	}
	diff := func(args ...string) string {
		options := []string{"diff-tree", "-r", "--no-renames", "--no-ext-diff", "--no-textconv", "--diff-filter=M"}
		options = append(options, j.to.analysed, j.to.commit)
		text, _ := j.checkout.git(ctx, append(options, args...)...) // With no diff, nothing moves.
		return text
	}
	differs, hunks := map[string]bool{}, map[string][]hunk{}
	for _, name := range git.Records(diff("--name-only", "-z")) {
		differs[name] = true
	}
	onHead := func(file string, line, endLine int) *evidence.Lines {
		name := path.Join(r.Inputs.PathPrefix, file)
		if differs[name] {
			hunks[name], differs[name] = parseHunks(diff("-p", "-U0", "--", ":(literal)"+name)), false
		}
		lines := evidence.Lines{Line: moveLine(hunks[name], line), EndLine: moveLine(hunks[name], endLine)}
		if lines.Line == line && lines.EndLine == endLine {
			return nil
		}
		moved = true
		return &lines
	}
	for i := range r.Findings {
		a := &r.Findings[i]
		a.OnHead = onHead(a.File, a.Line, a.EndLine)
	}
	for _, scan := range r.AllScans() {
		for i, match := range scan.Findings {
			scan.Findings[i].OnHead = onHead(match.File, match.Line, 0)
		}
	}
	return moved
}

// atHead gives a report with the lines of the pull request's head.
func atHead(judged *evidence.Report) *evidence.Report {
	r := *judged
	r.Findings, r.Scans, r.UnchangedScans = slices.Clone(r.Findings), slices.Clone(r.Scans), slices.Clone(r.UnchangedScans)
	for i, a := range r.Findings {
		if a.OnHead != nil {
			r.Findings[i].Line, r.Findings[i].EndLine = a.OnHead.Line, a.OnHead.EndLine
		}
	}
	for _, scans := range [][]evidence.Scan{r.Scans, r.UnchangedScans} {
		for i := range scans {
			scans[i].Findings = slices.Clone(scans[i].Findings)
			for k, match := range scans[i].Findings {
				if match.OnHead != nil {
					scans[i].Findings[k].Line = match.OnHead.Line
				}
			}
		}
	}
	return &r
}

// hunk says that one span of lines became another.
type hunk struct{ from, to span }

// span is the lines from start up to, and without, end.
type span struct{ start, end int }

func parseHunks(diff string) (hunks []hunk) {
	for line := range strings.Lines(diff) {
		if fields := strings.Fields(line); strings.HasPrefix(line, "@@ -") && len(fields) > 2 {
			hunks = append(hunks, hunk{parseSpan(fields[1][1:]), parseSpan(fields[2][1:])})
		}
	}
	return hunks
}

func parseSpan(text string) span {
	first, length, hasLength := strings.Cut(text, ",")
	start, _ := strconv.Atoi(first) // Git wrote both.
	count := 1
	if hasLength {
		count, _ = strconv.Atoi(length)
	}
	if count == 0 {
		start++ // An empty span is named by the line before it.
	}
	return span{start, start + count}
}

// moveLine puts a line that was replaced at the nearest one that is left.
func moveLine(hunks []hunk, line int) int {
	shift := 0
	for _, h := range hunks {
		if line < h.from.start {
			break
		}
		if line < h.from.end {
			return max(1, min(h.to.start+line-h.from.start, h.to.end-1))
		}
		shift = h.to.end - h.from.end
	}
	return line + shift
}
