package output

import (
	"slices"
	"strings"

	"proofgate/internal/finding"
)

const maxAsideBytes = 240

// Aside puts a line of output in brackets, to end a sentence with. An empty one gives nothing.
func Aside(line string) string {
	if line == "" {
		return ""
	}
	return " (" + finding.Clip(WithoutColour(line), maxAsideBytes) + ")"
}

// HeapFull sees a runtime give up at the size of its heap, which follows the memory limit and is reached before it.
func HeapFull(log string) bool {
	return containsAny(log, "JavaScript heap out of memory", "OutOfMemoryError: Java heap space", "OutOfMemoryError: GC overhead",
		"System.OutOfMemoryException", "Out of memory.\n")
}

// ConnectionRefused sees a client say that nothing listened.
func ConnectionRefused(text string) bool {
	return containsAny(text, "onnection refused", "ECONNREFUSED")
}

// FirstError picks the line of a build's log to quote: compilers put the cause first.
func FirstError(log string) string {
	if !strings.Contains(log, "Traceback (most recent call last)") {
		for line := range strings.Lines(log) {
			if lower := strings.ToLower(line); containsAny(lower, "error", "undefined", "fatal:") {
				return strings.TrimSpace(line)
			}
		}
	}
	return LastError(log, "")
}

// LastError is stderr's last line, without the frames and sign-offs that runtimes print after
// every error alike. Pytest leaves stderr empty, and sums a failure up on stdout.
func LastError(stderr, stdout string) string {
	fallback := ""
	for _, line := range slices.Backward(strings.Split(stderr, "\n")) {
		text := strings.TrimSpace(line)
		if text != "" && !isTrailer(line) {
			return text
		}
		if fallback == "" {
			fallback = text
		}
	}
	if fallback != "" {
		return fallback
	}
	for _, line := range slices.Backward(strings.Split(stdout, "\n")) {
		if strings.HasPrefix(line, "FAILED ") && strings.Contains(line, "::") {
			return line
		}
	}
	return ""
}

// ServerError prefers a line that a server marked as fatal to its last, which only says that it shuts down.
func ServerError(log string) string {
	for _, line := range slices.Backward(strings.Split(log, "\n")) {
		if at := strings.Index(line, "FATAL: "); at >= 0 {
			return line[at:]
		}
	}
	// MariaDB gives the cause first.
	if _, cause, found := strings.Cut(log, " [ERROR] "); found {
		cause, _, _ = strings.Cut(cause, "\n")
		return cause
	}
	return LastError(log, "")
}

func isTrailer(line string) bool {
	if line[0] == ' ' || line[0] == '\t' || line == "}" || strings.Trim(line, "-=") == "" {
		return true
	}
	return slices.ContainsFunc([]string{
		"Node.js v", "exit status ", "note: ", "stack backtrace:", "FAILED (", "Ran 1 test in ", "Ran all test suites", "Time: ",
	}, func(prefix string) bool { return strings.HasPrefix(line, prefix) }) ||
		strings.HasPrefix(line, "Ran ") && strings.Contains(line, " tests in ")
}
