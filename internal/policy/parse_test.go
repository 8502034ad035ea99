package policy

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"proofgate/internal/decode"
)

const everyKey = `failOn: Medium
onPreexisting: fail
onUnproven: FAIL
onInconclusive: warn
forcedClasses: [cwe-078, hg-async]
criticalRequires: [exploit_confirmed]
proof: {attempts: 5, independentReplay: no, timeout: 1m30s}
sandbox: {backend: container, requireContainer: true, minAssurance: high, images: {default: "debian:13"}, buildTimeout: 5m, cpus: 0.5, memoryMb: 1024, pids: 256, diskMb: 128}
workspace: {prepare: [npm, run, build], keep: [./deps/], tools: [ruby], mounts: [~/.m2/repository], env: {VERSION: 1.10}}
fix: {tests: ["{{PYTHON}}", check.py]}
waivers: [{id: 007, reason: Fix is planned, expires: 2099-01-01, introduced: true}]
scan: {paths: ['.\skills']}
audit: {required: true}
comments: {authors: ["@octocat", "dependabot[bot]"]}
hooks: {disable: [block-sudo], rules: [{tool: bash, command: terraform apply, decision: deny, reason: Ask}]}
`

func parsePolicy(t *testing.T, text string) Policy {
	t.Helper()
	p, err := Parse("policy.yml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestEmptyPolicyIsTheDefault(t *testing.T) {
	for _, text := range []string{"", "# nothing yet\n", "{}", "---\n", "proof:\nwaivers:\nforcedClasses:\nworkspace: {keep: }\n"} {
		if got := parsePolicy(t, text); !reflect.DeepEqual(got, Default()) {
			t.Errorf("%q differs: %q", text, Differences(Default(), got))
		}
	}
	if p := parsePolicy(t, "forcedClasses: []\nworkspace: {keep: []}"); len(p.ForcedClasses)+len(p.Workspace.Keep) > 0 {
		t.Errorf("empty lists gave %+v", p)
	}
}

func TestEveryKeyIsReadAndCompared(t *testing.T) {
	want := `failOn: high -> medium
onPreexisting: warn -> fail
onUnproven: warn -> fail
onInconclusive: fail -> warn
forcedClasses: [CWE-362, CWE-416, HG-ASYNC, HG-PARTIAL-WRITE] -> [CWE-78, HG-ASYNC]
criticalRequires: [] -> [EXPLOIT_CONFIRMED]
proof.attempts: 3 -> 5
proof.required: 3 -> 5
proof.independentReplay: true -> false
proof.timeout: 20s -> 1m30s
sandbox.backend: auto -> container
sandbox.requireContainer: false -> true
sandbox.minAssurance: lower -> high
sandbox.images.default: (not set) -> debian:13
sandbox.buildTimeout: 1m0s -> 5m0s
sandbox.cpus: 1 -> 0.5
sandbox.memoryMb: 512 -> 1024
sandbox.pids: 128 -> 256
sandbox.diskMb: 64 -> 128
workspace.prepare: [] -> [npm, run, build]
workspace.keep: [node_modules, vendor, .venv, venv, .pnp.*, .yarn/cache, .yarn/unplugged, .yarn/install-state.gz] -> [./deps/]
workspace.tools: [] -> [ruby]
workspace.mounts: [] -> [~/.m2/repository]
workspace.env.VERSION: (not set) -> 1.10
fix.tests: [] -> ["{{PYTHON}}", check.py]
waivers: added {id: 007, reason: "Fix is planned", expires: 2099-01-01, introduced: true}
scan.paths: [] -> [skills]
audit.required: false -> true
comments.authors: [] -> [octocat, "dependabot[bot]"]
hooks.disable: [] -> [block-sudo]
hooks.rules: added {name: rule-1, tool: Bash, command: "terraform apply", decision: deny, reason: Ask}`
	if got := strings.Join(Differences(Default(), parsePolicy(t, everyKey)), "\n"); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestDifferencesStayOnOneLine(t *testing.T) {
	before := parsePolicy(t, "workspace: {env: {A: x}}\nwaivers: [{id: a, reason: r, expires: 2030-01-01}]")
	after := parsePolicy(t, `workspace: {env: {A: "x\n\e[2J"}}`)
	want := []string{`workspace.env.A: x -> "x\n\x1b[2J"`, "waivers: removed {id: a, reason: r, expires: 2030-01-01}"}
	if got := Differences(before, after); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestInvalidPolicy(t *testing.T) {
	for text, want := range map[string]string{
		"failon_severity: low":                                       "did you mean failOn?",
		"- failOn":                                                   "expected a map",
		"failOn: hihg":                                               "did you mean high?",
		"onUnproven: ignore":                                         "use warn or fail",
		"criticalRequires: [VERIFIED]":                               "unknown value",
		"proof: {attempts: 11}":                                      "from 1 to 10",
		"proof: {required: 4}":                                       "4 hits cannot come from 3 attempts",
		"proof: {timeout: 121s}":                                     "from 1s to 120s",
		"proof: {timeout: 20}":                                       "with its unit",
		"sandbox: {memoryMB: 1024}":                                  "did you mean memoryMb?",
		"sandbox: {cpus: .nan}":                                      "expected a number",
		"sandbox: {images: {ruby: x}}":                               `unknown key "ruby"`,
		"sandbox: {images: {go: --privileged}}":                      "not an image's name",
		"sandbox: {backend: landlock, requireContainer: true}":       "no container",
		"workspace: {prepare: npm run build}":                        "never a shell string",
		"fix: {tests: [x, '{{INPUT}}']}":                             "only in an attempt",
		"workspace: {env: {A: '{{SECRET}}'}}":                        "only in an attempt",
		"workspace: {keep: ['a[']}":                                  "is not a pattern",
		"hooks: {rules: [{path: 'a[', decision: deny, reason: r}]}":  "not a valid pattern",
		"workspace: {tools: [/usr/bin/ruby]}":                        "bare name",
		"workspace: {mounts: [~]}":                                   "the home directory",
		"workspace: {mounts: [~/a/..//]}":                            "the home directory",
		"workspace: {mounts: [~/../other]}":                          "leads out of it",
		"workspace: {mounts: [/usr/..]}":                             "the whole file system",
		"workspace: {mounts: [$HOME]}":                               "not expanded",
		"scan: {paths: ['a[']}":                                      "not a valid pattern",
		"scan: {paths: [a/../../b]}":                                 "leads out",
		"comments: {authors: ['*']}":                                 "not a login",
		"waivers: [{reason: r, expires: 2030-01-01}]":                "waivers[0].id: this is required",
		"waivers: [{id: a, reason: ' ', expires: 2030-01-01}]":       "waivers[0].reason",
		"waivers: [{id: a, reason: r}]":                              "waivers[0].expires",
		"waivers: [{id: a, reason: r, expires: 2030-02-30}]":         "YYYY-MM-DD",
		"hooks: {disable: [block-sud]}":                              "did you mean block-sudo?",
		"hooks: {rules: [{decision: deny, reason: r}]}":              "no condition",
		"hooks: {rules: [{tool: Bash, decision: allow, reason: r}]}": "use deny or instruct",
		"hooks: {rules: [{name: block-sudo, tool: Bash, decision: deny, reason: r}]}": "another name",
	} {
		_, err := Parse("policy.yml", []byte("# first line\n"+text))
		if got, ok := errors.AsType[*decode.Error](err); !ok || got.Line != 2 || got.Remedy == "" || !strings.Contains(got.Error(), want) {
			t.Errorf("%s: got %v, want %q on line 2", text, err, want)
		}
	}
}

func FuzzParsePolicy(f *testing.F) {
	f.Add([]byte(everyKey))
	f.Add([]byte(`{"proof": {"attempts": 2, "required": 1}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := Parse("policy.yml", data)
		if err != nil {
			return
		}
		if p.FailOn.Rank() < 0 || p.Proof.Required < 1 || p.Proof.Required > p.Proof.Attempts || Differences(p, p) != nil {
			t.Fatalf("got %+v", p)
		}
		if lines := Differences(Default(), p); strings.ContainsAny(strings.Join(lines, ""), "\n\x1b") {
			t.Fatalf("got %q", lines)
		}
	})
}
