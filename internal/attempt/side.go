package attempt

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"proofgate/internal/finding"
	"proofgate/internal/repro"
	"proofgate/internal/sandbox"
	"proofgate/internal/toolchain"
	"proofgate/internal/workspace"
)

// side is an open box, with what it takes to fill placeholders and start commands in it.
type side struct {
	sandbox.Box
	kit toolchain.Kit
	env []string
	// arming is nil in a box that several attempts share the result of.
	arming *arming
	// turn, if set, must begin before a program starts.
	turn      *turn
	inputFile string
	// witnessed says that the witness's files are in the box.
	witnessed bool
	fromImage bool
}

func (r *Runner) toolRequest(revision *workspace.Revision, used placeholders, argvs ...[]string) toolchain.Request {
	maps.Copy(used, usedIn(&repro.Reproducer{}, values(r.Workspace.Env)))
	return toolchain.Request{
		Root: revision.DependencyDir(), Placeholders: used.tools(), Programs: r.Workspace.Tools, Commands: argvs, Limits: r.Limits,
	}
}

func (r *Runner) findKit(request toolchain.Request) (toolchain.Kit, error) {
	kit, err := r.finder.Kit(request)
	if err != nil {
		return kit, fail(Unsupported, finding.CodeUnsupported, "%v", err)
	}
	return kit, nil
}

// open completes spec with the toolchain and the policy. A build gets more room, and its caches.
func (r *Runner) open(ctx context.Context, spec sandbox.Spec, kit toolchain.Kit, forBuild bool) (*side, error) {
	spec.Visible, spec.Throwaway, spec.Limits = kit.Visible, slices.Concat(kit.Throwaway, r.Workspace.Mounts), r.Limits
	env := slices.Clone(kit.Env)
	if forBuild {
		spec.Throwaway, spec.Limits = append(spec.Throwaway, kit.BuildThrowaway...), r.Limits.ForBuild()
		env = append(env, kit.BuildEnv...)
	}
	// The checkout may lie in a directory that is visible, and only a workspace may show any of it.
	spec.Hidden = r.Checkouts
	slices.Sort(spec.Throwaway)
	spec.Throwaway = slices.Compact(spec.Throwaway)
	if spec.Scratch == "" {
		spec.Scratch = token(8)
	}
	box, err := r.Backend.Open(ctx, spec)
	if unsupported, is := errors.AsType[*sandbox.Unsupported](err); is {
		return nil, fail(Unsupported, finding.CodeUnsupported, "%s", unsupported.Reason)
	}
	if err != nil {
		return nil, err
	}
	opened := &side{Box: box, kit: relocated(kit, box), env: relocatedAll(env, box), fromImage: !r.Backend.Info().HostTools, inputFile: path.Join(r.Backend.ScratchDir(spec.Scratch), "input")}
	for _, name := range slices.Sorted(maps.Keys(r.Workspace.Env)) {
		opened.env = append(opened.env, name+"="+opened.fill(box.Relocate(r.Workspace.EnvValue(name))))
	}
	return opened, nil
}

func (s *side) fill(text string) string {
	return repro.Fill(text, func(p repro.Placeholder) string {
		switch {
		case p.Name == "ROOT":
			return s.Root()
		case !p.PerAttempt():
			return s.kit.Tools[p.Name]
		case p.Name == "INPUT":
			return string(s.arming.input)
		case p.Name == "INPUT_FILE":
			return s.inputFile
		}
		return s.arming.value(p)
	})
}

// filledEnv leaves out, in a shared box, the entries that differ from attempt to attempt.
func (s *side) filledEnv(env map[string]string) []string {
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if s.arming != nil || !slices.ContainsFunc(repro.Placeholders(env[name]), repro.Placeholder.PerAttempt) {
			entries = append(entries, name+"="+s.fill(env[name]))
		}
	}
	return entries
}

func (s *side) command(argv []string, timeout time.Duration, env ...[]string) sandbox.Command {
	command := sandbox.Command{Path: s.kit.Path, Env: slices.Concat(s.env, slices.Concat(env...)), Timeout: timeout}
	for _, word := range argv {
		command.Argv = append(command.Argv, s.fill(word))
	}
	return command
}

// lay writes the reproducer's files. Only the box knows of built files and of paths through links.
func (s *side) lay(files map[string][]byte) error {
	var laid []sandbox.File
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if state, err := s.Inspect(name); err == nil && state.Exists {
			return replacesFile(name)
		}
		file := sandbox.File{Path: name, Data: files[name], Mode: 0o644}
		if utf8.Valid(file.Data) {
			file.Data = []byte(s.fill(string(file.Data)))
		}
		if bytes.HasPrefix(file.Data, []byte("#!")) {
			file.Mode = 0o755
		}
		laid = append(laid, file)
	}
	if len(laid) == 0 {
		return nil
	}
	return s.WriteFiles(laid)
}

// start tells a tool that the host lacks from a program that the workspace should have had.
func (s *side) start(ctx context.Context, command sandbox.Command) (sandbox.Process, error) {
	if s.turn != nil {
		s.turn.begin()
	}
	process, err := s.Start(ctx, command)
	if !errors.Is(err, sandbox.ErrNoProgram) {
		return process, err
	}
	program := command.Argv[0]
	if strings.HasPrefix(program, s.Root()+"/") || strings.Contains(program, "/") && !path.IsAbs(program) {
		return nil, fail(BuildFailed, finding.CodeCouldNotLoad, "the workspace has no program %s that can be executed", program)
	}
	if s.fromImage {
		return s.startUnderOtherName(ctx, command)
	}
	return nil, fail(Unsupported, finding.CodeUnsupported,
		"the sandbox has no program %s: install it and, unless it is the system's, name it under workspace.tools in the policy", program)
}

// startUnderOtherName is for an image that has gcc, say, but no cc.
func (s *side) startUnderOtherName(ctx context.Context, command sandbox.Command) (sandbox.Process, error) {
	program := command.Argv[0]
	for _, name := range toolchain.OtherNames(program) {
		command.Argv = append([]string{name}, command.Argv[1:]...)
		if process, err := s.Start(ctx, command); !errors.Is(err, sandbox.ErrNoProgram) {
			return process, err
		}
	}
	return nil, fail(Unsupported, finding.CodeUnsupported,
		"the container's image has no program %s: name one that has it under sandbox.images in the policy", program)
}
