package ingest

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"proofgate/internal/decode"
	"proofgate/internal/finding"
)

// sarifReader gathers the findings of a log's runs.
type sarifReader struct {
	file *File
	ids  namer
	// Suppressed findings get ids together with live ones, so that a suppression renumbers nothing.
	live, suppressed []*finding.Finding
	advisories       map[string]*finding.Finding
}

// run is what a result can refer to.
type run struct {
	tree        *Checkout
	tool        sarifTool
	taxonomies  []component
	artifacts   []struct{ Location artifactLocation }
	bases       looseMap[artifactLocation]
	invocations []invocation
	flowSteps   []flowStep
	paths       map[artifactLocation]string
	// ruleClasses remembers what the names of rules with no class imply.
	ruleClasses map[string][]string
}

func readSARIF(log decode.Value, tree *Checkout, file *File) {
	file.Format = SARIF
	if version := log.Get("version"); version.Given() && !strings.HasPrefix(version.Word(), "2.1") {
		version.Fail("SARIF "+decode.Quote(version.Word())+" is not read", "have the scanner write SARIF 2.1.0")
	}
	runs := log.Get("runs").Items()
	if len(runs) == 0 {
		file.Gaps = []Gap{{Text: "the file holds no run, so no analysis is known to have happened"}}
	}
	reader := sarifReader{file: file, advisories: map[string]*finding.Finding{}}
	for _, v := range runs {
		reader.readRun(v, tree)
	}
	reader.ids.assign()
	file.Findings, file.Suppressed = values(reader.live), values(reader.suppressed)
}

func values(pointers []*finding.Finding) []finding.Finding {
	findings := make([]finding.Finding, len(pointers))
	for i, pointer := range pointers {
		findings[i] = *pointer
	}
	return findings
}

func (s *sarifReader) readRun(v decode.Value, tree *Checkout) {
	if !v.IsMap() {
		v.Fail("a run must be an object", "have the scanner write SARIF 2.1.0")
	}
	r := run{tree: tree, paths: map[artifactLocation]string{}, ruleClasses: map[string][]string{}}
	v.Get("tool").Unmarshal(&r.tool)
	v.Get("taxonomies").Unmarshal(&r.taxonomies)
	v.Get("artifacts").Unmarshal(&r.artifacts)
	v.Get("originalUriBaseIds").Unmarshal(&r.bases)
	v.Get("threadFlowLocations").Unmarshal(&r.flowSteps)
	v.Get("invocations").Unmarshal(&r.invocations)
	r.overrideLevels()
	r.account(v, s.file)
	s.file.Tools = append(s.file.Tools, r.name())
	for res := range decode.UnmarshalEach[result](withinLimit(v.Get("results"), len(s.live)+len(s.suppressed))) {
		switch {
		case res.BaselineState.is("absent"):
			s.file.Absent++
		case res.Kind.is("pass"), res.Kind.is("notApplicable"), res.Kind.is("informational"):
			s.file.Passed++
		default:
			s.add(&r, res)
		}
	}
}

func (s *sarifReader) add(r *run, res *result) {
	f, content, column := r.finding(res)
	if r.isFailure(f.Rule, f.Title) {
		gap := Gap{Text: r.name() + " could not read the file: " + f.Title}
		if !f.Unplaced {
			gap.File = f.File
		}
		s.file.Gaps = append(s.file.Gaps, gap)
		return
	}
	if isAdvisory(f.Rule) {
		// OSV-Scanner writes the same result for each name that an advisory has.
		key := fmt.Sprintf("%q %q %d %q %q %v", f.Rule, f.File, f.Line, f.Title, f.Description, res.suppressed())
		if first := s.advisories[key]; first != nil {
			absorb(first, *f)
			return
		}
		s.advisories[key] = f
	}
	s.ids.add(f, content, column)
	if res.suppressed() {
		s.suppressed = append(s.suppressed, f)
	} else {
		s.live = append(s.live, f)
	}
}

func (res *result) suppressed() bool {
	for _, suppression := range res.Suppressions {
		// Drafts of the standard called the status "state".
		if status := cmp.Or(suppression.Status, suppression.State); status == "" || status.is("accepted") {
			return true
		}
	}
	return false
}

// finding also gives what its id is made from.
func (r *run) finding(res *result) (f *finding.Finding, content string, column int) {
	owner, rule := r.rule(res)
	text := messageText(res.Message, rule.MessageStrings, owner.GlobalMessageStrings)
	f = &finding.Finding{
		Tool:     string(r.tool.Driver.Name),
		Rule:     string(cmp.Or(res.RuleID, res.Rule.ID, rule.ID)),
		Severity: severityOf(res, rule),
		Classes:  r.classes(res, rule),
	}
	var primary location
	if len(res.Locations) > 0 {
		primary = res.Locations[0]
	}
	region := primary.PhysicalLocation.Region
	if r.path(primary.PhysicalLocation.ArtifactLocation) == "" {
		primary.PhysicalLocation.ArtifactLocation = res.AnalysisTarget
	}
	name, placed := r.locate(primary)
	f.File, f.Unplaced = name, !placed
	f.Classes = r.withRuleClass(f.Classes, f.Rule, text)
	f.Line, f.EndLine = lineSpan(int(region.StartLine.value), int(region.EndLine.value))
	r.addRelated(f, res)

	f.Title = headline(cmp.Or(text, string(rule.ShortDescription.Text), string(rule.Name), f.Rule, "Result without a message"))
	// A dependency's advisory has a dummy place. The message's first line names the package.
	content = withoutDigits(f.Title)
	if isAdvisory(f.Rule) {
		f.Title = cmp.Or(headline(string(rule.ShortDescription.Text)), f.Title)
	} else {
		content = cmp.Or(r.sourceText(f, res, primary.snippet().text), content)
	}
	if text != f.Title {
		f.Description = text
	}
	if len(res.Fixes) > 0 {
		f.Remediation = finding.Clip(string(res.Fixes[0].Description.Text), maxTextBytes)
	}
	if f.Remediation == "" && rule.HelpURI != "" {
		f.Remediation = finding.Clip("See "+string(rule.HelpURI), maxTextBytes)
	}
	return f, content, int(region.StartColumn.value)
}

// sourceText is the code that a finding is about, or a hash of it. The scanner's own copy comes first:
// it still holds after the file was mended.
func (r *run) sourceText(f *finding.Finding, res *result, copied string) string {
	if copied != "" {
		return copied
	}
	fingerprint, _ := property(res.PartialFingerprints, "primaryLocationLineHash").(string)
	hash, _, _ := strings.Cut(fingerprint, ":")
	return cmp.Or(r.tree.line(f.File, f.Line), hash)
}

func isAdvisory(rule string) bool {
	database, _, _ := strings.Cut(rule, "-")
	return slices.Contains([]string{"CVE", "GHSA", "GO", "OSV", "PYSEC", "RUSTSEC", "SNYK", "ALAS", "ALAS2", "ELSA", "DSA", "DLA", "RHSA", "USN", "MAL"}, database)
}

func messageText(m message, templates ...map[string]message) string {
	text := string(cmp.Or(m.Text, m.Markdown))
	for _, byID := range templates {
		text = cmp.Or(text, string(byID[string(m.ID)].Text))
	}
	// Some scanners do not double their braces, which a single one gives away.
	if len(m.Arguments) > 0 || m.Text == "" || bracesAreDoubled(text) {
		text = fillArguments(text, m.Arguments)
	}
	return withoutLinks(finding.Clip(strings.TrimSpace(text), maxTextBytes))
}

func severityOf(res *result, rule *descriptor) finding.Severity {
	for _, bag := range []any{res.Properties, rule.Properties} {
		if severity, usable := securitySeverity(property(bag, "security-severity")); usable {
			return severity
		}
	}
	fallback := cmp.Or(rule.DefaultConfiguration.Level, "warning")
	if res.Kind.is("review") || res.Kind.is("open") {
		fallback = "none" // The rule's level is for the kind "fail" alone.
	}
	switch level := cmp.Or(res.Level, fallback); {
	case level.is("error"):
		return finding.High
	case level.is("warning"):
		return finding.Medium
	default:
		// Some scanners write their own severity as the level.
		severity, _ := severityOfWord(string(level))
		return finding.Higher(finding.Low, severity)
	}
}

func securitySeverity(value any) (finding.Severity, bool) {
	score, _ := value.(float64)
	if text, isText := value.(string); isText {
		var err error
		if score, err = strconv.ParseFloat(strings.TrimSpace(text), 64); err != nil {
			return severityOfWord(text)
		}
	}
	switch {
	case score >= 9:
		return finding.Critical, true
	case score >= 7:
		return finding.High, true
	case score >= 4:
		return finding.Medium, true
	}
	return finding.Low, score > 0
}
