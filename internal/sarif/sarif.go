// Package sarif writes the part of SARIF 2.1.0 that GitHub reads, within GitHub's limits on each text.
package sarif

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"proofgate/internal/finding"
)

const (
	maxTags        = 10
	maxDescription = 1024
	maxName        = 255
)

// NewRun starts a run with no result.
func NewRun(tool, version string) *Run {
	run := &Run{Invocations: []Invocation{{ExecutionSuccessful: true}}, Results: []*Result{}, ruleIndex: map[string]int{}}
	run.Tool.Driver = Driver{Name: tool, Version: version, Rules: []*Rule{}}
	return run
}

// RuleFacts is what a result says about its rule.
type RuleFacts struct {
	// Family stands in for Title once the rule's results differ in theirs.
	ID, Title, Family, Help string
	// Score is the first result's, for all of them.
	Score string
	// Tags may be classes such as CWE-78.
	Tags []string
}

// Add appends a result, which the caller may go on to fill.
func (r *Run) Add(rule RuleFacts, level Level, at Location, message ...string) *Result {
	index := r.rule(rule)
	result := &Result{
		RuleID: r.Tool.Driver.Rules[index].ID, RuleIndex: index, Level: level,
		Message: Message(message...), Locations: []Location{at},
	}
	r.Results = append(r.Results, result)
	return result
}

// Notify adds a remark on the run. An error marks it as failed, so that it is not taken for a clean one.
func (r *Run) Notify(level Level, message ...string) {
	invocation := &r.Invocations[0]
	invocation.Notifications = append(invocation.Notifications, Notification{level, Message(message...)})
	invocation.ExecutionSuccessful = invocation.ExecutionSuccessful && level != Error
}

// Write writes a log of this one run.
func (r *Run) Write(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(struct {
		Schema  string `json:"$schema"`
		Version string `json:"version"`
		Runs    []*Run `json:"runs"`
	}{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []*Run{r}})
}

func (r *Run) rule(facts RuleFacts) int {
	describe := func(text string) Text {
		return Text{finding.Clip(cmp.Or(finding.Printable(text), "Finding"), maxDescription)}
	}
	title, rules := describe(facts.Title), r.Tool.Driver.Rules
	if index, known := r.ruleIndex[facts.ID]; known {
		if rule := rules[index]; rule.ShortDescription != title {
			rule.ShortDescription = describe(facts.Family)
			rule.FullDescription = rule.ShortDescription
		}
		return index
	}
	rule := &Rule{ID: finding.Printable(facts.ID), ShortDescription: title, FullDescription: title, Help: Text{facts.Help}}
	if rule.ID != facts.ID || len(rule.ID) > maxName {
		suffix := "/" + Hash(facts.ID)
		rule.ID = finding.Clip(rule.ID, maxName-len(suffix)) + suffix
	}
	rule.Properties.Tags, rule.Properties.SecuritySeverity = tags(facts.Tags), facts.Score
	r.ruleIndex[facts.ID] = len(rules)
	r.Tool.Driver.Rules = append(r.Tool.Driver.Rules, rule)
	return len(rules)
}

func tags(names []string) []string {
	all := []string{"security"}
	for _, name := range names {
		tag := finding.Clip(finding.Printable(name), maxName)
		if number, isCWE := strings.CutPrefix(tag, "CWE-"); isCWE {
			tag = fmt.Sprintf("external/cwe/cwe-%03s", number)
		}
		if len(all) < maxTags && !slices.Contains(all, tag) {
			all = append(all, tag)
		}
	}
	return all
}

// Hash is a short name for a text.
func Hash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:8])
}

// At puts what is about a whole file on line 1, since viewers need a line.
func At(uri string, line, endLine int) (at Location) {
	physical := &at.PhysicalLocation
	physical.ArtifactLocation.URI, physical.Region.StartLine = uri, max(line, 1)
	if line > 0 && endLine > line {
		physical.Region.EndLine = endLine
	}
	return at
}

// Message joins lines, and escapes what SARIF reads as a link or a placeholder.
func Message(lines ...string) Text {
	var out strings.Builder
	for _, line := range lines {
		if line != "" && out.Len() > 0 {
			out.WriteByte('\n')
		}
		for _, c := range []byte(finding.Printable(finding.Clip(line, maxDescription))) {
			switch c {
			case '[', ']', '\\':
				out.WriteByte('\\')
			case '{', '}':
				out.WriteByte(c)
			}
			out.WriteByte(c)
		}
	}
	return Text{out.String()}
}

// Rate gives a severity's level, and its score on GitHub's scale.
func Rate(severity finding.Severity) (Level, string) {
	switch severity {
	case finding.Critical:
		return Error, "9.5"
	case finding.High:
		return Error, "8.0"
	case finding.Medium:
		return Warning, "5.5"
	case finding.Low:
		return Note, "2.0"
	}
	return Note, "0.0"
}
