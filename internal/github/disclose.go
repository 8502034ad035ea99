package github

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"proofgate/internal/decode"
	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/git"
	"proofgate/internal/report"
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

// uncommittedText joins the files that the job made and a sandbox can read, such as a cloud login's key.
// Findings and reproducers are left out, since the report is there to quote them.
func (c *checkout) uncommittedText(ctx context.Context, r *evidence.Report) string {
	const mostOfOne, mostOfAll = 1 << 20, 32 << 20
	if c == nil {
		return ""
	}
	quoted := finding.ReportFiles()
	for _, file := range r.Inputs.Files {
		quoted = append(quoted, filepath.Base(file.Path))
	}
	for i := range r.Findings {
		if path := r.Findings[i].Proof.Path; path != "" {
			quoted = append(quoted, filepath.Base(path))
		}
	}
	// Where git fails, so did the run.
	listing, _ := c.git(context.WithoutCancel(ctx), "ls-files", "-z", "--others", "--exclude-standard")
	names := git.Records(listing)
	// What a step writes lies near the top, and installed packages further down.
	slices.SortStableFunc(names, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	var text strings.Builder
	for _, name := range names {
		path := filepath.Join(c.Top, name)
		info, err := os.Lstat(path)
		if err == nil && info.Mode().IsRegular() && text.Len() < mostOfAll && !slices.Contains(quoted, info.Name()) {
			data, _ := decode.ReadFile(path, mostOfOne) // A larger file is no key.
			text.WriteString(decode.Text(string(data)) + "\n")
		}
	}
	return text.String()
}

func without[T any](items []T, drop func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), drop)
}
