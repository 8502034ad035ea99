package output

import (
	"slices"
	"strings"
)

func shell() language { return language{tool: shellLoadFailure} }

// shellLoadFailure leaves out what a shell says of text that the attack gave it: errors inside eval,
// and those of a shell that a program started.
func shellLoadFailure(o Output, lines []string) (LoadFailure, bool) {
	const script = `^[^\s:]*(?:\.\w*sh|/[^\s:/]{5,}): (?:line )?\d+: `
	lines = slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return strings.Contains(line, ": eval: ") })
	signs := []sign{
		{"yntax error", script + `[Ss]yntax error(?::| near unexpected)`},
		{"unexpected EOF", script + `unexpected EOF`},
		{" open ", `^\S+: (?:0|\d+: \.): (?:cannot|Can't) open ([^:]+)`},
	}
	if failure, ok := firstSign(lines, signs); ok && o.ExitCode == 2 {
		return failure, true
	}
	if len(lines) == 0 || o.ExitCode != 126 && o.ExitCode != 127 {
		return LoadFailure{}, false
	}
	last := lines[len(lines)-1]
	failure, ok := firstSign([]string{last}, []sign{
		{": ", `^\S+: (?:(?:line )?\d+: )?(?:exec: |\.: )?[‘']?(.+?)[’']?: (?:(?:command )?not found|No such file or directory|Permission denied|cannot execute.*)$`},
	})
	if o.Input != "" {
		return failure, ok && !hasWord(o.Input, failure.Missing)
	}
	started := strings.HasPrefix(last, "/bin/sh: ") || hasAnyPrefix(last, "sh: ", "bash: ") && o.Stdout != ""
	return failure, ok && !started
}

// ReadMissingCommand finds a shell script's complaint of a command of its own, after which the script goes on.
func ReadMissingCommand(stderr, input string) (line string, found bool) {
	if input == "" || !strings.Contains(stderr, "not found") {
		return "", false
	}
	for _, line := range splitLines(stderr) {
		if m := match(line, "not found", `^[^\s:]+\.\w*sh: (?:line )?\d+: ([^\s:]+): (?:command )?not found$`); m != nil && !sharesWord(input, m[1]) {
			return quoted(line), true
		}
	}
	return "", false
}
