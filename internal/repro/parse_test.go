package repro

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"proofgate/internal/decode"
	"proofgate/internal/finding"
	"proofgate/internal/oracle"
)

const (
	minimal   = "run: [x]\noracle: {type: command_execution}\n"
	withInput = "run: [x, '{{INPUT}}']\noracle: {type: command_execution}\n"
	portable  = "schema: agentic-security/reproducer\nversion: 1\n" + minimal
	complete  = `finding: {id: f1, title: T, severity: HIGH, classes: [cwe-078, 22], file: '.\app\net.py', line: 5, verdict: VERIFIED}
findingId: 007
match: {rule: B602, file: app/net.py, line: 5}
targets: [app/net.py]
pin: [test_net.py]
lang: Python
files: {poc.py: "print('{{NONCE}}')", blob: {base64: /3t7Tk9QRX19}, __init__.py: }
build: [make, 1.10]
setup: [seed, "{{SECRET:db}}"]
run: [x, "{{INPUT_FILE}}"]
attacks: [0123456789, "", null, {base64: AAE=}, {file: poc.py}]
benign: {input: true, stdoutIncludes: -3}
service: [{run: [db], port: 5432}, {run: [app], env: {URL: "{{CALLBACK_URL}}"}, port: "8080"}]
sink: reproducer
oracle: {type: arbitrary_assertion, params: {assert: {exitCode: 0}, miss: {stderrIncludes: ok}}}
watch: {db: "{{ROOT}}/shop.db"}
env: {DEBUG: 1}
network: callback
verdict: VERIFIED
`
)

func mustParse(t testing.TB, text string) *Reproducer {
	t.Helper()
	entry := Parse("p.yml", []byte(text), nil)
	if entry.Err != nil {
		t.Fatal(entry.Err)
	}
	return entry.Reproducer
}

// checkRecord requires that a reproducer's record, with no folder, is the same reproducer.
func checkRecord(t *testing.T, r *Reproducer) {
	t.Helper()
	entry := Parse("record.json", r.Record(), nil)
	if entry.Err != nil {
		t.Fatalf("%v\n%s", entry.Err, r.Record())
	}
	back := entry.Reproducer
	if back.Digest != r.Digest || !slices.EqualFunc(back.Attacks, r.Attacks, Input.same) || fmt.Sprint(back.Files, back.Run, back.Env) != fmt.Sprint(r.Files, r.Run, r.Env) {
		t.Fatalf("got  %+v\nwant %+v", back, r)
	}
}

func TestEveryKey(t *testing.T) {
	got := mustParse(t, complete)
	checkRecord(t, got)
	script := []byte("print('{{NONCE}}')")
	want := &Reproducer{
		Link: Link{
			Finding:   &finding.Finding{ID: "f1", Title: "T", Severity: finding.High, Classes: []string{"CWE-78", "CWE-22"}, File: "app/net.py", Line: 5},
			FindingID: "007", Match: &Match{Rule: "B602", File: "app/net.py", Line: 5},
		},
		Targets: []string{"app/net.py"}, Pin: []string{"test_net.py"}, Lang: "python",
		Files: map[string][]byte{"poc.py": script, "blob": []byte("\xff{{NOPE}}"), "__init__.py": nil},
		Build: []string{"make", "1.10"}, Setup: []string{"seed", "{{SECRET:db}}"}, Run: []string{"x", "{{INPUT_FILE}}"},
		Attacks: []Input{
			{Data: []byte("0123456789"), Label: "0123456789"}, {Data: []byte{}}, {Data: []byte("null"), Label: "null"},
			{Data: []byte{0, 1}, Label: "2 bytes", Raw: true}, {Data: script, Label: "file poc.py"},
		},
		Benign: &Benign{Input: Input{Data: []byte("true"), Label: "true"}, StdoutIncludes: "-3"},
		Services: []Service{
			{Run: []string{"db"}, Env: map[string]string{}, Port: 5432},
			{Run: []string{"app"}, Env: map[string]string{"URL": "{{CALLBACK_URL}}"}, Port: 8080},
		},
		SinkInReproducer: true, Callback: true,
		Oracle: oracle.Spec{Type: oracle.ArbitraryAssertion, Params: oracle.Params{Assert: &oracle.Assertion{ExitCode: new(0)}, Miss: &oracle.Assertion{StderrIncludes: "ok"}}},
		Watch:  map[string]string{"db": "{{ROOT}}/shop.db"}, Env: map[string]string{"DEBUG": "1"},
		Digest: got.Digest, document: got.document,
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func manyFiles(count, size int) string {
	text := "files:\n"
	for i := range count {
		text += fmt.Sprintf("  f%d: %s\n", i, strings.Repeat("x", size))
	}
	return text
}

func TestLimitsAreInclusive(t *testing.T) {
	mustParse(t, minimal+manyFiles(MaxFiles, 1))
	mustParse(t, minimal+manyFiles(MaxTotalBytes/MaxFileBytes, MaxFileBytes))
	mustParse(t, minimal+fmt.Sprintf("findingId: %[1]s\ntargets: [%[1]s]\nenv: {A: %s}", strings.Repeat("é", 200), strings.Repeat("é", 4096)))
}

func TestInvalid(t *testing.T) {
	long := strings.Repeat
	withOracle := func(spec string) string { return "run: [x]\noracle: " + spec }
	for text, want := range map[string]string{
		"":                                  ":1: the file holds no reproducer",
		"oracle: {type: command_execution}": "run: a command is required",
		"run: [x]":                          "oracle: this is required",
		"run: python poc.py":                "never a shell string",
		"run: [" + long("x", 2000) + "]":    "at most 1999 characters",

		minimal + "atacks: [x]":                                           `:3: unknown key "atacks"; did you mean attacks?`,
		minimal + "# PROOFGATE-FILL-IN\nbad: [":                           ":3: the reproducer is not finished",
		minimal + "lang: ruby":                                            "workspace.tools",
		minimal + "finding: f1":                                           "use findingId",
		minimal + "finding: {severity: urgent}":                           "finding.severity: unknown value",
		minimal + "finding: {line: -1}":                                   "out of range",
		minimal + "finding: {file: /etc/passwd}":                          "is absolute",
		minimal + "findingId: " + long("x", 201):                          "at most 200",
		minimal + "match: {line: 3}":                                      "neither a rule nor a file",
		minimal + "files: {../x: a}":                                      `".." part`,
		minimal + "files: {./x: a}":                                       `write "x"`,
		minimal + `files: {'a\b': a}`:                                     "backslash",
		minimal + "files: {'C:/b': a}":                                    "is absolute",
		minimal + `files: {"a\0": a}`:                                     "NUL",
		minimal + "files: {" + long("x", 201) + ": a}":                    "at most 200",
		minimal + "files: {a: x, a/b: y}":                                 "both a file and the folder",
		minimal + "files: {a: x}\ntargets: [a]":                           "would replace",
		minimal + "files: {a: '{{CANERY}}'}":                              `did you mean CANARY?`,
		minimal + "files: {a: '{{N}}'}":                                   `write "{{!N}}"`,
		minimal + "files: {a: '{{CANARY:Big}}'}":                          "argument of",
		minimal + "files: {a: '{{NONCE:x}}'}":                             "takes no argument",
		minimal + "files: {a: '{{CALLBACK_PORT}}'}":                       "add network: callback",
		minimal + manyFiles(65, 1):                                        "limit of 64 files",
		minimal + manyFiles(1, MaxFileBytes+1):                            "limit of 256 KiB",
		minimal + manyFiles(5, MaxFileBytes):                              "limit of 1 MiB",
		minimal + "targets: [a]\npin: [a]":                                "is the code under test",
		minimal + "env: {path: x}":                                        "cannot name a variable",
		minimal + "env: {A: " + long("x", 4097) + "}":                     "at most 4096",
		minimal + "watch: {DB: x}":                                        "not allowed as a name",
		minimal + "watch: {db: ../x}":                                     `".." part`,
		minimal + "network: host":                                         "use none or callback",
		minimal + "sink: reproducer":                                      "needs benign",
		minimal + "attacks: [x]":                                          "nothing hands them",
		minimal + "benign: {input: x, stdoutIncludes: y}":                 "nothing hands its input",
		minimal + "service: {run: [a]}":                                   "service.port: this is required",
		minimal + "service: {run: [a], port: 70000}":                      "out of range",
		minimal + "service: [{run: [a], port: 80}, {run: [b], port: 80}]": "an earlier service",

		withInput: "no value without attacks",
		withInput + "attacks: [" + strings.Repeat("x", 1e5) + "]\nfiles: {a: '" + strings.Repeat("{{INPUT}}", 500) + "'}": "501 copies of the input",
		withInput + "attacks: [a]\nfinding: {classes: CEW-78}":                                                            "did you mean CWE-78?",
		withInput + "attacks: ['{{INPUT}}']":                                                                              "an input cannot hold",
		withInput + `attacks: ["a\0"]`:                                                                                    "pass it as {{INPUT_FILE}}",
		withInput + "attacks: [" + long("x,", 1001) + "]":                                                                 "limit of 1000 items",
		withInput + "attacks: [a: b]":                                                                                     "put quotes",
		withInput + "attacks: [{base64: '*'}]":                                                                            "not base64",
		withInput + "attacks: [{file: a}]":                                                                                "has no folder",
		withInput + "attacks: [" + long("x", 128<<10) + "]":                                                               "under 128 KiB",
		withInput + "attacks: [x]\nbenign: {input: a}":                                                                    "nothing shows",
		withInput + "attacks: [x]\nbenign: {stdoutIncludes: a}":                                                           "benign.input: this is required",

		withOracle("command_execution"):                                                   "as in oracle: {type",
		withOracle("{type: comand_execution}"):                                            "did you mean command_execution?",
		withOracle("{type: file_disclosure, params: {canary: a}}"):                        "does not read this",
		withOracle("{type: outbound_callback}"):                                           "add network: callback",
		withOracle("{type: resource_exhaustion}"):                                         "needs benign",
		withOracle("{type: database_mutation}"):                                           "no database",
		withOracle("{type: arbitrary_assertion}"):                                         "assert: this is required",
		withOracle("{type: arbitrary_assertion, params: {assert: {stdoutIncludes: ''}}}"): "asserts nothing",
		withOracle("{type: arbitrary_assertion, params: {assert: {matches: a}}}"):         `unknown key "matches"`,

		minimal + "schema: other":                                   "unknown schema",
		minimal + "schema: agentic-security/reproducer\nversion: 2": "only version 1",
		portable:                                    "would be empty",
		portable + "files: {tmp/a: x}":              "reserves the path",
		portable + "sources: {a/__oracle_b: x}":     "reserves the path",
		portable + "sources: {a: ../x}":             `".." part`,
		portable + "sources: {a: b}\nfiles: {a: x}": "would replace",
		portable + "files: {a: x}\nsetup: [x]":      "has no such key",
	} {
		entry := Parse("p.yml", []byte(text), nil)
		got, ok := errors.AsType[*decode.Error](entry.Err)
		if !ok || entry.Reproducer != nil || got.Line == 0 || got.Remedy == "" || !strings.Contains(got.Error(), want) {
			t.Errorf("%s\ngot %v, want %q", finding.Clip(text, 200), entry.Err, want)
		}
	}
}

func TestInvalidKeepsItsLink(t *testing.T) {
	entry := Parse("p.yml", []byte("typo: 1\nfindingId: f1\nfinding: {severity: critical}\n"), nil)
	if entry.Err == nil || entry.Link.FindingID != "f1" || entry.Link.Finding.Severity != finding.Critical || entry.Checksum == "" {
		t.Errorf("got %+v", entry)
	}
}

func TestPortableDigestIsOfCanonicalJSON(t *testing.T) {
	r := mustParse(t, `{"version": 1.0, "schema": "agentic-security/reproducer", "verdict": "VERIFIED", "confidence": 0.90,
		"sources": {"b.py": "src/b.py", "a.py": "src/b.py"}, "run": ["x", "<&>\u2028\u00e9\u0001\n\/{{NONCE:n}}"],
		"oracle": {"type": "crash_sanitizer", "params": {"canary": "unused"}}}`)
	const canonical = `{"confidence":0.9,"oracle":{"params":{"canary":"unused"},"type":"crash_sanitizer"},` +
		`"run":["x","<&>` + "\u2028é" + `\u0001\n/{{NONCE:n}}"],"schema":"agentic-security/reproducer",` +
		`"sources":{"a.py":"src/b.py","b.py":"src/b.py"},"verdict":"VERIFIED","version":1}`
	if want := fmt.Sprintf("%x", sha256.Sum256([]byte(canonical))); r.Digest != want {
		t.Errorf("digest of %s", r.Record())
	}
	if !r.Portable || !slices.Equal(r.Targets, []string{"src/b.py"}) {
		t.Errorf("got %+v", r)
	}
}

func TestWithAttacks(t *testing.T) {
	edited := mustParse(t, withInput+"attacks: [a, '{{CANARY}}']")
	before := string(edited.Record())
	// The last is {{CANARY}} as bytes, which is not filled and so is another input.
	grown := edited.WithAttacks(mustParse(t, withInput+"attacks: [b, {base64: YQ==}, b, {base64: e3tDQU5BUll9fQ==}]").Attacks)
	if len(grown.Attacks) != 4 || grown.Digest == edited.Digest || len(edited.Attacks) != 2 || string(edited.Record()) != before {
		t.Errorf("got %s from %s", grown.Record(), edited.Record())
	}
	checkRecord(t, grown)
	if scripted := mustParse(t, minimal).WithAttacks(edited.Attacks); scripted.Attacks != nil {
		t.Errorf("a reproducer that takes no input got %v", scripted.Attacks)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{complete, withInput + "attacks: 1.0", portable + "sources: {a: b}\nnote: [1e3, .inf, True]"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		entry := Parse("p.yml", data, nil)
		if (entry.Err == nil) == (entry.Reproducer == nil) {
			t.Fatalf("got %+v", entry)
		}
		if entry.Err == nil {
			checkRecord(t, entry.Reproducer)
		}
	})
}
