// Package inputs_test damages each input of a failing run in turn. The gate may then fail, stop or be undecided.
// It may pass only with a warning, or a line under "Not checked", that names the input.
package inputs_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"proofgate/internal/evidence"
	"proofgate/internal/report"
	"proofgate/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

type files = map[string]string

// failingRun fails for one reason, which needs every one of its inputs.
type failingRun struct {
	// base is committed first, then head; loose files are not committed.
	base, head, loose files
	args, inputs      []string
}

const (
	safe   = "def ping(host):\n    return 'pinging ' + host\n"
	unsafe = "import os\ndef ping(host):\n    return os.popen('echo pinging ' + host).read()\n"
	scan   = `{"version": "2.1.0", "runs": [{"results": [{"ruleId": "shell", "level": "error", "message": {"text": "Shell"},
		"locations": [{"physicalLocation": {"artifactLocation": {"uri": "app.py"}, "region": {"startLine": 3}}}]}]}]}`
	proof = `{finding: {id: ping, severity: medium, file: app.py}, oracle: {type: command_execution}, attacks: [{file: attack.txt}],
		run: ['{{PYTHON}}', -c, 'import sys, app; print(app.ping(sys.argv[1]))', '{{INPUT}}'], benign: {input: me, stdoutIncludes: me}}`
	patch = "--- /dev/null\n+++ b/race.py\n@@ -0,0 +1,2 @@\n+count = 0\n+count += 1\n"
)

var failingRuns = map[string]failingRun{
	"proof": {
		head: files{
			"app.py": unsafe, ".proofgate/policy.yml": "{failOn: medium}",
			".proofgate/proofs/ping.yml": proof, ".proofgate/proofs/attack.txt": "x; touch {{CANARY}}",
		},
		inputs: []string{"app.py", ".proofgate", ".proofgate/policy.yml", ".proofgate/proofs", ".proofgate/proofs/ping.yml", ".proofgate/proofs/attack.txt"},
	},
	"scan": {
		base: files{"app.py": safe}, head: files{"app.py": unsafe},
		loose:  files{"scans/one.sarif": scan, "strict.yml": "{onUnproven: fail}"},
		args:   []string{"--base", "HEAD~1", "--findings", "scans/*.sarif", "--policy", "strict.yml"},
		inputs: []string{"scans", "scans/one.sarif", "strict.yml"},
	},
	"patch": {
		head:   files{"app.py": safe},
		loose:  files{"new.patch": patch, "review.json": `{"findings": [{"id": "race", "cwe": 362, "file": "race.py", "line": 2}]}`},
		args:   []string{"--patch", "new.patch", "--findings", "review.json"},
		inputs: []string{"new.patch", "review.json"},
	},
}

// damage is a shell line for the input $1. One that rewrites a file is not for a folder.
type damage struct {
	name, line string
	rewrites   bool
}

var damages = []damage{
	{"removed", `rm -r "$1"`, false},
	{"a dangling link", `rm -r "$1"; ln -s nowhere "$1"`, false},
	{"an empty folder", `rm -r "$1"; mkdir "$1"`, false},
	{"left out of a sparse checkout", `git ls-files -z "$1" | git update-index -z --skip-worktree --stdin; rm -r "$1"`, false},
	{"renamed to capitals", `rename "$1" "$(dirname "$1")/$(basename "$1" | tr a-z A-Z)"`, false},
	{"renamed with a letter less", `rename "$1" "${1%?}"`, false},
	{"saved as .txt", `rename "$1" "$1.txt"`, true},
	{"emptied", `: > "$1"`, true},
	{"cut short", `truncate -s $(($(wc -c < "$1") * $2 / 100)) "$1"`, true},
	{"zeroed", `head -c 64 /dev/zero > "$1"`, true},
	{"an LFS pointer", `printf 'version https://git-lfs.github.com/spec/v1\noid sha256:%064d\nsize 9\n' 1 > "$1"`, true},
}

const helpers = `set -e
commit() { git add -A; git -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false commit -q --allow-empty -m change; }
rename() { if git mv "$1" "$2" 2>/dev/null; then commit; else mv "$1" "$2"; fi; }
`

func TestNoDamagedInputGivesASilentPass(t *testing.T) {
	testkit.Need(t, "git", "python3", "sh")
	for name, run := range failingRuns {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			whole, random := run.layOut(t), rand.New(rand.NewPCG(1, 2))
			if r := gate(t, whole, run.args); r.Gate.Result != evidence.ResultFail {
				t.Fatalf("the undamaged run gave %+v", r.Gate)
			}
			for _, input := range run.inputs {
				for _, d := range damages {
					// What is left of a raw attack is another attack, and nothing shows that it was cut.
					if d.rewrites && filepath.Ext(input[1:]) == "" || d.name == "cut short" && filepath.Ext(input) == ".txt" {
						continue
					}
					dir := filepath.Join(t.TempDir(), "repo")
					shell(t, whole, `cp -a . "$1"`, dir)
					shell(t, dir, d.line, input, fmt.Sprint(10+random.IntN(70)))
					wantAWord(t, gate(t, dir, run.args), input, d.name)
				}
			}
			for i := 1; i < len(run.args); i += 2 {
				wantAWord(t, gate(t, whole, slices.Replace(slices.Clone(run.args), i, i+1, "")), run.args[i-1], "empty")
			}
		})
	}
}

func wantAWord(t *testing.T, r *evidence.Report, input, how string) {
	t.Helper()
	said := strings.ToLower(fmt.Sprint(r.Gate.Warnings, r.NotChecked))
	if r.Gate.Result == evidence.ResultPass && !strings.Contains(said, filepath.Base(input)) {
		t.Errorf("with %s %s, the gate passed and said only %s", input, how, said)
	}
}

func (r failingRun) layOut(t *testing.T) string {
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, r.base)
	shell(t, dir, "git init -q --template= -b main; commit")
	testkit.WriteFiles(t, dir, r.head)
	shell(t, dir, "commit")
	testkit.WriteFiles(t, dir, r.loose)
	return dir
}

func shell(t *testing.T, dir, line string, args ...string) {
	t.Helper()
	command := exec.Command("sh", append([]string{"-c", helpers + line, "sh"}, args...)...)
	command.Dir = dir
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s %q: %v\n%s", line, args, err, output)
	}
}

// gate gives an error's report for a command line that was refused.
func gate(t *testing.T, dir string, args []string) *evidence.Report {
	t.Helper()
	out := t.TempDir()
	command := exec.Command(testkit.Binary(t), append([]string{"run", "--out", out}, args...)...)
	command.Dir = dir
	output, failure := command.CombinedOutput()
	r, err := report.Read(out)
	switch {
	case bytes.Contains(output, []byte("panic:")):
		t.Fatalf("%s", output)
	case err != nil && command.ProcessState.ExitCode() == 2:
		return report.Failed(failure)
	case err != nil:
		t.Fatalf("%v\n%s", err, output)
	}
	return r
}
