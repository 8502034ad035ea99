package ingest

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"proofgate/internal/finding"
	"proofgate/internal/testkit"
)

// logOf is a log of one run. members are further members of the run, each followed by a comma.
func logOf(members string, results ...string) string {
	return `{"version": "2.1.0", "runs": [{` + members + `"results": [` + strings.Join(results, ",") + `]}]}`
}

func resultAt(uri string, line int, members string) string {
	return fmt.Sprintf(`{%s"ruleId": "py/shell injection", "message": {"text": "Bad call on line %d"},
		"locations": [{"physicalLocation": {"artifactLocation": {"uri": %q}, "region": {"startLine": %[2]d}}}]}`, members, line, uri)
}

const richLog = `{"runs": [{
	"results": [{
		"rule": {"index": 0, "toolComponent": {"index": 0}}, "message": {"id": "m", "arguments": ["name", 2]},
		"taxa": [{"index": 0, "toolComponent": {"index": 0}}, {"id": "1", "toolComponent": {"name": "OWASP"}}], "properties": {"CWE": "cwe-0400"},
		"locations": [{"physicalLocation": {"artifactLocation": {"index": 0}, "region": {"startLine": "7", "endLine": 9}}}],
		"codeFlows": [{"threadFlows": [{"locations": [{"index": 0},
			{"location": {"physicalLocation": {"artifactLocation": {"uri": "src/os/exec.go", "uriBaseId": "%GOROOT%"}}}}]}]}]}],
	"tool": {"driver": {"name": "Scanner", "rules": [{"id": "other"}]}, "extensions": [{"rules": [{
		"id": "R1", "helpUri": "https://example.invalid/R1", "messageStrings": {"m": {"text": "[{0}](1) reaches {{{1}}} sinks\nMore"}},
		"properties": {"security-severity": "9.1", "tags": ["2021", "external/cwe/cwe-022", "CWE-352: Title"]},
		"relationships": [{"target": {"id": "338", "toolComponent": {"name": "CWE"}}}, {"target": {"id": "CWE-1"}, "kinds": ["disjoint"]}]}]}]},
	"taxonomies": [{"name": "CWE", "taxa": [{"id": "89"}]}],
	"threadFlowLocations": [{"location": {"physicalLocation": {"artifactLocation": {"uri": "in.py"}, "region": {"startLine": 2}}}}],
	"artifacts": [{"location": {"uri": "caf%C3%A9%2520.py", "uriBaseId": "SRC"}}],
	"originalUriBaseIds": {"SRC": {"uri": "src/", "uriBaseId": "TOP"}, "TOP": {"uri": "file:///elsewhere/"}}}]}`

func TestEveryReferenceIsFollowed(t *testing.T) {
	got := mustRead(t, richLog, "/repo").Findings[0]
	want := finding.Finding{
		ID: got.ID, Title: "name reaches {2} sinks", Tool: "Scanner", Rule: "R1", Severity: finding.Critical,
		Classes: []string{"CWE-22", "CWE-352", "CWE-338", "CWE-400", "CWE-89"}, File: "src/café%20.py", Line: 7, EndLine: 9,
		Description: "name reaches {2} sinks\nMore", Remediation: "See https://example.invalid/R1", Corroborated: true, MadeID: true,
		Related: []finding.Frame{{File: "in.py", Line: 2}, {File: "%GOROOT%/src/os/exec.go"}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestSeverity(t *testing.T) {
	const tool = `"tool": {"driver": {"rules": [{"id": "scored", "properties": {"security-severity": 7}}, {"id": "note", "defaultConfiguration": {"level": "note"}}]}},`
	for res, want := range map[string]finding.Severity{
		`{}`:                                     finding.Medium,
		`{"level": "ERROR"}`:                     finding.High,
		`{"kind": "review"}`:                     finding.Low,
		`{"kind": "open", "ruleId": "scored"}`:   finding.High,
		`{"level": "none"}`:                      finding.Low,
		`{"level": "critical"}`:                  finding.Critical,
		`{"ruleId": "note"}`:                     finding.Low,
		`{"ruleIndex": 0}`:                       finding.High,
		`{"ruleIndex": -1}`:                      finding.Medium,
		`{"ruleId": "scored/narrow"}`:            finding.High,
		`{"ruleId": "scored", "ruleIndex": 1}`:   finding.High,
		`{"ruleId": "unlisted", "ruleIndex": 1}`: finding.Low,
		`{"ruleId": "scored", "properties": {"security-severity": "3.9"}}`: finding.Low,
		`{"ruleId": "scored", "properties": {"security-severity": "n/a"}}`: finding.High,
		`{"level": "note", "properties": {"security-severity": "MEDIUM"}}`: finding.Medium,
		`{"level": "error", "properties": {"security-severity": "0.0"}}`:   finding.High,
		`{"level": "error", "message": "bare text", "properties": []}`:     finding.High,
	} {
		if got := mustRead(t, logOf(tool, res), "").Findings[0]; got.Severity != want || got.Corroborated {
			t.Errorf("%s: got %+v, want %s", res, got, want)
		}
	}
}

func TestAConfiguredLevelOutranksTheRulesOwn(t *testing.T) {
	const members = `"tool": {"driver": {"rules": [{"id": "R", "defaultConfiguration": {"level": "note"}}]}},
		"invocations": [{"ruleConfigurationOverrides": [{"descriptor": {"index": 0}, "configuration": {"level": "error"}}]}],`
	got := mustRead(t, logOf(members, `{"ruleId": "R"}`, `{"ruleId": "R", "level": "warning"}`), "").Findings
	if got[0].Severity != finding.High || got[1].Severity != finding.Medium {
		t.Errorf("got %+v", got)
	}
}

func TestAnEmptyListServesAsAnEmptyMap(t *testing.T) {
	const members = `"originalUriBaseIds": [ ], "tool": {"driver": {"globalMessageStrings": [], "rules": [{"messageStrings": []}]}},`
	if got := mustRead(t, logOf(members, resultAt("a.php", 1, "")), "").Findings; len(got) != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestWhatCounts(t *testing.T) {
	file := mustRead(t, logOf("",
		`{"kind": "review"}`, `{"kind": "open"}`, `{"suppressions": []}`, `{"suppressions": [{"status": "rejected"}, {"status": "underReview"}]}`,
		`{"suppressions": [{"kind": "inSource"}]}`, `{"suppressions": [{"status": "rejected"}, {"status": "accepted"}]}`,
		`{"kind": "pass"}`, `{"kind": "notApplicable"}`, `{"kind": "informational"}`, `{"baselineState": "absent"}`), "")
	if got := []int{len(Merge([]File{file})), len(file.Suppressed), file.Passed, file.Absent}; !slices.Equal(got, []int{4, 2, 3, 1}) {
		t.Errorf("live, suppressed, passed, absent = %v", got)
	}
}

func TestDoubledBracesAreSingle(t *testing.T) {
	for text, want := range map[string]string{"a {{b}}": "a {b}", "{{ a }} in {b}": "{{ a }} in {b}"} {
		if got := mustRead(t, logOf("", `{"message": {"text": "`+text+`"}}`), "").Findings[0].Title; got != want {
			t.Errorf("%s: got %s", text, got)
		}
	}
}

func TestARuleWithNoCWEGetsItsClass(t *testing.T) {
	for res, want := range map[string]string{
		`{"ruleId": "security/detect-child-process"}`: "[CWE-78]", `{"ruleId": "no-implied-eval"}`: "[CWE-95]", `{"ruleId": "S608"}`: "[CWE-89]",
		`{"ruleId": "gosec", "message": "G304: a file"}`: "[CWE-22]", `{"ruleId": "slow-retrieval"}`: "[]",
		`{"ruleId": "no-eval", "properties": {"cwe": 94}}`: "[CWE-94]",
	} {
		if got := mustRead(t, logOf("", res), "").Findings[0].Classes; fmt.Sprint(got) != want {
			t.Errorf("%s: got %s, want %s", res, got, want)
		}
	}
}

func TestIDsSurviveATemporaryDirectory(t *testing.T) {
	id := func(rule string) string {
		return mustRead(t, logOf("", `{"ruleId": "`+rule+`", "message": "M"}`), "").Findings[0].ID
	}
	for _, dir := range []string{"tmp.tmp.%s", "home.runner.work._temp.%s", "builds.%s.0.app", ".tmp%s"} {
		if a, b := id(fmt.Sprintf(dir, "aB3")+".rules.shell"), id(fmt.Sprintf(dir, "Zk8")+".rules.shell"); a != b {
			t.Errorf("%s: %s became %s", dir, a, b)
		}
	}
	if id("python.flask.shell") == id("python.django.shell") {
		t.Error("two of the registry's rules have one id")
	}
}

func TestPaths(t *testing.T) {
	root := filepath.Join(t.TempDir(), "api")
	testkit.WriteFiles(t, root, map[string]string{"app/a b.py": "", "util.py": "", "100%25.py": "", "src/main/java/shop/Cart.java": "", "a/Two.java": "", "b/Two.java": ""})
	for uri, want := range map[string]string{
		"app/a b.py": "app/a b.py", "./app//a%20b.py": "app/a b.py", `app\a b.py`: "app/a b.py", "/app/a b.py": "app/a b.py",
		"api/app/a b.py": "app/a b.py", "../api/util.py": "util.py", "file:util.py": "util.py", "100%25.py": "100%25.py", "50%.py": "50%.py",
		"file://" + root + "/gone.py":       "gone.py",
		"file://" + root + "-other/gone.py": root + "-other/gone.py",
		"file:///D:/a/api/api/app/a%20b.py": "app/a b.py",
		`C:\work\app\a b.py`:                "app/a b.py",
		"file:///github/workspace/gone.py":  "gone.py",
		"github/workspace/util.py":          "util.py",
		"../../path/util.py":                "util.py",
		"../../other/util.py":               "../../other/util.py",
		"file:///C:/gone.py":                "C:/gone.py",
		"/venv/lib/site-packages/x/util.py": "/venv/lib/site-packages/x/util.py",
		"https://example.invalid/a%20b//c":  "https://example.invalid/a%20b//c",
		"shop/Cart.java":                    "src/main/java/shop/Cart.java", "Two.java": "Two.java", "../out.py": "../out.py", ".": "", "file:": "",
	} {
		if got := mustRead(t, logOf("", resultAt(uri, 1, "")), root).Findings[0].File; got != want {
			t.Errorf("%s: got %q, want %q", uri, got, want)
		}
	}
	looped := `"originalUriBaseIds": {"A": {"uriBaseId": "A"}},`
	if got := mustRead(t, logOf(looped, `{"analysisTarget": {"uri": "x.py", "uriBaseId": "A"}}`), root).Findings[0].File; got != "x.py" {
		t.Errorf("a base that names itself gave %q", got)
	}
}

func idsOf(findings []finding.Finding) []string {
	var ids []string
	for _, f := range findings {
		ids = append(ids, f.ID)
	}
	return ids
}

func TestIDsSurviveMovedLines(t *testing.T) {
	root := t.TempDir()
	scan := func(source string, results ...string) []string {
		testkit.WriteFiles(t, root, map[string]string{"my app.py": source})
		return idsOf(mustRead(t, logOf("", results...), root).Findings)
	}
	on := func(line int) string { return resultAt("my app.py", line, "") }
	before := scan("run(a)\nrun(b)\nrun(a)\n", on(1), on(2), on(3))
	if !regexp.MustCompile(`^py-shell-injection-my-app\.py-[0-9a-f]{8}$`).MatchString(before[0]) || before[2] != before[0]+"-2" {
		t.Errorf("got %v", before)
	}
	if after := scan("run(new)\r\n\r\n  run(a)\r\nrun( b )\r\nrun(a)\r\n", on(5), on(4), on(3), on(1)); !slices.Equal(after[:3], []string{before[2], before[1], before[0]}) {
		t.Errorf("%v became %v", before, after)
	}
	if after := scan("run(a)\nrun(b)\nrun(a)\n", resultAt("my app.py", 1, `"suppressions": [{}],`), on(3)); after[0] != before[2] {
		t.Errorf("a suppression renumbered %v to %v", before, after)
	}
}

func TestAdvisoriesAreToldApartByPackage(t *testing.T) {
	advisory := func(pkg string) string {
		return `{"ruleId": "CVE-2030-1", "message": {"text": "Package: ` + pkg + `\nMore"}}`
	}
	both, one := mustRead(t, logOf("", advisory("left"), advisory("left"), advisory("right")), ""), mustRead(t, logOf("", advisory("right")), "")
	if both.Findings[1].ID != one.Findings[0].ID {
		t.Errorf("%v became %v", idsOf(both.Findings), idsOf(one.Findings))
	}
}

func TestNothingOutsideTheCheckoutIsRead(t *testing.T) {
	dir := t.TempDir()
	root, decoy := filepath.Join(dir, "repo"), filepath.Join(dir, "decoy")
	testkit.WriteFiles(t, dir, map[string]string{"repo/inside": "mine", "decoy": "theirs"})
	if err := os.Symlink(decoy, filepath.Join(root, "link")); err != nil {
		t.Fatal(err)
	}
	tree := Open(root, nil)
	defer tree.Close()
	for name, want := range map[string]string{"inside": "mine", "../decoy": "", decoy: "", "link": ""} {
		if got := tree.line(tree.resolve(name), 1); got != want {
			t.Errorf("%s: read %q", name, got)
		}
	}
}

func BenchmarkReadSARIF(b *testing.B) {
	const files, rules = 500, 50
	root := b.TempDir()
	for i := range files {
		testkit.WriteFiles(b, root, map[string]string{fmt.Sprintf("src/module%d.py", i): strings.Repeat("subprocess.run(command, shell=True)\n", 200)})
	}
	for _, count := range []int{5_000, 50_000} {
		results := make([]string, count)
		for i := range results {
			results[i] = fmt.Sprintf(`{"ruleId": "rule-%d", "level": "warning", "message": {"text": "This command depends on a [user-provided value](1), number %d."},
				"locations": [{"physicalLocation": {"artifactLocation": {"uri": "src/module%d.py", "uriBaseId": "%%SRCROOT%%"},
				"region": {"startLine": %d, "startColumn": 5, "endColumn": 40}}}], "partialFingerprints": {"primaryLocationLineHash": "%016x:1"},
				"properties": {"security-severity": "7.5", "tags": ["security", "external/cwe/cwe-078"]}}`, i%rules, i, i%files, i/files+1, i)
		}
		data := []byte(logOf("", results...))
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			b.ReportAllocs()
			for b.Loop() {
				if file, err := Read("big.sarif", data, root); err != nil || len(Merge([]File{file})) != count {
					b.Fatal(len(file.Findings), err)
				}
			}
		})
	}
}
