//go:build shared

package ingest

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"proofgate/internal/finding"
	"proofgate/internal/testkit"
)

type sampleReading struct {
	Tool                       string
	Suppressed, Absent, Active int
	NotFail                    int                      `json:"not_fail"`
	Root                       string                   `json:"checkout_root"`
	Successful                 *bool                    `json:"execution_successful"`
	BySeverity                 map[finding.Severity]int `json:"active_by_severity"`
	First                      struct {
		Rule          string `json:"rule_id"`
		Line          int    `json:"start_line"`
		Path, Message string
		CWE           []string
		Severity      finding.Severity
		Active        bool
	}
}

func TestRealScannersSamples(t *testing.T) {
	index, err := os.ReadFile(testkit.SharedData("sarif", "expected.json"))
	if err != nil {
		t.Fatal(err)
	}
	var readings map[string]sampleReading
	if err := json.Unmarshal(index, &readings); err != nil {
		t.Fatal(err)
	}
	for name, want := range readings {
		t.Run(name, func(t *testing.T) {
			data, err := os.ReadFile(testkit.SharedData("sarif", name))
			if err != nil {
				t.Fatal(err)
			}
			file, err := Read(name, data, want.Root)
			if err != nil {
				t.Fatal(err)
			}
			findings := Merge([]File{file, file})
			got := []int{len(findings), len(file.Suppressed), file.Passed, file.Absent}
			if counts := []int{want.Active, want.Suppressed, want.NotFail, want.Absent}; !slices.Equal(got, counts) {
				t.Fatalf("live, suppressed, passed, absent = %v, want %v", got, counts)
			}
			// Bandit says that it succeeded, and that it could not parse a file.
			if failed := want.Successful != nil && !*want.Successful || name == "bandit.sarif"; failed != (file.Gaps != nil) {
				t.Errorf("failures = %q", file.Gaps)
			}
			bySeverity := map[finding.Severity]int{}
			for _, f := range findings {
				bySeverity[f.Severity]++
			}
			if !maps.Equal(bySeverity, want.BySeverity) {
				t.Errorf("severities = %v, want %v", bySeverity, want.BySeverity)
			}
			if first := want.First; first.Active {
				f := findings[0]
				t.Log(f.ID, f.Title, file.Gaps)
				if f.Tool != want.Tool || f.Rule != first.Rule || f.File != first.Path || f.Line != first.Line || f.Severity != first.Severity ||
					len(first.CWE) > 0 && !slices.Equal(f.Classes, first.CWE) || !strings.Contains(f.Title+f.Description, withoutLinks(first.Message)) {
					t.Errorf("first = %+v, want %+v", f, first)
				}
			}
		})
	}
}
