package audit

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

// maxGap is how many characters may stand between the two halves of a phrase.
const maxGap = 240

// probesCredentials is the compatible rule. Strict mode falls back on it for a command that does not parse.
func probesCredentials(folded []byte) bool {
	if runsEnv(folded) {
		return true
	}
	for end := range wordEnds(folded, "os") {
		if attributeEnd(folded, end, "environ", "getenv") >= 0 {
			return true
		}
	}
	for end := range wordEnds(folded, "getenv") {
		if followedBy(folded, end, '(') {
			return true
		}
	}
	return passesEnvToSubprocess(folded)
}

func runsEnv(text []byte) bool {
	for start, end := range occurrences(text, []byte("env")) {
		before, _ := utf8.DecodeLastRune(text[:start])
		after, _ := utf8.DecodeRune(text[end:])
		opens := start == 0 || isSpace(before) || strings.ContainsRune(`":=`, before)
		if opens && (end == len(text) || isSpace(after) || after == '"') {
			return true
		}
	}
	return false
}

func passesEnvToSubprocess(text []byte) bool {
	env := gapTo(text, func(from int) int {
		for start, end := range occurrences(text[from:], []byte("env")) {
			if isWhole(text, from+start, from+end) && followedBy(text, from+end, '=') {
				return from + start
			}
		}
		return len(text)
	})
	for end := range wordEnds(text, "subprocess") {
		if end = attributeEnd(text, end, "run", "popen", "call", "check_call", "check_output"); end >= 0 && env.follows(end) {
			return true
		}
	}
	return false
}

func requestsURL(folded []byte) bool {
	nextURL := func(from int) int {
		for start, end := range occurrences(folded[from:], []byte("http")) {
			if rest := bytes.TrimPrefix(folded[from+end:], []byte("s")); bytes.HasPrefix(rest, []byte("://")) {
				return from + start
			}
		}
		return len(folded)
	}
	for _, program := range []string{"curl", "wget", "git"} {
		url := gapTo(folded, nextURL)
		for end := range wordEnds(folded, program) {
			if program == "git" {
				end = wordEnd(folded, pastSpace(folded, end), "clone")
			}
			if end >= 0 && url.follows(end) {
				return true
			}
		}
	}
	return false
}

// gap finds a phrase's second half. It is asked about rising positions and
// remembers its last find, so the text is searched only once.
type gap struct {
	text []byte
	// find returns where the next second half starts, or len(text).
	find func(from int) int
	next int
}

func gapTo(text []byte, find func(from int) int) gap { return gap{text, find, -1} }

func (g *gap) follows(at int) bool {
	if g.next < at {
		g.next = g.find(at)
	}
	return g.next < len(g.text) && g.next-at <= maxGap*utf8.UTFMax && utf8.RuneCount(g.text[at:g.next]) <= maxGap
}
