package witness

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"proofgate/internal/finding"
	"proofgate/internal/testkit"
)

func TestFormsOfProgram(t *testing.T) {
	all := archive(t, "forms")
	for script, wanted := range map[string][]string{
		"esm/poc.mjs": {}, "types/poc.ts": {}, "mapped/poc.js": {}, "copied/poc.js": {}, "package/poc.js": {}, "runner/poc.js": {},
		"compiled/poc.js": {}, "script/poc.js": {}, "program/poc.py": {}, "workers/poc.py": {}, "installed/poc.py": {}, "pool/poc.py": {},
		"ends/poc.js":     {"entered called"},
		"unmapped/poc.js": {"unseen entered elsewhere"},
		"context/poc.js":  {"unseen ran arrived here"},
		"tracer/poc.py":   {"unseen", "entered ran arrived"}, // Before and from Python 3.12.
		"mistyped/poc.py": {"entered ran broke arrived"},
		"mistyped/poc.js": {"entered ran broke"},
		"module/poc.py":   {"entered ran arrived stand-in here"},
		"module/poc.js":   {"entered ran arrived stand-in here"},
		"autospec/poc.py": {"entered ran arrived stand-in"},
		"spied/poc.js":    {"entered ran arrived stand-in"},
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			dir, script, _ := strings.Cut(script, "/")
			files := map[string]string{}
			for name, text := range all {
				if name, inside := strings.CutPrefix(name, dir+"/"); inside && strings.HasSuffix(name, ".py") == strings.HasSuffix(script, ".py") {
					files[name] = text
				}
			}
			s, program := newStage(t, files), "node"
			if strings.HasSuffix(script, ".py") {
				program = "python3"
			}
			if strings.HasSuffix(script, ".ts") && !strings.Contains(testkit.Run(t, s.Root, interpreter(t, program), "-p", "process.features.typescript"), "strip") {
				testkit.Skip(t, "this Node cannot run TypeScript")
			}
			s.Input, s.Places = s.fill.Replace(injection), []finding.Place{s.place(t, "here")}
			log, shown := s.run(t, interpreter(t, program), script, s.Input)
			if len(wanted) == 0 {
				wanted = []string{"entered ran arrived here"}
			}
			if got := facts(log, 0, s.Input); !slices.Contains(wanted, got) {
				t.Errorf("got %q, want %q\n%s", got, wanted, shown)
			}
		})
	}
}

// Every line of a vendored function is a place, in a module of an old Go.
func TestGoCompilesWithAPlaceAtEveryStatement(t *testing.T) {
	t.Parallel()
	const file = "vendor/example.invalid/acme/lib/lib.go"
	s := newStage(t, archive(t, "positions"))
	function := finding.Span{First: 12, Last: strings.Count(s.files[file], "\n")}
	for line := function.First + 1; line < function.Last; line++ {
		s.Places = append(s.Places, finding.Place{File: file, Lines: function, Statement: finding.Span{First: line, Last: line}})
	}
	s.goCommand(t, "test", "-mod=vendor", "-count=1", "-vet=off", ".")
	lines, missed := strings.Split(s.files[file], "\n"), map[string]bool{}
	for i, visit := range s.read().Visits {
		line := strings.TrimSpace(lines[function.First+i])
		if visit.Seen && !visit.StatementRan {
			missed[line] = true
		} else if !visit.Seen && !strings.HasSuffix(line, ":") && !strings.HasPrefix(line, "}") {
			t.Errorf("%s is not seen", line)
		}
	}
	if got, want := slices.Sorted(maps.Keys(missed)), []string{"panic(err)", "return", "return 9"}; !slices.Equal(got, want) {
		t.Errorf("these did not run: %q, want %q", got, want)
	}
}
