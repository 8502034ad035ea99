package proof

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"proofgate/internal/attempt"
	"proofgate/internal/finding"
)

// comparison is how the head differs from the base for one proof.
type comparison struct {
	change finding.Change
	// reason explains the change, where the word alone would mislead.
	reason string
	// unsettled is set when an attack is undecided on the head and the base does not excuse it.
	unsettled string
}

// compare judges attack by attack. doubt says why the base may have run the head's code, if it may.
func compare(head, base *record, doubt string) comparison {
	onHead, worst := head.judge()
	onBase, worstOnBase := base.judge()
	switch now, before := onHead[worst], onBase[worstOnBase]; {
	case now.outcome == finding.NotReproduced && before.outcome == finding.Confirmed:
		return comparison{change: finding.Fixed}
	case now.outcome == finding.NotReproduced && before.outcome.Fires():
		return comparison{change: finding.Unknown, reason: "it worked on the base, but was not confirmed there"}
	case now.outcome == finding.NotReproduced && before.outcome.Undecided() && !base.lacksCode():
		return comparison{change: finding.Unknown, reason: "no fix is shown, since the base gave no answer: " + before.Text}
	case now.outcome == finding.NotReproduced:
		return comparison{change: finding.Absent}
	case !now.outcome.Fires():
		return comparison{change: finding.Unknown, reason: "the proof is undecided on the head"}
	case base.lacksCode():
		return comparison{change: finding.Introduced}
	}
	result := comparison{change: finding.Preexisting}
	for i, attack := range head.attacks {
		before := conclude(finding.NotRun, finding.CodeUnarmed, "the base's version of the proof has no such attack")
		j := base.counterpart(attack)
		if j >= 0 {
			before = onBase[j]
		}
		switch now := onHead[i]; {
		case before.outcome.Fires() && now.outcome.Fires():
			if why := whyAnotherBug(head, base, attack, base.attacks[j]); why != "" {
				return comparison{change: finding.Introduced, reason: why}
			}
			if opensToStrangers(base, head, base.attacks[j], attack) && result.change == finding.Preexisting {
				result.reason = "the change puts it behind the login, and any user can still do it"
			}
		case before.outcome.Fires():
		case now.outcome.Fires() && (before.outcome == finding.NotReproduced || j >= 0 && base.wentAround(base.attacks[j], before)):
			return comparison{change: finding.Introduced}
		case now.outcome.Fires():
			result.change, result.reason = finding.Unknown, "it works on the head, and the base gave no answer: "+before.Text
		case now.outcome.Undecided() && !missesAlike(now, before):
			result.unsettled = now.Text
		}
	}
	if result.change == finding.Preexisting && doubt != "" {
		result.change, result.reason = finding.Unknown, doubt
	}
	return result
}

// lacksCode reports whether the revision is without the file, the function or the route, and so without the bug.
func (r *record) lacksCode() bool {
	answered := !r.anyRun(func(run attempt.Result) bool { return !run.Miss() })
	noRoute := r.byRequests && answered && !r.anyRun(func(run attempt.Result) bool { return run.Reach.FunctionRan }) && r.witnessed()
	return r.lacksTarget() || noRoute || r.gone && !r.anyHit() && !r.hostFailed()
}

// wentAround reports whether an attack entered code that works, and missed because that did not come to the place.
func (r *record) wentAround(attack attackRecord, v verdict) bool {
	return v.Code == finding.CodeNotExercised && r.witnessed() && r.benignServed() && r.entered(attack)
}

// missesAlike reports whether an attack ran to its end without effect on both revisions, and is undecided for one flaw of the reproducer.
func missesAlike(now, before verdict) bool {
	return now.Code == before.Code && slices.Contains([]finding.Code{
		finding.CodeUnarmed, finding.CodeAttemptFailed, finding.CodeNotEntered, finding.CodeRanAsCode, finding.CodeSecretRead,
	}, now.Code)
}

// whyAnotherBug is "" if an attack that fires on both revisions does the same thing there.
func whyAnotherBug(head, base *record, now, before attackRecord) string {
	hit, _ := first(now.runs, attempt.Result.Hit)
	old, _ := first(before.runs, attempt.Result.Hit)
	switch {
	case opensToStrangers(head, base, now, before):
		return "on the base it took a login, and the change opens it to strangers"
	case hit.Reach.Seen && old.Elsewhere != "" && hit.Elsewhere == "" && !sameFunction(head, base, hit, old):
		return "on the base, " + old.Elsewhere
	case hit.Elsewhere != "" && old.Reach.Seen && !sameFunction(head, base, hit, old):
		return "on the head, " + hit.Elsewhere
	case head.byCrash && (crashKind(hit.Call) != crashKind(old.Call) || !sameFunction(head, base, hit, old)):
		return fmt.Sprintf("the base crashes otherwise: %s in %s", crashKind(old.Call), innermost(old).Function)
	}
	return ""
}

func innermost(run attempt.Result) finding.Frame {
	if i := slices.IndexFunc(run.Stack, func(frame finding.Frame) bool { return frame.Owner == finding.OwnerRepository }); i >= 0 {
		return run.Stack[i]
	}
	return finding.Frame{}
}

// sameFunction takes the place's function for one, whatever the change has named it.
func sameFunction(head, base *record, hit, old attempt.Result) bool {
	now, before := innermost(hit), innermost(old)
	in := func(place finding.Place, frame finding.Frame) bool {
		return place.File == frame.File && place.Lines.Holds(frame.Line)
	}
	// The line may have gone into a helper, and then crashes to the letter as it did.
	inHelper := head.byCrash && hit.Call == old.Call && !head.place.HasStatement() &&
		slices.ContainsFunc(hit.Stack, func(frame finding.Frame) bool { return in(head.place, frame) })
	return sameName(now, before) || (inHelper || in(head.place, now)) && in(base.place, before)
}

// sameName takes a Go closure for the function around it. Code that moved to another file may have another package or class.
func sameName(a, b finding.Frame) bool {
	closure := regexp.MustCompile(`(\.func\d+)(\.\d+|\.func\d+)*$`)
	x, y := closure.ReplaceAllString(a.Function, ""), closure.ReplaceAllString(b.Function, "")
	last := func(name string) string { return name[strings.LastIndex(name, ".")+1:] }
	return x == y || a.File != b.File && last(x) == last(y)
}

// crashKind is a report's headline without its addresses, sizes and places.
func crashKind(headline string) string {
	if _, after, found := strings.Cut(headline, "runtime error: "); found {
		headline = after
	}
	words := strings.Fields(headline)
	if end := slices.IndexFunc(words, func(word string) bool { return word == "on" || strings.ContainsAny(word, "0123456789'\"(/") }); end > 0 {
		words = words[:end]
	}
	const most = 3
	return strings.Join(words[:min(len(words), most)], " ")
}
