package github

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"proofgate/internal/report"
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
	if err != nil {
		return err
	}
	if err := j.checkout.complete(ctx, j.in.Repo); err != nil {
		return fmt.Errorf("the files that this partial checkout lacks cannot be fetched: %w\n"+
			"give actions/checkout no filter and no sparse-checkout", err)
	}
	if base == "" {
		return nil
	}
	if j.in.BaseDir != "" {
		if usable, err := j.checkBaseDir(ctx, head, base); usable || err != nil {
			return err
		}
		j.in.Hide, j.in.BaseDir = append(j.in.Hide, j.baseDir()), ""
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
	return fmt.Errorf("the base, %s, cannot be fetched: %w\n"+
		"give the job contents: read and the Action its token, or check out with fetch-depth: 0", base, cause)
}

func (j *job) withoutGit() error {
	if !j.event.onDefaultBranch() && j.in.BaseDir == "" {
		return fmt.Errorf("%q is not in a git checkout, so there is no base to compare it with\n"+
			"run actions/checkout first, with git installed; if it has a path, give that as the input repo", j.in.Repo)
	}
	j.to = j.event.destination(j.event.sha)
	return nil
}

func (j *job) branchBase(ctx context.Context, head string) (string, error) {
	e := j.event
	j.to = e.destination(e.commit())
	if !e.isAbout(head) && !j.checkout.contains(ctx, head, e.commit()) {
		if e.name == "push" || e.name == "merge_group" {
			return "", fmt.Errorf("the checkout is at %s, but the event is about %s\n"+
				"give actions/checkout no ref", head, e.commit())
		}
		// An audit may look at another commit. Its result is that commit's.
		j.to.commit, j.to.analysed = head, head
		if ref, _ := j.checkout.git(ctx, "symbolic-ref", "--quiet", "HEAD"); ref != e.ref {
			j.to.ref, j.to.defaultBranch = "", report.Neither
		}
	}
	switch {
	case e.name == "merge_group":
		return j.queueBase(ctx)
	case e.onDefaultBranch() && isCommit(e.Before):
		return e.Before, nil
	case e.onDefaultBranch():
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

// queueBase is the branch itself. The event's base is the entry before, whose bug would pass as an old one,
// and would be merged with this entry in a queue that lets the last one decide.
func (j *job) queueBase(ctx context.Context) (string, error) {
	group := j.event.MergeGroup
	if !isCommit(group.BaseSHA) || group.BaseRef == "" {
		return "", errors.New("the event has no merge_group.base_sha and base_ref")
	}
	tip, err := j.checkout.tip(ctx, strings.TrimPrefix(group.BaseRef, "refs/heads/"))
	switch {
	case err != nil:
		return "", unfetchable(group.BaseRef, err)
	case tip == j.event.commit():
		return group.BaseSHA, nil // The group is merged already.
	}
	return tip, nil
}

func (j *job) baseDir() string {
	if _, err := os.Lstat(j.in.BaseDir); err == nil || filepath.IsAbs(j.in.BaseDir) {
		return j.in.BaseDir
	}
	return filepath.Join(j.in.Repo, j.in.BaseDir)
}

// checkBaseDir passes over a directory that is not at the base, where a new bug could look like an old one.
// That is no error, since a branch can move between two checkouts.
func (j *job) checkBaseDir(ctx context.Context, head, base string) (usable bool, err error) {
	if _, err := os.Stat(j.baseDir()); err != nil {
		return false, fmt.Errorf("base-dir: %w\ncheck the base out there first", err)
	}
	at := "no checkout of its own"
	if other := findCheckout(j.baseDir(), ""); other != nil && other.Top != j.checkout.Top {
		id := other.resolve(ctx, "HEAD")
		if id == base {
			return true, nil
		}
		if id == head || j.event.isAbout(id) {
			return false, fmt.Errorf("base-dir %s holds the change itself, %s\n"+
				"give its actions/checkout step the base as ref", j.in.BaseDir, id)
		}
		at = "at " + id
	}
	j.console.warn(fmt.Sprintf("base-dir %s is %s, and the base is %s. "+
		"That commit is used in its place, with the head's dependencies.",
		j.in.BaseDir, at, base))
	return false, nil
}
