package github

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	gh "github.com/google/go-github/v60/github"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/report"
)

const (
	annotationsPerRequest = 50
	// maxAnnotations keeps a run under GitHub's limit of 80 writes a minute.
	maxAnnotations = 2500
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

// postCheck returns the annotations that GitHub did not get. The check is complete from its
// first request on, so that a later failure cannot leave it pending.
func (j *job) postCheck(ctx context.Context, r *evidence.Report, annotations []annotation) (unsent []annotation, err error) {
	var note string
	if over := len(annotations) - maxAnnotations; over > 0 {
		annotations, note = annotations[:maxAnnotations], fmt.Sprintf("The %d least urgent annotations were cut; `%s` has them.", over, finding.JSONFile)
	}
	run := checkRun{
		Name: j.checkName(r), HeadSHA: j.to.commit, ExternalID: rand.Text(), DetailsURL: j.event.runURL(), Status: "completed", Conclusion: conclusion(r.Gate),
		Output: checkOutput{report.Headline(r), j.markdown(r, maxBodyBytes, note), annotations[:min(len(annotations), annotationsPerRequest)]},
	}
	id, err := j.createCheck(ctx, run)
	if statusOf(err) == http.StatusUnprocessableEntity && len(annotations) > 0 {
		// The verdict matters more than its annotations.
		run.Output.Annotations = nil
		if _, again := j.createCheck(ctx, run); again == nil {
			return annotations, incomplete{err}
		}
	}
	if err != nil {
		return annotations, err
	}
	sent := len(run.Output.Annotations)
	update, path := checkRun{Name: run.Name, Output: run.Output}, fmt.Sprintf("check-runs/%d", id)
	for update.Output.Annotations = range slices.Chunk(annotations[sent:], annotationsPerRequest) {
		if err := j.api.write(ctx, http.MethodPatch, path, update, nil, func() (bool, error) {
			held, err := listAll[struct{}](ctx, j.api, path+"/annotations", nil)
			return len(held) > sent, err
		}); err != nil {
			return annotations[sent:], incomplete{err}
		}
		sent += len(update.Output.Annotations)
	}
	return nil, nil
}

// incomplete is a failure that left the check in place, without all its annotations.
type incomplete struct{ error }

func (i incomplete) Unwrap() error { return i.error }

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
