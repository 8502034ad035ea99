// Package install puts the hooks into agents' settings, reports on them, and takes them out again.
package install

import (
	"slices"
	"strings"

	"proofgate/internal/hooks/places"
	"proofgate/internal/toolcall/shell"
)

// State is the condition of the hooks in one place.
type State string

// The states.
const (
	Healthy      State = "healthy"
	Disabled     State = "disabled"
	Incomplete   State = "incomplete"
	Duplicated   State = "duplicated"
	NotInstalled State = "not installed"
)

// The results of a change.
const (
	Installed State = "installed"
	Unchanged State = "already installed"
	Removed   State = "removed"
)

// Result is what a command found or did in one settings file or profile.
type Result struct {
	Place  string
	State  State
	Detail string
}

// hookProgram returns the program of a command line that only runs our hook, or "". A line that
// does more than that is the user's own.
func hookProgram(line string, where places.Places) string {
	commands, err := shell.Parse(line, shell.Environment{Dir: "/", Variables: map[string]string{"HOME": where.Home}})
	commands = slices.DeleteFunc(commands, func(command *shell.Command) bool { return command.Name == "" })
	if err != nil || len(commands) != 1 || len(commands[0].Args) == 0 || commands[0].Args[0].Text != "hook" {
		return ""
	}
	program, name := commands[0].Program, commands[0].Name
	if name == "proofgate" || program == where.Executable ||
		strings.HasPrefix(name, "proofgate") && shell.ParseOptions(commands[0].Args, "").Has("--agent") {
		return program
	}
	return ""
}
