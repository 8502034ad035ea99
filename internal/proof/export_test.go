package proof

import (
	"proofgate/internal/attempt"
	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/repro"
)

// Runs is a revision's record in a form that tests of the whole decision can make.
type Runs struct {
	Attacks                []AttackRuns
	Benign, BenignKnockout *attempt.Result
}

// AttackRuns is one attack's part of Runs.
type AttackRuns struct {
	Attempts, Replays []attempt.Result
	Knockout          attempt.Result
}

func (r Runs) record(options Options) *record {
	made := &record{options: options, hasBenign: r.Benign != nil}
	if r.Benign != nil {
		made.benign = exercise{runs: []attempt.Result{*r.Benign}, knockout: r.BenignKnockout}
	}
	for i, attack := range r.Attacks {
		made.attacks = append(made.attacks, attackRecord{
			input: repro.Input{Data: []byte{byte(i)}}, clean: options.Attempts, replays: attack.Replays,
			exercise: exercise{runs: attack.Attempts, knockout: &attack.Knockout},
		})
	}
	return made
}

// ResultOf judges records as the engine does, without running anything.
func ResultOf(options Options, head Runs, base *Runs) *Result {
	onHead := head.record(options)
	verdicts, worst := onHead.judge()
	result := &Result{Proof: &evidence.Proof{Outcome: verdicts[worst].outcome}}
	lead(result.Proof, verdicts[worst].Code, verdicts[worst].Text)
	if base != nil {
		c := compare(onHead, base.record(options), "")
		result.Change, result.Unsettled = c.change, c.unsettled
		if c.change == finding.Fixed {
			result.Fix = finding.FixReplayBlocked
		}
	}
	return result
}
