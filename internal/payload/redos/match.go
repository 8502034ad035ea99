package redos

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
)

const maxSteps = 300_000

var foreignSyntax = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\\u[0-9a-fA-F]{4}|\\k<\w+>|\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\(\?<?[=!]|\(\?P=\w+\)|\(\?>|\(\?[aiLmsux]+\)|[*+]\+|\{,|\|`)
})

// translate rewrites what Go's parser lacks. Look-arounds become optional groups, and back-references go.
func translate(pattern string) string {
	if strings.HasPrefix(pattern, "(?x)") {
		pattern = regexp.MustCompile(`(?m)(^|\s)#.*$|\s`).ReplaceAllString(pattern, "")
	}
	return foreignSyntax().ReplaceAllStringFunc(pattern, func(part string) string {
		switch {
		case part == "|":
			// Without the group, the parser would merge alternatives that overlap.
			return "|()"
		case part == "{,":
			return "{0,"
		case part == `\Z`:
			return `\z`
		case part[0] == '[':
			return regexp.MustCompile(`\\u([0-9a-fA-F]{4})`).ReplaceAllString(part, `\x{$1}`)
		case strings.HasPrefix(part, `\u`):
			return `\x{` + part[2:] + `}`
		case part[0] == '\\' && (part[1] == 'k' || '1' <= part[1] && part[1] <= '9'), part[0] == '(' && strings.HasSuffix(part, ")"):
			return "(?:)"
		case part == "(?>":
			return "(?:"
		case part[0] == '(':
			return "(?:|()"
		case part[0] == '\\':
			return part
		}
		return part[:1]
	})
}

// steps counts what a backtracking engine does to find a match that reaches the end of the text.
func steps(tree *syntax.Regexp, text string) int {
	m := matcher{text: []rune(text)}
	for start := 0; start <= len(m.text); start++ {
		if m.match(tree, start, func(end int) bool { return end == len(m.text) }) {
			break
		}
	}
	return m.steps
}

type matcher struct {
	text  []rune
	steps int
}

// match is also true once the steps are used up, which unwinds it.
func (m *matcher) match(tree *syntax.Regexp, at int, then func(int) bool) bool {
	if m.steps++; m.steps >= maxSteps {
		return true
	}
	switch tree.Op {
	case syntax.OpLiteral:
		end := at + len(tree.Rune)
		return end <= len(m.text) && slices.Equal(m.text[at:end], tree.Rune) && then(end)
	case syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return at < len(m.text) && accepts(tree, m.text[at]) && then(at+1)
	case syntax.OpBeginText, syntax.OpBeginLine:
		return at == 0 && then(at)
	case syntax.OpEndText, syntax.OpEndLine:
		return at == len(m.text) && then(at)
	case syntax.OpAlternate:
		return slices.ContainsFunc(tree.Sub, func(sub *syntax.Regexp) bool { return m.match(sub, at, then) })
	case syntax.OpStar, syntax.OpPlus, syntax.OpQuest, syntax.OpRepeat:
		return m.repeat(tree, 0, at, then)
	}
	return m.sequence(tree.Sub, at, then)
}

func (m *matcher) sequence(parts []*syntax.Regexp, at int, then func(int) bool) bool {
	if len(parts) == 0 {
		return then(at)
	}
	return m.match(parts[0], at, func(next int) bool { return m.sequence(parts[1:], next, then) })
}

func (m *matcher) repeat(tree *syntax.Regexp, done, at int, then func(int) bool) bool {
	least, most := bounds(tree)
	again := func(next int) bool { return (next > at || done < least) && m.repeat(tree, done+1, next, then) }
	return done != most && m.match(tree.Sub[0], at, again) || done >= least && then(at)
}

func accepts(class *syntax.Regexp, r rune) bool {
	for span := range slices.Chunk(class.Rune, 2) {
		if span[0] <= r && r <= span[1] {
			return true
		}
	}
	return class.Op == syntax.OpAnyChar || class.Op == syntax.OpAnyCharNotNL && r != '\n'
}
