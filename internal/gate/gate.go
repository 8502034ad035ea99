// Package gate is the pipeline: read, link, search, prove, decide, report. Each step takes and returns values.
package gate

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"proofgate/internal/concurrent"
	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/policy"
	"proofgate/internal/report"
	"proofgate/internal/sandbox"
)

// Run runs the gate and writes its reports. A run that could not be made has the result "error".
func Run(ctx context.Context, o Options) *evidence.Report {
	o.Out, o.Repo = cmp.Or(o.Out, finding.DefaultOut), cmp.Or(o.Repo, ".")
	r := report.Failed(errors.New("the run did not finish"))
	r.Inputs.Command, r.Inputs.Only = o.command(), o.Only
	fail := func(err error) {
		r.Gate.Result, r.Gate.Error, r.Gate.ReportOnly = evidence.ResultError, err.Error(), o.ReportOnly
	}
	if err := Begin(o); err != nil {
		fail(err)
		return r
	}
	leftBehind, err := inTempDir(ctx, func(tempDir string) error { return run(ctx, o, tempDir, r) })
	if err != nil {
		fail(err)
	}
	r.Gate.Warnings, r.DurationMs = append(r.Gate.Warnings, leftBehind...), time.Since(r.StartedAt).Milliseconds()
	if err := report.Write(o.Out, r); err != nil {
		fail(err)
	}
	return r
}

// run fills in the report as it goes, so that one which ends in an error says how far it got.
func run(ctx context.Context, o Options, tempDir string, r *evidence.Report) (err error) {
	opened := time.Now()
	revs, err := openRevisions(ctx, o, tempDir)
	if err != nil {
		return err
	}
	r.Revision, r.BaseRevision, r.Inputs.PathPrefix = revs.commit, revs.baseID(), revs.repo.Prefix()
	// A tree that cannot be identified only makes the agent hooks ask for another run.
	tree := concurrent.Ahead(func() (string, error) { return revs.head.TreeID(ctx) })
	defer func() { r.Tree, _ = tree() }()

	rules, err := readPolicy(o, revs)
	if r.Inputs.Policy = rules.source; err != nil {
		return err
	}
	in, err := readInputs(ctx, o, revs, rules.Policy)
	if r.Inputs.Files, r.Inputs.Proofs = in.files, in.folders; err != nil {
		return err
	}
	linker := newLinker(ctx, in.Input, revs, func(id string) bool { return rules.Waives(id, r.StartedAt) })
	prover, err := newProver(o, revs, rules, tempDir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, prover.close()) }()
	whole, err := prover.link(ctx, linker)
	if err != nil {
		return err
	}
	part, err := narrow(o, whole, revs, rules.source)
	if err != nil {
		return err
	}
	r.Inputs.Digest, r.Shard = part.digest, part.shard
	scanned, err := scanPaths(ctx, revs, rules.Scan.Paths)
	if err != nil {
		return err
	}
	audited, err := auditTrajectory(o, revs, rules.Audit)
	if err != nil {
		return err
	}
	r.UnchangedScans, r.Audit = scanned.unchanged, audited.record

	searched, err := prover.search(ctx, o, linker, whole, part)
	if r.Apps = searched.apps; err != nil {
		return err
	}
	admitted := admit(searched.plan, revs, rules.Policy, r.StartedAt)
	r.Scans = slices.Concat(admitted.scans, scanned.changed)
	results, err := prover.prove(ctx, admitted.cases, searched.plan.Cases)
	if err != nil {
		return err
	}
	plan, results := searched.sift(results, rules.Policy, r.StartedAt)
	if err = errors.Join(prover.searchBase(ctx, searched, plan, results), searched.write(o.Out)); err != nil {
		return err
	}

	assessed := assess(plan, results, rules.Policy)
	r.Shard = withOwnFindings(r.Shard, len(plan.Items))
	searched.addTo(assessed.findings, plan)
	addExcerpts(assessed.findings, revs.head)
	said := join(rules.remarks, in.remarks, part.remarks, searched.remarks, admitted.remarks, scanned.remarks, audited.remarks,
		assessed.remarks, limits(o, revs, plan), editedMeanwhile(ctx, revs, plan, opened))
	r.Findings, r.Reproducers, r.NotChecked = assessed.findings, assessed.reproducers, said.notChecked
	r.Gate = rules.Decide(policy.Facts{
		Findings: r.Findings, Objections: said.objections, Warnings: said.warnings, PolicyOnly: rules.alone, Today: r.StartedAt,
	})
	r.Gate.ReportOnly = o.ReportOnly
	return nil
}

// inTempDir gives work a directory, and removes it afterwards or warns that it could not.
func inTempDir(ctx context.Context, work func(dir string) error) (warnings []evidence.Warning, err error) {
	dir, remove, err := sandbox.TempDir()
	if err != nil {
		return nil, err
	}
	defer func() {
		if err := remove(); err != nil {
			warnings = []evidence.Warning{{Message: "temporary files were left behind: " + err.Error()}}
		}
	}()
	if err = work(dir); ctx.Err() != nil {
		err = errors.New("the run was interrupted, so nothing was decided")
	}
	return nil, err
}
