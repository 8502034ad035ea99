package link

import (
	"path"
	"slices"
	"strings"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/ingest"
	"proofgate/internal/lockfile"
)

// touch says what the change did to a finding. It is "" only on evidence that the finding is old and left alone.
func (l *locator) touch(it *Item) evidence.Touch {
	if it.placeless || it.Unplaced || it.File == "" {
		return evidence.TouchUnknown
	}
	if it.Rule == ingest.SuppressionAdded {
		return evidence.TouchAdded // It is a comment, which would pass for layout.
	}
	touch := l.touchOfPlace(it.Finding)
	for _, step := range it.Related {
		if touch == "" && l.head.Tree.Owns(step.File) && l.touchOfLines(step.File, step.Line, 0) != "" {
			touch = evidence.TouchEdited
		}
	}
	return touch
}

func (l *locator) touchOfPlace(f finding.Finding) evidence.Touch {
	switch {
	case strings.HasPrefix(f.File, "../"):
		return touchIf(slices.Contains(l.tracked(), f.File), evidence.TouchUnknown) // It is a sibling project's.
	case l.head.Tree.Owns(f.File):
	case l.head.Tree.Has(f.File):
		// An installed dependency is as old as the files that decide it.
		return touchIf(l.change.Reinstalls(f.File), evidence.TouchUnknown)
	case l.base.Tree.Owns(f.File):
		return evidence.TouchEdited
	default:
		return evidence.TouchUnknown // It is generated, or in an image, or spelt for another directory.
	}
	if l.change.Changed(f.File) && lockfile.EcosystemOf(f.File) != "" {
		if name, version := lockfile.NamedIn(f.Description + "\n" + f.Title); name != "" {
			return l.touchOfPackage(f.File, name, version)
		}
	}
	return l.touchOfLines(f.File, f.Line, f.EndLine)
}

// touchOfPackage goes by the package's entries where the advisory gives no version, or one that the file does not pin.
func (l *locator) touchOfPackage(file, name, version string) evidence.Touch {
	old := file
	if !l.base.Tree.Owns(old) {
		old, _ = l.renamedFrom(file)
	}
	before, _ := l.base.Tree.Source(old) // A file that cannot be read has no entries.
	after, _ := l.head.Tree.Source(file)
	if version != "" && lockfile.Has(string(before), name, version) {
		return ""
	}
	entries := lockfile.Entries(string(after), name)
	return touchIf(len(entries) == 0 || !slices.Equal(entries, lockfile.Entries(string(before), name)), evidence.TouchAdded)
}

func touchIf(touched bool, touch evidence.Touch) evidence.Touch {
	if touched {
		return touch
	}
	return ""
}

func (l *locator) touchOfLines(name string, first, last int) evidence.Touch {
	if !l.change.Changed(name) {
		return ""
	}
	file := l.head.Sources.File(name)
	if file == nil {
		return evidence.TouchUnknown
	}
	p := file.At(first)
	was := l.forward.Reverse().Follow(p)
	switch {
	case was.Gone:
		return evidence.TouchAdded
	case !was.Changed && (!p.HasFunction() || last <= p.Lines.Last):
		return ""
	case path.Ext(name) == ".ipynb" || first > len(file.Lines()):
		return evidence.TouchUnknown // Scanners number the lines of a notebook's cells, not of its file.
	case first < 1 || first == 1 && !p.HasFunction():
		return evidence.TouchEdited // Scanners that know no line give the first.
	case file.Language != "":
		touched := p.HasFunction() || l.forward.Touches(name, first) || last > first && l.forward.Touches(name, last)
		return touchIf(touched, evidence.TouchEdited)
	}
	old := l.base.Sources.File(was.Place.File)
	code := block(file.Lines(), first, last)
	isOld := old != nil && occurrences(withoutBlanks(old.Lines()), code) >= max(1, occurrences(withoutBlanks(file.Lines()), code))
	return touchIf(!isOld, evidence.TouchEdited)
}
