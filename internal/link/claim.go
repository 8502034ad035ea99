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
	// err makes the proof invalid.
	err error
}

// resolve links a proof of one revision, and finds its place.
func (c *catalogue) resolve(p Proof, l *locator, on *revision) claim {
	link, a, w := p.Link, anchorOf(p.Link), l.when(p, on)
	var own []string
	if link.Finding != nil && link.Finding.File != "" {
		own = []string{link.Finding.File}
	}
	if p.Reproducer != nil && len(p.Reproducer.Targets) > 0 {
		own = p.Reproducer.Targets
	}
	if named, found := c.activeIndex.ByID(link.FindingID); a.file == "" && found && a.function != "" {
		a.file = c.active[named].File
	} else if a.file == "" && len(own) == 1 {
		a.file = own[0]
	}
	f := finder{c, l, link, a, w, l.own(a, w)}
	result := f.find()
	if result.err != nil {
		result.err = fmt.Errorf("%s: %w", p.Path, result.err)
	}
	result.err, result.lentTarget = cmp.Or(p.Err, result.err), result.File != "" && own == nil
	// An advisory lies in a lockfile, and its bug in the package that the proof names.
	inCode := own == nil || slices.Contains(own, result.File) || result.at.narrow()
	if result.namedFile = result.File; !inCode || !result.at.known() || !result.at.narrow() && f.own.narrow() && a.file == result.File {
		result.at, result.namedFile = f.own, a.file
	}
	if link.Finding != nil {
		result.Finding = combine(result.Finding, *link.Finding)
	}
	if link.Match != nil {
		result.Finding = combine(result.Finding, finding.Finding{Rule: link.Match.Rule, File: link.Match.File, Line: link.Match.Line})
	}
	result.alwaysMatters = result.err != nil || (!result.linked || result.alwaysMatters) && !hasOwnSeverity(link)
	if !result.linked {
		result.Severity = cmp.Or(result.Severity, finding.High)
	}
	result.ID = cmp.Or(result.ID, link.FindingID, ProofName(p.Path))
	result.Title, result.Classes = cmp.Or(result.Title, result.ID), finding.MergeClasses(result.Classes)
	if result.targets = own; own != nil {
		result.File = cmp.Or(result.File, own[0])
	} else if result.File != "" {
		result.targets = []string{result.File}
	}
	return result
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
