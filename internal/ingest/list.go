package ingest

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"proofgate/internal/decode"
	"proofgate/internal/finding"
)

// readList reads the three formats that are a list under "findings". They differ only in the names of keys.
func readList(document decode.Value, tree *Checkout, file *File) {
	file.Format = Native
	list := document.Get("findings")
	if !list.Given() {
		file.Gaps = []Gap{{Text: "findings is null, so the analysis may not have run (a clean one writes [])"}}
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
	accountForList(document, tree, file)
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

func readItem(item decode.Value, format string, tree *Checkout) finding.Finding {
	word := func(key string) string { return item.Find(key).Word() }
	f := finding.Finding{
		ID:          cmp.Or(word("stableId"), word("id")),
		Title:       headline(cmp.Or(word("title"), word("vuln"), word("consequence"), word("trigger_condition"), word("description"))),
		Tool:        optionalWord(item.Get("tool")),
		Rule:        cmp.Or(optionalWord(item.Get("rule")), optionalWord(item.Get("ruleId"))),
		Severity:    readSeverity(item.Find("severity")),
		Classes:     readClasses(item),
		Description: finding.Clip(cmp.Or(word("description"), describe(word("trigger_condition"), word("consequence"))), maxTextBytes),
		Remediation: finding.Clip(cmp.Or(optionalWord(item.Get("remediation")), optionalWord(item.Get("recommendation"))), maxTextBytes),
	}
	f.Classes = withRuleClass(f.Classes, f.Rule, optionalWord(item.Find("category")))
	f.Line, f.EndLine = readLines(item)
	written := cmp.Or(word("file"), optionalWord(item.Find("filePath")), optionalWord(item.Find("filename")))
	name, placed := tree.locate(tree.resolve(written), snippet{optionalWord(item.Find("snippet")), f.Line, f.EndLine})
	f.File, f.Unplaced = name, !placed
	if _, line := cutLine(written); f.Line == 0 && placed && !strings.HasSuffix(written, path.Base(name)) {
		f.Line = line
	}
	tier := strings.ToLower(optionalWord(item.Get("proofTier")))
	f.Corroborated = tier == string(finding.TaintProven) || tier == string(finding.ExecutionProven)
	if f.ID == "" && f.Title == "" && f.File == "" && f.Rule == "" {
		item.Fail("this is not a finding", "write a map with id, title, severity, classes, file and line")
	}
	checkKeys(item, format)
	if format == Native {
		checkID(item, f.ID)
	} else {
		f.Tool = cmp.Or(f.Tool, format)
	}
	if utf8.RuneCountInString(f.ID) > maxIDBytes {
		f.ID = withSuffix(f.ID, shortHash(f.ID))
	}
	f.Title = cmp.Or(f.Title, f.Rule, f.ID, "Finding in "+f.File)
	return f
}

func checkID(item decode.Value, id string) {
	if utf8.RuneCountInString(id) > maxIDBytes {
		item.Get("id").Fail(fmt.Sprintf("an id may have at most %d characters", maxIDBytes), "shorten it")
	}
}

// checkKeys lets a file carry keys of its own, but not a misspelling that would lose what the gate goes by.
func checkKeys(item decode.Value, format string) {
	if !item.IsMap() {
		return
	}
	for _, wanted := range []string{"severity", "classes", "file", "cwe"} {
		if item.Find(wanted).Present() {
			continue
		}
		for key, value := range item.Members() {
			if !decode.IsMisspelling(key, wanted) || isClassKey(key) {
				continue
			}
			// "cve" is a key of its own, and so may be another tool's "files", unless it holds a CWE.
			if format == Native && wanted != "cwe" || finding.ClassesIn(fmt.Sprint(value.Plain())) != nil {
				value.Fail("unknown key", "did you mean "+wanted+"?")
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

func isClassKey(key string) bool { return isOneOf(key, "classes", "class") || isCWEKey(key) }

func isCWEKey(key string) bool { return isOneOf(key, "cwe", "cwes", "cweId", "cweIds") }

func isOneOf(key string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return decode.SameWord(key, word) })
}

// readClasses also takes the CWEs among a finding's tags, and in a map of its own such as "metadata".
func readClasses(item decode.Value) []string {
	var classes []string
	if !item.IsMap() {
		return finding.MergeClasses()
	}
	for key, value := range item.Members() {
		switch {
		case isClassKey(key) && (value.IsMap() || value.IsList() && slices.ContainsFunc(value.Items(), decode.Value.IsMap)):
			for _, entry := range value.OneOrMore() {
				classes = append(classes, entry.Find("id").Require("write the class as text, such as CWE-78").Classes()...)
			}
		case isClassKey(key):
			// Advisories write "N/A" or "NVD-CWE-noinfo" for none.
			classes = append(classes, slices.DeleteFunc(value.Classes(), func(class string) bool {
				return isCWEKey(key) && (strings.EqualFold(class, "N/A") || strings.HasPrefix(strings.ToUpper(class), "NVD-CWE-"))
			})...)
		case strings.Contains(strings.ToLower(key), "cwe"): // as in cwe_number, or Bandit's issue_cwe
			for _, entry := range value.OneOrMore() {
				classes = append(classes, finding.ClassesIn("CWE-"+optionalWord(entry)+optionalWord(entry.Find("id")))...)
			}
		case isOneOf(key, "tags", "labels", "type", "category", "categories", "weakness", "weaknesses", "classification",
			"identifiers", "title", "rule", "ruleId"):
			classes = append(classes, finding.ClassesIn(fmt.Sprint(value.Plain()))...)
		case value.IsMap():
			classes = append(classes, classesOfProperties(value.Plain())...)
		}
	}
	return finding.MergeClasses(classes[:min(len(classes), 4000)])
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
	return lineSpan(item.Find("line").Int(0, -1, math.MaxInt32), item.Find("endLine").Int(0, -1, math.MaxInt32))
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
