package gate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/ingest"
)

// accountFor says what each findings file held, and what its scan left out. isChanged is nil without a base.
// A gap in changed code, or any gap without a base, leaves the gate undecided.
func accountFor(files []ingest.File, isChanged func(name string) bool) (account []evidence.FindingsFile, said remarks) {
	for _, file := range files {
		account = append(account, evidence.FindingsFile{
			Path: file.Path, Format: file.Format, Active: len(file.Findings), Suppressed: len(file.Suppressed),
			Passed: file.Passed, Absent: file.Absent, Incomplete: len(file.Gaps) > 0,
		})
		var open, old, unplaced []string
		for _, gap := range file.Gaps {
			text := gap.Text
			if !strings.Contains(text, gap.File) {
				text += " (" + gap.File + ")"
			}
			if isChanged == nil || gap.File == "" || isChanged(gap.File) {
				open = append(open, text)
			} else {
				old = append(old, text)
			}
		}
		for _, f := range file.Findings {
			if f.Unplaced {
				unplaced = append(unplaced, f.File)
			}
		}
		if open != nil {
			said.undecided("%s is of a scan that is incomplete: %s. Mend that, or have the scanner leave out what it cannot "+
				"read, and run it again; no waiver lifts this", file.Path, firstFew(open))
		}
		if old != nil {
			said.skipped("%s has gaps in code that the change leaves alone: %s.", file.Path, firstFew(old))
		}
		if file.Remarks != nil {
			said.skipped("%s has warnings: %s.", file.Path, firstFew(file.Remarks))
		}
		if unplaced != nil && isChanged != nil {
			said.skipped("%s has paths that mean no one file here, so their findings count as new: %s.", file.Path, firstFew(unplaced))
		}
		if n := len(file.Suppressed); n > 0 {
			said.skipped("%s has %d suppressed result(s), which are not among the findings.", file.Path, n)
		}
	}
	return account, said
}

// firstFew lists the first of some texts, without repeats, and counts the others.
func firstFew(texts []string) string {
	const listed = 3
	seen := map[string]bool{}
	texts = slices.DeleteFunc(slices.Clone(texts), func(text string) bool {
		defer func() { seen[text] = true }()
		return seen[text]
	})
	if more := len(texts) - listed; more > 0 {
		texts = append(texts[:listed], fmt.Sprintf("and %d more", more))
	}
	return strings.Join(texts, "; ")
}

// isChanged is nil without a base. It knows the other projects of the work tree too.
func (r revisions) isChanged() func(name string) bool {
	if r.base == nil {
		return nil
	}
	return func(name string) bool {
		return r.diff.Changed(name) || strings.HasPrefix(name, "../") && slices.Contains(r.diff.TrackedFiles(), name)
	}
}

// withStaleness makes a gap of each file that has changed since the commit that a scan says it is of.
func (r revisions) withStaleness(ctx context.Context, file ingest.File) ingest.File {
	own, _ := r.inRepository(file.Path)
	for _, commits := range file.Commits {
		if slices.ContainsFunc(commits, func(id string) bool { return strings.HasPrefix(r.commit, id) }) {
			continue
		}
		text := "it is of another commit, " + commits[0]
		if r.commit == "" {
			file.Remarks = append(file.Remarks, "it is of commit "+commits[0]+", which cannot be checked without git")
			continue
		}
		changed, known := r.repo.ChangedSince(ctx, commits[0])
		if !known {
			file.Gaps = append(file.Gaps, ingest.Gap{Text: text})
		}
		for _, name := range changed {
			// A report that is committed is always of an earlier commit, and so may be older than its proofs.
			if name != own && !strings.HasPrefix(name, finding.ProjectDir+"/") {
				file.Gaps = append(file.Gaps, ingest.Gap{Text: text + ", and did not see " + name + " as it is now", File: name})
			}
		}
	}
	return file
}
