package scan

import "strings"

const (
	acts         expression = `(?i)\b(?:open|read\w*|write\w*|append\w*|copy\w*|load\w*|system|popen|exec\w*|eval|spawn\w*|run|call|check_\w+|command\w*|fetch|unlink\w*|remove|rmtree|post|put|send\w*)\s*\(|subprocess|\$\(|\b(?:sh|bash)\s+-c\b`
	actsInShell  expression = "[|>;]|&&|^\\s*\\w+=[^\\s(\\[]*\\s+[\\w/.]"
	denylistName expression = `(?i)^\s*(?:-\s+)?(?:[\w-]+\s+){0,3}["']?[\w.]*(?:deny|denied|block|black_?list|forbid|banned|disallow|sensitive|protected|restricted|exclu|skip|ignore|danger|destruct|unsafe|suspicious|pattern|regex)\w*["']?\s*(?::[^=]*=|:?=|:)`
	// listItem is a string, a pattern or a tuple that starts with one, or a comment between them.
	listItem   expression = `^\s*(?:-\s*)?(?:[(\[{]\s*)?(?:\w+:\s*)?(?:(?:re\.compile|regexp\.MustCompile)\()?(?:r?["'` + "`" + `]|/\S.*/\w*\s*(?:,|$))|^\s*(?:(?:#|//).*)?$|^\s*-\s+\S`
	quotedText expression = "\"[^\"]*\"|'[^']*'|`[^`]*`"
	jsPattern  expression = `([(\[,:=]\s*|^\s*)/(?:[^/\\]|\\.)+/`
)

// inDenylist reports whether the match is an entry of a list of things to refuse, on a line that does nothing else.
func inDenylist(m match) bool {
	const maxEntries = 50
	text, above := m.line.text, m.line.above
	for range maxEntries {
		if len(text) > lookAhead || acts.in(text) {
			return false
		}
		if m.place.language&prose != 0 && !m.line.fenced {
			if !strings.HasPrefix(strings.TrimLeft(text, " -*"), "`") {
				return text != m.line.text && warns.in(text) && !orders.in(text)
			}
		} else {
			unquoted := quotedText.compiled().ReplaceAllString(text, `""`)
			if m.place.language&javaScript != 0 {
				unquoted = jsPattern.compiled().ReplaceAllString(unquoted, `$1""`)
			}
			if actsInShell.in(strings.TrimRight(unquoted, "; ")) || m.place.language&slashComments == 0 && strings.Contains(text, "`") {
				return false
			}
			if denylistName.in(text) {
				return text == m.line.text || strings.IndexByte("([{:,", lastByte(strings.Split(unquoted, " #")[0], ' ')) >= 0
			}
			if !listItem.in(text) {
				return false
			}
		}
		if above == "" {
			return false
		}
		text, above = lastLine(above), strings.TrimRight(above, "\r\n")
		above = above[:len(above)-len(text)]
	}
	return false
}
