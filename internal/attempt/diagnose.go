package attempt

import (
	"slices"
	"strings"

	"proofgate/internal/finding"
	"proofgate/internal/output"
)

const maxQuotedBytes = 240

func quoted(line string) string {
	if line == "" {
		return ""
	}
	return " (" + finding.Clip(output.WithoutColour(line), maxQuotedBytes) + ")"
}

// firstError picks the line of a build's log to quote: compilers put the cause first.
func firstError(log string) string {
	if !strings.Contains(log, "Traceback (most recent call last)") {
		for line := range strings.Lines(log) {
			if lower := strings.ToLower(line); containsAny(lower, "error", "undefined", "fatal:") {
				return strings.TrimSpace(line)
			}
		}
	}
	return lastError(log, "")
}

// lastError is stderr's last line, without the frames and sign-offs that runtimes print after
// every error alike. Pytest leaves stderr empty, and sums a failure up on stdout.
func lastError(stderr, stdout string) string {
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

// serverError prefers a line that a server marked as fatal to its last, which only says that it shuts down.
func serverError(log string) string {
	for _, line := range slices.Backward(strings.Split(log, "\n")) {
		if at := strings.Index(line, "FATAL: "); at >= 0 {
			return line[at:]
		}
	}
	return lastError(log, "")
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

// loadFault says why a process never reached the code, if it did not.
func (e *execution) loadFault(name string, printed output.Output) *finding.Reason {
	revision, hidden := e.revision, ""
	if printed.ExitCode != 0 {
		// The directories above the workspace and the canary may be named like an ignored path.
		above := strings.NewReplacer(e.target.Root()+"/", "/", e.arming.dir+"/", "/")
		hidden = wantedHiddenPath(revision, above.Replace(printed.Stdout+"\n"+printed.Stderr))
	}
	if failure, failed := output.ReadLoadFailure(printed); failed {
		if failure.NoTest {
			return &finding.Reason{Code: finding.CodeCouldNotLoad, Text: name + " skipped every test, or found none" + quoted(failure.Line)}
		}
		text := name + " could not load" + quoted(failure.Line)
		if advice := missingAdvice(revision, printed.Stdout+"\n"+printed.Stderr); advice != "" {
			text += "; " + advice
		}
		return &finding.Reason{Code: finding.CodeCouldNotLoad, Text: text}
	}
	if hidden != "" {
		return &finding.Reason{Code: finding.CodeIgnoredFile, Text: name + " failed for want of a file: " + hiddenAdvice(hidden)}
	}
	return nil
}
