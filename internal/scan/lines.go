package scan

import (
	"iter"
	"slices"
	"strings"
)

// line is a line of a file, joined with those that its backslashes continue it on.
type line struct {
	text   string
	number int
	// joins are the offsets in text at which a later line begins.
	joins []int
	// above and below are the rest of the file.
	above, below string
	comment      bool
	// fenced is inside a Markdown code fence.
	fenced bool
}

func (l *line) numberAt(offset int) int {
	later, _ := slices.BinarySearch(l.joins, offset+1)
	return l.number + later
}

// startsWord reports whether offset is not in the middle of a word. An escape such as \n ends one.
func (l *line) startsWord(offset int) bool {
	if offset == 0 || !isWordByte(l.text[offset]) || !isWordByte(l.text[offset-1]) {
		return true
	}
	if offset >= 2 && (l.text[offset-2] == '\\' || l.text[offset-1] == '_' && l.text[offset-2] == ' ') {
		return true
	}
	_, joined := slices.BinarySearch(l.joins, offset)
	return joined || offset == 1 && l.text[0] == '_'
}

func isWordByte(b byte) bool {
	return b == '_' || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}

// lines yields the same line value again and again.
func (p *place) lines(text string) iter.Seq[*line] {
	return func(yield func(*line) bool) {
		reader := syntaxReader{language: p.language}
		current := &line{number: 1, below: text}
		for current.below != "" {
			current.above = text[:len(text)-len(current.below)]
			current.text, current.below = cutLine(current.below)
			current.joins = current.joins[:0]
			current.comment, current.fenced = reader.read(current.text)
			// A backslash does not continue a comment in a shell or in Python.
			if !current.comment && strings.HasSuffix(current.text, `\`) {
				current.join()
			}
			if !yield(current) {
				return
			}
			current.number += 1 + len(current.joins)
		}
	}
}

func cutLine(text string) (first, rest string) {
	first, rest, _ = strings.Cut(text, "\n")
	return strings.TrimSuffix(first, "\r"), rest
}

func (l *line) join() {
	var joined strings.Builder
	last := l.text
	for strings.HasSuffix(last, `\`) && l.below != "" {
		joined.WriteString(last[:len(last)-1])
		l.joins = append(l.joins, joined.Len())
		last, l.below = cutLine(l.below)
	}
	joined.WriteString(last)
	l.text = joined.String()
}

// syntaxReader follows a file's block comments and code fences from line to line.
type syntaxReader struct {
	language
	inBlock bool
	// pastHeader is set once a line has held anything but a comment.
	pastHeader bool
	fence      string
}

func (s *syntaxReader) read(text string) (comment, fenced bool) {
	text = strings.TrimLeft(text, " \t")
	switch {
	case s.language&markdown != 0:
		return false, s.readFence(text)
	case s.language&hashComments != 0 && strings.HasPrefix(text, "#"):
		comment = !strings.HasPrefix(text, "#!")
	case s.language&dashComments != 0:
		// Code can follow Lua's --[[ ]] on the same line.
		comment = strings.HasPrefix(text, "--") && !strings.HasPrefix(text, "--[")
	case s.language&batchComments != 0:
		comment = strings.EqualFold(text[:min(len(text), len("rem "))], "rem ")
	case s.language&slashComments != 0:
		comment = s.readSlashes(text)
		s.pastHeader = s.pastHeader || !comment && text != ""
	}
	return comment && !endsCommentEarly(text), false
}

// endsCommentEarly finds what some interpreters take for the end of a line.
func endsCommentEarly(text string) bool {
	return strings.Contains(text, "\r") || strings.Contains(text, "\u2028") || strings.Contains(text, "\u2029")
}

func (s *syntaxReader) readSlashes(text string) bool {
	if !s.inBlock {
		if !strings.HasPrefix(text, "/*") {
			return strings.HasPrefix(text, "//") && !strings.HasPrefix(text, "//go:generate")
		}
		text = " " + text[2:]
	} else if s.pastHeader && !strings.HasPrefix(text, "*") {
		// The opening may have been inside a string, so only a starred line is believed.
		s.inBlock = !strings.Contains(text, "*/")
		return false
	}
	_, after, closed := strings.Cut(text, "*/")
	s.inBlock = !closed
	return strings.TrimSpace(after) == ""
}

func (s *syntaxReader) readFence(text string) bool {
	switch {
	case s.fence != "":
		if strings.HasPrefix(text, s.fence) && strings.Trim(text, s.fence[:1]+" \t") == "" {
			s.fence = ""
		}
	case strings.HasPrefix(text, "```"), strings.HasPrefix(text, "~~~"):
		s.fence = text[:len(text)-len(strings.TrimLeft(text, text[:1]))]
	}
	return s.fence != ""
}
