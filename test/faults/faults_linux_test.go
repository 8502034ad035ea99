package faults_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"proofgate/internal/evidence"
	"proofgate/internal/report"
	"proofgate/internal/testkit"
)

func TestSignalsAtRandomMoments(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			g := newGate(t)
			testkit.Commit(t, g.repo)
			started := time.Now()
			g.run(plainly)
			whole, random := time.Since(started), rand.New(rand.NewPCG(1, uint64(signal)))
			for range 8 {
				delay := time.Duration(random.Int64N(int64(whole)))
				g.interrupt(signal, func() { time.Sleep(delay) })
			}
			testkit.WriteFiles(t, g.repo, map[string]string{"app.py": "import time\ntime.sleep(60)\n"})
			g.interrupt(signal, func() {
				if !eventually(func() bool { return g.running() > 0 }) {
					t.Error("the reproducer never started")
				}
			})
			g.leavePass()
			g.requireNoTemporaryFile("after the next run")
		})
	}
}

func (g *gate) interrupt(signal syscall.Signal, wait func()) {
	g.leavePass()
	command, output := g.command(plainly)
	if err := command.Start(); err != nil {
		g.t.Fatal(err)
	}
	// A process that dies before its first write has not begun a run.
	if !eventually(func() bool {
		saved, err := report.Read(g.out)
		return err == nil && saved.Gate.Result != evidence.ResultPass
	}) {
		g.t.Error("the earlier report was never replaced")
	}
	wait()
	if err := command.Process.Signal(signal); err != nil {
		g.t.Error(err)
	}
	if command.Wait() == nil {
		g.t.Errorf("it exits 0:\n%s", output)
	}
	when := "after " + signal.String()
	g.requireNoPass(when)
	g.requireNothingRuns(when)
	if signal != syscall.SIGKILL {
		g.requireNoTemporaryFile(when)
	}
}

// inSmallDisk runs a script in namespaces of its own, with a small file system on the directory that the variable names.
func inSmallDisk(variable, script string) string {
	return `exec unshare -rm sh -c 'mount -t tmpfs -o size=256k tmpfs "$` + variable + `" || exit 99; ` + script + `' sh "$@"`
}

func TestFullDisk(t *testing.T) {
	testkit.Need(t, "unshare")
	t.Run("for the report", func(t *testing.T) {
		g := newGate(t)
		// The run would pass, and an earlier one did.
		testkit.WriteFiles(t, g.repo, map[string]string{"app.py": sound})
		code, output := g.run(inSmallDisk("OUT", `"$@" >/dev/null || exit 98; head -c 1M /dev/zero >"$OUT/filler"; "$@"; code=$?; cat "$OUT/report.json"; exit $code`))
		if code != 2 || strings.Contains(strings.ReplaceAll(output, " ", ""), `"result":"pass"`) || !strings.Contains(output, "no space left") {
			t.Errorf("exit %d:\n%s", code, output)
		}
	})
	t.Run("for temporary files", func(t *testing.T) {
		g := newGate(t)
		testkit.WriteFiles(t, g.repo, map[string]string{"app.py": sound})
		base := testkit.Commit(t, g.repo)
		testkit.WriteFiles(t, g.repo, map[string]string{"app.py": vulnerable})
		g.leavePass()
		if code, output := g.run(inSmallDisk("TMPDIR", `head -c 1M /dev/zero >"$TMPDIR/filler"; exec "$@"`), "--base", base); code != 2 {
			t.Errorf("exit %d:\n%s", code, output)
		}
		g.requireNoPass("with a full disk")
	})
}

func TestUnwritableOut(t *testing.T) {
	g := newGate(t)
	testkit.WriteFiles(t, g.repo, map[string]string{"app.py": sound})
	g.out = filepath.Join(g.repo, "app.py", "out")
	if code, output := g.run(plainly, "--report-only"); code != 2 || !strings.Contains(output, "give --out a directory") {
		t.Errorf("exit %d:\n%s", code, output)
	}
}

func TestFewFileDescriptors(t *testing.T) {
	g := newGate(t)
	testkit.WriteFiles(t, g.repo, map[string]string{"app.py": sound})
	base := testkit.Commit(t, g.repo)
	testkit.WriteFiles(t, g.repo, map[string]string{"app.py": vulnerable})
	codes := map[int]bool{}
	for _, limit := range []int{8, 10, 12, 14, 16, 18, 20, 23, 26, 30, 35, 40, 50, 64, 256} {
		g.leavePass()
		code, output := g.run(fmt.Sprintf(`ulimit -n %d; exec "$@"`, limit), "--base", base)
		when := fmt.Sprintf("with %d descriptors", limit)
		if codes[code] = true; code < 1 || code > 3 || strings.Contains(output, "goroutine ") {
			t.Errorf("%s, exit %d:\n%s", when, code, output)
		}
		g.requireNoPass(when)
		g.requireNothingRuns(when)
	}
	if !codes[1] || !codes[2] {
		t.Errorf("the limits gave exit codes %v, and should span a failure to run and a full run", codes)
	}
}

func TestTwoRunsAtOnce(t *testing.T) {
	g := newGate(t)
	testkit.WriteFiles(t, g.repo, map[string]string{"app.py": sound})
	base := testkit.Commit(t, g.repo)
	testkit.WriteFiles(t, g.repo, map[string]string{"app.py": vulnerable})
	g.out = filepath.Join(g.repo, "proofgate-out")
	var runs sync.WaitGroup
	for range 3 {
		runs.Go(func() {
			if code, output := g.run(plainly, "--base", base); code != 1 {
				t.Errorf("exit %d:\n%s", code, output)
			}
		})
	}
	runs.Wait()
	if f := g.report().Findings; len(f) != 1 || f[0].Change != "introduced" {
		t.Errorf("the report has %+v", f)
	}
	g.requireNoTemporaryFile("after the runs")
}

func TestInstalledFromAGitURL(t *testing.T) {
	g := newGate(t)
	// The tests may run from a copy that is no repository, so they make one.
	origin, clone, bin := t.TempDir(), t.TempDir(), t.TempDir()
	for _, name := range []string{"go.mod", "go.sum", "cmd", "internal", "vendor"} {
		if _, err := os.Stat(filepath.Join(testkit.ProjectRoot(), name)); err == nil {
			testkit.Run(t, testkit.ProjectRoot(), "cp", "-r", name, origin)
		}
	}
	testkit.Commit(t, origin)
	testkit.Run(t, clone, "git", "clone", "-q", "file://"+origin, ".")
	testkit.Run(t, clone, "env", "CGO_ENABLED=0", "GOBIN="+bin, "go", "install", "./cmd/proofgate")
	if err := os.RemoveAll(clone); err != nil {
		t.Fatal(err)
	}
	if code, output := g.run(`shift; exec "` + bin + `/proofgate" "$@"`); code != 1 || g.report().Findings[0].Verdict != "VERIFIED" {
		t.Errorf("exit %d:\n%s", code, output)
	}
}
