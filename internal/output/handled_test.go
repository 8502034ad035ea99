package output

import (
	"strings"
	"testing"
)

func TestReadChildCrash(t *testing.T) {
	for stderr, want := range map[string]bool{
		"Segmentation fault\n":                               true,
		"Aborted (core dumped)\n":                            true,
		`sh: line 1:     6 Segmentation fault      ./a "$1"`: true,
		"make: *** [Makefile:2: t] Bus error":                true,
		"subprocess.CalledProcessError: Command '['./a']' died with <Signals.SIGABRT: 6>.": true,
		"signal: segmentation fault": true,
		"Aborted!":                   false,
		"Aborted the upload":         false,
		"Illegal instruction":        false, // The attack's own text.
	} {
		if _, found := ReadChildCrash(stderr, "Illegal instruction"); found != want {
			t.Errorf("%q: got %v", stderr, found)
		}
	}
}

func TestReadMissingCommand(t *testing.T) {
	for stderr, want := range map[string]bool{
		"a.sh: 1: run: not found":                 true,
		"./a.sh: line 3: run: command not found":  true,
		"a.sh: 1: eval: run: not found":           false,
		"a.sh: line 1: xtouch: command not found": false,
		"/bin/sh: 1: ping: not found":             false,
	} {
		if _, found := ReadMissingCommand(stderr, "x; touch /c"); found != want {
			t.Errorf("%q: got %v", stderr, found)
		}
	}
}

func TestReadMissingModules(t *testing.T) {
	for output, want := range map[string]string{
		"rejected: No module named 'helper'\nNo module named 'helper'": "helper",
		"Error: Cannot find module './lib/run'\nRequire stack:":        "./lib/run",
		"java.lang.NoClassDefFoundError: org/a/B\n":                    "org/a/B",
		"java.lang.ClassNotFoundException: org.a.B\n":                  "org.a.B",
		"blocked: name 'os' is not defined":                            "os",
		"the name 'bob' is taken":                                      "",
		"Error: Cannot find module './locale/evil.js'":                 "",
		"No module named 'plugins.tmpevil'":                            "",
	} {
		if got := strings.Join(ReadMissingModules(output, "../../tmp/evil"), ","); got != want {
			t.Errorf("%q: got %q, want %q", output, got, want)
		}
	}
}

func TestNoTestRan(t *testing.T) {
	for output, want := range map[string]bool{
		"1 skipped in 0.01s":                                                         true,
		"1 passed, 1 skipped in 0.01s":                                               false,
		"Ran 1 test in 0.000s\n\nOK (skipped=1)":                                     true,
		"Ran 2 tests in 0.000s\n\nOK (skipped=1)":                                    false,
		"ℹ tests 1\nℹ pass 0\nℹ skipped 1":                                           true,
		"# tests 2\n# pass 1\n# skipped 1":                                           false,
		"--- SKIP: TestX (0.00s)\nPASS\nok  \tm/p\t0.002s":                           true,
		"--- SKIP: TestX (0.00s)\n--- PASS: TestY (0.00s)\nPASS":                     false,
		"testing: warning: no tests to run\nPASS":                                    true,
		"running 1 test\ntest result: ok. 0 passed; 0 failed; 1 ignored; 0 measured": true,
	} {
		if failure, _ := ReadLoadFailure(Output{Stdout: output}); failure.NoTest != want {
			t.Errorf("%q: got %+v", output, failure)
		}
	}
}

func TestImportWithoutBuiltinsHasLoaded(t *testing.T) {
	const stderr = `Traceback (most recent call last):
  File "/repo/app.py", line 2, in f
    exec(h, {'__builtins__': {}})
  File "<string>", line 1, in <module>
ImportError: __import__ not found
`
	if failure, failed := ReadLoadFailure(Output{Stderr: stderr, ExitCode: 1}); failed {
		t.Errorf("got %+v", failure)
	}
}

func TestWithoutQuotes(t *testing.T) {
	const script = "check(f(1), 'PWNED')\n"
	for stderr, want := range map[string]bool{
		"  File \"/r/poc.py\", line 1, in <module>\n    check(f(1), 'PWNED')\nValueError: no\n":    false,
		"  File \"/r/poc.py\", line 1, in <module>\n    check(f(1), 'PWNED')\nValueError: PWNED\n": true,
		"/r/poc.js:1\ncheck(f(1), 'PWNED')\n^\n\nTypeError: no\n":                                  false,
		"PWNED\n": true,
	} {
		if got := strings.Contains(WithoutQuotes(stderr, script), "PWNED"); got != want {
			t.Errorf("%q: got %v", stderr, got)
		}
	}
}
