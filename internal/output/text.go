package output

import (
	"regexp"
	"strconv"
	"strings"

	"proofgate/internal/concurrent"
	"proofgate/internal/finding"
)

const (
	maxLine   = 4096
	maxFrames = 256
	maxQuoted = 300
)

var patterns concurrent.Memo[string, *regexp.Regexp]

// match is the submatches of a pattern in a line that holds hint, or nil.
// Most output holds no hint, so most patterns are never compiled.
func match(line, hint, pattern string) []string {
	if !strings.Contains(line, hint) {
		return nil
	}
	compiled, _ := patterns.Get(pattern, func() (*regexp.Regexp, error) { return regexp.MustCompile(pattern), nil })
	return compiled.FindStringSubmatch(line)
}

// splitLines drops colours and line ends, and cuts long lines short.
func splitLines(text string) []string {
	lines := strings.Split(strings.TrimRight(text, "\r\n"), "\n")
	for i, line := range lines {
		lines[i] = WithoutColour(strings.TrimRight(line[:min(len(line), maxLine)], "\r"))
	}
	return lines
}

// WithoutColour removes a terminal's colour codes.
func WithoutColour(line string) string {
	if !strings.Contains(line, "\x1b[") {
		return line
	}
	parts := strings.Split(line, "\x1b[")
	for i, part := range parts[1:] {
		parts[i+1] = strings.TrimPrefix(strings.TrimLeft(part, "0123456789;"), "m")
	}
	return strings.Join(parts, "")
}

func quoted(line string) string { return finding.Clip(strings.TrimSpace(line), maxQuoted) }

func containsAny(text string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(text, prefix) {
			return true
		}
	}
	return false
}

func frameAt(file, line, function string) finding.Frame {
	number, _ := strconv.Atoi(line)
	return finding.Frame{File: file, Line: number, Function: function}
}

// frameOf reads "file:line" or "file:line:column".
func frameOf(place, function string) (finding.Frame, bool) {
	m := match(place, ":", `^(.+?):(\d{1,9})(?::\d+)?$`)
	if m == nil {
		return finding.Frame{Function: function}, false
	}
	return frameAt(m[1], m[2], function), true
}

func capped(stack []finding.Frame) []finding.Frame { return stack[:min(len(stack), maxFrames)] }

// hasWord reports whether a word stands in the text by itself, and not as a piece of a longer name or path.
func hasWord(text, word string) bool {
	const edge = `[^\w./-]`
	return regexp.MustCompile(`(?:^|` + edge + `)` + regexp.QuoteMeta(strings.ToValidUTF8(word, "?")) + `(?:$|` + edge + `)`).MatchString(strings.ToValidUTF8(text, "?"))
}

// WithoutQuotes drops the lines of a script that Python's and Node's error reports quote under a place.
func WithoutQuotes(stderr, script string) string {
	var kept strings.Builder
	underPlace := false
	for line := range strings.Lines(stderr) {
		text := strings.TrimSpace(WithoutColour(line))
		if !underPlace || !strings.Contains(script, text) {
			kept.WriteString(line)
		}
		underPlace = match(text, "File ", `^File ".*", line \d+`) != nil || match(text, "/", `^(?:file://)?/.*:\d+$`) != nil
	}
	return kept.String()
}
