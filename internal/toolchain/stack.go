package toolchain

import (
	"path"
	"slices"
	"strings"

	"proofgate/internal/finding"
)

// ReadStack is the stack of the last uncaught exception in Python, Node, Java, C# or Ruby, innermost first.
func ReadStack(text string) []finding.Frame {
	lines := splitLines(text)
	var last []finding.Frame
	lastEnd := -1
	consider := func(stack []finding.Frame, end int) {
		if len(stack) > 0 && end > lastEnd {
			last, lastEnd = stack, end
		}
	}
	if t, ok := lastTraceback(lines); ok {
		consider(t.stack(), t.end)
	}
	if e, ok := lastNodeError(lines); ok {
		consider(e.stack(), e.end)
	}
	consider(javaStack(lines))
	consider(dotnetStack(lines))
	consider(rubyStack(lines))
	return capped(last)
}

// javaStack puts a cause's frames before those of the exception that wraps it.
func javaStack(lines []string) (stack []finding.Frame, end int) {
	var causes [][]finding.Frame
	fresh := true
	for i, line := range lines {
		m := match(line, "\tat ", `^\tat (?:\S*/)?([\w$.]+)\.([\w$<>-]+)\((?:([^:()]+):(\d+))?`)
		switch {
		case m != nil:
			if fresh {
				causes, fresh = [][]finding.Frame{nil}, false
			}
			frame := frameAt("", m[4], m[1]+"."+m[2])
			if m[3] != "" {
				frame.File = path.Join(path.Dir(strings.ReplaceAll(m[1], ".", "/")), m[3])
			}
			causes[len(causes)-1], end = append(causes[len(causes)-1], frame), i
		case strings.HasPrefix(line, "Caused by: "):
			causes, fresh = append(causes, nil), false
		case !strings.HasPrefix(line, "\t") && len(causes) > 0 && len(causes[len(causes)-1]) > 0:
			fresh = true
		}
	}
	slices.Reverse(causes)
	return slices.Concat(causes...), end
}

func dotnetStack(lines []string) (stack []finding.Frame, end int) {
	for i, line := range lines {
		if m := match(line, "   at ", `^   at ([^(]+)\([^)]*\)(?: in (.+):line (\d+))?$`); m != nil {
			if i > end+1 && !strings.Contains(lines[i-1], "--- End of ") {
				stack = nil
			}
			stack, end = append(stack, frameAt(m[2], m[3], m[1])), i
		}
	}
	return stack, end
}

func rubyStack(lines []string) (stack []finding.Frame, end int) {
	for i, line := range lines {
		m := match(line, ":in ", "^(\tfrom )?(\\S.*?):(\\d+):in [`']([^']+)'(: )?")
		if m == nil || m[1] == "" && m[5] == "" {
			continue
		}
		if m[1] == "" {
			stack = nil
		}
		if end = i; !hasAnyPrefix(m[2], "<internal:", "(eval") {
			stack = append(stack, frameAt(m[2], m[3], m[4]))
		}
	}
	return stack, end
}

// WithoutQuotes drops the lines of a script that Python's and Node's error reports quote under a place.
func WithoutQuotes(stderr, script string) string {
	var kept strings.Builder
	underPlace := false
	for line := range strings.Lines(stderr) {
		text := strings.TrimSpace(WithoutColour(line))
		if !underPlace || !strings.Contains(script, text) {
			kept.WriteString(line)
		}
		underPlace = match(text, "File ", `^File ".*", line \d+`) != nil || match(text, "/", `^(?:file://)?/.*:\d+$`) != nil
	}
	return kept.String()
}
