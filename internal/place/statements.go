package place

import "slices"

// splitStatements cuts the tokens of a language with braces at each block, semicolon, header and finished line.
func (f *File) splitStatements(blocks map[int]bool) {
	from := 0
	cut := func(to, next int) {
		if from < to {
			e := extent{from, to}
			f.statements = append(f.statements, statement{extent: e, idle: f.isIdle(e)})
		}
		from = next
	}
	for i, t := range f.tokens {
		inBlock := t.within < 0 || blocks[t.within] && f.at(t.within).is("{")
		switch {
		case t.is("{") && blocks[i], t.is("}") && blocks[t.pair], t.is(";") && inBlock, t.kind == directiveToken:
			cut(i, i+1)
		case blocks[i], inBlock && f.Language == JavaScript && f.startsLine(i):
			cut(i, i)
		case inBlock && t.is(")") && isControl(f.at(t.pair-1)) && !f.at(t.pair-2).is("."),
			inBlock && t.is("else", "do") && i == from,
			inBlock && t.is(":") && f.at(from).is("case", "default"):
			cut(i+1, i+1)
		}
	}
	cut(len(f.tokens), 0)
}

// startsLine reports whether JavaScript would put a semicolon in front of the token.
func (f *File) startsLine(i int) bool {
	t, before := f.at(i), f.at(i-1)
	if t.line <= before.endLine || before.is("const", "let", "var") || t.is("in", "instanceof", "as") {
		return false
	}
	return before.is("return") ||
		before.endsOperand() && (t.kind == wordToken || t.is("++", "--", "@", "#", "!") || t.kind == stringToken && t.text[0] != '`')
}

func (f *File) isIdle(e extent) bool {
	first := f.at(e.from)
	acts := slices.ContainsFunc(f.tokens[e.from:e.to], func(t token) bool { return t.is("(", "=") })
	// The rest of a statement after a callback, as in "}, 100)", and a bare declaration do nothing of their own.
	if first.closes() || first.is(",", "let", "var") {
		return !acts
	}
	return first.is("else", "do", "try", "catch", "finally", "case", "default", "class", "interface") ||
		first.kind == stringToken && e.to == e.from+1
}
