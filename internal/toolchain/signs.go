package toolchain

import (
	"strings"
)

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
