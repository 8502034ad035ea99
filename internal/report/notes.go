package report

import (
	"fmt"
	"slices"
	"strings"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/policy"
)

// This file words what concerns the whole run, for every format.

// violationText names the violation's subject, unless its message does.
func violationText(v evidence.Violation) string { return about(v.FindingID, v.Message) }

func about(id, message string) string {
	if strings.Contains(message, id) {
		return message
	}
	return id + ": " + message
}

func warningLines(r *evidence.Report) []string {
	var lines []string
	if r.Inputs.Policy.HeadDiffers {
		lines = append(lines, "The head's policy differs from the base's, and was not used: it applies once it is merged.")
	}
	for _, warning := range r.Gate.Warnings {
		lines = append(lines, about(warning.FindingID, warning.Message))
	}
	return lines
}

func waiverLines(r *evidence.Report) []string {
	var lines []string
	for _, w := range r.Gate.Waivers {
		terms := w.Status + ", expires " + w.Expires
		if w.Status == policy.WaiverExpired {
			terms = "expired after " + w.Expires
		}
		if w.Introduced {
			terms += ", covers a new bug"
		}
		lines = append(lines, fmt.Sprintf("%s (%s): %s", w.ID, terms, w.Reason))
	}
	return lines
}

// scanLines gives each scan a line, and its worst matches one each.
func scanLines(r *evidence.Report, matches int) []string {
	var lines []string
	for _, scan := range r.Scans {
		lines = append(lines, fmt.Sprintf("%s is rated %s (%s profile, %s)", scan.Path, scan.Verdict, scan.Profile, counted(len(scan.Findings), "match")))
		worst := slices.Clone(scan.Findings)
		slices.SortStableFunc(worst, func(a, b evidence.ScanFinding) int { return b.Severity.Rank() - a.Severity.Rank() })
		for _, match := range worst[:min(len(worst), matches)] {
			lines = append(lines, fmt.Sprintf("%s (%s, %s): %s", place(match.File, match.Line), match.Severity, match.Rule, match.Description))
		}
		if len(worst) > matches {
			lines = append(lines, fmt.Sprintf("%s: %s in %s", scan.Path, counted(len(worst)-matches, "more match"), finding.JSONFile))
		}
	}
	return lines
}

func auditLines(r *evidence.Report) []string {
	if r.Audit == nil {
		return nil
	}
	standing := "does not qualify"
	if r.Audit.Qualified {
		standing = "qualifies"
	}
	lines := []string{fmt.Sprintf("The agent's trajectory %s (%s). The receipt is %s.", standing, r.Audit.Classification, finding.ReceiptFile)}
	for _, blocker := range r.Audit.Blockers {
		lines = append(lines, "Blocker: "+blocker)
	}
	return lines
}

// note is a titled list about the whole run.
type note struct {
	Title string   `json:"title"`
	Lines []string `json:"lines"`
	// Code follows the lines, in fixed width.
	Code []string `json:"code,omitempty"`
}

// notes is what follows the findings and the violations in every format.
func notes(r *evidence.Report) []note {
	const matchesPerScan = 10
	return slices.DeleteFunc(append(appNotes(r), []note{
		{Title: "Warnings", Lines: warningLines(r)},
		{Title: "Scans", Lines: scanLines(r, matchesPerScan)},
		{Title: "Audit", Lines: auditLines(r)},
		{Title: "Waivers", Lines: waiverLines(r)},
		{Title: "Read", Lines: readLines(r)},
		{Title: "Not checked", Lines: r.NotChecked},
	}...), func(n note) bool { return len(n.Lines) == 0 })
}

// appNotes say how each application was started for the search, or why it was not.
func appNotes(r *evidence.Report) (all []note) {
	const logLines = 15
	linesOf := func(text string) []string { return strings.Split(expandTabs(strings.Trim(text, "\n")), "\n") }
	for _, app := range r.Apps {
		subject := strings.TrimSuffix("The application in "+app.Dir, " in ")
		n := note{Title: "Application"}
		if app.Error == "" {
			n.Lines = []string{fmt.Sprintf("%s got %s on %s.", subject, counted(app.Requests, "request"), counted(app.Routes, "route"))}
		} else if !gateSays(r, app.Error) {
			n.Lines = linesOf(strings.TrimPrefix(app.Dir+": "+app.Error, ": "))
		}
		if app.Log != "" {
			log := linesOf(app.Log)
			n.Lines, n.Code = append(n.Lines, subject+" last printed:"), log[max(0, len(log)-logLines):]
			all, n = append(all, n), note{Title: "Its app: block"}
		}
		if app.Block != "" && (app.Error == "" || app.Routes > 0) {
			n.Lines = append(n.Lines, "Some of this was worked out. To keep or change it, add these keys to the policy:")
			n.Code = linesOf(app.Block)
		} else if app.Block != "" {
			n.Lines, n.Code = append(n.Lines, "Fill this block in, and put it in the policy:"), linesOf(app.Block)
		}
		all = append(all, n)
	}
	return all
}

func gateSays(r *evidence.Report, text string) bool {
	return slices.ContainsFunc(r.Gate.Warnings, func(w evidence.Warning) bool { return strings.Contains(w.Message, text) }) ||
		slices.ContainsFunc(r.Gate.Violations, func(v evidence.Violation) bool { return strings.Contains(v.Message, text) })
}

// readLines lists the inputs, so that a reader can see one that is missing or holds less than it should.
func readLines(r *evidence.Report) (lines []string) {
	if r.Gate.Result == evidence.ResultError {
		return nil
	}
	if phrase := policyPhrase(r.Inputs.Policy); phrase != "" {
		lines = append(lines, phrase)
	}
	for _, file := range r.Inputs.Files {
		line := file.Path + ": " + counted(file.Active, "finding")
		if file.Incomplete {
			line += ", from a scan with gaps"
		}
		lines = append(lines, line)
	}
	for _, folder := range r.Inputs.Proofs {
		lines = append(lines, folder.Path+": "+counted(folder.Count, "reproducer"))
	}
	return lines
}

func policyPhrase(source evidence.PolicySource) string {
	switch source.From {
	case "":
		return ""
	case "defaults":
		return "no policy file, so the defaults"
	case "base":
		return source.Path + ": the policy, as the base has it"
	}
	return source.Path + ": the policy"
}

// provenance says which code was judged, and by which version.
func provenance(r *evidence.Report) string {
	const shortCommit = 12
	short := func(revision string) string {
		if strings.Trim(revision, "0123456789abcdef") == "" {
			return revision[:min(len(revision), shortCommit)]
		}
		return revision
	}
	var parts []string
	if r.Revision != "" {
		parts = append(parts, "head "+short(r.Revision))
	}
	if r.BaseRevision != "" {
		parts = append(parts, "base "+short(r.BaseRevision))
	}
	return strings.Join(append(parts, strings.TrimSpace("Proofgate "+r.ToolVersion)), ", ")
}
