package ingest

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Scanners keep their settings in TOML, INI, YAML, JSON and JavaScript, under keys that change with every major
// version. All five nest by sections, brackets or indentation, so one loose reading serves to compare two revisions.

// setting is one value of a settings file.
type setting struct {
	// keys lead to the value, from its section on.
	keys  []string
	value string
	line  int
}

func (s setting) key() string { return s.keys[len(s.keys)-1] }

var settingParts = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"(\\.|[^"\\])*"|'[^']*'|(^|\s)(#|//).*|[\[\]{}():=]|[^\s\[\]{}():=,;"']+`)
})

// readSettings never fails: what it misreads, it misreads on both revisions alike.
func readSettings(text string) (all []setting) {
	// A scope is a section, a bracket, or a key, which holds until a line is indented no deeper.
	type scope struct {
		key          string
		indent, line int
	}
	const unindented = -1
	open := []scope{{indent: unindented}}
	closeWhile := func(ends func(scope) bool) {
		for len(open) > 1 && ends(open[len(open)-1]) {
			open = open[:len(open)-1]
		}
	}
	for i, line := range strings.Split(text, "\n") {
		parts := slices.DeleteFunc(settingParts().FindAllString(line, -1), func(part string) bool {
			part = strings.TrimSpace(part)
			return part == "-" || strings.HasPrefix(part, "#") || strings.HasPrefix(part, "//")
		})
		if len(parts) == 0 {
			continue
		}
		if line[0] == '[' && parts[len(parts)-1] == "]" {
			open = []scope{{key: strings.Trim(strings.Join(parts, ""), "[]"), indent: unindented}}
			continue
		}
		indent := len(line) - len(strings.TrimLeft(line, " \t-"))
		closeWhile(func(s scope) bool { return s.indent >= indent })
		for at, part := range parts {
			switch word := strings.Trim(part, `"'`); {
			case part == "[", part == "{", part == "(":
				open = append(open, scope{indent: unindented})
			case part == "]", part == "}", part == ")":
				closeWhile(func(s scope) bool { return s.indent != unindented })
				if open = open[:max(1, len(open)-1)]; open[len(open)-1].indent != unindented {
					open = open[:len(open)-1] // The bracket was this key's whole value.
				}
			case part == ":", part == "=":
			case at+1 < len(parts) && slices.Contains([]string{":", "=", "("}, parts[at+1]):
				closeWhile(func(s scope) bool { return s.line == i+1 })
				open = append(open, scope{word, indent, i + 1})
			default:
				keys := []string{open[0].key}
				for _, s := range open[1:min(len(open), 32)] {
					if s.key != "" {
						keys = append(keys, s.key)
					}
				}
				all = append(all, setting{keys, word, i + 1})
			}
		}
	}
	return all
}
