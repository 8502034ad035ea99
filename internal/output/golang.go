package output

import (
	"slices"
	"strings"

	"proofgate/internal/finding"
)

func golang() language {
	return language{
		tool: goLoadFailure,
		runner: []sign{
			{" failed]", `^FAIL\s+\S+ \[(?:build|setup) failed\]`},
		},
	}
}

func goLoadFailure(_ Output, lines []string) (LoadFailure, bool) {
	// The compiler's errors follow the package's name. A program that parses Go prints none.
	for i, line := range lines[1:] {
		if strings.HasPrefix(lines[i], "# ") && match(line, ".", `^(?:\S+\.go:\d+(?::\d+)?: |runtime\.main_main)`) != nil {
			return LoadFailure{Line: line}, true
		}
	}
	return firstSign(lines, []sign{
		{".go:", `^\s*\S+\.go:\d+:\d+: (?:no required module provides package|cannot find module providing package|package) ([^\s:;]+)(?:[:;]| is not in )`},
		{".go:", `^\s*\S+\.go:\d+:\d+: (?:missing go\.sum entry|use of internal package|.*module lookup disabled|expected 'package', found 'EOF'$)`},
		{"go: ", `^go: (?:cannot find main module|go\.mod (?:file not found|requires)|updates to go\.mod needed|inconsistent vendoring|errors parsing|.*module lookup disabled)`},
		{"package ", `^package (\S+) is not (?:in std|a main package)`},
		{"stat ", `^stat (.+): directory not found|^stat (.+\.go): no such file`},
		{"no Go files", `^no Go files in (.+)`},
	})
}

func isGoroutineHeader(line string) bool {
	return match(line, "goroutine ", `^goroutine [1-9]\d* .*\]:$`) != nil
}

func goCrash(lines []string) (Crash, bool) {
	headline := lines[0]
	if headline == "WARNING: DATA RACE" {
		if end := slices.Index(lines, "=================="); end >= 0 {
			lines = lines[:end]
		}
		return Crash{Headline: headline, Stack: goFrames(lines)}, true
	}
	// Text that the program left without a line end comes before the runtime's own.
	m := match(headline, ": ", `(?:^(?:SIG(?:SEGV|ABRT|BUS|ILL|FPE): |runtime/cgo: pthread_create failed)|panic: |fatal error: ).*`)
	if m == nil || strings.HasPrefix(m[0], "panic: test timed out") {
		return Crash{}, false
	}
	// In the middle of a line the words may be a log's, unless the stack follows at once.
	near := lines
	if m[0] != headline {
		near = lines[:min(len(lines), 4)]
	}
	start := slices.IndexFunc(near, isGoroutineHeader)
	if start < 0 {
		return Crash{}, false
	}
	lines = lines[start:]
	// The first goroutine crashed and the others only stood by, unless all are stuck.
	if end := slices.Index(lines, ""); end >= 0 && !strings.Contains(headline, "deadlock") {
		lines = lines[:end]
	}
	fatal := !strings.HasPrefix(m[0], "panic: ")
	return Crash{
		Headline: m[0], Stack: goFrames(lines),
		OutOfMemory:     fatal && containsAny(m[0], "out of memory", "cannot allocate memory"),
		SanitizerFailed: fatal && containsAny(m[0], "newosproc", "pthread_create", "failed to reserve"),
	}, true
}

func goFrames(lines []string) (stack []finding.Frame) {
	for i := 1; i < len(lines) && len(stack) < maxFrames; i++ {
		if m := match(lines[i], ":", `^(?:\t|      )(\S.*?):(\d+)(?: \+0x[0-9a-f]+)?(?: fp=.*)?$`); m != nil {
			function := strings.TrimPrefix(strings.TrimSpace(lines[i-1]), "created by ")
			function, _, _ = strings.Cut(function, " in goroutine ")
			if open := strings.LastIndex(function, "("); open > 0 && strings.HasSuffix(function, ")") {
				function = function[:open]
			}
			stack = append(stack, frameAt(m[1], m[2], function))
		}
	}
	return stack
}
