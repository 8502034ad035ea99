package place

import (
	"slices"
	"strings"

	"proofgate/internal/finding"
)

// At is the place of a line. One that holds no statement means its function, and so does the comment above a
// function. The file is the place of a line at module level or past the end, and of one that several functions share.
func (f *File) At(line int) finding.Place {
	fn, shared := f.functionOf(line)
	if fn == nil && !shared {
		return f.placeOf(f.documentedAt(line))
	}
	p := f.placeOf(fn)
	if fn != nil && !shared {
		p.Statement = f.statementsAt(line, func(s statement) bool { return s.owner == fn && !s.idle })
	}
	return p
}

// functionOf is the innermost function that holds a line. Where several lie side by side on it, as in a minified
// file, it is the one around them all.
func (f *File) functionOf(line int) (found *function, shared bool) {
	for _, fn := range f.functions {
		if !f.span(fn.extent).Holds(line) || fn.name == "" && !f.runsAt(fn, line) {
			continue
		}
		if found == nil && !shared || fn.parent == found && !shared {
			found = fn
			continue
		}
		for shared = true; found != nil && !found.holds(fn.from); {
			found = found.parent
		}
	}
	// In "get(url, {done() {" the statement is the outer function's, and no header.
	if found != nil && !shared && found.parent != nil && !f.runsAt(found, line) && f.callsBefore(found, line) {
		found = found.parent
	}
	return found, shared
}

func (f *File) runsAt(fn *function, line int) bool {
	return fn.name == "" && line > f.at(fn.body).line ||
		f.statementsAt(line, func(s statement) bool { return s.owner == fn && !s.idle }) != finding.Span{}
}

func (f *File) callsBefore(fn *function, line int) bool {
	for i := fn.from - 1; f.at(i).line == line; i-- {
		if f.at(i).is("(") {
			return true
		}
	}
	return false
}

func (f *File) documentedAt(line int) *function {
	next := slices.IndexFunc(f.tokens, func(t token) bool { return t.endLine >= line })
	if line < 1 || next < 0 || f.at(next).line <= line {
		return nil
	}
	if slices.ContainsFunc(f.lines[line-1:f.at(next).line-1], func(text string) bool { return strings.TrimSpace(text) == "" }) {
		return nil
	}
	fn, _ := f.functionOf(f.at(next).line)
	return fn
}

// statementsAt is the lines of the statements that hold a line.
func (f *File) statementsAt(line int, counts func(statement) bool) (all finding.Span) {
	for _, s := range f.statements {
		switch lines := f.span(s.extent); {
		case lines.First > line:
			return all
		case !lines.Holds(line) || !counts(s):
		case all.First == 0:
			all = lines
		default:
			all.Last = max(all.Last, lines.Last)
		}
	}
	return all
}

// Statement is the lines of the statement that holds a line, at module level too, or else that line alone.
func (f *File) Statement(line int) finding.Span {
	if lines := f.statementsAt(line, func(s statement) bool { return !s.idle }); lines.First > 0 {
		return lines
	}
	return finding.Span{First: line, Last: line}
}

func (f *File) placeOf(fn *function) finding.Place {
	if fn == nil {
		return finding.Place{File: f.Path}
	}
	return finding.Place{File: f.Path, Function: fn.name, Lines: f.span(fn.extent)}
}

// Functions lists the file's functions, each before those that it holds.
func (f *File) Functions() []finding.Place {
	places := make([]finding.Place, len(f.functions))
	for i, fn := range f.functions {
		places[i] = f.placeOf(fn)
	}
	return places
}

// Named is the place of a function, given as Cart.add, Cart::add, add or add(). A line that lies in it narrows the
// place to a statement, and any other line only chooses between functions of one name. It is false, with the file
// as the place, if there is no such function or no telling which is meant.
func (f *File) Named(name string, line int) (finding.Place, bool) {
	matches := f.withName(name)
	distance := func(fn *function) int { lines := f.span(fn.extent); return max(lines.First-line, line-lines.Last, 0) }
	if len(matches) == 0 || len(matches) > 1 && line < 1 {
		return f.placeOf(nil), false
	}
	fn := slices.MinFunc(matches, func(a, b *function) int { return distance(a) - distance(b) })
	if p := f.At(line); distance(fn) == 0 && p.HasFunction() {
		if at := f.lookup(p); at != nil && fn.holds(at.from) {
			return p, true
		}
	}
	return f.placeOf(fn), true
}

func (f *File) withName(name string) (matches []*function) {
	name = strings.TrimSuffix(strings.TrimSpace(name), "()")
	if !strings.Contains(name, "/") {
		name = strings.NewReplacer("::", ".", "#", ".", ".prototype.", ".", "(*", "", ")", "", ".<locals>.", ".").Replace(name)
	}
	for _, fits := range []func(own string) bool{
		func(own string) bool { return own == name },
		func(own string) bool { return strings.HasSuffix(own, "."+name) },
		func(own string) bool { return strings.HasSuffix(name, "."+own) },
	} {
		for _, fn := range f.functions {
			if fn.name != "" && fits(fn.name) {
				matches = append(matches, fn)
			}
		}
		if matches != nil {
			break
		}
	}
	return matches
}

// lookup is the function that a place of this file stands for, or nil.
func (f *File) lookup(p finding.Place) *function {
	for _, fn := range f.functions {
		if fn.name == p.Function && f.span(fn.extent) == p.Lines {
			return fn
		}
	}
	return nil
}
