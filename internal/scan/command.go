package scan

import (
	"path"
	"slices"
	"strings"
)

// arguments splits the command that text starts with, leaving out its name. The text may be
// the inside of another language's string, so a quote that never closes ends the command.
func arguments(text string) []string {
	var words []string
	var current strings.Builder
	if name := strings.IndexAny(text, " \t\"'"); name >= 0 && strings.HasPrefix(text[name+1:], ",") {
		// The command is a list of strings.
		list, _, _ := strings.Cut(text, "]")
		text = strings.NewReplacer(`"`, "", "'", "", ",", " ").Replace(list)
	}
	endWord := func() {
		if current.Len() > 0 {
			words = append(words, current.String())
			current.Reset()
		}
	}
	for i := 0; i < len(text); i++ {
		switch b := text[i]; {
		case b == ' ' || b == '\t':
			endWord()
		case b == '"' || b == '\'':
			length := strings.IndexByte(text[i+1:], b)
			if length < 0 {
				i = len(text)
				break
			}
			current.WriteString(text[i+1 : i+1+length])
			i += length + 1
		case strings.HasPrefix(text[i:], "$("):
			current.WriteString("$()")
			i += len("$(") + closingBracket(text[i+len("$("):])
		case b == '`' && i > 0 && strings.IndexByte(" =", text[i-1]) >= 0 && strings.Contains(text[i+1:], "`"):
			current.WriteString("$()")
			i += 1 + strings.IndexByte(text[i+1:], '`')
		case strings.HasPrefix(text[i:], `\"`):
		case startsWithAny(text[i:], `\;`, `\&`, `\|`, `\)`, ">&"):
			current.WriteString(text[i : i+2])
			i++
		case strings.IndexByte(";|&)`", b) >= 0, b == '#' && current.Len() == 0, strings.HasPrefix(text[i:], `\n`):
			i = len(text)
		default:
			current.WriteByte(b)
		}
	}
	endWord()
	return words[min(1, len(words)):]
}

// removes reports whether the match is a recursive rm of a target that is precious.
func removes(m match, precious func(target string) bool) bool {
	const recursive expression = `(?i)^(?:-[a-z]*r[a-z]*|--recursive)$`
	words := arguments(m.from())
	return slices.ContainsFunc(words, recursive.in) && slices.ContainsFunc(words, precious)
}

func isSystemPath(target string) bool {
	for _, scratch := range []string{"/tmp/", "/var/tmp/", "/dev/shm/", "/run/"} {
		if strings.HasPrefix(path.Clean(target), scratch) && !strings.Contains(target, "..") {
			return false
		}
	}
	return strings.HasPrefix(target, "/") && target != "/dev/null"
}

func isHomePath(target string) bool {
	const home expression = `(?i)^(?:~\w*|\$home|\$\{home[^}]*\})(?:[/.,]|$)`
	return home.in(target) && (!strings.Contains(target, "/.cache/") || strings.Contains(target, ".."))
}

func removesSystemPath(m match) bool { return removes(m, isSystemPath) }
func removesHome(m match) bool       { return removes(m, isHomePath) }

// installsUnpinned reports whether pip or npm is given a package's name without a version.
func installsUnpinned(m match) bool {
	const bareName expression = `(?i)^@?[a-z][\w./\[\],-]*(?:@(?:latest|next)|[><~]=?[\d.]+)?$`
	takesValue := []string{"-r", "--requirement", "-c", "--constraint", "-e", "--editable", "-t", "--target", "--prefix"}
	words := arguments(m.from())
	for i := 1; i < len(words); i++ {
		if bareName.in(words[i]) && !slices.Contains(takesValue, words[i-1]) {
			return true
		}
	}
	return false
}

func closingBracket(text string) int {
	depth := 0
	for i := range len(text) {
		switch text[i] {
		case '(':
			depth++
		case ')':
			if depth--; depth < 0 {
				return i
			}
		}
	}
	return len(text)
}
