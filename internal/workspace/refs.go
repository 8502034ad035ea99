package workspace

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"proofgate/internal/git"
)

// checkUnambiguous refuses a name that means two commits. Git would take a tag or a local branch
// called origin/main for the remote's, and one at the head would make every new bug an old one.
func (r *repository) checkUnambiguous(ctx context.Context, ref string) error {
	name := ref[:strings.IndexAny(ref+"~", "~^@:")]
	if name == "" || name == "HEAD" || len(name) >= 40 && strings.Trim(name, "0123456789abcdef") == "" {
		return nil
	}
	meanings := []string{
		"refs/" + name, "refs/tags/" + name, "refs/heads/" + name, "refs/remotes/" + name, "refs/remotes/" + name + "/HEAD",
	}
	output, err := r.Run(ctx, append([]string{"for-each-ref", "--format=%(refname) %(objectname) %(*objectname)"}, meanings...)...)
	var names, commits []string
	for line := range strings.Lines(output) {
		if fields := strings.Fields(line); len(fields) > 1 && slices.Contains(meanings, fields[0]) {
			names, commits = append(names, fields[0]), append(commits, fields[len(fields)-1])
		}
	}
	if len(sortedSet(commits)) > 1 {
		return fmt.Errorf("the name is ambiguous: it may be %s; give the one that is meant", strings.Join(names, " or "))
	}
	return err
}

// ChangedSince lists the files in which HEAD differs from a commit. known is false if that is not at hand.
func (r *Repo) ChangedSince(ctx context.Context, commit string) (names []string, known bool) {
	if r.repo == nil || strings.HasPrefix(commit, "-") {
		return nil, false
	}
	output, err := r.repo.Run(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", "--relative",
		commit+"^{commit}", "HEAD", "--")
	return git.Records(output), err == nil
}
