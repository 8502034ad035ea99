// Package attempt makes one execution of a reproducer: it arms the canary and the secret,
// runs the steps in a sandbox, and hands what it observed to the oracle.
package attempt

import (
	"context"
	"errors"
	"fmt"
	"time"

	"proofgate/internal/concurrent"
	"proofgate/internal/finding"
	"proofgate/internal/oracle"
	"proofgate/internal/repro"
	"proofgate/internal/sandbox"
	"proofgate/internal/toolchain"
	"proofgate/internal/witness"
	"proofgate/internal/workspace"
)

// Config is what all attempts of a run share.
type Config struct {
	Backend sandbox.Backend
	Repo    *workspace.Repo
	// Checkouts are the revisions' directories on the host.
	Checkouts []string
	// Workspace has its Mounts resolved.
	Workspace    workspace.Options
	Limits       sandbox.Limits
	Timeout      time.Duration
	BuildTimeout time.Duration
	// Jobs is how many attempts and builds run at once.
	Jobs int
}

// Runner runs attempts. It is safe for concurrent use.
type Runner struct {
	Config
	finder   *toolchain.Finder
	bytecode witness.Bytecode
	// running bounds the attempts and builds that run programs. underWay also counts the attempts whose
	// sandboxes are being opened or read meanwhile, so that no core waits for that.
	running, underWay slots
	prepared          concurrent.Memo[prepareKey, *sandbox.Layer]
}

// NewRunner starts nothing yet.
func NewRunner(config Config) *Runner {
	jobs := max(1, config.Jobs)
	return &Runner{
		Config:  config,
		finder:  toolchain.NewFinder(config.Backend.Info().HostTools),
		running: make(slots, jobs), underWay: make(slots, jobs+(jobs+1)/2),
	}
}

// Subject is one version of a proof. Its attempts share builds until Release.
type Subject struct {
	Reproducer *repro.Reproducer
	// Targets are the repository's files with the bug. With none, the knockout removes the repository.
	Targets []string
	// Pins holds the content of the pinned files, which goes with the proof to every revision.
	Pins map[string][]byte
	// Classes are the finding's.
	Classes []string
	// Sites says where the finding lies on each revision. Without an entry, its Targets are the place.
	Sites map[*workspace.Revision]Site

	stages concurrent.Memo[stageKey, *stage]
}

// Site is where a finding lies on one revision.
type Site struct {
	Place finding.Place
	// Targets take the subject's place if the code is in other files on this revision.
	Targets []string
	// Gone says that the revision has neither the function nor one that it became.
	Gone bool
}

// Release frees the subject's builds. No attempt of it may be running.
func (s *Subject) Release() {
	for _, stage := range s.stages.Drain() {
		if stage != nil && stage.release != nil {
			stage.release()
		}
	}
}

// Job is one attempt to make.
type Job struct {
	Revision *workspace.Revision
	Subject  *Subject
	Input    repro.Input
	// Benign marks Input as the ordinary one.
	Benign   bool
	Knockout bool
	// BenignCPU is what resource_exhaustion compares with.
	BenignCPU time.Duration
}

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
	// MissingModules are those that a run without effect complained of, though it may have gone on.
	MissingModules []string
	// StdoutSuffices says that stdout has all that an assertion asks for, however the run ended.
	StdoutSuffices bool
	// Served says that the ordinary input exited 0 with its text.
	Served bool
	// Call and Stack say where the effect happened, if that is known.
	Call  string
	Stack []finding.Frame
	// OwnEffect says how the reproducer caused the effect by itself, if it did.
	OwnEffect                            string
	OutputCapped, Survivors, SecretKnown bool
}

// Hit reports whether the attempt counts, and had the effect.
func (r Result) Hit() bool { return r.Status == Completed && r.Answer == oracle.Fired }

// Miss reports whether the attempt counts, and did not have the effect.
func (r Result) Miss() bool { return r.Status == Completed && r.Answer == oracle.NotFired }

// Run makes one attempt in a fresh sandbox.
func (r *Runner) Run(ctx context.Context, job Job) Result {
	result, err := r.run(ctx, job)
	if ctx.Err() != nil {
		return Stopped(Error, finding.CodeCancelled, "the run was interrupted")
	}
	if err != nil {
		return resultOf(err)
	}
	return result
}

// Build does ahead of time what a job shares with others. A failure is kept for the job to report.
func (r *Runner) Build(ctx context.Context, job Job) {
	_, _ = r.stage(ctx, job.Revision, job.Subject, job.Knockout)
}

func (r *Runner) run(ctx context.Context, job Job) (Result, error) {
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	stage, err := r.stage(ctx, job.Revision, job.Subject, job.Knockout)
	if err != nil {
		return Result{}, err
	}
	defer r.underWay.take()()
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	return newExecution(stage, job).run(ctx)
}

// Stopped is the result of an attempt that did not get as far as its oracle.
func Stopped(status Status, code finding.Code, text string) Result {
	return Result{Status: status, Judgement: oracle.Judgement{Answer: oracle.Inconclusive, Reason: finding.Reason{Code: code, Text: text}}}
}

// failure is an error that the reproducer or the repository is to blame for. Any other is the sandbox's.
type failure struct {
	status Status
	reason finding.Reason
	log    string
}

func (f *failure) Error() string { return f.reason.Text }

func fail(status Status, code finding.Code, format string, args ...any) *failure {
	return &failure{status: status, reason: finding.Reason{Code: code, Text: fmt.Sprintf(format, args...)}}
}

func resultOf(err error) Result {
	var known *failure
	if !errors.As(err, &known) {
		return Stopped(Error, finding.CodeSandboxError, "the sandbox failed: "+err.Error())
	}
	result := Stopped(known.status, known.reason.Code, known.reason.Text)
	result.Log, result.TimedOut = excerpt(known.log), known.reason.Code == finding.CodeTimedOut
	return result
}
