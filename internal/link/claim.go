package link

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"proofgate/internal/finding"
	"proofgate/internal/ingest"
	"proofgate/internal/repro"
	"proofgate/internal/workspace"
)

// catalogue is the findings that a proof can link to.
type catalogue struct {
	active, suppressed           []finding.Finding
	activeIndex, suppressedIndex *ingest.Index
	// files says where each line was reported.
	files map[finding.Frame]findingsFile
}

// findingsFile says which revision a file's lines are about.
type findingsFile struct {
	// name is "" unless git tracks it.
	name   string
	onBase bool
	// written says that a person may have written it, and left its lines to drift while editing others.
	written bool
}

func newCatalogue(files []ingest.File, about func(path string) findingsFile) *catalogue {
	c := &catalogue{active: ingest.Merge(files), files: map[finding.Frame]findingsFile{}}
	for _, file := range files {
		c.suppressed = append(c.suppressed, file.Suppressed...)
		if from := about(file.Path); from != (findingsFile{}) {
			from.written = file.Format != ingest.SARIF
			for _, f := range slices.Concat(file.Findings, file.Suppressed) {
				c.files[finding.Frame{File: f.File, Line: f.Line}] = from
			}
		}
	}
	c.activeIndex, c.suppressedIndex = ingest.NewIndex(c.active), ingest.NewIndex(c.suppressed)
	return c
}

func (c *catalogue) fileOf(f finding.Finding) findingsFile {
	return c.files[finding.Frame{File: f.File, Line: f.Line}]
}

// claim is the finding that a proof is about.
type claim struct {
	finding.Finding
	targets []string
	at      location
	// namedFile is the place's file as the finding or the proof names it, which may be from before it moved.
	namedFile string
	// linked says that a findings file has it.
	linked bool
	// lentTarget says that the target is the linked finding's file, and not the proof's own choice.
	lentTarget    bool
	alwaysMatters bool
	// unsure says that a match may have passed to this finding from one that was fixed beside it.
	unsure bool
	// heir says that the finding's statement took the place of the one that the proof was written for.
	heir bool
	// pasts are the commits on which the proof may have worked.
	pasts []*workspace.Past
	// err makes the proof invalid.
	err error
}

// resolve links a proof of one revision, and finds its place.
func (c *catalogue) resolve(p Proof, l *locator, on *Side) claim {
	a, w, targets := anchorOf(p.Link), l.when(p, on), ownTargets(p)
	if named, found := c.activeIndex.ByID(p.Link.FindingID); a.file == "" && found && a.function != "" {
		a.file = c.active[named].File
	} else if a.file == "" && len(targets) == 1 {
		a.file = targets[0]
	}
	f := finder{c, l, p.Link, a, w, l.own(a, w), p.Path}
	result := f.find()
	// A change can make up its own history.
	if l.base == nil || w.on == l.base {
		result.pasts = slices.DeleteFunc([]*workspace.Past{w.past, w.pastBefore}, func(past *workspace.Past) bool {
			return past == nil || past.Commit == ""
		})
	}
	// An advisory lies in a lockfile, and its bug in the package that the proof names.
	inCode := targets == nil || slices.Contains(targets, result.File) || result.at.narrow()
	ownIsCloser := !result.at.narrow() && f.own.narrow() && a.file == result.File
	if result.namedFile = result.File; !inCode || !result.at.known() || ownIsCloser {
		result.at, result.namedFile = f.own, a.file
	}
	return result.completedBy(p, targets)
}

// ownTargets is nil if the proof leaves its target to its finding.
func ownTargets(p Proof) []string {
	if p.Reproducer != nil && len(p.Reproducer.Targets) > 0 {
		return p.Reproducer.Targets
	} else if own := p.Link.Finding; own != nil && own.File != "" {
		return []string{own.File}
	}
	return nil
}

// completedBy adds what the proof itself says to what the findings files do.
func (c claim) completedBy(p Proof, targets []string) claim {
	if c.err != nil {
		c.err = fmt.Errorf("%s: %w", p.Path, c.err)
	}
	c.err, c.lentTarget = cmp.Or(p.Err, c.err), c.File != "" && targets == nil
	if own := p.Link.Finding; own != nil {
		c.Finding = combine(c.Finding, *own)
	}
	if match := p.Link.Match; match != nil {
		c.Finding = combine(c.Finding, finding.Finding{Rule: match.Rule, File: match.File, Line: match.Line})
	}
	c.alwaysMatters = c.err != nil || (!c.linked || c.alwaysMatters) && !hasOwnSeverity(p.Link)
	if !c.linked {
		c.Severity = cmp.Or(c.Severity, finding.High)
	}
	c.ID = cmp.Or(c.ID, p.Link.FindingID, ProofName(p.Path))
	c.Title, c.Classes = cmp.Or(c.Title, c.ID), finding.MergeClasses(c.Classes)
	if c.targets = targets; targets != nil {
		c.File = cmp.Or(c.File, targets[0])
	} else if c.File != "" {
		c.targets = []string{c.File}
	}
	return c
}

func hasOwnSeverity(link repro.Link) bool { return link.Finding != nil && link.Finding.Severity != "" }

// shownOnHead gives the finding the file and line that its place has now.
func (c claim) shownOnHead(f finding.Finding) finding.Finding {
	p := c.at.head.Place
	lines := cmp.Or(p.Statement, p.Lines)
	if p.File == "" || f.File != c.namedFile || p.File == f.File && (lines.Holds(f.Line) || lines.First == 0) {
		return f
	}
	if f.File = p.File; f.Line > 0 {
		f.Line, f.EndLine = lines.First, 0
	}
	return f
}

// combine fills a finding's gaps from another account of it. The higher severity counts, and every class.
func combine(f, other finding.Finding) finding.Finding {
	f.ID, f.Title = cmp.Or(f.ID, other.ID), cmp.Or(f.Title, other.Title)
	f.Tool, f.Rule = cmp.Or(f.Tool, other.Tool), cmp.Or(f.Rule, other.Rule)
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
