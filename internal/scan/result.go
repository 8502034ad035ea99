package scan

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"proofgate/internal/finding"
)

// Result is the whole answer about one directory.
type Result struct {
	Name       string     `json:"skill_name"`
	Source     string     `json:"source"`
	Trust      Trust      `json:"trust_level"`
	Verdict    Verdict    `json:"verdict"`
	Decision   Decision   `json:"decision"`
	Findings   []Finding  `json:"findings"`
	ScannedAt  time.Time  `json:"scanned_at"`
	Summary    string     `json:"summary"`
	Provenance Provenance `json:"scan_provenance"`
}

// Provenance says how a result came about.
type Provenance struct {
	Scanner  string   `json:"scanner"`
	Version  string   `json:"scanner_version"`
	Profile  Profile  `json:"profile"`
	Excluded []string `json:"excluded,omitempty"`
	Force    bool     `json:"force"`
}

// NewResult judges the findings in a directory of that name.
func NewResult(name, source string, findings []Finding, how Provenance, now time.Time) Result {
	trust, verdict := TrustOf(source), VerdictOf(findings)
	return Result{
		Name: name, Source: source, Trust: trust, Verdict: verdict,
		Decision:   Decide(how.Profile, trust, verdict, how.Force),
		Findings:   append([]Finding{}, findings...),
		ScannedAt:  now.UTC().Truncate(time.Second),
		Summary:    fmt.Sprintf("%s is %s: %s", name, verdictPhrase(verdict), tally(findings)),
		Provenance: how,
	}
}

func verdictPhrase(verdict Verdict) string {
	if verdict == Caution {
		return "rated caution"
	}
	return string(verdict)
}

func tally(findings []Finding) string {
	if len(findings) == 0 {
		return "no findings"
	}
	counts := map[finding.Severity]int{}
	for _, found := range findings {
		counts[found.Severity]++
	}
	var parts []string
	for _, severity := range slices.Backward(finding.Severities()) {
		if counts[severity] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[severity], severity))
		}
	}
	return strings.Join(parts, ", ")
}

// WriteJSON writes the result with its JSON names.
func (r Result) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}

func worstFirst(findings []Finding) []Finding {
	return slices.SortedStableFunc(slices.Values(findings), func(a, b Finding) int { return b.Severity.Rank() - a.Severity.Rank() })
}
