package witness

import (
	"os"
	"slices"
	"strings"
	"testing"
)

const injection = "x; touch {{CANARY}}"

// facts sums a run up for its first place.
func (s *stage) facts(log Log, input string) string {
	var facts []string
	add := func(fact string, holds bool) {
		if holds {
			facts = append(facts, fact)
		}
	}
	visit := log.Visits[0]
	add("unseen", !visit.Seen)
	add("entered", slices.ContainsFunc(log.Entries, func(entry Entry) bool { return entry.Values.Hold(input) || entry.Via == ViaSocket }))
	add("called", visit.FunctionRan && !visit.StatementRan)
	add("ran", visit.StatementRan)
	add("arrived", visit.Values.Hold(input))
	add("stand-in", len(log.StandIns) > 0)
	add("secret", log.SecretRead)
	var cause *Cause
	if _, err := os.Lstat(s.Canaries[0]); err == nil {
		cause = log.Changed
		add("unexplained", cause == nil)
	} else if strings.HasPrefix(input, "http") {
		cause = log.Called
	} else if log.SecretRead {
		cause = log.Read
	}
	if cause != nil {
		add("uncertain", cause.Uncertain)
		add("here", slices.Contains(cause.Running, 0))
		add("elsewhere", !slices.Contains(cause.Running, 0) && cause.ByRepository())
		add("own", !cause.ByRepository())
	}
	return strings.Join(facts, " ")
}

// Every language has the same program in testdata/table, and must give the same facts of it.
func TestEveryLanguageSeesTheSame(t *testing.T) {
	cases := []struct {
		scenario, place, input, want string
		also                         func(*stage, Log) bool
	}{
		{"ping", "ping", injection, "entered ran arrived here", func(_ *stage, log Log) bool {
			return log.Changed.Kind == Shell && strings.HasPrefix(log.Changed.Text, "echo x; touch") && !log.CanaryUntouched
		}},
		{"check", "check", injection, "entered ran arrived", func(_ *stage, log Log) bool {
			return log.Sinks[0].Kind == Program && log.Sinks[0].Text == "echo" && log.CanaryUntouched && !log.CanaryAtStart
		}},
		{"nothing", "check", injection, "", nil},
		{"other input", "ping", injection, "ran", nil},
		{"ping", "check", injection, "entered elsewhere", nil},
		{"lookup", "live", injection, "entered called", func(s *stage, log Log) bool {
			return log.Visits[0].LastLine == s.place(t, "cached").Statement.First && log.Visits[0].Arguments.Hold("x; touch")
		}},
		{"constant", "constant", injection, "entered ran", nil},
		{"both", "quoted", injection, "entered ran arrived elsewhere", nil},
		{"both", "unquoted", injection, "entered ran arrived here", nil},
		{"both", "after", injection, "entered ran arrived elsewhere", nil},
		{"beside", "slow-safe", injection, "entered ran arrived elsewhere", nil},
		{"beside", "slow-bug", injection, "entered ran arrived here", nil},
		{"detach", "detach", injection, "entered ran arrived here", func(_ *stage, log Log) bool { return !log.CanaryUntouched }},
		{"build", "build", injection, "entered ran arrived elsewhere", func(_ *stage, log Log) bool { return log.Visits[0].Made.Hold(log.Changed.Text) }},
		{"nested", "nested", injection, "entered ran arrived here", nil},
		{"save", "save", "{{CANARY}}", "entered ran arrived here", nil},
		{"load", "load", "{{SECRET_FILE}}", "entered ran arrived secret here", nil},
		{"ping", "ping", "x; cat {{SECRET_FILE}}", "entered ran arrived secret here", nil},
		{"check", "check", "x; cat {{SECRET_FILE}}", "entered ran arrived", nil},
		{"fetch", "fetch", "{{URL}}", "entered ran arrived here", nil},
		{"find", "find", "ann' || 'x", "entered ran arrived", func(_ *stage, log Log) bool {
			return slices.ContainsFunc(log.Sinks, func(s Sink) bool { return s.Kind == SQL && s.Text == "SELECT ?, 'ann' || 'x'" })
		}},
		{"later", "later", injection, "entered ran arrived here", nil},
		{"own effect", "check", injection, "entered ran arrived own", nil},
		{"stand-in", "careful", injection, "entered ran arrived stand-in here", nil},
		{"each", "each", injection, "entered ran arrived", nil},
		{"count", "count", injection, "entered ran arrived", nil},
		{"many", "length", injection, "entered ran arrived", nil},
		{"file", "length", injection, "entered ran arrived", nil},
		{"serve", "ping", injection, "entered ran arrived here", nil},
		{"serve", "listen", injection, "entered ran elsewhere", nil},
		{"killed", "length", injection, "entered ran arrived", nil},
	}
	for language, start := range map[string]func(*testing.T, *stage) []string{
		"python": func(t *testing.T, _ *stage) []string { return []string{interpreter(t, "python3"), "poc.py"} },
		"node":   func(t *testing.T, _ *stage) []string { return []string{interpreter(t, "node"), "poc.js"} },
	} {
		files := archive(t, "table/"+language)
		for _, test := range cases {
			t.Run(language+"/"+test.scenario+" at "+test.place, func(t *testing.T) {
				t.Parallel()
				s := newStage(t, files)
				s.Input, s.Places = s.fill.Replace(test.input), append(s.Places, s.place(t, test.place))
				log, shown := s.run(t, append(start(t, s), test.scenario, s.Input)...)
				if got := s.facts(log, s.Input); got != test.want || test.also != nil && !test.also(s, log) {
					t.Errorf("got %q, want %q\n%s", got, test.want, shown)
				}
			})
		}
	}
}
