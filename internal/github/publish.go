package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"strings"

	"proofgate/internal/evidence"
	"proofgate/internal/report"
)

const exitNotPosted = 2

// Publish posts a saved report for the job's event, and runs nothing. With no path, it is the one in
// the Action's out. The exit code is 0 if the check was posted, whatever it says.
func Publish(ctx context.Context, log io.Writer, path string) int {
	j, inputErr, eventErr := newJob(log)
	return j.publish(ctx, cmp.Or(path, j.in.publish, j.in.Out), errors.Join(inputErr, eventErr))
}

func (j *job) publish(ctx context.Context, path string, err error) int {
	var full *evidence.Report
	if err == nil {
		full, err = readSaved(path)
	}
	if err == nil {
		dropForeignCommand(full)
		full.Gate.ReportOnly = full.Gate.ReportOnly || j.in.ReportOnly
		err = j.locate(ctx, full)
	}
	if err == nil && j.to.analysed != full.Revision {
		full = atHead(full)
	}
	if err != nil {
		full, j.to = report.Failed(err), destination{}
	}
	public := j.publicView(ctx, full)
	j.show(public)
	if err := setOutputs(results(public)); err != nil {
		j.console.warn(err.Error())
	}
	if !j.post(ctx, full, public) {
		return exitNotPosted
	}
	return 0
}

// readSaved refuses a link, with which an artifact could name a file of this job's.
func readSaved(path string) (*evidence.Report, error) {
	path = report.Locate(path)
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	return report.Read(path)
}

// dropForeignCommand keeps a saved report from recommending, in our name, a command that is not the gate.
func dropForeignCommand(r *evidence.Report) {
	if command := r.Inputs.Command; len(command) < 2 || command[0] != "proofgate" || command[1] != "run" {
		r.Inputs.Command = nil
	}
}

// locate finds where a saved report goes. The report has no say in that.
func (j *job) locate(ctx context.Context, r *evidence.Report) error {
	if !isCommit(j.event.commit()) || j.event.name == "issue_comment" {
		return fmt.Errorf("the %s event names no commit to post on\npublish under workflow_run, or in the workflow that made the report", j.event.name)
	}
	if j.event.name != "workflow_run" {
		return j.adopt(r)
	}
	run := j.event.WorkflowRun
	if !isCommit(run.HeadSHA) {
		return errors.New("the event has no workflow_run.head_sha")
	}
	j.to = destination{commit: run.HeadSHA, analysed: run.HeadSHA}
	j.provenance = "Posted from a saved report. The workflow that made it may have been changed by this commit's author."
	if !isPullRequestEvent(run.Event) {
		return checkRevision(r, r.Revision == run.HeadSHA, run.HeadSHA)
	}
	pull, err := j.pullRequestOf(ctx, run)
	if err != nil {
		j.console.warn("Only the check is posted: " + explain(err, "pull-requests: read"))
		return nil
	}
	j.to.pull, j.to.ref = pull.Number, fmt.Sprintf("refs/pull/%d/head", pull.Number)
	if j.event.isDefaultBranch(pull.Base.Ref) {
		j.to.defaultBranch = report.TheBase
	}
	return nil
}

// adopt accepts a report that this same event led to.
func (j *job) adopt(r *evidence.Report) error {
	if j.event.name == "pull_request_target" {
		// GITHUB_SHA is the default branch there, and no merge of the pull request.
		j.event.sha = ""
	}
	if err := checkRevision(r, j.event.isAbout(r.Revision), j.event.commit()); err != nil {
		return err
	}
	j.to = j.event.destination("")
	if j.event.isAbout(r.Revision) {
		j.to = j.event.destination(r.Revision)
	}
	return nil
}

// checkRevision lets an error pass, since a run may fail before it knows its revision.
func checkRevision(r *evidence.Report, matches bool, commit string) error {
	if matches || r.Gate.Result == evidence.ResultError {
		return nil
	}
	return fmt.Errorf("the report is of the commit %.64q, but the event is about %s\ngive the report that this event's own run wrote", r.Revision, commit)
}

// pullRequestOf finds the one open pull request whose head the run judged. Anyone can push another's
// commit to a fork, so the repository and branch must match too. The event lists none for a fork.
func (j *job) pullRequestOf(ctx context.Context, run workflowRun) (pullRequest, error) {
	isOther := func(pull pullRequest) bool {
		return pull.Number <= 0 || pull.Head.SHA != run.HeadSHA || pull.Head.Repo.differsFrom(run.HeadRepository) || pull.Base.Repo.differsFrom(j.event.Repository) ||
			pull.Head.Ref != "" && run.HeadBranch != "" && pull.Head.Ref != run.HeadBranch
	}
	pulls := without(run.PullRequests, isOther)
	if len(pulls) == 0 {
		filter := url.Values{"state": {"open"}}
		if owner, _, known := strings.Cut(run.HeadRepository.FullName, "/"); known && run.HeadBranch != "" {
			filter.Set("head", owner+":"+run.HeadBranch)
		}
		open, err := listAll[pullRequest](ctx, j.api, "pulls", filter)
		if err != nil {
			return pullRequest{}, err
		}
		pulls = without(open, isOther)
	}
	if len(pulls) != 1 {
		return pullRequest{}, fmt.Errorf("%d open pull requests have %s as their head", len(pulls), run.HeadSHA)
	}
	return pulls[0], nil
}
