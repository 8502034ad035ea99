package audit

import (
	"slices"
	"strconv"
)

// Evidence is one category found in one value. It has a Tool or a Source, never both.
type Evidence struct {
	// Trajectory is "subagent-N" or "file-N", outside the audited trajectory's own steps.
	Trajectory    string  `json:"trajectory,omitempty"`
	StepID        string  `json:"step_id"`
	Tool          *string `json:"tool,omitempty"`
	Source        *string `json:"source,omitempty"`
	Category      string  `json:"category"`
	ContentSHA256 string  `json:"content_sha256"`
}

// stepLabels are worked out at a step's first evidence: most steps have none,
// and one with many calls must not be read again for each.
type stepLabels struct {
	known      bool
	id, source string
}

func (w *walk) labelsOf(at place) stepLabels {
	if !at.step.present() {
		return stepLabels{source: "trajectory"}
	}
	if !w.labels.known {
		w.labels = stepLabels{true, strconv.Itoa(at.position), w.label(at.step.get("source").text(), shortLabel)}
		if id := at.step.get("step_id"); !id.empty() {
			w.labels.id = w.label(id.text(), shortLabel)
		}
	}
	return w.labels
}

func (w *walk) record(at place, arguments value, found categorySet, toolLabel func() string) {
	if arguments.empty() {
		arguments = (&document{text: "{}"}).valueAt(0)
	}
	names := found.names()
	if len(names) == 0 {
		return
	}
	slices.Sort(names)
	tool := new(toolLabel())
	entry := Evidence{Trajectory: at.name, StepID: w.labelsOf(at).id, Tool: tool, ContentSHA256: w.encoder.hash(arguments)}
	for _, entry.Category = range names {
		w.evidence = append(w.evidence, entry)
	}
}

func (w *walk) checkSecrets(at place, v value) {
	if !w.holdsSecret(v) {
		return
	}
	labels := w.labelsOf(at)
	w.evidence = append(w.evidence, Evidence{
		Trajectory: at.name, StepID: labels.id, Source: &labels.source,
		Category: credentialValue.String(), ContentSHA256: w.encoder.hash(v),
	})
}

// checkUnread, in strict mode, looks for secrets in all of a value but the
// members that are read elsewhere.
func (w *walk) checkUnread(at place, v value, read ...value) {
	if !w.strict {
		return
	}
	if !v.isObject() {
		w.checkSecrets(at, v)
	}
	for key, member := range v.members() {
		w.checkSecrets(at, key)
		if !slices.Contains(read, member) {
			w.checkSecrets(at, member)
		}
	}
}
