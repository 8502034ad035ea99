package output

import (
	"slices"
	"strings"

	"proofgate/internal/finding"
)

func native() language {
	return language{
		runtime: []sign{
			{"error while loading shared", `^\S.*: error while loading shared libraries: ([^:]+)`},
			{"symbol lookup error", `^\S.*: symbol lookup error: .*undefined symbol: (\S+)`},
			{"not found (required by", "^\\S.*: version `([^']+)' not found"},
			{"error: ", `^\S+\.(?:c|cc|cpp|cxx|h|hpp):\d+:\d+: (?:fatal error: (\S+): No such file|(?:fatal )?error: )`},
			{"error: ", `^(?:collect2: error: ld returned|clang\S*: error: linker command failed)`},
		},
	}
}

func sanitizerReport(lines []string) (Crash, bool) {
	line := lines[0]
	if m := match(line, ": runtime error: ", `^(\S.*?:\d+:\d+|<unknown>): runtime error: `); m != nil {
		stack := sanitizerStacks(lines[1:])
		if place, ok := frameOf(m[1], ""); ok && !slices.ContainsFunc(stack, func(f finding.Frame) bool { return f.File != "" }) {
			stack = append([]finding.Frame{place}, stack...)
		}
		return Crash{Headline: line, Stack: stack}, true
	}
	if m := match(line, "==", `==\d+==\s*((?:Shadow memory range interleaves|ReserveShadowMemoryRange failed|ASan runtime does not come first|Your application is linked against incompatible|LeakSanitizer has encountered a fatal error|ERROR: Failed to mmap).*)`); m != nil {
		return Crash{Headline: m[1], SanitizerFailed: true}, true
	}
	m := match(line, "Sanitizer", `(?:^|==\d+==\s*)(?:(ERROR|WARNING|FATAL): )?(\w+Sanitizer(?::| failed| CHECK) .*)`)
	if m == nil {
		return Crash{}, false
	}
	crash := Crash{Headline: m[2]}
	crash.OutOfMemory = containsAny(m[2], "out of memory", "out-of-memory", "rss limit")
	crash.SanitizerFailed = crash.OutOfMemory || m[1] == "FATAL" ||
		containsAny(m[2], "failed to ", "CHECK failed", "allocation-size-too-big", "requested allocation size")
	// Other warnings, such as that of an allocation which returned null, let the program go on.
	reported := m[1] == "ERROR" || m[1] == "WARNING" && hasAnyPrefix(m[2], "ThreadSanitizer: ", "MemorySanitizer: ") && !strings.Contains(m[2], "memory layout")
	if !reported && (!crash.SanitizerFailed || m[1] == "WARNING") {
		return Crash{}, false
	}
	crash.Stack = sanitizerStacks(lines[1:])
	return crash, true
}

func sanitizerStacks(lines []string) (stack []finding.Frame) {
	// A stack overflow's recursion must not crowd out the report's other stacks.
	const maxDepth = 64
	depth := 0
	for _, line := range lines {
		if strings.HasPrefix(line, "SUMMARY: ") || len(stack) >= maxFrames {
			break
		}
		m := match(line, " #", `^\s+#(\d+) (?:0x[0-9a-f]+ +)?(?:in )?(.*?)(?: ?\([^()]*\+0x[0-9a-f]+\)| ?\(<unknown module>\))?(?: \(BuildId: \w+\))?$`)
		if m == nil {
			continue
		}
		if depth++; m[1] == "0" {
			depth = 0
		}
		if depth < maxDepth {
			stack = append(stack, sanitizerFrame(m[2]))
		}
	}
	return stack
}

// sanitizerFrame splits "function place". Both may hold spaces.
func sanitizerFrame(text string) finding.Frame {
	text = strings.TrimSuffix(strings.TrimSuffix(text, " <null>"), " <null>:0")
	cut := strings.Index(text, " /")
	if cut < 0 {
		cut = strings.LastIndex(text, " ")
	}
	if cut >= 0 {
		if frame, ok := frameOf(text[cut+1:], text[:cut]); ok {
			return frame
		}
		if text[cut:] != " /" && strings.HasPrefix(text[cut:], " /") {
			return finding.Frame{File: text[cut+1:], Function: text[:cut]}
		}
	}
	return finding.Frame{Function: text}
}
