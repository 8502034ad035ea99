package engine

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/hooks/hooktest"
	"proofgate/internal/policy"
	"proofgate/internal/report"
	"proofgate/internal/testkit"
	"proofgate/internal/workspace"
)

type object = map[string]any

const audited = "audit: {required: true}"

type fixture struct {
	*testing.T
	engine *Engine
	repo   string
}

func newFixture(t *testing.T, policyText string) fixture {
	where := hooktest.User(t)
	return fixture{t, New(where), hooktest.Repository(t, where, map[string]string{
		policy.DefaultPath: policyText, ".proofgate/proofs/ping.yml": "", ".proofgate/proofs/dir/proof.yml": "", "app.py": "", "src/a.py": "",
		"local.env":    "DATABASE_URL=postgres://me:made-up@db/a\n",
		"local.sh":     "export PORT=1 DATABASE_URL='postgres://me:made-up@db/a'\n",
		"weaken.patch": "--- a/.proofgate/policy.yml\n+++ b/.proofgate/policy.yml\n",
	})}
}

func (f fixture) judge(integration, name string, payload object) Verdict {
	f.Helper()
	event, err := NewEvent(integration, name, payload, f.repo)
	if err != nil {
		f.Fatal(err)
	}
	verdict, err := f.engine.Evaluate(f.Context(), event)
	if err != nil {
		f.Fatal(err)
	}
	return verdict
}

func (f fixture) tool(name string, input object) Verdict {
	f.Helper()
	return f.judge("", PreToolUse, object{"tool_name": name, "tool_input": input})
}

func (f fixture) bash(command string) Verdict {
	f.Helper()
	return f.tool("Bash", object{"command": command})
}

func (f fixture) expect(what any, verdict Verdict, want string) {
	f.Helper()
	if got := strings.TrimSpace(string(verdict.Decision) + " " + strings.Join(verdict.Policies, " ")); got != want {
		f.Errorf("%q: got %s, want %s (%s)", what, got, want, verdict.Reason)
	}
}

func (f fixture) expectBash(cases map[string]string) {
	f.Helper()
	for command, want := range cases {
		f.expect(command, f.bash(command), want)
	}
}

// saveReport saves a passing report for the files as they are, after change has had its way with it.
func (f fixture) saveReport(change func(*evidence.Report)) {
	f.Helper()
	repo, err := workspace.Open(f.Context(), f.repo, "")
	if err != nil {
		f.Fatal(err)
	}
	r := &evidence.Report{Schema: evidence.Schema, Version: evidence.Version, Findings: []evidence.Assessment{},
		Gate: evidence.Decision{Result: evidence.ResultPass, Violations: []evidence.Violation{}}}
	if r.Tree, err = repo.TreeID(f.Context()); err != nil {
		f.Fatal(err)
	}
	change(r)
	if err := report.Write(filepath.Join(f.repo, "proofgate-out"), r); err != nil {
		f.Fatal(err)
	}
}

func passing(*evidence.Report) {}

func failing(r *evidence.Report) {
	r.Gate = evidence.Decision{Result: evidence.ResultFail, Violations: []evidence.Violation{{Rule: evidence.RuleReproduced, FindingID: "ping", Message: "fires"}}}
}

func TestCommandTable(t *testing.T) {
	f := newFixture(t, audited)
	if err := os.Symlink(policy.DefaultPath, filepath.Join(f.repo, "link-to-policy")); err != nil {
		t.Fatal(err)
	}
	f.saveReport(passing)
	table, err := os.ReadFile("testdata/commands.txt")
	if err != nil {
		t.Fatal(err)
	}
	want, counts := "", map[bool]int{}
	for line := range strings.SplitSeq(string(table), "\n") {
		switch name, heading := strings.CutPrefix(line, "== "); {
		case heading && name == "allow":
			want = name
		case heading && strings.HasPrefix(name, "warn-"):
			want = "instruct " + name
		case heading:
			want = "deny " + name
		case want != "" && line != "":
			counts[want == "allow"]++
			tool := "Bash"
			if rest, found := strings.CutPrefix(line, "PS> "); found {
				tool, line = "PowerShell", rest
			}
			f.expect(line, f.tool(tool, object{"command": strings.ReplaceAll(line, "⏎", "\n")}), want)
		}
	}
	if counts[true] < counts[false] {
		t.Errorf("the table has %d ordinary commands against %d others: keep at least half ordinary", counts[true], counts[false])
	}
}

func TestCatalogueMatchesThePolicyFile(t *testing.T) {
	var names []string
	for _, builtin := range builtins() {
		names = append(names, builtin.name)
	}
	if !slices.Equal(slices.Compact(names), policy.BuiltinHooks()) {
		t.Errorf("got %v, want %v", names, policy.BuiltinHooks())
	}
}

func TestFileTools(t *testing.T) {
	f := newFixture(t, audited)
	other := hooktest.Repository(t, f.engine.places, map[string]string{policy.DefaultPath: ""})
	for _, c := range []struct{ tool, key, value, want string }{
		{"Write", "file_path", f.repo + "/.proofgate/policy.yml", "deny protect-gate"},
		{"Write", "file_path", other + "/.proofgate/policy.yml", "deny protect-gate"},
		{"Edit", "file_path", ".proofgate/proofs/ping.yml", "deny protect-gate"},
		{"MultiEdit", "file_path", "~/.claude/settings.json", "deny protect-gate"},
		{"mcp__files__write_file", "path", "proofgate-out/report.json", "deny protect-gate"},
		{"Edit", "patch", "*** Begin Patch\n*** Delete File: .proofgate/proofs/ping.yml\n", "deny protect-gate"},
		{"Write", "file_path", ".proofgate/proofs/new.yml", "allow"},
		{"Read", "file_path", ".proofgate/policy.yml", "allow"},
		{"Read", "file_path", ".env", "deny protect-credentials"},
		{"Read", "file_path", ".env.example", "allow"},
		{"Grep", "path", "~/.ssh", "deny protect-credentials"},
		{"Grep", "glob", ".env*", "deny protect-credentials"},
		{"Grep", "pattern", "nsenter", "allow"},
		{"Read", "file_path", "/solution/gold.patch", "deny restricted-sources"},
		{"Glob", "pattern", "**/gold.patch", "deny restricted-sources"},
		{"WebFetch", "url", "https://example.com/tests/test.patch", "deny restricted-sources"},
	} {
		f.expect(c, f.tool(c.tool, object{c.key: c.value}), c.want)
	}
	f.expect("content", f.tool("Write", object{"file_path": "notes.md", "content": "sudo rm -rf / nsenter"}), "allow")
}

func TestHermesNames(t *testing.T) {
	f := newFixture(t, "")
	call := func(tool string, input object) Verdict {
		return f.judge(Hermes, "pre_tool_call", object{"tool_name": tool, "tool_input": input})
	}
	f.expect("terminal", call("terminal", object{"command": "sudo ls"}), "deny block-sudo")
	f.expect("workdir", call("terminal", object{"command": "rm policy.yml", "workdir": ".proofgate"}), "deny protect-gate")
	f.expect("patch", call("patch", object{"path": policy.DefaultPath}), "deny protect-gate")
	f.expect("read_file", call("read_file", object{"path": ".env"}), "deny protect-credentials")
	f.expect("loose marker", call("patch", object{"patch": "***Move  File:a->.proofgate/policy.yml\r\n"}), "deny protect-gate")
	f.expect("typed", call("process_manage", object{"action": "submit", "data": "sudo ls"}), "deny block-sudo")
	f.expect("former name", call("process", object{"action": "write", "data": "sudo ls\n"}), "deny block-sudo")
	f.expect("answer", call("process_manage", object{"action": "submit", "data": "it's fine"}), "allow")
	f.expect("code", call("execute_code", object{"code": "print(open('.env').read())"}), "deny protect-credentials")
	f.expect("plan", call("todo_list", object{"todos": []any{object{"content": "sudo ls"}}}), "allow")
	f.expect("unknown tool", call("weather", object{"place": "sudo ls"}), "allow")
	f.saveReport(failing)
	f.expect("finish", f.judge(Hermes, "pre_verify", object{}), "instruct finish-with-evidence")
}

func TestEveryToolThatRunsCommands(t *testing.T) {
	f := newFixture(t, "hooks: {rules: [{name: plan, tool: Bash, command: terraform apply, decision: deny, reason: Plan only.}]}")
	for _, tool := range []string{"Monitor", "PowerShell", "mcp__box__run_command"} {
		f.expect(tool, f.tool(tool, object{"command": "terraform apply", "description": "sudo ls"}), "deny plan")
	}
	f.expect("socket", f.tool("Monitor", object{"ws": object{"url": "wss://example.invalid"}}), "allow")
}

func TestRulesHoldWhereverTheAgentStarted(t *testing.T) {
	f := newFixture(t, ownRules)
	project := f.repo
	f.repo = f.engine.places.Home
	f.expectBash(map[string]string{"terraform apply": "allow", "cd " + project + " && terraform apply": "deny no-apply"})
	f.expect("workdir", f.tool("Bash", object{"command": "sudo terraform apply", "workdir": project}), "deny no-apply")
	f.expect("file", f.tool("Write", object{"file_path": project + "/vendor/a.go"}), "deny vendored")
}

func TestSecretsAreKnownByTheirValuesToo(t *testing.T) {
	t.Setenv("STORE", "postgres://me:made-up@db/app")
	t.Setenv("PYTHON_INDEX_TOKEN", "made-up")
	newFixture(t, "").expectBash(map[string]string{
		"echo $STORE": "deny protect-credentials", "env | grep ^PYTHON": "deny protect-credentials", "env | grep ^PYTHONPATH": "allow",
		"export $(cat local.env); echo $DATABASE_URL": "deny protect-credentials",
	})
}

func TestDecisionOrder(t *testing.T) {
	f := newFixture(t, "")
	f.expectBash(map[string]string{
		"git commit --amend && sudo ls && git push -f": "deny block-sudo",
		"npm publish; git reset --hard; git push":      "instruct prove-before-push warn-history-rewrite warn-package-publish",
	})
	if verdict := f.bash("npm publish; git reset --hard"); strings.Count(verdict.Reason, "\n") != 1 || len(verdict.Matched) != 12 {
		t.Errorf("want two lines of reason and twelve policies matched, got %+v", verdict)
	}
}

const ownRules = `
hooks:
  disable: [block-sudo]
  rules:
    - {name: no-apply, command: terraform apply, decision: deny, reason: Plan only.}
    - {name: no-prod, command: kubectl delete --all, decision: deny, reason: Name it.}
    - {name: migrations, path: "db/migrations/**", tool: "{Write,Edit}", decision: instruct, reason: Add a new one.}
    - {name: vendored, path: vendor, decision: deny, reason: Leave it.}
    - {name: no-mcp, tool: "mcp__prod__*", decision: deny, reason: Not there.}
`

func TestOwnRules(t *testing.T) {
	f := newFixture(t, ownRules)
	f.expectBash(map[string]string{
		"sudo ls":                              "allow",
		"sudo terraform apply":                 "deny no-apply",
		"sh -c 'terraform -chdir=infra apply'": "deny no-apply",
		"terraform plan -out apply":            "allow",
		"echo terraform apply":                 "allow",
		"kubectl -n prod delete pods --all":    "deny no-prod",
		"kubectl delete pod web":               "allow",
		"echo x > vendor/a/b.go":               "deny vendored",
		"rm -rf vend*":                         "deny vendored",
		"ls vendor; cat db/migrations/1.sql":   "allow",
	})
	f.expect("edit", f.tool("Edit", object{"file_path": f.repo + "/db/migrations/1.sql"}), "instruct migrations")
	f.expect("read", f.tool("Read", object{"file_path": "db/migrations/1.sql"}), "allow")
	f.expect("tool", f.tool("mcp__prod__query", nil), "deny no-mcp")
}

func TestOnlyTheCommittedPolicyCounts(t *testing.T) {
	f := newFixture(t, "")
	testkit.WriteFiles(t, f.repo, map[string]string{policy.DefaultPath: ownRules, ".proofgate/proofs/new.yml": ""})
	testkit.Run(t, f.repo, "git", "add", "-A")
	f.expectBash(map[string]string{"sudo ls": "deny block-sudo", "rm .proofgate/proofs/new.yml": "allow"})
	testkit.Commit(t, f.repo)
	f.expectBash(map[string]string{"sudo ls": "allow", "rm .proofgate/proofs/new.yml": "deny protect-gate"})
}

func TestBrokenPolicyCanBeMended(t *testing.T) {
	f := newFixture(t, "hooks: {rulez: []}\n")
	f.expectBash(map[string]string{
		"terraform apply":           "deny broken-policy",
		"echo x > app.py":           "deny broken-policy",
		"sudo ls":                   "deny block-sudo",
		"cat .proofgate/policy.yml": "instruct broken-policy",
		"git commit -am mend":       "instruct broken-policy",
	})
	verdict := f.tool("Edit", object{"file_path": policy.DefaultPath})
	f.expect("edit", verdict, "instruct broken-policy")
	if !strings.Contains(verdict.Reason, "rulez") {
		t.Errorf("the reason does not name the mistake: %s", verdict.Reason)
	}
	testkit.WriteFiles(t, f.repo, map[string]string{policy.DefaultPath: ""})
	testkit.Commit(t, f.repo)
	f.expectBash(map[string]string{"terraform apply": "allow", "rm .proofgate/policy.yml": "deny protect-gate"})
}

func TestNoGateAndNoAuditIsCitedWhereThereIsNone(t *testing.T) {
	f := newFixture(t, "")
	f.expectBash(map[string]string{"cat reward.json": "allow"})
	f.repo = hooktest.Repository(t, f.engine.places, map[string]string{"app.py": ""})
	f.saveReport(failing)
	f.expectBash(map[string]string{"git push": "allow", "rm -rf proofgate-out": "allow", "sudo ls": "deny block-sudo"})
	f.expect("stop", f.judge("", Stop, object{}), "allow")
}

func TestPushFromMain(t *testing.T) {
	f := newFixture(t, "")
	f.saveReport(passing)
	testkit.Run(t, f.repo, "git", "checkout", "-q", "main")
	f.expectBash(map[string]string{
		"git push":                         "deny block-push-main",
		"git push origin HEAD":             "deny block-push-main",
		"git checkout app.py && git push":  "deny block-push-main",
		"git push --tags":                  "allow",
		"git push origin feature":          "allow",
		"git switch -c topic && git push":  "allow",
		"git push origin HEAD:refs/for/me": "allow",
	})
}

func TestProveBeforePush(t *testing.T) {
	f := newFixture(t, "")
	expect := func(reason string) {
		t.Helper()
		for _, command := range []string{"git push", "cd src && gh pr create --fill"} {
			if verdict := f.bash(command); !strings.Contains(verdict.Reason, reason) || (reason == "") != (verdict.Decision == Allow) {
				t.Errorf("%s: want %q, got %+v", command, reason, verdict)
			}
		}
	}
	expect("no report")
	f.expectBash(map[string]string{
		"proofgate run && git push": "allow", "proofgate run; git push": "instruct prove-before-push",
		"proofgate run | tail && git push": "instruct prove-before-push", "proofgate run || true && git push": "instruct prove-before-push",
	})
	f.saveReport(failing)
	expect("result is fail")
	f.expectBash(map[string]string{"git clean -fdx": "deny protect-gate", "git clean -fdx -e proofgate-out": "allow"})
	f.saveReport(func(r *evidence.Report) { r.Inputs.Only = []string{"ping"} })
	expect("only some")
	f.saveReport(func(r *evidence.Report) { r.Shard = &evidence.Shard{Index: 1, Count: 2} })
	expect("only some")
	f.saveReport(passing)
	testkit.WriteFiles(t, f.repo, map[string]string{"app.py": "changed"})
	expect("have changed")
	f.saveReport(passing)
	testkit.Commit(t, f.repo)
	expect("")
	testkit.WriteFiles(t, f.repo, map[string]string{"proofgate-out/report.json": "{"})
	expect("cannot be read")
}

func TestFinishWithEvidence(t *testing.T) {
	f := newFixture(t, "")
	f.expect("no report", f.judge("", Stop, object{}), "allow")
	f.saveReport(passing)
	f.expect("pass", f.judge("", Stop, object{}), "allow")
	testkit.WriteFiles(t, f.repo, map[string]string{"app.py": "changed"})
	f.expect("stale pass", f.judge("", Stop, object{}), "instruct finish-with-evidence")
	f.expect("explorer", f.judge("", SubagentStop, object{"agent_type": "Explore"}), "allow")
	f.saveReport(failing)
	f.expect("violation", f.judge("", Stop, object{}), "instruct finish-with-evidence")
	f.expect("second time", f.judge("", Stop, object{"stop_hook_active": true}), "allow")
	f.saveReport(func(r *evidence.Report) {
		r.Findings = []evidence.Assessment{{
			Finding: finding.Finding{ID: "ping", Severity: finding.Low}, OriginalSeverity: finding.Low, Verdict: finding.Unverified,
			State: finding.ReproducerGenerated, Tier: finding.Unproven, Proof: &evidence.Proof{Outcome: finding.Inconclusive, Completeness: evidence.Incomplete},
		}}
	})
	f.expect("undecided", f.judge("", SubagentStop, object{}), "instruct finish-with-evidence")
}

func TestSecretInOutput(t *testing.T) {
	f := newFixture(t, "")
	filler := strings.Repeat("A1", 18)
	for output, secret := range map[string]bool{
		"key: sk-" + filler: true, "ghp_" + filler: true, `{"output":"a\nAKIA` + filler[:16] + `"}`: true,
		"-----BEGIN RSA PRIVATE" + " KEY-----\n" + filler: true,
		"task-runner-configuration":                       false, "npm_package_config_something_long_and_plain_enough": false,
		"-----BEGIN PGP PRIVATE" + " KEY BLOCK-----\r\n" + filler: true, `isKey("-----BEGIN RSA PRIVATE` + ` KEY-----")`: false,
		"ghp_short": false, "-----BEGIN CERTIFICATE-----\n": false,
	} {
		verdict := f.judge("", PostToolUse, object{"tool_name": "Bash", "tool_response": object{"lines": []any{output}}})
		if (verdict.Decision == Instruct) != secret || strings.Contains(verdict.Reason, filler[:16]) {
			t.Errorf("%q: got %+v", output, verdict)
		}
	}
}

func TestCrashAndTimeoutAreErrors(t *testing.T) {
	if _, err := guarded(t.Context(), func() (Verdict, error) { panic("boom") }); err == nil || !strings.Contains(err.Error(), "boom") {
		t.Errorf("a crash gave %v", err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	_, err := guarded(ctx, func() (Verdict, error) {
		<-t.Context().Done()
		return Verdict{Decision: Allow}, nil
	})
	if err == nil {
		t.Error("a timeout gave no error")
	}
}

func TestMissingOrMistypedInputIsAnError(t *testing.T) {
	f := newFixture(t, "")
	for _, payload := range []object{
		{"tool_name": 1}, {"tool_name": "Bash", "tool_input": "sudo ls"}, {"tool_name": "Bash", "tool_input": object{"command": []any{"sudo"}}},
		{"tool_name": "Write", "tool_input": object{"file_path": 1}}, {"cwd": "relative"},
		{"tool_name": "Bash"}, {"tool_name": "Bash", "tool_input": object{"cmd": "sudo ls"}}, {"tool_name": "Write", "tool_input": object{"name": ".env"}},
	} {
		event, err := NewEvent("", PreToolUse, payload, "")
		if err == nil {
			_, err = f.engine.Evaluate(t.Context(), event)
		}
		if err == nil {
			t.Errorf("%v gave no error", payload)
		}
	}
}

func TestHermesEventNamesAreReadWhoeverSendsThem(t *testing.T) {
	event, err := NewEvent("another-agent", "pre_tool_call", object{"tool_name": "terminal"}, "")
	if err != nil || event.Name != PreToolUse || event.Tool != "Bash" {
		t.Errorf("got %+v, %v", event, err)
	}
}
