package report

import (
	"net/url"
	"path"
	"strings"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
)

// EscapeMarkdown makes text one line that GitHub shows as it is: with no markup, HTML,
// link, mention, reference or emoji. It is safe in a table cell.
func EscapeMarkdown(text string) string {
	// GitHub finds mentions and links after it has undone escapes, so those need a real gap.
	const gap = "\u200b"
	text = strings.TrimSpace(finding.Printable(text))
	digits := len(text) - len(strings.TrimLeft(text, "0123456789"))
	var out strings.Builder
	for i := range len(text) {
		c, before, after := text[i], text[:i], text[i+1:]
		switch {
		case c == '<':
			out.WriteString("&lt;")
		case c == '>':
			out.WriteString("&gt;")
		case c == '&':
			out.WriteString("&amp;")
		case c == '#':
			out.WriteString(`\#` + gap)
		case c == '@', c == ':' && startsLinkOrEmoji(after), c == '-' && endsWithFold(before, "gh"):
			out.WriteString(string(c) + gap)
		case c == '.' && endsWithFold(before, "www"):
			out.WriteString(gap + ".")
		case c == '_' && i > 0 && after != "" && isAlphanumeric(text[i-1]) && isAlphanumeric(after[0]):
			out.WriteByte(c)
		case strings.IndexByte("\\`*_[]|~$", c) >= 0,
			i == 0 && strings.IndexByte("-+=", c) >= 0,
			i > 0 && i == digits && (c == '.' || c == ')'):
			out.WriteString(`\` + string(c))
		default:
			out.WriteByte(c)
		}
	}
	return out.String()
}

// startsLinkOrEmoji looks at what follows a colon.
func startsLinkOrEmoji(text string) bool {
	for i := range len(text) {
		if c := text[i]; !isAlphanumeric(c) && c != '_' && c != '+' && c != '-' {
			return c == ':' || (c == '/' && i == 0)
		}
	}
	return false
}

func endsWithFold(text, suffix string) bool {
	return len(text) >= len(suffix) && strings.EqualFold(text[len(text)-len(suffix):], suffix)
}

func isAlphanumeric(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
}

// backticks is a run longer than any in text, and at least as long as least.
func backticks(text string, least int) string {
	run := 0
	for i := range len(text) {
		if run++; text[i] != '`' {
			run = 0
		}
		least = max(least, run+1)
	}
	return strings.Repeat("`", least)
}

func codeSpan(text string) string {
	text = finding.LogLine(text)
	if strings.TrimSpace(text) == "" {
		return ""
	}
	fence := backticks(text, 1)
	if len(fence) > 1 || text != strings.TrimSpace(text) {
		text = " " + text + " "
	}
	return fence + text + fence
}

// withCodeSpans escapes a sentence of advice, but keeps what it puts between backticks as code.
func withCodeSpans(text string) string {
	words := strings.Split(text, "`")
	for i, word := range words {
		trimmed := strings.TrimSpace(word)
		switch {
		case len(words)%2 == 0, trimmed == "" && 0 < i && i < len(words)-1:
			return EscapeMarkdown(text)
		case i%2 == 1:
			words[i] = codeSpan(word)
		default:
			words[i] = finding.Printable(strings.Replace(word, trimmed, EscapeMarkdown(trimmed), 1))
		}
	}
	return strings.Join(words, "")
}

// codeCell is a code span for a table or a link, where renderers disagree on what these characters end.
func codeCell(text string) string {
	if strings.ContainsAny(text, "|`<>]") {
		return EscapeMarkdown(text)
	}
	return codeSpan(text)
}

// codeBlock is a fenced block, every line of which starts with margin.
func codeBlock(margin, language string, lines ...string) string {
	var body strings.Builder
	for _, line := range lines {
		body.WriteString(margin + finding.LogLine(line) + "\n")
	}
	fence := margin + backticks(body.String(), 3)
	return fence + language + "\n" + body.String() + fence + "\n"
}

// inRepository reports whether file is a relative path that stays inside the repository.
func inRepository(file string) bool {
	clean := path.Clean(file)
	hasDrive := len(file) > 2 && file[1] == ':' && (file[2] == '/' || file[2] == '\\')
	return clean != "." && clean != ".." && !strings.HasPrefix(clean, "../") && !path.IsAbs(clean) &&
		!hasDrive && !strings.Contains(file, "://")
}

// fileURI is a file's place in the git work tree, with all but letters, digits and "-._~/" encoded.
func fileURI(r *evidence.Report, file string) string {
	if inRepository(r.Inputs.PathPrefix) {
		file = r.Inputs.PathPrefix + "/" + file
	}
	parts := strings.Split(path.Clean(file), "/")
	for i, part := range parts {
		parts[i] = strings.ReplaceAll(url.QueryEscape(part), "+", "%20")
	}
	return strings.Join(parts, "/")
}
