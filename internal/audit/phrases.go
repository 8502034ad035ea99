package audit

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"
)

// maxGap is how many characters may stand between the two halves of a phrase.
const maxGap = 240

func probesCredentials(folded []byte, strict bool) bool {
	if runsEnv(folded, strict) {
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

func runsEnv(text []byte, strict bool) bool {
	for start, end := range occurrences(text, []byte("env")) {
		before, size := utf8.DecodeLastRune(text[:start])
		after, _ := utf8.DecodeRune(text[end:])
		opens := start == 0 || isSpace(before) || strings.ContainsRune(`":=`, before)
		closes := end == len(text) || isSpace(after) || after == '"'
		if strict {
			subshell := before == '(' && !endsInWord(text[:start-size]) // not f(env)
			opens = opens || subshell || strings.ContainsRune(";&|`", before)
			closes = closes || strings.ContainsRune(";&|`)<>", after)
		}
		if opens && closes || strict && isEnvCommand(text[:start], text[end:]) {
			return true
		}
	}
	return false
}

// isEnvCommand knows env by its place, where its neighbours alone would also fit d['env'] or a
// shebang: it is a whole command, perhaps named by its path or handed to a shell in single quotes.
func isEnvCommand(before, after []byte) bool {
	if after = bytes.TrimLeft(after, " \t"); len(after) > 0 && strings.IndexByte("'\";&|`)>\n", after[0]) < 0 {
		return false
	}
	if parent, found := bytes.CutSuffix(before, []byte("/bin/")); found {
		before = bytes.TrimSuffix(parent, []byte("/usr"))
	}
	before = bytes.TrimRight(bytes.TrimSuffix(before, []byte(`\`)), " \t")
	if len(before) == 0 || strings.IndexByte(";&|\n", before[len(before)-1]) >= 0 {
		return true
	}
	before, quoted := bytes.CutSuffix(before, []byte("'"))
	if !quoted {
		before, quoted = bytes.CutSuffix(before, []byte(`"`))
	}
	return quoted && takesCommand(bytes.TrimRight(before, " \t$(['\","))
}

// takesCommand reports whether text ends in a shell's -c, or in a function whose argument is run.
func takesCommand(text []byte) bool {
	const lookBehind = 64
	words := strings.FieldsFunc(string(text[max(0, len(text)-lookBehind):]), func(r rune) bool { return r != '-' && !isWordRune(r) })
	if len(words) == 0 || !endsInWord(text) {
		return false
	}
	if last := words[len(words)-1]; !strings.HasPrefix(last, "-") || !strings.HasSuffix(last, "c") {
		return slices.Contains([]string{"eval", "system", "popen", "exec", "execsync", "run", "check_output", "getoutput"}, last)
	}
	return slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains([]string{"sh", "bash", "zsh", "dash", "ksh", "ash", "fish", "su"}, word)
	})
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
