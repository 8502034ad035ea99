package scan

import (
	"io"
	"net/url"
	"path"
	"strings"

	"proofgate/internal/sarif"
)

// WriteSARIF writes the worst findings first, with paths that start with prefix.
// A rule's security-severity is that of its worst finding; each result also has its own.
func (r Result) WriteSARIF(w io.Writer, prefix string) error {
	run := sarif.NewRun(r.Provenance.Scanner, r.Provenance.Version)
	run.Properties = map[string]any{"verdict": r.Verdict, "decision": r.Decision, "profile": r.Provenance.Profile}
	for _, found := range worstFirst(r.Findings) {
		level, score := sarif.Rate(found.Severity)
		title, _, _ := strings.Cut(found.Description, " (")
		rule := sarif.RuleFacts{
			ID: found.PatternID, Title: title, Family: title, Score: score, Tags: []string{found.Category},
			Help: "Read this code before anything runs it.",
		}
		uri := url.URL{Path: path.Join(prefix, found.File)}
		result := run.Add(rule, level, sarif.At(uri.String(), found.Line, 0), found.Description+": "+found.Match)
		result.Properties = map[string]string{"security-severity": score}
	}
	return run.Write(w)
}
