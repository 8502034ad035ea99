package dependency

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"proofgate/internal/finding"
	"proofgate/internal/place"
)

// Use is the first line on which one of the project's functions uses the package.
type Use struct {
	File, Function string
	Line           int
}

// Uses lists the project's files that import the package, tests aside, and the functions in them that use it.
func (p *Package) Uses() (importers []string, uses []Use) {
	statement := p.importStatement()
	for _, name := range p.project.Files("") {
		if place.LanguageOf(name) != p.Language || place.IsTest(name) {
			continue
		}
		text := p.project.Text(name)
		imports := statement.FindAllStringSubmatch(text, -1)
		if imports == nil {
			continue
		}
		importers = append(importers, name)
		file, mention := place.Parse(name, []byte(text)), p.mention(text, imports)
		seen := map[finding.Span]bool{{}: true}
		for _, at := range mention.FindAllStringIndex(text, -1) {
			line := 1 + strings.Count(text[:at[1]], "\n")
			if fn := file.At(line); !seen[fn.Lines] {
				uses, seen[fn.Lines] = append(uses, Use{name, fn.Function, line}), true
			}
		}
	}
	return importers, uses
}

// importStatement matches an import of the package. Its groups hold the names that it binds, or in Go the alias and the path.
func (p *Package) importStatement() *regexp.Regexp {
	module := anyOf(p.modules)
	switch p.Language {
	case place.Go:
		return regexp.MustCompile(`(?m)^\s*(?:import\s*\(?\s*)?(\w*)\s*"(` + module + `(?:/[^"]*)?)"`)
	case place.Python:
		return regexp.MustCompile(`(?m)^\s*(?:import\s+(?:[\w.]+\s*,\s*)*(` + module + `\b[\w.]*(?: +as +\w+)?)|from\s+` + module + `\b[\w.]*\s+import\s+(\([^)]*|.*))`)
	}
	specifier := `["']` + module + `(?:/[^"']*)?["']`
	return regexp.MustCompile(`(?:(\{[^{}]*\}|[\w$]+)\s*=\s*(?:await\s+)?)?(?:require|import)\(\s*` + specifier + `|import\s+([^;"']*?)\s*from\s*` + specifier)
}

// mention matches a use of what the imports bind, or of a top-level name that is made from that.
func (p *Package) mention(text string, imports [][]string) *regexp.Regexp {
	var names []string
	for _, match := range imports {
		bound := match[1] + " " + match[2]
		if p.Language == place.Go {
			if bound = match[1]; bound == "" {
				bound = regexp.MustCompile(`^go-|[.-]go$|\.v\d+$`).ReplaceAllString(path.Base(regexp.MustCompile(`/v\d+$`).ReplaceAllString(match[2], "")), "")
			}
		}
		names = append(names, regexp.MustCompile(`[\w$]+`).FindAllString(bound, -1)...)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == "as" || name == "type" || name == "default" })
	use := func() string {
		ways := []string{`require\(["']` + anyOf(p.modules) + `["'/]`}
		if len(names) > 0 {
			ways = append(ways, anyOf(names)+`[.(]`)
		}
		return `[^\w$.](?:` + strings.Join(ways, "|") + `)`
	}
	for _, match := range regexp.MustCompile(`(?m)^(?:(?:export|const|let|var) )*(\w+) *=(?: new)?`+use()).FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	return regexp.MustCompile(use())
}

func anyOf(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = regexp.QuoteMeta(text)
	}
	return "(?:" + strings.Join(quoted, "|") + ")"
}
