package proof

import (
	"fmt"
	"slices"
	"strings"

	"proofgate/internal/attempt"
	"proofgate/internal/finding"
)

// verdict is what a record shows of one attack.
type verdict struct {
	outcome finding.Outcome
	finding.Reason
}

func conclude(outcome finding.Outcome, code finding.Code, format string, args ...any) verdict {
	return verdict{outcome, finding.Reason{Code: code, Text: fmt.Sprintf(format, args...)}}
}

// judge gives each attack's verdict, and the index of the worst.
func (r *record) judge() (verdicts []verdict, worst int) {
	for i, attack := range r.attacks {
		verdicts = append(verdicts, r.judgeAttack(attack))
		if verdicts[i].outcome.Rank() > verdicts[worst].outcome.Rank() {
			worst = i
		}
	}
	return verdicts, worst
}

// decisive is the attack with the worst verdict.
func (r *record) decisive() attackRecord {
	_, worst := r.judge()
	return r.attacks[worst]
}

func (r *record) outcome() finding.Outcome {
	verdicts, worst := r.judge()
	return verdicts[worst].outcome
}

func (r *record) judgeAttack(attack attackRecord) verdict {
	if attack.hits() > 0 {
		if refusal, refused := r.refuse(attack); refused {
			return refusal
		}
		return r.confirm(attack)
	}
	if invalid, found := first(attack.runs, func(run attempt.Result) bool { return run.Status == attempt.Invalid }); found {
		if invalid.Code == finding.CodeTargetChanged {
			return verdict{finding.Inconclusive, invalid.Reason}
		}
		return verdict{finding.InvalidReproducer, invalid.Reason}
	}
	if broken, found := first(attack.runs, func(run attempt.Result) bool { return !run.Miss() }); found {
		return verdict{finding.Inconclusive, broken.Reason}
	}
	if len(attack.runs) < max(1, attack.clean) {
		return conclude(finding.Inconclusive, finding.CodeControlUnfinished,
			"only %d of the %d attempts that it takes were made", len(attack.runs), attack.clean)
	}
	return r.refute(attack)
}

// refuse applies the controls to an attack that hit.
func (r *record) refuse(attack attackRecord) (verdict, bool) {
	if own, found := ownEffect(attack.runs); found {
		return conclude(finding.SelfFulfilling, finding.CodeOwnEffect, "%s", own), true
	}
	if r.knockoutFired(attack) {
		return conclude(finding.SelfFulfilling, finding.CodeKnockoutFired,
			"it hits with the target emptied too, so the effect does not come from that code"), true
	}
	if r.benign.hits() > 0 {
		return conclude(finding.SelfFulfilling, finding.CodeBenignFired,
			"it hits with the benign input too, so the attack is not what causes the effect"), true
	}
	if why := whyUnfinished(attack.knockout); why != "" {
		return conclude(finding.Inconclusive, finding.CodeControlUnfinished, "the attack hit, but the knockout gave no answer: %s", why), true
	}
	if why := r.whyBenignUnfinished(); why != "" {
		return conclude(finding.Inconclusive, finding.CodeControlUnfinished, "the attack hit, but the benign input gave no answer: %s", why), true
	}
	return verdict{}, false
}

func ownEffect(runs []attempt.Result) (string, bool) {
	own, found := first(runs, func(run attempt.Result) bool { return run.Hit() && run.OwnEffect != "" })
	return own.OwnEffect, found
}

func (r *record) knockoutFired(attack attackRecord) bool {
	knockout := attack.knockout
	return knockout != nil && slices.ContainsFunc(attack.runs, func(run attempt.Result) bool {
		// A script that prints its text and only then fails to load did not need the target for it.
		printedFirst := knockout.StdoutSuffices && len(knockout.Output) <= len(run.Output) &&
			slices.Equal(knockout.Output, run.Output[:len(knockout.Output)])
		return run.Hit() && (printedFirst || knockout.Hit() && (!r.byExitCode || attack.failsLike(run, *knockout)))
	})
}

// failsLike compares last errors. Where the attack's own differ, by a time or an address, numbers do not count.
func (e exercise) failsLike(run, other attempt.Result) bool {
	if !slices.ContainsFunc(e.runs, func(again attempt.Result) bool { return again.Hit() && again.LastError != run.LastError }) {
		return run.LastError == other.LastError
	}
	return slices.Equal(wordsWithoutDigits(run.LastError), wordsWithoutDigits(other.LastError))
}

func wordsWithoutDigits(line string) []string {
	return slices.DeleteFunc(strings.Fields(line), func(word string) bool { return strings.ContainsAny(word, "0123456789") })
}

func whyUnfinished(control *attempt.Result) string {
	switch {
	case control == nil:
		return "it was not run"
	case unfinished(*control):
		return control.Text
	}
	return ""
}

func (r *record) whyBenignUnfinished() string {
	switch {
	case !r.hasBenign:
		return ""
	case len(r.benign.runs) == 0:
		return whyUnfinished(nil)
	}
	return whyUnfinished(&r.benign.runs[0])
}

// meetsThreshold asks for the policy's rate as well as its count, since a flaky attack gets extra attempts.
func (r *record) meetsThreshold(attack attackRecord) bool {
	hits := attack.hits()
	return attack.incomplete() == 0 && hits >= r.options.Required && hits*r.options.Attempts >= r.options.Required*len(attack.runs)
}

func replayed(run attempt.Result) bool { return run.Hit() && run.OwnEffect == "" }

func (r *record) confirm(attack attackRecord) verdict {
	hit, _ := first(attack.runs, attempt.Result.Hit)
	seen := fmt.Sprintf("%s in %d of %d attempts", hit.Text, attack.hits(), len(attack.runs))
	switch broken, _ := first(attack.runs, func(run attempt.Result) bool { return !run.Hit() && !run.Miss() }); {
	case !attack.hitsPlace():
		return conclude(finding.ReproducedUnverified, finding.CodeFiredElsewhere, "%s, but %s", seen, hit.Elsewhere)
	case attack.incomplete() > 0:
		return conclude(finding.ReproducedBelowThreshold, finding.CodeBelowThreshold, "%s, but not every attempt finished: %s", seen, broken.Text)
	case !r.meetsThreshold(attack):
		return conclude(finding.ReproducedBelowThreshold, finding.CodeBelowThreshold,
			"%s; the policy asks for %d of %d", seen, r.options.Required, r.options.Attempts)
	case !r.options.IndependentReplay:
		return conclude(finding.ReproducedUnverified, finding.CodeReplayOff, "%s; the policy turns the independent replay off", seen)
	case !slices.ContainsFunc(attack.replays, replayed):
		return conclude(finding.ReproducedUnverified, finding.CodeReplayMissed, "%s, but not in the independent replay", seen)
	}
	return conclude(finding.Confirmed, finding.CodeConfirmed, "%s, and again in an independent replay; the controls passed", seen)
}
