package proof_test

import (
	"flag"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"proofgate/internal/attempt"
	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/oracle"
	"proofgate/internal/policy"
	"proofgate/internal/proof"
)

func TestMain(m *testing.M) {
	// Set before the command line is parsed, which can still ask for another seed or more checks.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "3000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

func completed(answer oracle.Answer, code finding.Code, exitCode int) attempt.Result {
	return attempt.Result{
		Status: attempt.Completed, Exit: oracle.Exit{Ended: true, Code: exitCode}, Served: exitCode == 0,
		Judgement: oracle.Judgement{Answer: answer, Reason: finding.Reason{Code: code, Text: fmt.Sprint(code, exitCode)}},
	}
}

var (
	hit      = completed(oracle.Fired, finding.CodeEffectSeen, 0)
	miss     = completed(oracle.NotFired, finding.CodeNoEffect, 0)
	rejected = completed(oracle.NotFired, finding.CodeNoEffect, 1)
	noLoad   = completed(oracle.Inconclusive, finding.CodeCouldNotLoad, 1)
	// lost are the ways in which any run, a control too, can fail to finish.
	lost = []attempt.Result{
		completed(oracle.Inconclusive, finding.CodeTimedOut, -1),
		completed(oracle.Inconclusive, finding.CodeLimitHit, -1),
		attempt.Stopped(attempt.Error, finding.CodeSandboxError, "lost"),
		attempt.Stopped(attempt.Error, finding.CodeCancelled, "cancelled"),
		attempt.Stopped(attempt.Unsupported, finding.CodeUnsupported, "unsupported"),
	}
)

type scenario struct {
	options proof.Options
	head    proof.Runs
	base    *proof.Runs
}

// mostly draws the usual result often, so that confirmations and refutations are common.
func mostly(t *rapid.T, usual attempt.Result) attempt.Result {
	if rapid.IntRange(0, 9).Draw(t, "usual") < 8 {
		return usual
	}
	return rapid.SampledFrom(slices.Concat([]attempt.Result{hit, miss, rejected, noLoad}, lost)).Draw(t, "result")
}

func drawScenario(t *rapid.T) scenario {
	s := scenario{options: proof.Options{Attempts: rapid.IntRange(1, 4).Draw(t, "attempts"), IndependentReplay: rapid.IntRange(0, 5).Draw(t, "replay") < 5}}
	s.options.Required = rapid.IntRange(1, s.options.Attempts).Draw(t, "required")
	attacks, hasBenign := rapid.IntRange(1, 3).Draw(t, "attacks"), rapid.Bool().Draw(t, "benign")
	drawRuns := func() (runs proof.Runs) {
		if hasBenign {
			runs.Benign, runs.BenignKnockout = new(mostly(t, miss)), new(mostly(t, noLoad))
		}
		for range attacks {
			usual := rapid.SampledFrom([]attempt.Result{hit, miss}).Draw(t, "code")
			attack := proof.AttackRuns{Knockout: mostly(t, noLoad), Replays: []attempt.Result{mostly(t, usual)}}
			for range s.options.Attempts {
				attack.Attempts = append(attack.Attempts, mostly(t, usual))
			}
			runs.Attacks = append(runs.Attacks, attack)
		}
		return runs
	}
	if s.head = drawRuns(); rapid.Bool().Draw(t, "base") {
		s.base = new(drawRuns())
	}
	return s
}

func (s scenario) decide() (evidence.Assessment, evidence.Result) {
	a := proof.Assess(finding.Finding{ID: "f", Severity: finding.High}, []*proof.Result{proof.ResultOf(s.options, s.head, s.base)})
	return a, policy.Default().Decide(policy.Facts{Findings: []evidence.Assessment{a}}).Result
}

func (s *scenario) revisions() []*proof.Runs {
	if s.base == nil {
		return []*proof.Runs{&s.head}
	}
	return []*proof.Runs{&s.head, s.base}
}

func (s *scenario) everyRun() (all []*attempt.Result) {
	for _, runs := range s.revisions() {
		if runs.Benign != nil {
			all = append(all, runs.Benign, runs.BenignKnockout)
		}
		for i := range runs.Attacks {
			attack := &runs.Attacks[i]
			all = append(all, &attack.Knockout, &attack.Replays[0])
			for j := range attack.Attempts {
				all = append(all, &attack.Attempts[j])
			}
		}
	}
	return all
}

func TestAnIncompleteRunNeverRaisesAStateOrOpensTheGate(t *testing.T) {
	states := map[finding.State]bool{}
	rapid.Check(t, func(t *rapid.T) {
		s := drawScenario(t)
		before, gateBefore := s.decide()
		states[before.State] = true
		for _, run := range s.everyRun() {
			kept := *run
			*run = rapid.SampledFrom(lost).Draw(t, "lost")
			after, gateAfter := s.decide()
			if after.State.Rank() > before.State.Rank() || gateAfter == evidence.ResultPass && gateBefore != evidence.ResultPass {
				t.Fatalf("%s, %s became %s, %s", before.State, gateBefore, after.State, gateAfter)
			}
			*run = kept
		}
	})
	for _, state := range []finding.State{finding.ReproducerGenerated, finding.Reproduced, finding.ExploitConfirmed, finding.FixReplayBlocked} {
		if !states[state] {
			t.Errorf("no scenario reached %s", state)
		}
	}
}

func TestNoRungIsSkipped(t *testing.T) {
	rungs := slices.DeleteFunc(finding.Ladder(), func(state finding.State) bool { return state == finding.StaticallyCorroborated })
	rapid.Check(t, func(t *rapid.T) {
		a, _ := drawScenario(t).decide()
		if !slices.Equal(a.Ladder, rungs[:len(a.Ladder)]) || a.Ladder[len(a.Ladder)-1] != a.State {
			t.Fatalf("state %s by way of %v", a.State, a.Ladder)
		}
		if (a.Verdict == finding.Verified) != (a.State == finding.ExploitConfirmed) {
			t.Fatalf("verdict %s in state %s", a.Verdict, a.State)
		}
	})
}

func TestTheOrderOfAttemptsChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawScenario(t)
		before, gateBefore := s.decide()
		for _, runs := range s.revisions() {
			for i, attack := range runs.Attacks {
				runs.Attacks[i].Attempts = rapid.Permutation(attack.Attempts).Draw(t, "order")
			}
		}
		if after, gateAfter := s.decide(); !reflect.DeepEqual(before, after) || gateBefore != gateAfter {
			t.Fatalf("%+v became %+v", before.Proof, after.Proof)
		}
	})
}
