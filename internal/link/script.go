package link

import (
	"maps"
	"slices"
	"strings"

	"proofgate/internal/finding"
	"proofgate/internal/place"
	"proofgate/internal/repro"
)

// bodies gives the code of a file's functions, by their short names, and the name of the one that holds a line.
func bodies(file *place.File, line int) (code map[string]string, holder string) {
	code = map[string]string{}
	add := func(name, text string, holds bool) {
		if code[name] += text; holds {
			holder = name
		}
	}
	for _, function := range file.Functions() {
		if name := shortName(function); name != "" {
			add(name, file.Text(function.Lines), function.Lines.Holds(line))
		}
	}
	for i := 0; file.Language == "" && i < len(file.Lines()); i++ {
		if words := identifiers(functionHeader(file.Lines(), i+1)); len(words) > 0 {
			add(words[len(words)-1], file.Lines()[i]+"\n", i+1 == line)
		}
	}
	return code, holder
}

// callsAFixedNeighbour serves a match that says nothing of its place. It reports whether the script calls a function
// of the finding's file that has changed since, and none that leads to the finding's: the proof is about what was fixed.
func (f finder) callsAFixedNeighbour(reported finding.Finding) bool {
	l, then := f.locator, f.written.at
	if then == nil && l.base != nil {
		then = l.base.sources
	}
	file := l.head.sources.File(reported.File)
	if f.reproducer == nil || file == nil || then == nil || then.File(reported.File) == nil {
		return false
	}
	now, flagged := bodies(file, reported.Line)
	before, _ := bodies(then.File(reported.File), 0)
	texts := slices.Concat(f.reproducer.Run, repro.TextsOf(f.reproducer.Files))
	reached := map[string]bool{}
	for queue := identifiers(strings.Join(texts, " ")); len(queue) > 0; queue = queue[1:] {
		if name := queue[0]; !reached[name] {
			reached[name], queue = true, append(queue, identifiers(now[name])...)
		}
	}
	return before[flagged] != "" && !reached[flagged] && slices.ContainsFunc(slices.Collect(maps.Keys(before)), func(name string) bool {
		return reached[name] && before[name] != now[name]
	})
}
