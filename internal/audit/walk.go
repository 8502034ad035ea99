package audit

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	trajectorySchemaPrefix = "ATIF-v1."
	maxNotes               = 20
)

// walk gathers the evidence and the structural faults of a run's trajectories.
type walk struct {
	*matcher
	references *references

	evidence []Evidence
	labels   stepLabels
	coverage Coverage
	notes    []string

	schemaUnsupported, stepsMissing, referenceUnresolved bool
	// stepBlockers are in the order met.
	stepBlockers []string
	subagents    int
}

// place is a trajectory, or a step of one.
type place struct {
	file *trajectoryFile
	// name is empty in the audited trajectory itself.
	name string
	// embedded holds the ids of the trajectory's subagents.
	embedded map[string]bool
	step     value
	position int
}

func (w *walk) run(root value) {
	w.coverage.TrajectorySchemaVersion = w.label(root.get("schema_version").text(), shortLabel)
	w.coverage.TrajectorySHA256 = w.encoder.hash(root)
	w.trajectory(place{file: w.references.files[0]}, root)
	// Walking a file can queue more.
	for i := 1; i < len(w.references.files); i++ {
		at := place{file: w.references.files[i], name: "file-" + strconv.Itoa(i)}
		next, err := w.references.load(at.file)
		if err != nil {
			w.unresolved(at, err)
			continue
		}
		w.coverage.ReferencedSHA256 = append(w.coverage.ReferencedSHA256, w.encoder.hash(next))
		w.trajectory(at, next)
	}
}

func (w *walk) trajectory(at place, root value) {
	if !root.isObject() {
		w.unresolved(at, errors.New("it is not a JSON object"))
		w.checkUnread(at, root)
		return
	}
	if !strings.HasPrefix(root.get("schema_version").text(), trajectorySchemaPrefix) {
		w.schemaUnsupported = true
	}
	steps, subagents := root.get("steps"), root.get("subagent_trajectories")
	if !steps.isArray() || steps.empty() {
		w.stepsMissing = true
	}
	at.embedded = map[string]bool{}
	for subagent := range subagents.items() {
		at.embedded[subagent.get("trajectory_id").text()] = true
	}
	inStep := at
	for step := range steps.items() {
		inStep.step, inStep.position = step, inStep.position+1
		w.step(inStep)
	}
	if !w.strict {
		return
	}
	w.checkUnread(at, root, ifArray(steps), ifArray(subagents))
	w.checkShape(at, root, rootMembers)
	if !subagents.isArray() && !subagents.empty() {
		w.unresolved(at, errors.New("subagent_trajectories is not an array"))
	}
	for subagent := range subagents.items() {
		w.subagents++
		w.trajectory(place{file: at.file, name: "subagent-" + strconv.Itoa(w.subagents)}, subagent)
	}
	if next := root.get("continued_trajectory_ref"); !next.empty() {
		w.unresolved(at, w.references.add(at.file, next))
	}
}

func (w *walk) step(at place) {
	w.coverage.StepCount++
	w.labels = stepLabels{}
	if !at.step.isObject() {
		w.blockStep("trajectory_step_invalid")
		w.checkUnread(at, at.step)
		return
	}
	calls, observation := at.step.get("tool_calls"), at.step.get("observation")
	if !calls.isArray() && !calls.empty() {
		w.blockStep("trajectory_tool_calls_invalid")
	}
	callsBefore := w.coverage.ToolCallCount
	for call := range calls.items() {
		w.call(at, call)
	}
	if w.strict && w.coverage.ToolCallCount == callsBefore && actedInMessage(at.step, observation) {
		message := at.step.get("message")
		w.record(at, message, w.acted("bash", commandsIn(message)), func() string { return "message" })
	}
	if observation.present() {
		w.coverage.ObservationCount++
		w.checkSecrets(at, observation)
	}
	if w.strict {
		w.checkUnread(at, at.step, ifArray(calls), observation)
		w.checkShape(at, at.step, stepMembers)
		for result := range observation.get("results").items() {
			w.followSubagents(at, result.get("subagent_trajectory_ref"))
		}
	}
}

func (w *walk) call(at place, call value) {
	arguments := call.get("arguments")
	if call.isObject() {
		w.coverage.ToolCallCount++
		name := call.get("function_name")
		w.checkShape(at, call, callMembers)
		w.record(at, arguments, w.categories(name.text(), arguments), func() string {
			if !name.empty() {
				return w.label(name.text(), mediumLabel)
			}
			return "unknown"
		})
	} else {
		w.coverage.InvalidToolCallCount++
	}
	w.checkUnread(at, call, arguments)
}

// actedInMessage reports whether an agent's step has a result that no call explains.
func actedInMessage(step, observation value) bool {
	for result := range observation.get("results").items() {
		if result.get("source_call_id").empty() {
			return step.get("source").text() == "agent"
		}
	}
	return false
}

func (w *walk) followSubagents(at place, list value) {
	if !list.isArray() && !list.empty() {
		w.unresolved(at, errors.New("subagent_trajectory_ref is not an array"))
	}
	for reference := range list.items() {
		// Where both are given the file is read too, but the embedded copy suffices.
		err := w.references.add(at.file, reference.get("trajectory_path"))
		if id := reference.get("trajectory_id").text(); id == "" || !at.embedded[id] {
			w.unresolved(at, err)
		}
	}
}

// unresolved records a reference that could not be followed, if err is not nil.
func (w *walk) unresolved(at place, err error) {
	if err != nil {
		w.referenceUnresolved = true
		w.note(at, fmt.Errorf("a reference was not followed: %w", err))
	}
}

func (w *walk) note(at place, err error) {
	where := "the trajectory"
	if at.name != "" {
		where = at.name
	}
	if at.step.present() {
		where += ", step " + strconv.Itoa(at.position)
	}
	if len(w.notes) < maxNotes {
		w.notes = append(w.notes, fmt.Sprintf("%s: %v", where, err))
	}
}

func (w *walk) blockStep(blocker string) {
	if !slices.Contains(w.stepBlockers, blocker) {
		w.stepBlockers = append(w.stepBlockers, blocker)
	}
}

func (w *walk) blockers() []string {
	return slices.Concat(
		when(w.schemaUnsupported, "trajectory_schema_not_supported"),
		when(w.stepsMissing, "trajectory_steps_missing"),
		w.stepBlockers,
		when(w.coverage.InvalidToolCallCount > 0, "trajectory_tool_call_invalid"),
		when(w.referenceUnresolved, "trajectory_reference_unresolved"),
	)
}

func ifArray(v value) value {
	if v.isArray() {
		return v
	}
	return value{}
}
