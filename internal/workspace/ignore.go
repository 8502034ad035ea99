package workspace

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"proofgate/internal/decode"
)

const ignoreFile = ".gitignore"

// ignoreRules is one file of gitignore patterns, over those of lower precedence. Nil ignores nothing.
//
// The rules are applied here and not by git, because they are also needed where git cannot
// be asked: with no repository, with no git, and for a commit that is not checked out.
type ignoreRules struct {
	outer *ignoreRules
	// base is the file's directory from the top of the repository: "src/" or "".
	base string
	// byEnding holds, for each last byte of a name, the patterns that could match it, latest first.
	byEnding [256][]*ignorePattern
}

type ignorePattern struct {
	glob string
	// needle is text that every match holds, which rules out most names cheaply.
	needle                     string
	negated, dirOnly, anchored bool
}

// readIgnoreFile does not follow a link, as git does not.
func readIgnoreFile(dir string) string {
	host := filepath.Join(dir, ignoreFile)
	if info, err := os.Lstat(host); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	return readSmall(host)
}

func (r *ignoreRules) with(base, text string) *ignoreRules {
	if text == "" {
		return r
	}
	rules := &ignoreRules{outer: r, base: bytewise(base)}
	for _, line := range slices.Backward(strings.Split(decode.Text(text), "\n")) {
		pattern, ok := parseIgnorePattern(line)
		if !ok {
			continue
		}
		first, last := 0, len(rules.byEnding)-1
		if ending := pattern.glob[len(pattern.glob)-1]; !strings.ContainsRune("*?]/", rune(ending)) {
			first, last = int(ending), int(ending)
		}
		for ending := first; ending <= last; ending++ {
			rules.byEnding[ending] = append(rules.byEnding[ending], &pattern)
		}
	}
	return rules
}

func parseIgnorePattern(line string) (p ignorePattern, ok bool) {
	line = strings.TrimSuffix(line, "\r")
	text := strings.TrimRight(line, " ")
	if backslashes := len(text) - len(strings.TrimRight(text, `\`)); backslashes%2 == 1 && text != line {
		text += " "
	}
	if strings.HasPrefix(text, "#") {
		return p, false
	}
	text, p.negated = strings.CutPrefix(text, "!")
	text, p.dirOnly = strings.CutSuffix(text, "/")
	p.anchored = strings.Contains(text, "/")
	text = strings.TrimPrefix(text, "/")
	text = bytewise(text)
	p.glob, p.needle = toDoublestar(text), longestLiteral(text)
	return p, text != "" && doublestar.ValidatePattern(p.glob)
}

// bytewise makes each byte a character, since that is what git's "?" and "[...]" match.
func bytewise(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return text
	}
	wide := make([]rune, len(text))
	for i := range len(text) {
		wide[i] = rune(text[i])
	}
	return string(wide)
}

// toDoublestar bridges the dialects: git has named classes and no braces, and its "dir/**" does not match dir.
func toDoublestar(glob string) string {
	if strings.HasSuffix(glob, "/**") {
		glob += "/*"
	}
	if !strings.ContainsAny(glob, "{}:") {
		return glob
	}
	return strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`,
		"[:alnum:]", "a-zA-Z0-9", "[:alpha:]", "a-zA-Z", "[:digit:]", "0-9", "[:xdigit:]", "0-9a-fA-F",
		"[:lower:]", "a-z", "[:upper:]", "A-Z", "[:blank:]", " \t", "[:space:]", " \t-\r").Replace(glob)
}

func longestLiteral(glob string) string {
	if end := strings.IndexAny(glob, `[\`); end >= 0 {
		glob = glob[:end]
	}
	longest := ""
	for literal := range strings.FieldsFuncSeq(glob, func(r rune) bool { return r == '*' || r == '?' || r == '/' }) {
		if len(literal) > len(longest) {
			longest = literal
		}
	}
	return longest
}

// ignores judges one path, given from the top of the repository, without regard to its ancestors.
func (r *ignoreRules) ignores(name string, isDir bool) bool {
	name = bytewise(name)
	last := name[strings.LastIndexByte(name, '/')+1:]
	for ; r != nil; r = r.outer {
		for _, p := range r.byEnding[name[len(name)-1]] {
			subject := last
			if p.anchored {
				subject = name[len(r.base):]
			}
			if (isDir || !p.dirOnly) && p.matches(subject) {
				return !p.negated
			}
		}
	}
	return false
}

func (p *ignorePattern) matches(subject string) bool {
	switch {
	case len(p.glob) == len(p.needle):
		return subject == p.glob
	case len(p.glob) == len(p.needle)+1 && p.glob[0] == '*' && !p.anchored:
		return strings.HasSuffix(subject, p.needle)
	}
	return strings.Contains(subject, p.needle) && doublestar.MatchUnvalidated(p.glob, subject)
}
