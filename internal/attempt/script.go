package attempt

import (
	"context"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"proofgate/internal/repro"
	"proofgate/internal/sandbox"
	"proofgate/internal/session"
)

// attack is the reproducer's requests, or its run step.
func (s Scene) attack() Attack {
	if s.Visit != nil {
		return Sending(s.sendRequests)
	}
	return func(ctx context.Context, stdout, stderr io.Writer) (sandbox.Process, error) {
		command := s.client.Command(s.reproducer.Run, clientEnv(s.reproducer))
		command.Stdout, command.Stderr, command.Timeout = stdout, stderr, s.stage.Host.Timeout
		var err error
		if s.client == s.Target {
			command, err = s.witnessed(command)
		} else if w, wanted := clientWatch(s); wanted {
			command, err = session.Witnessed(w, command), s.client.InstallWitness(w)
		}
		if err != nil {
			return nil, err
		}
		return s.client.Start(ctx, command)
	}
}

// openClient gives the run step a box that shares only the loopback with the servers. It may come with an error.
func openClient(ctx context.Context, scene Scene) (*session.Box, error) {
	r := scene.reproducer
	stage, err := scene.stage.ForClient(r.Run)
	if err != nil {
		return nil, err
	}
	files := scriptFiles(r)
	if scene.built.Layer != nil {
		withheld := slices.DeleteFunc(slices.Collect(maps.Keys(r.Files)), func(name string) bool { return files[name] != nil })
		stage, files = stage.Over(scene.built.Layer, &sandbox.Layer{Removed: withheld}), nil
	}
	client, err := stage.Open(ctx, session.Opening{Fresh: scene.Target.Fresh, Beside: scene.Target})
	if err != nil {
		return nil, err
	}
	if input := inputFile(client, scene.used); input != nil {
		if err := client.WriteFiles(input); err != nil {
			return client, err
		}
	}
	return client, client.Lay(files)
}

// scriptFiles leaves out the files that plant a secret, unless the run step names them.
// With no service, a file that no other step names may be the script's module, and stays.
func scriptFiles(r *repro.Reproducer) map[string][]byte {
	files := map[string][]byte{}
	for name, data := range r.Files {
		planter := len(r.Services) > 0 || names(r.Setup, name)
		if !planter || names(r.Run, name) || !holdsSecret(r, string(data)) {
			files[name] = append([]byte{}, data...)
		}
	}
	return files
}

// clientEnv keeps secrets on the servers' side.
func clientEnv(r *repro.Reproducer) map[string]string {
	env := maps.Clone(r.Env)
	if len(r.Services) > 0 {
		maps.DeleteFunc(env, func(_, value string) bool { return holdsSecret(r, value) })
	}
	return env
}

func holdsSecret(r *repro.Reproducer, text string) bool {
	return repro.UsesIn(r.Oracle, []string{text}).Any("SECRET")
}

// names reports whether an argv mentions one of the reproducer's files.
func names(argv []string, file string) bool {
	return slices.ContainsFunc(argv, func(word string) bool { return strings.Contains(word, path.Base(file)) })
}

func scriptText(r *repro.Reproducer) string {
	return strings.Join(slices.Concat(r.Run, repro.TextsOf(r.Files)), "\n")
}
