package witness

import (
	"os"
	"slices"
	"strings"
	"testing"

	"proofgate/internal/finding"
)

func TestProgramDoesNotNotice(t *testing.T) {
	files := map[string]string{
		"lib/sitecustomize.py": "MARK = 'own'\n",
		"lib/early.cjs":        "globalThis.mark = 'own';\n",
		"app.py":               "import sqlite3\n\ndef ask(o):\n    return sqlite3.connect(':memory:').execute(o.query)  # @py\n",
		"poc.py": `import sys
print(sys.path, sorted(set(sys.modules) - {"gc", "atexit"}), sys.modules["sitecustomize"].MARK)
import app, gc, pickle, subprocess
print(subprocess.run([b"echo", b"\xff"], capture_output=True), pickle.loads(pickle.dumps(pickle.loads)) is pickle.loads)
class Noisy:
    query = property(lambda self: print("read", gc.get_threshold(), gc.callbacks) or "no query")
    def __getattr__(self, name): print("asked for", name)
    def __repr__(self): print("shown")
app.ask(Noisy())
`,
		"app.cjs": "exports.ask = (o, p) => {\n  return [o.query, p.x]; // @js\n};\n",
		"poc.cjs": `const fs = require("fs"), cp = require("child_process"), { promisify } = require("util");
console.log(mark, fs.open.name, fs.open.length, cp.execSync.name, Object.keys(fs), Object.keys(globalThis), Error.stackTraceLimit);
const noisy = new Proxy({}, new Proxy({}, { get: (_, trap) => void console.log(trap) }));
require("./app.cjs").ask({ get query() { console.log("read"); }, toString() { console.log("shown"); } }, noisy);
debugger;
try { fs.openSync(undefined); } catch (error) { console.log(error.code, Object.keys(require.cache).length); }
promisify(cp.exec)("echo hi").then((result) => { console.log(result); process.exit(4); });
`,
	}
	for program, script := range map[string]string{"python3": "poc.py", "node": "poc.cjs"} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			s := newStage(t, files)
			s.Places = []finding.Place{s.place(t, "py"), s.place(t, "js")}
			write(t, Install(s.Watch))
			env := []string{"PYTHONPATH=" + s.Root + "/lib", "NODE_OPTIONS=--require ./lib/early.cjs"}
			bare := s.command(t, env, interpreter(t, program), script)
			watched := s.command(t, append(env, Env(s.Watch, env)...), interpreter(t, program), script)
			got, _ := watched.CombinedOutput()
			want, _ := bare.CombinedOutput()
			if string(got) != string(want) || watched.ProcessState.ExitCode() != bare.ProcessState.ExitCode() || !strings.Contains(string(got), "own") {
				t.Errorf("under the witness:\n%s\nwithout:\n%s", got, want)
			}
			if log := s.read(); !slices.ContainsFunc(log.Visits, func(v Visit) bool { return v.Seen && v.StatementRan }) {
				t.Errorf("saw nothing: %+v", log)
			}
		})
	}
}

func TestSearchSeesEveryTry(t *testing.T) {
	files := map[string]string{
		"app.py": "def total(text):\n    for _ in range(200):\n        pass\n    return eval(text)  # @python3\n",
		"poc.py": "import app, sys\nfor n in range(30):\n    sys._proofgate.begin(str(n))\n    app.total(f'{n} + 1000')\n",
		"app.js": "exports.total = (text) => {\n  for (let i = 0; text.startsWith('1 ') && i < 200; ) i++;\n  return eval(text); // @node\n};\n",
		"poc.js": `for (let n = 0; n < 30; n++) globalThis[Symbol.for("proofgate")].begin(String(n)), require("./app").total(n + " + 1000");
({}).__proto__.planted = 1;
throw new RangeError("over");
`,
	}
	for program, script := range map[string]string{"python3": "poc.py", "node": "poc.js"} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			s := newStage(t, files)
			s.Explore, s.Places = true, []finding.Place{s.place(t, program)}
			s.Plugins = []Plugin{
				{"p.py", "witness.on_import('app', lambda app: witness.note('has', [app.total.__name__]))"},
				{"p.cjs", "module.exports = (w) => w.onLoad('/app.js', (app) => w.note('has', Object.keys(app)));"},
			}
			whole, shown := s.run(t, interpreter(t, program), script)
			data, _ := os.ReadFile(s.LogPath())
			tries := NewReader(s.Watch).Tries(data)
			if len(tries) != 31 || len(whole.Notes) != 1 || string(whole.Notes[0].Data) != `["total"]` {
				t.Fatalf("%d tries, notes %s\n%s", len(tries), whole.Notes, shown)
			}
			for _, try := range tries[1:] {
				text := try.Label + " + 1000"
				if !try.Visits[0].Values.Hold(text) || len(try.Sinks) != 1 || try.Sinks[0].Kind != Eval || try.Sinks[0].Text != text {
					t.Fatalf("try %s: %+v", try.Label, try)
				}
			}
			if program == "node" && (!slices.Equal(tries[30].Polluted, []string{"planted"}) || whole.Uncaught.Text != "RangeError: over") {
				t.Errorf("polluted %q, uncaught %+v", tries[30].Polluted, whole.Uncaught)
			}
		})
	}
}

// A run that is timed may lose sight of a place, but must then say so.
func TestTimedRunNeverDeniesWhatRan(t *testing.T) {
	for program, script := range map[string]string{"python3": "poc.py", "node": "poc.js"} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			s := newStage(t, archive(t, "table/"+strings.TrimSuffix(program, "3")))
			s.Timed, s.Input, s.Places = true, "input", []finding.Place{s.place(t, "count")}
			log, shown := s.run(t, interpreter(t, program), script, "count", s.Input)
			if got := facts(log, 0, s.Input); got != "unseen entered called" && got != "entered ran arrived" {
				t.Errorf("got %q\n%s", got, shown)
			}
		})
	}
}

func TestPatternsAreSinks(t *testing.T) {
	files := map[string]string{
		"app.py": "import re\n\ndef grep(text):\n    return re.compile(text)  # @python3\n", "poc.py": "import app\napp.grep('a+')\n",
		"app.js": "exports.grep = (text) => {\n  return new RegExp(text); // @node\n};\n", "poc.js": "require('./app').grep('a+');\n",
	}
	for program, script := range map[string]string{"python3": "poc.py", "node": "poc.js"} {
		s := newStage(t, files)
		s.Places = []finding.Place{s.place(t, program)}
		log, shown := s.run(t, interpreter(t, program), script)
		if len(log.Sinks) != 1 || log.Sinks[0].Kind != Regexp || log.Sinks[0].Text != "a+" || len(log.Sinks[0].Running) != 1 {
			t.Errorf("%s: got %+v\n%s", program, log.Sinks, shown)
		}
	}
}

func TestSpoiltLogShowsNothing(t *testing.T) {
	w := Watch{Root: "/r", Places: []finding.Place{{File: "app.py"}}}
	const good = `{"op":"start","pid":1,"state":[0,0]}` + "\n" + `{"op":"seen","place":0}` + "\n"
	for rest, seen := range map[string]bool{
		"": true, `{"op":"cut sho`: true, "rubbish\n": false, `{"op":"seen","place":1}` + "\n": false,
		`{"op":"blind","lang":"python"}` + "\n": false, `{"op":"blind","lang":"node"}` + "\n": true,
	} {
		if got := Read(w, []byte(good+rest)).Visits[0].Seen; got != seen {
			t.Errorf("seen is %v after %q", got, rest)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(`{"op":"sink","kind":"shell","text":"sh a.sh","named":true,"state":[0,0],"stack":[{"file":"/r/a.py","line":2}]}
{"op":"start","pid":2,"state":[1,1]}
{"op":"statement","place":0,"state":[1,2]}
{"op":"entry","stack":[]}
`)
	f.Fuzz(func(t *testing.T, data string) {
		place := finding.Place{File: "a.py", Lines: finding.Span{First: 1, Last: 3}, Statement: finding.Span{First: 2, Last: 2}}
		if log := Read(Watch{Root: "/r", Places: []finding.Place{place}}, []byte(data)); len(log.Visits) != 1 {
			t.Errorf("got %d visits", len(log.Visits))
		}
	})
}
