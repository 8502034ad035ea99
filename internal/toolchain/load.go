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
}

// ReadLoadFailure tells "could not load" from "ran, and rejected the attack".
func ReadLoadFailure(o Output) (LoadFailure, bool) {
	stderr, stdout := splitLines(WithoutNotices(o.Stderr)), splitLines(o.Stdout)
	both := slices.Concat(stderr, stdout)
	if o.ExitCode == 0 {
		return noTestRan(both)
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

// sign is a line that shows a failure to load. Its pattern's first group that matched is what is missing.
type sign struct{ hint, pattern string }

func firstSign(lines []string, signs []sign) (LoadFailure, bool) {
	text := strings.Join(lines, "\n")
	for _, s := range signs {
		if !strings.Contains(text, s.hint) {
			continue
		}
		for _, line := range lines {
			if m := match(line, s.hint, s.pattern); m != nil && !containsAny(line, "(eval", "eval()'d code") {
				return LoadFailure{Line: line, Missing: strings.Join(m[1:], "")}, true
			}
		}
	}
	return LoadFailure{}, false
}

// runnerSigns come from test runners and build tools, on either stream. The more telling go first.
func runnerSigns() []sign {
	return []sign{
		// pytest and unittest
		{"No module named", `^E +ModuleNotFoundError: No module named '([^']+)'`},
		{"cannot import name", `^E +ImportError: cannot import name '([^']+)'`},
		{"has no attribute", `^E +AttributeError: module '[^']+' has no attribute '([^']+)'`},
		{"fixture '", `^E +fixture '([^']+)' not found`},
		{"ERROR collecting", `^_+ ERROR collecting `},
		{"during collection", `^!+ Interrupted: \d+ errors? during collection`},
		{"while loading conftest", `^\w+ while loading conftest`},
		{"not found: ", `^ERROR: (?:file or directory )?not found: (.+)`},
		{"unrecognized arguments", `^(?:pytest|__main__\.py|python.* -m pytest): error: unrecognized arguments`},
		{"_FailedTest", `^ERROR: (\S+) \(unittest\.loader\._FailedTest`},
		// Jest, Vitest, Mocha, node --test, npm and TypeScript's compilers
		{"Cannot find module", `^\s+Cannot find module '([^']+)' from '`},
		{"Test suite failed to run", `^\s*● Test suite failed to run`},
		{"Failed Suites", `^⎯+ Failed Suites`},
		{"No test", `^(?:Error: )?No (?:tests|test files) found`},
		{"Exception during run", `^\s*Exception during run:`},
		{"Could not find '", `^Could not find '([^']+)'$`},
		{"Missing script", `^npm (?:ERR!|error) Missing script: "?([^"]+)`},
		{"npm ", `^npm (?:ERR!|error) (?:code ENOTCACHED|could not determine executable|enoent Could not read package\.json)`},
		{"error TS", `^(?:\S.*\.[cm]?tsx?(?:\(\d+,\d+\):|:\d+:\d+ -) )?error TS\d+:`},
		// Go and Cargo
		{" failed]", `^FAIL\s+\S+ \[(?:build|setup) failed\]`},
		{"error: ", "^error: no (?:matching package|bin target|test target|example target) named `([^`]+)`"},
		{"error: ", "^error: (?:could not compile `|could not find `Cargo.toml`|failed to (?:download|get|load source|select a version|parse manifest|run custom build))"},
		// Maven, Gradle and MSBuild
		{"[ERROR]", `^\[ERROR\] .*(?:COMPILATION ERROR|Could not resolve dependencies|in offline mode|No tests (?:were executed|matching))`},
		{"Execution failed", `^Execution failed for task '[^']*:compile`},
		{"error ", `(?:\.cs\(\d+,\d+\)|proj ?|^MSBUILD |^CSC |\.targets\(\d+,\d+\)): error (?:CS|NU|MSB|NETSDK)\d+`},
		// RSpec and PHP, which reports on stdout
		{"occurred while loading", `^An error occurred while loading (.+)\.$`},
		{"Parse error", `^(?:PHP )?Parse error: .* on line \d+`},
		{"Fatal error", `^(?:PHP )?Fatal error: .*(?:Failed opening required '([^']+)'|Class ["']([^"']+)["'] not found|Call to undefined function (\S+)\(\))`},
		{"Could not open input file", `^Could not open input file: (.+)`},
	}
}

// runtimeSigns come from loaders and interpreters.
func runtimeSigns() []sign {
	return []sign{
		// The dynamic linker and C compilers
		{"error while loading shared", `^\S.*: error while loading shared libraries: ([^:]+)`},
		{"symbol lookup error", `^\S.*: symbol lookup error: .*undefined symbol: (\S+)`},
		{"not found (required by", "^\\S.*: version `([^']+)' not found"},
		{"error: ", `^\S+\.(?:c|cc|cpp|cxx|h|hpp):\d+:\d+: (?:fatal error: (\S+): No such file|(?:fatal )?error: )`},
		{"error: ", `^(?:collect2: error: ld returned|clang\S*: error: linker command failed)`},
		// Python and Node before any script runs
		{"can't open file", `^\S*python[\d.]*: can't open file '([^']+)'`},
		{"No module named", `^\S*python[\d.]*: (?:Error while finding module .*)?No module named '?([\w.]+)`},
		{"Fatal Python error", `^Fatal Python error: (?:init_|Failed to import|Py_Initialize)`},
		{"node: ", `^\S*node: (?:bad option|.* is not allowed in NODE_OPTIONS)`},
		// Java
		{"Error: ", `^Error: (?:Could not find or load main class|Unable to access jarfile|Unable to initialize main class|Main method not found in class|LinkageError occurred while loading main class) ([^\s,]+)`},
		{"no main manifest", `^no main manifest attribute`},
		{"java.lang.", `^(?:Exception in thread "[^"]*" |Caused by: )?java\.lang\.(?:NoClassDefFoundError: (\S+)$|(?:NoClassDefFound|NoSuchMethod|NoSuchField|UnsupportedClassVersion|UnsatisfiedLink|ClassFormat|ExceptionInInitializer)Error)`},
		{"error: ", `^error: (?:compilation failed|can't find (?:class|main))`},
		{"Error", `^(?:Error occurred during initialization of|Error: Could not create the Java Virtual Machine)`},
		// .NET
		{"Could not load", `^Unhandled exception\. System\.[\w.]+: Could not load (?:file or assembly|type) '([^',]+)`},
		{"Unhandled exception", `^Unhandled exception\. System\.(?:MissingMethod|MissingField|DllNotFound|EntryPointNotFound|BadImageFormat|TypeInitialization)Exception`},
		{"does not exist", `^\s*The application (?:to execute does not exist: '(.+)'|'(.+)' does not exist)`},
		{"Could not execute", `^Could not execute because the specified command or file was not found`},
		{".NET", `^(?:You must install (?:or update )?\.NET|A fatal error was encountered.*\.NET)`},
		{"CoreCLR", `^Failed to create CoreCLR`},
		// Ruby
		{"(LoadError)", `(?:cannot load such file|No such file or directory) -- (.+) \(LoadError\)$`},
		{"syntax error", `(?:^|: )[^\s:]+\.rb:\d+: syntax errors?\b`},
		{"(NameError)", "^\\S+:\\d+:in [`'](?:<[^>]+>|[\\w#.]*main)': (?:uninitialized constant (\\S+)|undefined local variable or method [`']([^']+)')"},
		{"undefined method", "^\\S+:\\d+:in [`']<[^>]+>': undefined method [`']([^']+)' for (?:main|module |class |\\S+:(?:Module|Class))"},
		{"Could not find", `Could not find .*\((?:Bundler::GemNotFound|Gem::MissingSpec\w*Error)\)`},
		// Perl
		{"Can't locate", `^Can't locate (?:(\S+) in @INC|object method "[^"]+" via package "([^"]+)" \(perhaps you forgot)`},
		{"Can't open perl", `^Can't open perl script "([^"]+)"`},
		{"true value", `^(\S+) did not return a true value`},
		{"Undefined subroutine", `^Undefined subroutine &(\S+) called`},
		{"ompilation", `^(?:Execution of .* aborted due to compilation errors|Compilation failed in require|BEGIN failed--compilation aborted)`},
	}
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
		{"no tests to run", `^ok\s.*\[no tests to run\]$`},
		{"running 0", `^running 0 tests$`},
		{"Tests:", `^Tests: +\d+ skipped, \d+ total`},
		{"Ran 0 tests", `^Ran 0 tests in `},
		{" in ", `^=* ?(?:no tests ran|\d+ deselected) in [\d.]+s`},
	})
}
