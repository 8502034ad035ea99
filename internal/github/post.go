package github

import (
	"context"
	"fmt"
	"strings"
	"time"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/report"
)

// graceTime is what posting may take once the job is cancelled, before the runner kills it.
const graceTime = 5 * time.Second

// isPublic reports whether strangers may read what the job prints and posts.
func (j *job) isPublic() bool { return !j.event.Repository.Private && !j.in.disclose }

func (j *job) publicView(ctx context.Context, r *evidence.Report) *evidence.Report {
	if j.isPublic() {
		return report.Public(r, j.to.defaultBranch, j.checkout.uncommittedText(ctx, r))
	}
	return r
}

// isPartial holds for a shard that failed before its report could say so, too.
func (j *job) isPartial(r *evidence.Report) bool {
	return r.Shard != nil || j.in.Shard != "" || len(r.Inputs.Only) > 0
}

func (j *job) markdown(r *evidence.Report, maxBytes int, note string) string {
	options := report.MarkdownOptions{MaxBytes: maxBytes}
	notes := []string{j.provenance, withheldNote(r), note, j.runLink()}
	options.Note = strings.Join(without(notes, func(text string) bool { return text == "" }), "\n\n")
	if isCommit(j.to.analysed) && j.event.repository != "" {
		options.SourceURL = j.event.url("blob/" + j.to.analysed)
	}
	return j.token.redact(report.Markdown(r, options))
}

// runLink goes in the text, since GitHub ignores a check's details_url when the job's token posts it.
func (j *job) runLink() string { return "[The run](" + j.event.runURL() + ")" }

func withheldNote(r *evidence.Report) string {
	count := report.CountWithheld(r)
	if count == 0 {
		return ""
	}
	return fmt.Sprintf("%d finding(s) are counted and withheld, because this repository is not known to be private and they may be working exploits. "+
		"Maintainers can see them in the default branch's code scanning alerts, or run the gate themselves.", count)
}

// show writes the log and the step summary.
func (j *job) show(public *evidence.Report) {
	var text strings.Builder
	if note := withheldNote(public); note != "" {
		text.WriteString(note + "\n")
	}
	report.Terminal(&text, public, false)
	j.console.quote(text.String())
	if err := appendTo("GITHUB_STEP_SUMMARY", j.markdown(public, summaryRoom(), "")); err != nil {
		j.console.warn(err.Error())
	}
}

// post sends the results to GitHub, and reports whether the check got there. It never changes the verdict.
func (j *job) post(ctx context.Context, full, public *evidence.Report) (hasCheck bool) {
	unsent := annotationsOf(atHead(public))
	switch {
	case !isCommit(j.to.commit):
	case j.token == "":
		j.console.say("There is no token, so nothing was posted to GitHub.")
	case ctx.Err() != nil:
		j.noteFailure("The check run was not posted", "checks: write", j.postCancelled(ctx, public))
		return false
	default:
		hasCheck, unsent = j.postInOrder(ctx, full, public, unsent)
	}
	j.annotateJob(public, unsent)
	return hasCheck
}

// postInOrder leaves the long tail of annotations to the end, where a rate limit costs the least.
func (j *job) postInOrder(ctx context.Context, full, public *evidence.Report, all []annotation) (bool, []annotation) {
	j.api.left = patience
	check, err := j.postCheck(ctx, public, all)
	if isDenied(err) && j.event.fromFork() {
		j.console.tell(annotation{Level: levelNotice, Message: "A fork's token is read-only and lacks checks: write, " +
			"so nothing was posted. This job's result and summary are the gate."})
		return false, all
	}
	j.noteFailure("The check run was not posted", "checks: write", err)
	j.postWholeRun(ctx, full, public)
	if err != nil {
		return false, all
	}
	unsent, err := j.finishCheck(ctx, check)
	j.noteFailure("The check run lacks some annotations", "checks: write", err)
	return true, unsent
}

// postWholeRun updates what speaks for a whole run. A part of one would close what the other parts found.
func (j *job) postWholeRun(ctx context.Context, full, public *evidence.Report) {
	if j.isPartial(full) {
		return
	}
	if j.in.comment && j.to.pull > 0 {
		j.noteFailure("The comment was not posted", "pull-requests: write", j.postComment(ctx, public))
	}
	if j.event.name == "schedule" {
		j.noteFailure("The tracking issue was not updated", "issues: write", j.trackIssue(ctx, public))
	}
	if j.in.uploadSARIF && j.to.ref != "" && isCommit(j.to.analysed) {
		j.noteFailure("The SARIF upload failed", "security-events: write, and the repository needs code scanning", j.uploadSARIF(ctx, full, public))
	}
}

func (j *job) noteFailure(what, permission string, err error) {
	if err != nil {
		j.console.warn(what + ": " + explain(err, permission) + ". The verdict stands.")
	}
}

// annotateJob shows with workflow commands what no check shows, and why the job fails.
func (j *job) annotateJob(r *evidence.Report, unsent []annotation) {
	cut := 0
	for _, a := range unsent {
		if !j.console.annotate(a) {
			cut++
		}
	}
	if cut > 0 {
		j.console.say(fmt.Sprintf("%d annotation(s) were cut, since the runner shows %d of a level. The summary and %s have the findings.", cut, commandsPerLevel, finding.JSONFile))
	}
	if r.Gate.ExitCode() != 0 {
		j.console.annotate(annotation{Level: levelFailure, Title: j.in.checkName, Message: strings.TrimSpace(report.Headline(r) + "\n" + r.Gate.Error)})
	}
}
