package scan

import "strings"

// match is where a rule's pattern fits a line.
type match struct {
	rule       *rule
	place      *place
	line       *line
	start, end int
}

// What surrounds a match is read only this far, so that a huge line costs no more than a long one.
const (
	lookBehind = 80
	lookAhead  = 1024
)

func clip(text string) string { return text[:min(len(text), lookAhead)] }

func (m match) text() string   { return clip(m.line.text[m.start:m.end]) }
func (m match) before() string { return m.line.text[max(0, m.start-lookBehind):m.start] }
func (m match) from() string   { return clip(m.line.text[m.start:]) }
func (m match) after() string  { return clip(m.line.text[m.end:]) }

// follows reports whether one of the bytes is right before the match.
func (m match) follows(set string) bool {
	return m.start > 0 && strings.IndexByte(set, m.line.text[m.start-1]) >= 0
}

func (m match) startsWith(prefix string) bool {
	text := m.text()
	return len(text) >= len(prefix) && strings.EqualFold(text[:len(prefix)], prefix)
}

func notMember(m match) bool { return !m.follows(".$") }

const (
	negation     expression = `(?i)(?:\bnever|\bnot|n['’]t|\bcannot|\bavoid|\bwithout)[*_]*\s+(?:(?:ever|to|directly|manually|automatically|\w+,|\w+\s+or|or)\s+){0,3}$`
	commandStart expression = "(?i)(?:^|[|;&(`{]|\\\\n|\\(\\s*f?[\"']|-c\\s+[\"']|^\\s*[-*$>]\\s|\\b(?:then|do|else|sudo|exec|xargs|run:?)\\s)\\s*(?:/[\\w/]*/)?$"
	// tagEnd is an HTML tag or a <placeholder of some words>, up to its closing bracket.
	tagEnd     expression = `(?i)(?:^|[^<])<(?:/?[a-z][\w-]*(?:\s+[\w-]+=(?:"[^"]*"|'[^']*'))*\s*/?|[^\s<>"'$(][^<>"$;&]*[^\s<>"'])$`
	linkTarget expression = `(?:\]\(\s*<?|^\s*\[[^\]]+\]:\s*<?|\b(?:href|src)=["'])(?:\.{1,2}/)*$`
)

func notNegated(m match) bool { return !negation.in(m.before()) }

// isCommand tells a program's name from the same word in a sentence, an option or a table.
func isCommand(m match) bool {
	if m.place.language&markdown != 0 && !m.line.fenced && strings.HasPrefix(m.line.text, "|") {
		return m.follows("`")
	}
	return commandStart.in(m.before())
}

// isRealWrite turns down a ">" that is an arrow, the end of a tag or a placeholder, a Markdown quotation,
// or a sign between plain words, as in Settings > Rules.
func isRealWrite(m match) bool {
	if !m.startsWith(">") {
		return true
	}
	const (
		plainWords expression = `^[>\s]*$|^[-*#>\d.\s]*[A-Z][a-z]+[A-Za-z ,:>]* $`
		prints     expression = `(?i)\b(?:echo|printf|cat|run|execute)\b`
	)
	before := m.line.text[max(0, m.start-lookAhead):m.start]
	inProse := m.place.language&markdown != 0 && !m.line.fenced && plainWords.in(before) && !prints.in(before)
	return !inProse && !m.follows("-=") && (m.place.language&shellScript != 0 && !m.line.comment || !tagEnd.in(m.before()))
}

func notMarkdownLink(m match) bool {
	return m.place.language&markdown == 0 || m.line.fenced || !linkTarget.in(m.before())
}

func inCharacterClass(m match) bool {
	before := m.line.text[max(0, m.start-lookAhead):m.start]
	open := strings.LastIndexByte(before, '[')
	if open < 0 || strings.ContainsAny(strings.ReplaceAll(before[open:], `\]`, ""), `]"'`) {
		return false
	}
	return strings.Contains(m.after(), "]")
}
