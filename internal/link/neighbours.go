package link

import (
	"slices"
	"strings"
	"unicode"

	"proofgate/internal/finding"
	"proofgate/internal/place"
)

// vocabulary is the names in the source files that a change edits.
type vocabulary struct{ defined, mentioned map[string]bool }

func (l *locator) changedNames() vocabulary {
	v := vocabulary{map[string]bool{}, map[string]bool{}}
	for _, name := range l.forward.Paths {
		if place.LanguageOf(name) == "" || l.base.sources.File(name) == nil || l.head.sources.File(name) == nil {
			continue
		}
		file := l.head.sources.File(name)
		for _, function := range file.Functions() {
			v.defined[shortName(function)] = true
		}
		for _, word := range identifiers(strings.Join(file.Lines(), "\n")) {
			v.mentioned[word] = true
		}
	}
	return v
}

// changesNeighbour reports whether the change edits a file with a function that a place's calls, or one that calls it.
// That is where a sanitiser or a guard lies, which a change may weaken while it still stops the known attacks.
func (l *locator) changesNeighbour(p finding.Place) bool {
	file := l.head.sources.File(p.File)
	if file == nil {
		return false
	}
	changed, functions := l.vocabulary(), []finding.Place{p}
	if !p.HasFunction() {
		functions = file.Functions()
	}
	return slices.ContainsFunc(functions, func(function finding.Place) bool {
		return changed.mentioned[shortName(function)] ||
			slices.ContainsFunc(identifiers(file.Text(function.Lines)), func(word string) bool { return changed.defined[word] })
	})
}

func shortName(function finding.Place) string {
	return function.Function[strings.LastIndex(function.Function, ".")+1:]
}

func identifiers(code string) []string {
	return strings.FieldsFunc(code, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' })
}
