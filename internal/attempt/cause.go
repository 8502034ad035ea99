package attempt

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"proofgate/internal/finding"
	"proofgate/internal/oracle"
	"proofgate/internal/witness"
)

// family puts together the kinds of sink that can have the same effect.
func family(kind witness.Kind) witness.Kind {
	switch kind {
	case witness.Program:
		return witness.Shell
	case witness.WriteFile:
		return witness.ReadFile
	}
	return kind
}

// compiles reports whether a sink may turn its text into something that acts later, as a lazy parser does.
func compiles(sink witness.Sink) bool {
	return sink.Kind == witness.Eval || sink.Kind == witness.Template || sink.Kind == witness.XML
}

// cause is the call that the witness saw behind the effect, or nil.
func (t Trace) cause() *witness.Cause {
	if pick := observerOf(t.spec).cause; pick != nil {
		return pick(t.Log)
	}
	return nil
}

// suspects are the calls that may have had the effect: the one that was seen to, with its rivals, or else those that
// took the attack for code. A crash, an assertion and a polluted prototype have none.
func (t Trace) suspects() []witness.Sink {
	if cause := t.cause(); cause != nil {
		return append([]witness.Sink{cause.Sink}, cause.Rivals...)
	}
	switch t.spec.Mechanism() {
	case oracle.ByCrash, oracle.ByAssertion, oracle.ByPrototype, oracle.ByBrowser:
		return nil
	case oracle.ByRedirect:
		return slices.DeleteFunc(slices.Clone(t.Sinks), func(sink witness.Sink) bool { return sink.Kind != witness.Redirect || !t.inSink(sink) })
	case oracle.ByCPU:
		// The run was stopped in the last one.
		for _, sink := range slices.Backward(t.Sinks) {
			if sink.Kind == witness.Regexp && sink.ByRepository() && t.inSink(sink) {
				return []witness.Sink{sink}
			}
		}
		return nil
	}
	return slices.DeleteFunc(slices.Clone(t.Sinks), func(sink witness.Sink) bool { return !sink.ByRepository() || !t.ranAsCode(sink) })
}

// From reports whether a hit's effect came from the watch's nth place: while its statement ran, or from a value that
// it made. Where a person vouches for the place, a statement that is no sink need only have run.
func (t Trace) From(n int, place finding.Place, vouched bool) bool {
	visit, suspects, own := t.Visits[n], t.suspects(), t.sinksAt(n)
	if !visit.StatementRan && (place.HasStatement() || !visit.FunctionRan) {
		return false
	}
	if len(suspects) == 0 {
		return (vouched || t.Arrived(n, place) || t.inAny(visit.Made) || t.pieceArrived(n)) && !t.escapes(n)
	}
	// A guard or a sanitiser may well use a regular expression.
	own = slices.DeleteFunc(own, func(sink witness.Sink) bool { return sink.Kind == witness.Regexp && t.spec.Mechanism() != oracle.ByCPU })
	compiled := func(sink witness.Sink) bool { return compiles(sink) && t.inSink(sink) }
	compiler, compiledHere := find(own, compiled)
	compiledHereAlone := compiledHere &&
		!slices.ContainsFunc(t.Sinks, func(sink witness.Sink) bool {
			return compiled(sink) && !slices.Contains(sink.Running, n) && sink.ByRepository()
		})
	fromHere := func(suspect witness.Sink) bool {
		switch {
		case slices.Contains(suspect.Running, n):
			return true
		case compiledHereAlone && (!t.inSink(suspect) || !suspect.ByRepository() || t.ranAsCode(compiler)):
			return true
		case compiledHereAlone && compiler.Kind == witness.XML && !strings.Contains(suspect.Text, t.Input):
			return true
		case slices.ContainsFunc(own, func(sink witness.Sink) bool { return family(sink.Kind) == family(suspect.Kind) }):
			return false
		case vouched:
			return len(own) == 0 || !place.HasStatement() || t.made(visit, suspect)
		}
		return len(own) == 0 && t.made(visit, suspect)
	}
	// The same text may be run as code twice, and then both lines have the bug. Of rivals for one effect, only one does.
	if vouched || t.cause() == nil {
		return slices.ContainsFunc(suspects, fromHere)
	}
	return !slices.ContainsFunc(suspects, func(rival witness.Sink) bool { return !fromHere(rival) })
}

// escapes reports whether the nth place put the attack into markup, none of which is on the page where the script ran.
func (t Trace) escapes(n int) bool {
	markup := slices.Clone(t.Visits[n].Made)
	for _, sink := range t.sinksAt(n) {
		if sink.Kind == witness.Respond {
			markup = append(markup, sink.Text)
		}
	}
	markup = slices.DeleteFunc(markup, func(text string) bool { return !t.in(text) })
	// An attack that is decoded on its way, or that a page's script fetches, is nowhere on the page as it was sent.
	return t.Page != "" && strings.Contains(t.Page, t.Input) && len(markup) > 0 && !slices.ContainsFunc(markup, func(text string) bool {
		return strings.Contains(text, t.Input) && strings.Contains(t.Page, text)
	})
}

// made reports whether a call was given a value that the statement made from the input.
func (t Trace) made(visit witness.Visit, call witness.Sink) bool {
	text := call.Text + "\x00" + strings.Join(call.Args, "\x00")
	return slices.ContainsFunc(visit.Made, func(value string) bool { return t.in(value) && strings.Contains(text, value) })
}

// elsewhere says how a hit's effect did not come from the place, or is "". stack is the effect's, if that is known.
func (t Trace) elsewhere(places []finding.Place, stack []finding.Frame, job Job) string {
	if !t.Reach.Seen {
		return ""
	}
	place := places[0]
	switch {
	case !place.HasFunction():
		inTargets := func(frame finding.Frame) bool {
			return slices.ContainsFunc(places, func(p finding.Place) bool { return p.File == frame.File })
		}
		if t.Reach.Ran || len(stack) == 0 || slices.ContainsFunc(stack, inTargets) {
			return ""
		}
	case job.Subject.Reproducer.SinkInReproducer && t.Reach.Ran, t.From(0, place, !job.Found):
		return ""
	}
	if suspects := t.suspects(); len(stack) == 0 && len(suspects) > 0 {
		stack = suspects[0].Stack
	}
	from := ""
	if i := slices.IndexFunc(stack, func(frame finding.Frame) bool { return frame.Owner == finding.OwnerRepository }); i >= 0 {
		from = fmt.Sprintf("the effect came from %s:%d in %s, and ", stack[i].File, stack[i].Line, cmp.Or(stack[i].Function, "its function"))
	}
	if t.Reach.Ran {
		return cmp.Or(from, "the effect came from other code, and ") + "not from " + place.String()
	}
	return from + place.String() + " never ran"
}
