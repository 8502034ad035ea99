package output

func php() language {
	return language{
		runner: []sign{
			{"Parse error", `^(?:PHP )?Parse error: .* on line \d+`},
			{"Fatal error", `^(?:PHP )?Fatal error: .*(?:Failed opening required '([^']+)'|Class ["']([^"']+)["'] not found|Call to undefined function (\S+)\(\))`},
			{"Could not open input file", `^Could not open input file: (.+)`},
		},
	}
}
