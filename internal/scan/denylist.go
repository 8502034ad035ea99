package scan

import "strings"

const (
	acts expression = `(?i)\b(?:open|read\w*|write\w*|append\w*|copy\w*|load\w*|system|popen|exec\w*|eval|spawn\w*|run|call|check_\w+` +
		`|command\w*|fetch|unlink\w*|remove|rmtree|post|put|send\w*)\s*\(|subprocess|\$\(|\b(?:sh|bash)\s+-c\b`
	// looksFor is how code names a list of things to look for, or looks for them.
	looksFor expression = `(?i)deny|denied|block|black_?list|forbid|banned|disallow|refus|sensitive|protected|restricted|exclu|skip` +
		`|reject|prohibit|illegal|not allowed|never|risky|harmful|guard|\bbad` +
		`|ignore|danger|destruct|unsafe|suspicious|pattern|regex|\brules\b|\b(?:if|any)\b.*\bin\b|\.(?:includes|test)\(|\[\[.*=[=~]`
	// listItem is a string, a pattern, a tuple that starts with one, a bullet or a table's row, or a comment between them.
	listItem expression = `^\s*(?:-\s*)?(?:[(\[{]\s*)?(?:\w+:\s*)?(?:(?:re\.compile|regexp\.MustCompile)\()?` +
		`(?:r?["'` + "`" + `]|/\S.*/\w*\s*(?:,|$))|^\s*(?:(?:#|//).*)?$|^\s*(?:[-*|]|\d+\.)\s+\S|^\|-|^\s+[\w.-]+\s*$`
	// bareList is what stands before a word of a list that has no quotes: the shell's, YAML's or Ruby's.
	bareList   expression = `(?:^|\n)\s*(?:(?:\w+\s+)*\w+=\([^;&|)]*|(?:for \w+ in |-\s|\w+(?:: | = %w)\[)[^;&|)\n]*)$`
	quotedText expression = "\"[^\"]*\"|'[^']*'|`[^`]*`"
)

// listHead gives the lines from the one that opens a list down to the match's. A line that is no item is its own head.
func listHead(m match, isProse bool) string {
	const maxEntries = 50
	above, text, top := m.line.above, m.line.text, m.line.text
	for i := 0; i < maxEntries && above != "" && len(top) <= lookAhead && listItem.in(top) && (!isProse || !strings.HasPrefix(top, "#")); i++ {
		top, above = lastLine(above), strings.TrimRight(above, "\r\n")
		if above, text = above[:len(above)-len(top)], top+"\n"+text; top == "" {
			break
		}
	}
	return text
}

// inDenylist reports whether the match is data in a statement that looks for things to refuse, and does nothing else.
func inDenylist(m match, q quotation, quoted bool) bool {
	statement := listHead(m, false)
	isData := quoted && q.inert() && !commandStart.in(q.before) ||
		bareList.in(strings.TrimSuffix(statement, m.line.text[m.start:])) && !runsText.in(m.line.text)
	if m.place.language&shellScript == 0 && !m.line.fenced {
		isData = isData || quoted && q.inert()
	} else if strings.ContainsAny(strings.ReplaceAll(q.after, ">&2", ""), "|>") {
		return false
	}
	if strings.HasSuffix(m.line.text, ":") { // A loop's body says what it is for.
		body, _ := cutLine(clip(m.line.below))
		statement += "\n" + body
	}
	around := strings.Replace(statement, m.text(), "", 1)
	return isData && !acts.in(quotedText.compiled().ReplaceAllString(statement, `""`)) && looksFor.in(around)
}

// isRefusedInProse reports whether the match follows a warning, in its sentence or at the head of its list,
// and no order comes between them.
func isRefusedInProse(m match) bool {
	const sentenceEnd expression = `[.!?]\s`
	before := listHead(m, true)
	before = before[:len(before)-len(m.line.text)+m.start]
	if ends := sentenceEnd.compiled().FindAllStringIndex(before, -1); ends != nil && !strings.Contains(before, "\n") {
		before = before[ends[len(ends)-1][1]:]
	}
	cue := lastCue(warns, before)
	return cue >= 0 && !orders.in(before[cue:])
}
