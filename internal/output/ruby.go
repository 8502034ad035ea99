package output

import "proofgate/internal/finding"

func ruby() language {
	return language{
		stack: rubyStack,
		runner: []sign{
			{"occurred while loading", `^An error occurred while loading (.+)\.$`},
		},
		runtime: []sign{
			{"(LoadError)", `(?:cannot load such file|No such file or directory) -- (.+) \(LoadError\)$`},
			{"syntax error", `(?:^|: )[^\s:]+\.rb:\d+: syntax errors?\b`},
			{"(NameError)", "^\\S+:\\d+:in [`'](?:<[^>]+>|[\\w#.]*main)': (?:uninitialized constant (\\S+)|undefined local variable or method [`']([^']+)')"},
			{"undefined method", "^\\S+:\\d+:in [`']<[^>]+>': undefined method [`']([^']+)' for (?:main|module |class |\\S+:(?:Module|Class))"},
			{"Could not find", `Could not find .*\((?:Bundler::GemNotFound|Gem::MissingSpec\w*Error)\)`},
		},
	}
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
