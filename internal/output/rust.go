package output

import (
	"strings"

	"proofgate/internal/finding"
)

func rust() language {
	return language{
		runner: []sign{
			{"error: ", "^error: no (?:matching package|bin target|test target|example target) named `([^`]+)`"},
			{"error: ", "^error: (?:could not compile `|could not find `Cargo.toml`|failed to (?:download|get|load source|select a version|parse manifest|run custom build))"},
		},
	}
}

func rustPanic(lines []string) (Crash, bool) {
	m := match(lines[0], "panicked at ", `^thread '.*?' (?:\(\d+\) )?panicked at (?:'.*', )?(.+:\d+:\d+)(:?)$`)
	if m == nil {
		return Crash{}, false
	}
	crash := Crash{Headline: lines[0]}
	if m[2] != "" && len(lines) > 1 {
		crash.Headline += " " + lines[1]
	}
	place, _ := frameOf(m[1], "")
	crash.Stack = []finding.Frame{place}
	for _, line := range lines[1:] {
		if hasAnyPrefix(line, "note: ", "thread '") {
			break
		}
		if call := match(line, ": ", `^ +\d+: +(?:0x[0-9a-f]+ - )?(.+)`); call != nil {
			crash.Stack = append(crash.Stack, finding.Frame{Function: call[1]})
		} else if at, ok := strings.CutPrefix(strings.TrimLeft(line, " "), "at "); ok && len(crash.Stack) > 1 {
			last := &crash.Stack[len(crash.Stack)-1]
			*last, _ = frameOf(at, last.Function)
		}
	}
	return crash, true
}
