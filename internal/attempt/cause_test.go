package attempt

import (
	"testing"

	"proofgate/internal/finding"
	"proofgate/internal/oracle"
	"proofgate/internal/witness"
)

func TestAnAttackIsCodeOnlyOutsideALiteral(t *testing.T) {
	for _, c := range []struct {
		kind        witness.Kind
		text, input string
		want        bool
	}{
		{witness.SQL, "SELECT a WHERE b = 'x' OR 1 --'", "x' OR 1 --", true},
		{witness.SQL, "SELECT a WHERE b = 'x'' OR 1 --'", "x' OR 1 --", false},
		{witness.SQL, "SELECT a WHERE b = '1 OR 1=1'", "1 OR 1=1", false},
		{witness.SQL, "SELECT a WHERE b = 1 OR 1=1", "1 OR 1=1", true},
		{witness.SQL, `SELECT a WHERE b = 'x" OR 1 --'`, `x" OR 1 --`, false},
		{witness.SQL, "SELECT a WHERE b = 'it''s' AND c = 1 OR 1", "1 OR 1", true},
		{witness.SQL, "SELECT a ORDER BY name", "name", false},
		{witness.SQL, "SELECT a WHERE b = ?", "x' OR 1 --", false},
		{witness.Eval, `open("c", "w")`, `open("c", "w")`, true},
		{witness.Eval, `len('open("c", "w")')`, `open("c", "w")`, false},
		{witness.Eval, `f('a\'b', 2*3)`, "2*3", true},
		{witness.Eval, "f(`${2*3}`)", "${2*3}", true},
		{witness.Template, "Hello {{2*3}}", "{{2*3}}", true},
		{witness.Template, "Hello <b>", "<b>", false},
		{witness.Program, "x; touch c", "x; touch c", true},
		{witness.Shell, "echo 'x; touch c'", "x; touch c", false},
	} {
		if got := (Trace{marks: marks{Input: c.input}}).ranAsCode(witness.Sink{Kind: c.kind, Text: c.text}); got != c.want {
			t.Errorf("%q in the %s text %q: got %v", c.input, c.kind, c.text, got)
		}
	}
}

func TestWhereAnEffectCameFrom(t *testing.T) {
	const attack = "x; touch canary1"
	place := finding.Place{File: "app.py", Lines: finding.Span{First: 1, Last: 9}, Statement: finding.Span{First: 3, Last: 3}}
	inRepository := []finding.Frame{{File: "app.py", Owner: finding.OwnerRepository}}
	call := func(kind witness.Kind, text string, running ...int) witness.Sink {
		return witness.Sink{Kind: kind, Text: text, Stack: inRepository, Running: running}
	}
	here, later := call(witness.Shell, "echo "+attack, 0), call(witness.Shell, "echo "+attack)
	ran := witness.Visit{Seen: true, FunctionRan: true, StatementRan: true, Values: witness.Values{attack}}
	made := func(value string) witness.Visit {
		visit := ran
		visit.Made = witness.Values{value}
		return visit
	}
	for name, c := range map[string]struct {
		visit                 witness.Visit
		cause                 witness.Cause
		others                []witness.Sink
		byPerson, byTheSearch bool
	}{
		"the statement's own call":   {ran, witness.Cause{Sink: here}, nil, true, true},
		"the statement never ran":    {witness.Visit{Seen: true, FunctionRan: true}, witness.Cause{Sink: later}, nil, false, false},
		"a safe call before it":      {made(attack), witness.Cause{Sink: later}, []witness.Sink{call(witness.Program, "echo", 0)}, false, false},
		"a builder":                  {made("echo " + attack), witness.Cause{Sink: later}, nil, true, true},
		"a guard":                    {ran, witness.Cause{Sink: later}, []witness.Sink{call(witness.Regexp, attack, 0)}, true, false},
		"a sanitiser's unused value": {made("'" + attack + "'"), witness.Cause{Sink: later}, nil, true, false},
		"a safe query before it":     {ran, witness.Cause{Sink: later}, []witness.Sink{call(witness.SQL, "SELECT ?", 0)}, false, false},
		"two at once":                {ran, witness.Cause{Sink: here, Rivals: []witness.Sink{later}}, nil, true, false},
		"compiled here, run later":   {ran, witness.Cause{Sink: call(witness.WriteFile, "canary1")}, []witness.Sink{call(witness.Eval, "f("+attack+")", 0)}, true, true},
	} {
		trace := Trace{
			Log:   witness.Log{Visits: []witness.Visit{c.visit}, Changed: &c.cause, Sinks: append(c.others, c.cause.Sink)},
			marks: marks{Input: attack, fresh: []string{"canary1"}}, spec: oracle.Spec{Type: oracle.CommandExecution},
		}
		if byPerson, byTheSearch := trace.From(0, place, true), trace.From(0, place, false); byPerson != c.byPerson || byTheSearch != c.byTheSearch {
			t.Errorf("%s: it counts for a person: %v, and for the search: %v", name, byPerson, byTheSearch)
		}
	}
}

func TestTheCrashOracleIsBlindWithoutItsInstrument(t *testing.T) {
	for _, c := range []struct {
		class, file, have string
		blind             bool
	}{
		{"CWE-787", "a.c", "", true},
		{"CWE-787", "a.c", "__asan_init", false},
		{"CWE-787", "a.go", "", false},
		{"CWE-476", "a.c", "", false},
		{"CWE-362", "a.go", "", true},
		{"CWE-362", "a.go", "-race", false},
		{"CWE-362", "a.cpp", "-fsanitize=address", true},
	} {
		why := blindness(oracle.Spec{Type: oracle.CrashSanitizer}, []string{c.class}, []string{c.file}, func() []string { return []string{c.have} })
		if (why != nil) != c.blind {
			t.Errorf("%s in %s with %q: %v", c.class, c.file, c.have, why)
		}
	}
}
