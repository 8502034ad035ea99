package gate

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"proofgate/internal/attempt"
	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/link"
	"proofgate/internal/place"
	"proofgate/internal/proof"
	"proofgate/internal/workspace"
)

// A fix may stop calling the flagged function, or delete its file. No input can then run the place, so the proof is
// held to the nearest caller that its attack was seen to pass through while it still worked.

// maxCallers is how far up the stack a caller that still runs is looked for.
const maxCallers = 4

// goesAround reports whether a proof is undecided for not coming to its place.
func goesAround(p *evidence.Proof) bool {
	has := func(code finding.Code) bool { return slices.Contains(p.ReasonCodes, string(code)) }
	// Requests count as served only if they run the place.
	unreached := has(finding.CodeTargetMissing) || has(finding.CodeNotExercised) || p.Reach != nil && has(finding.CodeBenignNotServed)
	return p.Outcome.Undecided() && unreached && (p.Reach == nil || !p.Reach.Ran)
}

// inACaller proves a case again if each of its versions goes around the place. So the base's version must still run:
// an edited script cannot choose the way that it takes.
func (p *prover) inACaller(ctx context.Context, linked *link.Case, c proof.Case, first caseResult) caseResult {
	results := first.all()
	if slices.ContainsFunc(results, func(r *proof.Result) bool { return !goesAround(r.Proof) }) {
		return first
	}
	v, standing := linked.Versions()[len(results)-1], results[len(results)-1]
	if p.gainsACaller(v.OnHead().Place) {
		return first
	}
	worked, since := standing.BaseProof, p.revs.change
	if worked == nil || goesAround(worked) {
		worked, since = p.whenItWorked(ctx, v, c)
	}
	inFunction := standing.Proof.Reach != nil && standing.Proof.Reach.LastLine > 0
	for _, caller := range callers(worked, since, inFunction) {
		sites := map[*workspace.Revision]attempt.Site{p.revs.head.Revision: siteAt(place.Followed{Place: caller})}
		if p.revs.base != nil && worked != standing.BaseProof {
			sites[p.revs.base.Revision] = siteAt(p.revs.change.Reverse().Follow(caller))
		}
		c.Head, c.Base = placedAt(c.Head, sites), placedAt(c.Base, sites)
		engine, err := p.engine(ctx, []proof.Case{c})
		if err != nil {
			break
		}
		var again caseResult
		again.ofHead, again.ofBase = engine.Prove(ctx, c)
		if slices.ContainsFunc(again.all(), func(r *proof.Result) bool { return goesAround(r.Proof) }) {
			continue
		} else if slices.ContainsFunc(again.all(), func(r *proof.Result) bool { return r.Hollow || r.Proof.Outcome.Undecided() }) {
			break
		}
		if again.ofHead != nil {
			again.ofHead.Warnings = append(again.ofHead.Warnings, fmt.Sprintf(
				"%s no longer comes to %s, so it was held to %s. Write that into its finding, which a shallow clone needs: "+
					"file: %q, function: %q, and no line", c.Head.Path, worked.Place, caller, caller.File, caller.Function))
		}
		return again
	}
	return first
}

// gainsACaller reports whether the change calls a function from somewhere new, as it does when it only moves the call.
func (p *prover) gainsACaller(flagged finding.Place) bool {
	short := func(name string) string { return name[strings.LastIndex(name, ".")+1:] }
	calls := func(in *place.Sources, caller finding.Place) bool {
		isFlagged := func(name string) bool { return short(name) == short(flagged.Function) }
		return caller.HasFunction() && slices.ContainsFunc(in.File(caller.File).Callees(caller.Lines), isFlagged)
	}
	change := p.revs.change
	return flagged.HasFunction() && slices.ContainsFunc(change.Paths, func(name string) bool {
		return !place.IsTest(name) && slices.ContainsFunc(change.Touched(name), func(caller finding.Place) bool {
			return calls(change.To, caller) && !calls(change.From, change.Reverse().Follow(caller).Place)
		})
	})
}

// whenItWorked serves once the fix is merged. It proves a version on the commit that wrote it or the one before,
// and gives the change from there to the head.
func (p *prover) whenItWorked(ctx context.Context, v *link.Version, c proof.Case) (*evidence.Proof, place.Change) {
	for _, past := range v.Pasts() {
		then, err := p.pasts.Get(past.Commit, func() (*revision, error) {
			commit, err := p.revs.repo.Commit(ctx, past.Commit, p.revs.head.Revision)
			if err != nil {
				return nil, err
			}
			return newRevision(commit, commit.FS()), commit.Configure(p.rules.Workspace)
		})
		if err != nil {
			continue
		}
		since := place.Change{From: then.sources, To: p.revs.head.sources, Paths: slices.Concat(past.Differs(), p.revs.change.Paths)}
		site := attempt.Site{Targets: v.Targets}
		if now := v.OnHead().Place; now.File != "" {
			site = siteAt(since.Reverse().Follow(now))
		}
		version, _ := runnable(v, p.revs)
		c.Head, c.Base = placedAt(version, map[*workspace.Revision]attempt.Site{then.Revision: site}), nil
		if engine, err := p.engine(ctx, []proof.Case{c}); err == nil && !site.Gone {
			if worked := engine.ProveOn(ctx, c, then.Revision); worked.Outcome == finding.Confirmed {
				return worked, since
			}
		}
	}
	return nil, place.Change{}
}

// callers are the functions that a confirmed attack passed through on its way to the place, nearest first, as the
// head has them. withOwn takes in the place's own, whose statement a fix may have switched off.
func callers(worked *evidence.Proof, since place.Change, withOwn bool) (all []finding.Place) {
	if worked == nil || worked.Outcome != finding.Confirmed || worked.Witness == nil || worked.Place == nil {
		return nil
	}
	flagged := *worked.Place
	for _, frame := range worked.Witness.Stack {
		if frame.Owner != finding.OwnerRepository {
			continue
		}
		if frame.File == flagged.File && (!flagged.HasFunction() || flagged.Lines.Holds(frame.Line)) {
			if all = nil; !withOwn {
				continue
			}
		}
		now := since.Follow(since.From.At(frame.File, frame.Line))
		if now.Place.Statement = (finding.Span{}); !now.Gone && !slices.Contains(all, now.Place) {
			all = append(all, now.Place)
		}
	}
	return all[:min(len(all), maxCallers)]
}

func siteAt(followed place.Followed) attempt.Site {
	site := attempt.Site{Place: followed.Place, Gone: followed.Gone}
	if followed.Place.File != "" {
		site.Targets = []string{followed.Place.File}
	}
	return site
}

// placedAt is a version, which may be nil, with other sites on some revisions.
func placedAt(version *proof.Version, sites map[*workspace.Revision]attempt.Site) *proof.Version {
	if version == nil || version.Subject == nil {
		return version
	}
	placed, s := *version, version.Subject
	placed.Subject = &attempt.Subject{
		Reproducer: s.Reproducer, Targets: s.Targets, Pins: s.Pins, Classes: s.Classes, Sites: maps.Clone(s.Sites),
	}
	maps.Copy(placed.Subject.Sites, sites)
	return &placed
}
