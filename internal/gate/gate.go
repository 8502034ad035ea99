// Package gate is the pipeline: read, prove, decide, report.
package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/ingest"
	"proofgate/internal/policy"
	"proofgate/internal/report"
	"proofgate/internal/sandbox"
	"proofgate/internal/workspace"
)

// run is one pass through the pipeline. Each step fills what the later ones need.
type run struct {
	Options
	report  *evidence.Report
	tempDir string
	repo    *workspace.Repo
	// base and diff are nil without a base.
	head, base *revision
	diff       *workspace.Diff
	policy     policy.Policy
	// proposed is the head's policy, where the base's judges.
	proposed policy.Policy
	facts    policy.Facts
	files    []ingest.File
	// rescanned says that there is a base, and findings may have gone or come since.
	rescanned bool
	additions Additions
	book      *book
	cases     []*proofCase
	// changedBaseNames is changedNames' cache.
	changedBaseNames map[string]bool
}

// Run runs the gate and writes its reports. A run that could not be made has the result "error".
func Run(ctx context.Context, options Options) *evidence.Report {
	options.Out = cmp.Or(options.Out, finding.DefaultOut)
	r := newRun(options)
	if err := Begin(r.Options); err != nil {
		r.fail(err)
		return r.report
	}
	if err := r.execute(ctx,
		r.openRevisions, r.readPolicy, r.readFindings, r.readProofs, r.narrow,
		r.scanReproducers, r.scanPaths, r.auditTrajectory, r.prove, r.decide,
	); err != nil {
		r.fail(err)
	}
	r.report.DurationMs = time.Since(r.report.StartedAt).Milliseconds()
	if err := report.Write(r.Out, r.report); err != nil {
		r.fail(err)
	}
	return r.report
}

func newRun(options Options) *run {
	options.Repo = cmp.Or(options.Repo, ".")
	r := &run{Options: options, report: report.Failed(errors.New("the run did not finish"))}
	r.report.StartedAt, r.report.Inputs.Command, r.report.Inputs.Only = time.Now().UTC(), options.command(), options.Only
	r.facts.Today = r.report.StartedAt
	return r
}

func (r *run) execute(ctx context.Context, steps ...func(context.Context) error) (err error) {
	if err := r.check(); err != nil {
		return err
	}
	var remove func() error
	if r.tempDir, remove, err = sandbox.TempDir(); err != nil {
		return err
	}
	defer func() {
		if err := remove(); err != nil {
			r.report.Gate.Warnings = append(r.report.Gate.Warnings, evidence.Warning{Message: "temporary files were left behind: " + err.Error()})
		}
	}()
	for _, step := range steps {
		if err = step(ctx); err != nil {
			break
		}
	}
	if ctx.Err() != nil {
		return errors.New("the run was interrupted, so nothing was decided")
	}
	return err
}

func (r *run) fail(err error) {
	r.report.Gate.Result, r.report.Gate.Error, r.report.Gate.ReportOnly = evidence.ResultError, err.Error(), r.ReportOnly
}

func (r *run) warn(id, format string, args ...any) {
	r.facts.Warnings = append(r.facts.Warnings, evidence.Warning{FindingID: id, Message: fmt.Sprintf(format, args...)})
}

func (r *run) object(objection policy.Objection) {
	r.facts.Objections = append(r.facts.Objections, objection)
}

func (r *run) notChecked(format string, args ...any) {
	r.report.NotChecked = append(r.report.NotChecked, fmt.Sprintf(format, args...))
}
