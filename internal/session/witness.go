package session

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	"proofgate/internal/sandbox"
	"proofgate/internal/witness"
)

// NewWatch is a watch for this box, over the stage's targets and with the reproducer's files as its own.
func (b *Box) NewWatch() witness.Watch {
	w := witness.Watch{Dir: b.Scratch, Root: b.Root(), Targets: b.Stage.Targets, Calls: b.Stage.Calls(), Dormant: b.Stage.Hooks}
	for _, files := range []map[string][]byte{b.Stage.Files, b.Stage.Pins} {
		for name := range files {
			w.Own = append(w.Own, name)
		}
	}
	slices.Sort(w.Own)
	return w
}

// witnessCode is for a box's Spec.InScratch.
func (s *Stage) witnessCode(ctx context.Context) (map[string]string, error) {
	h := s.Host
	dir, err := h.witnesses.Get(s.Kit.HostPython, func() (string, error) {
		files := witness.Code()
		bytecode, _ := witness.Bytecode(ctx, h.Backend, h.finder, s.request, s.Kit) // It only saves time.
		maps.Copy(files, bytecode)
		layer, err := h.Repo.NewLayer(files, nil)
		if err != nil {
			return "", err
		}
		return layer.Dir, nil
	})
	dirs := map[string]string{}
	for _, name := range witness.CodeDirs() {
		dirs[name] = filepath.Join(dir, name)
	}
	return dirs, err
}

// InstallWitness starts an empty log. It watches the commands that pass through Witnessed.
func (b *Box) InstallWitness(w witness.Watch) error {
	return b.WriteFiles(witness.Install(w))
}

// Witnessed has every Python, Node and overlaid Go program under a command watched.
func Witnessed(w witness.Watch, command sandbox.Command) sandbox.Command {
	command.Env = slices.Concat(command.Env, witness.Env(w, command.Env))
	return command
}

// OverlayGo returns the command, changed so that the Go programs that it builds have the witness in them.
func (b *Box) OverlayGo(w witness.Watch, command sandbox.Command) (_ sandbox.Command, changed bool, err error) {
	if !b.Stage.Kit.Compiles() {
		return command, false, nil
	}
	files, env := witness.GoOverlay(w, b.sources(), command.Env)
	if len(files) == 0 {
		return command, false, nil
	}
	command.Env = slices.Concat(command.Env, env)
	return command, true, b.WriteFiles(files)
}
