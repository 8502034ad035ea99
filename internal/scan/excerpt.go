package scan

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// In each branch, the group is what stays visible.
const secretText expression = `(?i)(PRIVATE KEY[A-Z ]*-----).{8,}` +
	`|(gh[pousr]_|github_pat_|\bsk-|akia|glpat-|xox[a-z]-)[\w-]{12,}` +
	`|(\b(?:bearer|basic)\s+)[\w+/=.-]{12,}` +
	`|(://[^\s/:@]+:)[^\s/@$]+@` +
	`|(` + secretName + `\w*\\?["'\]]*\s*(?::\s*\w+\s*)?(?::=|=>|[:=])\s*(?:[a-z]?\\?["'` + "`" + `]))[^\s"'$\\{][^\s"'\\]{7,}` +
	`|(` + secretName + `\w*(?:=|: ))[\w+/=-]{16,}`

func mask(text string) string {
	lowered := strings.ToLower(text)
	for hint := range strings.SplitSeq(secretWords+",gh,github_pat_,sk-,akia,glpat-,xox,bearer,basic,@", ",") {
		if strings.Contains(lowered, hint) {
			return secretText.compiled().ReplaceAllString(text, "$1$2$3$4$5$6****")
		}
	}
	return text
}

// excerpt shows a line from its beginning, or from the match if that is far into it.
func excerpt(text string, start int) string {
	const maxCharacters, maxLead, masked = 120, 90, 320
	indent := len(text) - len(strings.TrimLeftFunc(text, unicode.IsSpace))
	if start-indent <= maxLead || len(text)-indent <= maxCharacters {
		start = min(start, indent)
	}
	text = text[start:min(len(text), start+masked)]
	var shown strings.Builder
	for _, r := range mask(strings.TrimSpace(text)) {
		if r >= utf8.RuneSelf && (unicode.Is(unicode.Cf, r) || 0xE0000 <= r && r <= 0xE007F) {
			fmt.Fprintf(&shown, "<U+%04X>", r)
		} else {
			shown.WriteRune(r)
		}
	}
	if characters := []rune(shown.String()); len(characters) > maxCharacters {
		return string(characters[:maxCharacters-1]) + "…"
	}
	return shown.String()
}
