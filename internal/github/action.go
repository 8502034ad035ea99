// Package github is the Action: it reads the event, runs the gate, and posts the results.
package github

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/bmatcuk/doublestar/v4"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/gate"
	"proofgate/internal/report"
)

// job is one step of a workflow.
type job struct {
	in      inputs
	token   secret
	event   event
	to      destination
	console *console
	api     *client
	// checkout is nil until a run has found one.
	checkout *checkout
	// logins are those whose comment and issue are ours.
	logins []string
	// provenance is Markdown that says where a saved report came from.
	provenance string
}

// newJob returns a job that can report its own error.
func newJob(log io.Writer) (j *job, inputErr, eventErr error) {
	j = &job{logins: []string{actionsLogin}}
	j.in, inputErr = readInputs()
	j.event, eventErr = readEvent()
	j.token = secret(j.in.token)
	j.console = &console{out: log, token: j.token, issued: map[string]int{}}
	j.api = newClient(j.event.repository, j.token)
	// No program that this one starts has a use for them.
	for _, name := range []string{"INPUT_TOKEN", "GITHUB_TOKEN"} {
		os.Unsetenv(name)
	}
	return j, inputErr, eventErr
}

// Action runs the gate for the job's event, and returns the exit code.
func Action(ctx context.Context, log *os.File) int {
	j, inputErr, eventErr := newJob(log)
	if dir := os.Getenv("GITHUB_WORKSPACE"); dir != "" {
		inputErr = errors.Join(inputErr, os.Chdir(dir))
	}
	if j.in.publish != "" && len(j.in.merge) == 0 {
		return j.publish(ctx, j.in.publish, errors.Join(inputErr, eventErr))
	}
	if eventErr == nil {
		eventErr = j.event.mayRun()
	}
	if eventErr == nil {
		j.to = j.event.destination("")
	}
	var full *evidence.Report
	switch err := errors.Join(eventErr, inputErr); {
	case err != nil:
		full = j.save(report.Failed(err))
	case len(j.in.merge) > 0:
		full = j.save(j.merge())
	default:
		full = j.run(ctx, log)
	}
	public := j.publicView(ctx, full)
	j.show(public)
	if err := errors.Join(report.WritePublic(j.in.Out, public), setOutputs(append(results(public), j.paths()...))); err != nil {
		j.console.warn(err.Error())
	}
	j.post(ctx, full, public)
	return full.Gate.ExitCode()
}

func (j *job) run(ctx context.Context, log *os.File) *evidence.Report {
	// Fetching takes time, in which the job may be killed.
	if err := gate.Begin(j.in.Options); err != nil {
		return report.Failed(err)
	}
	if err := j.chooseRevisions(ctx); err != nil {
		return j.save(report.Failed(err))
	}
	options := j.in.Options
	options.Hide = append(options.Hide, runnerFiles()...)
	if j.event.PullRequest != nil {
		options.Additions = j.additions
	}
	options.Progress = report.NewProgress(log)
	options.Progress.Discreet = j.isPublic()
	r := gate.Run(ctx, options)
	if j.noteHeadLines(ctx, r) {
		return j.save(r)
	}
	return r
}

// merge joins the shards' reports, which must be of this event's commit.
func (j *job) merge() *evidence.Report {
	var paths []string
	for _, pattern := range j.in.merge {
		matches, err := doublestar.FilepathGlob(pattern)
		if err != nil || len(matches) == 0 {
			matches = []string{pattern} // Merging says what is missing.
		}
		paths = append(paths, matches...)
	}
	merged, err := report.MergePaths(paths, j.in.Out)
	if err == nil {
		err = j.adopt(merged)
	}
	if err != nil {
		return report.Failed(err)
	}
	merged.Gate.ReportOnly = merged.Gate.ReportOnly || j.in.ReportOnly
	return merged
}

// save writes a report that the gate has not, and returns the one that stands.
func (j *job) save(r *evidence.Report) *evidence.Report {
	if err := report.Write(j.in.Out, r); err != nil {
		if r.Gate.Result == evidence.ResultError {
			err = fmt.Errorf("%s\n%w", r.Gate.Error, err)
		}
		return report.Failed(err)
	}
	return r
}

func results(public *evidence.Report) []output {
	verified, refuted, unverified := report.Counts(public)
	return []output{
		{"result", public.Gate.Result},
		{"verified", verified}, {"refuted", refuted}, {"unverified", unverified}, {"withheld", report.CountWithheld(public)},
	}
}

func (j *job) paths() []output {
	dir, err := filepath.Abs(j.in.Out)
	if err != nil {
		dir = j.in.Out
	}
	return []output{
		{"report", filepath.Join(dir, finding.JSONFile)},
		{"sarif", filepath.Join(dir, finding.SARIFFile)},
		{"summary", filepath.Join(dir, finding.MarkdownFile)},
		{"html", filepath.Join(dir, finding.HTMLFile)},
		{"public-report", filepath.Join(dir, finding.PublicFile)},
	}
}
