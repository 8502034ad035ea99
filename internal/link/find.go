package link

import (
	"cmp"
	"slices"
	"strings"

	"proofgate/internal/finding"
	"proofgate/internal/ingest"
	"proofgate/internal/place"
	"proofgate/internal/repro"
	"proofgate/internal/witness"
)

// finder looks for one proof's finding in a catalogue.
type finder struct {
	*catalogue
	locator *locator
	link    repro.Link
	anchor  anchor
	written written
	// own is the place that the proof gives.
	own location
	// path is the proof's.
	path string
}

func (f finder) placeOf(reported finding.Finding) location {
	return f.locator.reported(reported, f.fileOf(reported))
}

// find gives the findings files' account of the proof. It is an error if a match fits several findings.
func (f finder) find() claim {
	result := f.lookUp(f.activeIndex, f.active)
	if result.linked && !result.alwaysMatters {
		return result
	}
	suppressed := f.lookUp(f.suppressedIndex, f.suppressed)
	if !result.linked && !suppressed.linked && result.err == nil && result.ID == "" {
		return f.heir()
	}
	if !suppressed.linked || result.linked && suppressed.alwaysMatters {
		return result
	}
	// The scanner's suppression lends the proof a place, and no say in whether it matters.
	if suppressed.linked, suppressed.err = false, result.err; !hasOwnSeverity(f.link) {
		suppressed.Severity = finding.Higher(suppressed.Severity, finding.High)
	}
	return suppressed
}

// lookUp tries findingId, match, the id of the proof's own finding and its statement, in that order.
func (f finder) lookUp(index *ingest.Index, all []finding.Finding) claim {
	if at, found := index.ByID(f.link.FindingID); found && f.link.FindingID != "" {
		return f.byID(all[at])
	}
	if f.link.Match != nil {
		if c := f.byMatch(index, all); c.linked || c.err != nil {
			return c
		}
	}
	if own := f.link.Finding; own != nil && own.ID != "" {
		if at, found := index.ByID(own.ID); found {
			return f.byID(all[at])
		}
	}
	return f.byStatement(all)
}

// byStatement follows a made id, which changes when its code moves to another file.
func (f finder) byStatement(all []finding.Finding) claim {
	own := f.own.head.Place
	if !own.HasStatement() || own.File == f.anchor.file {
		return claim{}
	}
	for _, c := range f.ofSameRule(all) {
		if c.at.head.Place == own {
			return c
		}
	}
	return claim{}
}

// heir follows a made id to the statement that took the place of its own, such as a fix that the scanner still flags.
func (f finder) heir() claim {
	if own := f.own.head.Place; own.HasStatement() || !own.HasFunction() {
		return claim{}
	}
	heirs := slices.DeleteFunc(f.ofSameRule(f.active), func(c claim) bool { return !f.own.holds(c.at) || f.wasBeside(c) })
	if len(heirs) != 1 || f.locator.waived(heirs[0].ID) || f.locator.strays[Stray{f.path, heirs[0].ID}] {
		return claim{}
	}
	c := heirs[0]
	// The proof loses none of its weight by the link.
	if c.heir, c.alwaysMatters = true, true; f.own.base.Place.HasStatement() {
		c.at.base = f.own.base
	}
	return c
}

// ofSameRule lists the findings in the place's file whose made ids start as the proof's does. A waived id stays the proof's.
func (f finder) ofSameRule(all []finding.Finding) (claims []claim) {
	id := cmp.Or(f.link.FindingID, cmp.Or(f.link.Finding, &finding.Finding{}).ID)
	if f.locator.waived(id) {
		return nil
	}
	for _, reported := range all {
		if reported.MadeID && reported.File == f.own.head.Place.File && strings.HasPrefix(id, ingest.IDStart(reported.Rule)+"-") {
			claims = append(claims, claim{Finding: reported, linked: true, at: f.placeOf(reported)})
		}
	}
	return claims
}

// wasBeside reports whether a finding's line was there before the proof was written.
func (f finder) wasBeside(c claim) bool {
	then, now := cmp.Or(f.written.before, f.written.at), f.locator.head.Sources.File(c.File)
	return then != nil && then.File(f.anchor.file) != nil &&
		copiesOf(then.File(f.anchor.file), now.Text(finding.Span{First: c.Line, Last: c.Line})) != nil
}

// byID leaves a finding alone whose made id has passed to it from the code that the proof is about.
func (f finder) byID(reported finding.Finding) claim {
	c := claim{Finding: reported, linked: true, at: f.placeOf(reported)}
	if !reported.MadeID || !c.at.narrow() {
		return c
	}
	meant := f.own
	if f.anchor.function == "" {
		meant = f.locator.firstHolder(reported, f.written)
	}
	if !meant.narrow() || meant.holds(c.at) {
		return c
	}
	c.ID, c.at, c.linked = reported.ID+"-earlier", meant, false
	return c
}

// byMatch takes only a finding in the function that the proof is about, where that is known.
func (f finder) byMatch(index *ingest.Index, all []finding.Finding) claim {
	match := f.link.Match
	fitting := index.Fitting(match.Rule, match.File)
	if moved := f.own.head.Place.File; moved != "" && match.File != "" && moved != match.File && f.anchor.file == match.File {
		fitting = append(index.Fitting(match.Rule, moved), fitting...)
	}
	byPlace := f.own.narrow() && (match.File == "" || f.anchor.file == match.File)
	keep := func(test func(at location) bool) []int {
		return slices.DeleteFunc(slices.Clone(fitting), func(i int) bool { return !test(f.placeOf(all[i])) })
	}
	if byPlace {
		fitting = keep(func(at location) bool { return f.own.holds(at) || !at.narrow() && len(fitting) == 1 })
		if exact := keep(f.own.sameStatement); len(exact) > 0 {
			fitting = exact
		}
	}
	i, err := index.Choose(fitting, f.anchor.line)
	if i < 0 {
		return claim{err: err}
	}
	c := claim{Finding: all[i], linked: true, at: f.placeOf(all[i])}
	c.unsure = !byPlace && f.mayHavePassedTo(c)
	if !byPlace && f.locator.isNewerThan(c.at, f.written) || c.unsure && f.locator.strays[Stray{f.path, c.ID}] {
		return claim{}
	}
	// One that the place does not vouch for may be a milder neighbour, so its severity is nothing to go by.
	onLine := c.Line <= f.anchor.line && f.anchor.line <= max(c.Line, c.EndLine)
	c.alwaysMatters = f.anchor.line > 0 && c.Line > 0 && !onLine && !f.own.sameStatement(c.at)
	return c
}

// mayHavePassedTo serves a match that no place vouches for. It reports whether another function of the finding's
// file has changed since the proof was written, or with it. Only a run can then tell which of them it is about.
func (f finder) mayHavePassedTo(c claim) bool {
	l, now, then := f.locator, c.at.head.Place, cmp.Or(f.written.before, f.written.at)
	if then == nil && l.base != nil {
		then = l.base.Sources
	}
	switch {
	case then == nil:
		return now.HasFunction() && !now.Lines.Holds(f.anchor.line) && witness.Sees(now.File)
	case then.File(now.File) == nil || !c.at.narrow():
		return false
	case !now.HasFunction():
		return !slices.Equal(otherBlocks(then.File(now.File).Lines(), c.at.block),
			otherBlocks(l.head.Sources.File(now.File).Lines(), c.at.block))
	}
	change := place.Change{From: then, To: l.head.Sources, Paths: []string{now.File}}
	own := change.Reverse().Follow(now).Place.Lines
	return !own.Holds(f.anchor.line) && slices.ContainsFunc(then.File(now.File).Functions(), func(other finding.Place) bool {
		return !other.Lines.Holds(own.First) && !own.Holds(other.Lines.First) && change.Follow(other).Changed
	})
}

// isNewerThan reports whether a function did not exist yet when a proof was written, and so cannot be what it is about.
func (l *locator) isNewerThan(at location, w written) bool {
	if !at.head.Place.HasFunction() || w.past == nil {
		return at.head.Place.HasFunction() && w.on == l.base && at.base.Gone
	}
	site := at.head
	if w.on == l.base {
		site = at.base
	}
	back := place.Change{From: w.on.Sources, To: w.at, Paths: []string{site.Place.File}}
	return site.Gone || w.at.File(site.Place.File) != nil && back.Follow(site.Place).Gone
}
