package proof

import (
	"cmp"
	"fmt"
	"slices"

	"proofgate/internal/attempt"
	"proofgate/internal/evidence"
)

// witnessed reports whether the witness saw the place, so that reach needs no knockout.
func (r *record) witnessed() bool {
	return r.anyRun(func(run attempt.Result) bool { return run.Reach.Seen })
}

func (r *record) placeRan() bool {
	return r.anyRun(func(run attempt.Result) bool { return run.Reach.Ran })
}

// acted reports whether some input came to a real sink, so that the way there is known to be whole.
func (r *record) acted() bool {
	return r.anyRun(func(run attempt.Result) bool { return run.Reach.Acted })
}

// idleSink names a call in the place that no input made. One elsewhere in the function counts if the benign input
// should have come to it, and a fix has not put it out of the way.
func (r *record) idleSink(fixable bool) string {
	idle := r.attacks[0].runs[0].Idle
	switch {
	case r.anyRun(func(run attempt.Result) bool { return run.Reach.FunctionRan && run.Idle != idle }):
		return ""
	case idle.InStatement != "" && r.placeRan():
		return idle.InStatement
	case r.hasBenign && !fixable:
		return idle.InFunction
	}
	return ""
}

// waits reports whether an input's runs ended before work that may yet take it to a sink.
func (r *record) waits(e exercise) bool {
	return !r.acted() && slices.ContainsFunc(e.runs, func(run attempt.Result) bool { return run.Waiting })
}

// constantUnder is a value that the script gives the place where the input belongs, or "".
func (r *record) constantUnder(attack attackRecord) string {
	near := func(run attempt.Result) []string { return run.Reach.Near }
	ordinary := r.ordinary()
	if len(attack.input.Data) == 0 || r.anyRun(func(run attempt.Result) bool { return run.Reach.Arrived }) ||
		ordinary != nil && (ordinary.Reach.Constant == "" || attack.unlike(*ordinary, near)) {
		return ""
	}
	return attack.runs[0].Reach.Constant
}

// unsentUnder names a field that the statement asks for in vain, where the attack makes no difference to the statement.
func (r *record) unsentUnder(attack attackRecord) string {
	reach, ordinary := attack.runs[0].Reach, r.ordinary()
	wasReplaced := func(value string) bool { return !slices.Contains(reach.Used, value) }
	if len(attack.input.Data) == 0 || reach.Arrived || ordinary != nil && slices.ContainsFunc(ordinary.Reach.Used, wasReplaced) {
		return ""
	}
	return attack.runs[0].Unsent
}

// inputRuns are the attacks' runs and the benign input's. It reads no control, since those may be under way.
func (r *record) inputRuns() (runs []attempt.Result) {
	for i := range r.attacks {
		runs = append(runs, r.attacks[i].runs...)
	}
	if runs = append(runs, r.benign.runs...); r.public != nil {
		runs = append(runs, *r.public)
	}
	return runs
}

func (r *record) anyRun(fits func(attempt.Result) bool) bool {
	return slices.ContainsFunc(r.inputRuns(), fits)
}

// failsAfterPlace reports whether the benign input ran the place, and was then not served.
func (r *record) failsAfterPlace() bool {
	return len(r.benign.runs) > 0 && r.benign.runs[0].Reach.Ran && !r.benign.runs[0].Served && !r.benign.runs[0].Hit()
}

// ordinary is the run to compare an attack's with, if there is one.
func (r *record) ordinary() *attempt.Result {
	if len(r.benign.runs) > 0 {
		return &r.benign.runs[0]
	}
	return r.plain
}

// entered reports whether the attack, or something that was made from it, was passed into the repository's code.
func (r *record) entered(attack attackRecord) bool {
	if slices.ContainsFunc(attack.runs, func(run attempt.Result) bool { return run.Reach.Entered }) {
		return true
	}
	ordinary := r.ordinary()
	if ordinary == nil || unfinished(*ordinary) || len(attack.runs) == 0 {
		return false
	}
	// Code may fetch its input by itself, as from a variable or its standard input. A server may have had other requests.
	fetched := !r.hasService && !r.byRequests && attack.turnedAway(*ordinary)
	given := func(run attempt.Result) []string { return run.Reach.Given }
	return fetched || attack.unlike(*ordinary, given) || attack.runs[0].Reach.AsProgram && attack.behavesUnlike(*ordinary)
}

// turnedAway reports whether the function always stopped short of the statement that the benign input runs.
func (e exercise) turnedAway(ordinary attempt.Result) bool {
	stopped := count(e.runs, func(run attempt.Result) bool { return run.Reach.FunctionRan && !run.Reach.Ran })
	return ordinary.Reach.Ran && stopped == len(e.runs)
}

// unlike reports whether the code got a value that it did not get in another run. A time or a token differs from
// run to run, and keeps its length. So does an encoded canary, which the benign input has not.
func (e exercise) unlike(other attempt.Result, values func(attempt.Result) []string) bool {
	return slices.ContainsFunc(values(e.runs[0]), func(value string) bool {
		steady := count(e.runs, func(run attempt.Result) bool { return slices.Contains(values(run), value) }) == len(e.runs)
		return !slices.ContainsFunc(values(other), func(usual string) bool {
			return usual == value || !steady && isLike(usual, value)
		})
	})
}

// behavesUnlike is all that shows of an input that a program read by itself.
func (e exercise) behavesUnlike(other attempt.Result) bool {
	own := e.runs[0].Reach
	return e.endsUnlike(other) || own.Ran != other.Reach.Ran || own.LastLine != other.Reach.LastLine
}

func isLike(a, b string) bool {
	const slack = 3
	return max(len(a)-len(b), len(b)-len(a)) <= slack
}

// reach says how far an attack got, on a record that is witnessed.
func (r *record) reach(attack attackRecord) *evidence.Reach {
	reach, function := &evidence.Reach{Entered: r.entered(attack)}, false
	for _, run := range attack.runs {
		reach.Ran, reach.Arrived = reach.Ran || run.Reach.Ran, reach.Arrived || run.Reach.Arrived
		reach.LastLine, function = max(reach.LastLine, run.Reach.LastLine), function || run.Reach.FunctionRan
	}
	name, line := cmp.Or(r.place.File, "the target"), r.place.Statement.First
	if r.place.Function != "" {
		name = "`" + r.place.Function + "`"
	}
	switch {
	case !reach.Entered && reach.Ran:
		reach.Summary = fmt.Sprintf("%s ran, and the attack was not seen to enter the repository's code", name)
	case !reach.Entered && !function:
		reach.Summary = fmt.Sprintf("the attack was not passed into the repository's code, and %s never ran", name)
	case !function:
		reach.Summary = fmt.Sprintf("the attack entered the repository's code, and %s never ran", name)
	case !r.place.HasStatement():
		reach.Summary = "the attack entered " + name
	case reach.Arrived:
		reach.Summary = fmt.Sprintf("the attack entered %s, and arrived at line %d", name, line)
	case reach.Ran:
		reach.Summary = fmt.Sprintf("the attack entered %s, and line %d ran without it", name, line)
	case reach.LastLine > 0 && reach.LastLine < line:
		reach.Summary = fmt.Sprintf("the attack entered %s, and stopped at line %d, before line %d", name, reach.LastLine, line)
	default:
		reach.Summary = fmt.Sprintf("the attack entered %s, and took a way that leaves out line %d", name, line)
	}
	if reach.Ran {
		reach.LastLine = 0
	}
	return reach
}
