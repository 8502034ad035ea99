package ingest

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"proofgate/internal/finding"
)

// rule finds a result's rule and the component that has it. A rule that the tool does not list is an empty one.
func (r *run) rule(res *result) (*component, *descriptor) {
	owner := cmp.Or(findComponent(r.tool.Extensions, res.Rule), &r.tool.Driver)
	id := string(cmp.Or(res.RuleID, res.Rule.ID))
	indexed := cmp.Or(at(owner.Rules, res.Rule.Index), at(owner.Rules, res.RuleIndex))
	// Logs that were joined carelessly have indexes that point at another rule.
	if indexed != nil && (id == "" || id == string(indexed.ID)) {
		return owner, indexed
	}
	// "RULE/sub" is a narrower case of RULE.
	parent, _, _ := strings.Cut(id, "/")
	for _, key := range []string{cmp.Or(id, string(res.Rule.GUID)), parent} {
		if rule := cmp.Or(owner.ruleNamed(key), r.tool.Driver.ruleNamed(key)); rule != nil {
			return owner, rule
		}
		for i := range r.tool.Extensions {
			if rule := r.tool.Extensions[i].ruleNamed(key); rule != nil {
				return &r.tool.Extensions[i], rule
			}
		}
	}
	if indexed == nil {
		indexed = &descriptor{}
	}
	return owner, indexed
}

// overrideLevels gives rules the levels that the scan was configured with.
func (r *run) overrideLevels() {
	for _, invoked := range r.invocations {
		for _, override := range invoked.RuleConfigurationOverrides {
			_, rule := r.rule(&result{Rule: override.Descriptor})
			rule.DefaultConfiguration.Level = cmp.Or(override.Configuration.Level, rule.DefaultConfiguration.Level)
		}
	}
}

func findComponent(components []component, ref reference) *component {
	wanted := ref.ToolComponent
	if indexed := at(components, wanted.Index); indexed != nil {
		return indexed
	}
	for i := range components {
		if c := &components[i]; wanted.GUID != "" && c.GUID.is(string(wanted.GUID)) || wanted.Name != "" && c.Name == wanted.Name {
			return c
		}
	}
	return nil
}

func (c *component) ruleNamed(key string) *descriptor {
	if c.rulesByID == nil {
		c.rulesByID = make(map[string]*descriptor, len(c.Rules))
		for i := len(c.Rules) - 1; i >= 0; i-- {
			c.rulesByID[string(c.Rules[i].GUID)] = &c.Rules[i]
			c.rulesByID[string(c.Rules[i].ID)] = &c.Rules[i]
		}
		delete(c.rulesByID, "")
	}
	return c.rulesByID[key]
}

// classes collects a result's classes from every place where some scanner puts them.
func (r *run) classes(res *result, rule *descriptor) []string {
	if rule.classes == nil {
		found := slices.Concat(classesOfProperties(rule.Properties), finding.ClassesIn(string(rule.ID)))
		for _, relationship := range rule.Relationships {
			if !slices.Contains(relationship.Kinds, "disjoint") {
				found = append(found, r.classesOfTaxon(relationship.Target)...)
			}
		}
		rule.classes = mergeClasses(found)
	}
	found := slices.Concat(rule.classes, classesOfProperties(res.Properties))
	if rule.ID == "" {
		found = append(found, finding.ClassesIn(string(res.RuleID))...)
	}
	for _, taxon := range res.Taxa {
		found = append(found, r.classesOfTaxon(taxon)...)
	}
	return mergeClasses(found)
}

func (r *run) withRuleClass(classes []string, rule, text string) []string {
	if len(classes) > 0 {
		return classes
	}
	if rule == "gosec" {
		rule, _, _ = strings.Cut(text, ":") // golangci-lint names the linter, and starts the message with the rule.
	}
	if r.ruleClasses[rule] == nil {
		r.ruleClasses[rule] = withRuleClass(classes, rule)
	}
	return slices.Clone(r.ruleClasses[rule])
}

// mergeClasses stops far above real use, because removing repeats takes quadratic time.
func mergeClasses(found []string) []string {
	const maxClasses = 256
	return finding.MergeClasses(found[:min(len(found), maxClasses)])
}

func (r *run) classesOfTaxon(ref reference) []string {
	id, taxonomyName := ref.ID, ref.ToolComponent.Name
	if taxonomy := findComponent(r.taxonomies, ref); taxonomy != nil {
		taxonomyName = cmp.Or(taxonomyName, taxonomy.Name)
		if taxon := at(taxonomy.Taxa, ref.Index); taxon != nil {
			id = cmp.Or(id, taxon.ID)
		}
	}
	// A bare number is a CWE only in the taxonomy of that name.
	if taxonomyName.is("CWE") {
		return finding.ClassesIn("CWE-" + string(id))
	}
	return finding.ClassesIn(string(id))
}

func classesOfProperties(bag any) []string {
	members, _ := bag.(map[string]any)
	var found []string
	for _, key := range slices.Sorted(maps.Keys(members)) {
		prefix := ""
		if lower := strings.ToLower(key); slices.Contains([]string{"cwe", "cwes", "cweid", "cweids", "cwe_id", "cwe_ids", "cwe-id"}, lower) {
			prefix = "CWE-"
		} else if lower != "tags" && lower != "classes" {
			continue
		}
		items, isList := members[key].([]any)
		if !isList {
			items = []any{members[key]}
		}
		for _, item := range items {
			switch item := item.(type) {
			case string:
				found = append(found, finding.ClassesIn(prefix+item)...)
			case float64:
				found = append(found, finding.ClassesIn(prefix+strconv.FormatFloat(item, 'f', -1, 64))...)
			}
		}
	}
	return found
}
