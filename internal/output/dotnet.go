package output

import (
	"strings"

	"proofgate/internal/finding"
)

func dotnet() language {
	return language{
		stack: dotnetStack,
		runner: []sign{
			{"error ", `(?:\.cs\(\d+,\d+\)|proj ?|^MSBUILD |^CSC |\.targets\(\d+,\d+\)): error (?:CS|NU|MSB|NETSDK)\d+`},
		},
		runtime: []sign{
			{"Could not load", `^Unhandled exception\. System\.[\w.]+: Could not load (?:file or assembly|type) '([^',]+)`},
			{"Unhandled exception", `^Unhandled exception\. System\.(?:MissingMethod|MissingField|DllNotFound|EntryPointNotFound|BadImageFormat|TypeInitialization)Exception`},
			{"does not exist", `^\s*The application (?:to execute does not exist: '(.+)'|'(.+)' does not exist)`},
			{"Could not execute", `^Could not execute because the specified command or file was not found`},
			{".NET", `^(?:You must install (?:or update )?\.NET|A fatal error was encountered.*\.NET)`},
			{"CoreCLR", `^Failed to create CoreCLR`},
		},
	}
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
