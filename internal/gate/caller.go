package gate

import (
	"cmp"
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

// origin is a revision on which a proof's attack worked, and the change from there to the head.
type origin struct {
	worked *evidence.Proof
	since  place.Change
	// past is nil where it is the base, and site is the finding's there.
	past *revision
	site attempt.Site
}

// inACaller proves a case again if each of its versions goes around the place. So the base's version must still run:
// an edited script cannot choose the way that it takes.
func (p *prover) inACaller(ctx context.Context, linked *link.Case, c proof.Case, first caseResult) caseResult {
	results := first.all()
	if slices.ContainsFunc(results, func(r *proof.Result) bool { return !goesAround(r.Proof) }) {
		return first
	}
	v, standing := linked.Versions()[len(results)-1], results[len(results)-1]
	from := origin{worked: standing.BaseProof, since: p.revs.change}
	passedBy := v.OnHead().Place
	if from.worked == nil || from.worked.Outcome != finding.Confirmed {
		if p.revs.base != nil && passedBy.HasFunction() && p.revs.change.Reverse().Follow(passedBy).Changed {
			return first // The change may put the bug back, for its other callers.
		}
		from = p.whenItWorked(ctx, v)
	}
	for _, caller := range from.callers(standing.Proof.Reach != nil && standing.Proof.Reach.LastLine > 0) {
		if gainsACaller(from.since, passedBy) {
			break
		}
		again, counts := p.proveAt(ctx, c, from, caller)
		if passedBy = caller; !counts {
			continue
		}
		if again.ofHead != nil {
			again.ofHead.Warnings = append(again.ofHead.Warnings, heldTo(c.Head.Path, *from.worked.Place, caller))
		}
		return again
	}
	return first
}

func heldTo(path string, flagged, caller finding.Place) string {
	lines := fmt.Sprintf("file: %q", cmp.Or(caller.File, "the file that now does the work"))
	if caller.Function != "" {
		lines += fmt.Sprintf(", function: %q", caller.Function)
	}
	return fmt.Sprintf("%s no longer comes to %s, so it was held to %s. A shallow clone cannot work that out once this is "+
		"merged, so give its finding %s, and no line", path, flagged, cmp.Or(caller.String(), "the whole repository"), lines)
}

// proveAt holds a case to a caller. That counts if an attack works there, or if the feature is seen to have survived
// since the origin: a stub or a login in front of the bug goes around it too.
func (p *prover) proveAt(ctx context.Context, c proof.Case, from origin, caller finding.Place) (caseResult, bool) {
	sites := map[*workspace.Revision]attempt.Site{p.revs.head.Revision: siteAt(place.Followed{Place: caller})}
	if from.past != nil {
		if sites[from.past.Revision] = from.site; p.revs.base != nil {
			sites[p.revs.base.Revision] = siteAt(p.revs.change.Reverse().Follow(caller))
		}
	}
	c.Head, c.Base = placedAt(c.Head, sites), placedAt(c.Base, sites)
	prove := func(engine *proof.Engine) (result caseResult, counts bool) {
		result.ofHead, result.ofBase = engine.Prove(ctx, c)
		return result, !slices.ContainsFunc(result.all(), func(r *proof.Result) bool { return r.Hollow || r.Proof.Outcome.Undecided() })
	}
	engine, err := p.engine(ctx, []proof.Case{c})
	if err != nil {
		return caseResult{}, false
	}
	if from.past != nil {
		earlier := &proof.Engine{Runner: engine.Runner, Options: engine.Options, Head: engine.Head, Base: from.past.Revision}
		earlier.Options.Variants = false
		if earlier.Diff, err = workspace.Compare(ctx, earlier.Base, earlier.Head); err != nil {
			return caseResult{}, false
		} else if _, counts := prove(earlier); !counts {
			return caseResult{}, false
		}
	}
	return prove(engine)
}

// gainsACaller reports whether a change calls a function from somewhere new, as it does when it only moves the call.
func gainsACaller(change place.Change, flagged finding.Place) bool {
	short := func(name string) string { return name[strings.LastIndex(name, ".")+1:] }
	calls := func(in *place.Sources, caller finding.Place) bool {
		isFlagged := func(name string) bool { return short(name) == short(flagged.Function) }
		return caller.HasFunction() && slices.ContainsFunc(in.File(caller.File).Callees(caller.Lines), isFlagged)
	}
	return flagged.HasFunction() && slices.ContainsFunc(change.Paths, func(name string) bool {
		if place.IsTest(name) || place.LanguageOf(name) != place.LanguageOf(flagged.File) || change.To.File(name) == nil {
			return false
		}
		return slices.ContainsFunc(change.To.File(name).Functions(), func(caller finding.Place) bool {
			return calls(change.To, caller) && !calls(change.From, change.Reverse().Follow(caller).Place)
		})
	})
}

// whenItWorked serves once the fix is merged. It tries the commit that wrote a proof, and the one before.
func (p *prover) whenItWorked(ctx context.Context, v *link.Version) origin {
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
		from := origin{past: then, site: attempt.Site{Targets: v.Targets}}
		from.since = place.Change{From: then.sources, To: p.revs.head.sources, Paths: slices.Concat(past.Differs(), p.revs.change.Paths)}
		if now := v.OnHead().Place; now.File != "" {
			from.site = siteAt(from.since.Reverse().Follow(now))
		}
		version, _ := runnable(v, p.revs)
		c := proof.Case{FindingID: v.Item.ID, Head: placedAt(version, map[*workspace.Revision]attempt.Site{then.Revision: from.site})}
		if engine, err := p.engine(ctx, []proof.Case{c}); err == nil && !from.site.Gone {
			if from.worked = engine.ProveOn(ctx, c, then.Revision); from.worked.Outcome == finding.Confirmed {
				return from
			}
		}
	}
	return origin{}
}

// callers are the functions that a confirmed attack passed through on its way to the place, nearest first, as the
// head has them. withOwn takes in the place's own, whose statement a fix may have switched off.
func (o origin) callers(withOwn bool) (all []finding.Place) {
	worked, since := o.worked, o.since
	if worked == nil || worked.Outcome != finding.Confirmed || worked.Place == nil {
		return nil
	}
	flagged := *worked.Place
	for _, frame := range cmp.Or(worked.Witness, &evidence.Witness{}).Stack {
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
	if all == nil && since.To.File(flagged.File) == nil {
		return []finding.Place{{}} // With no stack to go by, the whole repository is the place.
	}
	return all[:min(len(all), maxCallers)]
}

func siteAt(followed place.Followed) attempt.Site {
	site := attempt.Site{Place: followed.Place, Gone: followed.Gone, Targets: []string{}}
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
