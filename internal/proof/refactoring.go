package proof

import (
	"bytes"
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"

	"proofgate/internal/attempt"
	"proofgate/internal/finding"
	"proofgate/internal/oracle"
	"proofgate/internal/repro"
)

// whyNoRefactoring is "" if the edited proof still checks what the base's did.
func whyNoRefactoring(ctx context.Context, old pair, edited *trial) string {
	if edited.version.Subject == nil {
		return "it is not a valid reproducer"
	}
	before, after := old.head.version.Subject.Reproducer, edited.version.Subject.Reproducer
	hadAttacks := len(before.Attacks) > 0
	switch {
	case !sameOracle(before, after):
		return "it has another oracle, so move the code and change the oracle in separate changes"
	case hadAttacks && !after.TakesInput():
		return "it no longer takes the base's attacks through {{INPUT}} or {{INPUT_FILE}}"
	case old.head.anyHit() && !edited.outcome().Fires():
		return "the base's attack still has its effect on the head"
	case !sendsAlike(old.head.version.Subject, edited.version.Subject) && defuses(old.base, edited):
		return "an attack that reached the base's code as it is written no longer reaches the head's that way: pass it on unchanged"
	case divertsInput(old.base, edited):
		return "on the base the input arrived at the flagged line, which now runs without it: pass it on"
	case hadAttacks && edited.outcome() == finding.NotReproduced && !edited.witnessed() && !edited.heedsInput(ctx) &&
		(old.base.outcome().Undecided() || old.base.heedsInput(ctx)):
		return "its run ends the same for every attack as for a benign input, so nothing shows that the attacks reach the code: " +
			"pass them on, print the result, and give a benign input that gets another answer"
	}
	return ""
}

// sendsAlike holds where an edit, such as another benign input, cannot change how an attack comes to the code.
func sendsAlike(a, b *attempt.Subject) bool {
	return reflect.DeepEqual(a.Reproducer.Way(), b.Reproducer.Way()) && maps.EqualFunc(a.Pins, b.Pins, bytes.Equal)
}

// sameOracle leaves out the probe's argv, which follows the code as the script does. A default may be spelt out.
func sameOracle(a, b *repro.Reproducer) bool {
	x, y := a.Oracle, b.Oracle
	bothOrNeitherProbe := (len(x.Params.Probe) == 0) == (len(y.Params.Probe) == 0)
	return bothOrNeitherProbe && x.Type == y.Type && x.Canary() == y.Canary() && x.Secret() == y.Secret() &&
		oracle.CPUThreshold(x, 0) == oracle.CPUThreshold(y, 0) &&
		reflect.DeepEqual(x.Params.Assert, y.Params.Assert) && reflect.DeepEqual(x.Params.Miss, y.Params.Miss)
}

// heedsInput reports whether some attack's run ends otherwise than the benign one or, with none, than one with a plain word.
func (t *trial) heedsInput(ctx context.Context) bool {
	t.runPlain(ctx)
	ordinary := *t.ordinary()
	return !unfinished(ordinary) && slices.ContainsFunc(t.attacks, func(attack attackRecord) bool { return attack.endsUnlike(ordinary) })
}

// defuses reports whether the edited script changes an attack that the base's handed to the code whole, or only puts
// something around it, such as quotes. It must come alone or, if the base's script too wrapped it, wrapped as then.
func defuses(base, edited *trial) bool {
	whole := func(run attempt.Result) bool { return run.Reach.Whole }
	return edited.witnessed() && slices.ContainsFunc(base.attacks, func(attack attackRecord) bool {
		i := edited.counterpart(attack)
		if i < 0 || !slices.ContainsFunc(attack.runs, whole) || !edited.attacks[i].allMissed() {
			return false
		}
		text, now := string(attack.input.Data), edited.attacks[i].runs[0].Reach.Given
		before := slices.DeleteFunc(slices.Clone(attack.runs[0].Reach.Given), func(v string) bool { return !strings.Contains(v, text) })
		asBefore := func(value string) bool {
			return value == text || !slices.Contains(before, text) && slices.Contains(before, value)
		}
		return !slices.ContainsFunc(edited.attacks[i].runs, whole) || len(before) > 0 && !slices.ContainsFunc(now, asBefore)
	})
}

// divertsInput reports whether the edited script runs the same statement with no input in it, not even the ordinary one.
func divertsInput(base, edited *trial) bool {
	arrived := func(run attempt.Result) bool { return run.Reach.Arrived }
	return edited.place.HasStatement() && edited.outcome() == finding.NotReproduced &&
		base.anyRun(arrived) && edited.placeRan() && !edited.anyRun(arrived)
}

// endsUnlike compares only what the input's own runs agree on.
func (e exercise) endsUnlike(other attempt.Result) bool {
	alike := count(e.runs, func(run attempt.Result) bool {
		return run.Exit == e.runs[0].Exit && run.LastError == e.runs[0].LastError
	})
	return alike == len(e.runs) && (other.Exit != e.runs[0].Exit || other.LastError != e.runs[0].LastError) || stdoutDiffers(e.runs, other)
}
