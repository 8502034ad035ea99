package hermaguard

import (
	"fmt"
	"io"
	"strings"

	"proofgate/internal/decode"
	"proofgate/internal/finding"
	"proofgate/internal/ingest"
	"proofgate/internal/policy"
)

// CheckReport prints and counts a report's findings in a forced class that are not labelled VERIFIED.
func CheckReport(w io.Writer, path string) (int, error) {
	data, err := decode.ReadFile(path, ingest.MaxFileBytes)
	if err != nil {
		return 0, err
	}
	findings, err := ingest.ReadLabels(path, data)
	if err != nil {
		return 0, err
	}
	checked, word := 0, "PASS"
	var violations []string
	for _, f := range findings {
		if !policy.Default().Forced(f.Finding) {
			continue
		}
		if checked++; f.Label != string(finding.Verified) {
			word = "FAIL"
			violations = append(violations, fmt.Sprintf("%s (%s) is labelled %s, and must be VERIFIED", f.ID, strings.Join(f.Classes, ", "), f.Label))
		}
	}
	fmt.Fprintf(w, "policy %s: %d findings in a forced class, %d violations\n", word, checked, len(violations))
	for _, violation := range violations {
		fmt.Fprintln(w, "  violation:", finding.LogLine(violation))
	}
	fmt.Fprintln(w, "Only the report's labels were read, and anyone can write a label. `proofgate run` earns them.")
	return len(violations), nil
}
