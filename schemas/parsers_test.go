package schemas

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"proofgate/internal/decode"
	"proofgate/internal/oracle"
	"proofgate/internal/policy"
	"proofgate/internal/repro"
)

// validator checks YAML or JSON text against a schema.
func validator(t *testing.T, name string) func(text string) error {
	t.Helper()
	compiled, err := jsonschema.NewCompiler().Compile(name + ".schema.json")
	if err != nil {
		t.Fatal(err)
	}
	return func(text string) error {
		root, err := decode.Parse("document.yml", []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		return compiled.Validate(root.Plain())
	}
}

func parsePolicy(text string) error {
	_, err := policy.Parse("policy.yml", []byte(text))
	return err
}

func parseReproducer(text string) error { return repro.Parse("p.yml", []byte(text), nil).Err }

// agree requires the same answer from a schema and its parser.
func agree(t *testing.T, validate, parse func(string) error, valid bool, text string) {
	t.Helper()
	if bySchema, byParser := validate(text), parse(text); (bySchema == nil) != valid || (byParser == nil) != valid {
		t.Errorf("%s\nshould be valid: %v\nschema: %v\nparser: %v", text, valid, bySchema, byParser)
	}
}

// walkSettings visits each key of the policy, with a function that gives a file that sets only that key.
func walkSettings(s *schema, wrap func(string) string, visit func(s *schema, file func(string) string)) {
	for key, property := range s.Properties {
		file := func(value string) string { return wrap(fmt.Sprintf("{%s: %s}", key, value)) }
		visit(property, file)
		walkSettings(property, file, visit)
	}
}

func TestPolicyDefaultsRangesAndChoices(t *testing.T) {
	validate := validator(t, "policy")
	walkSettings(load(t, "policy"), func(text string) string { return text }, func(s *schema, file func(string) string) {
		check := func(valid bool, value any) {
			text, _ := json.Marshal(value)
			text = bytes.Replace([]byte(file(string(text))), []byte("{proof: {required"), []byte("{proof: {attempts: 10, required"), 1)
			agree(t, validate, parsePolicy, valid, string(text))
		}
		for _, choice := range s.Enum {
			check(true, choice)
			check(false, choice+"x")
		}
		if s.Minimum != nil {
			check(true, *s.Minimum)
			check(true, *s.Maximum)
			check(false, *s.Minimum-1)
			check(false, *s.Maximum+1)
		}
		if s.Properties != nil {
			check(false, map[string]int{"unknown": 1})
		}
		if s.Default != nil {
			check(true, s.Default)
			text, _ := json.Marshal(s.Default)
			if p, _ := policy.Parse("policy.yml", []byte(file(string(text)))); policy.Differences(policy.Default(), p) != nil {
				t.Errorf("%s is not the default", file(string(text)))
			}
		}
	})
}

func TestPolicyLists(t *testing.T) {
	validate := validator(t, "policy")
	for text, valid := range map[string]bool{
		"waivers: [{id: a, reason: r, expires: 2030-01-01, introduced: true}]":                 true,
		"waivers: [{id: a, reason: r}]":                                                        false,
		"hooks: {rules: [{tool: Bash, decision: deny, reason: r}]}":                            true,
		"hooks: {rules: [{decision: deny, reason: r}]}":                                        false,
		"workspace: {prepare: [make, 2], mounts: [~/.m2], env: {A: 1}}":                        true,
		"workspace: {prepare: make all}":                                                       false,
		"workspace: {mounts: [/]}":                                                             false,
		"app: {dir: a, setup: [[a], [b]], login: [{path: /in, form: {a: 1}, save: {t: a.b}}]}": true,
		"app: [{run: [a], services: [{run: [b], port: 1}], before: [{method: GET, path: /}]}]": true,
		"app: {login: [{path: in}]}":                                                           false,
		"app: {run: a b}":                                                                      false,
		"sandbox: {images: {ruby: x}}":                                                         false,
	} {
		agree(t, validate, parsePolicy, valid, text)
	}
}

// The parser lists the keys that it knows when it refuses one.
func TestReproducerKeysAreTheParsers(t *testing.T) {
	root := load(t, "reproducer")
	native := root.Defs["native"]
	for text, s := range map[string]*schema{
		"zzz: 1":                               native,
		"finding: {zzz: 1}":                    native.Properties["finding"],
		"run: [x]\nservice: {zzz: 1}":          root.Defs["service"],
		minimal + "benign: {zzz: 1}":           native.Properties["benign"],
		"run: [x]\noracle: {params: {zzz: 1}}": root.Defs["oracle"].Properties["params"],
	} {
		refusal, _ := errors.AsType[*decode.Error](parseReproducer(text))
		known := strings.Fields(strings.NewReplacer("use ", "", ",", "", " or ", " ").Replace(refusal.Remedy))
		if slices.Sort(known); !slices.Equal(known, sortedKeys(s.Properties)) {
			t.Errorf("%s: the parser has %v, and the schema %v", text, known, sortedKeys(s.Properties))
		}
	}
}

const (
	minimal   = "run: [x]\noracle: {type: command_execution}\n"
	withInput = "run: [x, '{{INPUT}}']\nattacks: [a, 7, {base64: YQ==}]\nbenign: {input: b, stdoutIncludes: c}\n"
	portable  = "schema: agentic-security/reproducer\nversion: 1\n" + minimal
)

func TestReproducers(t *testing.T) {
	validate := validator(t, "reproducer")
	for _, text := range []string{
		minimal + "finding: {id: 1, severity: low, classes: [CWE-1], file: a, line: 0}\nmatch: {rule: R}\nlang: go",
		minimal + "files: {.a/..b: x, c: , d: {base64: YQ==}}\nwatch: {fs: '{{ROOT}}/x'}\nenv: {A_1: 2}",
		minimal + "service: {run: [a], port: 1}",
		minimal + "service: [{run: [a], port: 65535, env: {A: b}}]",
		minimal + fmt.Sprintf("build: [%s]\ntargets: [%s]", strings.Repeat("a", repro.MaxArgLength), strings.Repeat("a", repro.MaxPathLength)),
		withInput + "sink: reproducer\noracle: {type: resource_exhaustion}",
		"oracle: {type: command_execution}\nlogin: true\nattacks: [a]\nbenign: {input: b}\nrequests: [{path: /, multipart: {a: {filename: '{{INPUT}}'}, b: '{{SAVED:B}}'}}]",
		portable + "sources: {a: b}\nverdict: VERIFIED",
	} {
		agree(t, validate, parseReproducer, true, text)
	}
	for _, text := range []string{
		"run: [x]", "run: x\noracle: {type: crash_sanitizer}", "run: []\noracle: {type: crash_sanitizer}",
		"run: [x]\noracle: {type: resource_exhaustion}", "run: [x]\noracle: {type: outbound_callback}", "run: [x]\noracle: {type: arbitrary_assertion}",
		minimal + "requests: [{path: /}]", minimal + "login: true",
		minimal + "sink: reproducer", minimal + "match: {line: 1}", minimal + "env: {a: b}", minimal + "service: {run: [a], port: 0}",
		minimal + "pin: [/a]", minimal + "pin: [a/../b]", minimal + "pin: [a/]", minimal + `pin: ['a\b']`,
		minimal + "build: [" + strings.Repeat("a", repro.MaxArgLength+1) + "]",
		minimal + "targets: [" + strings.Repeat("a", repro.MaxPathLength+1) + "]",
		portable, portable + "files: {a: b}\nsetup: [x]",
	} {
		agree(t, validate, parseReproducer, false, text)
	}
}

func TestEachOracleHasTheSameParams(t *testing.T) {
	validate := validator(t, "reproducer")
	for _, kind := range oracle.Types() {
		for _, param := range []string{"canary: a", "secret: a", "suffix: [.txt]", "probe: [a]", "minCpuMs: 5", "assert: {exitCode: 1}", "assert: {exitCode: 1}, miss: {exitCode: 0}"} {
			text := withInput + fmt.Sprintf("network: callback\nwatch: {db: a}\noracle: {type: %s, params: {%s}}", kind, param)
			agree(t, validate, parseReproducer, parseReproducer(text) == nil, text)
		}
	}
}
