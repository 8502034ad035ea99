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
	// ByHand says that installing again would not mend it.
	ByHand bool
}

// hookCommand returns our hook, if that is all that a command line runs. A line that does more is the user's own.
func hookCommand(script shell.Script, err error, where places.Places) *shell.Command {
	commands := slices.DeleteFunc(slices.Clone(script.Commands), func(command *shell.Command) bool { return command.Name == "" })
	if err != nil || len(commands) != 1 || len(commands[0].Args) == 0 || commands[0].Args[0].Text != "hook" {
		return nil
	}
	if hook := commands[0]; hook.Name == "proofgate" || hook.Program == where.Executable ||
		strings.HasPrefix(hook.Name, "proofgate") && shell.ParseOptions(hook.Args, "").Has("--agent") {
		return hook
	}
	return nil
}

func homeOf(where places.Places) shell.Environment {
	return shell.Environment{Dir: "/", Variables: map[string]string{"HOME": where.Home}}
}
