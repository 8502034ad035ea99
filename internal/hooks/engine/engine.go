// Package engine judges a coding agent's events by the built-in policies and the repository's own rules.
package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"proofgate/internal/finding"
	"proofgate/internal/hooks/places"
	"proofgate/internal/hooks/project"
	"proofgate/internal/toolcall/shell"
)

// Decision is what a policy asks for.
type Decision string

// The decisions.
const (
	Allow    Decision = "allow"
	Deny     Decision = "deny"
	Instruct Decision = "instruct"
	// remind is an Instruct whose advice is as good after the call as before it.
	remind Decision = "remind"
)

// Verdict is the answer to one event.
type Verdict struct {
	Decision Decision
	// Policies names those that decided, and Matched those that applied to the event. Neither is nil.
	Policies, Matched []string
	Reason            string
	// Urgent says that an Instruct's advice would come too late after the call.
	Urgent bool
	// NextDir is where a command would leave its shell, if that is known and is another directory.
	NextDir string
}

// Engine is safe for concurrent use.
type Engine struct {
	places          places.Places
	projects        *project.Cache
	secretVariables []string
}

// New returns an engine for the user whose files are at where.
func New(where places.Places) *Engine {
	return &Engine{places: where, projects: &project.Cache{Dir: where.Cache}, secretVariables: secretsAmong(os.Environ())}
}

// check is a policy. Its judge returns the reason for its decision, or "" to allow.
type check struct {
	name     string
	decision Decision
	applies  func(*call) bool
	judge    func(*call) string
}

func beforeTool(c *call) bool  { return c.Name == PreToolUse }
func beforeShell(c *call) bool { return c.tool.Runs }
func afterTool(c *call) bool   { return c.Name == PostToolUse || c.Name == PostToolUseFailure }
func atStop(c *call) bool      { return c.Name == Stop || c.Name == SubagentStop }

func builtins() []check {
	return []check{
		{"protect-gate", Deny, beforeTool, protectGate},
		{"protect-credentials", Deny, beforeTool, protectCredentials},
		{"restricted-sources", Deny, beforeTool, restrictedSources},
		{"block-download-pipe", Deny, beforeShell, eachCommand(downloadPipe)},
		{"block-sudo", Deny, beforeShell, eachCommand(sudo)},
		{"block-destructive-delete", Deny, beforeShell, destructiveDelete},
		{"block-force-push", Deny, beforeShell, eachCommand(forcePush)},
		{"block-push-main", Deny, beforeShell, pushMain},
		{"prove-before-push", Instruct, beforeShell, proveBeforePush},
		{"warn-history-rewrite", Instruct, beforeShell, eachCommand(historyRewrite)},
		{"warn-history-rewrite", remind, beforeShell, eachCommand(amend)},
		{"warn-destructive-sql", Instruct, beforeShell, eachCommand(destructiveSQL)},
		{"warn-package-publish", Instruct, beforeShell, eachCommand(packagePublish)},
		{"secret-in-output", Instruct, afterTool, secretInOutput},
		{"finish-with-evidence", Instruct, atStop, finishWithEvidence},
	}
}

func eachCommand(judge func(*shell.Command) string) func(*call) string {
	return func(c *call) string { return firstReason(c.tool.Commands, judge) }
}

func firstReason(commands []*shell.Command, judge func(*shell.Command) string) string {
	for _, command := range commands {
		if reason := judge(command); reason != "" {
			return reason
		}
	}
	return ""
}

// Evaluate judges an event. It returns by the time that ctx ends, and a policy that crashes is an error.
func (e *Engine) Evaluate(ctx context.Context, event Event) (Verdict, error) {
	return guarded(ctx, func() (Verdict, error) {
		if event.Name == SessionEnd {
			e.projects.Prune()
		}
		c, err := e.newCall(ctx, event)
		if err != nil {
			return Verdict{}, err
		}
		verdict := decide(c, c.checks())
		if next := c.tool.Dir; c.tool.Runs && next != c.WorkDir && !strings.Contains(next, shell.Unknown) && !within(next, nowhere) {
			verdict.NextDir = next
		}
		// A git process that the deadline killed must not pass for an answer.
		return verdict, errors.Join(c.failure, ctx.Err())
	})
}

func guarded(ctx context.Context, evaluate func() (Verdict, error)) (Verdict, error) {
	type result struct {
		verdict Verdict
		err     error
	}
	done := make(chan result, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- result{err: fmt.Errorf("a policy crashed: %v", cause)}
			}
		}()
		verdict, err := evaluate()
		done <- result{verdict, err}
	}()
	select {
	case r := <-done:
		return r.verdict, r.err
	case <-ctx.Done():
		return Verdict{}, fmt.Errorf("the evaluation did not finish: %w", ctx.Err())
	}
}

// checks lists the policies that apply to the call, in order.
func (c *call) checks() []check {
	checks := slices.DeleteFunc(builtins(), func(builtin check) bool { return slices.Contains(c.project.Hooks.Disable, builtin.name) })
	for _, p := range append([]*project.Project{c.project}, c.visited()...) {
		for i, rule := range p.Hooks.Rules {
			checks = append(checks, ruleCheck(p, i, rule))
		}
	}
	checks = slices.DeleteFunc(checks, func(candidate check) bool { return !candidate.applies(c) })
	if c.tool.Unparsed != nil && shell.Among(c.Tool, shellTools) && len(checks) > 0 {
		checks = append(checks, unreadableCommand())
	}
	if c.project.Broken != nil && beforeTool(c) {
		checks = append(checks, brokenPolicy(c))
	}
	return checks
}

func decide(c *call, checks []check) Verdict {
	verdict := Verdict{Decision: Allow, Policies: []string{}, Matched: []string{}}
	for _, policy := range checks {
		if !slices.Contains(verdict.Matched, policy.name) {
			verdict.Matched = append(verdict.Matched, policy.name)
		}
	}
	var reasons []string
	for _, policy := range checks {
		reason := policy.judge(c)
		if reason == "" {
			continue
		}
		if policy.decision == Deny {
			return Verdict{Decision: Deny, Policies: []string{policy.name}, Matched: verdict.Matched, Reason: reason}
		}
		if !slices.Contains(verdict.Policies, policy.name) {
			verdict.Policies, reasons = append(verdict.Policies, policy.name), append(reasons, reason)
		}
		verdict.Decision, verdict.Urgent = Instruct, verdict.Urgent || policy.decision == Instruct
	}
	verdict.Reason = strings.Join(reasons, "\n")
	return verdict
}

// shown makes an agent's or a file's text fit to stand in a reason.
func shown(text string) string {
	return finding.Printable(finding.Clip(strings.ReplaceAll(text, shell.Unknown, "…"), 400))
}
