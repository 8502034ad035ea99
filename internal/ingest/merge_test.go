package ingest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"proofgate/internal/finding"
)

func TestMergeCollapsesARepeat(t *testing.T) {
	first := mustRead(t, "findings: [{id: a, title: T, severity: low, classes: [CWE-1]}, {id: b}]", "")
	second := mustRead(t, "findings: [{id: c}, {id: a, title: T, severity: critical, classes: [CWE-362]}]", "")
	merged := Merge([]File{first, second})
	if a := merged[0]; !slices.Equal(idsOf(merged), []string{"a", "b", "c"}) || a.Severity != finding.Critical || len(a.Classes) != 2 {
		t.Errorf("got %+v", merged)
	}
	if first.Findings[0].Severity != finding.Low {
		t.Error("Merge changed its input")
	}
}

func TestMergeLeavesASharedIDWithTheMostSevere(t *testing.T) {
	id := strings.Repeat("a", maxIDBytes)
	text := strings.ReplaceAll("findings: [{id: ID, severity: low, line: 1}, {id: ID, severity: high, line: 2}, {id: ID, severity: low, line: 3}]", "ID", id)
	merged := Merge([]File{mustRead(t, text, "")})
	ids := idsOf(merged)
	if len(ids) != 3 || ids[1] != id || merged[1].Severity != finding.High || ids[0] == id || ids[2] == id || ids[0] == ids[2] || len(ids[2]) > maxIDBytes {
		t.Errorf("got %v", ids)
	}
}

func TestIndex(t *testing.T) {
	index := NewIndex([]finding.Finding{
		{ID: "alone", Rule: "B602", File: "app/a.py", Line: 5},
		{ID: "upper", Rule: "B608", File: "app/a.py", Line: 10},
		{ID: "lower", Rule: "B608", File: "app/a.py", Line: 20},
		{ID: "prefixed", Rule: "tmp.rules.no-eval", File: "b.py", Line: 1},
	})
	if i, found := index.ByID("lower"); i != 2 || !found {
		t.Errorf("ByID gave %d, %v", i, found)
	}
	if _, found := index.ByID("LOWER"); found {
		t.Error("ByID ignored letter case")
	}
	for _, c := range []struct {
		rule, file string
		line       int
		want       string
	}{
		{"b602", `.\app\a.py`, 99, "0 <nil>"},
		{"B602", "/ci/repo/app/a.py", 0, "0 <nil>"},
		{"B602", "", 0, "0 <nil>"},
		{"B608", "app/a.py", 20, "2 <nil>"},
		{"", "app/a.py", 10, "1 <nil>"},
		{"no-eval", "b.py", 0, "3 <nil>"},
		{"B602", "b.py", 1, "-1 <nil>"},
		{"B602", "a.py", 5, "-1 <nil>"},
		{"", "", 5, "-1 <nil>"},
		{"B608", "app/a.py", 19, "-1 match fits 2 findings: upper (app/a.py:10), lower (app/a.py:20);"},
	} {
		i, err := index.Choose(index.Fitting(c.rule, c.file), c.line)
		if got := fmt.Sprint(i, err); !strings.HasPrefix(got, c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
