package attempt

import (
	"errors"
	"time"

	"proofgate/internal/finding"
	"proofgate/internal/oracle"
	"proofgate/internal/sandbox"
	"proofgate/internal/session"
)

// Status says how far an attempt got.
type Status string

// The statuses.
const (
	Completed   Status = "completed"
	BuildFailed Status = "build-failed"
	Blocked     Status = "blocked"
	Unsupported Status = "unsupported"
	Invalid     Status = "invalid"
	Error       Status = "error"
)

// Result is one attempt. Its texts have placeholders in place of nonces and secrets.
type Result struct {
	Status Status
	oracle.Judgement
	Exit      oracle.Exit
	TimedOut  bool
	CPU, Wall time.Duration
	// The streams are cut to their two ends. Log is the servers' output, or a failed step's.
	Stdout, Stderr, Log string
	// Output fingerprints the whole of stdout, line by line, to compare two runs.
	Output []uint64
	// LastError is the last line of stderr that says something.
	LastError string
	// StdoutSuffices says that stdout has all that an assertion asks for, however the run ended.
	StdoutSuffices bool
	// Served says that the benign input exited 0 with its text.
	Served bool
	Reach  Reach
	// Loaded are the source files that the witness saw loaded, and is nil if there was none.
	Loaded []string

	// Call and Stack say where a hit's effect happened, if that is known.
	Call  string
	Stack []finding.Frame
	// OwnEffect says how the reproducer caused it by itself, and Elsewhere how it did not come from the place.
	OwnEffect, Elsewhere string

	// Weak says why a miss shows nothing, unless the same attack was confirmed on the base.
	Weak *finding.Reason
	// InQuery says that the attack stood in the text of a query as code.
	InQuery bool
	// LeftWork says that processes that the target started were still alive at the end.
	LeftWork bool
	// Waiting says that work which the code put off, once it had the input, was still to come.
	Waiting bool
	Idle    IdleSink
	// Unsent names a field that the statement takes from its caller, and was not given.
	Unsent string
	// FakeSink names a function that the script passed in, and that got the attack where a sink would have.
	FakeSink string
	// MissingModules are those that a run without effect complained of, though it may have gone on.
	MissingModules []string

	OutputCapped, Survivors, SecretKnown bool
}

// Hit reports whether the attempt counts, and had the effect.
func (r Result) Hit() bool { return r.Status == Completed && r.Answer == oracle.Fired }

// Miss reports whether the attempt counts, and did not have the effect.
func (r Result) Miss() bool { return r.Status == Completed && r.Answer == oracle.NotFired }

// Stopped is the result of an attempt that did not get as far as its oracle.
func Stopped(status Status, code finding.Code, text string) Result {
	return Result{Status: status, Judgement: oracle.Judgement{Answer: oracle.Inconclusive, Reason: finding.Reason{Code: code, Text: text}}}
}

func resultOf(err error) Result {
	if over, is := errors.AsType[*sandbox.OverCap](err); is {
		return Stopped(BuildFailed, finding.CodeLimitHit, over.Error())
	}
	failure, known := errors.AsType[*session.Failure](err)
	if !known {
		return Stopped(Error, finding.CodeSandboxError, "the sandbox failed: "+err.Error())
	}
	result := Stopped(BuildFailed, failure.Code, failure.Text)
	result.Log, result.TimedOut = session.Excerpt(failure.Log), failure.Code == finding.CodeTimedOut
	switch failure.Code {
	case finding.CodeUnsupported:
		result.Status = Unsupported
	case finding.CodeInvalid, finding.CodeTargetMissing:
		result.Status = Invalid
	}
	return result
}

// redacted takes the fresh values of a box, which may be nil, out of an error.
func redacted(err error, box *session.Box) error {
	if err == nil || box == nil {
		return err
	}
	redactor := box.Redactor()
	if failure, known := errors.AsType[*session.Failure](err); known {
		reason := finding.Reason{Code: failure.Code, Text: redactor.Replace(failure.Text)}
		return &session.Failure{Reason: reason, Log: redactor.Replace(failure.Log)}
	}
	if _, over := errors.AsType[*sandbox.OverCap](err); over {
		return err
	}
	return errors.New(redactor.Replace(err.Error()))
}
