package output

import "proofgate/internal/finding"

// Crash is a report from a sanitizer or a language's runtime.
type Crash struct {
	Headline string
	// Stack holds every stack of the report, each innermost first, with paths as they were printed.
	// A frame with no debugging information has no File.
	Stack []finding.Frame
	// SanitizerFailed says that the sanitizer could not start or allocate, which shows no bug.
	SanitizerFailed bool
	OutOfMemory     bool
}

// ReadCrash finds the first crash report in a program's output.
func ReadCrash(text string) (Crash, bool) {
	lines := splitLines(text)
	// A runtime's panic counts only with a stack after it: logs use the same words.
	lastGoroutine := -1
	for i, line := range lines {
		if isGoroutineHeader(line) {
			lastGoroutine = i
		}
	}
	for i, line := range lines {
		crash, ok := sanitizerReport(lines[i:])
		if !ok {
			crash, ok = rustPanic(lines[i:])
		}
		if !ok && (i < lastGoroutine || line == "WARNING: DATA RACE") {
			crash, ok = goCrash(lines[i:])
		}
		if !ok {
			crash, ok = abortMessage(line)
		}
		if ok {
			crash.Headline, crash.Stack = quoted(crash.Headline), capped(crash.Stack)
			return crash, true
		}
	}
	return Crash{}, false
}

// abortMessage reads the one line that a C library or a runtime prints before it aborts.
func abortMessage(line string) (Crash, bool) {
	if m := match(line, "*** ", `\*\*\* (?:stack smashing detected|buffer overflow detected|longjmp causes uninitialized stack frame|%n in writable segments? detected|invalid %N\$ use detected) \*\*\*.*`); m != nil {
		return Crash{Headline: m[0]}, true
	}
	heap := hasAnyPrefix(line, "free(): ", "malloc(): ", "realloc(): ", "munmap_chunk(): ", "malloc_consolidate(): ", "mremap_chunk(): ",
		"double free or corruption", "corrupted size vs. prev_size", "corrupted double-linked list", "Fatal glibc error: ")
	overflow := match(line, "overflowed", `^thread '.*' (?:\(\d+\) )?has overflowed its stack`) != nil
	memory := match(line, "memory", `^(?:memory allocation of \d+ bytes failed|FATAL ERROR: .*out of memory)`) != nil ||
		line == "terminate called after throwing an instance of 'std::bad_alloc'" || line == "Out of memory."
	return Crash{Headline: line, OutOfMemory: memory}, heap || overflow || memory
}
