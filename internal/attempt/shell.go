package attempt

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"proofgate/internal/oracle"
	"proofgate/internal/sandbox"
)

// exitOf asks whether the program was a shell only for an exit code that may stand for a signal.
func (e *execution) exitOf(exit sandbox.Exit, argv []string) oracle.Exit {
	const lastPlainCode = 128
	return oracle.Exit{Ended: exit.Stopped == "", Code: exit.Code, Signal: exit.Signal, Shell: exit.Code > lastPlainCode && e.startsShell(argv)}
}

// startsShell looks through env, and at the first line of a script.
func (e *execution) startsShell(argv []string) bool {
	if runsShell(argv) {
		return true
	}
	name := path.Clean(strings.TrimPrefix(argv[0], "{{ROOT}}/"))
	script, laid := e.reproducer.Files[name]
	if !laid {
		script, _ = e.revision.ReadFile(name, maxSourceBytes)
	}
	first, _, _ := bytes.Cut(script, []byte("\n"))
	interpreter, isScript := strings.CutPrefix(string(first), "#!")
	return isScript && runsShell(strings.Fields(interpreter))
}

func runsShell(argv []string) bool {
	i := slices.IndexFunc(argv, func(word string) bool {
		return path.Base(word) != "env" && !strings.Contains(word, "=") && !strings.HasPrefix(word, "-")
	})
	return i >= 0 && isShell(argv[i])
}

func isShell(program string) bool {
	return slices.Contains([]string{"sh", "bash", "dash", "zsh", "ksh", "ash"}, path.Base(program)) || path.Ext(program) == ".sh"
}
