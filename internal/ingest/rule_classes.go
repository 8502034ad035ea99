package ingest

import (
	"slices"
	"strings"

	"proofgate/internal/finding"
)

// knownRules gives the class of rules whose scanners write none: ESLint's and its plugins', Ruff's copies of
// Bandit's, and gosec's as golangci-lint relays them. A word stands for any rule that has it in its name.
var knownRules = []struct{ cwe, ids, words string }{
	{"78", "S602 S603 S604 S605 S606 S607 S609 G204 G702", "child-process command-injection shell-injection os-command"},
	{"95", "S102 S307 no-new-func", "eval code-injection"},
	{"89", "S608 S610 S611 G201 G202 G701", "sql-injection sqli sql-queries"},
	{"22", "S202 G304 G305 G703", "non-literal-fs-filename path-traversal directory-traversal path-injection zip-slip"},
	{"918", "S310 G107 G704", "ssrf server-side-request-forgery"},
	{"502", "S301 S302 S506", "deserialization deserialisation"},
	{"1333", "", "non-literal-regexp unsafe-regex redos slow-regex super-linear-backtracking"},
	{"1321", "", "detect-object-injection prototype-pollution"},
	{"1336", "", "ssti template-injection"},
	{"79", "S308 S701 S702 S703 S704 G203 G705", "xss cross-site-scripting no-unsanitized no-danger no-v-html mustache-escape"},
	{"611", "S313 S314 S315 S316 S317 S318 S319 S320", "xxe"},
	{"601", "", "open-redirect"},
	{"829", "", "non-literal-require"},
	{"352", "", "csrf"},
	{"208", "", "timing-attacks"},
	{"338", "S311 G404", "pseudorandombytes"},
	{"327", "S303 S304 S305 S324 G401", ""},
	{"259", "S105 S106 S107 G101", "hardcoded-password"},
	{"362", "", "race-condition data-race"},
	{"416", "", "use-after-free"},
}

// withRuleClass gives a finding that has no CWE the one that a name implies.
func withRuleClass(classes []string, names ...string) []string {
	if slices.ContainsFunc(classes, func(class string) bool { return strings.HasPrefix(class, "CWE-") }) {
		return classes
	}
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return name == "" }) {
		words := "-" + strings.NewReplacer("_", "-", "/", "-", ".", "-", " ", "-").Replace(strings.ToLower(name)) + "-"
		hasWord := func(word string) bool { return strings.Contains(words, "-"+word+"-") }
		for _, known := range knownRules {
			if slices.Contains(strings.Fields(known.ids), name) || slices.ContainsFunc(strings.Fields(known.words), hasWord) {
				return finding.MergeClasses(classes, []string{"CWE-" + known.cwe})
			}
		}
	}
	return classes
}
