package proof

import (
	"context"
	"fmt"
	"math"
	"strings"
	"sync"

	"proofgate/internal/attempt"
	"proofgate/internal/evidence"
	"proofgate/internal/finding"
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
	// Settled says that the proof is committed and unedited, and that the change touches none of its files.
	// Its variants then run only if the change fixes its bug.
	Settled bool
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
}

// Result is what one version of a proof showed.
type Result struct {
	Proof, BaseProof *evidence.Proof
	Change           finding.Change
	ChangeReason     string
	// Fix is the fix's state, if the change is one.
	Fix finding.State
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
	case c.Base == nil:
		return e.result(ctx, e.runPair(ctx, c, c.Head)), nil
	case c.Head == nil:
		return nil, e.proveRemoved(ctx, c)
	}
	return e.proveEdited(ctx, c)
}

// ProveOn runs a case's head version on one revision, and compares it with none.
func (e *Engine) ProveOn(ctx context.Context, c Case, revision *workspace.Revision) *evidence.Proof {
	defer c.Head.release()
	return e.newTrial(c, c.Head, revision).settle(ctx).evidence(e.Environment)
}

func (v *Version) blocked() bool { return v.Unusable != nil && v.Unusable.Status == attempt.Blocked }

func (v *Version) release() {
	if v != nil && v.Subject != nil {
		v.Subject.Release()
	}
}

// pair is a proof's trials on the two revisions. base is nil without a base.
type pair struct {
	head, base *trial
	// stoppedEarly says that the base's attacks were given up, since they could no longer be confirmed.
	stoppedEarly bool
}

func (e *Engine) runPair(ctx context.Context, c Case, version *Version) pair {
	return e.against(ctx, c, e.newTrial(c, version, e.Head).settle(ctx), version)
}

// against has a version answer for the base.
func (e *Engine) against(ctx context.Context, c Case, head *trial, version *Version) pair {
	if e.Base == nil {
		return pair{head: head}
	}
	base := e.newTrial(c, version, e.Base)
	if head.outcome() == finding.NotReproduced && !base.hitsAtAll(ctx) {
		return pair{head: head, base: base, stoppedEarly: true}
	}
	base.settle(ctx)
	head.matchFlakiness(ctx, base)
	base.matchFlakiness(ctx, head)
	return pair{head: head, base: base}
}

// matchFlakiness makes more attempts where the other revision shows that a few misses mean little.
func (t *trial) matchFlakiness(ctx context.Context, other *trial) {
	lowestRate := math.Inf(1)
	for _, attack := range other.attacks {
		if i := t.counterpart(attack); i >= 0 && attack.flaky() && t.attacks[i].allMissed() {
			t.attacks[i].clean = flakyAttempts
			lowestRate = min(lowestRate, float64(attack.hits())/float64(len(attack.runs)))
		}
	}
	if !math.IsInf(lowestRate, 1) && t.settle(ctx).outcome() == finding.NotReproduced {
		t.confidence = 1 - math.Pow(1-lowestRate, flakyAttempts)
	}
}

func (e *Engine) result(ctx context.Context, p pair) *Result {
	result := &Result{Proof: p.head.evidence(e.Environment), Versions: []*Version{p.head.version}}
	if p.base == nil {
		return result
	}
	c := compare(&p.head.record, &p.base.record, e.doubt(p.base.version))
	result.Change, result.ChangeReason, result.Unsettled = c.change, c.reason, c.unsettled
	if !p.stoppedEarly {
		result.BaseProof, result.Versions = p.base.evidence(e.Environment), append(result.Versions, p.base.version)
	}
	if len(e.Diff.DependenciesDiffer()) > 0 {
		degrade(result.Proof, evidence.DependenciesDiffer)
	}
	if c.change == finding.Absent {
		result.ChangeReason = e.whyNoFixShown(p.base)
	}
	if c.change == finding.Fixed {
		e.verifyFix(ctx, p, result)
	}
	return result
}

// whyNoFixShown says what kept the base from showing a bug that the change may have fixed.
func (e *Engine) whyNoFixShown(base *trial) string {
	if differing := e.Diff.DependenciesDiffer(); len(differing) > 0 {
		return fmt.Sprintf("the base ran with the head's installed dependencies, and %s changed: to verify an upgrade, give the base its own with --base-dir",
			strings.Join(differing, ", "))
	}
	run, found := first(base.attacks[0].runs, func(run attempt.Result) bool { return !run.Miss() && !run.Hit() })
	switch {
	case !found:
		return ""
	case e.Base.SharesDependencies() || e.Head.SharesDependencies():
		return "no fix is shown, since the base gave no answer: " + run.Text
	}
	return "no fix is shown, since the base gave no answer: " + run.Text + "; if it lacks a dependency, install that in the --base-dir"
}

// doubt says why firing on the base may only show that the base ran the head's code.
func (e *Engine) doubt(version *Version) string {
	if differing := e.Diff.DependenciesDiffer(); len(differing) > 0 {
		return fmt.Sprintf("it fires on both, but the base ran with the head's installed dependencies and %s changed: give the base its own with --base-dir",
			strings.Join(differing, ", "))
	}
	if version.Subject == nil || !e.Base.SharesDependencies() && !e.Head.SharesDependencies() {
		return ""
	}
	for _, name := range version.Subject.Targets {
		if target, found := e.Base.Locate(name); found && target.Ignored && !target.FromRegistry {
			return fmt.Sprintf("it fires on both, but git ignores %s, so the base ran the head's copy: build it with workspace.prepare, and make its source the target", name)
		}
	}
	return ""
}

func (e *Engine) verifyFix(ctx context.Context, p pair, result *Result) {
	result.Fix = finding.FixReplayBlocked
	fixed := "it was confirmed on the base, and every attack misses on the head"
	if !p.head.benignServed() || !p.base.benignServed() {
		if len(e.FixTests) > 0 {
			degrade(result.Proof, evidence.TestsNotRun)
		}
		lead(result.Proof, finding.CodeFixed, fixed+"; no ordinary input that passes on both shows that the feature survived")
		return
	}
	if len(e.FixTests) > 0 {
		e.testsOnce.Do(func() { e.testFailure = e.Runner.RunTests(ctx, e.Head, e.FixTests) })
	}
	if e.testFailure != nil {
		if e.testFailure.Code != finding.CodeTestsFailed {
			degrade(result.Proof, evidence.TestsNotRun)
		}
		lead(result.Proof, finding.CodeTestsFailed, fixed+", but "+e.testFailure.Text)
		result.Warnings = append(result.Warnings, "the attacks miss now, but "+e.testFailure.Text)
		return
	}
	result.Fix = finding.FixVerified
	lead(result.Proof, finding.CodeFixed, fixed+", while the ordinary input is served on both")
}
