package gate

import (
	"context"
	"slices"

	"proofgate/internal/attempt"
	"proofgate/internal/finding"
	"proofgate/internal/link"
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
	if in.Head.History, in.Head.Sources = history(revs.head, in.Head), revs.head.sources; revs.base != nil {
		in.Base.History, in.Base.Sources = history(revs.base, in.Base), revs.base.sources
	}
	return link.New(in)
}

// link makes the plan. A proof that may have passed to another finding is run first, to see which code it is about.
func (p *prover) link(ctx context.Context, linker link.Linker) (link.Plan, error) {
	plan := linker.Link()
	var strays []link.Stray
	for _, c := range plan.Cases {
		for _, v := range c.Versions() {
			stray := link.Stray{Path: v.Path, FindingID: v.Item.ID}
			if !v.Unsure() && !v.Inherited() || slices.Contains(strays, stray) {
				continue
			}
			if misses, err := p.missesPlace(ctx, v); err != nil {
				return plan, err
			} else if misses {
				strays = append(strays, stray)
			}
		}
	}
	if strays != nil {
		plan = linker.Without(strays)
	}
	return plan, nil
}

// missesPlace reports whether a proof's attacks miss on the head, and no witness sees it in its function on any revision.
// One that works or is broken stays with its finding, whose severity it then has.
// One that was written for another statement must bring its attack to this one, and give an answer.
func (p *prover) missesPlace(ctx context.Context, v *link.Version) (bool, error) {
	onHead, err := p.proveOn(ctx, v, p.revs.head)
	if err == nil && v.Inherited() {
		answers := onHead.Outcome == finding.NotReproduced || onHead.Outcome == finding.Confirmed
		return !answers || onHead.Reach == nil || !onHead.Reach.Arrived, nil
	}
	if err != nil || onHead.Reach == nil || !goesAround(onHead) {
		return err == nil && onHead.Reach == nil && onHead.Outcome == finding.NotReproduced, err
	}
	if entered := onHead.Reach.LastLine > 0; entered || p.revs.base == nil {
		return !entered, nil
	}
	onBase, err := p.proveOn(ctx, v, p.revs.base)
	return err == nil && (onBase.Reach == nil || !onBase.Reach.Ran && onBase.Reach.LastLine == 0), err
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
	file := on.sources.File(saved.File)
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
