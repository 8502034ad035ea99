package ingest

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// choice is what a setting makes a scanner do.
type choice struct {
	// leavesOut says that adding it narrows the scan. Otherwise removing it does.
	leavesOut bool
	what      string
}

// loosenedSettings lists the places where the change has its scanners' settings leave out more.
// It compares all of a scanner's files at once, so that settings may move between them.
func (c Change) loosenedSettings(names map[silencer]string) (all []hush) {
	for _, s := range silencers {
		if names[s] == "" {
			continue
		}
		before, after := c.choices(s, c.Before), c.choices(s, c.After)
		for made, at := range after {
			if _, isOld := before[made]; made.leavesOut && !isOld {
				all = append(all, hush{at.file, at.line, made.what, names[s], true})
			}
		}
		for made, at := range before {
			if _, stays := after[made]; !made.leavesOut && !stays {
				all = append(all, hush{at.file, 0, made.what, names[s], true})
			}
		}
	}
	slices.SortFunc(all, func(a, b hush) int { return strings.Compare(a.file+a.code, b.file+b.code) })
	return all
}

// choices reads a scanner's settings in the changed files, and gives where each choice is made.
func (c Change) choices(s silencer, read func(string) string) map[choice]hush {
	security := regexp.MustCompile(s.security)
	excluding := regexp.MustCompile(`(?i)ignor|exclu|skip|disable|allowlist|whitelist|suppress|baseline|pattern-not`)
	made := map[choice]hush{}
	for _, name := range c.Files {
		shared := isNamed(name, sharedSettings)
		if !shared && !isNamed(name, s.settings) && !isNamed(path.Dir(name), s.settings) || isNamed(name, s.lists) {
			continue
		}
		for _, at := range readSettings(read(name)) {
			add := func(leavesOut bool, what string) { made[choice{leavesOut, what}] = hush{file: name, line: at.line} }
			is := func(word, words string) bool { return slices.Contains(strings.Fields(words), word) }
			keys := strings.Join(at.keys, " ")
			switch {
			case shared && !strings.HasPrefix(strings.TrimLeft(strings.TrimPrefix(keys, "tool"), ". "), s.tool):
			case excluding.MatchString(keys), strings.HasSuffix(name, "ignore"):
				hides := security.MatchString(at.value) || slices.ContainsFunc(c.Files, func(file string) bool {
					return file != name && s.reads(file) && globCovers(at.value, file)
				})
				switch {
				case !hides, at.value == "false", is(at.key(), "description reason"):
				case excluding.MatchString(at.key()), at.key() == "":
					add(true, at.value)
				default:
					add(true, at.key()+": "+at.value) // as for the files that a rule is ignored in
				}
			case s.security == "" && is(at.key(), "tests targets include paths sonar.sources sonar.inclusions"):
				// A first list of what to run or read leaves out all the rest.
				add(true, at.key())
				add(false, at.value)
			case s.security == "":
				if is(at.key(), "id uses") {
					add(false, at.value)
				}
			case security.MatchString(at.key()) && is(at.value, "off 0 error 2"):
				add(is(at.value, "off 0"), at.key())
			case security.MatchString(at.value):
				add(false, at.value)
			}
		}
	}
	return made
}

// globCovers reports whether a glob, or a simple regular expression, matches a file or a folder above it at any depth.
func globCovers(pattern, file string) bool {
	pattern = strings.NewReplacer(`\\`, "", `\`, "", "^", "", "$", "", ".*", "*").Replace(pattern)
	pattern = strings.Trim(path.Clean("/"+pattern), "/")
	return doublestar.MatchUnvalidated("**/"+pattern, file) || doublestar.MatchUnvalidated("**/"+pattern+"/**", file)
}
