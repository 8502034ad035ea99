package claude

import (
	"context"
	"io"
	"regexp"
	"strings"
	"testing"
	"time"

	"proofgate/internal/hooks/engine"
	"proofgate/internal/hooks/hooktest"
	"proofgate/internal/policy"
)

func bash(command string) string {
	return `{"hook_event_name":"PreToolUse","cwd":"/","tool_name":"Bash","tool_input":{"command":"` + command + `"}}`
}

func TestHook(t *testing.T) {
	judge := engine.New(hooktest.User(t))
	large := strings.Repeat("x ", maxCall/2)
	for _, c := range []struct {
		name, stdin, stdout string
		fails, blocks       bool
	}{
		{name: "allow", stdin: bash("ls"), stdout: `^$`},
		{name: "deny", stdin: bash("sudo ls"), stdout: `^{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":"[^"]*block-sudo[^"]*"}}\n$`},
		{name: "too late afterwards", stdin: bash("npm publish"), stdout: `"additionalContext":"[^"]+".*"permissionDecision":"ask"`},
		{name: "failed tool", stdin: `{"hook_event_name":"PostToolUseFailure","error":"sk-0123456789abc"}`, stdout: `additionalContext.*PostToolUseFailure`},
		{name: "instruct", stdin: bash("git commit --amend"), stdout: `^{"hookSpecificOutput":{"additionalContext":"[^"]+","hookEventName":"PreToolUse"}}\n$`},
		{name: "large output", stdin: `{"hook_event_name":"PostToolUse","tool_response":"` + large + `sk-0123456789abc"}`, stdout: `additionalContext.*PostToolUse`},
		{name: "other event", stdin: `{"hook_event_name":"SessionEnd","reason":"clear"}`, stdout: `^$`},
		{name: "empty", fails: true, blocks: true},
		{name: "not an object", stdin: "null", fails: true, blocks: true},
		{name: "cut short", stdin: bash("ls")[:50], fails: true, blocks: true},
		{name: "not UTF-8", stdin: bash("\xff"), fails: true, blocks: true},
		{name: "no tool", stdin: `{"hook_event_name":"PreToolUse"}`, fails: true, blocks: true},
		{name: "no command", stdin: `{"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{}}`, fails: true, blocks: true},
		{name: "oversized", stdin: bash(large), fails: true, blocks: true},
		{name: "stop, cut short", stdin: `{"hook_event_name": "Stop", "cwd`, fails: true},
		{name: "stop, oversized", stdin: `{"hook_event_name":"Stop","x":"` + strings.Repeat(large, 17) + `"}`, fails: true},
	} {
		for _, failOpen := range []bool{false, true} {
			got := Hook(t.Context(), judge, strings.NewReader(c.stdin), failOpen)
			if (got.ExitCode == 2) != (c.blocks && !failOpen) || (got.Stderr != "") != c.fails ||
				strings.HasPrefix(got.Stdout, `{"systemMessage":`) != (c.fails && got.ExitCode == 0) ||
				!regexp.MustCompile(c.stdout).MatchString(got.Stdout) {
				t.Errorf("%s, failing open %v: got %+v", c.name, failOpen, got)
			}
		}
	}
}

func TestStalledStdinBlocks(t *testing.T) {
	stdin, writer := io.Pipe()
	defer writer.Close()
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	if got := Hook(ctx, engine.New(hooktest.User(t)), stdin, false); got.ExitCode != 2 {
		t.Errorf("got %+v", got)
	}
}

func TestLeavingTheProjectKeepsItsRules(t *testing.T) {
	where := hooktest.User(t)
	t.Setenv("CLAUDE_PROJECT_DIR", hooktest.Repository(t, where, map[string]string{
		policy.DefaultPath: "hooks: {rules: [{name: plan, command: terraform apply, decision: deny, reason: Plan only.}]}",
	}))
	if got := Hook(t.Context(), engine.New(where), strings.NewReader(bash("terraform apply")), false); !strings.Contains(got.Stdout, "Plan only.") {
		t.Errorf("got %+v", got)
	}
}

func TestStopIsBlockedWithinTheCap(t *testing.T) {
	got := Answer(engine.Stop, engine.Verdict{Decision: engine.Instruct, Reason: strings.Repeat("x", 2*maxText)})
	if !strings.HasPrefix(got.Stdout, `{"decision":"block","reason":"`) || len(got.Stdout) > maxText+40 {
		t.Errorf("got %d bytes: %.60s", len(got.Stdout), got.Stdout)
	}
}
