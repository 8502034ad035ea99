package attempt

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"proofgate/internal/finding"
	"proofgate/internal/oracle"
	"proofgate/internal/repro"
	"proofgate/internal/witness"
)

// Trace is what the witness saw of one attack. All that is asked of it is pure.
type Trace struct {
	witness.Log
	marks
	Reach Reach

	spec oracle.Spec
	// place is the first that is watched. It is zero in a search's try.
	place finding.Place
	// Page is the one on which the attack's script ran.
	Page string
	// outside says that the effect came before the first watched process began, or after the last had ended.
	outside bool
}

// marks are what shows that a text was made from the input.
type marks struct {
	// Input has its placeholders filled.
	Input string
	// fresh are the values that nothing but this attack can have brought.
	fresh []string
}

// shortestInput is the length below which an input turns up by chance.
const shortestInput = 3

func (m marks) in(text string) bool {
	return len(m.Input) >= shortestInput && witness.Values{text}.Hold(m.Input) ||
		slices.ContainsFunc(m.fresh, func(value string) bool { return strings.Contains(text, value) })
}

func (m marks) inAny(values []string) bool {
	return m.Input != "" && slices.Contains(values, m.Input) || slices.ContainsFunc(values, m.in)
}

func (m marks) inSink(sink witness.Sink) bool { return m.in(sink.Text) || m.inAny(sink.Args) }

func (s Scene) newMarks() marks {
	input := s.Target.Input()
	// A fresh value that only the script holds shows nothing of the input, unless the attack is written into the script.
	fresh := slices.DeleteFunc(s.Target.Fresh.Marks(), func(value string) bool { return input != "" && !strings.Contains(input, value) })
	return marks{Input: input, fresh: fresh}
}

func (s Scene) newTrace() Trace {
	t := Trace{marks: s.newMarks(), spec: s.reproducer.Oracle}
	if s.Log != nil {
		t.Log = s.Log()
	}
	if s.watching != nil {
		if len(s.watching.Places) > 0 {
			t.place = s.watching.Places[0]
		}
		t.Reach = t.reach(s.watching.Places, len(s.Servers) > 0)
		t.Reach.Entered = t.Reach.Entered || s.Visit != nil && s.Visit.delivered ||
			(t.Reach.FunctionRan || t.Reach.AsProgram) && len(s.Servers) == 0 && (inheritsInput(s.reproducer) || s.picksATest(t.Input))
		if t.place.HasFunction() && len(s.Servers) == 0 {
			t.Reach.Constant, t.Reach.Near = t.constant(scriptText(s.reproducer))
		}
		t.Reach.Seen = t.Reach.Seen && (t.Reach.Ran || !s.stage.onlyData) && !slices.ContainsFunc(t.Copies, s.wasInstalled)
	}
	return t
}

// picksATest reports whether the input only names a test of the proof's own, which has the attack written into it.
func (s Scene) picksATest(input string) bool {
	names := func(text string) bool { return strings.Contains(text, input) }
	return s.reproducer.Oracle.Mechanism() == oracle.ByAssertion && input != "" &&
		slices.ContainsFunc(slices.Concat(repro.TextsOf(s.stage.Pins), repro.TextsOf(s.reproducer.Files)), names)
}

// inheritsInput reports whether the input is in a variable that the script never names, and so leaves to the code.
func inheritsInput(r *repro.Reproducer) bool {
	script := scriptText(r)
	for name, value := range r.Env {
		mention := regexp.MustCompile(`["'$.{]` + regexp.QuoteMeta(name) + `\b`)
		if repro.UsesIn(r.Oracle, []string{value}).Has("INPUT", "INPUT_FILE") && !mention.MatchString(script) {
			return true
		}
	}
	return false
}

// Reach is how far one run got.
type Reach struct {
	// Seen says that the witness could see the place. Without it, a silence below shows nothing.
	Seen bool
	// Entered says that the input was seen to pass into the repository's code, and Whole that it did so unchanged.
	Entered, Whole bool
	// AsProgram says that the code was run as a program, which may have got the input unseen, as on its standard input.
	AsProgram bool
	// Given is all that the repository's code was given. What differs from the benign input's run was made from the input.
	Given []string
	// Ran is for the place: the statement or, with none, the function or the file.
	FunctionRan, Ran bool
	// Used are the values that the statement used, and Arrived says that the input was among them.
	Used     []string
	Arrived  bool
	LastLine int
	// Acted says that a real sink got the input, or was called by the statement.
	Acted bool
	// Calls are the kinds of sink that the place called.
	Calls []string
	// Constant is a value that the statement got from the script, by calls that held nothing of the input.
	// Near are all the values of those calls, and the statement's.
	Constant string
	Near     []string
}

func (t Trace) reach(places []finding.Place, served bool) (r Reach) {
	for _, entry := range t.Entries {
		r.Given = append(r.Given, entry.Values...)
		r.AsProgram = r.AsProgram || entry.Via == witness.ViaProgram && !served && !slices.ContainsFunc(t.Entries, isCall)
	}
	for _, sink := range t.Sinks {
		if sink.ByRepository() {
			r.Given = append(append(r.Given, sink.Text), sink.Args...)
			if kind := string(sink.Kind); actsAtPlace(sink) && !slices.Contains(r.Calls, kind) {
				r.Calls = append(r.Calls, kind)
			}
		}
	}
	for i, visit := range t.Visits {
		place := places[i]
		r.Seen, r.FunctionRan = r.Seen || visit.Seen, r.FunctionRan || visit.FunctionRan || !place.HasFunction() && t.acted(place.File)
		// A statement that was given the wrong type of value did not get as far as its call.
		r.Ran = r.Ran || visit.StatementRan && (!visit.Broke || len(t.sinksAt(i)) > 0) || !place.HasStatement() && r.FunctionRan
		r.Given, r.Used = slices.Concat(r.Given, visit.Arguments, visit.Values), append(r.Used, visit.Values...)
		r.Arrived = r.Arrived || t.Arrived(i, place)
		r.LastLine = cmp.Or(visit.LastLine, r.LastLine)
	}
	r.Acted = t.acts()
	r.Whole = t.Input != "" && witness.Values(r.Given).Hold(t.Input)
	// An attack that is written into the script has no input to follow.
	r.Entered = r.Entered || t.inAny(r.Given) || t.Input == "" && (r.FunctionRan || r.AsProgram)
	// Whether the input entered is then not known.
	r.Seen = r.Seen && (r.Entered || !t.Partial)
	return r
}

func (t Trace) acts() bool {
	return slices.ContainsFunc(t.Sinks, func(sink witness.Sink) bool {
		return !slices.Contains([]witness.Kind{witness.Regexp, witness.Respond, witness.Redirect}, sink.Kind) &&
			sink.ByRepository() && !sink.Unstarted && (t.inSink(sink) || t.place.HasStatement() && actsAtPlace(sink))
	})
}

// constant looks at the script's calls that led to the place, since the input may have gone to another function.
func (t Trace) constant(script string) (constant string, near []string) {
	visit := t.Visits[0]
	for _, entry := range t.Entries {
		into := entry.Into
		isPlace := into.File == t.place.File && t.place.Lines.Holds(into.Line)
		if isCall(entry) && (isPlace || slices.ContainsFunc(visit.Callers, func(caller finding.Frame) bool {
			return caller.File == into.File && lastName(caller.Function) == lastName(into.Function)
		})) {
			near = append(near, entry.Values...)
		}
	}
	used := visit.Values
	if !t.place.HasStatement() {
		used = visit.Arguments
	}
	constant, _ = find(near, func(value string) bool {
		return len(value) >= shortestInput && strings.Contains(script, value) && used.Hold(value)
	})
	if near = slices.Concat(near, visit.Arguments, visit.Values); t.inAny(near) {
		return "", nil
	}
	return constant, near
}

func isCall(entry witness.Entry) bool { return entry.Via == witness.ViaCall }

// acted reports whether a file was run as a program, or made a call that is watched, from its top level too.
func (t Trace) acted(file string) bool {
	return slices.ContainsFunc(t.Entries, func(entry witness.Entry) bool { return entry.Into.File == file }) ||
		slices.ContainsFunc(t.Sinks, func(sink witness.Sink) bool {
			return t.inSink(sink) && slices.ContainsFunc(sink.Stack, func(frame finding.Frame) bool { return frame.File == file })
		})
}

// Arrived reports whether the input was in a value that the watch's nth place uses.
func (t Trace) Arrived(n int, place finding.Place) bool {
	visit := t.Visits[n]
	return t.inAny(visit.Values) || !place.HasStatement() && t.inAny(visit.Arguments) || slices.ContainsFunc(t.sinksAt(n), t.inSink)
}

func (t Trace) sinksAt(n int) []witness.Sink {
	return slices.DeleteFunc(slices.Clone(t.Sinks), func(sink witness.Sink) bool { return !slices.Contains(sink.Running, n) })
}
