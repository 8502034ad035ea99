package gate

import (
	"context"
	"slices"

	"proofgate/internal/attempt"
	"proofgate/internal/finding"
	"proofgate/internal/link"
	"proofgate/internal/place"
	"proofgate/internal/workspace"
)

// newLinker adds what git knows to the inputs.
func newLinker(ctx context.Context, in link.Input, revs revisions, waived func(id string) bool) link.Linker {
	in.Waived, in.ScannedBase = waived, revs.patched
	in.Tracked = func(path string) string {
		if name, inside := revs.inRepository(path); inside && revs.repo.Tracked(name) {
			return name
		} else if revs.base != nil && revs.base.Owns(path) && revs.diff.Changed(path) {
			return path // It was read from the base.
		}
		return ""
	}
	history := func(v *revision, side link.Side) func(string) []workspace.Edition {
		var names []string
		for _, p := range side.Proofs {
			if v.Owns(p.Path) {
				names = append(names, p.Path)
			}
		}
		for _, file := range slices.Concat(side.Findings, in.Head.Findings) {
			if name := in.Tracked(file.Path); v.Owns(name) {
				names = append(names, name)
			}
		}
		return v.History(ctx, names)
	}
	if in.Head.History = history(revs.head, in.Head); revs.base != nil {
		in.Base.History = history(revs.base, in.Base)
	}
	return link.New(in)
}

// sitesOf leaves out a revision on which nothing is known but the targets.
func sitesOf(v *link.Version, revs revisions) map[*workspace.Revision]attempt.Site {
	sites := map[*workspace.Revision]attempt.Site{}
	for i, on := range revs.both() {
		if site := []link.Site{v.OnHead(), v.OnBase()}[i]; site != (link.Site{}) {
			sites[on.Revision] = attempt.Site{Place: site.Place, Gone: site.Gone, Targets: v.TargetsAt(site)}
		}
	}
	return sites
}

// refind looks for a saved report's place in a revision that may have changed since. The report is not trusted.
func refind(saved finding.Place, on *revision) (finding.Place, bool) {
	file := place.NewSources(on.Source).File(saved.File)
	if file == nil {
		return finding.Place{}, false
	}
	if p := file.At(max(saved.Statement.First, saved.Lines.First)); p == saved {
		return p, true
	}
	p, _ := file.Named(saved.Function, saved.Lines.First)
	p.Statement = finding.Span{}
	return p, true
}
