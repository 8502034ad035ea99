package lockfile

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Entries gives each line that names a package, joined with the lines that go on about it.
func Entries(text, name string) (entries []string) {
	name = normal(name)
	// Maven's advisories name group:artifact, and its manifests give the two apart.
	name = name[strings.LastIndex(name, ":")+1:]
	lines := strings.Split(strings.ReplaceAll(text, "\r", ""), "\n")
	for i, line := range lines {
		if at := find(normal(line), name); at >= 0 {
			entry := append([]string{lower(line)[at+len(name):]}, continuation(line, lines[i+1:])...)
			entries = append(entries, strings.Join(entry, "\n"))
		}
	}
	return entries
}

// normal keeps the length, and spells a name one way, as Python's packaging does.
func normal(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(lower(text), "_", "-"), ".", "-")
}

// lower leaves all but ASCII alone, since some letters change their length.
func lower(text string) string {
	folded := []byte(text)
	for i, c := range folded {
		if 'A' <= c && c <= 'Z' {
			folded[i] = c | 0x20
		}
	}
	return string(folded)
}

func inName(c byte) bool { return c == '-' || 'a' <= c && c <= 'z' || '0' <= c && c <= '9' }

// find passes over a name that is part of another, as lodash is of @types/lodash.
func find(line, name string) int {
	for from := 0; name != ""; from++ {
		at := strings.Index(line[min(from, len(line)):], name)
		if at < 0 {
			break
		}
		from += at
		before, after := line[:from], line[from+len(name):]
		isKey := strings.HasSuffix(before, "node-modules/") || strings.Trim(before, ` "'`) == "/"
		inPath := strings.HasSuffix(before, "/") && !isKey
		if !inPath && (before == "" || !inName(before[from-1])) && (after == "" || !inName(after[0])) {
			return from
		}
	}
	return -1
}

// continuation is what is indented under a line or, after a name: key, the other keys beside it.
func continuation(first string, rest []string) []string {
	indent := func(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
	isName := func(line string) bool { return hasKey(line, "name") || hasKey(line, "artifactId") }
	besideToo := isName(first) && !strings.Contains(first, "}")
	for i, line := range rest {
		beside := besideToo && indent(line) == indent(first) && !isName(line) && !strings.HasPrefix(line, "[")
		if strings.TrimSpace(line) == "" || indent(line) <= indent(first) && !beside {
			return rest[:i]
		}
	}
	return rest
}

func hasKey(line, key string) bool {
	rest, has := strings.CutPrefix(strings.TrimLeft(line, " \t\"<"), key)
	return has && rest != "" && strings.ContainsRune(`": =>`, rune(rest[0]))
}

// Has reports whether a manifest pins a package at a version. A range that admits the version does not.
func Has(text, name, version string) bool {
	isPinned := func(rest string) bool {
		rest = strings.TrimPrefix(strings.TrimLeft(rest, " \t\"':=@/(,"), "v")
		rest, has := strings.CutPrefix(rest, strings.TrimPrefix(strings.ToLower(version), "v"))
		return has && (rest == "" || strings.ContainsRune(" \t\"',:;=()<\\/_", rune(rest[0])))
	}
	return slices.ContainsFunc(Entries(text, name), func(entry string) bool {
		lines := strings.Split(entry, "\n")
		for _, line := range lines[1:] {
			for _, key := range []string{"version", "resolved"} {
				if _, value, _ := strings.Cut(line, key); hasKey(line, key) && !strings.Contains(value, "://") {
					return isPinned(strings.TrimPrefix(value, ">"))
				}
			}
		}
		if _, extras, has := strings.Cut(lines[0], "]"); has && strings.HasPrefix(lines[0], "[") {
			return isPinned(extras)
		}
		return isPinned(lines[0])
	})
}

// wordings are those of Trivy, OSV-Scanner, Grype, govulncheck and Snyk, in that order.
var wordings = sync.OnceValue(func() []*regexp.Regexp {
	return []*regexp.Regexp{
		regexp.MustCompile(`(?m)^Package: (\S+)(?:\s+Installed Version: (\S+))?`),
		regexp.MustCompile(`Package '(@?[^@']+)@([^']*)'`),
		regexp.MustCompile(`package: ([^\s,]+), version (\S+)`),
		regexp.MustCompile(`\d+ (?:vulnerable )?(?:package|module)s? \(([^\s,)]+)()`),
		regexp.MustCompile(`introduces a vulnerable (\S+) package()`),
	}
})

// NamedIn gives the package that an advisory's message is about. Either part may be "".
func NamedIn(message string) (name, version string) {
	for _, wording := range wordings() {
		if match := wording.FindStringSubmatch(message); match != nil {
			return match[1], match[2]
		}
	}
	return "", ""
}
