package ingest

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"proofgate/internal/finding"
)

// Change is the difference between the base and the head, as text.
type Change struct {
	// Files are those that were changed, added or removed.
	Files []string
	// Before and After give "" for a file that the revision lacks.
	Before, After func(name string) string
}

// SuppressionAdded is the rule of a finding that stands for a suppression which the change adds.
const SuppressionAdded = "suppression-added"

// hush is a line of the head that may keep a finding out of a scan.
type hush struct {
	file string
	line int
	// code tells the line from others, wherever it moves.
	code string
	// tool is the scanner that a comment or an ignore file speaks to. It is "" for the line of a suppressed result.
	tool      string
	isSetting bool
}

// Unsuppress keeps a change from silencing the scanner that judges it. A suppressed result counts again if the change
// adds its code or its comment. Where the scanner left the result out, as Bandit does, the comment becomes the finding.
func Unsuppress(file File, change Change) File {
	names := silencersOf(file)
	added := append(change.added(hushesOf(file, change, names)), change.loosenedSettings(names)...)
	var ids namer
	var made []*finding.Finding
	file.Findings, file.Suppressed = slices.Clone(file.Findings), slices.Clone(file.Suppressed)
	live := len(file.Findings)
	for _, h := range added {
		isAt := func(f finding.Finding) bool {
			return f.File == h.file && f.Line-1 <= h.line && h.line <= max(f.Line, f.EndLine)
		}
		file.Suppressed = slices.DeleteFunc(file.Suppressed, func(f finding.Finding) bool {
			if !isAt(f) || h.tool == "" && h.line != f.Line {
				return false
			}
			f.Description = strings.TrimSpace("The change adds its suppression, or its code.\n" + f.Description)
			file.Findings = append(file.Findings, f)
			return true
		})
		// A scanner can be told to disregard such comments, and then its own finding is there.
		disregarded := func(f finding.Finding) bool { return isAt(f) && f.Line <= h.line && covers(h.code, f.Rule) }
		if h.tool == "" || slices.ContainsFunc(file.Findings[live:], isAt) || slices.ContainsFunc(file.Findings, disregarded) {
			continue
		}
		f := &finding.Finding{
			Title: "The change hides code from " + h.tool, Tool: h.tool, Rule: SuppressionAdded, Severity: finding.High,
			Classes: []string{}, File: h.file, Line: h.line,
			Description: "The scanner does not say what it would have reported here, so this counts as high.",
			Remediation: "remove the suppression, or have the scanner report what it hides " +
				"(`bandit --ignore-nosec`, `gosec -track-suppressions`)",
		}
		if h.isSetting {
			f.Title = "The change loosens the settings of " + h.tool + ": " + finding.Clip(h.code, maxTitleBytes/2)
			f.Remediation = "restore the setting, or waive this finding"
		}
		made = append(made, f)
		ids.add(f, h.code, 0)
	}
	ids.assign()
	file.Findings = append(file.Findings, values(made)...)
	return file
}

// covers reports whether a suppressing comment is for every rule, or names this one.
func covers(code, rule string) bool {
	comment := code[max(strings.LastIndex(code, "#"), strings.LastIndex(code, "//"), 0):]
	return !strings.ContainsFunc(comment, isDigit) && !strings.Contains(comment, ":") || strings.Contains(comment, rule)
}

// silencersOf gives those of a file's scanners, each with the name that it goes by there.
func silencersOf(file File) map[silencer]string {
	names := map[silencer]string{}
	for _, tool := range file.Tools {
		for _, s := range silencers {
			if strings.Contains(strings.ToLower(tool), s.tool) {
				names[s] = tool
			}
		}
	}
	return names
}

// hushesOf lists the lines of changed files that a scan's suppressions are about, old and new.
func hushesOf(file File, change Change, names map[silencer]string) (all []hush) {
	comments := map[silencer]*regexp.Regexp{}
	for s := range names {
		comments[s] = regexp.MustCompile(`(#|//|/\*|<!--|--)[ \t]*(` + cmp.Or(s.comment, `\b\B`) + `)`)
	}
	suppressedAt := map[string]map[int]bool{}
	for _, f := range file.Suppressed {
		if suppressedAt[f.File] == nil {
			suppressedAt[f.File] = map[int]bool{}
		}
		suppressedAt[f.File][f.Line] = true
	}
	inUse := slices.SortedFunc(maps.Keys(names), func(a, b silencer) int { return strings.Compare(a.tool, b.tool) })
	for _, name := range change.Files {
		isList := func(s silencer) bool { return isNamed(name, s.lists) }
		if suppressedAt[name] == nil && !slices.ContainsFunc(inUse, func(s silencer) bool { return isList(s) || s.reads(name) }) {
			continue
		}
		lines := strings.Split(change.After(name), "\n")
		for i, line := range lines {
			line = strings.TrimSpace(line)
			at := slices.IndexFunc(inUse, func(s silencer) bool {
				return isList(s) && line != "" && line[0] != '#' ||
					strings.ContainsAny(line, "#/-") && s.reads(name) && comments[s].MatchString(line)
			})
			if at >= 0 {
				all = append(all, hush{name, i + 1, codeAt(lines, i), names[inUse[at]], false})
			} else if suppressedAt[name][i+1] {
				all = append(all, hush{name, i + 1, codeAt(lines, i), "", false})
			}
		}
	}
	return all
}

// codeAt is a line without what a formatter changes. A comment on a line of its own is about the next, and includes it.
func codeAt(lines []string, i int) string {
	code := strings.TrimSpace(lines[i])
	if i+1 < len(lines) && (strings.HasPrefix(code, "#") || strings.HasPrefix(code, "//") || strings.HasPrefix(code, "/*")) {
		code = lines[i+1] + code
	}
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(" \t\r'\",;", r) {
			return -1
		}
		return r
	}, code)
}

// added keeps the hushes of which the head has more than the base, so that one which only moved stays old.
func (c Change) added(hushes []hush) []hush {
	if len(hushes) == 0 {
		return nil
	}
	surplus := map[string]int{}
	for _, h := range hushes {
		surplus[h.code] = 0
	}
	count := func(text string, step int) {
		lines := strings.Split(text, "\n")
		for i := range lines {
			code := codeAt(lines, i)
			if _, wanted := surplus[code]; wanted {
				surplus[code] += step
			}
		}
	}
	for _, name := range c.Files {
		count(c.After(name), 1)
		count(c.Before(name), -1)
	}
	return slices.DeleteFunc(hushes, func(h hush) bool { return surplus[h.code] <= 0 || !c.isNewCopy(h) })
}

// isNewCopy tells a new copy of a line from an old one by the lines on either side.
func (c Change) isNewCopy(h hush) bool {
	padded := func(text string) []string { return strings.Split("\n"+text+"\n", "\n") }
	around := func(lines []string, i int) [3]string {
		return [3]string{strings.TrimSpace(lines[i-1]), codeAt(lines, i), strings.TrimSpace(lines[i+1])}
	}
	after := padded(c.After(h.file))
	own := around(after, h.line)
	copies := func(lines []string) (n int) {
		for i := 1; i < len(lines)-1; i++ {
			if strings.TrimSpace(lines[i-1]) == own[0] && around(lines, i) == own {
				n++
			}
		}
		return n
	}
	return copies(after) > copies(padded(c.Before(h.file)))
}
