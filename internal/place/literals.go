package place

import (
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
	if !isQuoted(literal[len(prefix):]) {
		return strings.Trim(literal, "`")
	}
	rest := withoutQuotes(literal[len(prefix):])
	if strings.ContainsAny(prefix, "rR") {
		return rest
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

// Regexps lists the patterns of the JavaScript regular expression literals on some lines.
func (f *File) Regexps(lines finding.Span) []string {
	return f.collect(lines, regexpToken, func(text string) string { return text[1:strings.LastIndex(text, "/")] })
}

func (f *File) collect(lines finding.Span, of kind, value func(string) string) (values []string) {
	first, _ := slices.BinarySearchFunc(f.tokens, lines.First, func(t token, line int) int { return t.endLine - line })
	seen := map[string]bool{}
	for _, t := range f.tokens[first:] {
		if t.line > lines.Last {
			break
		}
		if t.kind == of && !seen[t.text] {
			seen[t.text] = true
			values = append(values, value(t.text))
		}
	}
	return values
}

// Definition is the first statement that gives a name its value, and is zero if there is none.
func (f *File) Definition(name string) finding.Span {
	for i, t := range f.tokens {
		if t.is(name) && f.at(i+1).is("=", ":=") && !f.at(t.within).is("(") {
			return f.Statement(t.line)
		}
	}
	return finding.Span{}
}
