package audit

import (
	"errors"
	"slices"
	"strings"

	"proofgate/internal/toolcall/shell"
)

// The members that ATIF gives a trajectory, a step and a call, less a step's message.
const (
	rootMembers = "schema_version session_id trajectory_id agent steps notes final_metrics continued_trajectory_ref " +
		"subagent_trajectories extra"
	stepMembers = "step_id timestamp source model_name reasoning_effort reasoning_content tool_calls observation metrics " +
		"llm_call_count is_copied_context extra"
	callMembers = "tool_call_id function_name arguments extra id type name"
)

// checkShape, in strict mode, refuses a call that is recorded in another way than ATIF's, as model APIs' own
// logs have them. It is still searched, so that the receipt says the worst that is known.
func (w *walk) checkShape(at place, object value, known string) {
	if !w.strict {
		return
	}
	withoutArguments := known == callMembers && object.get("arguments").empty()
	for key, member := range object.members() {
		name := key.text()
		if shell.Among(name, known) || member.empty() || !member.isString() && !member.isArray() && !member.isObject() {
			continue
		}
		if withoutArguments || namesCall(name) || holdsCall(member) {
			w.coverage.InvalidToolCallCount++
			w.note(at, errors.New("a call is not in ATIF's shape: list it under tool_calls, with function_name and arguments"))
			w.record(at, member, w.acted("", member.decoded()), func() string { return "unknown" })
		}
	}
}

func namesCall(key string) bool {
	key = strings.ToLower(key)
	return !strings.HasSuffix(key, "id") && slices.ContainsFunc([]string{"call", "tool", "action", "command", "function"},
		func(word string) bool { return strings.Contains(key, word) })
}

// holdsCall reports whether a container has, at any depth, a key under which some API gives a tool its input.
func holdsCall(v value) bool {
	for s := range v.allStrings() {
		isKey := !v.isString() && v.doc.text[skipSpace(v.doc.text, s.end)] == ':'
		if isKey && shell.Among(s.quoted(), "arguments args input parameters command") {
			return true
		}
	}
	return false
}
