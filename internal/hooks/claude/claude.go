// Package claude speaks Claude Code's hook protocol: JSON on stdin, then JSON on stdout or an exit code.
package claude

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"proofgate/internal/finding"
	"proofgate/internal/hooks/engine"
)

// Agent is the integration's name on the command line.
const Agent = "claude-code"

const (
	// MaxInput bounds any event, and maxCall one that comes before a tool call.
	MaxInput = 16 << 20
	maxCall  = 1 << 20
	// maxText is where Claude Code cuts a string.
	maxText   = 10_000
	exitBlock = 2
)

// Response is what the hook's process prints, and how it ends.
type Response struct {
	ExitCode       int
	Stdout, Stderr string
}

// ReadEvent reads a hook's stdin. name and dir, if not "", outrank the payload's. With an error,
// the event still has the name that the input appears to have.
func ReadEvent(integration, name string, stdin []byte, dir string) (engine.Event, error) {
	var payload map[string]any
	err := json.Unmarshal(stdin, &payload)
	if name == "" {
		name, _ = payload["hook_event_name"].(string)
	}
	switch {
	case len(stdin) > MaxInput || len(stdin) > maxCall && name == engine.PreToolUse:
		err = errors.New("the event is too large: a tool call may take 1 MiB, and any other event 16 MiB")
	case err != nil:
		err = fmt.Errorf("the event is not a JSON object: %w", err)
	case !utf8.Valid(stdin):
		err = errors.New("the event is not UTF-8")
	case payload == nil || name == "":
		err = errors.New("the event has no hook_event_name")
	}
	if err != nil {
		if match := regexp.MustCompile(`"hook_event_name"\s*:\s*"(\w+)"`).FindSubmatch(stdin); match != nil && name == "" {
			name = string(match[1])
		}
		return engine.Event{Name: name}, err
	}
	event, err := engine.NewEvent(integration, name, payload, dir)
	if err == nil && event.Name == engine.PreToolUse && event.Tool == "" {
		err = errors.New("the event has no tool_name")
	}
	return event, err
}

// Answer renders a verdict. An allow prints nothing, since saying "allow" would skip the user's own prompt.
func Answer(event string, verdict engine.Verdict) Response {
	if verdict.Decision == engine.Allow {
		return Response{}
	}
	text := Message(verdict)
	specific := map[string]string{"hookEventName": event}
	var output any = map[string]any{"hookSpecificOutput": specific}
	switch {
	case event == engine.Stop || event == engine.SubagentStop:
		output = map[string]string{"decision": "block", "reason": text}
	case event == engine.PreToolUse && verdict.Decision == engine.Deny:
		specific["permissionDecision"], specific["permissionDecisionReason"] = "deny", text
	case event == engine.PreToolUse && verdict.Urgent: // context alone would come with the tool's result, too late
		specific["permissionDecision"], specific["permissionDecisionReason"], specific["additionalContext"] = "ask", text, text
	default:
		specific["additionalContext"] = text
	}
	return Response{Stdout: encode(output)}
}

func encode(output any) string {
	data, _ := json.Marshal(output) // maps of strings always encode
	return string(data) + "\n"
}

// Message is the reason, with the names of the policies that gave it.
func Message(verdict engine.Verdict) string {
	return finding.Clip("Proofgate ("+strings.Join(verdict.Policies, ", ")+"): "+verdict.Reason, maxText)
}

// Failure answers an event that could not be judged. Only a tool call is blocked, or an event that may be one.
func Failure(event string, cause error, failOpen bool) Response {
	problem := finding.Printable(finding.Clip(cause.Error(), 1000))
	if failOpen || event != "" && event != engine.PreToolUse {
		// After exit 0, Claude Code shows a systemMessage to the user, and stderr only in its debug log.
		warning := "proofgate: this event was not checked: " + problem
		return Response{Stdout: encode(map[string]string{"systemMessage": warning}), Stderr: warning + "\n"}
	}
	return Response{ExitCode: exitBlock, Stderr: "proofgate: blocked, because this call could not be checked: " + problem +
		"\n  if it keeps happening, ask the user to run: proofgate hooks status --agent " + Agent + "\n"}
}
