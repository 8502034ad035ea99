package place

import (
	"slices"
	"strconv"
	"strings"
)

// shape is code without its layout: what a formatter leaves as it was.
type shape []string

func (f *File) shapeOf(e extent) shape {
	var words shape
	next, _ := slices.BinarySearchFunc(f.statements, e.from, func(s statement, from int) int { return s.from - from })
	current, firstDepth := statement{}, -1
	for i := e.from; i < e.to; i++ {
		for ; next < len(f.statements) && f.statements[next].from <= i; next++ {
			if current = f.statements[next]; firstDepth < 0 {
				firstDepth = current.depth
			}
			// Python's indentation is no layout, nor is the line's end after a bare return.
			if i > e.from && !f.isDocstring(current.extent) && (f.Language == Python || f.at(i-1).is("return", ";") && f.afterBareReturn(i)) {
				words = append(words, "\n"+strconv.Itoa(current.depth-firstDepth))
			}
		}
		if f.isDocstring(current.extent) || f.isLayout(i, current) {
			continue
		}
		word := f.spelling(i)
		// Python joins strings that stand side by side, and so does a formatter.
		if prefix, text, isString := strings.Cut(word, `"`); isString && f.Language == Python && f.at(f.beside(i, -1)).kind == stringToken &&
			len(words) > 0 && strings.HasPrefix(words[len(words)-1], prefix+`"`) {
			words[len(words)-1] += text
		} else {
			words = append(words, word)
		}
	}
	return words
}

func (f *File) afterBareReturn(i int) bool { return f.at(i-1).is("return") || f.at(i-2).is("return") }

func (f *File) isLayout(i int, in statement) bool {
	switch t := f.at(i); {
	case t.is(";"):
		// The semicolon of "if (a);" is a statement.
		keyword := f.at(i-1).pair - 1
		endsDo := f.at(keyword-1).is("}") && f.at(f.at(keyword-1).pair-1).is("do")
		emptyBody := f.at(i-1).is(")") && isControl(f.at(keyword)) && !f.at(keyword-1).is(".") && !endsDo
		return f.Language != CLike && !f.at(t.within).is("(") && !emptyBody
	case t.is(`\`):
		return f.Language == Python
	case t.is(","):
		return f.at(i+1).closes() && !f.makesTuple(i, in)
	case t.is("("):
		return f.onlyWraps(i, in)
	case t.is(")"):
		return t.pair >= 0 && f.onlyWraps(t.pair, in)
	}
	return false
}

// makesTuple reports whether a trailing comma is that of Python's (x,).
func (f *File) makesTuple(comma int, in statement) bool {
	open := f.at(comma).within
	if f.Language != Python || !f.at(open).is("(") || !f.groups(open, in) || f.at(open-1).is("import") {
		return false
	}
	return !slices.ContainsFunc(f.tokens[open:comma], func(t token) bool { return t.is(",") && t.within == open })
}

// spelling gives a string one form, whichever quotes it has, and a number whichever case.
func (f *File) spelling(i int) string {
	t := f.at(i)
	prefix := t.text[:wordLength(t.text)]
	if t.kind == wordToken && '0' <= t.text[0] && t.text[0] <= '9' {
		return strings.ToLower(t.text)
	}
	if t.kind != stringToken || f.Language != Python && f.Language != JavaScript || !isQuoted(t.text[len(prefix):]) {
		return t.text
	}
	text := withoutQuotes(t.text[len(prefix):])
	if f.Language == JavaScript && f.at(t.within).is("{") && f.at(i-1).is("{", ",") && f.at(i+1).is(":") {
		return text // A key means the same without quotes.
	}
	if !strings.ContainsAny(prefix, "rR") {
		text = strings.NewReplacer(`\\`, `\\`, `\'`, `'`, `\"`, `"`).Replace(text)
	}
	if prefix = strings.ToLower(prefix); f.Language == Python && !strings.ContainsAny(prefix, "ft") {
		text = strings.NewReplacer("{", "{{", "}", "}}").Replace(text) // As an f-string has it.
	}
	return strings.Trim(prefix, "uf") + `"` + text
}

func (f *File) functionShape(fn *function) shape {
	from := fn.from
	for f.at(from).is("export", "default") {
		from++
	}
	words, own := f.shapeOf(extent{from, fn.to}), lastName(fn.name)
	// Only the name that declares it is left out: in os.system(x), a function called system names something else.
	if at := slices.Index(words, own); at >= 0 && at < fn.body-from {
		words[at] = ""
	}
	return words
}

// fileShape falls back to lines for a language that is not read.
func (f *File) fileShape() shape {
	if f.Language != "" {
		return f.shapeOf(extent{0, len(f.tokens)})
	}
	var lines shape
	for _, line := range f.lines {
		if line = strings.TrimRight(line, " \t"); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// likeness is the share of neighbouring pairs that two shapes have in common, from 0 to 1.
func (s shape) likeness(other shape) float64 {
	if slices.Equal(s, other) {
		return 1
	}
	pairs, common := map[[2]string]int{}, 0
	for i := 1; i < len(s); i++ {
		pairs[[2]string{s[i-1], s[i]}]++
	}
	for i := 1; i < len(other); i++ {
		if pair := [2]string{other[i-1], other[i]}; pairs[pair] > 0 {
			pairs[pair]--
			common++
		}
	}
	return 2 * float64(common) / float64(len(s)+len(other))
}
