package proof_test

import (
	"context"
	"math"
	"slices"
	"sync"
	"testing"

	"proofgate/internal/attempt"
	"proofgate/internal/finding"
	"proofgate/internal/proof"
	"proofgate/internal/repro"
	"proofgate/internal/testkit"
	"proofgate/internal/workspace"
)

// scripted answers the nth attack on a revision from a function, since a real bug cannot be flaky on cue.
type scripted struct {
	proof.Runner
	mutex sync.Mutex
	made  map[*workspace.Revision]int
	hits  map[*workspace.Revision]func(n int) bool
}

func (s *scripted) Run(_ context.Context, job attempt.Job) attempt.Result {
	if job.Knockout {
		return noLoad
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.made[job.Revision]++; s.hits[job.Revision](s.made[job.Revision]) {
		return hit
	}
	return miss
}

func (s *scripted) Build(context.Context, attempt.Job) {}

func prove(t *testing.T, required int, forced bool, onHead, onBase func(n int) bool) (*proof.Result, int) {
	ctx, dir := t.Context(), t.TempDir()
	testkit.Commit(t, dir)
	repo := must(workspace.Open(ctx, dir, t.TempDir()))
	head := must(repo.Head(ctx, nil))
	runner := &scripted{made: map[*workspace.Revision]int{}, hits: map[*workspace.Revision]func(int) bool{head: onHead}}
	engine := &proof.Engine{Runner: runner, Options: proof.Options{Attempts: 3, Required: required, IndependentReplay: true}, Head: head}
	if onBase != nil {
		engine.Base = must(repo.Commit(ctx, "HEAD", head))
		engine.Diff, runner.hits[engine.Base] = must(workspace.Compare(ctx, engine.Base, head)), onBase
	}
	version := &proof.Version{Subject: &attempt.Subject{Reproducer: &repro.Reproducer{}}}
	result, _ := engine.Prove(ctx, proof.Case{Head: version, Forced: forced})
	return result, runner.made[engine.Base]
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestFlakyBugs(t *testing.T) {
	never, always := func(int) bool { return false }, func(int) bool { return true }
	only := func(hit int) func(int) bool { return func(n int) bool { return n == hit } }
	everyThird := func(n int) bool { return n%3 == 0 }
	reasons := map[string]finding.Code{
		"one hit of three": finding.CodeBelowThreshold, "the replay misses": finding.CodeReplayMissed, "a flaky bug is fixed": finding.CodeFlaky,
	}
	for name, c := range map[string]struct {
		required       int
		forced         bool
		onHead, onBase func(int) bool
		outcome        finding.Outcome
		change         finding.Change
		onHeadRuns     int
		onBaseRuns     int
	}{
		"one hit of three":              {3, false, everyThird, nil, finding.ReproducedBelowThreshold, "", 3, 0},
		"the replay gets as many tries": {1, false, everyThird, nil, finding.Confirmed, "", 3, 0},
		"the replay misses":             {1, false, only(1), nil, finding.ReproducedUnverified, "", 3, 0},
		"a forced class needs ten":      {3, true, never, nil, finding.NotReproduced, "", 10, 0},
		"and shows a rare bug":          {1, true, only(9), nil, finding.ReproducedBelowThreshold, "", 10, 0},
		"a clean base stops early":      {3, false, never, never, finding.NotReproduced, finding.Absent, 3, 1},
		"a steady bug is fixed":         {3, false, never, always, finding.NotReproduced, finding.Fixed, 3, 4},
		"a flaky bug is fixed":          {1, false, never, everyThird, finding.NotReproduced, finding.Fixed, 30, 6},
		"a flaky bug only got rarer":    {1, false, only(20), everyThird, finding.ReproducedBelowThreshold, finding.Preexisting, 30, 6},
		"a flaky bug is new":            {3, false, everyThird, never, finding.ReproducedBelowThreshold, finding.Introduced, 3, 30},
		"a flaky bug was there":         {3, false, everyThird, only(20), finding.ReproducedBelowThreshold, finding.Preexisting, 3, 30},
	} {
		t.Run(name, func(t *testing.T) {
			got, onBase := prove(t, c.required, c.forced, c.onHead, c.onBase)
			if got.Proof.Outcome != c.outcome || got.Change != c.change || got.Proof.Attempts.Run != c.onHeadRuns || onBase != c.onBaseRuns {
				t.Errorf("got %s, %q, with %d runs on the head and %d on the base", got.Proof.Outcome, got.Change, got.Proof.Attempts.Run, onBase)
			}
			if code := reasons[name]; code != "" && !slices.Contains(got.Proof.ReasonCodes, string(code)) {
				t.Errorf("the reasons are %v, without %s", got.Proof.ReasonCodes, code)
			}
			if c.change == finding.Fixed && c.onHeadRuns == 30 && math.Abs(got.Proof.Attempts.Confidence-(1-math.Pow(2.0/3, 30))) > 1e-12 {
				t.Errorf("confidence is %v", got.Proof.Attempts.Confidence)
			}
		})
	}
}
