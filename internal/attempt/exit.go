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
func exitOf(scene Scene, exit sandbox.Exit, argv []string) oracle.Exit {
	const lastPlainCode = 128
	shell := exit.Code > lastPlainCode && len(argv) > 0 && startsShell(scene, argv)
	return oracle.Exit{Ended: exit.Stopped == "", Code: exit.Code, Signal: exit.Signal, Shell: shell}
}

// startsShell looks through env, and at the first line of a script.
func startsShell(scene Scene, argv []string) bool {
	name := path.Clean(strings.TrimPrefix(strings.TrimPrefix(argv[0], "{{ROOT}}/"), scene.Target.Root()+"/"))
	script, laid := scene.reproducer.Files[name]
	if !laid {
		script, _ = scene.Target.Stage.Revision.ReadFile(name, maxTargetBytes)
	}
	first, _, _ := bytes.Cut(script, []byte("\n"))
	interpreter, isScript := strings.CutPrefix(string(first), "#!")
	return runsShell(argv) || isScript && runsShell(strings.Fields(interpreter))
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
