package session

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"maps"
	"path"
	"slices"
	"unicode/utf8"

	"proofgate/internal/finding"
	"proofgate/internal/repro"
	"proofgate/internal/sandbox"
)

// Opening says what a box is for. Every field may be left out.
type Opening struct {
	// Fresh is nil for a box whose result several attempts share.
	Fresh *Fresh
	Turn  *Turn
	// ForBuild gives it more room, and the build caches. No witness can run in it.
	ForBuild bool
	// Beside is a box whose loopback it shares. It gets a scratch directory of its own, without the canary and the secret.
	Beside *Box
}

// Box is an open sandbox, with what it takes to fill placeholders and start commands in it.
type Box struct {
	sandbox.Box
	Stage *Stage
	Fresh *Fresh
	// Scratch is a writable directory outside the workspace.
	Scratch string
	// Env is what every command gets. A caller may add to it.
	Env []string

	turn *Turn
}

// Open starts a box from the stage.
func (s *Stage) Open(ctx context.Context, o Opening) (_ *Box, err error) {
	h := s.Host
	spec := sandbox.Spec{
		Workspace: s.Tree, Scratch: token(8), Lang: s.Lang, Limits: h.Limits,
		Visible: s.Kit.Visible, Throwaway: slices.Concat(s.Kit.Throwaway, h.Workspace.Mounts),
		// The checkout may lie in a directory that is visible, and only a workspace may show any of it.
		Hidden: h.Checkouts,
	}
	env := s.Kit.Env
	if o.ForBuild {
		spec.Throwaway, spec.Limits = append(spec.Throwaway, s.Kit.BuildThrowaway...), h.Limits.ForBuild()
		env = slices.Concat(env, s.Kit.BuildEnv)
	} else if spec.InScratch, err = s.witnessCode(ctx); err != nil {
		return nil, err
	}
	spec.Throwaway = slices.Compact(slices.Sorted(slices.Values(spec.Throwaway)))
	if o.Beside != nil {
		spec.LoopbackOf = o.Beside.Box
	} else if o.Fresh != nil {
		spec.Scratch = o.Fresh.scratch
	}
	opened, err := h.Backend.Open(ctx, spec)
	if unsupported, is := errors.AsType[*sandbox.Unsupported](err); is {
		return nil, Fail(finding.CodeUnsupported, "%s", unsupported.Reason)
	} else if err != nil {
		return nil, err
	}
	box := &Box{Box: opened, Stage: s, Fresh: o.Fresh, Scratch: h.Backend.ScratchDir(spec.Scratch), turn: o.Turn}
	box.Env = box.relocated(env)
	for _, name := range slices.Sorted(maps.Keys(h.Workspace.Env)) {
		box.Env = append(box.Env, name+"="+box.Fill(box.Relocate(h.Workspace.EnvValue(name))))
	}
	if o.Fresh != nil && o.Beside == nil {
		box.Env = append(box.Env, o.Fresh.canaryVariables()...)
	}
	return box, nil
}

// With returns the same open box, with other values behind its placeholders.
func (b *Box) With(fresh *Fresh) *Box {
	next := *b
	next.Fresh = fresh
	return &next
}

// relocated points paths at where the box has them, such as a copied workspace's .venv.
func (b *Box) relocated(texts []string) (moved []string) {
	for _, text := range texts {
		moved = append(moved, b.Relocate(text))
	}
	return moved
}

// InputFile is what {{INPUT_FILE}} stands for.
func (b *Box) InputFile() string { return path.Join(b.Scratch, "input") }

// Fill replaces a text's placeholders.
func (b *Box) Fill(text string) string { return repro.Fill(text, b.Value) }

// Value is what a placeholder stands for in this box.
func (b *Box) Value(p repro.Placeholder) string {
	switch {
	case p.Name == "ROOT":
		return b.Root()
	case !p.PerAttempt():
		return b.Relocate(b.Stage.Kit.Tools[p.Name])
	case p.Name == "INPUT_FILE":
		return b.InputFile()
	case p.Name != "INPUT":
		return b.Fresh.Value(p)
	case p.Base64:
		return base64.StdEncoding.EncodeToString([]byte(b.Input()))
	}
	return b.Input()
}

// Input is the attack or the benign input, with its placeholders filled.
func (b *Box) Input() string {
	if b.Fresh.Input.Raw {
		return string(b.Fresh.Input.Data)
	}
	return b.Fill(string(b.Fresh.Input.Data))
}

// Command fills an argv and its variables. A shared box leaves out those that differ from attempt to attempt.
func (b *Box) Command(argv []string, envs ...map[string]string) sandbox.Command {
	command := sandbox.Command{Path: b.relocated(b.Stage.Kit.Path), Env: slices.Clone(b.Env)}
	for _, word := range argv {
		command.Argv = append(command.Argv, b.Fill(word))
	}
	for _, env := range envs {
		for _, name := range slices.Sorted(maps.Keys(env)) {
			if b.Fresh != nil || !slices.ContainsFunc(repro.Placeholders(env[name]), repro.Placeholder.PerAttempt) {
				command.Env = append(command.Env, name+"="+b.Fill(env[name]))
			}
		}
	}
	return command
}

// Lay writes a reproducer's files. Only the box knows of built files and of paths through links.
func (b *Box) Lay(files map[string][]byte) error {
	var laid []sandbox.File
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if state, err := b.Inspect(name); err == nil && state.Exists {
			return replacesFile(name)
		}
		file := sandbox.File{Path: name, Data: files[name], Mode: 0o644}
		if utf8.Valid(file.Data) {
			file.Data = []byte(b.Fill(string(file.Data)))
		}
		if bytes.HasPrefix(file.Data, []byte("#!")) {
			file.Mode = 0o755
		}
		laid = append(laid, file)
	}
	if len(laid) == 0 {
		return nil
	}
	return b.WriteFiles(laid)
}
