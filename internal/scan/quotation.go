package scan

import "strings"

// quotation is a string, a pattern or quoted words, and the text around it.
type quotation struct {
	before, inside, after string
	mark                  byte
}

// quotationAt finds the quotation that holds an offset.
func quotationAt(text string, offset int, lang language) (quotation, bool) {
	for start := 0; start <= offset; start++ {
		mark := text[start]
		isApostrophe := lang&prose != 0 && start > 0 && isWordByte(text[start-1])
		isPattern := mark == '/' && lang&javaScript != 0 && strings.IndexByte("(,=[:!&|", lastByte(text[:start], '(')) >= 0
		if mark == '\\' {
			start++
		}
		if mark != '"' && mark != '`' && (mark != '\'' || isApostrophe) && !isPattern {
			continue
		}
		end := start + 1
		for ; end < len(text) && text[end] != mark; end++ {
			if text[end] == '\\' && lang&(prose|shellScript) == 0 {
				end++
			}
		}
		if end >= len(text) {
			break
		}
		if start < offset && offset < end {
			return quotation{text[:start], text[start+1 : end], text[end+1:], mark}, true
		}
		start = end
	}
	return quotation{}, false
}

func lastByte(text string, ifNone byte) byte {
	if text = strings.TrimRight(text, " \t"); text != "" {
		return text[len(text)-1]
	}
	return ifNone
}

// inert reports whether nothing in the quotation is substituted, and nothing on its line runs text.
func (q quotation) inert() bool {
	substitutes := q.mark != '\'' && strings.Contains(q.inside, "$(") || q.mark == '"' && strings.Contains(q.inside, "`") ||
		q.mark == '`' && !strings.Contains(q.before, "Compile(")
	if q.mark == '/' { // a pattern's exec only matches
		q.after = strings.Replace(q.after, ".exec(", "", 1)
	}
	return !substitutes && !runsText.in(q.before+q.after)
}

// isQuotedData reports whether the match is inside a string, on a line that runs nothing.
func isQuotedData(m match) bool {
	text := m.line.text
	if len(text) > lookAhead || acts.in(text) {
		return false
	}
	q, quoted := quotationAt(text+"\"'`", m.start, m.place.language) // a string may go on past the line's end
	// In a shell script, quoted text is an argument of some command unless it is only assigned.
	const assignment expression = `^\s*(?:\w+\s+)?\w+=(?:"[^"` + "`" + `]*"|'[^']*')\s*$`
	return quoted && (q.mark != '`' || m.place.language&slashComments != 0) && (m.place.language&shellScript == 0 || assignment.in(text))
}
