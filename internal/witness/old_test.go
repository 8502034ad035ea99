package witness

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"proofgate/internal/finding"
	"proofgate/internal/testkit"
	"proofgate/internal/toolchain"
)

// scene is a workspace with a canary, a secret file and a callback of the test's own.
type scene struct {
	root, canary, secret, url string
	watch                     Watch
	called                    atomic.Bool
}

func newScene(t testing.TB, effect string) *scene {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	s := &scene{root: dir + "/repo", canary: dir + "/out/canary-7f3a", secret: dir + "/out/secret-91bc", watch: Watch{Dir: dir + "/a b"}}
	testkit.WriteFiles(t, dir, map[string]string{"out/secret-91bc": "s3cret", "repo/README": ""})
	switch effect {
	case "secret":
		s.watch.SecretFiles = []string{s.secret}
	case "callback":
		server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { s.called.Store(true) }))
		t.Cleanup(server.Close)
		s.url, s.watch.CallbackPort = server.URL, server.Listener.Addr().(*net.TCPAddr).Port
	case "existing":
		testkit.WriteFiles(t, dir, map[string]string{"out/canary-7f3a": "before"})
		fallthrough
	default:
		s.watch.Canaries = []string{s.canary}
	}
	return s
}

func (s *scene) command(t testing.TB, env []string, argv ...string) *exec.Cmd {
	files, added := Witness("python", s.watch, env)
	for _, file := range files {
		testkit.WriteFiles(t, "/", map[string]string{file.Path: string(file.Data)})
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	t.Cleanup(cancel)
	command := exec.CommandContext(ctx, argv[0], argv[1:]...)
	command.Dir = s.root
	command.Env = slices.Concat([]string{"PATH=/usr/bin:/bin", "PYTHONDONTWRITEBYTECODE=1"}, env, added)
	return command
}

func (s *scene) happened(effect, output string) bool {
	switch effect {
	case "secret":
		return strings.Contains(output, "s3cret")
	case "callback":
		return s.called.Load()
	case "existing":
		return readText(s.canary) != "before"
	default:
		_, err := os.Lstat(s.canary)
		return err == nil
	}
}

// blame applies the rule that the engine does. The reproducer's files are named poc*.
func (s *scene) blame(call Call, known bool) string {
	in := func(call Call, reproducer bool) bool {
		return slices.ContainsFunc(call.Stack, func(f finding.Frame) bool {
			return within(f.File, s.root) && !containsAny(f.File, "node_modules", "site-packages") && strings.HasPrefix(filepath.Base(f.File), "poc") == reproducer
		})
	}
	switch {
	case in(call, false) || slices.ContainsFunc(call.Rivals, func(rival Call) bool { return in(rival, false) }):
		return "repository"
	case known && !call.Uncertain && in(call, true):
		return "reproducer"
	default:
		return "unknown"
	}
}

// Each archive holds a repository, a preamble for scripts, and scripts named "WHO EFFECT what it does".
func TestWitnessNamesWhoCausedTheEffect(t *testing.T) {
	for interpreter, name := range map[string]string{"python3": "python", "node": "node"} {
		archive, err := txtar.ParseFile("testdata/" + name + ".txtar")
		if err != nil {
			t.Fatal(err)
		}
		repository := map[string]string{}
		for _, file := range archive.Files {
			if !strings.Contains(file.Name, " ") {
				repository[file.Name] = string(file.Data)
			}
		}
		for _, file := range archive.Files {
			if fields := strings.Fields(file.Name); len(fields) > 1 {
				t.Run(name+"/"+file.Name, func(t *testing.T) {
					t.Parallel()
					script := map[string]string{"python": "poc.py", "node": "poc.cjs"}[name]
					if strings.HasPrefix(string(file.Data), "import ") && name == "node" {
						script = "poc.mjs"
					}
					s := newScene(t, fields[1])
					testkit.WriteFiles(t, s.root, repository)
					fill := strings.NewReplacer("{{CANARY}}", s.canary, "{{SECRET_FILE}}", s.secret, "{{URL}}", s.url, "{{PORT}}", fmt.Sprint(s.watch.CallbackPort))
					testkit.WriteFiles(t, s.root, map[string]string{script: fill.Replace(repository["preamble"+filepath.Ext(script)] + string(file.Data))})
					output, err := s.command(t, nil, installed(t, interpreter), script).CombinedOutput()
					if err != nil || !s.happened(fields[1], string(output)) {
						t.Fatalf("no effect: %v\n%s", err, output)
					}
					log := readText(s.watch.LogPath())
					if got := s.blame(ReadWitness([]byte(log))); got != fields[0] {
						t.Errorf("blamed %s\n%s", got, log)
					}
				})
			}
		}
	}
}

func TestWitnessGivesFileLineAndCall(t *testing.T) {
	s := newScene(t, "canary")
	testkit.WriteFiles(t, s.root, map[string]string{
		"app.py": "import os\ndef ping(host):\n    os.system('echo ' + host)\n",
		"poc.py": "import sys, app\napp.ping(sys.argv[1])\n",
	})
	if err := s.command(t, nil, installed(t, "python3"), "poc.py", "x; touch "+s.canary).Run(); err != nil {
		t.Fatal(err)
	}
	call, _ := ReadWitness([]byte(readText(s.watch.LogPath())))
	want := []finding.Frame{{File: s.root + "/app.py", Line: 3, Function: "ping"}, {File: s.root + "/poc.py", Line: 2, Function: "<module>"}}
	if call.Name != "os.system" || call.Uncertain || !slices.Equal(call.Stack, want) {
		t.Errorf("got %+v", call)
	}
}

func TestWitnessSeesThroughALauncher(t *testing.T) {
	s := newScene(t, "canary")
	testkit.WriteFiles(t, s.root, map[string]string{
		"node_modules/launch.js": `const start = async () => { await null; require("child_process").fork("poc.js"); }; (async () => { await start(); })();`,
		"poc.js":                 fmt.Sprintf("require('fs').writeFileSync(%q, '')", s.canary),
	})
	if err := s.command(t, nil, installed(t, "node"), "node_modules/launch.js").Run(); err != nil {
		t.Fatal(err)
	}
	if got := s.blame(ReadWitness([]byte(readText(s.watch.LogPath())))); got != "reproducer" {
		t.Errorf("blamed %s", got)
	}
}

func TestWitnessMarksInlineCode(t *testing.T) {
	for _, argv := range [][]string{{"python3", "-c", "open(%q, 'w')"}, {"node", "-e", "require('fs').writeFileSync(%q, '')"}} {
		s := newScene(t, "canary")
		if err := s.command(t, nil, installed(t, argv[0]), argv[1], fmt.Sprintf(argv[2], s.canary)).Run(); err != nil {
			t.Fatal(err)
		}
		if call, _ := ReadWitness([]byte(readText(s.watch.LogPath()))); call.Uncertain || !slices.Equal(call.Stack, []finding.Frame{{File: InlineFile}}) {
			t.Errorf("%s: got %+v", argv[0], call)
		}
	}
}

func TestWitnessChangesNoBehaviour(t *testing.T) {
	for _, test := range []struct{ program, script string }{
		{"python3", "poc.py"}, {"node", "poc.cjs"},
	} {
		s := newScene(t, "canary")
		s.watch.CallbackPort = 1
		testkit.WriteFiles(t, s.root, map[string]string{
			"lib/sitecustomize.py": "MARK = 'own'\n",
			"lib/early.cjs":        "globalThis.mark = 'own';\n",
			"poc.py": `import sys
print(sys.path, sorted(sys.modules), sys.modules["sitecustomize"].MARK)
import subprocess
print(subprocess.run([b"echo", b"\xff"], capture_output=True))
open("/no/such/dir/x", "w")
`,
			"poc.cjs": `const fs = require("fs"), cp = require("child_process"), { promisify } = require("util");
console.log(mark, fs.open.name, fs.open.length, cp.execSync.name, Object.keys(fs), Error.stackTraceLimit, Error.prepareStackTrace?.name);
try { fs.openSync(undefined); } catch (error) { console.log(error.code); }
promisify(cp.exec)("echo hi").then((result) => { console.log(result); process.exitCode = 4; });
`,
		})
		env := []string{"PYTHONPATH=" + s.root + "/lib", "NODE_OPTIONS=--require ./lib/early.cjs"}
		watched, bare := s.command(t, env, installed(t, test.program), test.script), s.command(t, env, installed(t, test.program), test.script)
		bare.Env = bare.Env[:len(bare.Env)-2]
		got, _ := watched.CombinedOutput()
		want, _ := bare.CombinedOutput()
		if string(got) != string(want) || watched.ProcessState.ExitCode() != bare.ProcessState.ExitCode() || !strings.Contains(string(got), "own") {
			t.Errorf("%s under the witness:\n%s\nwithout:\n%s", test.program, got, want)
		}
	}
}

func TestWitnessLogIsBounded(t *testing.T) {
	s := newScene(t, "canary")
	script := fmt.Sprintf("import os\nfor _ in range(4000):\n    open(%q, 'w').close()\n    os.remove(%[1]q)\n", s.canary)
	if err := s.command(t, nil, installed(t, "python3"), "-c", script).Run(); err != nil {
		t.Fatal(err)
	}
	log := readText(s.watch.LogPath())
	if _, known := ReadWitness([]byte(log)); known || len(log) < witnessLogLimit || len(log) > witnessLogLimit+1024 {
		t.Errorf("known: %v, with a log of %d bytes", known, len(log))
	}
}

func TestOtherLanguagesHaveNoWitness(t *testing.T) {
	if files, env := Witness("go", Watch{Dir: "/w"}, nil); files != nil || env != nil {
		t.Errorf("got %v, %v", files, env)
	}
}

// installed is the real program behind any shim.
func installed(t testing.TB, name string) string {
	t.Helper()
	testkit.Need(t, name)
	placeholder := strings.ToUpper(strings.TrimSuffix(name, "3"))
	kit, err := toolchain.NewFinder(true).Kit(toolchain.Request{Placeholders: []string{placeholder}})
	if err != nil {
		t.Fatal(err)
	}
	return kit.Tools[placeholder]
}

func readText(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}
