package repro

import (
	"slices"
	"strings"

	"proofgate/internal/decode"
	"proofgate/internal/oracle"
)

var paramKeys = []string{"canary", "secret", "suffix", "probe", "minCpuMs", "assert", "miss"}

func (r *reader) readOracle() {
	const example = "say what counts as the bug, as in oracle: {type: command_execution}"
	v, spec := r.root.Get("oracle").Require(example), &r.out.Oracle
	if v.Given() && !v.IsMap() {
		v.Fail("expected a map", example)
	}
	params := v.Get("params")
	if !r.out.Portable {
		v.Keys("type", "params")
		params.Keys(paramKeys...)
	}
	spec.Type = decode.Choice(v.Get("type").Require(example), "", oracle.Types()...)
	for key, param := range params.Members() {
		switch {
		case !param.Given():
		case slices.Contains(spec.Type.Row().Params, key):
			r.readParam(key, param)
		case !r.out.Portable:
			param.Fail(string(spec.Type)+" does not read this", "remove it, or choose an oracle that does")
		}
	}
	if spec.Mechanism() == oracle.ByAssertion {
		params.Get("assert").Require("say what shows the bug, as in params: {assert: {stdoutIncludes: TEXT}}")
	}
}

func (r *reader) readParam(key string, v decode.Value) {
	const longestRunMs = 120_000
	switch params := &r.out.Oracle.Params; key {
	case "canary":
		params.Canary = readName(v, v.Text())
	case "secret":
		params.Secret = readName(v, v.Text())
	case "suffix":
		for _, item := range atMost(v, MaxListItems) {
			suffix := item.Literal()
			params.Suffix = append(params.Suffix, suffix)
			item.Check(checkPath("name" + suffix))
		}
	case "probe":
		params.Probe = r.command(v)
	case "minCpuMs":
		params.MinCPUMs = v.Int(0, 1, longestRunMs)
	case "assert":
		params.Assert = r.assertion(v)
	case "miss":
		params.Miss = r.assertion(v)
	}
}

// readName checks the name of a canary, a secret or a watched file.
func readName(at decode.Value, name string) string {
	if !isArg(name) {
		at.Fail(decode.Quote(name)+" is not allowed as a name", argRule)
	}
	return name
}

func (r *reader) assertion(v decode.Value) *oracle.Assertion {
	v.Keys("exitCode", "stdoutIncludes", "stderrIncludes")
	assertion := oracle.Assertion{StdoutIncludes: r.expected(v.Get("stdoutIncludes")), StderrIncludes: r.expected(v.Get("stderrIncludes"))}
	if code := v.Get("exitCode"); code.Given() {
		assertion.ExitCode = new(code.Int(0, 0, 255))
	}
	if assertion == (oracle.Assertion{}) {
		v.Fail("it asserts nothing", "give exitCode, stdoutIncludes or stderrIncludes")
	}
	return &assertion
}

// expected reads a text that is looked for in the output.
func (r *reader) expected(v decode.Value) string {
	r.checkPlaceholders(v, v.Text())
	return v.Text()
}

func (r *reader) readWatch() {
	r.out.Watch = map[string]string{}
	for name, v := range r.root.Get("watch").Members() {
		watched := v.Literal()
		r.out.Watch[readName(v, name)] = watched
		if slices.ContainsFunc(r.checkPlaceholders(v, watched), func(p Placeholder) bool { return p.Name == "INPUT" }) {
			v.Fail("a watched path cannot hold {{INPUT}}", "name one file for every input")
		}
		v.Check(r.checkPath(strings.TrimPrefix(watched, "{{ROOT}}/")))
	}
}
