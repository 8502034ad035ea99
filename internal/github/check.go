package github

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	gh "github.com/google/go-github/v60/github"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/report"
)

const (
	annotationsPerRequest = 50
	// maxAnnotations takes 20 of the 500 or so writes that GitHub allows a repository in an hour.
	maxAnnotations = 1000
	// writePause is what GitHub asks for between the writes of a series.
	writePause = time.Second
	// maxBodyBytes fits a check's summary, a comment and an issue.
	maxBodyBytes = 65_000
)

type checkRun struct {
	Name       string      `json:"name"`
	HeadSHA    string      `json:"head_sha,omitempty"`
	ExternalID string      `json:"external_id,omitempty"`
	DetailsURL string      `json:"details_url,omitempty"`
	Status     string      `json:"status,omitempty"`
	Conclusion string      `json:"conclusion,omitempty"`
	Output     checkOutput `json:"output"`
}

type checkOutput struct {
	Title       string       `json:"title"`
	Summary     string       `json:"summary"`
	Annotations []annotation `json:"annotations,omitempty"`
}

// conclusion is failure wherever the job fails. Neutral, which satisfies a required check, is never for want of an answer.
func conclusion(d evidence.Decision) string {
	switch {
	case d.ExitCode() != 0:
		return "failure"
	case d.Result == evidence.ResultFail:
		return "neutral"
	}
	return "success"
}

// checkName keeps a part of a run from answering for the whole, under the name that is required.
func (j *job) checkName(r *evidence.Report) string {
	switch {
	case r.Shard != nil:
		return fmt.Sprintf("%s (shard %d/%d)", j.in.checkName, r.Shard.Index, r.Shard.Count)
	case j.isPartial(r):
		return j.in.checkName + " (part)"
	}
	return j.in.checkName
}

// postedCheck is a check that GitHub has, and the annotations that it is to get.
type postedCheck struct {
	checkRun
	id          int64
	annotations []annotation
	// refused is why GitHub took none of them.
	refused error
}

func (j *job) newCheck(r *evidence.Report, conclusion string, output checkOutput) checkRun {
	return checkRun{
		Name: j.checkName(r), HeadSHA: j.to.commit, ExternalID: rand.Text(), DetailsURL: j.event.runURL(),
		Status: "completed", Conclusion: conclusion, Output: output,
	}
}

// postCheck posts the first annotations too. The check is complete from this request on,
// so that a later failure cannot leave it pending.
func (j *job) postCheck(ctx context.Context, r *evidence.Report, annotations []annotation) (check postedCheck, err error) {
	var note string
	if over := len(annotations) - maxAnnotations; over > 0 {
		annotations = annotations[:maxAnnotations]
		note = fmt.Sprintf("The %d least urgent annotations were cut; `%s` has them.", over, finding.JSONFile)
	}
	first := annotations[:min(len(annotations), annotationsPerRequest)]
	output := checkOutput{report.Headline(r), j.markdown(r, maxBodyBytes, note), first}
	check = postedCheck{checkRun: j.newCheck(r, conclusion(r.Gate), output), annotations: annotations}
	check.id, err = j.createCheck(ctx, check.checkRun)
	if statusOf(err) == http.StatusUnprocessableEntity && len(annotations) > 0 {
		// The verdict matters more than its annotations.
		check.Output.Annotations, check.refused = nil, err
		check.id, err = j.createCheck(ctx, check.checkRun)
	}
	return check, err
}

// finishCheck sends the other annotations, and returns those that GitHub did not get.
func (j *job) finishCheck(ctx context.Context, check postedCheck) (unsent []annotation, err error) {
	if check.refused != nil {
		return check.annotations, check.refused
	}
	sent := len(check.Output.Annotations)
	update, path := checkRun{Name: check.Name, Output: check.Output}, fmt.Sprintf("check-runs/%d", check.id)
	for update.Output.Annotations = range slices.Chunk(check.annotations[sent:], annotationsPerRequest) {
		if j.api.limited == nil {
			_ = j.api.sleep(ctx, writePause) // If the job is cancelled, the request says so.
		}
		if err := j.api.write(ctx, http.MethodPatch, path, update, nil, func() (bool, error) {
			held, err := listAll[struct{}](ctx, j.api, path+"/annotations", nil)
			return len(held) > sent, err
		}); err != nil {
			return check.annotations[sent:], err
		}
		sent += len(update.Output.Annotations)
	}
	return nil, nil
}

// postCancelled is all that a cancelled job posts: it found nothing wrong, and must not satisfy a required check.
func (j *job) postCancelled(cancelled context.Context, r *evidence.Report) error {
	ctx, stop := context.WithTimeout(context.WithoutCancel(cancelled), graceTime)
	defer stop()
	output := checkOutput{Title: "Gate cancelled", Summary: j.runLink() + " was cancelled before it ended."}
	_, err := j.createCheck(ctx, j.newCheck(r, "cancelled", output))
	return err
}

func (j *job) createCheck(ctx context.Context, run checkRun) (int64, error) {
	created := &gh.CheckRun{}
	err := j.api.write(ctx, http.MethodPost, "check-runs", run, created, func() (bool, error) {
		var found gh.ListCheckRunsResults
		query := url.Values{"check_name": {run.Name}, "filter": {"all"}, "per_page": {"100"}}
		_, err := j.api.once(ctx, http.MethodGet, "commits/"+run.HeadSHA+"/check-runs?"+query.Encode(), nil, &found)
		i := slices.IndexFunc(found.CheckRuns, func(other *gh.CheckRun) bool { return other.GetExternalID() == run.ExternalID })
		if i >= 0 {
			created = found.CheckRuns[i]
		}
		return i >= 0, err
	})
	// An app's token cannot ask whose it is, but its check says.
	if login := created.GetApp().GetSlug() + "[bot]"; login != "[bot]" && !slices.Contains(j.logins, login) {
		j.logins = append(j.logins, login)
	}
	return created.GetID(), err
}
