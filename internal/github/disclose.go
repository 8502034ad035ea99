package github

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"proofgate/internal/decode"
	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/git"
	"proofgate/internal/policy"
	"proofgate/internal/report"
	"proofgate/internal/workspace"
)

// LogIsPublic reports whether this process is a step of a job whose log strangers may read.
func LogIsPublic() bool {
	e, _ := readEvent() // An event that cannot be read does not say that the repository is private.
	return e.name != "" && !e.Repository.Private
}

// ForLog gives a report as such a log may show it, and a note if that is not all of it.
func ForLog(full *evidence.Report) (public *evidence.Report, note string) {
	e, _ := readEvent() // Without it, no revision is the default branch, which withholds the most.
	defaultBranch := e.destination(full.Revision).defaultBranch
	// A miss on a patched copy, or on another commit, says nothing of the event's.
	if !e.isAbout(full.Revision) || slices.Contains(full.Inputs.Command, "--patch") {
		defaultBranch = report.Neither
	}
	public = report.Public(full, defaultBranch, findCheckout(".", "").uncommittedText(context.Background(), full))
	return public, withheldNote(public)
}

// uncommittedText joins the files that a sandbox can read and a stranger cannot, such as a cloud login's key.
// Findings and reproducers are left out, since the report is there to quote them.
func (c *checkout) uncommittedText(ctx context.Context, r *evidence.Report) string {
	if c == nil {
		return ""
	}
	quoted := finding.ReportFiles()
	for _, file := range r.Inputs.Files {
		quoted = append(quoted, filepath.Base(file.Path))
	}
	for i := range r.Findings {
		quoted = append(quoted, filepath.Base(r.Findings[i].Proof.Path))
	}
	mounts, others := c.uncommitted(context.WithoutCancel(ctx), r.Inputs)
	text := textNearTheTop(others, quoted)
	for _, dir := range mounts {
		text += textNearTheTop([]string{dir}, nil)
	}
	return text
}

// textNearTheTop joins the files at and beneath some paths, level by level, up to a limit.
func textNearTheTop(pending, except []string) string {
	const mostOfOne, mostOfAll, mostFiles = 1 << 20, 32 << 20, 20_000
	var text strings.Builder
	for i := 0; i < min(len(pending), mostFiles) && text.Len() < mostOfAll; i++ {
		switch info, err := os.Lstat(pending[i]); {
		case err != nil, slices.Contains(except, info.Name()):
		case info.IsDir():
			entries, _ := os.ReadDir(pending[i]) // A sandbox cannot list it either.
			for _, entry := range entries {
				pending = append(pending, filepath.Join(pending[i], entry.Name()))
			}
		case info.Mode().IsRegular():
			data, _ := decode.ReadFile(pending[i], mostOfOne) // A larger file is no key.
			text.WriteString(decode.Text(string(data)) + "\n")
		}
	}
	return text.String()
}

// uncommitted lists the policy's mounts, the ignored paths that it keeps beside installed packages, and untracked files.
func (c *checkout) uncommitted(ctx context.Context, in evidence.Inputs) (mounts, paths []string) {
	// Where the policy, a mount or git fails, so did the run.
	rules, _ := policy.Parse(in.Policy.Path, []byte(in.Policy.Text))
	mounts, _ = workspace.ResolveMounts(rules.Workspace.Mounts, filepath.Join(c.Top, in.PathPrefix))
	listing, _ := c.git(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	names := git.Records(listing)
	for _, pattern := range without(rules.Workspace.Keep, func(pattern string) bool {
		return slices.Contains(policy.Default().Workspace.Keep, pattern)
	}) {
		pattern = "**/" + strings.Trim(path.Clean(pattern), "/")
		listing, _ = c.git(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude", pattern)
		names = append(names, git.Records(listing)...)
	}
	// What a step writes lies near the top, and installed packages further down.
	slices.SortStableFunc(names, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	for _, name := range names {
		paths = append(paths, filepath.Join(c.Top, name))
	}
	return mounts, paths
}

func without[T any](items []T, drop func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), drop)
}
