package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"proofgate/internal/evidence"
	"proofgate/internal/report"
)

// actionsLogin is who writes with a job's own token.
const actionsLogin = "github-actions[bot]"

// marker starts our comment and our issue. Gates with different names keep one each.
func (j *job) marker() string {
	return "<!-- proofgate: " + strings.ReplaceAll(url.QueryEscape(j.in.checkName), "-", "%2D") + " -->\n"
}

// findOwn gives the first of ours, or nil. Anyone can copy the marker, so the author counts too.
func (j *job) findOwn(ctx context.Context, path string, filter url.Values) (*remark, error) {
	remarks, err := listAll[remark](ctx, j.api, path, filter)
	i := slices.IndexFunc(remarks, func(r remark) bool {
		return r.PullRequest == nil && r.isBy(j.logins) && strings.HasPrefix(r.Body, strings.TrimSpace(j.marker()))
	})
	if i < 0 {
		return nil, err
	}
	return &remarks[i], nil
}

// create adds the one comment or issue that find looks for.
func (j *job) create(ctx context.Context, path string, body any, find func() (*remark, error)) error {
	var created remark
	err := j.api.write(ctx, http.MethodPost, path, body, &created, func() (bool, error) {
		own, err := find()
		return own != nil, err
	})
	if login := created.User.Login; login != "" && !created.isBy(j.logins) {
		j.console.warn("The token writes as " + login + ", so the next run will not update this post, but add another. Use the job's own token, or an app's with checks: write.")
	}
	return err
}

func (j *job) postComment(ctx context.Context, r *evidence.Report) error {
	path := fmt.Sprintf("issues/%d/comments", j.to.pull)
	body := map[string]string{"body": j.marker() + j.markdown(r, maxBodyBytes-len(j.marker()), "")}
	find := func() (*remark, error) { return j.findOwn(ctx, path, nil) }
	own, err := find()
	if err != nil {
		return err
	}
	if own != nil {
		// A 404 says that someone has just deleted it.
		if err := j.api.call(ctx, http.MethodPatch, fmt.Sprintf("issues/comments/%d", own.ID), body, nil); statusOf(err) != http.StatusNotFound {
			return err
		}
	}
	return j.create(ctx, path, body, find)
}

// trackIssue keeps an audit's one issue open for as long as the gate does not pass.
func (j *job) trackIssue(ctx context.Context, r *evidence.Report) error {
	find := func() (*remark, error) { return j.findIssue(ctx) }
	own, err := find()
	passed := r.Gate.Result == evidence.ResultPass
	issue := map[string]string{"body": j.issueBody(r)}
	switch {
	case err != nil:
		return err
	case passed && (own == nil || own.State == "closed"):
		return nil
	case own == nil:
		issue["title"] = j.in.checkName + ": the scheduled audit does not pass"
		return j.create(ctx, "issues", issue, find)
	case passed:
		issue["state"], issue["state_reason"] = "closed", "completed"
	case own.State == "closed":
		issue["state"], issue["state_reason"] = "open", "reopened"
	}
	return j.api.call(ctx, http.MethodPatch, fmt.Sprintf("issues/%d", own.Number), issue, nil)
}

// findIssue prefers one that is open.
func (j *job) findIssue(ctx context.Context) (*remark, error) {
	for _, state := range []string{"open", "closed"} {
		for _, login := range j.logins {
			if own, err := j.findOwn(ctx, "issues", url.Values{"state": {state}, "creator": {login}}); own != nil || err != nil {
				return own, err
			}
		}
	}
	return nil, nil
}

func (j *job) issueBody(r *evidence.Report) string {
	if !j.isPublic() {
		return j.marker() + j.markdown(r, maxBodyBytes-len(j.marker()), "")
	}
	return j.marker() + report.Headline(r) + ".\n\n" + j.runLink() + "\n"
}
