package link

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"proofgate/internal/finding"
	"proofgate/internal/ingest"
	"proofgate/internal/repro"
)

// catalogue is the findings that a proof can link to.
type catalogue struct {
	active, suppressed           []finding.Finding
	activeIndex, suppressedIndex *ingest.Index
}

func newCatalogue(files []ingest.File) *catalogue {
	c := &catalogue{active: ingest.Merge(files)}
	for _, file := range files {
		c.suppressed = append(c.suppressed, file.Suppressed...)
	}
	c.activeIndex, c.suppressedIndex = ingest.NewIndex(c.active), ingest.NewIndex(c.suppressed)
	return c
}

// claim is the finding that a proof is about.
type claim struct {
	finding.Finding
	targets []string
	// linked says that a findings file has it.
	linked bool
	// lentTarget says that the target is the linked finding's file, and not the proof's own choice.
	lentTarget bool
	// ByMatch says that no id links it, only a rule and a file. NamedLine is the line that the proof gives with them, or 0.
	ByMatch       bool
	NamedLine     int
	alwaysMatters bool
	// err makes the proof invalid.
	err error
}

func (c claim) OnNamedLine() bool { return covers(c.Finding, c.NamedLine) }

func covers(f finding.Finding, line int) bool {
	return line > 0 && f.Line <= line && line <= max(f.Line, f.EndLine)
}

func (c *catalogue) resolve(entry repro.Entry) claim {
	link := entry.Link
	result := c.find(link)
	if result.err != nil {
		result.err = fmt.Errorf("%s: %w", entry.Path, result.err)
	}
	result.err = cmp.Or(entry.Err, result.err)
	target := result.File
	result.lentTarget = target != "" && (link.Finding == nil || link.Finding.File == "")
	if link.Finding != nil {
		result.Finding, target = combine(result.Finding, *link.Finding), cmp.Or(link.Finding.File, target)
	}
	if link.Match != nil {
		result.Finding = combine(result.Finding, finding.Finding{Rule: link.Match.Rule, File: link.Match.File, Line: link.Match.Line})
	}
	// A finding on another line may be a milder neighbour, so it is nothing to go by.
	elsewhere := result.ByMatch && result.NamedLine > 0 && result.Line > 0 && !result.OnNamedLine()
	result.alwaysMatters = result.err != nil || (!result.linked || elsewhere) && !hasOwnSeverity(link)
	if !result.linked {
		result.Severity = cmp.Or(result.Severity, finding.High)
	}
	result.ID = cmp.Or(result.ID, link.FindingID, ProofName(entry.Path))
	result.Title = cmp.Or(result.Title, result.ID)
	result.Classes = finding.MergeClasses(result.Classes)
	if target = cmp.Or(target, result.File); target != "" {
		result.targets = []string{target}
	}
	if entry.Reproducer != nil && len(entry.Reproducer.Targets) > 0 {
		result.targets, result.lentTarget = entry.Reproducer.Targets, false
		result.File = cmp.Or(result.File, result.targets[0])
	}
	return result
}

// find gives the findings files' account of a link. It is an error if a match fits several findings.
func (c *catalogue) find(link repro.Link) claim {
	at, err := lookUp(c.activeIndex, link)
	result := claim{err: err, linked: at >= 0, NamedLine: namedLine(link)}
	if result.linked {
		result.Finding = c.active[at]
		result.ByMatch = link.Match != nil && result.ID != link.FindingID && (link.Finding == nil || result.ID != link.Finding.ID)
	}
	at, _ = lookUp(c.suppressedIndex, link)
	if at < 0 || result.linked && (!result.ByMatch || result.OnNamedLine() || !covers(c.suppressed[at], result.NamedLine)) {
		return result
	}
	// The scanner's suppression lends the proof a place, and no say in whether it matters.
	result.Finding, result.linked, result.ByMatch = c.suppressed[at], false, false
	if !hasOwnSeverity(link) {
		result.Severity = finding.Higher(result.Severity, finding.High)
	}
	return result
}

func hasOwnSeverity(link repro.Link) bool { return link.Finding != nil && link.Finding.Severity != "" }

// namedLine is the match's line, or else that of the proof's own finding in the same file.
func namedLine(link repro.Link) int {
	switch {
	case link.Match == nil:
		return 0
	case link.Match.Line == 0 && link.Finding != nil && link.Finding.File == link.Match.File:
		return link.Finding.Line
	}
	return link.Match.Line
}

// lookUp gives -1 if the link fits no finding.
func lookUp(index *ingest.Index, link repro.Link) (int, error) {
	if at, found := index.ByID(link.FindingID); found && link.FindingID != "" {
		return at, nil
	}
	if link.Match != nil {
		at, err := index.Match(link.Match.Rule, link.Match.File, link.Match.Line)
		if err != nil {
			return -1, err
		}
		if at >= 0 {
			return at, nil
		}
	}
	if link.Finding != nil && link.Finding.ID != "" {
		if at, found := index.ByID(link.Finding.ID); found {
			return at, nil
		}
	}
	return -1, nil
}

// combine fills a finding's gaps from another account of it. The higher severity counts, and every class.
func combine(f, other finding.Finding) finding.Finding {
	f.ID, f.Title, f.Tool, f.Rule = cmp.Or(f.ID, other.ID), cmp.Or(f.Title, other.Title), cmp.Or(f.Tool, other.Tool), cmp.Or(f.Rule, other.Rule)
	f.Description, f.Remediation = cmp.Or(f.Description, other.Description), cmp.Or(f.Remediation, other.Remediation)
	f.Severity, f.Classes = finding.Higher(f.Severity, other.Severity), finding.MergeClasses(f.Classes, other.Classes)
	if f.File == "" {
		f.File, f.Line, f.EndLine = other.File, other.Line, other.EndLine
	}
	return f
}

// ProofName is NAME for NAME.yml and NAME/proof.yml.
func ProofName(file string) string {
	name := strings.TrimSuffix(path.Base(file), path.Ext(file))
	if strings.EqualFold(name, "proof") && path.Dir(file) != "." {
		return path.Base(path.Dir(file))
	}
	return name
}
