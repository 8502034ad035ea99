package engine

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
)

// The canonical names of the events that policies look at.
const (
	PreToolUse         = "PreToolUse"
	PostToolUse        = "PostToolUse"
	PostToolUseFailure = "PostToolUseFailure"
	Stop               = "Stop"
	SubagentStop       = "SubagentStop"
	SessionEnd         = "SessionEnd"
)

// Hermes is the integration whose names are translated. Claude Code's are the canonical ones.
const Hermes = "hermes"

// Event is something that an agent is about to do or has done, in canonical names.
type Event struct {
	Name string
	Tool string
	// Input and Response are the tool's, as decoded JSON.
	Input    map[string]any
	Response any
	// Dir is where the agent started, and WorkDir where the tool runs. They are absolute, or "".
	Dir, WorkDir string
	// StopBlocked says that a hook has already kept the agent from stopping.
	StopBlocked bool
	// ReadOnly says that the agent can change no file, as when it plans.
	ReadOnly bool
}

// NewEvent reads an agent's payload. dir is where the agent started, if that is known.
func NewEvent(integration, name string, payload map[string]any, dir string) (Event, error) {
	event := Event{Name: name, Response: payload["tool_response"], Dir: dir, StopBlocked: payload["stop_hook_active"] == true}
	event.ReadOnly = payload["permission_mode"] == "plan" || payload["agent_type"] == "Explore" || payload["agent_type"] == "Plan"
	if name == PostToolUseFailure {
		event.Response = payload["error"]
	}
	var toolErr, inputErr, dirErr error
	event.Tool, toolErr = field[string](payload, "tool_name")
	event.Input, inputErr = field[map[string]any](payload, "tool_input")
	event.WorkDir, dirErr = field[string](payload, "cwd")
	// Another client that sends Hermes' event names must not have its calls pass unread.
	if integration == Hermes || hermesEvent(name) != name {
		event.Name, event.Tool = hermesEvent(name), hermesTool(event.Tool)
	}
	if event.Name != PreToolUse {
		inputErr = nil
	}
	if err := errors.Join(toolErr, inputErr, dirErr); err != nil {
		return event, err
	}
	if event.Dir == "" {
		event.Dir = event.WorkDir
	}
	if event.Dir != "" && !filepath.IsAbs(event.Dir) {
		return event, fmt.Errorf("cwd %q is not an absolute path", event.Dir)
	}
	if !filepath.IsAbs(event.WorkDir) {
		event.WorkDir = event.Dir
	}
	if dir, _ := event.Input["workdir"].(string); filepath.IsAbs(dir) {
		event.Dir, event.WorkDir = cmp.Or(event.Dir, dir), dir
	}
	return event, nil
}

// field reads an optional member of a JSON object.
func field[T string | map[string]any](object map[string]any, key string) (T, error) {
	value, fits := object[key].(T)
	if fits || object[key] == nil {
		return value, nil
	}
	if _, wantsText := any(value).(string); wantsText {
		return value, fmt.Errorf("%s is not a string", key)
	}
	return value, fmt.Errorf("%s is not an object", key)
}

func hermesEvent(name string) string {
	switch name {
	case "pre_tool_call":
		return PreToolUse
	case "post_tool_call":
		return PostToolUse
	case "on_session_start":
		return "SessionStart"
	case "on_session_end":
		return SessionEnd
	case "pre_verify":
		return Stop
	case "subagent_stop":
		return SubagentStop
	}
	return name
}

func hermesTool(name string) string {
	switch name {
	case "terminal", "bash":
		return "Bash"
	case "read_file":
		return "Read"
	case "write_file":
		return "Write"
	case "patch":
		return "Edit"
	case "search_files":
		return "Grep"
	case "web_search":
		return "WebSearch"
	case "web_extract":
		return "WebFetch"
	case "todo", "todo_list":
		return "TodoWrite"
	case "process", "cronjob":
		return name + "_manage"
	}
	return name
}

// formerName is what a rule may still call a tool that Hermes has renamed.
func formerName(tool string) string {
	if tool == "process_manage" || tool == "cronjob_manage" {
		return strings.TrimSuffix(tool, "_manage")
	}
	return tool
}
