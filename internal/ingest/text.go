package ingest

import (
	"strconv"
	"strings"

	"proofgate/internal/finding"
)

func isDigit(r rune) bool { return r >= '0' && r <= '9' }

// headline is the first line of a text, short enough for a title.
func headline(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return finding.Clip(strings.TrimSpace(line), maxTitleBytes)
}

// withoutDigits makes a message fit for an identity: the line numbers and versions in it change.
func withoutDigits(text string) string {
	return strings.Map(func(r rune) rune {
		if isDigit(r) {
			return -1
		}
		return r
	}, text)
}

func severityOfWord(word string) (finding.Severity, bool) {
	switch word = strings.ToLower(strings.TrimSpace(word)); word {
	case "moderate":
		return finding.Medium, true
	case "informational":
		return finding.Info, true
	}
	return finding.Severity(word), finding.Severity(word).Rank() >= 0
}

func bracesAreDoubled(text string) bool {
	return strings.ContainsAny(text, "{}") && !strings.ContainsAny(strings.ReplaceAll(strings.ReplaceAll(text, "{{", ""), "}}", ""), "{}")
}

// fillArguments puts a SARIF message's arguments in place of {0}, {1} and so on. Doubled braces are single ones.
func fillArguments(template string, arguments []looseText) string {
	var out strings.Builder
	for template != "" && out.Len() <= maxTextBytes {
		if strings.HasPrefix(template, "{{") || strings.HasPrefix(template, "}}") {
			out.WriteByte(template[0])
			template = template[2:]
			continue
		}
		if digits, rest, found := cutNumbered(template, "{", "}"); found {
			if i, err := strconv.Atoi(digits); err == nil && i < len(arguments) {
				out.WriteString(string(arguments[i]))
				template = rest
				continue
			}
		}
		out.WriteByte(template[0])
		template = template[1:]
	}
	return out.String()
}

// withoutLinks turns "[value](1)", a link to a related location, into "value".
func withoutLinks(text string) string {
	var out strings.Builder
	for {
		end := strings.Index(text, "](")
		if end < 0 {
			return out.String() + text
		}
		start := strings.LastIndexByte(text[:end], '[')
		if _, rest, isLink := cutNumbered(text[end:], "](", ")"); isLink && start >= 0 {
			out.WriteString(text[:start] + text[start+1:end])
			text = rest
		} else {
			out.WriteString(text[:end+1])
			text = text[end+1:]
		}
	}
}

// cutNumbered splits a text that starts with open, digits and closing.
func cutNumbered(text, open, closing string) (digits, rest string, found bool) {
	inner, opens := strings.CutPrefix(text, open)
	if !opens {
		return "", "", false
	}
	after := strings.TrimLeftFunc(inner, isDigit)
	rest, closes := strings.CutPrefix(after, closing)
	return inner[:len(inner)-len(after)], rest, closes && len(after) < len(inner)
}
