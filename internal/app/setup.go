package app

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"testing/fstest"

	"proofgate/internal/finding"
	"proofgate/internal/sandbox"
	"proofgate/internal/session"
	"proofgate/internal/witness"
)

// program is the file, in the application's directory, that a Go application is built into.
const program = ".proofgate-app"

// Build says what a Go application is compiled with. The zero value adds nothing.
type Build struct {
	// Watch needs only its Places, Targets, Dormant and Explore.
	Watch *witness.Watch
	// Edits take the place of the revision's source files, or are added to them.
	Edits map[string][]byte
}

// Stage is the host's stage for the plan, with the application's commands, after its set-up and its build.
func (a *App) Stage(ctx context.Context, plan session.Plan, build Build) (*session.Stage, error) {
	stage, err := a.host.Stage(ctx, a.Plan(plan))
	if err != nil {
		return nil, err
	}
	// Set-up may build the emptied files into others, so a knockout has its own.
	emptied := ""
	if plan.Knockout {
		emptied, build = fmt.Sprintf("without %q", stage.Targets), Build{}
	}
	if len(a.Setup) > 0 {
		key := "setup " + emptied
		if a.Lang() == "javascript" {
			key += digest(stage.Pins) // It may compile them.
		}
		layer, err := a.layers.Get(key, func() (*sandbox.Layer, error) { return a.setUp(ctx, stage) })
		if err != nil {
			return nil, err
		}
		stage = stage.Over(layer)
	}
	argv, _ := splitGoRun(a.Run, program)
	if argv == nil {
		return stage, nil
	}
	layer, err := a.built(ctx, stage, argv, emptied, build)
	if err != nil {
		return nil, err
	}
	return stage.Over(layer), nil
}

func digest(files map[string][]byte) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%s", files)))
}

func (a *App) setUp(ctx context.Context, stage *session.Stage) (*sandbox.Layer, error) {
	turn := a.host.NewTurn()
	defer turn.End()
	box, err := stage.Open(ctx, session.Opening{Turn: turn, ForBuild: true})
	if err != nil {
		return nil, err
	}
	defer box.Close()
	services, err := a.startServices(ctx, box)
	if err != nil {
		return nil, err
	}
	for _, argv := range a.Setup {
		name := "app.setup (" + strings.Join(argv, " ") + ")"
		command := a.command(box, argv)
		// Python leaves the bytecode of what it imports, so that no start compiles that again.
		command.Env = append(command.Env, "PYTHONDONTWRITEBYTECODE=")
		err := box.Run(ctx, session.Step{Name: name, Code: finding.CodeSetupFailed, Command: command, Deadline: a.host.BuildDeadline()})
		// If the application needed what a guess failed to do, its own start or replies show that.
		if _, failed := errors.AsType[*session.Failure](err); err != nil && (!failed || !a.guessedSetup) {
			return nil, services.Blame(err)
		}
	}
	for _, service := range slices.Backward(services) {
		service.ShutDown(ctx)
	}
	layer, _, err := box.SnapshotAll(ctx)
	return layer, err
}

// built leaves out what keeps the program from building: other proofs' hooks, and then the witness. Edits are for
// the caller to take back.
func (a *App) built(ctx context.Context, stage *session.Stage, argv []string, emptied string, build Build) (*sandbox.Layer, error) {
	key := fmt.Sprint("build ", emptied, digest(build.Edits), digest(stage.Pins))
	if build.Watch != nil {
		key += witness.GoKey(*build.Watch, a.Revision.FS())
	}
	layer, err := a.layers.Get(key, func() (*sandbox.Layer, error) { return a.compile(ctx, stage, argv, build) })
	switch failure, failed := errors.AsType[*session.Failure](err); {
	case !failed || failure.Code != finding.CodeBuildFailed || build.Watch == nil || len(build.Edits) > 0:
		return layer, err
	case len(build.Watch.Dormant.Places) > 0:
		build.Watch = &witness.Watch{Places: build.Watch.Places, Targets: build.Watch.Targets}
	default:
		build.Watch = nil
	}
	return a.built(ctx, stage, argv, emptied, build)
}

func (a *App) compile(ctx context.Context, stage *session.Stage, argv []string, build Build) (*sandbox.Layer, error) {
	built, err := stage.Build(ctx, nil, func(box *session.Box) error {
		command, tree := a.command(box, argv), editedTree{a.Revision.FS(), build.Edits}
		var files []sandbox.File
		for name, data := range build.Edits {
			files = append(files, sandbox.File{Path: name, Data: data, Mode: 0o644})
		}
		if build.Watch != nil {
			watch := *build.Watch
			watch.Dir, watch.Root = box.Scratch, box.Root()
			overlay, env := witness.GoOverlay(watch, tree, command.Env)
			files, command.Env = append(files, overlay...), append(command.Env, env...)
		}
		if err := box.WriteFiles(files); err != nil {
			return err
		}
		return box.Run(ctx, session.Step{Name: "the application's build", Code: finding.CodeBuildFailed, Command: command, Deadline: a.host.BuildDeadline()})
	})
	return built.Layer, err
}

type editedTree struct {
	fs.FS
	edits map[string][]byte
}

func (t editedTree) Open(name string) (fs.File, error) {
	if data, edited := t.edits[name]; edited {
		return fstest.MapFS{name: {Data: data}}.Open(name)
	}
	return t.FS.Open(name)
}

// splitGoRun turns go run into a build and the built program's command. Otherwise every attempt would compile,
// within the limits of a run. Both are nil for any other command.
func splitGoRun(argv []string, output string) (build, run []string) {
	if len(argv) < 3 || argv[0] != "{{GO}}" && path.Base(argv[0]) != "go" || argv[1] != "run" {
		return nil, nil
	}
	end := 2
	for end < len(argv) && strings.HasPrefix(argv[end], "-") {
		if slices.Contains([]string{"tags", "ldflags", "gcflags", "mod", "modfile"}, strings.TrimLeft(argv[end], "-")) {
			end++
		}
		end++
	}
	if end++; end > len(argv) || strings.Contains(argv[end-1], "@") {
		return nil, nil
	}
	for end < len(argv) && strings.HasSuffix(argv[end-1], ".go") && strings.HasSuffix(argv[end], ".go") {
		end++
	}
	return slices.Concat([]string{argv[0], "build", "-o", "./" + output}, argv[2:end]), append([]string{"./" + output}, argv[end:]...)
}
