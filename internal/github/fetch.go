package github

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"proofgate/internal/finding"
	"proofgate/internal/git"
)

// fetch gets what the checkout lacks of a commit. A whole clone stays whole.
func (c *checkout) fetch(ctx context.Context, commit string) error {
	if !isCommit(commit) {
		return fmt.Errorf("the event gives %q, which is no commit", commit)
	}
	if c.resolve(ctx, commit) == "" {
		var options []string
		if c.isShallow(ctx) {
			options = []string{"--depth=1"}
		}
		if err := c.fetchObjects(ctx, options, commit); err != nil {
			return err
		}
	}
	return c.fetchContent(ctx, commit)
}

func (c *checkout) fetchObjects(ctx context.Context, options []string, ids ...string) error {
	args := []string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--stdin"}
	_, err := c.remote(ctx, strings.Join(ids, "\n")+"\n", slices.Concat(args, options, []string{"origin"})...)
	return err
}

func (c *checkout) isShallow(ctx context.Context) bool {
	answer, _ := c.git(ctx, "rev-parse", "--is-shallow-repository")
	return answer == "true"
}

// fetchContent gets what a partial clone lacks of a commit or a tree. The gate's own git never goes to the network.
func (c *checkout) fetchContent(ctx context.Context, object string) error {
	// With the filter tree:0, the trees come in one round and their files in the next.
	for range 2 {
		listing, err := c.git(ctx, "rev-list", "--objects", "--no-walk", "--no-object-names", "--missing=print", object)
		var missing []string
		for id := range strings.FieldsSeq(listing) {
			if id, lacked := strings.CutPrefix(id, "?"); lacked {
				missing = append(missing, id)
			}
		}
		if err != nil || missing == nil {
			return err
		}
		if err := c.fetchObjects(ctx, []string{"--filter=blob:none"}, missing...); err != nil {
			return err
		}
	}
	return nil
}

// leadsTo reports whether a commit is in the recent history of a branch's tip, which it fetches as far as needed.
func (c *checkout) leadsTo(ctx context.Context, tip, commit string) (bool, error) {
	if err := c.fetch(ctx, tip); err != nil {
		return false, err
	}
	for _, more := range []string{"8", "64", "512"} {
		if c.contains(ctx, tip, commit) || !c.isShallow(ctx) {
			break
		}
		if err := c.fetchObjects(ctx, []string{"--deepen=" + more}, tip); err != nil {
			return false, err
		}
	}
	return c.contains(ctx, tip, commit), nil
}

// complete checks out the policy and the proofs of a directory, if a sparse checkout left them out.
func (c *checkout) complete(ctx context.Context, dir string) error {
	own, _ := filepath.Abs(filepath.Join(dir, path.Dir(finding.PolicyFile)))
	name, _ := filepath.Rel(c.Top, own)
	listing, _ := c.git(ctx, "ls-files", "-z", "-t", "--", ":(literal)"+name) // The gate reports an index that it cannot read.
	var absent []string
	for _, record := range git.Records(listing) {
		if name, skipped := strings.CutPrefix(record, "S "); skipped {
			absent = append(absent, ":(literal)"+name)
		}
	}
	if absent == nil {
		return nil
	}
	if err := c.fetchContent(ctx, "HEAD:"+filepath.ToSlash(name)); err != nil {
		return err
	}
	_, err := c.git(ctx, append([]string{"checkout", "--quiet", "--ignore-skip-worktree-bits", "--"}, absent...)...)
	return err
}
