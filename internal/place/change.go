package place

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"proofgate/internal/finding"
)

// Sources are the files of one revision, each read and outlined once. Goroutines may share them.
type Sources struct {
	read  func(name string) ([]byte, error)
	files sync.Map
}

// NewSources takes the way to read a file. One that gives an error is absent.
func NewSources(read func(name string) ([]byte, error)) *Sources { return &Sources{read: read} }

// File is nil if the revision has no such file.
func (s *Sources) File(name string) *File {
	once, _ := s.files.LoadOrStore(name, sync.OnceValue(func() *File {
		data, err := s.read(name)
		if err != nil {
			return nil
		}
		return Parse(name, data)
	}))
	return once.(func() *File)()
}

// At is File.At, with the file as the place if it is absent.
func (s *Sources) At(name string, line int) finding.Place {
	if f := s.File(name); f != nil {
		return f.At(line)
	}
	return finding.Place{File: name}
}

// Change leads from one revision to another.
type Change struct {
	From, To *Sources
	// Paths are the files that were added, edited or removed, with both names of one that was renamed.
	// Code that left its file is looked for in these.
	Paths []string
}

// Reverse leads back, as from a finding on the head to its place on the base.
func (c Change) Reverse() Change { return Change{From: c.To, To: c.From, Paths: c.Paths} }

// Followed is what became of a place.
type Followed struct {
	// Place has no statement where that was rewritten or removed. Where the function is gone it is the file,
	// and where that is gone too it is zero.
	Place finding.Place
	// Gone says that the function, or the file that was the place, is nowhere to be found.
	Gone bool
	// Changed says that the function, or the file that is the place, differs in more than layout, name and position.
	Changed bool
}

// Follow finds a place of From on To.
func (c Change) Follow(p finding.Place) Followed {
	file := c.From.File(p.File)
	if file == nil {
		if c.To.File(p.File) == nil {
			return Followed{Gone: true, Changed: true}
		}
		return Followed{Place: finding.Place{File: p.File}, Changed: true}
	}
	if same := c.To.File(p.File); same != nil && same.text == file.text {
		return Followed{Place: p}
	}
	old := located{file, file.lookup(p)}
	if old.function != nil {
		if next, found := c.successor(old, p.Statement); found {
			followed := next.file.placeOf(next.function)
			followed.Statement = next.find(old, p.Statement)
			return Followed{Place: followed, Changed: !c.sameCode(old, next)}
		}
	}
	next := c.fileSuccessor(file)
	if next == nil {
		return Followed{Gone: true, Changed: true}
	}
	gone := old.function != nil
	return Followed{Place: next.placeOf(nil), Gone: gone, Changed: gone || !slices.Equal(file.fileShape(), next.fileShape())}
}

// sameCode allows for the new names of the functions and classes that it uses.
func (c Change) sameCode(old, next located) bool {
	former := sync.OnceValue(func() map[string]string { return c.FormerNames(next.file.Language) })
	defined := func(name string) bool {
		return slices.ContainsFunc(c.functions(next.file.Language), func(l located) bool {
			return slices.Contains(strings.Split(l.function.name, "."), name)
		})
	}
	return slices.EqualFunc(old.shape(), next.shape(), func(was, now string) bool {
		return was == now || defined(now) && former()[now] == was
	})
}

// Touched lists the functions of a file on To that are new, or changed in more than layout, name and position.
func (c Change) Touched(name string) []finding.Place {
	file, back := c.To.File(name), c.Reverse()
	if file == nil {
		return nil
	}
	return slices.DeleteFunc(file.Functions(), func(p finding.Place) bool { return !back.Follow(p).Changed })
}

// FormerNames maps the names that are new on To to those that the same functions and classes have on From.
func (c Change) FormerNames(language Language) map[string]string {
	names, back := map[string]string{}, c.Reverse()
	for _, arrival := range c.arrivals(language) {
		was, found := back.renamed(arrival)
		if !found {
			continue
		}
		now, before := strings.Split(arrival.function.name, "."), strings.Split(was.function.name, ".")
		for i := 1; i <= min(len(now), len(before)); i++ {
			if name, former := now[len(now)-i], before[len(before)-i]; name != former && name != "" && former != "" {
				names[name] = former
			}
		}
	}
	return names
}

// Touches reports whether the change touches a line of To: its function or, at module level, its statement or one
// that runs before it. A line that cannot be placed is touched by any change to its file but one of layout.
func (c Change) Touches(name string, line int) bool {
	p := c.To.At(name, line)
	was := c.Reverse().Follow(p)
	if p.HasFunction() || !was.Changed || was.Gone {
		return was.Changed
	}
	file, old := c.To.File(name), c.From.File(was.Place.File)
	if file == nil || old == nil {
		return true
	}
	if _, shared := file.functionOf(line); shared || file.statementsAt(line, file.runsOnLoad).First == 0 {
		return true
	}
	now, flagged := file.loadUpTo(line)
	before, imports := old.loadUpTo(len(old.lines))
	if len(flagged) > 0 && file.statementsAt(line, file.isImport).First > 0 {
		return !slices.ContainsFunc(imports, func(known shape) bool { return slices.Equal(known, flagged[len(flagged)-1]) })
	}
	return len(before) < len(now) || !slices.Equal(before[:len(now)], now)
}

// loadUpTo is the code at module level that starts by a line, with its imports apart.
func (f *File) loadUpTo(line int) (code shape, imports []shape) {
	for _, s := range f.statements {
		switch {
		case !f.runsOnLoad(s) || f.at(s.from).line > line:
		case f.isImport(s):
			imports = append(imports, f.shapeOf(s.extent))
		default:
			code = append(append(code, f.shapeOf(s.extent)...), "\n", strconv.Itoa(s.depth))
		}
	}
	return code, imports
}

func (f *File) isImport(s statement) bool {
	return f.at(s.from).is("import", "from") || f.at(s.to-4).is("require") && f.at(s.to-2).kind == stringToken
}

func (f *File) runsOnLoad(s statement) bool { return s.owner == nil }
