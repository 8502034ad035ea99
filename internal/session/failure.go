package session

import (
	"cmp"
	"fmt"
	"time"

	"proofgate/internal/finding"
	"proofgate/internal/oracle"
	"proofgate/internal/output"
	"proofgate/internal/sandbox"
	"proofgate/internal/workspace"
)

// Failure is an error that the reproducer, the policy or the repository is to blame for. Any other is the sandbox's.
type Failure struct {
	finding.Reason
	Log string
}

func (f *Failure) Error() string { return f.Text }

// Fail makes a Failure with no log.
func Fail(code finding.Code, format string, args ...any) *Failure {
	return &Failure{Reason: finding.Reason{Code: code, Text: fmt.Sprintf(format, args...)}}
}

// explained adds the log, and puts a limit that was hit in place of the reason or a remedy after it.
func (f *Failure) explained(revision *workspace.Revision, log string, limit *finding.Reason) *Failure {
	if f.Log = log; limit != nil {
		f.Reason = *limit
	} else if advice := missingAdvice(revision, log); advice != "" {
		f.Text += "; " + advice
	}
	return f
}

// Deadline is a time limit, with the policy's key that sets it.
type Deadline struct {
	Limit time.Duration
	Key   string
}

// RunDeadline bounds a run, a set-up step and a server's start.
func (c Config) RunDeadline() Deadline { return Deadline{c.Timeout, "proof.timeout"} }

// BuildDeadline bounds a build.
func (c Config) BuildDeadline() Deadline { return Deadline{c.BuildTimeout, "sandbox.buildTimeout"} }

// CutShort says how the sandbox got in a command's way, if it did, and names the policy's key for that.
func CutShort(name string, exit sandbox.Exit, deadline Deadline, log string) *finding.Reason {
	switch {
	case exit.Tampered != "":
		return &Fail(finding.CodeTargetChanged, "%s changed %s, which is read-only", name, exit.Tampered).Reason
	case exit.Hit == "" && exit.Stopped == sandbox.StopTimeout:
		return &Fail(finding.CodeTimedOut,
			"%s did not end within %s: raise %s in the policy if it needs longer", name, deadline.Limit, deadline.Key).Reason
	case exit.Hit != "" || output.HeapFull(log):
		return &Fail(finding.CodeLimitHit,
			"%s ran into a limit: raise sandbox.%s in the policy if it needs more", name, cmp.Or(exit.Hit, sandbox.CapMemory)).Reason
	case exit.Stopped == sandbox.StopCancelled, exit.Stopped == sandbox.StopCap:
		return &Fail(finding.CodeCancelled, "the sandbox stopped %s", name).Reason
	case exit.Refused != "" && exit.Code != 0:
		return &Fail(finding.CodeUnsupported, "%s %s after the landlock backend had refused it %s: use the namespaces or container backend",
			name, describeExit(exit), exit.Refused).Reason
	}
	return nil
}

func describeExit(exit sandbox.Exit) string {
	if exit.Signal != 0 {
		return "died of " + oracle.SignalName(exit.Signal)
	}
	return fmt.Sprintf("exited %d", exit.Code)
}
