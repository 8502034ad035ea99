package output

import (
	"path"
	"slices"
	"strings"

	"proofgate/internal/finding"
)

func java() language {
	return language{
		stack: javaStack,
		runner: []sign{
			{"[ERROR]", `^\[ERROR\] .*(?:COMPILATION ERROR|Could not resolve dependencies|in offline mode|No tests (?:were executed|matching))`},
			{"Execution failed", `^Execution failed for task '[^']*:compile`},
		},
		runtime: []sign{
			{"Error: ", `^Error: (?:Could not find or load main class|Unable to access jarfile|Unable to initialize main class|Main method not found in class|LinkageError occurred while loading main class) ([^\s,]+)`},
			{"no main manifest", `^no main manifest attribute`},
			{"java.lang.", `^(?:Exception in thread "[^"]*" |Caused by: )?java\.lang\.(?:NoClassDefFoundError: (\S+)$|(?:NoClassDefFound|NoSuchMethod|NoSuchField|UnsupportedClassVersion|UnsatisfiedLink|ClassFormat|ExceptionInInitializer)Error)`},
			{"error: ", `^error: (?:compilation failed|can't find (?:class|main))`},
			{"Error", `^(?:Error occurred during initialization of|Error: Could not create the Java Virtual Machine)`},
		},
	}
}

// javaStack puts a cause's frames before those of the exception that wraps it.
func javaStack(lines []string) (stack []finding.Frame, end int) {
	var causes [][]finding.Frame
	fresh := true
	for i, line := range lines {
		m := match(line, "\tat ", `^\tat (?:\S*/)?([\w$.]+)\.([\w$<>-]+)\((?:([^:()]+):(\d+))?`)
		switch {
		case m != nil:
			if fresh {
				causes, fresh = [][]finding.Frame{nil}, false
			}
			frame := frameAt("", m[4], m[1]+"."+m[2])
			if m[3] != "" {
				frame.File = path.Join(path.Dir(strings.ReplaceAll(m[1], ".", "/")), m[3])
			}
			causes[len(causes)-1], end = append(causes[len(causes)-1], frame), i
		case strings.HasPrefix(line, "Caused by: "):
			causes, fresh = append(causes, nil), false
		case !strings.HasPrefix(line, "\t") && len(causes) > 0 && len(causes[len(causes)-1]) > 0:
			fresh = true
		}
	}
	slices.Reverse(causes)
	return slices.Concat(causes...), end
}

// WithoutNotices removes the line that a JVM prints on stderr because Proofgate set its options.
func WithoutNotices(stderr string) string {
	const notice = "Picked up JAVA_TOOL_OPTIONS: "
	if !strings.Contains(stderr, notice) {
		return stderr
	}
	var kept strings.Builder
	for line := range strings.Lines(stderr) {
		if !strings.HasPrefix(line, notice) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}
