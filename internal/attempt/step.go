package attempt

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"proofgate/internal/finding"
	"proofgate/internal/oracle"
	"proofgate/internal/sandbox"
	"proofgate/internal/workspace"
)

// step is a command that must succeed before an attempt can mean anything.
type step struct {
	name     string
	code     finding.Code
	command  sandbox.Command
	revision *workspace.Revision
	// timeoutKey is the policy's key for command.Timeout.
	timeoutKey string
}

const (
	proofTimeoutKey = "proof.timeout"
	buildTimeoutKey = "sandbox.buildTimeout"
)

// run returns a failure with the log, unless the step succeeds.
func (s step) run(ctx context.Context, in *side) error {
	stdout, stderr := newStream(), newStream()
	if s.command.Stdout == nil {
		s.command.Stdout = stdout
	}
	s.command.Stderr = stderr
	process, err := in.start(ctx, s.command)
	if err != nil {
		return err
	}
	exit, err := process.Wait()
	if err != nil {
		return err
	}
	// A step that exits 0 after a limit killed one of its children has done only part of its work.
	if exit.Code == 0 && exit.Stopped == "" && exit.Hit == "" && exit.Tampered == "" {
		return nil
	}
	log := stdout.String() + stderr.String()
	failed := fail(BuildFailed, s.code, "%s %s%s", s.name, describeExit(exit), quoted(firstError(log)))
	return failed.explained(s.revision, log, cmp.Or(cutShort(s.name, exit, s.timeoutKey, s.command.Timeout), heapFull(s.name, log)))
}

// explained adds the log, and puts a limit that was hit in place of the reason or a remedy after it.
func (f *failure) explained(revision *workspace.Revision, log string, limit *finding.Reason) *failure {
	if f.log = log; limit != nil {
		f.reason = *limit
	} else if advice := missingAdvice(revision, log); advice != "" {
		f.reason.Text += "; " + advice
	}
	return f
}

// heapFull sees a runtime give up at the size of its heap, which follows the memory limit and is reached before it.
func heapFull(name, log string) *finding.Reason {
	if !containsAny(log, "JavaScript heap out of memory", "OutOfMemoryError: Java heap space", "OutOfMemoryError: GC overhead",
		"System.OutOfMemoryException", "Out of memory.\n") {
		return nil
	}
	return limitHit(name, sandbox.CapMemory)
}

func limitHit(name string, limit sandbox.Cap) *finding.Reason {
	return &finding.Reason{Code: finding.CodeLimitHit, Text: fmt.Sprintf("%s ran into a limit: raise sandbox.%s in the policy if it needs more", name, limit)}
}

// cutShort says how the sandbox got in a command's way, and names the policy's key for that.
func cutShort(name string, exit sandbox.Exit, timeoutKey string, timeout time.Duration) *finding.Reason {
	switch {
	case exit.Tampered != "":
		return &finding.Reason{Code: finding.CodeTargetChanged, Text: fmt.Sprintf("%s changed %s, which is read-only", name, exit.Tampered)}
	case exit.Hit != "":
		return limitHit(name, exit.Hit)
	case exit.Stopped == sandbox.StopTimeout:
		return &finding.Reason{Code: finding.CodeTimedOut, Text: fmt.Sprintf("%s did not end within %s: raise %s in the policy if it needs longer", name, timeout, timeoutKey)}
	case exit.Stopped == sandbox.StopCancelled, exit.Stopped == sandbox.StopCap:
		return &finding.Reason{Code: finding.CodeCancelled, Text: "the sandbox stopped " + name}
	}
	return nil
}

func describeExit(exit sandbox.Exit) string {
	if exit.Signal != 0 {
		return "died of " + oracle.SignalName(exit.Signal)
	}
	return fmt.Sprintf("exited %d", exit.Code)
}
