package attempt

import (
	"slices"
	"strings"

	"proofgate/internal/finding"
	"proofgate/internal/oracle"
	"proofgate/internal/witness"
)

// standIn finds a function of the reproducer that got the input in place of a real one, on its way to the effect.
// An assertion is exempt: a mock is how a test looks, and the proof is marked as the script's own word.
func (t Trace) standIn() (witness.StandIn, bool) {
	i := slices.IndexFunc(t.StandIns, func(s witness.StandIn) bool {
		return t.inAny(s.Values) && !t.isBeside(s) || len(s.Values) == 0 && t.isTheStatementsCall(s)
	})
	if i < 0 || t.spec.Mechanism() == oracle.ByAssertion {
		return witness.StandIn{}, false
	}
	return t.StandIns[i], true
}

// isBeside reports whether a stand-in had no part in the statement's real call: it silences a log, or came after that
// call and every other that took the input. What is only shown, such as a secret, could still have been held back.
func (t Trace) isBeside(s witness.StandIn) bool {
	mechanism := t.spec.Mechanism()
	if mechanism != oracle.ByFile && mechanism != oracle.ByCallback || !t.place.HasStatement() || !t.Reach.Arrived {
		return false
	}
	if isLog(s.Name) {
		return slices.ContainsFunc(t.Sinks, actsAtPlace)
	}
	return slices.ContainsFunc(t.Sinks[:s.SinksBefore], actsAtPlace) && !slices.ContainsFunc(t.Sinks[s.SinksBefore:], t.inSink)
}

func isLog(name string) bool {
	return slices.ContainsFunc(strings.Split(strings.ToLower(name), "."), func(part string) bool {
		return slices.Contains([]string{"log", "logger", "logging", "print", "console"}, strings.Trim(part, "_"))
	})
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
