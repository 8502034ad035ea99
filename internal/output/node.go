package output

import (
	"net/url"
	"slices"
	"strings"

	"proofgate/internal/finding"
)

// WitnessDir names the directory of the witness's scripts, whose frames belong in no stack.
const WitnessDir = "proofgate-witness"

// nodeError is an exception as Node prints it.
type nodeError struct {
	// headline names it, and calls are its "at" lines without that word.
	headline string
	calls    []string
	end      int
}

func lastNodeError(lines []string) (last nodeError, found bool) {
	var current nodeError
	for i, line := range lines {
		if strings.Contains(line, WitnessDir+"/") {
			continue
		}
		// The test runner's TAP output quotes errors as comments.
		line = strings.TrimPrefix(line, "# ")
		// A cause is indented further, and is passed over.
		if call, ok := strings.CutPrefix(line, "    at "); ok && current.headline != "" {
			current.calls = append(current.calls, strings.TrimSuffix(call, " {"))
			current.end = i
			last, found = current, true
		} else if match(line, "Error", `^\w*Error(?: \[\w+\])?(?::|$)`) != nil {
			current = nodeError{headline: line}
		} else if len(current.calls) > 0 && !strings.HasPrefix(line, " ") || current.headline == "" {
			current = nodeError{headline: line}
		}
	}
	return last, found
}

func (e nodeError) stack() []finding.Frame {
	var stack []finding.Frame
	for _, call := range e.calls {
		if frame, ok := NodeFrame(call); ok {
			stack = append(stack, frame)
		}
	}
	return stack
}

// NodeFrame reads a call in a file. Evaluated text is placed where it was evaluated.
func NodeFrame(call string) (finding.Frame, bool) {
	place := strings.TrimPrefix(call, "async ")
	var function string
	if m := match(place, "eval at ", `eval at [^(]*\(((?:/|file:).*?:\d+:\d+)\)`); m != nil {
		function, place = "eval", m[1]
	} else if name, rest, ok := strings.Cut(place, " ("); ok && strings.HasSuffix(rest, ")") {
		function, place = name, strings.TrimSuffix(rest, ")")
	}
	frame, ok := frameOf(place, function)
	if address, err := url.Parse(frame.File); err == nil && address.Scheme == "file" {
		frame.File = address.Path
	}
	return frame, ok && !hasAnyPrefix(frame.File, "node:", "internal/", "evalmachine.", "<", "[")
}

func nodeLoadFailure(lines []string) (LoadFailure, bool) {
	e, found := lastNodeError(lines)
	if !found {
		return LoadFailure{}, false
	}
	if failure, ok := firstSign([]string{e.headline}, []sign{
		{"Cannot find ", `^Error(?: \[\w+\])?: Cannot find (?:module|package) '([^']+)'`},
		{"export", `^SyntaxError: (?:.* does not provide an export named|Named export) '([^']+)'`},
		{"[ERR_", `^\w+ \[ERR_(?:UNKNOWN_FILE_EXTENSION|UNKNOWN_BUILTIN_MODULE|REQUIRE_\w+|PACKAGE_\w+|UNSUPPORTED_DIR_IMPORT|\w+_TYPESCRIPT_SYNTAX|\w+_TYPE_STRIPPING|NO_TYPESCRIPT|INVALID_PACKAGE_\w+|IMPORT_\w+|AMBIGUOUS_MODULE_SYNTAX)\]`},
		{"Error", `^(?:TSError: |Error(?: \[TransformError\])?: Transform failed|Error: Could not locate the bindings file)`},
	}); ok {
		return failure, true
	}
	failure := LoadFailure{Line: e.headline}
	thrower := e.calls[0]
	if m := match(e.headline, " is not ", `^ReferenceError: (\S+) is not defined|^TypeError: (.+) is not a (?:function|constructor)`); m != nil {
		failure.Missing = m[1] + m[2]
		evaluated := containsAny(thrower, "eval at ", "evalmachine.") || len(e.calls) > 1 && strings.Contains(e.calls[1], "node:vm") && !strings.Contains(thrower, "[eval]")
		// Deeper in, a wrong type is how code often meets an attack. In a script's main body it is a missing export.
		mainBody := strings.Contains(thrower, "[eval]") || hasAnyPrefix(thrower, "main (", "Object.<anonymous> (") ||
			!strings.Contains(thrower, " (") && inOneFile(e.stack())
		return failure, !evaluated && (m[1] != "" || mainBody)
	}
	if strings.HasPrefix(e.headline, "SyntaxError") {
		// What matters is who asked for the text to be parsed.
		i := slices.IndexFunc(e.calls, func(call string) bool {
			return !containsAny(call, "node:vm", "node:internal/vm", "parse (<anonymous>)")
		})
		return failure, i >= 0 && containsAny(e.calls[i], "node:internal/modules/", "node:internal/process/execution", "@babel/parser")
	}
	return failure, strings.Contains(thrower, "node:internal/modules/") && containsAny(thrower, "..node", ".node ")
}

func node() language {
	return language{
		exception: nodeLoadFailure, stack: nodeStack,
		runner: []sign{
			{"Cannot find module", `^\s+Cannot find module '([^']+)' from '`},
			{"Test suite failed to run", `^\s*● Test suite failed to run`},
			{"Failed Suites", `^⎯+ Failed Suites`},
			{"No test", `^(?:Error: )?No (?:tests|test files) found`},
			{"Exception during run", `^\s*Exception during run:`},
			{"Could not find '", `^Could not find '([^']+)'$`},
			{"Missing script", `^npm (?:ERR!|error) Missing script: "?([^"]+)`},
			{"npm ", `^npm (?:ERR!|error) (?:code ENOTCACHED|could not determine executable|enoent Could not read package\.json)`},
			{"error TS", `^(?:\S.*\.[cm]?tsx?(?:\(\d+,\d+\):|:\d+:\d+ -) )?error TS\d+:`},
		},
		runtime: []sign{
			{"node: ", `^\S*node: (?:bad option|.* is not allowed in NODE_OPTIONS)`},
		},
	}
}

func nodeStack(lines []string) ([]finding.Frame, int) {
	e, _ := lastNodeError(lines)
	return e.stack(), e.end
}

func inOneFile(stack []finding.Frame) bool {
	return len(stack) > 0 && !slices.ContainsFunc(stack, func(frame finding.Frame) bool { return frame.File != stack[0].File })
}
