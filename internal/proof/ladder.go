package proof

import (
	"cmp"
	"fmt"
	"slices"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
)

// Assess gives a finding the worst of its proofs' results.
func Assess(f finding.Finding, results []*Result) evidence.Assessment {
	a := evidence.Assessment{Finding: f, OriginalSeverity: f.Severity}
	worst := &Result{Proof: notRun()}
	if len(results) > 0 {
		worst = slices.MaxFunc(results, func(x, y *Result) int { return slices.Compare(x.weight(), y.weight()) })
	}
	a.Proof, a.BaseProof, a.Change, a.ChangeReason = worst.Proof, worst.BaseProof, worst.Change, worst.ChangeReason
	a.Access = worst.Proof.Access
	a.Retired, a.Unsettled = worst.Retired || worst.Superseded, worst.Unsettled
	for _, other := range results {
		if other == worst {
			continue
		}
		a.OtherProofs = append(a.OtherProofs, other.Proof)
		a.Unsettled = cmp.Or(a.Unsettled, other.Unsettled)
		if other.counts() && other.Proof.Outcome.Undecided() {
			a.Unsettled = cmp.Or(a.Unsettled, other.Proof.Path+": "+other.Proof.Reasons[0])
		}
	}
	outcome := worst.Proof.Outcome
	// A new bug goes before an old one, and does not undo the old one's confirmation.
	confirmed := slices.IndexFunc(results, func(r *Result) bool { return r.counts() && r.Proof.Outcome == finding.Confirmed })
	if confirmed >= 0 && outcome != finding.Confirmed {
		outcome, a.Proof = finding.Confirmed, besideConfirmed(*worst.Proof, results[confirmed].Proof)
	}
	a.Ladder = climb(f.Corroborated, outcome, worst.Fix)
	a.State = a.Ladder[len(a.Ladder)-1]
	a.Verdict, a.Tier = verdictOf(outcome), tierOf(a.State, f.Corroborated)
	return a
}

// besideConfirmed has the proof that is shown say first which other one earned the verdict.
func besideConfirmed(shown evidence.Proof, confirmed *evidence.Proof) *evidence.Proof {
	shown.Reasons, shown.ReasonCodes = slices.Clone(shown.Reasons), slices.Clone(shown.ReasonCodes)
	name := func(p *evidence.Proof) string {
		if p.Origin == evidence.OriginBase {
			return "the base's version of " + p.Path
		}
		return p.Path
	}
	lead(&shown, finding.CodeConfirmed,
		fmt.Sprintf("%s confirms it: %s; the attack of %s works too", name(confirmed), confirmed.Reasons[0], name(&shown)))
	return &shown
}

func notRun() *evidence.Proof {
	p := &evidence.Proof{Outcome: finding.NotRun, Completeness: evidence.Incomplete, Degradation: []evidence.Degradation{}}
	lead(p, finding.CodeNoReproducer, "it has no reproducer, so nothing was run")
	return p
}

func (r *Result) counts() bool { return !r.Retired && !r.Superseded }

// isNew reports whether the result fires, and the base does not excuse that.
func (r *Result) isNew() bool { return r.Proof.Outcome.Fires() && r.Change != finding.Preexisting }

// weight orders results by what they mean for the gate. Among clean ones, a fix says the most.
func (r *Result) weight() []int {
	return []int{
		boolWeight(r.counts()), boolWeight(r.isNew()), r.Proof.Outcome.Rank(), boolWeight(r.Change == finding.Introduced),
		boolWeight(r.Proof.Origin != evidence.OriginPullRequest), r.Fix.Rank(),
	}
}

func boolWeight(b bool) int {
	if b {
		return 1
	}
	return 0
}

// climb takes each rung only from the one below it. Corroboration alone may be skipped.
func climb(corroborated bool, outcome finding.Outcome, fix finding.State) []finding.State {
	ladder := []finding.State{finding.Candidate}
	if corroborated {
		ladder = append(ladder, finding.StaticallyCorroborated)
	}
	// A fix was confirmed on the base, which earned the rungs below it.
	fixed := outcome == finding.NotReproduced && fix != ""
	for _, rung := range []struct {
		state  finding.State
		earned bool
	}{
		{finding.ReproducerGenerated, outcome != finding.NotRun && outcome != finding.InvalidReproducer},
		{finding.Reproduced, outcome.Fires() || fixed},
		{finding.ExploitConfirmed, outcome == finding.Confirmed || fixed},
		{finding.FixReplayBlocked, fixed},
		{finding.FixVerified, fix == finding.FixVerified},
	} {
		if !rung.earned {
			break
		}
		ladder = append(ladder, rung.state)
	}
	return ladder
}

func verdictOf(outcome finding.Outcome) finding.Verdict {
	switch outcome {
	case finding.Confirmed:
		return finding.Verified
	case finding.NotReproduced:
		return finding.Refuted
	}
	return finding.Unverified
}

func tierOf(state finding.State, corroborated bool) finding.Tier {
	switch {
	case state.Rank() >= finding.ExploitConfirmed.Rank():
		return finding.ExecutionProven
	case corroborated:
		return finding.TaintProven
	}
	return finding.Unproven
}
