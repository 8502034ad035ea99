package setup

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"text/tabwriter"

	"proofgate/internal/decode"
	"proofgate/internal/finding"
	"proofgate/internal/gate"
	"proofgate/internal/payload"
	"proofgate/internal/repro"
	"proofgate/internal/setup/project"
)

const (
	maxCandidates  = 200
	maxListedTitle = 70
)

// pickFinding takes an id, the start of one, or a finding's FILE:LINE.
func pickFinding(repository *project.Project, patterns []string, id string) (finding.Finding, error) {
	all, err := gate.ReadFindings(repository.Dir, patterns)
	if err != nil {
		return finding.Finding{}, err
	}
	if len(all) == 0 {
		return finding.Finding{}, errors.New("there are no findings in " + strings.Join(patterns, ", "))
	}
	var fitting []finding.Finding
	for _, f := range all {
		if f.ID == id {
			return f, nil
		}
		if id != "" && (strings.HasPrefix(f.ID, id) || fmt.Sprint(f.File, ":", f.Line) == id) {
			fitting = append(fitting, f)
		}
	}
	problem := fmt.Sprintf("%s fits %d findings", decode.Quote(id), len(fitting))
	switch {
	case len(fitting) == 1:
		return fitting[0], nil
	case id == "":
		problem, fitting = "no finding was named", all
	case len(fitting) == 0:
		problem, fitting = "no finding has the id "+decode.Quote(id), all
	}
	return finding.Finding{}, fmt.Errorf("%s; give one of these ids, or the start of one:\n%s", problem, candidates(repository, fitting))
}

// candidates is a table of findings, the most severe first.
func candidates(repository *project.Project, findings []finding.Finding) string {
	proved := ProofIDs(repository)
	slices.SortStableFunc(findings, func(a, b finding.Finding) int { return b.Severity.Rank() - a.Severity.Rank() })
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, f := range findings[:min(len(findings), maxCandidates)] {
		note := ""
		if slices.Contains(proved, f.ID) {
			note = " (has a reproducer)"
		} else if payload.For(f) == nil {
			note = " (no known attacks)"
		}
		fmt.Fprintf(table, "%s\t%s\t%s:%d\t%s%s\n", finding.Printable(f.ID), f.Severity, finding.Printable(f.File), f.Line,
			finding.Clip(finding.Printable(f.Title), maxListedTitle), note)
	}
	table.Flush()
	if more := len(findings) - maxCandidates; more > 0 {
		fmt.Fprintf(&text, "and %d more, which the start of an id narrows down", more)
	}
	return text.String()
}

// ProofIDs lists the ids that the repository's reproducers give or link to. It is a hint, and skips what it cannot read.
func ProofIDs(repository *project.Project) (ids []string) {
	proofs, _ := fs.Sub(repository.FS(), finding.ProofsDir)
	entries, _ := repro.Load(proofs, finding.ProofsDir)
	for _, entry := range entries {
		if entry.Link.FindingID != "" {
			ids = append(ids, entry.Link.FindingID)
		} else if own := entry.Link.Finding; own != nil && own.ID != "" {
			ids = append(ids, own.ID)
		}
	}
	return ids
}
