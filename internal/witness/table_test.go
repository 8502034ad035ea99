package witness

import (
	"slices"
	"strings"
	"testing"
)

const injection = "x; touch {{CANARY}}"

// facts sums a run up for one place.
func facts(log Log, place int, input string) string {
	var facts []string
	add := func(fact string, holds bool) {
		if holds {
			facts = append(facts, fact)
		}
	}
	visit := log.Visits[place]
	add("unseen", !visit.Seen)
	add("entered", slices.ContainsFunc(log.Entries, func(entry Entry) bool { return entry.Values.Hold(input) || entry.Via == ViaSocket }))
	add("called", visit.FunctionRan && !visit.StatementRan)
	add("ran", visit.StatementRan)
	add("broke", visit.Broke)
	add("arrived", visit.Values.Hold(input))
	add("stand-in", len(log.StandIns) > 0)
	add("handed", slices.ContainsFunc(log.Handed, func(s StandIn) bool { return s.Values.Hold(input) }))
	add("secret", log.SecretRead)
	cause := log.Changed
	if strings.HasPrefix(input, "http") {
		cause = log.Called
	} else if log.SecretRead {
		cause = log.Read
	}
	if cause != nil {
		add("uncertain", cause.Uncertain)
		add("here", slices.Contains(cause.Running, place))
		add("elsewhere", !slices.Contains(cause.Running, place) && cause.ByRepository())
		add("own", !cause.ByRepository())
	}
	return strings.Join(facts, " ")
}

// Every language has the same program in testdata/table, and must give the same facts of it.
func TestEveryLanguageSeesTheSame(t *testing.T) {
	cases := []struct {
		scenario, place, input, want string
		also                         func(Log, Visit) bool
	}{
		{"ping", "ping", injection, "entered ran arrived here", func(log Log, _ Visit) bool {
			return log.Changed.Kind == Shell && strings.HasPrefix(log.Changed.Text, "echo x; touch") && !log.CanaryUntouched
		}},
		{"check", "check", injection, "entered ran arrived", func(log Log, _ Visit) bool {
			return log.Sinks[0].Kind == Program && log.Sinks[0].Text == "echo" && log.CanaryUntouched && !log.CanaryAtStart
		}},
		{"nothing", "check", injection, "", nil},
		{"other input", "ping", injection, "ran", nil},
		{"ping", "check", injection, "entered elsewhere", nil},
		{"lookup", "live", injection, "entered called", func(_ Log, visit Visit) bool {
			return visit.LastLine > 0 && visit.Arguments.Hold("x; touch")
		}},
		{"constant", "constant", injection, "entered ran", nil},
		{"both", "quoted", injection, "entered ran arrived elsewhere", nil},
		{"both", "unquoted", injection, "entered ran arrived here", nil},
		{"both", "after", injection, "entered ran arrived elsewhere", nil},
		{"beside", "slow-safe", injection, "entered ran arrived elsewhere", nil},
		{"beside", "slow-bug", injection, "entered ran arrived here", nil},
		{"detach", "detach", injection, "entered ran arrived here", func(log Log, _ Visit) bool { return !log.CanaryUntouched }},
		{"build", "build", injection, "entered ran arrived elsewhere", func(log Log, visit Visit) bool { return visit.Made.Hold(log.Changed.Text) }},
		{"nested", "nested", injection, "entered ran arrived here", nil},
		{"save", "save", "{{CANARY}}", "entered ran arrived here", nil},
		{"load", "load", "{{SECRET_FILE}}", "entered ran arrived secret here", nil},
		{"ping", "ping", "x; cat {{SECRET_FILE}}", "entered ran arrived secret here", nil},
		{"check", "check", "x; cat {{SECRET_FILE}}", "entered ran arrived", nil},
		{"fetch", "fetch", "{{URL}}", "entered ran arrived here", nil},
		{"find", "find", "ann' || 'x", "entered ran arrived", func(log Log, _ Visit) bool {
			return slices.ContainsFunc(log.Sinks, func(s Sink) bool { return s.Kind == SQL && s.Text == "SELECT ?, 'ann' || 'x'" })
		}},
		{"later", "later", injection, "entered ran arrived here", nil},
		{"own effect", "check", injection, "entered ran arrived own", nil},
		{"stand-in", "careful", injection, "entered ran arrived stand-in here", nil},
		{"each", "each", injection, "entered ran arrived handed", nil},
		{"count", "count", injection, "entered ran arrived", nil},
		{"many", "length", injection, "entered ran arrived", nil},
		{"file", "length", injection, "entered ran arrived", nil},
		{"serve", "ping", injection, "entered ran arrived here", nil},
		{"serve", "listen", injection, "entered ran elsewhere", nil},
		{"serve", "reply", injection, "entered ran arrived elsewhere", func(log Log, _ Visit) bool {
			return slices.ContainsFunc(log.Sinks, func(s Sink) bool { return s.Kind == Respond && strings.HasPrefix(s.Text, "<b>x;") })
		}},
		{"killed", "length", injection, "entered ran arrived", nil},
	}
	for language, prepare := range map[string]func(*testing.T, *stage) []string{
		"python": func(t *testing.T, _ *stage) []string { return []string{interpreter(t, "python3"), "poc.py"} },
		"node":   func(t *testing.T, _ *stage) []string { return []string{interpreter(t, "node"), "poc.js"} },
		"go": func(t *testing.T, s *stage) []string {
			s.goCommand(t, "build", "-o", "poc.bin", "./poc")
			return []string{s.Root + "/poc.bin"}
		},
	} {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			s := newStage(t, archive(t, "table/"+language))
			var marks []string
			for _, test := range cases {
				marks = merge(marks, []string{test.place})
			}
			for _, mark := range marks {
				s.Places = append(s.Places, s.place(t, mark))
			}
			argv, logs := prepare(t, s), map[string]Log{}
			for _, test := range cases {
				t.Run(test.scenario+" at "+test.place, func(t *testing.T) {
					s.Input = s.fill.Replace(test.input)
					key, place := test.scenario+test.input, slices.Index(marks, test.place)
					log, ran := logs[key]
					shown := "(as in an earlier case)"
					if !ran {
						s.reset(t)
						log, shown = s.run(t, slices.Concat(argv, []string{test.scenario, s.Input})...)
						logs[key] = log
					}
					if got := facts(log, place, s.Input); got != test.want || test.also != nil && !test.also(log, log.Visits[place]) {
						t.Errorf("got %q, want %q\n%s", got, test.want, shown)
					}
				})
			}
		})
	}
}
