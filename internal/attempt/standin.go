package attempt

import (
	"slices"

	"proofgate/internal/finding"
	"proofgate/internal/oracle"
	"proofgate/internal/witness"
)

// standIn finds a function of the reproducer that got the input in place of a real one, on its way to the effect.
// An assertion is exempt: a mock is how a test looks, and the proof is marked as the script's own word.
func (t Trace) standIn() (witness.StandIn, bool) {
	i := slices.IndexFunc(t.StandIns, func(s witness.StandIn) bool {
		return t.inAny(s.Values) && !t.comesAfterwards(s) || len(s.Values) == 0 && t.isTheStatementsCall(s)
	})
	if i < 0 || t.spec.Mechanism() == oracle.ByAssertion {
		return witness.StandIn{}, false
	}
	return t.StandIns[i], true
}

// comesAfterwards reports whether the statement had made its real call by then, and no other took the input later,
// as when a script silences a notice. What is only shown, such as a secret, could still have been held back.
func (t Trace) comesAfterwards(s witness.StandIn) bool {
	if mechanism := t.spec.Mechanism(); mechanism != oracle.ByFile && mechanism != oracle.ByCallback {
		return false
	}
	return t.place.HasStatement() && t.Reach.Arrived && slices.ContainsFunc(t.Sinks[:s.SinksBefore], actsAtPlace) &&
		!slices.ContainsFunc(t.Sinks[s.SinksBefore:], t.inSink)
}

// isTheStatementsCall serves for a test runner's mock, whose arguments the witness does not see.
func (t Trace) isTheStatementsCall(s witness.StandIn) bool {
	inStatement := func(frame finding.Frame) bool {
		return frame.File == t.place.File && t.place.Statement.Holds(frame.Line)
	}
	return t.place.HasStatement() && t.Reach.Arrived && len(s.Stack) > 0 && inStatement(s.Stack[0]) &&
		!slices.ContainsFunc(t.Sinks, actsAtPlace) && !slices.ContainsFunc(t.Sinks, t.inSink)
}

func actsAtPlace(sink witness.Sink) bool {
	return slices.Contains(sink.Running, 0) && sink.Kind != witness.Regexp
}
