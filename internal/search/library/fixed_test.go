//go:build slow && shared

package library_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/place"
	"proofgate/internal/testkit"
)

func sourcesIn(dir string) *place.Sources {
	return place.NewSources(func(name string) ([]byte, error) { return os.ReadFile(filepath.Join(dir, name)) })
}

// The flagged line is followed to the fixed version. Where the fix rewrote it, its whole function is searched.
func TestNoFixedVersionIsHit(t *testing.T) {
	names, _ := filepath.Glob(testkit.SharedData("advisories", "*", "case.json"))
	if names == nil {
		t.Fatal("there are no advisories")
	}
	for _, name := range names {
		var advisory struct {
			Ecosystem, Package, Affected, Fixed, CWE, File string
			Line                                           int
		}
		data, err := os.ReadFile(name)
		if err != nil || json.Unmarshal(data, &advisory) != nil {
			t.Fatal(name, err)
		}
		if advisory.Ecosystem != "npm" {
			continue
		}
		t.Run(advisory.Package, func(t *testing.T) {
			t.Parallel()
			before, after := install(t, advisory.Package, advisory.Affected), install(t, advisory.Package, advisory.Fixed)
			change := place.Change{From: sourcesIn(before), To: sourcesIn(after), Paths: []string{advisory.File}}
			p := change.Follow(change.From.At(advisory.File, advisory.Line)).Place
			line := p.Statement.First
			if p.Statement == (finding.Span{}) {
				line = p.Lines.First
			}
			if result := searchFor(t, after, advisory.CWE, advisory.File, line); result.Result == evidence.SearchHit {
				t.Errorf("%s is hit through %s", advisory.Fixed, result.Way)
			}
		})
	}
}
