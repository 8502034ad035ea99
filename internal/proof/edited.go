package proof

import (
	"context"
	"slices"
	"strings"

	"proofgate/internal/attempt"
	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/repro"
	"proofgate/internal/workspace"
)

// proveEdited runs both versions, so that an edit cannot get a bug through.
func (e *Engine) proveEdited(ctx context.Context, c Case) (ofHead, ofBase *Result) {
	edited := withAttacksOf(c.Head, c.Base)
	old := e.runPair(ctx, c, c.Base)
	if !takesVariantsAlike(c.Base, edited) {
		old = e.press(ctx, c, old)
	}
	onHead := e.settleOn(ctx, c, edited, e.Head)
	ofBase = e.result(ctx, old)
	answersForBase := edited
	if old.head.outcome().Undecided() {
		why := e.whyNotSuperseded(ctx, old, onHead)
		ofBase.Superseded = why == ""
		if why != "" {
			lead(ofBase.Proof, finding.CodeProofEdited,
				"the base's version of this proof is undecided on the head, and the edited one cannot answer for it: "+why)
		} else if !old.base.outcome().Undecided() {
			answersForBase = withAttacksOf(c.Base, edited)
		}
	}
	ofHead = e.result(ctx, e.press(ctx, c, e.against(ctx, c, onHead, answersForBase)))
	if ofHead.Proof.Outcome.Undecided() && edited != c.Head && ofHead.Proof.Decisive >= len(c.Head.Subject.Reproducer.Attacks) {
		lead(ofHead.Proof, finding.CodeAttackInherited,
			"an attack that only the base's version of this proof has gave no answer: "+ofHead.Proof.Reasons[0])
	}
	ofHead.Warnings = append(ofHead.Warnings, "the change edits the proof "+c.Head.Path+", so the base's version ran too: review the edit")
	return ofHead, ofBase
}

// takesVariantsAlike reports whether the variants of an edited proof stand for those of the base's version.
func takesVariantsAlike(base, edited *Version) bool {
	if edited.Unusable != nil || !sameScript(base, edited) {
		return false
	}
	return sameOracle(base.Subject.Reproducer, edited.Subject.Reproducer) && slices.Equal(base.Subject.Classes, edited.Subject.Classes)
}

// whyNotSuperseded is "" if the edit is a repair or a refactoring.
func (e *Engine) whyNotSuperseded(ctx context.Context, old pair, edited *trial) string {
	if old.head.hostFailed() || old.base.hostFailed() {
		return "the sandbox failed, so run it again"
	}
	if !old.base.outcome().Undecided() {
		return whyNoRefactoring(ctx, old, edited)
	}
	doubt := e.whyChangeMayHaveBroken(old.base)
	if doubt == "" {
		return ""
	}
	if why := whyNoRefactoring(ctx, old, edited); why != "" {
		return why + "; and it is no repair, since " + doubt
	}
	return ""
}

// whyChangeMayHaveBroken is "" if a proof that is undecided on the base was so before the change.
func (e *Engine) whyChangeMayHaveBroken(base *trial) string {
	verdicts, _ := base.judge()
	if base.version.Unusable != nil || slices.ContainsFunc(verdicts, func(v verdict) bool {
		return v.Code == finding.CodeInvalid || v.Code == finding.CodeUnarmed || v.Code == finding.CodeOwnEffect
	}) {
		return ""
	}
	var use workspace.Use
	if base.version.Subject != nil {
		use.Targets = base.version.Subject.TargetsOn(e.Base)
	}
	differing := e.Diff.Altered(use)
	if len(differing) == 0 {
		return ""
	}
	return "the base ran with the head's installed dependencies, and the change to " + strings.Join(differing, ", ") +
		" may be what broke it there: give the base its own with --base-dir, or change the proof and the dependencies separately"
}

// withAttacksOf adds another version's attacks, but for those that the scan blocked or that could never have set the oracle off.
func withAttacksOf(version, other *Version) *Version {
	if version.Unusable != nil || other.Subject == nil || other.blocked() || !version.Subject.Reproducer.TakesInput() {
		return version
	}
	own, theirs := version.Subject.Reproducer, other.Subject.Reproducer
	extra := slices.DeleteFunc(slices.Clone(theirs.Attacks), func(attack repro.Input) bool {
		return !attempt.Armed(theirs, attack) || own.Oracle.Type != theirs.Oracle.Type && !attempt.Armed(own, attack)
	})
	joined := own.WithAttacks(extra)
	if len(joined.Attacks) == len(own.Attacks) {
		return version
	}
	return version.with(joined)
}

// proveRemoved runs the base's version one last time.
func (e *Engine) proveRemoved(ctx context.Context, c Case) *Result {
	p := e.press(ctx, c, e.runPair(ctx, c, c.Base))
	result := e.result(ctx, p)
	if result.Proof.Outcome.Fires() {
		result.Warnings = append(result.Warnings, "the change removes the proof "+c.Base.Path+", whose attack still works")
		return result
	}
	why := e.whyRetired(c, p)
	if why == "" {
		result.Proof.Outcome, result.Proof.Completeness = finding.Inconclusive, evidence.Incomplete
		removed := "the change removes this proof, which worked on the base and is undecided on the head"
		if doubt := e.whyChangeMayHaveBroken(p.base); doubt != "" && p.base.outcome().Undecided() {
			removed = "the change removes this proof, which is undecided on both revisions, but " + doubt
		} else if len(result.Proof.Targets) == 0 {
			removed += "; it has no known target, so if its code is gone, name that under targets in an earlier change"
		}
		lead(result.Proof, finding.CodeProofRemoved, removed)
		return result
	}
	result.Retired = true
	retired := "the change removes the proof " + c.Base.Path + ", which is retired: " + why
	lead(result.Proof, finding.CodeProofRetired, retired)
	result.Warnings = append(result.Warnings, retired)
	return result
}

// proveLater does not blame a branch for a proof that cannot run on the commit at which it left its base either.
func (e *Engine) proveLater(ctx context.Context, c Case) *Result {
	p := e.press(ctx, c, e.runPair(ctx, c, c.Head))
	result := e.result(ctx, p)
	if result.Retired = p.head.outcome().Undecided() && !p.head.hostFailed() && e.wasUndecided(p.base); result.Retired {
		result.Warnings = append(result.Warnings, "the base's newer proof "+c.Head.Path+
			" gives no answer on this branch, nor where it started: merge or rebase to be checked by it")
	}
	return result
}

// wasUndecided reports whether a proof gave no answer on the base, and neither the host nor the change is the cause.
func (e *Engine) wasUndecided(base *trial) bool {
	return base.outcome().Undecided() && !base.hostFailed() && e.whyChangeMayHaveBroken(base) == ""
}

func (e *Engine) whyRetired(c Case, p pair) string {
	switch {
	case p.head.outcome() == finding.NotReproduced:
		return "it is not reproduced"
	case c.Waived:
		return "the base's policy waives it"
	case e.wasUndecided(p.base):
		return "it was undecided on the base"
	case c.Base.Subject != nil && e.isGone(c.Base.Subject):
		return "its code was deleted"
	}
	return ""
}

func (e *Engine) isGone(subject *attempt.Subject) bool {
	if site, placed := subject.Sites[e.Head]; placed {
		return site.Gone
	}
	targets := subject.Targets
	return len(targets) > 0 && !slices.ContainsFunc(targets, func(name string) bool {
		_, exists := e.Head.Locate(name)
		_, renamed := e.Diff.RenamedTo(name)
		return exists || renamed
	})
}
