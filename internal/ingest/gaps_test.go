package ingest

import (
	"fmt"
	"strings"
	"testing"

	"proofgate/internal/testkit"
)

func noteOf(level, text, members string) string {
	return logOf(fmt.Sprintf(`"invocations": [{"executionSuccessful": true,
		"toolExecutionNotifications": [{%s"level": %q, "message": {"text": %q}}]}],`, members, level, text))
}

const inApp = `"locations": [{"physicalLocation": {"artifactLocation": {"uri": "app.py"}}}],`

func TestAScanThatDidNotFinishIsNeverClean(t *testing.T) {
	root := t.TempDir()
	testkit.WriteFiles(t, root, map[string]string{"app.py": "", "web/my page.js": "", "rules.yml": ""})
	const eslint = `"tool": {"driver": {"name": "ESLint"}}, "invocations": [{"executionSuccessful": false,
		"toolConfigurationNotifications": [{` + inApp + `"level": "error", "message": {"text": "Parsing error"}}]}],`
	for _, c := range []struct{ text, says, file string }{
		{`{"runs": null}`, "no run", ""},
		{`{"runs": []}`, "no run", ""},
		{`{"runs": [{}]}`, "no list of results", ""},
		{`{"runs": [{"results": null}]}`, "no list of results", ""},
		{logOf(`"invocations": [{"executionSuccessful": false}],`), "reports that it failed", ""},
		{logOf(`"externalPropertyFileReferences": {"results": [{}]},`), "external files", ""},
		{logOf(`"properties": {"metrics": {"_totals": {"loc": 0}}},`), "read no line", ""},
		{logOf(`"properties": {"coverage": [{"type": "FAILED_PARSING"}]},`), "could not parse", ""},
		{logOf(eslint), "Parsing error", "app.py"},
		{strings.NewReplacer("ESLint", "Bandit", "false", "true").Replace(logOf(eslint)), "Parsing error", "app.py"},
		{strings.Replace(logOf(eslint), "app.py", "rules.yml", 1), "Parsing error", ""},
		{noteOf("error", "X", ""), "reports: X", ""},
		{noteOf("warning", "Odd bytes", inApp), "Odd bytes", "app.py"},
		{noteOf("warning", "Timeout when running a.b on web/my page.js:\n ", ""), "Timeout", "web/my page.js"},
		{noteOf("warning", "Syntax error at line ./app.py:40:\n `;` was unexpected", ""), "Syntax error", "app.py"},
		{noteOf("warning", "Timeout when running a.b on gone.py:", ""), "Timeout", ""},
		{noteOf("warning", "Invalid YAML file rules.yml: parse error", ""), "Invalid YAML", ""},
		{logOf("", `{`+inApp+`"ruleId": "invalid-syntax"}`), "could not read", "app.py"},
		{logOf("", `{`+inApp+`"message": {"text": "SyntaxError: Expected"}}`), "could not read", "app.py"},
		{`{"findings": null}`, "may not have run", ""},
		{`{"findings": [], "analysis_summary": {"review_completed": false}}`, "review_completed", ""},
		{`{"findings": [{"id": "a"}], "stop_reason": "max_tokens"}`, "max_tokens", ""},
		{`{"findings": [], "stats": {"state": "unavailable"}}`, "unavailable", ""},
		{`{"findings": [], "summary": {"filesScanned": 0}}`, "filesScanned", ""},
		{`{"findings": [], "error": {"type": "overloaded"}}`, "error", ""},
		{`{"findings": [], "meta": {"run": {"status": "Timed Out"}}}`, "meta.run.status", ""},
		{`{"findings": [], "subtype": "error_max_turns"}`, "subtype", ""},
		{`{"findings": [], "skippedFiles": ["logo.png", "./app.py"]}`, "left a file out", "app.py"},
		{"findings: []\nerrors: [rate limit]", "errors", ""},
	} {
		if got := mustRead(t, c.text, root).Gaps; len(got) != 1 || !strings.Contains(got[0].Text, c.says) || got[0].File != c.file {
			t.Errorf("%s: got %q, want %q in %q", c.text, got, c.says, c.file)
		}
	}
}

func TestAFinishedScanHasNoGap(t *testing.T) {
	for _, text := range []string{
		noteOf("warning", "", ""), noteOf("none", "Extracted", inApp), noteOf("warning", "A newer version is out", ""),
		noteOf("warning", "Unused eslint-disable directive", inApp), logOf(`"properties": {"metrics": {"_totals": {"loc": 9}}},`),
		`{"findings": [], "errors": [], "error": null, "stats": {"scan_complete": true, "errors": 0, "tools_skipped": ["ruff"]}}`,
		`{"findings": [], "status": "not_vulnerable", "timeout": 300, "error": "none", "options": {"allow_partial": true}}`,
		`{"findings": [{"id": "a"}], "status": "failed", "success": false, "summary": {"error": 1}}`,
	} {
		if got := mustRead(t, text, "").Gaps; got != nil {
			t.Errorf("%s: got %q", text, got)
		}
	}
}
