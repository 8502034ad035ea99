// Package faults_test runs the gate while things go wrong, and on repositories as they come.
// It must never pass wrongly, leave a partial or stale report, or leave anything running.
package faults_test

import (
	"bytes"
	"crypto/rand"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/report"
	"proofgate/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

const (
	vulnerable = "import os\ndef ping(host):\n    return os.popen('echo ' + host).read()\n"
	sound      = "def ping(host):\n    return host\n"
	proofPath  = ".proofgate/proofs/ping.yml"
	pingProof  = `finding: {id: ping, title: Shell injection, severity: high, file: app.py, line: 3}
lang: python
files: {poc.py: "import sys, app\nprint(app.ping(sys.argv[1]))\n"}
run: ["{{PYTHON}}", poc.py, "{{INPUT}}"]
attacks: ["x; touch {{CANARY}}"]
benign: {input: localhost, stdoutIncludes: localhost}
oracle: {type: command_execution}
`
)

// gate is a repository with a bug, and the directories that its runs write to.
type gate struct {
	t               *testing.T
	repo, out, temp string
	// marker is in the argv of every process that the reproducer starts.
	marker string
}

func newGate(t *testing.T) *gate {
	testkit.Need(t, "python3", "git")
	g := &gate{t: t, repo: t.TempDir(), out: t.TempDir(), temp: t.TempDir(), marker: rand.Text()}
	testkit.WriteFiles(t, g.repo, map[string]string{"app.py": vulnerable, proofPath: strings.Replace(pingProof, `"{{INPUT}}"`, `"{{INPUT}}", `+g.marker, 1)})
	return g
}

// command runs the gate through a shell line, in which "$@" is the gate's own argv.
func (g *gate) command(shell string, args ...string) (*exec.Cmd, *bytes.Buffer) {
	command := exec.Command("sh", append([]string{"-c", shell, "sh", testkit.Binary(g.t), "run", "--out", g.out}, args...)...)
	output := &bytes.Buffer{}
	command.Dir, command.Stdout, command.Stderr = g.repo, output, output
	command.Env = append(os.Environ(), "TMPDIR="+g.temp, "OUT="+g.out)
	return command, output
}

const plainly = `exec "$@"`

func (g *gate) run(shell string, args ...string) (exitCode int, output string) {
	command, buffer := g.command(shell, args...)
	if err, exit := command.Run(), (*exec.ExitError)(nil); err != nil && !errors.As(err, &exit) {
		g.t.Error(err)
		return -1, ""
	}
	return command.ProcessState.ExitCode(), buffer.String()
}

// leavePass puts an earlier run's passing report in place.
func (g *gate) leavePass() {
	g.t.Helper()
	if code, output := g.run(plainly, "--repo", g.t.TempDir()); code != 0 || g.report().Gate.Result != evidence.ResultPass {
		g.t.Fatalf("an empty run exits %d:\n%s", code, output)
	}
}

func (g *gate) report() *evidence.Report {
	g.t.Helper()
	saved, err := report.Read(g.out)
	if err != nil {
		g.t.Fatal(err)
	}
	return saved
}

func (g *gate) requireNoPass(when string) {
	g.t.Helper()
	summary, _ := os.ReadFile(filepath.Join(g.out, finding.MarkdownFile))
	// With no descriptor or no space, removing the old report is all that a run can do.
	_, missing := os.Stat(filepath.Join(g.out, finding.JSONFile))
	if missing == nil && g.report().Gate.Result == evidence.ResultPass || bytes.Contains(bytes.ToLower(summary), []byte("nothing was checked")) {
		g.t.Errorf("%s, the report passes:\n%s", when, summary)
	}
}

func (g *gate) requireNothingRuns(when string) {
	g.t.Helper()
	if !eventually(func() bool { return g.running() == 0 }) {
		g.t.Errorf("%s, a process of the reproducer still runs", when)
	}
}

func (g *gate) running() (count int) {
	paths, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range paths {
		if argv, _ := os.ReadFile(path); bytes.Contains(argv, []byte(g.marker)) {
			count++
		}
	}
	return count
}

func (g *gate) requireNoTemporaryFile(when string) {
	g.t.Helper()
	if left, _ := filepath.Glob(filepath.Join(g.temp, "*")); len(left) > 0 {
		g.t.Errorf("%s, these are left: %v", when, left)
	}
}

func eventually(holds func() bool) bool {
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if holds() {
			return true
		}
	}
	return false
}
