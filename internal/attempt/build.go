package attempt

import (
	"context"
	"crypto/sha256"
	"errors"
	"slices"

	"proofgate/internal/finding"
	"proofgate/internal/repro"
	"proofgate/internal/sandbox"
	"proofgate/internal/toolchain"
	"proofgate/internal/workspace"
)

// build is the reproducer's files and what its build step made of them.
type build struct {
	layer *sandbox.Layer
	// root is where it was built, which debug information remembers.
	root string
}

func (s *stage) buildsPerAttempt() bool {
	r := s.reproducer
	return len(r.Build) > 0 && usedIn(r, r.Build, fileTexts(r.Files)).anyPerAttempt()
}

func (s *stage) buildShared(ctx context.Context) error {
	turn := &turn{slots: s.running}
	defer turn.end()
	s.warm(ctx, turn, s.tree, s.request, s.kit)
	if len(s.reproducer.Build) == 0 || s.buildsPerAttempt() {
		return nil
	}
	turn.begin()
	in, err := s.open(ctx, sandbox.Spec{Workspace: s.tree, Lang: s.reproducer.Lang}, s.kit, true)
	if err != nil {
		return err
	}
	defer in.Close()
	if err := s.buildIn(ctx, in); err != nil {
		return err
	}
	s.built = &build{root: in.Root()}
	s.built.layer, s.release, err = in.Snapshot(ctx)
	return err
}

// warm ignores failure. A cache that cannot be warmed costs time only, and the build's own timeout reports that.
func (r *Runner) warm(ctx context.Context, turn *turn, tree *sandbox.Tree, request toolchain.Request, kit toolchain.Kit) {
	if kit.Compiles() {
		turn.begin()
	}
	_ = r.bytecode.Prepare(ctx, r.Backend, r.finder, request, kit)
	_ = r.finder.Warm(ctx, r.Backend, tree, request, kit)
}

func (s *stage) buildIn(ctx context.Context, in *side) error {
	if err := in.lay(s.reproducer.Files); err != nil {
		return err
	}
	return step{
		name: "build", code: finding.CodeBuildFailed, revision: s.revision, timeoutKey: buildTimeoutKey,
		command: in.command(s.reproducer.Build, s.BuildTimeout, in.filledEnv(s.reproducer.Env)),
	}.run(ctx, in)
}

// over returns the tree with the build's output on top.
func (b *build) over(tree *sandbox.Tree) *sandbox.Tree {
	if b == nil {
		return tree
	}
	whole := *tree
	whole.Layers = append(slices.Clip(tree.Layers), b.layer)
	return &whole
}

// prepareKey tells apart the trees that the project's own build runs on.
type prepareKey struct {
	revision *workspace.Revision
	emptied  *sandbox.Layer
	pins     [sha256.Size]byte
}

// prepare adds the output of workspace.prepare to the tree. All proofs share it.
func (r *Runner) prepare(ctx context.Context, key prepareKey, tree *sandbox.Tree) error {
	if len(r.Workspace.Prepare) == 0 {
		return nil
	}
	layer, err := r.prepared.Get(key, func() (layer *sandbox.Layer, err error) {
		project := step{name: "workspace.prepare", code: finding.CodePrepareFailed, revision: key.revision}
		err = r.runProject(ctx, project, r.Workspace.Prepare, tree, func(box sandbox.Box) (err error) {
			layer, _, err = box.Snapshot(ctx)
			return err
		})
		return layer, err
	})
	tree.Layers = append(slices.Clip(tree.Layers), layer)
	return err
}

// runProject runs one of the policy's commands, with a build's room and no reproducer in sight.
func (r *Runner) runProject(ctx context.Context, project step, argv []string, tree *sandbox.Tree, then func(sandbox.Box) error) error {
	request := r.toolRequest(project.revision, usedIn(&repro.Reproducer{}, argv), argv)
	kit, err := r.findKit(request)
	if err != nil {
		return err
	}
	turn := &turn{slots: r.running}
	defer turn.end()
	r.warm(ctx, turn, tree, request, kit)
	turn.begin()
	in, err := r.open(ctx, sandbox.Spec{Workspace: tree}, kit, true)
	if err != nil {
		return err
	}
	defer in.Close()
	project.command, project.timeoutKey = in.command(argv, r.BuildTimeout), buildTimeoutKey
	if err := project.run(ctx, in); err != nil {
		return err
	}
	return then(in)
}

// RunTests runs fix.tests on a revision. It returns nil if they pass; a Code of CodeTestsFailed
// says that they ran and failed, and any other that they did not run to their end.
func (r *Runner) RunTests(ctx context.Context, revision *workspace.Revision, argv []string) *finding.Reason {
	tree, err := revision.Tree(nil)
	if err == nil {
		err = r.prepare(ctx, prepareKey{revision: revision, pins: digestOf(nil)}, tree)
	}
	if err == nil {
		tests := step{name: "fix.tests", code: finding.CodeTestsFailed, revision: revision}
		err = r.runProject(ctx, tests, argv, tree, func(sandbox.Box) error { return nil })
	}
	if err = errors.Join(err, ctx.Err()); err != nil {
		reason := resultOf(err).Reason
		return &reason
	}
	return nil
}
