package place

import (
	"slices"
	"strings"
)

type kind uint8

const (
	noToken kind = iota
	wordToken
	stringToken
	regexpToken
	symbolToken
	// directiveToken is a whole line of a C-like language that starts with #.
	directiveToken
)

type token struct {
	kind                  kind
	text                  string
	offset, line, endLine int
	// pair is the index of a bracket's other half, and within that of the bracket around the token, or -1.
	pair, within int
}

// is reports whether the token is one of these words or symbols.
func (t token) is(texts ...string) bool {
	return (t.kind == wordToken || t.kind == symbolToken) && slices.Contains(texts, t.text)
}

func (t token) opens() bool  { return t.is("(", "[", "{", "${") }
func (t token) closes() bool { return t.is(")", "]", "}") }

// endsOperand reports whether an expression may end with the token.
func (t token) endsOperand() bool {
	if t.kind == symbolToken {
		return t.closes() || t.is("++", "--")
	}
	return t.kind != noToken &&
		!t.is("return", "typeof", "case", "in", "of", "instanceof", "new", "throw", "else", "await", "yield", "void")
}

type lexer struct {
	language  Language
	text      string
	pos, line int
	tokens    []token
	open      []int
}

func lex(language Language, text string) []token {
	l := &lexer{language: language, text: text, line: 1}
	for l.pos < len(text) {
		switch rest := text[l.pos:]; {
		case rest[0] <= ' ':
			l.skip(1)
		case language == Python && rest[0] == '#', language != Python && strings.HasPrefix(rest, "//"),
			l.pos == 0 && strings.HasPrefix(rest, "#!"):
			l.skip(lengthThrough(rest, 0, "\n"))
		case language != Python && strings.HasPrefix(rest, "/*"):
			l.skip(lengthThrough(rest, 2, "*/"))
		default:
			l.read(rest)
		}
	}
	for _, unclosed := range l.open {
		l.tokens[unclosed].pair = len(l.tokens) - 1
	}
	return l.tokens
}

func lengthThrough(text string, from int, end string) int {
	if at := strings.Index(text[from:], end); at >= 0 {
		return from + at + len(end)
	}
	return len(text)
}

func (l *lexer) skip(n int) {
	l.line += strings.Count(l.text[l.pos:l.pos+n], "\n")
	l.pos += n
}

func (l *lexer) emit(of kind, length int) {
	t := token{kind: of, text: l.text[l.pos : l.pos+length], offset: l.pos, line: l.line, pair: -1, within: -1}
	l.skip(length)
	t.endLine = l.line
	if top := len(l.open) - 1; t.closes() && top >= 0 {
		t.pair, l.open = l.open[top], l.open[:top]
		l.tokens[t.pair].pair = len(l.tokens)
	}
	if len(l.open) > 0 {
		t.within = l.open[len(l.open)-1]
	}
	if t.opens() {
		l.open = append(l.open, len(l.tokens))
	}
	l.tokens = append(l.tokens, t)
}

func isWordByte(c byte) bool {
	return c == '_' || c == '$' || c >= 0x80 || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

func wordLength(text string) (n int) {
	for n < len(text) && isWordByte(text[n]) {
		n++
	}
	return n
}

func (l *lexer) read(rest string) {
	word := wordLength(rest)
	prefixed := l.language == Python && word <= 2 && strings.Trim(strings.ToLower(rest[:word]), "rbfut") == ""
	if word == 0 || prefixed {
		if quoted := l.quotedLength(rest[word:]); quoted > 0 {
			l.emit(stringToken, word+quoted)
			return
		}
	}
	switch {
	case word > 0:
		l.emit(wordToken, word)
	case l.language == JavaScript && rest[0] == '`':
		l.readTemplate(1)
	case l.language == JavaScript && rest[0] == '/' && l.regexpLength(rest) > 0:
		l.emit(regexpToken, l.regexpLength(rest))
	case l.language == CLike && rest[0] == '#':
		l.emit(directiveToken, directiveLength(rest))
	default:
		l.emit(symbolToken, symbolLength(rest))
		if last := l.tokens[len(l.tokens)-1]; last.closes() && last.pair >= 0 && l.tokens[last.pair].is("${") {
			l.readTemplate(0)
		}
	}
}

func symbolLength(rest string) int {
	for _, symbol := range [...]string{"...", "===", "!==", "=>", "->", "::", ":=", "+=", "==", "!=", "<=", "||", "&&",
		"??", "?.", "++", "--", "**"} {
		if strings.HasPrefix(rest, symbol) {
			return len(symbol)
		}
	}
	return 1
}

func directiveLength(rest string) (n int) {
	for n < len(rest) && (rest[n] != '\n' || rest[n-1] == '\\') {
		n++
	}
	return n
}

// quotedLength is 0 where no string starts. A quote that its line leaves open is an apostrophe in JSX, or a lifetime.
func (l *lexer) quotedLength(rest string) int {
	switch {
	case rest == "":
		return 0
	case rest[0] == '`' && l.language == Go:
		return lengthThrough(rest, 1, "`")
	case rest[0] != '"' && rest[0] != '\'':
		return 0
	}
	quote := rest[:1]
	if triple := strings.Repeat(quote, 3); l.language != JavaScript && strings.HasPrefix(rest, triple) {
		quote = triple
	}
	for at := len(quote); at < len(rest) && (rest[at] != '\n' || len(quote) == 3); at++ {
		if rest[at] == '\\' {
			at++
		} else if strings.HasPrefix(rest[at:], quote) {
			return at + len(quote)
		}
	}
	return 0
}

// readTemplate reads a template literal up to its end or its next interpolation, which is read as a bracket.
func (l *lexer) readTemplate(at int) {
	rest := l.text[l.pos:]
	for ; at < len(rest); at++ {
		switch {
		case rest[at] == '\\':
			at++
		case rest[at] == '`':
			l.emit(stringToken, at+1)
			return
		case strings.HasPrefix(rest[at:], "${"):
			l.emit(stringToken, at)
			l.emit(symbolToken, 2)
			return
		}
	}
	l.emit(stringToken, len(rest))
}

// regexpLength is 0 where the slash divides, or closes a JSX tag.
func (l *lexer) regexpLength(rest string) int {
	if n := len(l.tokens); n > 0 {
		last := l.tokens[n-1]
		afterHeader := last.is(")") && last.pair > 0 && l.tokens[last.pair-1].is("if", "while", "for")
		afterBlock := last.is("}") && last.endLine < l.line && !strings.HasPrefix(rest, "/>")
		if last.is("<") || last.endsOperand() && !afterHeader && !afterBlock {
			return 0
		}
	}
	inClass := false
	for at := 1; at < len(rest) && rest[at] != '\n'; at++ {
		switch c := rest[at]; {
		case c == '\\':
			at++
		case c == '[' || c == ']':
			inClass = c == '['
		case c == '/' && !inClass:
			return at + 1 + wordLength(rest[at+1:])
		}
	}
	return 0
}
