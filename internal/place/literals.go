package place

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"proofgate/internal/finding"
)

func isQuoted(text string) bool {
	return len(text) >= 2 && (text[0] == '"' || text[0] == '\'') && text[len(text)-1] == text[0]
}

func withoutQuotes(text string) string {
	if len(text) >= 6 && text[1] == text[0] && text[2] == text[0] {
		return text[3 : len(text)-3]
	}
	return text[1 : len(text)-1]
}

// Unquote is the value of a string literal. An escape that Go does not know keeps its backslash, as in Python.
func Unquote(literal string) string {
	prefix := literal[:wordLength(literal)]
	rest := strings.Trim(literal, "`")
	if isQuoted(literal[len(prefix):]) {
		if rest = withoutQuotes(literal[len(prefix):]); strings.ContainsAny(prefix, "rR") {
			return rest
		}
	}
	var value strings.Builder
	for rest != "" {
		if r, _, tail, err := strconv.UnquoteChar(rest, 0); err == nil {
			value.WriteRune(r)
			rest = tail
			continue
		}
		if len(rest) > 1 && strings.ContainsAny(rest[1:2], `'"/`) {
			rest = rest[1:]
		}
		value.WriteByte(rest[0])
		rest = rest[1:]
	}
	return value.String()
}

// Whole is all the lines of the file.
func (f *File) Whole() finding.Span { return finding.Span{First: 1, Last: len(f.lines)} }

// Strings lists the values of the string literals on some lines, once each.
func (f *File) Strings(lines finding.Span) []string { return f.collect(lines, stringToken, Unquote) }

// Words lists the names and numbers on some lines, once each.
func (f *File) Words(lines finding.Span) []string {
	return f.collect(lines, wordToken, func(text string) string { return text })
}

// Members lists what some lines read from objects without calling it: a.name, a["name"] and a.get("name").
func (f *File) Members(lines finding.Span) (names []string) {
	for i, t := range f.tokensOn(lines) {
		before := f.at(i - 1)
		isKey := before.is("[") && f.at(i-2).endsOperand() || f.at(i+1).is("in") ||
			before.is("(") && f.at(i-2).is("get", "pop", "hasOwnProperty")
		switch {
		case t.kind == wordToken && before.is(".", "?.") && !f.at(i+1).is("("):
			names = append(names, t.text)
		case t.kind == stringToken && isKey:
			names = append(names, Unquote(t.text))
		case t.kind == wordToken && before.is("{", ",") && f.isPattern(t.within):
			names = append(names, t.text)
		}
	}
	return withoutRepeats(names)
}

// isPattern reports whether a brace takes an object apart, as in const {a} = b and ({a}) => a.
func (f *File) isPattern(brace int) bool {
	t := f.at(brace)
	list := f.at(t.within)
	return t.is("{") && (f.at(t.pair+1).is("=") || list.is("(") && f.at(list.pair+1).is("=>", "{"))
}

// Patterns lists the regular expressions that some lines spell out, or name as constants of the file.
func (f *File) Patterns(lines finding.Span) []string {
	patterns := f.spelledPatterns(lines)
	for _, word := range f.Words(lines) {
		if definition := f.Definition(word); definition != (finding.Span{}) {
			patterns = append(patterns, f.spelledPatterns(definition)...)
		}
	}
	return withoutRepeats(patterns)
}

func (f *File) spelledPatterns(lines finding.Span) (patterns []string) {
	for i, t := range f.tokensOn(lines) {
		isModule := f.at(i-3).is("re", "regex")
		switch {
		case t.kind == regexpToken:
			patterns = append(patterns, t.text[1:strings.LastIndex(t.text, "/")])
		case t.is("(") && (f.at(i-1).is("RegExp") || isModule && f.at(i-2).is(".")):
			pattern := f.constantText(i + 1)
			if slices.ContainsFunc(f.tokens[i:max(i, t.pair)], func(t token) bool { return t.is("VERBOSE", "X") }) {
				pattern = "(?x)" + pattern
			}
			patterns = append(patterns, pattern)
		}
	}
	return slices.DeleteFunc(patterns, func(pattern string) bool { return pattern == "" })
}

// constantText joins the strings of an argument, and of the constants that it names.
func (f *File) constantText(from int) string {
	const maxPieces = 200
	var text strings.Builder
	for pending, pieces := []int{from}, 0; len(pending) > 0 && pieces < maxPieces; pieces++ {
		i := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		t, next := f.at(i), f.at(i+1)
		if next.is("+") || next.is("}") && f.at(next.pair).is("${") || next.is("${") {
			pending = append(pending, i+2)
		} else if t.kind == stringToken && next.kind == stringToken {
			pending = append(pending, i+1)
		}
		if value := f.valueOf(t.text); t.kind == wordToken && value >= 0 {
			pending = append(pending, value)
		} else if t.kind == stringToken {
			text.WriteString(Unquote(t.text))
		}
	}
	return text.String()
}

func (f *File) tokensOn(lines finding.Span) iter.Seq2[int, token] {
	first, _ := slices.BinarySearchFunc(f.tokens, lines.First, func(t token, line int) int { return t.endLine - line })
	return func(yield func(int, token) bool) {
		for i := first; i < len(f.tokens) && f.tokens[i].line <= lines.Last && yield(i, f.tokens[i]); i++ {
		}
	}
}

func (f *File) collect(lines finding.Span, of kind, value func(string) string) (values []string) {
	for _, t := range f.tokensOn(lines) {
		if t.kind == of {
			values = append(values, value(t.text))
		}
	}
	return withoutRepeats(values)
}

func withoutRepeats(texts []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(texts, func(text string) bool {
		repeated := seen[text]
		seen[text] = true
		return repeated
	})
}

// Definition is the first statement that gives a name its value, and is zero if there is none.
func (f *File) Definition(name string) finding.Span {
	if value := f.valueOf(name); value >= 0 {
		return f.Statement(f.at(value - 1).line)
	}
	return finding.Span{}
}

// valueOf is the token after a name's first =, or -1.
func (f *File) valueOf(name string) int {
	for i, t := range f.tokens {
		if t.text == name && f.at(i+1).is("=", ":=") && !f.at(t.within).is("(") {
			return i + 2
		}
	}
	return -1
}
