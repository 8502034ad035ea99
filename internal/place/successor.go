package place

import (
	"path"
	"slices"

	"proofgate/internal/finding"
)

const (
	// alike is the likeness from which code under a new name is the same code, edited.
	alike = 0.5
	// akin is enough where one function left a file and one came.
	akin = 0.25
	// telling is the number of tokens from which a statement is not found elsewhere by chance.
	telling = 7
)

// located is a function of a file.
type located struct {
	file     *File
	function *function
}

func (l located) shape() shape { return l.file.functionShape(l.function) }

func (f *File) namesakes(name string) (all []located) {
	if f != nil {
		for _, fn := range f.functions {
			if fn.name == name {
				all = append(all, located{f, fn})
			}
		}
	}
	return all
}

// successor is what a function of From is on To.
func (c Change) successor(old located, statement finding.Span) (located, bool) {
	heir, kept := c.namesake(old)
	code := old.code(statement)
	if kept && (code == nil || len(heir.copies(code)) > 0) {
		return heir, true
	}
	if !kept {
		if heir, kept = c.renamed(old); kept {
			return heir, true
		}
	}
	// The statement was moved out into a function that the old one now calls, or its function was folded into another.
	for _, other := range c.functions(old.file.Language) {
		if len(code) < telling || len(other.copies(code)) == 0 {
			continue
		}
		was, existed := c.Reverse().namesake(other)
		if (!existed || len(was.copies(code)) == 0) && (!kept || slices.Contains(heir.shape(), lastName(other.function.name))) {
			return other, true
		}
	}
	return heir, kept
}

// namesake is the function of the same name in the same file. Overloads and callbacks are told apart by their code.
func (c Change) namesake(old located) (located, bool) {
	before, after := old.file.namesakes(old.function.name), c.To.File(old.file.Path).namesakes(old.function.name)
	if len(before) == 1 && len(after) == 1 {
		return after[0], true
	}
	own := old.shape()
	// Each unchanged one takes its equal, in order.
	var left []located
	for _, sibling := range before {
		code := sibling.shape()
		at := slices.IndexFunc(after, func(l located) bool { return slices.Equal(l.shape(), code) })
		switch {
		case at < 0:
			left = append(left, sibling)
		case sibling == old:
			return after[at], true
		default:
			after = slices.Delete(after, at, at+1)
		}
	}
	if len(left) == len(after) {
		return after[slices.Index(left, old)], true
	}
	best, likeness := mostLike(own, after)
	return best, likeness >= alike
}

func mostLike(code shape, candidates []located) (best located, likeness float64) {
	for _, candidate := range candidates {
		if own := code.likeness(candidate.shape()); own > likeness {
			best, likeness = candidate, own
		}
	}
	return best, likeness
}

// renamed looks among the functions that are new on To for one that left its name or its file.
func (c Change) renamed(old located) (located, bool) {
	own := old.shape()
	arrivals, departures := c.arrivals(old.file.Language), c.Reverse().arrivals(old.file.Language)
	sameName := func(a, b located) bool {
		return a.function.name != "" && lastName(a.function.name) == lastName(b.function.name)
	}
	score := func(from, to located) float64 {
		if sameName(from, to) {
			return 1 + from.shape().likeness(to.shape())
		}
		return from.shape().likeness(to.shape())
	}
	slices.SortStableFunc(arrivals, func(a, b located) int { return int(1e6 * (score(old, b) - score(old, a))) })
	inFile := func(all []located) int {
		return len(slices.DeleteFunc(slices.Clone(all), func(l located) bool { return l.file.Path != old.file.Path }))
	}
	swapped := inFile(arrivals) == 1 && inFile(departures) == 1
	for _, arrival := range arrivals {
		likeness := own.likeness(arrival.shape())
		if !sameName(old, arrival) && likeness < alike && (!swapped || arrival.file.Path != old.file.Path || likeness < akin) {
			continue
		}
		if !slices.ContainsFunc(departures, func(rival located) bool { return score(rival, arrival) > score(old, arrival) }) {
			return arrival, true
		}
	}
	return located{}, false
}

// functions lists those of the changed files on To, each after those that it holds.
func (c Change) functions(language Language) (all []located) {
	for _, name := range c.Paths {
		if own := LanguageOf(name); own != language && path.Ext(name) != "" {
			continue
		}
		if file := c.To.File(name); file != nil && file.Language == language {
			for _, fn := range slices.Backward(file.functions) {
				all = append(all, located{file, fn})
			}
		}
	}
	return all
}

func (c Change) arrivals(language Language) []located {
	return slices.DeleteFunc(c.functions(language), func(l located) bool {
		_, existed := c.Reverse().namesake(l)
		return existed
	})
}

func (c Change) fileSuccessor(old *File) (best *File) {
	if same := c.To.File(old.Path); same != nil {
		return same
	}
	own, most := old.fileShape(), 0.0
	for _, name := range c.Paths {
		if LanguageOf(name) != LanguageOf(old.Path) || c.From.File(name) != nil || c.To.File(name) == nil {
			continue
		}
		likeness := own.likeness(c.To.File(name).fileShape())
		if path.Base(name) == path.Base(old.Path) {
			likeness += akin
		}
		if likeness >= alike && likeness > most {
			best, most = c.To.File(name), likeness
		}
	}
	return best
}

// own lists the statements of the function that can be seen to run.
func (l located) own() (all []statement) {
	first, _ := slices.BinarySearchFunc(l.file.statements, l.function.from, func(s statement, from int) int { return s.from - from })
	for _, s := range l.file.statements[first:] {
		if s.from >= l.function.to {
			break
		}
		if s.owner == l.function && !s.idle {
			all = append(all, s)
		}
	}
	return all
}

// code is the shape of the longest statement within some lines: in "if (a) run(b)", the call.
func (l located) code(lines finding.Span) (longest shape) {
	for _, s := range l.own() {
		if own := l.file.span(s.extent); lines.Holds(own.First) && lines.Holds(own.Last) {
			if code := l.file.shapeOf(s.extent); len(code) >= len(longest) {
				longest = code
			}
		}
	}
	return longest
}

func (l located) copies(code shape) (all []finding.Span) {
	for _, s := range l.own() {
		if slices.Equal(l.file.shapeOf(s.extent), code) {
			all = append(all, l.file.span(s.extent))
		}
	}
	return all
}

// find is where a statement of the old function is in this one. It is zero unless that is certain.
func (l located) find(old located, statement finding.Span) finding.Span {
	code := old.code(statement)
	before, after := old.copies(code), l.copies(code)
	at := slices.IndexFunc(before, func(lines finding.Span) bool { return statement.Holds(lines.First) })
	if at < 0 || len(before) != len(after) {
		return finding.Span{}
	}
	return l.file.At(after[at].First).Statement
}
