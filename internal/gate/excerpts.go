package gate

import (
	"strings"

	"proofgate/internal/decode"
	"proofgate/internal/evidence"
	"proofgate/internal/finding"
)

const (
	maxExcerptedBytes = 4 << 20
	excerptContext    = 3
	maxExcerptLine    = 240
	// maxBareExcerpts keeps a report of very many findings without proofs small.
	maxBareExcerpts = 500
)

// addExcerpts holds one file at a time, and keeps no part of it but the excerpts.
func addExcerpts(findings []evidence.Assessment, head *revision) {
	byFile := map[string][]*evidence.Assessment{}
	for i := range findings {
		if a := &findings[i]; a.Line > 0 && (a.Proof.Outcome != finding.NotRun || i < maxBareExcerpts) {
			byFile[a.File] = append(byFile[a.File], a)
		}
	}
	for name, inFile := range byFile {
		if data, err := head.ReadFile(name, maxExcerptedBytes); err == nil && head.Has(name) {
			lines := strings.Split(strings.TrimSuffix(string(decode.Text(data)), "\n"), "\n")
			for _, a := range inFile {
				a.Excerpt = excerpt(lines, a.Line)
			}
		}
	}
}

func excerpt(lines []string, line int) *evidence.Excerpt {
	if line > len(lines) {
		return nil
	}
	shown := &evidence.Excerpt{FirstLine: max(1, line-excerptContext)}
	for _, text := range lines[shown.FirstLine-1 : min(len(lines), line+excerptContext)] {
		text = finding.Clip(strings.TrimSuffix(text, "\r"), maxExcerptLine)
		shown.Lines = append(shown.Lines, strings.Clone(strings.ToValidUTF8(text, "?")))
	}
	return shown
}
