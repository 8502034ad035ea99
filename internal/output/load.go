package output

import (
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
	type reader func() (LoadFailure, bool)
	var exceptions, tools []reader
	var runner, runtime []sign
	for _, l := range languages() {
		runner, runtime = append(runner, l.runner...), append(runtime, l.runtime...)
		if l.exception != nil {
			exceptions = append(exceptions, func() (LoadFailure, bool) { return l.exception(errors) })
		}
		if l.tool != nil {
			tools = append(tools, func() (LoadFailure, bool) { return l.tool(o, errors) })
		}
	}
	for _, read := range slices.Concat(exceptions, []reader{
		func() (LoadFailure, bool) { return firstSign(both, runner) },
		func() (LoadFailure, bool) { return firstSign(errors, runtime) },
	}, tools, []reader{func() (LoadFailure, bool) { return noTestRan(both) }}) {
		// Code that loads what the attack names, and finds nothing, has run.
		if failure, ok := read(); ok && (!strings.Contains(o.Input, "/") || !strings.Contains(failure.Missing, o.Input)) {
			failure.Line = quoted(failure.Line)
			return failure, true
		}
	}
	return LoadFailure{}, false
}
