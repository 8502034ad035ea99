package proof

import (
	"fmt"
	"slices"

	"proofgate/internal/attempt"
	"proofgate/internal/finding"
)

// refute asks, of an attack that always missed, whether the miss shows anything.
func (r *record) refute(attack attackRecord) verdict {
	for _, doubt := range []func(attackRecord) (verdict, bool){r.whyNotSound, r.whyWeak, r.whyNotReached} {
		if why, doubted := doubt(attack); doubted {
			return why
		}
	}
	if r.objection != nil {
		return verdict{finding.Inconclusive, *r.objection}
	}
	miss, _ := first(attack.runs, attempt.Result.Miss)
	return conclude(finding.NotReproduced, finding.CodeNotReproduced,
		"%s; all %d attempts missed, and the code was exercised", miss.Text, len(attack.runs))
}

func inconclusive(code finding.Code, format string, args ...any) (verdict, bool) {
	return conclude(finding.Inconclusive, code, format, args...), true
}

// whyNotSound asks for one run that shows the reproducer working: the benign input's, or else the attack's own.
func (r *record) whyNotSound(attack attackRecord) (verdict, bool) {
	if !r.hasBenign {
		failed, found := first(attack.runs, func(run attempt.Result) bool { return run.Exit.Code != 0 })
		if !found || r.base.confirmed(attack) && r.witnessed() && failed.Reach.FunctionRan {
			return verdict{}, false
		}
		return inconclusive(finding.CodeAttemptFailed,
			"the run exited %d%s, and with no benign input a rejected attack cannot be told from a broken script",
			failed.Exit.Code, inBrackets(failed.LastError))
	}
	if why := r.whyBenignUnfinished(); why != "" {
		return inconclusive(finding.CodeControlUnfinished, "the attack missed, but the benign input gave no answer: %s", why)
	}
	// Code that wraps a program fails for any input where that is not installed, on the base too.
	if r.benignServed() || r.public != nil || r.base.failsAfterPlace && r.failsAfterPlace() {
		return verdict{}, false
	}
	why := r.whyNotServed()
	if r.localBenign {
		why += "; if a fix allows only some hosts, give benign one of those in a change before it"
	}
	return inconclusive(finding.CodeBenignNotServed, "the attack missed, but the benign input failed too: %s", why)
}

// whyWeak finds what the attack's own runs showed against their miss.
func (r *record) whyWeak(attack attackRecord) (verdict, bool) {
	if weak, found := first(attack.runs, func(run attempt.Result) bool { return run.Weak != nil }); found && !r.base.confirmed(attack) {
		return verdict{finding.Inconclusive, *weak.Weak}, true
	}
	leftWork := func(run attempt.Result) bool { return run.LeftWork }
	if slices.ContainsFunc(attack.runs, leftWork) && !slices.ContainsFunc(r.benign.runs, leftWork) {
		return inconclusive(finding.CodeStillAtWork, "a process that the attack started was still running when proof.timeout ended")
	}
	if r.waits(attack.exercise) {
		return inconclusive(finding.CodeStillAtWork, "the code put work off, in a timer or a thread, and the run ended before it")
	}
	fake, found := first(attack.runs, func(run attempt.Result) bool { return run.FakeSink != "" })
	if found && !r.acted() && !r.base.vouchesFor(attack) {
		return inconclusive(finding.CodeStoodIn,
			"the attack went to the %s that the script passed in, and no input came to a real sink", fake.FakeSink)
	}
	if missing := r.missingOnlyUnder(attack); missing != "" {
		return inconclusive(finding.CodeCouldNotLoad,
			"the attack missed, but its run could not load %s, and no benign input shows that the code does without it", missing)
	}
	return verdict{}, false
}

// missingOnlyUnder names a module that an attack's run looked for in vain. One that the benign input's lacks too is optional.
func (r *record) missingOnlyUnder(attack attackRecord) string {
	var missing []string
	for _, run := range attack.runs {
		missing = append(missing, run.MissingModules...)
	}
	for _, run := range r.benign.runs {
		missing = slices.DeleteFunc(missing, func(name string) bool { return slices.Contains(run.MissingModules, name) })
	}
	if len(missing) == 0 {
		return ""
	}
	return slices.Min(missing)
}

// whyNotReached goes by the witness, and by the knockout where there is none.
func (r *record) whyNotReached(attack attackRecord) (verdict, bool) {
	if !r.witnessed() {
		return r.whyNotExercised(attack)
	}
	// A fix may put a guard in front of the statement.
	fixable := len(r.base.attacks) > 0
	// Or it may stand in a caller, where only the attack ever came to the function.
	turnedAway := r.base.confirmed(attack) && r.base.benignPassedBy && r.benignServed() && r.entered(attack)
	if !turnedAway && !r.anyRun(func(run attempt.Result) bool { return run.Reach.Ran || fixable && run.Reach.FunctionRan }) {
		return inconclusive(finding.CodeNotExercised, "no input ran %s: %s", r.place, r.reach(attack).Summary)
	}
	if call := r.idleSink(fixable); call != "" {
		return inconclusive(finding.CodeNotExercised, "no input got as far as the call of %s from %s", call, r.place)
	}
	if field := r.unsentUnder(attack); field != "" {
		return inconclusive(finding.CodeNotEntered, "%s uses the field %q, which the reproducer never gives: put the attack there", r.place, field)
	}
	if r.base.vouchesFor(attack) {
		return verdict{}, false
	}
	if !r.entered(attack) {
		return inconclusive(finding.CodeNotEntered, "the attack missed, but it was never passed into the repository's code")
	}
	if constant := r.constantUnder(attack); constant != "" {
		return inconclusive(finding.CodeNotEntered,
			"the script gives %s the constant %q, and the attack only to other code", r.place, finding.Clip(constant, 60))
	}
	return verdict{}, false
}

func (r *record) whyNotExercised(attack attackRecord) (verdict, bool) {
	shown, whose := attack.exercise, "the attack's run"
	if r.hasBenign {
		shown, whose = r.benign, "the benign input's run"
	}
	if why := whyUnfinished(shown.knockout); why != "" {
		return inconclusive(finding.CodeControlUnfinished, "the attack missed, but the knockout gave no answer: %s", why)
	}
	if shown.endsDifferently() {
		return verdict{}, false
	}
	if why := whyUnfinished(shown.rerun); why != "" && shown.needsRerun() {
		return inconclusive(finding.CodeControlUnfinished,
			"the attack missed, but a second run to compare with the knockout gave no answer: %s", why)
	}
	return inconclusive(finding.CodeNotExercised, "%s ends the same with the target emptied, so nothing shows that it reaches the code", whose)
}

func (r *record) whyNotServed() string {
	switch run := r.benign.runs[0]; {
	case run.Hit():
		return "it set the oracle off"
	case !run.Miss():
		return run.Text
	case run.Exit.Code != 0 && r.byRequests:
		return run.LastError
	case run.Exit.Code != 0:
		return fmt.Sprintf("it exited %d%s", run.Exit.Code, inBrackets(run.LastError))
	case r.byRequests && run.Reach.Seen && !run.Reach.Ran:
		return "it did not run " + r.place.String()
	}
	return "its output lacks the text that benign names"
}

func inBrackets(text string) string {
	if text == "" {
		return ""
	}
	return " (" + text + ")"
}
