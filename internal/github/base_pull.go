package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
)

func (j *job) pullRequestBase(ctx context.Context, head string) (string, error) {
	pull := j.event.PullRequest
	if !isCommit(pull.Base.SHA) {
		return "", errors.New("the event has no pull_request.base.sha")
	}
	if err := j.checkStillInto(ctx); err != nil {
		return "", err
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
		return j.testMergeBase(ctx, judged, parents[0])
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

// testMergeBase prefers the merge's first parent: the event's base may be older, and would blame the pull
// request for what has landed since. But after a change of base, GitHub can go on serving the old merge.
func (j *job) testMergeBase(ctx context.Context, merge, parent string) (string, error) {
	pull := j.event.PullRequest
	tip, err := j.checkout.tip(ctx, pull.Base.Ref)
	switch {
	case parent == cmp.Or(tip, pull.Base.SHA): // Without the remote, the event's word must do.
		return parent, nil
	case err != nil:
		return "", unfetchable(pull.Base.Ref, err)
	}
	onBranch, err := j.checkout.leadsTo(ctx, tip, parent)
	switch {
	case err != nil:
		return "", unfetchable(pull.Base.Ref, err)
	case onBranch && j.checkout.contains(ctx, pull.Base.SHA, parent):
		return pull.Base.SHA, nil // A branch at an old commit must not lend its old policy.
	case onBranch:
		return parent, nil
	case j.checkout.fetch(ctx, pull.Head.SHA) == nil && j.checkout.haveSameFiles(ctx, merge, pull.Head.SHA):
		return tip, nil // The old base adds nothing, as in a stack of pull requests, so this is the head.
	}
	return "", fmt.Errorf("the checkout merges the pull request into %s, which is not on its base, %s: "+
		"GitHub served an old test merge\npush a commit to the pull request, or close and reopen it", parent, pull.Base.Ref)
}

// checkStillInto refuses to repeat a run from before a change of base, whose pass would replace the new verdict.
func (j *job) checkStillInto(ctx context.Context) error {
	if attempt := os.Getenv("GITHUB_RUN_ATTEMPT"); attempt == "" || attempt == "1" || j.token == "" {
		return nil
	}
	var now pullRequest
	then := j.event.PullRequest
	if err := j.api.call(ctx, http.MethodGet, fmt.Sprintf("pulls/%d", then.Number), nil, &now); err != nil {
		j.console.warn("Whether the pull request's base has changed is not known: " + explain(err, "pull-requests: read"))
	} else if now.Base.Ref != "" && now.Base.Ref != then.Base.Ref {
		return fmt.Errorf("this run is for the pull request into %s, which now goes into %s\n"+
			"run its newest job again, or push a commit", then.Base.Ref, now.Base.Ref)
	}
	return nil
}
