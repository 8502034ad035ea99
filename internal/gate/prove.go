package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"sync"

	"proofgate/internal/attempt"
	"proofgate/internal/concurrent"
	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/proof"
	"proofgate/internal/sandbox"
	"proofgate/internal/workspace"
)

// SandboxOptions lets a flag override the policy, and the environment fill what both leave open.
func SandboxOptions(options sandbox.Options, backend string) (sandbox.Options, error) {
	if options.Backend == sandbox.Auto {
		options.Backend = cmp.Or(os.Getenv("PROOFGATE_BACKEND"), sandbox.Auto)
	}
	options.Backend = cmp.Or(backend, options.Backend)
	if image := os.Getenv("PROOFGATE_IMAGE"); image != "" && options.Images["default"] == "" {
		images := map[string]string{"default": image}
		maps.Copy(images, options.Images)
		options.Images = images
	}
	if !slices.Contains([]string{sandbox.Auto, sandbox.Namespaces, sandbox.Container, sandbox.Landlock}, options.Backend) {
		return options, fmt.Errorf("there is no backend %q: use auto, namespaces, container or landlock", options.Backend)
	}
	return options, nil
}

func (r *run) prove(ctx context.Context) error {
	var identify sync.WaitGroup
	defer identify.Wait()
	// A tree that cannot be identified only makes the agent hooks ask for another run.
	identify.Go(func() { r.report.Tree, _ = r.head.TreeID(ctx) })
	engine, closeEngine, err := r.startEngine(ctx)
	if err != nil {
		return err
	}
	if r.Progress != nil {
		r.Progress.Start(len(r.cases))
		defer r.Progress.Stop()
	}
	// More proofs than jobs are under way, so that one's slowest attempt leaves no core idle.
	err = concurrent.Each(ctx, len(r.cases), 2*r.jobs(), func(i int) {
		c := r.cases[i]
		it := cmp.Or(c.ofHead, c.ofBase)
		c.FindingID, c.Forced, c.Waived = it.ID, r.policy.Forced(it.Finding), r.policy.Waives(it.ID, r.facts.Today)
		c.fromHead, c.fromBase = engine.Prove(ctx, c.Case)
		if r.Progress != nil {
			r.Progress.Done(it.ID, c.outcome())
		}
	})
	return errors.Join(err, closeEngine())
}

func (c *proofCase) outcome() finding.Outcome {
	results := slices.DeleteFunc([]*proof.Result{c.fromHead, c.fromBase}, func(result *proof.Result) bool { return result == nil })
	return proof.Assess(finding.Finding{}, results).Proof.Outcome
}

func (r *run) jobs() int { return cmp.Or(r.Jobs, runtime.GOMAXPROCS(0)) }

// startEngine opens a sandbox only if something is to run in one.
func (r *run) startEngine(ctx context.Context) (engine *proof.Engine, closeEngine func() error, err error) {
	engine = &proof.Engine{Options: r.policy.Proof, Head: r.head.Revision, Diff: r.diff, FixTests: r.policy.Fix.Tests}
	if r.base != nil {
		engine.Base = r.base.Revision
	}
	options, err := SandboxOptions(r.policy.Sandbox, r.Backend)
	if err != nil {
		return nil, nil, err
	}
	var runnable []*proof.Version
	for _, c := range r.cases {
		runnable = append(runnable, slices.DeleteFunc(c.versions(), func(v *proof.Version) bool { return v.Unusable != nil })...)
	}
	if len(runnable) == 0 {
		return engine, func() error { return nil }, nil
	}
	runner, err := r.newRunner(ctx, options)
	if err != nil && r.facts.PolicyOnly {
		// The base's sandbox settings may be the very mistake that the change mends.
		for _, version := range runnable {
			version.Unusable = new(attempt.Stopped(attempt.Error, finding.CodeSandboxError, "there is no sandbox under the base's policy: "+err.Error()))
		}
		return engine, func() error { return nil }, nil
	}
	if err != nil {
		return nil, nil, err
	}
	info := runner.Backend.Info()
	engine.Runner, engine.Environment = runner, evidence.Environment{Backend: info.Name, Assurance: string(info.Assurance), Enforced: info.Enforced}
	return engine, runner.Backend.Close, nil
}

func (r *run) newRunner(ctx context.Context, options sandbox.Options) (*attempt.Runner, error) {
	config := attempt.Config{
		Repo: r.repo, Workspace: r.policy.Workspace, Limits: options.Limits,
		Timeout: r.policy.Proof.Timeout, BuildTimeout: options.BuildTimeout, Jobs: r.jobs(),
	}
	for _, revision := range r.revisions() {
		config.Checkouts = append(config.Checkouts, revision.DependencyDir())
	}
	config.Checkouts = slices.Compact(config.Checkouts)
	var err error
	if config.Workspace.Mounts, err = workspace.ResolveMounts(config.Workspace.Mounts, r.repo.Root()); err != nil {
		return nil, err
	}
	if config.Backend, err = sandbox.Select(ctx, options, r.tempDir); err != nil {
		return nil, errors.Join(errors.New("no sandbox works here, so nothing was run"), err)
	}
	return attempt.NewRunner(config), nil
}
