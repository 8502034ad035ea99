package github

import (
	"context"
	"strconv"
	"strings"
)

// moveToHead renumbers annotations from the test merge, which was judged, to the pull request's head,
// on which the check shows them. Without the head they stay where they are.
func (j *job) moveToHead(ctx context.Context, annotations []annotation) {
	if j.checkout == nil || j.to.pull == 0 || j.to.analysed == j.to.commit || len(annotations) == 0 || j.checkout.fetch(ctx, j.to.commit) != nil {
		return
	}
	diff := func(args ...string) string {
		options := []string{"diff-tree", "-r", "--no-renames", "--no-ext-diff", "--no-textconv", "--diff-filter=M", j.to.analysed, j.to.commit}
		text, _ := j.checkout.git(ctx, append(options, args...)...) // With no diff, nothing moves.
		return text
	}
	differs, hunks := map[string]bool{}, map[string][]hunk{}
	for name := range strings.SplitSeq(diff("--name-only", "-z"), "\x00") {
		differs[name] = true
	}
	for i := range annotations {
		a := &annotations[i]
		if differs[a.Path] {
			hunks[a.Path], differs[a.Path] = parseHunks(diff("-p", "-U0", "--", ":(literal)"+a.Path)), false
		}
		a.StartLine, a.EndLine = moveLine(hunks[a.Path], a.StartLine), moveLine(hunks[a.Path], a.EndLine)
	}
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
