package cases_test

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/testkit"
)

// takeFlags removes the flag comments from a case. It returns their kinds by id, and the arguments that search for them.
func takeFlags(t *testing.T, archive *txtar.Archive) (kinds map[string]string, args []string) {
	comment := regexp.MustCompile(`\s+(?:#|//) flag (\S+) (CWE-\d+) (hit|safe|idle)$`)
	var findings []finding.Finding
	kinds = map[string]string{}
	for i, file := range archive.Files {
		lines := strings.Split(string(file.Data), "\n")
		for n, line := range lines {
			if flag := comment.FindStringSubmatch(line); flag != nil {
				lines[n], kinds[flag[1]] = strings.TrimSuffix(line, flag[0]), flag[3]
				findings = append(findings, finding.Finding{
					ID: flag[1], Title: "Flagged line", Severity: finding.High, Classes: flag[2:3], File: strings.TrimPrefix(file.Name, "pr/"), Line: n + 1,
				})
			}
		}
		archive.Files[i].Data = []byte(strings.Join(lines, "\n"))
	}
	if findings == nil {
		return nil, nil
	}
	data, err := json.Marshal(map[string]any{"findings": findings})
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, map[string]string{"findings.json": string(data)})
	return kinds, []string{"--search", "--findings", filepath.Join(dir, "findings.json")}
}

func checkFlags(t *testing.T, kinds map[string]string, saved *evidence.Report) {
	allowed := map[string][]evidence.SearchResult{
		"hit":  {evidence.SearchHit},
		"safe": {evidence.SearchInputArrives, evidence.SearchLineRuns},
		"idle": {evidence.SearchLineRuns, evidence.SearchNotReached},
	}
	if kinds != nil && len(saved.Findings) != len(kinds) {
		t.Errorf("the report has %d findings for %d flags", len(saved.Findings), len(kinds))
	}
	for _, a := range saved.Findings {
		kind, flagged := kinds[a.ID]
		verdict := map[bool]finding.Verdict{true: finding.Verified, false: finding.Unverified}[kind == "hit"]
		if flagged && (a.Search == nil || a.Verdict != verdict || !slices.Contains(allowed[kind], a.Search.Result)) {
			t.Errorf("%s should be %s, and is %s: %+v", a.ID, kind, a.Verdict, a.Search)
		}
	}
}
