package proof

import (
	"context"
	"sync"

	"proofgate/internal/attempt"
	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/repro"
	"proofgate/internal/workspace"
)

// Runner makes attempts, and runs the project's tests.
type Runner interface {
	Run(ctx context.Context, job attempt.Job) attempt.Result
	Build(ctx context.Context, job attempt.Job)
	RunTests(ctx context.Context, revision *workspace.Revision, argv []string) *finding.Reason
}

// Engine proves cases on one head, and against one base if there is one. It is safe for concurrent use.
type Engine struct {
	Runner      Runner
	Options     Options
	Environment evidence.Environment
	// Base and Diff are nil without a base.
	Head, Base *workspace.Revision
	Diff       *workspace.Diff
	FixTests   []string

	testsOnce   sync.Once
	testFailure *finding.Reason
}

// Case is one proof file, as the head and the base have it.
type Case struct {
	FindingID string
	// Head is nil if the change removes the proof. Base is nil unless the change edits or removes it.
	Head, Base *Version
	// Forced says that the finding is in a forced class, and Waived that the base's policy waives it.
	Forced, Waived bool
	// Settled says that the proof is committed and unedited, and that the change leaves its files alone.
	// Its variants then run only if the change fixes its bug, or edits other code that it runs.
	Settled bool
	// Later says that only the base's tip has the proof, which may be for code that the branch lacks.
	Later bool
}

// Version is a proof as one revision has it.
type Version struct {
	Path   string
	Origin evidence.Origin
	// Found says that a search wrote it, so that nobody vouches for its place.
	Found bool
	// Subject is nil if the file cannot be read as a reproducer.
	Subject *attempt.Subject
	// Unusable stands in for every attempt of a version that must not run.
	Unusable *attempt.Result
	// OnBase, if it is set, runs on the base: the same proof, with the names that the code has there.
	OnBase *Version
}

// Result is what one version of a proof showed.
type Result struct {
	Proof, BaseProof *evidence.Proof
	Change           finding.Change
	ChangeReason     string
	// Fix is the fix's state, if the change is one.
	Fix finding.State
	// Hollow marks a fix after which nothing shows that the code still does its work.
	Hollow bool
	// Unsettled says why an attack that might have shown a new bug gave no answer.
	Unsettled string
	// Retired marks a proof that may be removed, and Superseded the base's version of one that may be edited.
	Retired, Superseded bool
	Warnings            []string
	// Versions are the reproducers that ran, as they ran.
	Versions []*Version
}

// Prove runs a case. Either result is nil if the case has no such version.
func (e *Engine) Prove(ctx context.Context, c Case) (ofHead, ofBase *Result) {
	defer c.Head.release()
	defer c.Base.release()
	switch {
	case c.Later:
		return e.proveLater(ctx, c), nil
	case c.Base == nil:
		return e.result(ctx, e.press(ctx, c, e.runPair(ctx, c, c.Head))), nil
	case c.Head == nil:
		return nil, e.proveRemoved(ctx, c)
	}
	return e.proveEdited(ctx, c)
}

// ProveOn runs a case's head version on one revision, and compares it with none.
func (e *Engine) ProveOn(ctx context.Context, c Case, revision *workspace.Revision) *evidence.Proof {
	defer c.Head.release()
	return e.outwait(ctx, c, pair{head: e.settleOn(ctx, c, c.Head, revision)}).head.evidence(e.Environment)
}

// with returns the version under a reproducer that builds alike.
func (v *Version) with(r *repro.Reproducer) *Version {
	derived := *v
	derived.Subject, derived.OnBase = v.Subject.With(r), nil
	return &derived
}

func (v *Version) blocked() bool { return v.Unusable != nil && v.Unusable.Status == attempt.Blocked }

func (v *Version) release() {
	if v != nil && v.Subject != nil {
		v.Subject.Release()
		v.OnBase.release()
	}
}
