package repro

import (
	"math"
	"path"
	"strings"

	"proofgate/internal/decode"
	"proofgate/internal/finding"
)

func (r *reader) readLink() {
	r.out.FindingID = readID(r.root.Get("findingId"))
	if own := r.root.Get("finding"); own.Given() {
		r.out.Finding, r.out.Function = readFinding(own), own.Get("function").Word()
	}
	match := r.root.Get("match").Keys("rule", "file", "line")
	if !match.IsMap() {
		return
	}
	r.out.Match = &Match{Rule: match.Get("rule").Word(), File: readPlace(match.Get("file")), Line: readLine(match.Get("line"))}
	if r.out.Match.Rule == "" && r.out.Match.File == "" {
		match.Fail("it names neither a rule nor a file", "give the rule and the file that the scanner reports")
	}
}

func readFinding(v decode.Value) *finding.Finding {
	if v.IsScalar() {
		v.Fail("expected a map, found "+decode.Quote(v.Text()), "to link to a finding by its id, use findingId")
	}
	v.KeysIgnoring(ignoredKeys, "id", "title", "severity", "classes", "file", "line", "endLine", "function", "tool", "rule", "description", "remediation")
	return &finding.Finding{
		ID:          readID(v.Get("id")),
		Title:       v.Get("title").Word(),
		Tool:        v.Get("tool").Word(),
		Rule:        v.Get("rule").Word(),
		Severity:    decode.Choice(v.Get("severity"), "", finding.Severities()...),
		Classes:     finding.MergeClasses(v.Get("classes").Classes()),
		File:        readPlace(v.Get("file")),
		Line:        readLine(v.Get("line")),
		EndLine:     readLine(v.Get("endLine")),
		Description: v.Get("description").Word(),
		Remediation: v.Get("remediation").Word(),
	}
}

func readID(v decode.Value) string {
	id := v.Word()
	if !v.Check(checkText("an id", id, MaxIDLength)) {
		return ""
	}
	return id
}

func readLine(v decode.Value) int { return v.Int(0, 0, math.MaxInt32) }

// readPlace reads a finding's file. It is often copied from a scanner, so its spelling is mended and not refused.
func readPlace(v decode.Value) string {
	if v.Word() == "" {
		return ""
	}
	return path.Clean(strings.ReplaceAll(v.Word(), `\`, "/"))
}
