package link

import (
	"cmp"
	"slices"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/place"
	"proofgate/internal/repro"
	"proofgate/internal/workspace"
)

// anchor is what a reproducer itself says about where its finding is. Any part may be missing.
type anchor struct {
	id, file, function string
	line               int
}

func anchorOf(link repro.Link) anchor {
	a := anchor{id: link.FindingID, function: link.Function}
	if own := link.Finding; own != nil {
		a.file, a.line = own.File, own.Line
	}
	if m := link.Match; m != nil && m.File != "" && m.File != a.file && (a.file == "" || m.Line > 0) {
		a.file, a.line = m.File, m.Line
	} else if m != nil && m.Line > 0 {
		a.line = m.Line
	}
	return a
}

func (a anchor) in(sources *place.Sources) finding.Place {
	if file := sources.File(a.file); file != nil && a.function != "" {
		if p, found := file.Named(a.function, a.line); found {
			return p
		}
	}
	return sources.At(a.file, a.line)
}

// written is when a reproducer got its anchor. at is nil if that is not known.
type written struct {
	// on is the revision in whose history it lies.
	on         *Side
	at, before *place.Sources
	// past is nil where at is the head itself.
	past, pastBefore *workspace.Past
}

// when goes back past the edits that left the anchor alone: a line that had drifted by then is no newer for them.
// The base answers for a proof that it has, so that a change cannot move a place by rewriting history.
func (l *locator) when(p Proof, on *Side) (w written) {
	a := anchorOf(p.Link)
	onBase := l.base != nil && slices.ContainsFunc(l.base.Proofs, func(base Proof) bool {
		return base.Path == p.Path && anchorOf(base.Link) == a
	})
	if onBase {
		on = l.base
	}
	on, editions := l.history(on, p.Path)
	w.on = on
	for _, edition := range editions {
		if edition.At == nil {
			w.at = nil
			break
		}
		if slices.Contains(edition.At.Differs(), p.Path) {
			data, err := edition.At.Read(edition.Name)
			if err != nil || anchorOf(repro.Parse(edition.Name, data, nil).Link) != a {
				break
			}
		}
		w.at, w.before, w.past, w.pastBefore = l.sourcesOf(edition.At), l.sourcesOf(edition.Before), edition.At, edition.Before
	}
	if w.at == nil && l.base != nil && !onBase && l.comesWithChange(p) {
		return written{on: l.head, at: l.head.Sources, before: l.base.Sources}
	}
	return w
}

// comesWithChange does not hold for a proof that was only renamed, is kept outside the repository, or is the tip's.
func (l *locator) comesWithChange(p Proof) bool {
	isHeads := p.Origin != evidence.OriginBase && l.head.Tree.Owns(p.Path)
	return p.inPullRequest() || isHeads && !slices.ContainsFunc(l.base.Proofs, func(base Proof) bool {
		return !l.head.Tree.Owns(base.Path) && anchorOf(base.Link) == anchorOf(p.Link)
	})
}

// own is the place that a reproducer gives. With no history its line may have drifted, and only its function counts.
func (l *locator) own(a anchor, w written) location {
	if w.at != nil && w.at.File(a.file) != nil && w.on.Tree.Owns(a.file) == w.on.Tree.Has(a.file) {
		at := l.bring(w, w.reading(a)).within(w.at, a.file, a.line)
		at.inferred = a.function == "" && at.head.Place.Function != ""
		return at
	}
	var at location
	for _, on := range []*Side{w.on, l.head, l.base} {
		if on == nil || on.Sources.File(a.file) == nil {
			continue
		}
		if p, found := on.Sources.File(a.file).Named(a.function, a.line); found {
			p.Statement = finding.Span{}
			return l.from(on, p)
		}
		at = cmp.Or(at, l.from(on, finding.Place{File: a.file}))
	}
	return at
}

func (l *locator) bring(w written, p finding.Place) location {
	if w.past == nil {
		return l.from(w.on, p)
	}
	return l.since(w.past, p, w.on)
}

// reading allows for a reproducer that is committed with its fix, and has the line from before it. Where the two
// readings disagree and either could be meant, the place is what they share: the function, or else the file.
func (w written) reading(a anchor) finding.Place {
	now := a.in(w.at)
	if w.before == nil || w.before.File(a.file) == nil {
		return now
	}
	change, then := place.Change{From: w.before, To: w.at, Paths: []string{a.file}}, a.in(w.before)
	fixed := change.Follow(then)
	switch {
	case !then.HasFunction() || fixed.Gone || !fixed.Changed || fixed.Place == now:
	case fixed.Place.Lines == now.Lines:
		now.Statement = finding.Span{}
	case !now.HasFunction():
		return fixed.Place
	case !change.Reverse().Follow(now).Changed:
		return finding.Place{File: a.file}
	}
	return now
}

// firstHolder is the place that had a made id when the reproducer was written. Identical lines of a file are numbered
// from the top, so the id passes to the next when one of them is fixed.
func (l *locator) firstHolder(f finding.Finding, w written) location {
	if w.at == nil && w.on == l.base {
		w.at, w.past = l.base.Sources, nil // It had its finding there, whenever it was written.
	}
	now := l.head.Sources.File(f.File)
	if w.at == nil || now == nil || w.at.File(f.File) == nil {
		return location{}
	}
	code := now.Text(finding.Span{First: f.Line, Last: f.Line})
	before, after := copiesOf(w.at.File(f.File), code), copiesOf(now, code)
	nth := slices.Index(after, f.Line)
	if code == "" || nth < 0 || nth >= len(before) || len(before) == len(after) {
		return location{}
	}
	return l.bring(w, w.at.At(f.File, before[nth])).within(w.at, f.File, before[nth])
}

func copiesOf(file *place.File, code string) (lines []int) {
	for i := range file.Lines() {
		if file.Text(finding.Span{First: i + 1, Last: i + 1}) == code {
			lines = append(lines, i+1)
		}
	}
	return lines
}
