package github

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"proofgate/internal/decode"
	"proofgate/internal/report"
)

const maxPayloadBytes = 64 << 20

// event is what started the workflow. GitHub writes it, so unlike a report it says where results may go.
type event struct {
	name, sha, ref string
	// repository is "owner/name".
	repository string
	payload
}

// payload is the part of a webhook's body that matters here.
type payload struct {
	Repository  repository   `json:"repository"`
	PullRequest *pullRequest `json:"pull_request"`
	Number      int          `json:"number"`
	Review      *remark      `json:"review"`
	MergeGroup  struct {
		HeadSHA string `json:"head_sha"`
		BaseSHA string `json:"base_sha"`
		BaseRef string `json:"base_ref"`
	} `json:"merge_group"`
	WorkflowRun workflowRun `json:"workflow_run"`
	Ref         string      `json:"ref"`
	Before      string      `json:"before"`
	After       string      `json:"after"`
	Forced      bool        `json:"forced"`
}

type repository struct {
	ID            int64  `json:"id"`
	FullName      string `json:"full_name"`
	Private       bool   `json:"private"`
	DefaultBranch string `json:"default_branch"`
}

// differsFrom is false where either is not known.
func (r repository) differsFrom(other repository) bool {
	return r.ID != 0 && other.ID != 0 && r.ID != other.ID ||
		r.FullName != "" && other.FullName != "" && !strings.EqualFold(r.FullName, other.FullName)
}

type pullRequest struct {
	Number int    `json:"number"`
	Body   string `json:"body"`
	Head   branch `json:"head"`
	Base   branch `json:"base"`
}

type branch struct {
	Ref  string     `json:"ref"`
	SHA  string     `json:"sha"`
	Repo repository `json:"repo"`
}

type workflowRun struct {
	Event          string        `json:"event"`
	HeadSHA        string        `json:"head_sha"`
	HeadBranch     string        `json:"head_branch"`
	HeadRepository repository    `json:"head_repository"`
	PullRequests   []pullRequest `json:"pull_requests"`
}

func readEvent() (event, error) {
	e := event{name: os.Getenv("GITHUB_EVENT_NAME"), sha: os.Getenv("GITHUB_SHA")}
	if e.name == "" {
		return e, errors.New("GITHUB_EVENT_NAME is not set, so this is no GitHub Actions job\nelsewhere, use proofgate run")
	}
	if path := os.Getenv("GITHUB_EVENT_PATH"); path != "" {
		data, err := decode.ReadFile(path, maxPayloadBytes)
		if err == nil {
			err = json.Unmarshal(data, &e.payload)
		}
		if err != nil {
			return e, fmt.Errorf("the event in GITHUB_EVENT_PATH, %s, cannot be read: %w", path, err)
		}
	}
	e.ref = cmp.Or(os.Getenv("GITHUB_REF"), e.Ref)
	e.repository = cmp.Or(os.Getenv("GITHUB_REPOSITORY"), e.Repository.FullName)
	switch {
	case !isPullRequestEvent(e.name):
		e.PullRequest = nil
	case e.PullRequest == nil || !isCommit(e.PullRequest.Head.SHA):
		return e, fmt.Errorf("the %s event in GITHUB_EVENT_PATH has no pull_request.head.sha", e.name)
	default:
		e.PullRequest.Number = cmp.Or(e.PullRequest.Number, e.Number)
	}
	return e, nil
}

func isPullRequestEvent(name string) bool { return strings.HasPrefix(name, "pull_request") }

// mayRun refuses the events under which no reproducer is run.
func (e event) mayRun() error {
	switch e.name {
	case "pull_request", "pull_request_review", "pull_request_review_comment", "merge_group", "push", "schedule", "workflow_dispatch":
		return nil
	case "pull_request_target", "workflow_run", "issue_comment":
		return fmt.Errorf("reproducers are never run under %s: a stranger can start that event, and its job holds the repository's secrets and a write token\n"+
			"run the gate under pull_request; to post a fork's result, publish its report under workflow_run", e.name)
	}
	return fmt.Errorf("the event %q is not supported\nuse pull_request, pull_request_review, merge_group, push, schedule or workflow_dispatch", e.name)
}

// isCommit accepts a whole object id, other than the zeros that stand for none.
func isCommit(id string) bool {
	return slices.Contains([]int{40, 64}, len(id)) && strings.Trim(id, "0123456789abcdef") == "" && strings.Trim(id, "0") != ""
}

// commit is the one whose checks GitHub looks at. On a pull request, GITHUB_SHA is the test merge instead.
func (e event) commit() string {
	if e.PullRequest != nil {
		return e.PullRequest.Head.SHA
	}
	return cmp.Or(e.MergeGroup.HeadSHA, e.WorkflowRun.HeadSHA, e.sha, e.After)
}

func (e event) isDefaultBranch(ref string) bool {
	return e.Repository.DefaultBranch != "" && strings.TrimPrefix(ref, "refs/heads/") == e.Repository.DefaultBranch
}

func (e event) onDefaultBranch() bool {
	return e.name == "schedule" || (e.name == "push" || e.name == "workflow_dispatch") && e.isDefaultBranch(e.ref)
}

func (e event) fromFork() bool {
	return e.PullRequest != nil && e.PullRequest.Head.Repo.differsFrom(repository{FullName: e.repository})
}

// destination is where results go.
type destination struct {
	// commit gets the check. It is "" where nothing may be posted.
	commit string
	// pull is the pull request's number, or 0.
	pull int
	// analysed is the commit that the run judged, and ref names it to code scanning. With no ref, nothing is uploaded.
	analysed, ref string
	defaultBranch report.Branch
}

// destination is where the results for a revision go, which the caller has matched with the event.
func (e event) destination(revision string) destination {
	d := destination{commit: e.commit(), analysed: revision}
	baseRef := e.Repository.DefaultBranch
	switch {
	case e.PullRequest != nil:
		d.pull, baseRef = e.PullRequest.Number, e.PullRequest.Base.Ref
		d.ref = fmt.Sprintf("refs/pull/%d/merge", d.pull)
		if revision == d.commit {
			d.ref = fmt.Sprintf("refs/pull/%d/head", d.pull)
		}
	case e.name == "merge_group":
		baseRef = e.MergeGroup.BaseRef
	case !strings.HasPrefix(e.ref, "refs/heads/gh-readonly-queue/"):
		d.ref = e.ref
	}
	if e.onDefaultBranch() {
		d.defaultBranch = report.TheHead
	} else if e.isDefaultBranch(baseRef) {
		d.defaultBranch = report.TheBase
	}
	return d
}

// isAbout reports whether a revision is one that the event asks to have judged.
func (e event) isAbout(revision string) bool {
	return revision != "" && (revision == e.commit() || revision == e.sha)
}

func serverURL() string {
	return strings.TrimSuffix(cmp.Or(os.Getenv("GITHUB_SERVER_URL"), "https://github.com"), "/")
}

func (e event) url(path string) string { return serverURL() + "/" + e.repository + "/" + path }

func (e event) runURL() string {
	if id := os.Getenv("GITHUB_RUN_ID"); id != "" {
		return e.url("actions/runs/" + id)
	}
	return e.url("actions")
}
