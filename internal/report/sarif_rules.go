package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
)

// ruleFacts is what a result says about its rule.
type ruleFacts struct {
	// family stands in for title once the rule's results differ in theirs.
	id, title, family, help string
	severity                finding.Severity
	classes                 []string
}

// findingRule has the severity in its id, since GitHub reads severity from the rule alone.
func findingRule(a *evidence.Assessment) ruleFacts {
	rule := ruleFacts{id: "finding/" + a.ID, title: titleOf(a), family: a.ID, severity: a.Severity, classes: a.Classes}
	rule.help = "VERIFIED: a reproducer showed the bug in a sandbox. UNVERIFIED: nothing has settled it yet. For the evidence, run: proofgate show ID"
	if a.Rule != "" {
		rule.id, rule.family = cmp.Or(a.Tool, "rule")+"/"+a.Rule, strings.TrimSpace(a.Tool+" "+a.Rule)
	}
	rule.id += "/" + string(a.Severity)
	return rule
}

func (b *sarifBuilder) rule(facts ruleFacts) int {
	describe := func(text string) sarifText {
		return sarifText{finding.Clip(cmp.Or(finding.Printable(text), "Finding"), sarifMaxDescription)}
	}
	title := describe(facts.title)
	if index, known := b.ruleIndex[facts.id]; known {
		if rule := b.rules[index]; rule.ShortDescription != title {
			rule.ShortDescription = describe(facts.family)
			rule.FullDescription = rule.ShortDescription
		}
		return b.ruleIndex[facts.id]
	}
	rule := &sarifRule{ID: finding.Printable(facts.id), ShortDescription: title, FullDescription: title, Help: sarifText{facts.help}}
	if rule.ID != facts.id || len(rule.ID) > sarifMaxName {
		suffix := fmt.Sprintf("/%x", shortHash(facts.id))
		rule.ID = finding.Clip(rule.ID, sarifMaxName-len(suffix)) + suffix
	}
	rule.Properties.Tags, rule.Properties.SecuritySeverity = sarifTags(facts.classes), securitySeverity(facts.severity)
	b.ruleIndex[facts.id] = len(b.rules)
	b.rules = append(b.rules, rule)
	return len(b.rules) - 1
}

func sarifTags(classes []string) []string {
	tags := []string{"security"}
	for _, class := range classes {
		tag := finding.Clip(finding.Printable(class), sarifMaxName)
		if number, isCWE := strings.CutPrefix(tag, "CWE-"); isCWE {
			tag = fmt.Sprintf("external/cwe/cwe-%03s", number)
		}
		if len(tags) < sarifMaxTags && !slices.Contains(tags, tag) {
			tags = append(tags, tag)
		}
	}
	return tags
}

func securitySeverity(severity finding.Severity) string {
	switch severity {
	case finding.Critical:
		return "9.5"
	case finding.High:
		return "8.0"
	case finding.Medium:
		return "5.5"
	case finding.Low:
		return "2.0"
	}
	return "0.0"
}
