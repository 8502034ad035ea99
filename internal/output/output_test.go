package output

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"proofgate/internal/finding"
)

// recording is one run of a real program, with what should be read from it.
type recording struct {
	name, facts string
	Output
}

func (r recording) fact(key string) string {
	for line := range strings.Lines(r.facts) {
		if name, value, _ := strings.Cut(line, "="); strings.TrimSpace(name) == key {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

func recordings(t testing.TB) []recording {
	var all []recording
	paths, _ := filepath.Glob("testdata/*.txtar")
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, file := range archive.Files {
			switch filepath.Ext(file.Name) {
			case ".stdout":
				all[len(all)-1].Stdout = string(file.Data)
			case ".stderr":
				all[len(all)-1].Stderr = string(file.Data)
			default:
				r := recording{name: strings.TrimSuffix(filepath.Base(path), ".txtar") + "/" + file.Name, facts: string(file.Data)}
				r.ExitCode, _ = strconv.Atoi(r.fact("exit"))
				r.Input = r.fact("input")
				all = append(all, r)
			}
		}
	}
	if len(all) == 0 {
		t.Fatal("no recordings")
	}
	return all
}

func TestReadLoadFailure(t *testing.T) {
	for _, r := range recordings(t) {
		failure, failed := ReadLoadFailure(r.Output)
		if missing := r.fact("missing"); failed != (r.fact("want") == "unloaded") || missing != "" && failure.Missing != missing {
			t.Errorf("%s: got %v, %+v from\n%s%s%s", r.name, failed, failure, r.facts, r.Stdout, r.Stderr)
		}
	}
}

func TestReadCrashAndStack(t *testing.T) {
	for _, r := range recordings(t) {
		crash, crashed := ReadCrash(r.Stdout + r.Stderr)
		if crashed != (r.fact("crash") != "") || !strings.Contains(crash.Headline, r.fact("crash")) ||
			crash.SanitizerFailed != (r.fact("flags") == "failed") || crash.OutOfMemory != (r.fact("flags") == "out-of-memory") {
			t.Errorf("%s: got %v, %+v from\n%s%s", r.name, crashed, crash, r.Stdout, r.Stderr)
		}
		stack := crash.Stack
		if !crashed {
			stack = ReadStack(r.Stderr)
		}
		var places []string
		for _, frame := range stack {
			places = append(places, fmt.Sprint(frame.File, ":", frame.Line))
		}
		if top, frame := r.fact("top"), r.fact("frame"); top != "" && slices.Index(places, top) != 0 || frame != "" && !slices.Contains(places, frame) {
			t.Errorf("%s: got the stack %v from\n%s%s", r.name, stack, r.facts, r.Stderr)
		}
	}
}

func TestSanitizerFramesWithSpaces(t *testing.T) {
	crash, _ := ReadCrash(`==7==WARNING: MemorySanitizer: use-of-uninitialized-value
    #0 0x4a in pad(char const*, int) /my repo/pad.cpp:3:9
    #1 0x4b in operator new(unsigned long) (/my repo/poc+0x1f) (BuildId: 0a1b)
    #2 main lib/poc.c:7 (poc+0x2f)
    #3 0x4c  (<unknown module>)
`)
	want := []finding.Frame{
		{File: "/my repo/pad.cpp", Line: 3, Function: "pad(char const*, int)"}, {Function: "operator new(unsigned long)"},
		{File: "lib/poc.c", Line: 7, Function: "main"}, {},
	}
	if !slices.Equal(crash.Stack, want) {
		t.Errorf("got %+v", crash.Stack)
	}
}

func TestWithoutNotices(t *testing.T) {
	if got := WithoutNotices("Picked up JAVA_TOOL_OPTIONS: -Xmx256m\nbad host\n"); got != "bad host\n" {
		t.Errorf("got %q", got)
	}
}

func FuzzReadOutput(f *testing.F) {
	for _, r := range recordings(f) {
		f.Add(r.Stdout, r.Stderr, r.ExitCode)
	}
	f.Fuzz(func(t *testing.T, stdout, stderr string, code int) {
		if failure, failed := ReadLoadFailure(Output{Stdout: stdout, Stderr: stderr, ExitCode: code}); failed && strings.Contains(failure.Line, "\n") {
			t.Errorf("the line is %q", failure.Line)
		}
		crash, crashed := ReadCrash(stderr)
		if crashed == (crash.Headline == "") || len(crash.Stack) > maxFrames || len(ReadStack(stderr)) > maxFrames {
			t.Errorf("got %v, %+v", crashed, crash)
		}
	})
}

func BenchmarkReadLoadFailure(b *testing.B) {
	text := strings.Repeat("2026-01-01 error: request failed in handler (Error: timeout)\n", 4000)
	for b.Loop() {
		ReadLoadFailure(Output{Stdout: text, Stderr: text, ExitCode: 1})
		ReadCrash(text)
	}
}
