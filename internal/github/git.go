package github

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"proofgate/internal/git"
)

const gitTimeout = 10 * time.Minute

// checkout is the job's git work tree. Fetching adds objects to it, and changes no ref and no setting.
type checkout struct {
	git.Location
	token secret
}

// findCheckout gives the work tree around dir, or nil.
func findCheckout(dir string, token secret) *checkout {
	dir, _ = filepath.Abs(dir)
	at, found := git.Discover(dir)
	if !found {
		return nil
	}
	return &checkout{at, token}
}

func (c *checkout) git(ctx context.Context, args ...string) (string, error) {
	runner, err := c.Open()
	if err != nil {
		return "", err
	}
	output, err := runner.Run(ctx, args...)
	if err != nil {
		return "", err
	}
	return strings.TrimSpace(output), nil
}

// remote tries with the token, and then with whatever credentials the checkout has.
func (c *checkout) remote(ctx context.Context, input string, args ...string) (string, error) {
	runner, err := c.Open()
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	if c.token != "" {
		if output, err := runner.Online(c.authorization()...).Feed(ctx, input, args...); err == nil {
			return strings.TrimSpace(output), nil
		}
	}
	output, err := runner.Online().Feed(ctx, input, args...)
	if err != nil {
		return "", errors.New(c.token.redact(err.Error()))
	}
	return strings.TrimSpace(output), nil
}

// authorization gives the token to GitHub's address alone. The empty value drops a header
// that the checkout persisted, since GitHub refuses a request with two.
func (c *checkout) authorization() [][2]string {
	key := "http." + serverURL() + "/.extraheader"
	credentials := base64.StdEncoding.EncodeToString([]byte("x-access-token:" + c.token))
	return [][2]string{{key, ""}, {key, "Authorization: Basic " + credentials}}
}

// resolve is "" if the repository has no such commit.
func (c *checkout) resolve(ctx context.Context, name string) string {
	id, _ := c.git(ctx, "rev-parse", "--verify", "--quiet", name+"^{commit}")
	return id
}

// parents reads the commit itself, since a shallow clone hides them from every other command.
func (c *checkout) parents(ctx context.Context, commit string) (parents []string, err error) {
	object, err := c.git(ctx, "cat-file", "commit", commit)
	header, _, _ := strings.Cut(object, "\n\n")
	for line := range strings.SplitSeq(header, "\n") {
		if parent, found := strings.CutPrefix(line, "parent "); found {
			parents = append(parents, parent)
		}
	}
	return parents, err
}

func (c *checkout) contains(ctx context.Context, head, commit string) bool {
	if !isCommit(commit) {
		return false
	}
	_, err := c.git(ctx, "merge-base", "--is-ancestor", commit, head)
	return err == nil
}

func (c *checkout) haveSameFiles(ctx context.Context, a, b string) bool {
	trees, _ := c.git(ctx, "rev-parse", a+"^{tree}", b+"^{tree}")
	first, second, _ := strings.Cut(trees, "\n")
	return first != "" && first == second
}

// tip asks the remote where a branch is, and settles for the checkout's own record if it cannot.
func (c *checkout) tip(ctx context.Context, branch string) (string, error) {
	listing, err := c.remote(ctx, "", "ls-remote", "origin", "refs/heads/"+branch)
	for line := range strings.SplitSeq(listing, "\n") {
		if id, found := strings.CutSuffix(line, "\trefs/heads/"+branch); found {
			return id, nil
		}
	}
	if id := cmp.Or(c.resolve(ctx, "refs/remotes/origin/"+branch), c.resolve(ctx, "refs/heads/"+branch)); id != "" {
		return id, nil
	}
	return "", cmp.Or(err, fmt.Errorf("origin has no branch %q", branch))
}

// defaultBranch is "" if the remote does not say.
func (c *checkout) defaultBranch(ctx context.Context) string {
	listing, _ := c.remote(ctx, "", "ls-remote", "--symref", "origin", "HEAD")
	line, _, _ := strings.Cut(listing, "\t")
	if name, found := strings.CutPrefix(line, "ref: refs/heads/"); found {
		return name
	}
	return ""
}
