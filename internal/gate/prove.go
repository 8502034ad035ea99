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

	"proofgate/internal/attempt"
	"proofgate/internal/concurrent"
	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/link"
	"proofgate/internal/proof"
	"proofgate/internal/report"
	"proofgate/internal/sandbox"
	"proofgate/internal/session"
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

// prover runs cases on the revisions. It opens a sandbox only when something is to run in one.
type prover struct {
	revs     revisions
	rules    rules
	options  sandbox.Options
	jobs     int
	tempDir  string
	progress *report.Progress
	// opened is nil until runner has succeeded.
	opened *attempt.Runner
	// pasts are earlier commits, by their ids.
	pasts concurrent.Memo[string, *revision]
}

func newProver(o Options, revs revisions, rules rules, tempDir string) (*prover, error) {
	options, err := SandboxOptions(rules.Sandbox, o.Backend)
	jobs := cmp.Or(o.Jobs, runtime.GOMAXPROCS(0))
	return &prover{revs: revs, rules: rules, options: options, jobs: jobs, tempDir: tempDir, progress: o.Progress}, err
}

func (p *prover) close() error {
	if p.opened == nil {
		return nil
	}
	return p.opened.Backend.Close()
}

// caseResult has a result for each version that the case has.
type caseResult struct{ ofHead, ofBase *proof.Result }

func (c caseResult) all() []*proof.Result {
	return slices.DeleteFunc([]*proof.Result{c.ofHead, c.ofBase}, func(r *proof.Result) bool { return r == nil })
}

func (c caseResult) assessment() evidence.Assessment { return proof.Assess(finding.Finding{}, c.all()) }

// prove gives the cases' results in their order. linked are the plan's cases, in step with them, or nil.
func (p *prover) prove(ctx context.Context, cases []proof.Case, linked []*link.Case) ([]caseResult, error) {
	engine, err := p.engine(ctx, cases)
	if err != nil {
		return nil, err
	}
	if p.opened != nil {
		var subjects []*attempt.Subject
		for _, version := range usableVersions(cases) {
			subjects = append(subjects, version.Subject)
		}
		p.opened.Expect(subjects)
	}
	if p.progress != nil {
		p.progress.Start(len(cases))
		defer p.progress.Stop()
	}
	results := make([]caseResult, len(cases))
	return results, p.each(ctx, len(cases), func(i int) {
		results[i].ofHead, results[i].ofBase = engine.Prove(ctx, cases[i])
		results[i].ofHead = p.underNewNames(ctx, cases[i], results[i].ofHead)
		if linked != nil {
			results[i] = p.inACaller(ctx, linked[i], cases[i], results[i])
		}
		if p.progress != nil {
			p.progress.Done(cases[i].FindingID, results[i].assessment().Proof.Outcome)
		}
	})
}

// proveOn runs one version on one revision, with no variants.
func (p *prover) proveOn(ctx context.Context, v *link.Version, on *revision) (*evidence.Proof, error) {
	version, _ := runnable(v, p.revs)
	c := proof.Case{FindingID: v.Item.ID, Head: version}
	engine, err := p.engine(ctx, []proof.Case{c})
	if err != nil {
		return nil, err
	}
	return engine.ProveOn(ctx, c, on.Revision), nil
}

// each keeps more proofs than jobs under way, so that one's slowest attempt leaves no core idle.
func (p *prover) each(ctx context.Context, count int, work func(index int)) error {
	return concurrent.Each(ctx, count, 2*p.jobs, work)
}

func (p *prover) engine(ctx context.Context, cases []proof.Case) (*proof.Engine, error) {
	engine := &proof.Engine{Options: p.rules.Proof, Head: p.revs.head.Revision, Diff: p.revs.diff, FixTests: p.rules.Fix.Tests}
	if p.revs.base != nil {
		engine.Base = p.revs.base.Revision
	}
	usable := usableVersions(cases)
	if len(usable) == 0 {
		return engine, nil
	}
	runner, err := p.runner(ctx)
	if err != nil && p.rules.alone {
		// The base's sandbox settings may be the very mistake that the change mends.
		why := "there is no sandbox under the base's policy: " + err.Error()
		for _, version := range usable {
			version.Unusable = new(attempt.Stopped(attempt.Error, finding.CodeSandboxError, why))
		}
		return engine, nil
	} else if err != nil {
		return nil, err
	}
	info := runner.Backend.Info()
	engine.Runner = runner
	engine.Environment = evidence.Environment{Backend: info.Name, Assurance: string(info.Assurance), Enforced: info.Enforced}
	return engine, nil
}

func usableVersions(cases []proof.Case) (versions []*proof.Version) {
	for _, c := range cases {
		versions = append(versions, c.Head, c.Base)
	}
	return slices.DeleteFunc(versions, func(v *proof.Version) bool { return v == nil || v.Unusable != nil })
}

func (p *prover) runner(ctx context.Context) (_ *attempt.Runner, err error) {
	if p.opened != nil {
		return p.opened, nil
	}
	config := session.Config{
		Repo: p.revs.repo, Workspace: p.rules.Workspace, Limits: p.options.Limits,
		Timeout: p.rules.Proof.Timeout, BuildTimeout: p.options.BuildTimeout, Jobs: p.jobs,
	}
	if p.revs.base != nil {
		files := slices.Concat(p.revs.diff.Files(), p.revs.diff.TrackedFiles())
		config.Change = session.Change{Head: p.revs.head.Revision, Base: p.revs.base.Revision, Files: files}
	}
	for _, revision := range p.revs.both() {
		config.Checkouts = slices.Compact(append(config.Checkouts, revision.DependencyDir()))
	}
	if config.Workspace.Mounts, err = workspace.ResolveMounts(config.Workspace.Mounts, p.revs.repo.Root()); err != nil {
		return nil, err
	}
	if config.Backend, err = sandbox.Select(ctx, p.options, p.tempDir); err != nil {
		return nil, errors.Join(errors.New("no sandbox works here, so nothing was run"), err)
	}
	p.opened = attempt.NewRunner(config, p.rules.Apps)
	return p.opened, nil
}
