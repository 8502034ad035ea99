package report

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
)

const sarifToolName = "Proofgate"

// GitHub refuses an upload over the first two of these limits, and drops what is over the others.
const (
	sarifMaxResults     = 25_000
	sarifMaxGzipBytes   = 10_000_000
	sarifMaxSteps       = 1000
	sarifMaxTags        = 10
	sarifMaxDescription = 1024
	sarifMaxName        = 255
)

// SARIF is the report for code scanning. Refuted findings and retired proofs are
// not results, which is what closes their alerts. Over GitHub's limits, the least
// urgent results are left out, and a notification says so.
func SARIF(r *evidence.Report) ([]byte, error) { return NamedSARIF(r, "") }

// NamedSARIF is SARIF for one of several gates on the same directory, which must not close each other's alerts.
func NamedSARIF(r *evidence.Report, name string) ([]byte, error) {
	for limit := sarifMaxResults; ; {
		b := sarifBuilder{report: r, limit: limit, rules: []*sarifRule{}, ruleIndex: map[string]int{}, occurrences: map[[8]byte]int{}}
		b.addAll()
		var out bytes.Buffer
		err := streamJSON(&out, b.log(name), "      ", len(b.results), func(i int) any { return b.results[i] })
		if err != nil || limit == 0 || fitsUpload(out.Bytes()) {
			return out.Bytes(), err
		}
		limit = len(b.results) / 2
	}
}

// fitsUpload compresses at the fastest level: an uploader's result is no larger.
func fitsUpload(data []byte) bool {
	if len(data) < sarifMaxGzipBytes {
		return true
	}
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // The level is valid.
	_, err := w.Write(data)
	return cmp.Or(err, w.Close()) == nil && packed.Len() < sarifMaxGzipBytes
}

type sarifBuilder struct {
	report         *evidence.Report
	limit, omitted int
	rules          []*sarifRule
	ruleIndex      map[string]int
	results        []*sarifResult
	occurrences    map[[8]byte]int
}

// addAll puts the scans' matches ahead of the claims that nobody tried to prove.
func (b *sarifBuilder) addAll() {
	open := slices.DeleteFunc(byUrgency(b.report), func(e entry) bool { return e.Verdict == finding.Refuted || e.Retired })
	urgent := func(e entry) bool { return e.blocks || e.hasReproducer() }
	for _, e := range open {
		if urgent(e) {
			b.addFinding(e)
		}
	}
	for _, scan := range b.report.AllScans() {
		for _, match := range scan.Findings {
			b.addMatch(scan, match)
		}
	}
	for _, e := range open {
		if !urgent(e) {
			b.addFinding(e)
		}
	}
}

func (b *sarifBuilder) full() bool {
	if len(b.results) < b.limit {
		return false
	}
	b.omitted++
	return true
}

func (b *sarifBuilder) addFinding(e entry) {
	if b.full() {
		return
	}
	result := b.add(findingRule(e.Assessment), "finding\x00"+e.ID, sarifLevel(e.blocks || e.Proof.Outcome.Fires(), e.Severity))
	result.Message = sarifMessage(findingMessage(e.Assessment))
	result.Locations = []sarifLocation{b.findingLocation(e.Assessment)}
	result.CodeFlows = b.codeFlows(e.Proof.Witness)
	result.Properties = sarifProperties{e.ID, string(e.Verdict), string(e.State), string(e.Tier), string(e.Proof.Outcome), string(e.Change)}
}

func (b *sarifBuilder) addMatch(scan evidence.Scan, match evidence.ScanFinding) {
	if b.full() {
		return
	}
	description := cmp.Or(match.Description, match.Rule)
	rule := ruleFacts{
		id: "scan/" + match.Rule + "/" + string(match.Severity), title: description, family: "Static scan: " + match.Rule,
		help: "A static scan matched this code. Read it before anything runs it.", severity: match.Severity,
	}
	identity := strings.Join([]string{"scan", match.Rule, match.File, match.Match}, "\x00")
	result := b.add(rule, identity, sarifLevel(scan.Verdict == "dangerous" && match.Severity.AtLeast(finding.High), match.Severity))
	result.Message = sarifMessage([]string{description, match.Match, "The scan rates " + scan.Path + " " + scan.Verdict + "."})
	result.Locations = []sarifLocation{b.location(match.File, match.Line, 0)}
	if !inRepository(match.File) {
		result.Locations[0] = b.standIn(scan.Path)
	}
}

// add starts a result. Its fingerprint depends on no line, so that the alert survives a move.
func (b *sarifBuilder) add(rule ruleFacts, identity, level string) *sarifResult {
	index := b.rule(rule)
	result := &sarifResult{RuleID: b.rules[index].ID, RuleIndex: index, Level: level}
	hash := shortHash(identity)
	b.occurrences[hash]++
	result.PartialFingerprints.LineHash = fmt.Sprintf("%x:%d", hash, b.occurrences[hash])
	b.results = append(b.results, result)
	return result
}

func shortHash(text string) [8]byte {
	sum := sha256.Sum256([]byte(text))
	return [8]byte(sum[:8])
}

func sarifLevel(proven bool, severity finding.Severity) string {
	switch {
	case proven:
		return "error"
	case severity.AtLeast(finding.Medium):
		return "warning"
	}
	return "note"
}

func findingMessage(a *evidence.Assessment) []string {
	lines := []string{fmt.Sprintf("%s (%s): %s", a.Verdict, outcomePhrase(a), titleOf(a))}
	if a.File != "" && !inRepository(a.File) {
		lines = append(lines, "Reported at "+place(a.File, a.Line)+", outside the repository.")
	}
	if a.Proof.Outcome == finding.NotRun {
		return lines
	}
	lines = append(lines, a.Proof.Reasons...)
	if attack, ok := decisiveAttack(a.Proof); ok && a.Proof.Outcome.Fires() {
		if attack.Input != "" {
			lines = append(lines, "Attack: "+attack.Input)
		}
		lines = append(lines, "Effect: "+attack.Effect)
	}
	return append(lines, a.Proof.Next)
}

// sarifMessage escapes what SARIF reads as a link or a placeholder.
func sarifMessage(lines []string) sarifText {
	var out strings.Builder
	for _, line := range lines {
		if line != "" && out.Len() > 0 {
			out.WriteByte('\n')
		}
		for _, c := range []byte(finding.Printable(finding.Clip(line, sarifMaxDescription))) {
			switch c {
			case '[', ']', '\\':
				out.WriteByte('\\')
			case '{', '}':
				out.WriteByte(c)
			}
			out.WriteByte(c)
		}
	}
	return sarifText{out.String()}
}

func (b *sarifBuilder) location(file string, line, endLine int) sarifLocation {
	var location sarifLocation
	physical := &location.PhysicalLocation
	physical.ArtifactLocation.URI = fileURI(b.report, file)
	physical.Region.StartLine = max(line, 1)
	if line > 0 && endLine > line {
		physical.Region.EndLine = endLine
	}
	return location
}

func (b *sarifBuilder) findingLocation(a *evidence.Assessment) sarifLocation {
	if inRepository(a.File) {
		return b.location(a.File, a.Line, a.EndLine)
	}
	if a.Proof.Origin == evidence.OriginPullRequest {
		return b.standIn(a.Proof.Targets...)
	}
	return b.standIn(append(slices.Clone(a.Proof.Targets), a.Proof.Path)...)
}

// standIn places a result that has no place of its own, for which GitHub would refuse the whole file.
func (b *sarifBuilder) standIn(files ...string) sarifLocation {
	if i := slices.IndexFunc(files, inRepository); i >= 0 {
		return b.location(files[i], 1, 0)
	}
	return b.location(finding.PolicyFile, 1, 0)
}

// codeFlows follows the witness's stack inwards, through the frames that GitHub can show.
func (b *sarifBuilder) codeFlows(witness *evidence.Witness) []sarifCodeFlow {
	if witness == nil {
		return nil
	}
	var steps []sarifStep
	for _, frame := range witness.Stack {
		if frame.Owner == finding.OwnerOther || frame.Owner == finding.OwnerReproducer || !inRepository(frame.File) || len(steps) == sarifMaxSteps {
			continue
		}
		text := cmp.Or(frame.Function, frame.File)
		if len(steps) == 0 && witness.Call != "" {
			text += ": " + witness.Call
		}
		location := b.location(frame.File, frame.Line, 0)
		location.Message = sarifMessage([]string{text})
		steps = append(steps, sarifStep{location})
	}
	if len(steps) == 0 {
		return nil
	}
	slices.Reverse(steps)
	return []sarifCodeFlow{{[]sarifThreadFlow{{steps}}}}
}

func (b *sarifBuilder) log(name string) sarifLog {
	gate := b.report.Gate
	invocation := sarifInvocation{ExecutionSuccessful: gate.Result != evidence.ResultError}
	if !invocation.ExecutionSuccessful {
		lines := append([]string{Headline(b.report)}, strings.Split(gate.Error, "\n")...)
		invocation.Notifications = append(invocation.Notifications, sarifNotification{"error", sarifMessage(lines)})
	}
	for _, violation := range gate.Violations {
		if violation.FindingID == "" {
			invocation.Notifications = append(invocation.Notifications, sarifNotification{"warning", sarifMessage([]string{violation.Message})})
		}
	}
	if b.omitted > 0 {
		text := fmt.Sprintf("GitHub's limits left no room for %s; %s has them.", counted(b.omitted, "less urgent result"), finding.JSONFile)
		invocation.Notifications = append(invocation.Notifications, sarifNotification{"warning", sarifText{text}})
	}
	run := sarifRun{Invocations: []sarifInvocation{invocation}}
	run.Tool.Driver = sarifDriver{Name: sarifToolName, Version: b.report.ToolVersion, Rules: b.rules}
	run.AutomationDetails.ID = category(b.report, name)
	return sarifLog{Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0", Runs: []sarifRun{run}}
}

// category ends in a slash, since GitHub reads it up to the last one.
func category(r *evidence.Report, name string) string {
	parts := []string{"proofgate"}
	if inRepository(r.Inputs.PathPrefix) {
		parts = append(parts, fileURI(r, "."))
	}
	if name != "" {
		parts = append(parts, url.QueryEscape(name))
	}
	return strings.Join(parts, "/") + "/"
}
