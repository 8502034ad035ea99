//go:build unix

package docs_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"proofgate/internal/testkit"
)

// shell keeps its directory and variables in files, between one bash and the next.
type shell struct {
	state string
	group int
}

func newShell(t *testing.T) shell {
	sh := shell{state: t.TempDir()}
	testkit.WriteFiles(t, sh.state, map[string]string{"dir": t.TempDir(), "env": ""})
	sh.group = newProcessGroup(t)
	return sh
}

// newProcessGroup starts a leader that kills its group when the test ends, even if the test is killed.
func newProcessGroup(t *testing.T) int {
	leader := exec.Command("bash", "-c", "read; kill -KILL 0")
	leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	input, err := leader.StdinPipe()
	if err == nil {
		err = leader.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		input.Close()
		_ = leader.Wait()
	})
	return leader.Process.Pid
}

func (sh shell) dir(t *testing.T) string { return sh.read(t, "dir") }

func (sh shell) read(t *testing.T, name string) string {
	text, err := os.ReadFile(filepath.Join(sh.state, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func (sh shell) run(t *testing.T, text string) (output string, code int) {
	// A pipe would make the command wait for its background jobs.
	const prelude = `exec >"$0/output" 2>&1; . "$0/env"; trap 'printf %s "$PWD" >"$0/dir"; export -p >"$0/env"' EXIT; set -eo pipefail` + "\n"
	command := exec.CommandContext(t.Context(), "bash", "-c", prelude+text, sh.state)
	command.Dir = sh.dir(t)
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: sh.group}
	command.Env = append(command.Environ(),
		"PATH="+filepath.Dir(testkit.Binary(t))+string(os.PathListSeparator)+os.Getenv("PATH"),
		"PROJECT="+testkit.ProjectRoot(), "NO_COLOR=1", "GIT_CONFIG_GLOBAL="+os.DevNull,
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.invalid",
		"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.invalid",
		"CLAUDE_CONFIG_DIR="+sh.state+"/.claude", "HERMES_HOME="+sh.state+"/.hermes",
		"XDG_STATE_HOME="+sh.state, "PROOFGATE_DAEMON_SOCKET="+sh.state+"/socket")
	err := command.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		t.Fatal(err)
	}
	return sh.read(t, "output"), command.ProcessState.ExitCode()
}

func TestShellKeepsItsState(t *testing.T) {
	sh := newShell(t)
	sh.run(t, "mkdir sub; cd sub; export WORD=kept")
	if output, code := sh.run(t, `echo "${PWD##*/} $WORD"; false; echo unreached`); output != "sub kept\n" || code != 1 {
		t.Errorf("got %q, exit code %d", output, code)
	}
}

func TestBackgroundJobsEndWithTheScenario(t *testing.T) {
	fifo := filepath.Join(t.TempDir(), "fifo")
	if err := syscall.Mkfifo(fifo, 0o600); err != nil {
		t.Fatal(err)
	}
	ended := make(chan string, 1)
	go func() {
		text, _ := os.ReadFile(fifo) // returns once no process holds the other end
		ended <- string(text)
	}()
	ran := false
	t.Run("scenario", func(t *testing.T) {
		newShell(t).run(t, "exec 3>'"+fifo+"'; echo started >&3; { sleep 60; echo survived >&3; } &")
		ran = true
	})
	if !ran {
		return // A -run pattern left it out.
	}
	if text := <-ended; text != "started\n" {
		t.Errorf("the job wrote %q", text)
	}
}
