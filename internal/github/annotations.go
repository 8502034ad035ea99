package github

import (
	"cmp"
	"fmt"
	"io/fs"
	"math"
	"path"
	"slices"
	"strings"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/report"
)

// The levels of an annotation, as the API spells them.
const (
	levelFailure = "failure"
	levelWarning = "warning"
	levelNotice  = "notice"
)

const (
	maxTitleBytes   = 255
	maxLineBytes    = 2000
	maxMessageBytes = 16_000
	maxPathBytes    = 4096
)

// annotation is a remark on a place in the work tree. With no path, it is about the whole run.
type annotation struct {
	Path      string `json:"path"`
	StartLine int    `json:"start_line"`
	EndLine   int    `json:"end_line"`
	Level     string `json:"annotation_level"`
	Title     string `json:"title,omitempty"`
	Message   string `json:"message"`
}

// annotationsOf gives one for each finding and each match of the scan that has a place, the gravest first.
func annotationsOf(r *evidence.Report) (all []annotation) {
	blocks := map[string][]string{}
	for _, v := range r.Gate.Violations {
		blocks[v.FindingID] = append(blocks[v.FindingID], fmt.Sprintf("Violates %s: %s", v.Rule, v.Message))
	}
	add := func(file string, line, endLine int, level, title string, lines []string) {
		if file = path.Clean(file); !isLocal(file) {
			return
		}
		if level == levelFailure && r.Gate.ReportOnly {
			level = levelWarning
		}
		line = min(max(line, 1), math.MaxInt32)
		a := annotation{path.Join(r.Inputs.PathPrefix, file), line, min(max(line, endLine), math.MaxInt32), level,
			finding.Clip(finding.LogLine(title), maxTitleBytes), plainText(lines)}
		if isLocal(a.Path) {
			all = append(all, a)
		}
	}
	// GitHub shows only the first few of each level, so those of the change come first.
	for _, a := range report.InReadingOrder(r) {
		add(a.File, a.Line, a.EndLine, findingLevel(a, blocks[a.ID] != nil), string(a.Verdict)+": "+cmp.Or(a.Title, a.ID), findingLines(a, blocks[a.ID]))
	}
	for _, scan := range r.Scans {
		for _, match := range scan.Findings {
			if scan.Origin != evidence.OriginExternal && scan.Origin != evidence.OriginPullRequest {
				add(match.File, match.Line, 0, matchLevel(scan, match, blocks[scan.Path] != nil), "Scan: "+match.Rule,
					[]string{match.Description, match.Match, fmt.Sprintf("Severity %s. The scan rates %s %s.", match.Severity, scan.Path, scan.Verdict)})
			}
		}
	}
	levels := []string{levelFailure, levelWarning, levelNotice}
	slices.SortStableFunc(all, func(a, b annotation) int { return slices.Index(levels, a.Level) - slices.Index(levels, b.Level) })
	return all
}

func isLocal(file string) bool {
	return file != "." && fs.ValidPath(file) && len(file) <= maxPathBytes && !strings.ContainsRune(file, 0)
}

func findingLevel(a *evidence.Assessment, blocks bool) string {
	switch {
	case blocks:
		return levelFailure
	case a.Proof.Outcome.Fires(), a.Verdict == finding.Unverified && !a.Retired && a.Severity.AtLeast(finding.Medium):
		return levelWarning
	}
	return levelNotice
}

func matchLevel(scan evidence.Scan, match evidence.ScanFinding, blocks bool) string {
	switch {
	case (blocks || scan.Verdict == "dangerous") && match.Severity.AtLeast(finding.High):
		return levelFailure
	case match.Severity.AtLeast(finding.Medium):
		return levelWarning
	}
	return levelNotice
}

// findingLines starts with the verdict and the change, because a log shows an annotation without its title.
func findingLines(a *evidence.Assessment, violations []string) []string {
	lead := strings.TrimSuffix(string(a.Verdict)+", "+report.ChangeWord(a), ", ")
	lead += fmt.Sprintf(": %s (%s, %s)", cmp.Or(a.Title, "Finding"), a.ID, a.Severity)
	return slices.Concat([]string{lead}, report.Brief(a), violations)
}

// plainText is a message. GitHub renders no markup in one.
func plainText(lines []string) string {
	var kept []string
	for _, line := range lines {
		if line != "" {
			kept = append(kept, finding.Clip(finding.LogLine(line), maxLineBytes))
		}
	}
	return finding.Clip(strings.Join(kept, "\n"), maxMessageBytes)
}
