package attempt

import (
	"regexp"
	"slices"
	"strings"

	"proofgate/internal/finding"
	"proofgate/internal/oracle"
	"proofgate/internal/witness"
)

// standIn finds a function of the reproducer that got the input in place of a real one, on its way to the effect.
// An assertion is exempt: a mock is how a test looks, and the proof is marked as the script's own word.
func (t Trace) standIn() (witness.StandIn, bool) {
	if t.spec.Mechanism() == oracle.ByAssertion {
		return witness.StandIn{}, false
	}
	return find(t.StandIns, func(s witness.StandIn) bool {
		return t.inAny(s.Values) && !t.isBeside(s) && !t.isSpy(s) || len(s.Values) == 0 && t.isTheStatementsCall(s)
	})
}

// override finds a method of the repository's that the script overrode, and that got the input before any sink did.
// One that comes later only collects the result.
func (t Trace) override() (witness.StandIn, bool) {
	return find(t.Handed, func(s witness.StandIn) bool {
		return s.Overrides && t.inAny(s.Values) && !isLog(s.Name) && !t.isSpy(s) &&
			!slices.ContainsFunc(t.Sinks[:s.SinksBefore], t.inSink) && slices.ContainsFunc(t.Sinks[s.SinksBefore:], t.inSink)
	})
}

func find[T any](all []T, fits func(T) bool) (first T, found bool) {
	if i := slices.IndexFunc(all, fits); i >= 0 {
		return all[i], true
	}
	return first, false
}

// isSpy reports whether a stand-in gave what it got, unchanged, to the function whose place it had taken.
func (t Trace) isSpy(s witness.StandIn) bool {
	module, _, qualified := strings.Cut(s.Name, ".")
	isNamesake := func(frame finding.Frame) bool {
		return lastName(frame.Function) == lastName(s.Name) && frame.Owner != finding.OwnerReproducer &&
			(!qualified || strings.Contains(frame.File, module))
	}
	isOriginal := func(call string) bool {
		// Python's os is posix within, and Go's tests replace a variable.
		inModule := strings.HasPrefix(call, strings.Replace(module, "posix", "os", 1)+".")
		return call == s.Name || inModule && lastName(call) == lastName(s.Name) ||
			call == "exec.Command" && strings.EqualFold(lastName(s.Name), "execCommand")
	}
	got := func(value string) bool { return slices.Contains(s.Values, value) }
	altered := func(value string) bool { return t.in(value) && !got(value) }
	return slices.ContainsFunc(t.Entries, func(entry witness.Entry) bool {
		return isNamesake(entry.Into) && t.inAny(entry.Values) && !slices.ContainsFunc(entry.Values, altered)
	}) || slices.ContainsFunc(t.Sinks[s.SinksBefore:], func(sink witness.Sink) bool {
		inLibrary := func(frame finding.Frame) bool { return frame.Owner != finding.OwnerRepository && isNamesake(frame) }
		reached := isOriginal(sink.Call) || slices.ContainsFunc(sink.Through, isOriginal) || slices.ContainsFunc(sink.Stack, inLibrary)
		return reached && t.inSink(sink) && got(sink.Text) && !slices.ContainsFunc(sink.Args, altered)
	})
}

func lastName(name string) string { return name[strings.LastIndex(name, ".")+1:] }

// fakeSink names a function that the script passed in, and that got the input where a sink would have. It tells
// against a miss only if no real sink ever acts. A statement's call counts unless it is a reply; elsewhere, callbacks
// are told from sinks by their names.
func (t Trace) fakeSink() string {
	if !slices.Contains([]oracle.Mechanism{oracle.ByFile, oracle.ByCallback, oracle.BySecret, oracle.ByExpression}, t.spec.Mechanism()) {
		return ""
	}
	fake, found := find(t.Handed, func(s witness.StandIn) bool {
		name := strings.ToLower(lastName(s.Name))
		isReply := isLog(s.Name) || slices.Contains(strings.Fields("send json end write render info debug warn warning error"), name)
		inStatement := t.place.HasStatement() && slices.Contains(s.Running, 0) && !isReply
		return t.inAny(s.Values) && (inStatement || slices.ContainsFunc(
			strings.Fields("exec run system shell spawn open query eval fetch file"),
			func(word string) bool { return strings.Contains(name, word) },
		))
	})
	if found && fake.Name == "" {
		return "function"
	}
	return fake.Name
}

// misused reports whether a function that the script passed in made a sink's text itself. One that only hands on
// what the repository built, as an adapter for a database does, has no part in the bug.
func (t Trace) misused(cause witness.Sink) bool {
	caller, _ := find(cause.Stack, func(frame finding.Frame) bool {
		return frame.Owner == finding.OwnerRepository || frame.Owner == finding.OwnerReproducer
	})
	built := func(value string) bool {
		return t.in(value) && value != t.Input && (cause.Text == value || cause.Kind != witness.Shell && strings.Contains(cause.Text, value))
	}
	ranAsCode := slices.ContainsFunc(t.Sinks, func(sink witness.Sink) bool {
		return len(sink.Stack) > 0 && sink.Stack[0].Owner != finding.OwnerReproducer && sink.ByRepository() && t.ranAsCode(sink)
	})
	return caller.Owner == finding.OwnerReproducer && !ranAsCode && !slices.ContainsFunc(t.StandIns, t.isSpy) &&
		slices.ContainsFunc(t.Handed, func(s witness.StandIn) bool { return t.inAny(s.Values) }) &&
		!slices.ContainsFunc(t.Handed, func(s witness.StandIn) bool { return slices.ContainsFunc(s.Values, built) })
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

// isLog goes by the words of a name, such as auditEvent or app.send_metrics.
func isLog(name string) bool {
	words := regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`).FindAllString(name, -1)
	logs := strings.Fields("log logger logging print console audit metric metrics telemetry track notify")
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(logs, strings.ToLower(word)) })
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
