// Package output reads what programs print: failures to load, stacks and crash reports. Text is easy to forge and
// changes between versions, so it serves for advice, and for languages that no witness can watch.
package output

import (
	"strings"

	"proofgate/internal/finding"
)

// language is how one language's tools report errors. Any part may be missing.
type language struct {
	// exception reads an uncaught exception, which tells more than any sign, and tool what no sign has explained.
	exception func(errors []string) (LoadFailure, bool)
	tool      func(o Output, errors []string) (LoadFailure, bool)
	// runner comes from test runners and build tools, on either stream, and runtime from loaders and interpreters.
	// The more telling go first.
	runner, runtime []sign
	// stack is that of the last uncaught exception, with the index of its last line.
	stack func(lines []string) ([]finding.Frame, int)
}

func languages() []language {
	return []language{native(), python(), node(), golang(), rust(), java(), dotnet(), ruby(), php(), perl(), shell()}
}

// ReadStack is the stack of the last uncaught exception, innermost first.
func ReadStack(text string) (last []finding.Frame) {
	lines, lastEnd := splitLines(text), -1
	for _, l := range languages() {
		if l.stack == nil {
			continue
		}
		if stack, end := l.stack(lines); len(stack) > 0 && end > lastEnd {
			last, lastEnd = stack, end
		}
	}
	return capped(last)
}

// sign is a line that shows a failure to load. Its pattern's first group that matched is what is missing.
type sign struct{ hint, pattern string }

func firstSign(lines []string, signs []sign) (LoadFailure, bool) {
	text := strings.Join(lines, "\n")
	for _, s := range signs {
		if !strings.Contains(text, s.hint) {
			continue
		}
		for _, line := range lines {
			if m := match(line, s.hint, s.pattern); m != nil && !containsAny(line, "(eval", "eval()'d code") {
				return LoadFailure{Line: line, Missing: strings.Join(m[1:], "")}, true
			}
		}
	}
	return LoadFailure{}, false
}
