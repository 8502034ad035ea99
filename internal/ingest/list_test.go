package ingest

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"proofgate/internal/finding"
)

func mustRead(t testing.TB, text, root string) File {
	t.Helper()
	file, err := Read("findings", []byte(text), root)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

const (
	nativeSample = `findings:
  - {id: 007, title: T, severity: Medium, classes: [cwe-078, "CWE-79: XSS, stored"], file: '.\app\a.py', line: "3", verification: {verdict: VERIFIED}, corroborated: true}`
	hermaguardSample = `{"findings": [{"id": "HG-1", "severity": "CRITICAL", "file": "/repo/a.py", "line_range": "42-58", "classes": ["HG-ASYNC"],
		"trigger_condition": "Two calls", "consequence": "Lost write", "recommendation": "Lock"}]}`
	agenticSample = `{"findings": [{"id": "old", "stableId": "s1", "severity": "low", "vuln": "Injection", "cwe": null, "file": "a.js", "line": null,
		"description": "D", "remediation": "R", "proofTier": "taint-proven"}]}`
)

func TestSeveralClassesInOneText(t *testing.T) {
	for _, classes := range []string{"78; 362, HG-ASYNC", "78 362; hg-async", "CWE-78: Injection, stored, 2, CWE-362: Race, HG-ASYNC"} {
		got := mustRead(t, fmt.Sprintf("findings: [{id: a, classes: %q}]", classes), "").Findings[0].Classes
		if !reflect.DeepEqual(got, []string{"CWE-78", "CWE-362", "HG-ASYNC"}) {
			t.Errorf("%q holds %q", classes, got)
		}
	}
}

func TestClassesUnderEveryKey(t *testing.T) {
	got := mustRead(t, "findings: [{id: a, classes: [1], Class: 2, CWE: 3, cwe_ids: [{id: 4}], tags: [x, cwe-5], metadata: {cwe: [6]}, cve: CVE-2030-1}]", "").Findings[0].Classes
	if !reflect.DeepEqual(got, []string{"CWE-1", "CWE-2", "CWE-3", "CWE-4", "CWE-5", "CWE-6"}) {
		t.Errorf("got %q", got)
	}
}

func TestLogHidesNoSecondDocument(t *testing.T) {
	for _, rest := range []string{"done\n  {\n\"findings\": [1]}", `{"level": "info", "msg": "done"}` + "\nsecond: {\"findings\": [1]}"} {
		if _, err := Read("f.json", []byte("{\"findings\": []}\n"+rest), ""); err == nil {
			t.Errorf("%q passed for a log", rest)
		}
	}
	mustRead(t, "{\"findings\": []}\ndone {in 2s}\n"+`{"level": "info", "msg": "done"}`, "")
}

func TestListFormats(t *testing.T) {
	for _, c := range []struct {
		text, format string
		want         finding.Finding
	}{
		{nativeSample, Native, finding.Finding{ID: "007", Title: "T", Severity: finding.Medium, Classes: []string{"CWE-78", "CWE-79"}, File: "app/a.py", Line: 3}},
		{hermaguardSample, Hermaguard, finding.Finding{
			ID: "HG-1", Title: "Lost write", Tool: Hermaguard, Severity: finding.Critical, Classes: []string{"HG-ASYNC"}, File: "a.py", Line: 42, EndLine: 58,
			Description: "Trigger: Two calls\nConsequence: Lost write", Remediation: "Lock",
		}},
		{agenticSample, AgenticSecurity, finding.Finding{
			ID: "s1", Title: "Injection", Tool: AgenticSecurity, Severity: finding.Low, Classes: []string{}, File: "a.js", Description: "D", Remediation: "R", Corroborated: true,
		}},
		{`{"findings": [{"id": "bare"}]}`, Native, finding.Finding{ID: "bare", Title: "bare", Severity: finding.High, Classes: []string{}}},
	} {
		if file := mustRead(t, c.text, "/repo"); file.Format != c.format || !reflect.DeepEqual(file.Findings, []finding.Finding{c.want}) {
			t.Errorf("got  %+v\nwant %+v", file, c.want)
		}
	}
}

func TestListedFindingsWithoutIDs(t *testing.T) {
	findings := mustRead(t, "findings: [{title: A, file: a.py, line: 9}, {title: B, file: a.py}, {title: A, file: a.py, line: 2}]", "").Findings
	if first := findings[2].ID; !strings.HasPrefix(first, "finding-a.py-") || findings[0].ID != first+"-2" || strings.HasPrefix(findings[1].ID, first) {
		t.Errorf("got %+v", findings)
	}
}

func TestUnreadableFiles(t *testing.T) {
	for text, want := range map[string]string{
		"":                                 "the file is empty",
		`{"results": []}`:                  "neither runs nor findings",
		`[{"id": "a"}]`:                    "neither runs nor findings",
		`{"findings": {"id": "a"}}`:        "expected a list",
		`{"findings": ["a"]}`:              "this is not a finding",
		`{"findings": [], "runs": []}`:     "both runs and findings",
		`{"runs": [7]}`:                    "must be an object",
		`{"runs": [{"results": [null]}]}`:  "runs[0].results[0]",
		`{"runs": [{"results": {}}]}`:      "expected a list",
		`{"version": "1.0.0", "runs": []}`: "write SARIF 2.1.0",
		`{"runs": [{"results": [{}], "results": []}]}`:               "duplicate key",
		"{\"runs\": [{\"results\": [\n{\"locations\": 3}]}]}":        `:2: runs[0].results[0]: "Locations" cannot be a JSON number`,
		"findings:\n- id: a\n  severity: urgent":                     ":3: findings[0].severity: unknown value",
		"findings:\n- id: a\n  clases: [CWE-362]":                    "did you mean classes?",
		"findings:\n- id: a\n  cwe: CWE-O362":                        "did you mean CWE-362?",
		"findings:\n- vuln: a\n  cew: CWE-362":                       "did you mean cwe?",
		"findings:\n- id: a\n  cwe: CVE-362":                         "did you mean CWE-362?",
		"findings:\n- id: a\n  class: hg_async":                      "did you mean HG-ASYNC?",
		"version https://git-lfs.github.com/spec/v1\nsize 1":         "Git LFS",
		"findings:\n- id: a\n  line: top":                            "expected a whole number",
		"findings:\n- id: " + strings.Repeat("a", maxIDBytes+1):      "at most 200",
		`{"findings": [` + strings.Repeat("0,", MaxFindings) + "0]}": "limit of 500000 findings",
	} {
		if _, err := Read("f", []byte(text), ""); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", finding.Clip(text, 80), err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{nativeSample, hermaguardSample, agenticSample, richLog} {
		f.Add([]byte(seed))
	}
	root := f.TempDir()
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := Read("findings", data, root)
		if err != nil {
			return
		}
		seen := map[string]bool{}
		for _, got := range Merge([]File{file}) {
			if got.ID == "" || seen[got.ID] || utf8.RuneCountInString(got.ID) > maxIDBytes || got.Title == "" || got.Severity.Rank() < 0 || got.Line < 0 || got.Classes == nil {
				t.Fatalf("got %+v", got)
			}
			seen[got.ID] = true
		}
	})
}

func TestAWordForNoCWEIsNoClass(t *testing.T) {
	got := mustRead(t, `{"findings": [{"vuln": "A", "cwe": "n/a, NVD-CWE-noinfo, 79"}]}`, "").Findings[0].Classes
	if len(got) != 1 || got[0] != "CWE-79" {
		t.Errorf("got %q", got)
	}
}

func TestAClassIsFoundHoweverItIsWritten(t *testing.T) {
	for _, written := range []string{
		`cwe: "#362"`, `cwe: 362.0`, `class: "362: Race"`, `cwe: "https://cwe.mitre.org/data/definitions/362.html"`,
		`cwe_number: 362`, `issue_cwe: {id: 362}`, `identifiers: [{name: CWE-362}]`, `title: "CWE-362: a race"`,
	} {
		got := mustRead(t, "findings: [{id: a, "+written+"}]", "").Findings[0].Classes
		if len(got) != 1 || got[0] != "CWE-362" {
			t.Errorf("%s: got %q", written, got)
		}
	}
}
