package finding

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Printable makes users' text safe for one line of a terminal or log: control
// characters, direction overrides and invalid UTF-8 become visible escapes.
func Printable(text string) string {
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == '\n':
			out.WriteString(`\n`)
		case r == '\t':
			out.WriteByte(' ')
		case r == utf8.RuneError && size == 1, r < 0x80 && unicode.IsControl(r):
			fmt.Fprintf(&out, `\x%02x`, text[0])
		case r >= 0x80 && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteString(text[:size])
		}
		text = text[size:]
	}
	return out.String()
}

// Clip cuts text to at most limit bytes, at a character boundary, and marks the cut with "…".
func Clip(text string, limit int) string {
	const mark = "…"
	if len(text) <= limit {
		return text
	}
	if limit < len(mark) {
		return ""
	}
	end := limit - len(mark)
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + mark
}

// Inert keeps a line from being read as a command by whatever collects the log. GitHub's runner finds "::" after
// any leading space. It finds "##[" anywhere, as Azure Pipelines does "##vso[" and TeamCity "##teamcity[".
func Inert(line string) string {
	line = BreakLogCommands(line, `\`)
	if rest := strings.TrimLeftFunc(line, unicode.IsSpace); strings.HasPrefix(rest, "::") {
		return line[:len(line)-len(rest)] + `\` + rest
	}
	return line
}

// BreakLogCommands puts a mark before the bracket of each "##[" and "##word[".
func BreakLogCommands(text, mark string) string {
	if !strings.Contains(text, "##") {
		return text
	}
	pieces := strings.Split(text, "[")
	for i, piece := range pieces[:len(pieces)-1] {
		if strings.HasSuffix(strings.TrimRightFunc(piece, unicode.IsLetter), "##") {
			pieces[i] += mark
		}
	}
	return strings.Join(pieces, "[")
}

// LogLine makes users' text safe as a line of a terminal and of a CI log.
func LogLine(text string) string { return Inert(Printable(text)) }
