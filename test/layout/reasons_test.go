package layout_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"proofgate/internal/finding"
	"proofgate/internal/testkit"
)

var update = flag.Bool("update", false, "rewrite the table of reasons in docs/verdicts.md")

func TestTheDocsHaveTheTableOfReasons(t *testing.T) {
	const header = "| Reason | Means | Do |\n|---|---|---|\n"
	var want strings.Builder
	for _, row := range finding.Reasons() {
		fmt.Fprintf(&want, "| `%s` | %s | %s |\n", row.Code, row.Means, strings.ToUpper(row.Advice[:1])+row.Advice[1:])
	}
	before, rest, found := strings.Cut(read(t, "docs/verdicts.md"), header)
	if !found {
		t.Fatal("docs/verdicts.md has no table of reasons")
	}
	after := strings.TrimPrefix(rest, regexp.MustCompile(`^(\|.*\n)*`).FindString(rest))
	switch page := before + header + want.String() + after; {
	case *update:
		if err := os.WriteFile(filepath.Join(testkit.ProjectRoot(), "docs/verdicts.md"), []byte(page), 0o644); err != nil {
			t.Fatal(err)
		}
	case page != before+header+rest:
		t.Error("the table of reasons is out of date: run go test ./test/layout -update")
	}
}

func TestEveryCodeHasARow(t *testing.T) {
	codes := regexp.MustCompile(`Code += "(.+)"`).FindAllStringSubmatch(read(t, "internal/finding/reason.go"), -1)
	if len(codes) < len(finding.Reasons()) {
		t.Fatalf("only %d codes were found", len(codes))
	}
	for _, match := range codes {
		code := finding.Code(match[1])
		if code.Advice() == "" && !slices.Contains([]finding.Code{finding.CodeEffectSeen, finding.CodeNoEffect}, code) {
			t.Errorf("%s has no row in finding.Reasons", code)
		}
	}
}

func TestEveryReasonHasACase(t *testing.T) {
	// No repository can be flaky, or interrupt its run, on cue.
	elsewhere := map[finding.Code][2]string{
		finding.CodeBelowThreshold: {"internal/proof/flaky_test.go", "finding.CodeBelowThreshold"},
		finding.CodeReplayMissed:   {"internal/proof/flaky_test.go", "finding.CodeReplayMissed"},
		finding.CodeFlaky:          {"internal/proof/flaky_test.go", "finding.CodeFlaky"},
		finding.CodeCancelled:      {"internal/attempt/attempt_test.go", "finding.CodeCancelled"},
	}
	var cases strings.Builder
	paths, _ := filepath.Glob(filepath.Join(testkit.ProjectRoot(), "testdata/cases/*/*.txtar"))
	for _, path := range paths {
		name, _ := filepath.Rel(testkit.ProjectRoot(), path)
		cases.WriteString(read(t, name))
	}
	for _, row := range finding.Reasons() {
		test, exempt := elsewhere[row.Code]
		if !strings.Contains(cases.String(), "\nreason: "+string(row.Code)+"\n") && (!exempt || !strings.Contains(read(t, test[0]), test[1])) {
			t.Errorf("no case in testdata/cases has the reason %s", row.Code)
		}
	}
}
