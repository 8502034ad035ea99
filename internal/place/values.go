package place

import (
	"slices"

	"proofgate/internal/finding"
)

// Wrapping is the text that goes before some code, and the text that goes after it.
type Wrapping struct{ Before, After string }

// WrapValues gives a Python or JavaScript file in which a statement's values are wrapped: what it assigns or returns,
// and the list of arguments of each of its outermost calls. It goes by tokens, so odd code may come out broken.
func (f *File) WrapValues(lines finding.Span, result, arguments Wrapping) string {
	from := slices.IndexFunc(f.tokens, func(t token) bool { return t.line >= lines.First })
	to := from
	for to >= 0 && to < len(f.tokens) && f.tokens[to].line <= lines.Last {
		to++
	}
	statement, inserts, hasResult := extent{from, to}, map[int]string{}, false
	wrap := func(e extent, with Wrapping) {
		if last := f.at(e.to - 1); e.from < e.to && e.to <= to {
			end := last.offset + len(last.text)
			inserts[f.at(e.from).offset] += with.Before
			inserts[end] = with.After + inserts[end]
		}
	}
	for i := from; i < to; i++ {
		t := f.tokens[i]
		// A block or a callback that begins on the statement's line may be all that it has.
		if t.within >= from && (f.Language == Python || t.line > lines.First) {
			continue
		}
		if f.beginsArguments(i) {
			wrap(extent{i + 1, t.pair}, arguments)
		} else if !hasResult && f.beginsResult(i) && (t.within < from || f.at(t.within).is("{")) {
			hasResult = true
			wrap(f.resultAfter(i, statement), result)
		}
	}
	var text []byte
	for offset := range len(f.text) {
		text = append(append(text, inserts[offset]...), f.text[offset])
	}
	return string(text) + inserts[len(f.text)]
}

func (f *File) beginsArguments(i int) bool {
	callee := f.at(i - 1)
	return f.at(i).is("(") && callee.endsOperand() && !f.at(f.at(i).pair+1).is("{", "=>") &&
		(f.at(i-2).is(".") || !callee.is("if", "elif", "while", "for", "with", "and", "or", "not", "is", "assert", "import"))
}

func (f *File) beginsResult(i int) bool {
	return f.at(i).is("return", "yield") || f.at(i).is("=", "+=") && f.at(i-1).endsOperand()
}

// resultAfter leaves out what a variable held before, as in page = page + more.
func (f *File) resultAfter(sign int, statement extent) extent {
	start := sign + 1
	if target := f.tokens[statement.from:sign]; f.at(start+len(target)).is("+") &&
		slices.EqualFunc(target, f.tokens[start:start+len(target)], func(a, b token) bool { return a.text == b.text }) {
		start += len(target) + 1
	}
	end := start
	for t := f.at(end); end < statement.to && !t.closes() && !t.is(";") && (f.Language == Python || !t.is(",")); t = f.at(end) {
		end = max(end, t.pair) + 1
	}
	return extent{start, end}
}
