package toolchain

import (
	"regexp"
	"slices"
	"strings"
)

// Output is how a command ended. Long streams may have lost their middles.
type Output struct {
	// Lang may be "". Every language's errors are read whatever it says, since one may start another.
	Lang           string
	Stdout, Stderr string
	ExitCode       int
	// Input is the attack, if known. A missing command that it names is its doing.
	Input string
}

// LoadFailure says that the code under test never got to run.
type LoadFailure struct {
	// Line is the line of output that tells.
	Line string
	// Missing is the module, class or file, if known.
	Missing string
	// NoTest says that a test runner succeeded without running a test.
	NoTest bool
}

// ReadLoadFailure tells "could not load" from "ran, and rejected the attack".
func ReadLoadFailure(o Output) (LoadFailure, bool) {
	stderr, stdout := splitLines(WithoutNotices(o.Stderr)), splitLines(o.Stdout)
	both := slices.Concat(stderr, stdout)
	if o.ExitCode == 0 {
		failure, ok := allSkipped(both)
		if !ok {
			failure, ok = noTestRan(both)
		}
		failure.NoTest = ok
		return failure, ok
	}
	failure, ok := readErrors(o, stderr, both)
	// A shell or a test runner may have sent errors to stdout, and left only warnings here.
	if !ok && len(ReadStack(o.Stderr)) == 0 {
		return readErrors(o, stdout, both)
	}
	return failure, ok
}

func readErrors(o Output, errors, both []string) (LoadFailure, bool) {
	for _, read := range []func() (LoadFailure, bool){
		func() (LoadFailure, bool) { return pythonLoadFailure(errors) },
		func() (LoadFailure, bool) { return nodeLoadFailure(errors) },
		func() (LoadFailure, bool) { return firstSign(both, runnerSigns()) },
		func() (LoadFailure, bool) { return firstSign(errors, runtimeSigns()) },
		func() (LoadFailure, bool) { return goLoadFailure(errors) },
		func() (LoadFailure, bool) { return shellLoadFailure(o, errors) },
		func() (LoadFailure, bool) { return noTestRan(both) },
	} {
		// Code that loads what the attack names, and finds nothing, has run.
		if failure, ok := read(); ok && (!strings.Contains(o.Input, "/") || !strings.Contains(failure.Missing, o.Input)) {
			failure.Line = quoted(failure.Line)
			return failure, true
		}
	}
	return LoadFailure{}, false
}

func goLoadFailure(lines []string) (LoadFailure, bool) {
	// The compiler's errors follow the package's name. A program that parses Go prints none.
	for i, line := range lines[1:] {
		if strings.HasPrefix(lines[i], "# ") && match(line, ".", `^(?:\S+\.go:\d+(?::\d+)?: |runtime\.main_main)`) != nil {
			return LoadFailure{Line: line}, true
		}
	}
	return firstSign(lines, []sign{
		{".go:", `^\s*\S+\.go:\d+:\d+: (?:no required module provides package|cannot find module providing package|package) ([^\s:;]+)(?:[:;]| is not in )`},
		{".go:", `^\s*\S+\.go:\d+:\d+: (?:missing go\.sum entry|use of internal package|.*module lookup disabled|expected 'package', found 'EOF'$)`},
		{"go: ", `^go: (?:cannot find main module|go\.mod (?:file not found|requires)|updates to go\.mod needed|inconsistent vendoring|errors parsing|.*module lookup disabled)`},
		{"package ", `^package (\S+) is not (?:in std|a main package)`},
		{"stat ", `^stat (.+): directory not found|^stat (.+\.go): no such file`},
		{"no Go files", `^no Go files in (.+)`},
	})
}

// shellLoadFailure leaves out what a shell says of text that the attack gave it: errors inside eval,
// and those of a shell that a program started.
func shellLoadFailure(o Output, lines []string) (LoadFailure, bool) {
	const script = `^[^\s:]*(?:\.\w*sh|/[^\s:/]{5,}): (?:line )?\d+: `
	lines = slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return strings.Contains(line, ": eval: ") })
	signs := []sign{
		{"yntax error", script + `[Ss]yntax error(?::| near unexpected)`},
		{"unexpected EOF", script + `unexpected EOF`},
		{" open ", `^\S+: (?:0|\d+: \.): (?:cannot|Can't) open ([^:]+)`},
	}
	if failure, ok := firstSign(lines, signs); ok && o.ExitCode == 2 {
		return failure, true
	}
	if len(lines) == 0 || o.ExitCode != 126 && o.ExitCode != 127 {
		return LoadFailure{}, false
	}
	last := lines[len(lines)-1]
	failure, ok := firstSign([]string{last}, []sign{
		{": ", `^\S+: (?:(?:line )?\d+: )?(?:exec: |\.: )?[‘']?(.+?)[’']?: (?:(?:command )?not found|No such file or directory|Permission denied|cannot execute.*)$`},
	})
	if o.Input != "" {
		return failure, ok && !hasWord(o.Input, failure.Missing)
	}
	started := strings.HasPrefix(last, "/bin/sh: ") || hasAnyPrefix(last, "sh: ", "bash: ") && o.Stdout != ""
	return failure, ok && !started
}

// hasWord reports whether a word stands in the text by itself, and not as a piece of a longer name or path.
func hasWord(text, word string) bool {
	const edge = `[^\w./-]`
	return regexp.MustCompile(`(?:^|` + edge + `)` + regexp.QuoteMeta(strings.ToValidUTF8(word, "?")) + `(?:$|` + edge + `)`).MatchString(strings.ToValidUTF8(text, "?"))
}

// noTestRan finds a test runner that had nothing to run, which most of them call a success.
func noTestRan(lines []string) (LoadFailure, bool) {
	if _, ran := firstSign(lines, []sign{
		{"ok", `^ok\s+\S+\s+(?:[\d.]+s|\(cached\))(?:\s+coverage: [^\[]*)?$`},
		{"--- ", `^\s*--- (?:PASS|FAIL)`},
		{"running ", `^running [1-9]\d* tests?$`},
	}); ran {
		return LoadFailure{}, false
	}
	return firstSign(lines, []sign{
		{"no tests to run", `^ok\s.*\[no tests to run\]$|^testing: warning: no tests to run$`},
		{"running 0", `^running 0 tests$`},
		{"Tests:", `^Tests: +\d+ skipped, \d+ total`},
		{"Ran 0 tests", `^Ran 0 tests in `},
		{" in ", `^=* ?(?:no tests ran|\d+ deselected) in [\d.]+s`},
	})
}

// allSkipped reads the summaries of go test -v, pytest, Cargo, unittest and node --test.
func allSkipped(lines []string) (LoadFailure, bool) {
	if _, ran := firstSign(lines, []sign{{"--- ", `^\s*--- (?:PASS|FAIL)`}}); ran {
		return LoadFailure{}, false
	}
	if skipped, found := firstSign(lines, []sign{
		{"--- SKIP", `^--- SKIP: `},
		{" skipped", `^=* ?\d+ skipped(?:, \d+ (?:deselected|warnings?))* in [\d.]+s`},
	}); found {
		return skipped, true
	}
	if ignored, found := firstSign(lines, []sign{{" ignored", `^test result: ok\. 0 passed; 0 failed; [1-9]\d* ignored`}}); found {
		_, othersRan := firstSign(lines, []sign{{"test result", `^test result: (?:ok\. [1-9]|FAILED)`}})
		return ignored, !othersRan
	}
	skipped, found := firstSign(lines, []sign{{"skipped", `^OK \(skipped=(\d+)\)$|^(?:#|ℹ) skipped ([1-9]\d*)$`}})
	if !found {
		return LoadFailure{}, false
	}
	total, _ := firstSign(lines, []sign{{"test", `^Ran (\d+) tests? in |^(?:#|ℹ) tests (\d+)$`}})
	return LoadFailure{Line: skipped.Line}, total.Missing == skipped.Missing
}
