// Package cases_test runs the gate on the small repositories in testdata/cases.
//
// A case is a txtar archive. Its files are one commit. Files under pr/, and the paths after
// "pr-removes:", make a second one, which is judged with --base. Its header may also have:
//
//	needs: programs that must be on PATH
//	args:  more arguments to proofgate run
//	then:  a shell line that runs after the commits, to leave ignored files
//	want:  JSON with "exit", a violated "rule", and dotted paths into the first finding; a list allows any of its values
//	reason: the code of the first finding's leading reason
//	says:  text that the report must hold
//
// A source line that ends in the comment "flag ID CWE-N KIND" is a scanner's finding, and the gate then runs with
// --search. KIND says what must become of it: hit is exploitable, safe runs and resists, and no input reaches idle.
//
// The expected results are model-labelled.
package cases_test

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"proofgate/internal/evidence"
	"proofgate/internal/report"
	"proofgate/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestCases(t *testing.T) {
	root := filepath.Join(testkit.ProjectRoot(), "testdata", "cases")
	paths, err := filepath.Glob(filepath.Join(root, "*", "*.txtar"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(strings.TrimPrefix(path, root+"/"), ".txtar"), func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			runCase(t, archive)
		})
	}
}

func runCase(t *testing.T, archive *txtar.Archive) {
	header := map[string]string{}
	for _, match := range regexp.MustCompile(`(?m)^(args|needs|want|reason|says|pr-removes|then): (.*)$`).FindAllStringSubmatch(string(archive.Comment), -1) {
		header[match[1]] = match[2]
	}
	testkit.Need(t, append(strings.Fields(header["needs"]), "python3")...)
	repo, out := t.TempDir(), t.TempDir()
	kinds, searching := takeFlags(t, archive)
	args := slices.Concat([]string{"run", "--out", out}, searching, strings.Fields(header["args"]), checkOut(t, repo, archive, header))
	command := exec.Command(testkit.Binary(t), args...)
	command.Dir = repo
	output, err := command.CombinedOutput()
	if exit := (*exec.ExitError)(nil); err != nil && !errors.As(err, &exit) {
		t.Fatal(err)
	}
	saved, err := report.Read(out)
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	if saved.Gate.Result != "pass" && strings.Contains(string(output), " or later") {
		testkit.Skip(t, "a toolchain is too old:\n"+string(output))
	}
	check(t, header, command.ProcessState.ExitCode(), saved)
	checkFlags(t, kinds, saved)
	if t.Failed() {
		t.Logf("%s\n%s", archive.Comment, output)
	}
}

// checkOut makes the commits, and returns the arguments that name the base.
func checkOut(t *testing.T, repo string, archive *txtar.Archive, header map[string]string) (args []string) {
	first, second := map[string]string{}, map[string]string{}
	for _, file := range archive.Files {
		if name, inChange := strings.CutPrefix(file.Name, "pr/"); inChange {
			second[name] = string(file.Data)
		} else {
			first[name] = string(file.Data)
		}
	}
	testkit.WriteFiles(t, repo, first)
	base := testkit.Commit(t, repo)
	if removed := strings.Fields(header["pr-removes"]); len(second)+len(removed) > 0 {
		testkit.WriteFiles(t, repo, second)
		for _, name := range removed {
			if err := os.Remove(filepath.Join(repo, name)); err != nil {
				t.Fatal(err)
			}
		}
		testkit.Commit(t, repo)
		args = []string{"--base", base}
	}
	if header["then"] != "" {
		testkit.Run(t, repo, "sh", "-ec", header["then"])
	}
	return args
}

func check(t *testing.T, header map[string]string, exitCode int, saved *evidence.Report) {
	var want, whole map[string]any
	text, err := json.Marshal(saved)
	if err = errors.Join(err, json.Unmarshal([]byte(header["want"]), &want), json.Unmarshal(text, &whole)); err != nil {
		t.Fatal(err)
	}
	for key, expected := range want {
		var got any
		switch findings, _ := whole["findings"].([]any); {
		case key == "exit":
			got = float64(exitCode)
		case key == "rule":
			for _, violation := range saved.Gate.Violations {
				if got != expected {
					got = string(violation.Rule)
				}
			}
		case len(findings) > 0:
			got = findings[0]
			for part := range strings.SplitSeq(key, ".") {
				object, _ := got.(map[string]any)
				got = object[part]
			}
		}
		allowed, isList := expected.([]any)
		if !isList {
			allowed = []any{expected}
		}
		if !slices.ContainsFunc(allowed, func(value any) bool { return reflect.DeepEqual(value, got) }) {
			t.Errorf("%s is %v, want %v", key, got, expected)
		}
	}
	if got := leadingReason(saved); got != header["reason"] {
		t.Errorf("the reason is %q, want %q", got, header["reason"])
	}
	if !strings.Contains(string(text), header["says"]) {
		t.Errorf("the report does not say %q", header["says"])
	}
	if raw := regexp.MustCompile(`\b(s[0-9a-f]{32}|n[0-9a-f]{24})\b`).Find(text); raw != nil {
		t.Errorf("the report holds a raw secret or nonce: %s", raw)
	}
}

func leadingReason(saved *evidence.Report) string {
	if len(saved.Findings) == 0 {
		return ""
	}
	return saved.Findings[0].Proof.ReasonCodes[0]
}
