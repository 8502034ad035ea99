package audit

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	maxDepth = 10_000
	// A shorter container is as quick to scan again as to look up.
	minIndexedSize = 128
)

// document is valid JSON, kept as text. A tree of values would take tens of
// times the memory for a trajectory full of token ids.
type document struct {
	text string
	// large holds the large containers, so that passing over one costs the same at any depth.
	large index
}

type parser struct {
	document
	at int
}

// parse checks that text is one JSON value that has a canonical form.
func parse(text string) (value, error) {
	p := &parser{document: document{text: text}}
	if err := p.value(1, false); err != nil {
		return value{}, err
	}
	if p.peek(); p.at < len(text) {
		return value{}, p.fail("more follows the first value; write one JSON object, not NDJSON")
	}
	return p.valueAt(skipSpace(text, 0)), nil
}

// fail gives a position and never the text there, which may be secret.
func (p *parser) fail(problem string) error {
	before := p.text[:p.at]
	line := before[strings.LastIndexByte(before, '\n')+1:]
	return fmt.Errorf("line %d, column %d: %s", strings.Count(before, "\n")+1, utf8.RuneCountInString(line)+1, problem)
}

func (p *parser) expected(what string) error {
	if p.at == len(p.text) {
		return p.fail("the file ends too early; expected " + what)
	}
	return p.fail("expected " + what)
}

// peek moves to the next token and returns its first byte, or 0 at the end.
func (p *parser) peek() byte {
	if p.at = skipSpace(p.text, p.at); p.at == len(p.text) {
		return 0
	}
	return p.text[p.at]
}

func (p *parser) take(b byte) bool {
	found := p.at < len(p.text) && p.text[p.at] == b
	if found {
		p.at++
	}
	return found
}

func (p *parser) value(depth int, inArray bool) error {
	switch first := p.peek(); {
	case first == '"':
		return p.string()
	case first == '-' || isDigit(first):
		return p.number()
	case first == '[' && inArray:
		// Not indexed: such arrays can take two bytes each, and are never passed over twice.
		return p.container(depth, ']')
	case first == '[':
		return p.indexed(depth, ']')
	case first == '{':
		return p.indexed(depth, '}')
	}
	for _, literal := range []string{"true", "false", "null"} {
		if strings.HasPrefix(p.text[p.at:], literal) {
			p.at += len(literal)
			return nil
		}
	}
	return p.expected("a JSON value")
}

func (p *parser) indexed(depth int, closer byte) error {
	entry := p.large.push(p.at)
	err := p.container(depth, closer)
	// All that a small container holds is small too, so its entry is the last.
	if entry.end = int32(p.at); entry.end-entry.start < minIndexedSize {
		p.large.pop()
	}
	return err
}

func (p *parser) container(depth int, closer byte) error {
	if depth > maxDepth {
		return p.fail(fmt.Sprintf("nested deeper than %d levels", maxDepth))
	}
	p.at++
	for more := p.peek() != closer; more; more = p.peek() == ',' && p.take(',') {
		if closer == '}' {
			if err := p.key(); err != nil {
				return err
			}
		}
		if err := p.value(depth+1, closer == ']'); err != nil {
			return err
		}
	}
	if !p.take(closer) {
		return p.expected("a comma or " + string(closer))
	}
	return nil
}

func (p *parser) key() error {
	if p.peek() != '"' {
		return p.expected("a key in double quotes")
	}
	if err := p.string(); err != nil {
		return err
	}
	if p.peek(); !p.take(':') {
		return p.expected("a colon")
	}
	return nil
}

func (p *parser) string() error {
	for p.at++; p.at < len(p.text); {
		size := 1
		switch b := p.text[p.at]; {
		case b == '"':
			p.at++
			return nil
		case b == '\\':
			if _, size = decodeEscape(p.text[p.at:]); size == 0 {
				return p.fail("a malformed escape or a lone surrogate")
			}
		case b < ' ':
			return p.fail("a control character in a string; escape it")
		case b >= utf8.RuneSelf:
			if _, size = utf8.DecodeRuneInString(p.text[p.at:]); size == 1 {
				return p.fail("invalid UTF-8")
			}
		}
		p.at += size
	}
	return p.expected("a closing quote")
}

func (p *parser) number() error {
	start := p.at
	p.take('-')
	valid := p.take('0') || p.digits()
	integerEnd := p.at
	if valid && p.take('.') {
		valid = p.digits()
	}
	if valid && (p.take('e') || p.take('E')) {
		_ = p.take('+') || p.take('-')
		valid = p.digits()
	}
	if !valid {
		return p.expected("a digit")
	}
	if p.at > integerEnd {
		if _, err := strconv.ParseFloat(p.text[start:p.at], 64); err != nil {
			p.at = start
			return p.fail("a number too large for a 64-bit float")
		}
	}
	return nil
}

func (p *parser) digits() bool {
	start := p.at
	for p.at < len(p.text) && isDigit(p.text[p.at]) {
		p.at++
	}
	return p.at > start
}

func skipSpace(text string, at int) int {
	for at < len(text) && (text[at] == ' ' || text[at] == '\n' || text[at] == '\t' || text[at] == '\r') {
		at++
	}
	return at
}
