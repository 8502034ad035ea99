package output

import (
	"slices"
	"strings"

	"proofgate/internal/finding"
)

// traceback is a Python exception as the interpreter prints it.
type traceback struct {
	// frames are outermost first. A syntax error's place comes last, and has no function.
	frames []tracebackFrame
	// exception is the line that names it, and end that line's index.
	exception string
	end       int
}

type tracebackFrame struct {
	finding.Frame
	source string
}

func lastTraceback(lines []string) (last traceback, found bool) {
	var frames []tracebackFrame
	for i, line := range lines {
		// Exception groups draw a margin.
		if inner, ok := strings.CutPrefix(strings.TrimLeft(line, " "), "| "); ok {
			line = inner
		}
		switch m := match(line, `  File "`, `^  File "(.*)", line (\d+)(?:, in (.+))?$`); {
		case m != nil:
			frames = append(frames, tracebackFrame{Frame: frameAt(m[1], m[2], m[3])})
		case len(frames) == 0:
		case strings.HasPrefix(line, " "):
			if frame := &frames[len(frames)-1]; frame.source == "" {
				frame.source = strings.TrimSpace(line)
			}
		case line != "":
			last, found, frames = traceback{frames, line, i}, true, nil
		}
	}
	return last, found
}

func (t traceback) stack() []finding.Frame {
	var stack []finding.Frame
	for _, frame := range slices.Backward(t.frames) {
		if !strings.HasPrefix(frame.File, "<") {
			stack = append(stack, frame.Frame)
		}
	}
	return stack
}

func pythonLoadFailure(lines []string) (LoadFailure, bool) {
	t, found := lastTraceback(lines)
	if !found {
		return LoadFailure{}, false
	}
	inner := t.frames[len(t.frames)-1]
	// Text that was evaluated has a name in angle brackets. So has the script of -c, but nothing called that.
	evaluated := len(t.frames) > 1 && (strings.HasPrefix(inner.File, "<") || evaluates(t.frames[len(t.frames)-2]))
	deliberate := strings.HasPrefix(inner.source, "raise ") && inner.Function != "<module>" && inner.Function != ""
	kind, _, _ := strings.Cut(t.exception, ":")
	failure := LoadFailure{Line: t.exception}
	if m := match(t.exception, "'", `(?:No module named|cannot import name|has no attribute|: name) '([^']+)'`); m != nil {
		failure.Missing = m[1]
	}
	switch kind {
	case "ModuleNotFoundError", "ImportError":
		reworded := slices.ContainsFunc(lines[:t.end], func(line string) bool { return strings.HasPrefix(line, "ModuleNotFoundError") })
		// Text that is evaluated with no built-ins cannot import.
		return failure, (!deliberate || reworded) && t.exception != "ImportError: __import__ not found"
	case "SyntaxError", "IndentationError", "TabError":
		return failure, !evaluated && inner.Function == "" || strings.Contains(t.exception, "source code string cannot contain null") && strings.Contains(inner.source, "import ")
	case "NameError":
		return failure, !evaluated && !deliberate
	case "AttributeError":
		ofModule := hasAnyPrefix(t.exception, "AttributeError: module '", "AttributeError: partially initialized module '")
		return failure, ofModule && !evaluated && !containsAny(inner.source, "getattr(", "pickle.load")
	default:
		return failure, false
	}
}

func evaluates(caller tracebackFrame) bool {
	return match(caller.source, "(", `\b(?:eval|exec|compile|parse)\(`) != nil && !containsAny(caller.File, "runpy", "importlib", "_pytest")
}

func python() language {
	return language{
		exception: pythonLoadFailure, stack: pythonStack,
		runner: []sign{
			{"No module named", `^E +ModuleNotFoundError: No module named '([^']+)'`},
			{"cannot import name", `^E +ImportError: cannot import name '([^']+)'`},
			{"has no attribute", `^E +AttributeError: module '[^']+' has no attribute '([^']+)'`},
			{"fixture '", `^E +fixture '([^']+)' not found`},
			{"ERROR collecting", `^_+ ERROR collecting `},
			{"during collection", `^!+ Interrupted: \d+ errors? during collection`},
			{"while loading conftest", `^\w+ while loading conftest`},
			{"not found: ", `^ERROR: (?:file or directory )?not found: (.+)`},
			{"unrecognized arguments", `^(?:pytest|__main__\.py|python.* -m pytest): error: unrecognized arguments`},
			{"_FailedTest", `^ERROR: (\S+) \(unittest\.loader\._FailedTest`},
		},
		runtime: []sign{
			{"can't open file", `^\S*python[\d.]*: can't open file '([^']+)'`},
			{"No module named", `^\S*python[\d.]*: (?:Error while finding module .*)?No module named '?([\w.]+)`},
			{"Fatal Python error", `^Fatal Python error: (?:init_|Failed to import|Py_Initialize)`},
		},
	}
}

func pythonStack(lines []string) ([]finding.Frame, int) {
	t, _ := lastTraceback(lines)
	return t.stack(), t.end
}
