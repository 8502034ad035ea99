package proof

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"reflect"
	"slices"

	"proofgate/internal/attempt"
	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/repro"
)

// pair is a proof's trials on the two revisions. base is nil without a base.
type pair struct {
	head, base *trial
	// stoppedEarly says that the base's attacks were given up, since they could no longer be confirmed.
	stoppedEarly bool
	variants     *evidence.Variants
	// fixFailed says that the base has the bug, the head stops its attacks, and a variant gets through.
	fixFailed bool
}

func (e *Engine) runPair(ctx context.Context, c Case, version *Version) pair {
	return e.against(ctx, c, e.settleOn(ctx, c, version, e.Head), cmp.Or(version.OnBase, version))
}

// press tries harder before a proof is called refuted or fixed.
func (e *Engine) press(ctx context.Context, c Case, p pair) pair {
	return e.vary(ctx, c, e.outwait(ctx, c, p))
}

// against has a version answer for the base.
func (e *Engine) against(ctx context.Context, c Case, head *trial, version *Version) pair {
	if e.Base == nil {
		return pair{head: head}
	}
	base := e.newTrial(c, version, e.Base)
	if head.outcome() == finding.NotReproduced && !base.hitsAtAll(ctx) && base.missesLike(&head.record) {
		return pair{head: head, base: base, stoppedEarly: true}
	}
	base = e.acrossLogin(ctx, c, base.settle(ctx))
	head.base = base.facts(sameScript(head.version, version))
	head.matchFlakiness(ctx, base)
	base.matchFlakiness(ctx, head)
	p := pair{head: head, base: base}
	if p.losesInput(ctx) {
		head.objection = &finding.Reason{Code: finding.CodeNotEntered, Text: "the attacks missed, but no input arrives at " +
			head.place.String() + " any more, and every input gets the same answer: send it the way that the code now reads it"}
	}
	return p
}

// losesInput reports whether the code no longer reads its input where the proof sends it, as when a field is renamed.
// A fix that keeps the input from the place still answers the benign one as before, or by what it was given.
func (p pair) losesInput(ctx context.Context) bool {
	arrived := func(run attempt.Result) bool { return run.Reach.Arrived }
	if p.head.outcome() != finding.NotReproduced || !p.head.benignServed() || !p.base.benignServed() ||
		!arrived(p.base.benign.runs[0]) || !p.head.benign.runs[0].Reach.Ran || p.head.anyRun(arrived) || p.head.public != nil {
		return false
	}
	return !p.head.heedsInput(ctx) && (!p.head.base.sameScript || outputDifference(ctx, p) != "")
}

// missesLike reports whether the few runs that were made ended as the other revision's did, so that the code ran here too.
func (r *record) missesLike(other *record) bool {
	return r.lacksTarget() || !slices.ContainsFunc(r.attacks, func(attack attackRecord) bool {
		i := other.counterpart(attack)
		return i >= 0 && slices.ContainsFunc(attack.runs, func(run attempt.Result) bool {
			theirs := other.attacks[i].runs[0]
			here, there := run.Reach, theirs.Reach
			return !run.Miss() || run.Exit != theirs.Exit || run.LastError != theirs.LastError ||
				here.FunctionRan != there.FunctionRan || here.Ran != there.Ran || here.Arrived != there.Arrived
		})
	})
}

// sameScript reports whether two versions do the same with an input, and have the same ordinary one.
// What they expect of its output is left out, so that a change cannot have a stub verified by editing that.
func sameScript(a, b *Version) bool {
	if a.Subject == nil || b.Subject == nil {
		return false
	}
	benign := func(v *Version) repro.Input { return cmp.Or(v.Subject.Reproducer.Benign, &repro.Benign{}).Input }
	return sendsAlike(a.Subject, b.Subject) && reflect.DeepEqual(benign(a), benign(b))
}

// matchFlakiness makes more attempts where the other revision shows that a few misses mean little.
func (t *trial) matchFlakiness(ctx context.Context, other *trial) {
	lowestRate := math.Inf(1)
	for _, attack := range other.attacks {
		if i := t.counterpart(attack); i >= 0 && attack.flaky() && t.attacks[i].allMissed() {
			t.attacks[i].clean = flakyAttempts
			lowestRate = min(lowestRate, float64(attack.hits())/float64(len(attack.runs)))
		}
	}
	if !math.IsInf(lowestRate, 1) && t.settle(ctx).outcome() == finding.NotReproduced {
		t.confidence = 1 - math.Pow(1-lowestRate, flakyAttempts)
	}
}

func (e *Engine) result(ctx context.Context, p pair) *Result {
	result := &Result{Proof: p.head.evidence(e.Environment), Versions: []*Version{p.head.version}}
	if result.Proof.Variants = p.variants; p.variants != nil && p.variants.Hit != "" {
		stops := fmt.Sprintf("stops %q and not %q", p.variants.Stopped, p.variants.Hit)
		if p.variants.InPlaceOf != "" {
			stops += fmt.Sprintf(" in place of the requests' %q", p.variants.InPlaceOf)
		}
		if p.fixFailed {
			stops = "the fix " + stops
			result.Warnings = append(result.Warnings, stops)
		} else {
			stops = "the code " + stops
		}
		lead(result.Proof, finding.CodeVariantHit, stops+": "+result.Proof.Reasons[0])
	}
	if p.base == nil {
		return result
	}
	c := comparison{change: finding.Absent}
	if p.fixFailed {
		c = comparison{change: finding.Preexisting, reason: "the change stops the known attacks, and leaves the bug"}
	} else if !p.stoppedEarly {
		c = compare(&p.head.record, &p.base.record, e.doubt(p.base))
	}
	if p.base.outcome().Undecided() && c.change == finding.Unknown && !e.Base.SharesDependencies() && !e.Head.SharesDependencies() {
		c.reason += "; if it lacks a dependency, install that in the --base-dir"
	}
	result.Change, result.ChangeReason, result.Unsettled = c.change, c.reason, c.unsettled
	if !p.stoppedEarly {
		result.BaseProof, result.Versions = p.base.evidence(e.Environment), append(result.Versions, p.base.version)
	}
	if len(e.altered(p.base)) > 0 {
		degrade(result.Proof, evidence.DependenciesDiffer)
	}
	if c.change == finding.Fixed {
		e.verifyFix(ctx, p, result)
	} else if result.Proof.Outcome == finding.NotReproduced {
		result.ChangeReason = cmp.Or(e.whyNoFixShown(p.base), c.reason)
	}
	return result
}
