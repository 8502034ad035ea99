package sandbox

import (
	"context"
	"io"
	"syscall"
	"time"
)

// Command is one argv. Its standard input is empty.
type Command struct {
	// Argv[0] is looked up in the box's PATH unless it holds a slash.
	Argv []string
	// Dir is the working directory, if not Root. A relative Argv[0] with a slash starts there.
	Dir string
	// Path holds directories that go before the backend's own in PATH.
	Path []string
	// Env holds NAME=value entries, added to and overriding PATH, HOME, TMPDIR, LANG and CI. The last one wins.
	Env []string
	// Stdout and Stderr get the whole streams as they come, and no write after Wait returns. Nil discards.
	// They hold up the box while they run, so they must not block, or call anything of it but Kill.
	Stdout, Stderr io.Writer
	// Timeout is wall time; zero means until the box closes.
	Timeout time.Duration
}

// Process is a started command with its descendants.
type Process interface {
	// Wait may be called more than once. Its error is the sandbox's failure, never the program's.
	// When the context of Start ends, the command is killed and Exit.Stopped is StopCancelled.
	Wait() (Exit, error)
	// CPU is the time that the command and its descendants have used so far.
	CPU() time.Duration
	// Descendants are the ids, as the box sees them, of the processes that the command started and that still run,
	// also orphans and daemons, but not its own. Once the box has ended there are none.
	Descendants() []int
	// Terminate asks the command and the daemons that it left to end, with SIGTERM, and does not wait.
	Terminate()
	// Kill ends the command and its descendants; Exit.Stopped is StopKilled if it still ran.
	Kill()
}

// Exit is how a command ended.
type Exit struct {
	// Code is -1 if the process died of Signal.
	Code   int
	Signal syscall.Signal
	// Stopped is set if the sandbox ended the command.
	Stopped Stop
	// Hit is set if the box ran into a cap while the command ran, even if only a descendant suffered.
	Hit       Cap
	CPU, Wall time.Duration
	// Survivors says that descendants still ran a short grace after the command itself ended.
	// They run on, unheard, until Kill or the box's Close.
	Survivors bool
	// Tampered names a Tree.ReadOnly path that changed, on a backend that can only detect that.
	Tampered string
	// Refused names something that the command asked for and that only this backend denies, such as "a network socket".
	Refused string
}

// Stop is why the sandbox ended a command.
type Stop string

// The reasons to stop a command.
const (
	StopTimeout   Stop = "timeout"
	StopKilled    Stop = "killed"
	StopCancelled Stop = "cancelled"
	StopCap       Stop = "cap"
)

// Cap names a limit by its key under sandbox: in the policy.
type Cap string

// The caps that a workload can run into.
const (
	CapMemory Cap = "memoryMb"
	CapPIDs   Cap = "pids"
	CapDisk   Cap = "diskMb"
)

// Run starts a command and waits for it.
func Run(ctx context.Context, box Box, command Command) (Exit, error) {
	process, err := box.Start(ctx, command)
	if err != nil {
		return Exit{}, err
	}
	return process.Wait()
}
