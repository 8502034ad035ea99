package github

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
)

// chooseRevisions checks that the checkout is what the event is about, and finds the base to compare it with.
func (j *job) chooseRevisions(ctx context.Context) error {
	if j.checkout = findCheckout(j.in.Repo, j.token); j.checkout == nil {
		return j.withoutGit()
	}
	head, err := j.checkout.git(ctx, "rev-parse", "--verify", "HEAD")
	if err != nil {
		return fmt.Errorf("the checkout cannot be read: %w", err)
	}
	if j.event.Repository.DefaultBranch == "" && j.event.name != "schedule" {
		j.event.Repository.DefaultBranch = j.checkout.defaultBranch(ctx)
	}
	var base string
	if j.event.PullRequest != nil {
		base, err = j.pullRequestBase(ctx, head)
	} else {
		base, err = j.branchBase(ctx, head)
	}
	switch {
	case err != nil:
		return err
	case j.in.BaseDir != "":
		return j.checkBaseDir(ctx, head)
	case base == "":
		return nil
	}
	switch err := j.checkout.fetch(ctx, base); {
	case err == nil:
		j.in.Base = base
	case j.event.Forced && j.event.onDefaultBranch():
		j.console.warn("The commit that this forced push replaced is gone, so there is no base, and no finding is excused as preexisting.")
	default:
		return unfetchable(base, err)
	}
	return nil
}

func unfetchable(base string, cause error) error {
	return fmt.Errorf("the base, %s, cannot be fetched: %w\ngive the job contents: read and the Action its token, or check out with fetch-depth: 0", base, cause)
}

func (j *job) withoutGit() error {
	if !j.event.onDefaultBranch() && j.in.BaseDir == "" {
		return fmt.Errorf("%q is not in a git checkout, so there is no base to compare it with\nrun actions/checkout first, with git installed; if it has a path, give that as the input repo", j.in.Repo)
	}
	j.to = j.event.destination(j.event.sha)
	return nil
}

// pullRequestBase prefers the test merge's first parent: the event's base may be older, and would
// blame the pull request for what has landed since.
func (j *job) pullRequestBase(ctx context.Context, head string) (string, error) {
	pull := j.event.PullRequest
	if !isCommit(pull.Base.SHA) {
		return "", errors.New("the event has no pull_request.base.sha")
	}
	if head == pull.Head.SHA {
		j.to = j.event.destination(head)
		return pull.Base.SHA, nil
	}
	judged := head
	if j.checkout.contains(ctx, head, j.event.sha) {
		judged = j.event.sha // An earlier step may have committed on top.
	}
	parents, err := j.checkout.parents(ctx, judged)
	switch {
	case err != nil:
		return "", err
	case len(parents) == 2 && parents[1] == pull.Head.SHA:
		j.to = j.event.destination(judged)
		return parents[0], nil
	case j.checkout.contains(ctx, head, pull.Head.SHA):
		j.to = j.event.destination(pull.Head.SHA)
		return pull.Base.SHA, nil
	case judged == j.event.sha && judged != pull.Base.SHA && len(parents) < 2:
		// A pull request that was squashed or rebased has that commit for its merge.
		j.to = j.event.destination(judged)
		return pull.Base.SHA, nil
	}
	return "", fmt.Errorf("the checkout, %s, is neither the pull request's head, %s, nor a merge of it\n"+
		"give actions/checkout no ref, or the ref ${{ github.event.pull_request.head.sha }}", head, pull.Head.SHA)
}

func (j *job) branchBase(ctx context.Context, head string) (string, error) {
	e := j.event
	j.to = e.destination(e.commit())
	if !e.isAbout(head) && !j.checkout.contains(ctx, head, e.commit()) {
		if e.name == "push" || e.name == "merge_group" {
			return "", fmt.Errorf("the checkout is at %s, but the event is about %s\ngive actions/checkout no ref", head, e.commit())
		}
		// An audit may look at another commit. Its result is that commit's.
		j.to.commit, j.to.analysed = head, head
		if ref, _ := j.checkout.git(ctx, "symbolic-ref", "--quiet", "HEAD"); ref != e.ref {
			j.to.ref, j.to.defaultBranch = "", neither
		}
	}
	switch {
	case e.name == "merge_group" && !isCommit(e.MergeGroup.BaseSHA):
		return "", errors.New("the event has no merge_group.base_sha")
	case e.name == "merge_group":
		return e.MergeGroup.BaseSHA, nil
	case e.onDefaultBranch() && isCommit(e.Before):
		return e.Before, nil
	case e.onDefaultBranch() || j.in.BaseDir != "":
		return "", nil
	case e.Repository.DefaultBranch == "":
		return "", errors.New("neither the event nor the remote names the default branch, which is the base of every other")
	}
	tip, err := j.checkout.tip(ctx, e.Repository.DefaultBranch)
	if err != nil {
		return "", unfetchable(e.Repository.DefaultBranch, err)
	}
	return tip, nil
}

// checkBaseDir refuses a second checkout of the change itself, against which every bug would be preexisting.
func (j *job) checkBaseDir(ctx context.Context, head string) error {
	if j.event.PullRequest == nil && j.event.name != "merge_group" && j.event.name != "push" {
		return nil
	}
	for _, dir := range []string{j.in.BaseDir, filepath.Join(j.in.Repo, j.in.BaseDir)} {
		base := findCheckout(dir, "")
		if base == nil || base.Top == j.checkout.Top {
			continue
		}
		if id := base.resolve(ctx, "HEAD"); id == head || j.event.isAbout(id) {
			return fmt.Errorf("base-dir %s holds the change itself, %s\ngive its actions/checkout step the base as ref", j.in.BaseDir, id)
		}
	}
	return nil
}
