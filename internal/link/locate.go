package link

import (
	"cmp"
	"slices"
	"sync"

	"proofgate/internal/concurrent"
	"proofgate/internal/finding"
	"proofgate/internal/ingest"
	"proofgate/internal/place"
	"proofgate/internal/workspace"
)

// Site is where a finding lies on one revision. It is zero where nothing is known but the proof's targets.
type Site struct {
	Place finding.Place
	// Gone says that the other revision has the code, and this one nothing that it became.
	Gone bool
}

// location is one piece of code on both revisions.
type location struct {
	head, base Site
	// block stands in for the function in a language whose functions are not found.
	block string
	// inferred says that it rests on history, which a shallow clone lacks.
	inferred bool
	// followed says that its line was given for another revision than the head.
	followed bool
}

func (l location) known() bool { return l.head != Site{} || l.base != Site{} }

// locator finds and follows places. base is nil without a base.
type locator struct {
	head, base *Side
	change     Change
	waived     func(id string) bool
	// forward leads from the base to the head.
	forward place.Change
	// tracked is the change's TrackedFiles.
	tracked func() []string
	// strays are the matches that were seen to be about other code.
	strays  map[Stray]bool
	earlier concurrent.Memo[workspace.Edition, []finding.Finding]
	pasts   map[*workspace.Past]*place.Sources
}

func newLocator(in Input) *locator {
	l := &locator{head: &in.Head, change: in.Change, waived: in.Waived, pasts: map[*workspace.Past]*place.Sources{}}
	l.strays = map[Stray]bool{}
	if in.Change != nil {
		l.base, l.tracked = &in.Base, sync.OnceValue(in.Change.TrackedFiles)
		l.forward = place.Change{From: l.base.Sources, To: l.head.Sources, Paths: in.Change.Files()}
	}
	return l
}

func (l *locator) sourcesOf(past *workspace.Past) *place.Sources {
	if past != nil && l.pasts[past] == nil {
		l.pasts[past] = place.NewSources(past.Read)
	}
	return l.pasts[past]
}

// from follows a place of one revision to the other.
func (l *locator) from(on *Side, p finding.Place) (at location) {
	switch {
	case on.Sources.File(p.File) == nil:
	case l.base == nil:
		at.head.Place = p
	case on == l.head:
		at.head.Place, at.base = p, follow(l.forward.Reverse(), p, l.renamedFrom)
	default:
		at.base.Place, at.head, at.followed = p, follow(l.forward, p, l.change.RenamedTo), true
	}
	return at
}

// follow takes a file for gone only if git sees no rename, and none of its functions lives on in another.
func follow(change place.Change, p finding.Place, renamed func(string) (string, bool)) Site {
	followed := change.Follow(p)
	if !followed.Gone || p.HasFunction() {
		return Site{followed.Place, followed.Gone}
	}
	if name, found := renamed(p.File); found {
		return Site{Place: finding.Place{File: name}}
	}
	for _, function := range change.From.File(p.File).Functions() {
		if moved := change.Follow(function); !moved.Gone {
			return Site{Place: finding.Place{File: moved.Place.File}}
		}
	}
	return Site{Gone: true}
}

func (l *locator) renamedFrom(added string) (string, bool) {
	at := slices.IndexFunc(l.forward.Paths, func(name string) bool {
		to, _ := l.change.RenamedTo(name)
		return to == added
	})
	if at < 0 {
		return "", false
	}
	return l.forward.Paths[at], true
}

// since brings a place of the past up to a revision. Where its function has gone meanwhile, the file is the place.
func (l *locator) since(past *workspace.Past, p finding.Place, on *Side) location {
	change := place.Change{From: l.sourcesOf(past), To: on.Sources, Paths: []string{p.File}}
	followed := change.Follow(p)
	// Years of changes are costly to read, so other files are looked at only for a function that left its own.
	if followed.Gone || followed.Place.Function != p.Function {
		change.Paths = past.Differs()
		followed = change.Follow(p)
	}
	followed.Place.File = cmp.Or(followed.Place.File, p.File)
	at := l.from(on, followed.Place)
	at.followed = true
	return at
}

// reported is the place of a findings file's finding. A file that git tracks is about the commit that last changed it,
// and any other about the working tree. With no history, a tracked file's line may have drifted, and is not used.
func (l *locator) reported(f finding.Finding, file findingsFile) location {
	on := l.head
	if l.base != nil && file.onBase {
		on = l.base
	}
	on, editions := l.history(on, file.name)
	var past *workspace.Past
	for i, edition := range editions {
		if i > 0 && (!file.written || edition.At == nil || !l.reports(edition, f)) {
			break
		}
		past = edition.At
	}
	if then := l.sourcesOf(past); then != nil && then.File(f.File) != nil {
		return l.since(past, then.At(f.File, f.Line), on).within(then, f.File, f.Line)
	}
	if file.name != "" && (l.base == nil || file.onBase) {
		return l.from(on, finding.Place{File: f.File})
	}
	return l.from(on, on.Sources.At(f.File, f.Line)).within(on.Sources, f.File, f.Line)
}

// mayHaveDrifted reports whether a source file has changed since a findings file's lines were written.
func (l *locator) mayHaveDrifted(source string, file findingsFile) bool {
	on := l.head
	if file.onBase {
		if on = l.base; l.change.Changed(source) {
			return true
		}
	}
	_, editions := l.history(on, file.name)
	if len(editions) > 1 && !file.written {
		editions = editions[:1]
	}
	return slices.ContainsFunc(editions, func(edition workspace.Edition) bool {
		return edition.At != nil && slices.Contains(edition.At.Differs(), source)
	})
}

// history turns to the head for a base that has none, such as a directory without git.
func (l *locator) history(on *Side, name string) (*Side, []workspace.Edition) {
	if name == "" {
		return on, nil
	}
	editions := on.History(name)
	if len(editions) > 0 || on == l.head || l.change.Changed(name) || len(l.head.History(name)) == 0 {
		return on, editions
	}
	return l.head, l.head.History(name)
}

// reports says whether an earlier edition of a findings file had a finding on the same line.
func (l *locator) reports(edition workspace.Edition, f finding.Finding) bool {
	all, _ := l.earlier.Get(edition, func() ([]finding.Finding, error) {
		data, _ := edition.At.Read(edition.Name) // What cannot be read reports nothing.
		file, err := ingest.Read(edition.Name, data, "")
		return file.Findings, err
	})
	return slices.ContainsFunc(all, func(old finding.Finding) bool {
		return old.ID == f.ID && old.File == f.File && old.Line == f.Line
	})
}

func (l location) within(sources *place.Sources, file string, line int) location {
	if f := sources.File(file); f != nil && f.Language == "" {
		l.block = functionHeader(f.Lines(), line)
	}
	return l
}

// holds reports whether another location is in this one's function, on the head or, if that has gone, on the base.
func (l location) holds(other location) bool {
	a, b := l.head.Place, other.head.Place
	if l.head.Gone {
		a, b = l.base.Place, other.base.Place
	}
	if !a.HasFunction() {
		return l.block == other.block
	}
	return a.File == b.File && a.Lines.Holds(b.Lines.First) && a.Lines.Holds(b.Lines.Last)
}

// narrow reports whether the location tells one part of a file from another.
func (l location) narrow() bool {
	return l.head.Place.HasFunction() || l.base.Place.HasFunction() || l.block != ""
}

func (l location) sameStatement(other location) bool {
	return l.head.Place.HasStatement() && l.head.Place == other.head.Place ||
		l.base.Place.HasStatement() && l.base.Place == other.base.Place
}
