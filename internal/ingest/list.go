package ingest

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"proofgate/internal/decode"
	"proofgate/internal/finding"
)

// readList reads the three formats that are a list under "findings". They differ only in the names of keys.
func readList(document decode.Value, tree *checkout, file *File) {
	file.Format = Native
	list := document.Get("findings")
	if !list.Given() {
		file.Failures = []string{"findings is null, so the analysis may not have run (a clean one writes [])"}
	}
	var ids namer
	items := withinLimit(list, 0)
	file.Findings = make([]finding.Finding, len(items))
	for i, item := range items {
		format := formatOf(item)
		if format != Native {
			file.Format = format
		}
		f := &file.Findings[i]
		if *f = readItem(item, format, tree); item.Err() != nil {
			return
		}
		if f.ID == "" {
			ids.add(f, cmp.Or(tree.line(f.File, f.Line), withoutDigits(f.Title)), 0)
		}
	}
	ids.assign()
}

func formatOf(item decode.Value) string {
	has := func(key string) bool { return item.Get(key).Present() }
	switch {
	case has("stableId"), has("vuln"):
		return AgenticSecurity
	case has("line_range"), has("trigger_condition"), has("consequence"):
		return Hermaguard
	}
	return Native
}

func readItem(item decode.Value, format string, tree *checkout) finding.Finding {
	word := func(key string) string { return item.Get(key).Word() }
	f := finding.Finding{
		ID:          cmp.Or(word("stableId"), word("id")),
		Title:       headline(cmp.Or(word("title"), word("vuln"), word("consequence"), word("trigger_condition"), word("description"))),
		Tool:        optionalWord(item.Get("tool")),
		Rule:        cmp.Or(optionalWord(item.Get("rule")), optionalWord(item.Get("ruleId"))),
		Severity:    readSeverity(item.Get("severity")),
		Classes:     readClasses(item),
		File:        tree.resolve(word("file")),
		Description: finding.Clip(cmp.Or(word("description"), describe(word("trigger_condition"), word("consequence"))), maxTextBytes),
		Remediation: finding.Clip(cmp.Or(optionalWord(item.Get("remediation")), optionalWord(item.Get("recommendation"))), maxTextBytes),
	}
	f.Line, f.EndLine = readLines(item)
	tier := strings.ToLower(optionalWord(item.Get("proofTier")))
	f.Corroborated = tier == string(finding.TaintProven) || tier == string(finding.ExecutionProven)
	if f.ID == "" && f.Title == "" && f.File == "" && f.Rule == "" {
		item.Fail("this is not a finding", "write a map with id, title, severity, classes, file and line")
	}
	if format == Native {
		checkNative(item, f.ID)
	} else {
		f.Tool = cmp.Or(f.Tool, format)
	}
	if utf8.RuneCountInString(f.ID) > maxIDBytes {
		f.ID = withSuffix(f.ID, shortHash(f.ID))
	}
	f.Title = cmp.Or(f.Title, f.Rule, f.ID, "Finding in "+f.File)
	return f
}

// checkNative lets a file carry keys of its own, but not a misspelling that would lose what the gate goes by.
func checkNative(item decode.Value, id string) {
	if utf8.RuneCountInString(id) > maxIDBytes {
		item.Get("id").Fail(fmt.Sprintf("an id may have at most %d characters", maxIDBytes), "shorten it")
	}
	for _, wanted := range []string{"severity", "classes", "file"} {
		if item.Get(wanted).Present() {
			continue
		}
		for key, member := range item.Members() {
			if decode.IsMisspelling(key, wanted) {
				member.Fail("unknown key", "did you mean "+wanted+"?")
			}
		}
	}
}

// optionalWord reads a key that some tools use for a map, and that the gate can do without.
func optionalWord(v decode.Value) string {
	if !v.IsScalar() {
		return ""
	}
	return v.Word()
}

func describe(trigger, consequence string) string {
	var parts []string
	if trigger != "" {
		parts = append(parts, "Trigger: "+trigger)
	}
	if consequence != "" {
		parts = append(parts, "Consequence: "+consequence)
	}
	return strings.Join(parts, "\n")
}

// readSeverity takes a missing severity as high, which blocks under the default policy.
func readSeverity(v decode.Value) finding.Severity {
	if v.Word() == "" {
		return finding.High
	}
	if severity, ok := severityOfWord(v.Word()); ok {
		return severity
	}
	return decode.Choice(v, finding.High, finding.Severities()...)
}

func readClasses(item decode.Value) []string {
	// Advisories write "N/A" or "NVD-CWE-noinfo" for none.
	cwes := slices.DeleteFunc(append(item.Get("cwe").Classes(), item.Get("cwes").Classes()...), func(class string) bool {
		return strings.EqualFold(class, "N/A") || strings.HasPrefix(strings.ToUpper(class), "NVD-CWE-")
	})
	return finding.MergeClasses(item.Get("classes").Classes(), item.Get("class").Classes(), cwes)
}

func readLines(item decode.Value) (first, last int) {
	if span := item.Get("line_range"); span.Given() {
		var numbers []int
		for _, part := range span.OneOrMore() {
			for digits := range strings.FieldsFuncSeq(part.Text(), func(r rune) bool { return !isDigit(r) }) {
				if number, err := strconv.ParseInt(digits, 10, 32); err == nil {
					numbers = append(numbers, int(number))
				}
			}
		}
		if numbers != nil {
			return lineSpan(slices.Min(numbers), slices.Max(numbers))
		}
	}
	return lineSpan(item.Get("line").Int(0, -1, math.MaxInt32), item.Get("endLine").Int(0, -1, math.MaxInt32))
}

// lineSpan drops the lines 0 and -1, which mean none, and an end that says nothing.
func lineSpan(first, last int) (int, int) {
	switch {
	case first < 1:
		return 0, 0
	case last <= first:
		return first, 0
	}
	return first, last
}
