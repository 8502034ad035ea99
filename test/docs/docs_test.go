//go:build unix

// Package docs_test runs the documentation as it is written, and fails on a block of commands that no test runs.
//
// The pages in the project's root, docs and examples are read from the top. A scenario begins at a
// comment, and runs in a directory of its own:
//
//	<!-- test: start NAME -->       an empty directory
//	<!-- test: start NAME PATH -->  a copy of the project's directory PATH
//	<!-- test: needs git bandit --> skip unless these programs are on PATH
//	<!-- test: slow -->             run only under the build tag "slow"
//	<!-- test: run COMMAND -->      a command that the reader does not see
//	<!-- test: stop -->             the end, which the next start or the page's end is too
//
// The words after a fence's language say what the block is. Renderers hide them.
//
//	```python file=app/net.py   a file, written relative to the current directory
//	```sh                       commands, which must all succeed
//	```console                  "$ command" lines, each followed by output that it must print
//	```console exit=1           the same (also for sh), and the last command ends with that code
//	```console exit=1,3         the last two end with these
//	```sh by=test/x:TestY       commands that TestY in test/x runs, so this package does not
//	```sh by=test/x:TestY/name  the same, for its script name.txtar
//
// Expected lines must appear in order among the lines of both streams, and others may come between.
// Runs of spaces are equal, and "..." stands for any text. Commands run in bash with the built
// proofgate on PATH, $PROJECT as the project's root and an identity for git. The current directory
// and exported variables carry over. The agents' settings are the scenario's own, and its background
// jobs end with it.
//
// To run one page, with the time of each command: go test ./test/docs -v -run TestPages/tutorial.md
package docs_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"proofgate/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestPages(t *testing.T) { playPages(t, false) }

func playPages(t *testing.T, slow bool) {
	for _, page := range pages(t) {
		for _, s := range page.scenarios {
			if s.slow != slow {
				continue
			}
			t.Run(strings.TrimPrefix(page.name, "docs/")+"/"+s.name, func(t *testing.T) {
				t.Parallel()
				play(t, page.name, s)
			})
		}
	}
}

func play(t *testing.T, page string, s scenario) {
	testkit.Need(t, append(s.needs, "bash")...)
	sh := newShell(t)
	if s.from != "" {
		if err := os.CopyFS(sh.dir(t), os.DirFS(filepath.Join(testkit.ProjectRoot(), s.from))); err != nil {
			t.Fatal(err)
		}
	}
	for _, step := range s.steps {
		if step.file != "" {
			testkit.WriteFiles(t, sh.dir(t), map[string]string{step.file: step.text})
			continue
		}
		started := time.Now()
		output, code := sh.run(t, step.text)
		t.Logf("%s:%d took %.1f s", page, step.line, time.Since(started).Seconds())
		if code != step.exit {
			t.Fatalf("%s:%d: exit code %d, want %d\n$ %s\n%s", page, step.line, code, step.exit, step.text, output)
		}
		if line, missing := firstMissing(step.output, output); missing {
			t.Fatalf("%s:%d: the output lacks %q\n$ %s\n%s", page, step.line, line, step.text, output)
		}
	}
}

func firstMissing(expected []string, output string) (line string, missing bool) {
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	lines := strings.Split(output, "\n")
	for _, want := range expected {
		pattern := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(squeeze(want)), `\.\.\.`, ".*") + "$")
		at := slices.IndexFunc(lines, func(got string) bool { return pattern.MatchString(squeeze(got)) })
		if at < 0 {
			return want, true
		}
		lines = lines[at+1:]
	}
	return "", false
}

func TestOutputMatchesWholeLinesInOrder(t *testing.T) {
	const output = "one   two\nthree\nfour 12 ms\n"
	for expected, want := range map[string]bool{"one two|four ... ms": false, "three|one two": true, "one": true} {
		if _, missing := firstMissing(strings.Split(expected, "|"), output); missing != want {
			t.Errorf("%q: missing is %v", expected, missing)
		}
	}
}
