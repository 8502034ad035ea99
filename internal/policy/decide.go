package policy

import (
	"fmt"
	"slices"
	"time"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
)

// Facts is everything that a decision rests on.
type Facts struct {
	Findings []evidence.Assessment
	// Objections come from outside the proofs: scanners' failures, the scan and the audit.
	Objections []Objection
	Warnings   []evidence.Warning
	// PolicyOnly says that the change touches the policy file and no other.
	PolicyOnly bool
	Today      time.Time
}

// Objection is a violation before waivers.
type Objection struct {
	Rule evidence.Rule
	// ID is what a waiver would name.
	ID      string
	Message string
	// Firm marks one that no waiver lifts, and Introduced one that only a waiver saying so does.
	Firm, Introduced bool
}

// Decide applies the policy to the facts.
func (p Policy) Decide(facts Facts) evidence.Decision {
	d := evidence.Decision{Violations: []evidence.Violation{}, Warnings: slices.Clone(facts.Warnings)}
	var objections []Objection
	unproven := false
	for i := range facts.Findings {
		a := &facts.Findings[i]
		raised, warnings := p.judge(a)
		objections, d.Warnings = append(objections, raised...), append(d.Warnings, warnings...)
		unproven = unproven || p.isUnproven(a)
	}
	if unproven && p.OnUnproven == Warn {
		message := fmt.Sprintf("there are findings at or above %s that have no reproducer: they were not checked", p.FailOn)
		d.Warnings = append(d.Warnings, evidence.Warning{Message: message})
	}
	waivers := newWaiverBook(p.Waivers, facts.Today)
	for _, objection := range append(objections, facts.Objections...) {
		switch {
		case waivers.lift(objection):
		case facts.PolicyOnly:
			d.Warnings = append(d.Warnings, evidence.Warning{
				FindingID: objection.ID, Message: "would block any change but one to the policy alone: " + objection.Message,
			})
		default:
			d.Violations = append(d.Violations, evidence.Violation{
				Rule: objection.Rule, FindingID: objection.ID, Message: objection.Message, Waiver: waivers.template(objection),
			})
		}
	}
	d.Waivers, d.Warnings = waivers.uses, append(d.Warnings, waivers.warnings()...)
	d.Result = evidence.ResultOf(d.Violations)
	return d
}

// Forced reports whether a finding is in a class that must be proved or refuted.
func (p Policy) Forced(f finding.Finding) bool {
	return slices.ContainsFunc(f.Classes, func(class string) bool { return slices.Contains(p.ForcedClasses, class) })
}

// Matters reports whether a finding can block.
func (p Policy) Matters(a *evidence.Assessment) bool {
	return a.AlwaysMatters || p.Forced(a.Finding) || a.OriginalSeverity.AtLeast(p.FailOn)
}

// Severity is a finding's after criticalRequires. What matters is judged before it.
func (p Policy) Severity(a *evidence.Assessment) finding.Severity {
	reached := func(state finding.State) bool { return a.State.Rank() >= state.Rank() }
	if a.OriginalSeverity == finding.Critical && len(p.CriticalRequires) > 0 && !slices.ContainsFunc(p.CriticalRequires, reached) {
		return finding.High
	}
	return a.OriginalSeverity
}

// onlyWarns picks a search's hit that cannot block. Nor may it lift what the finding would break without it.
func (p Policy) onlyWarns(a *evidence.Assessment) bool {
	return a.Proof.Origin == evidence.OriginSearch && a.Search != nil && !slices.Contains(p.Search.BlockOn, a.Search.Entry)
}

func (p Policy) isUnproven(a *evidence.Assessment) bool {
	hasNone := a.Proof.Outcome == finding.NotRun || a.OnlyBlocks || p.onlyWarns(a) || a.Reported && a.Retired && a.Proof.Outcome.Undecided()
	return hasNone && !a.Untouched && a.OriginalSeverity.AtLeast(p.FailOn)
}

func (p Policy) judge(a *evidence.Assessment) (objections []Objection, warnings []evidence.Warning) {
	outcome := a.Proof.Outcome
	introduced := outcome.Fires() && (a.Change == finding.Introduced || a.Change == finding.Unknown)
	// A waiver that is left over from a fixed bug must not cover a change that blinds its proof.
	introduced = introduced || outcome.Undecided() && a.BaseProof != nil && a.BaseProof.Outcome == finding.NotReproduced
	raise := func(action Action, rule evidence.Rule, message string) {
		if action == Fail {
			objections = append(objections, Objection{Rule: rule, ID: a.ID, Message: message, Introduced: introduced})
		} else {
			warnings = append(warnings, evidence.Warning{FindingID: a.ID, Message: message})
		}
	}
	whenItMatters := func(action Action) Action {
		if p.Matters(a) {
			return action
		}
		return Warn
	}
	if a.Search != nil && a.Search.Unfinished && !a.Untouched {
		raise(whenItMatters(p.OnInconclusive), evidence.RuleInconclusive, "its search did not end: "+a.Search.Reason)
	}
	switch {
	case p.onlyWarns(a):
		raise(Warn, evidence.RuleReproduced, fmt.Sprintf("the search has a hit, and search.blockOn lacks its entry, %s", a.Search.Entry))
	case outcome.Fires() && !p.Matters(a):
		raise(Warn, evidence.RuleReproduced, fmt.Sprintf("it is reproduced, and its severity, %s, is below failOn", a.OriginalSeverity))
	case outcome.Fires() && a.Change == finding.Preexisting:
		raise(p.OnPreexisting, evidence.RuleReproduced, "it is reproduced, on the base as well")
		if a.Unsettled != "" {
			raise(p.OnInconclusive, evidence.RuleInconclusive,
				"beside the old bug, an attack that could show a new one gave no answer: "+a.Unsettled)
		}
	case outcome.Fires():
		raise(Fail, evidence.RuleReproduced, reproducedMessage(a))
	case outcome.Undecided() && !a.Retired:
		raise(whenItMatters(p.OnInconclusive), evidence.RuleInconclusive, fmt.Sprintf("its proof is %s: %s", outcome, a.Proof.Reasons[0]))
	}
	if a.Reported && !a.Untouched && p.Forced(a.Finding) && (a.Verdict == finding.Unverified || a.OnlyBlocks || p.onlyWarns(a)) {
		raise(Fail, evidence.RuleForcedVerification, "it is in a forced class, so a committed reproducer must prove or refute it")
	}
	if p.OnUnproven == Fail && p.isUnproven(a) {
		raise(Fail, evidence.RuleUnproven, fmt.Sprintf("its severity is %s, and it has no committed reproducer", a.OriginalSeverity))
	}
	return objections, warnings
}

func reproducedMessage(a *evidence.Assessment) string {
	switch a.Change {
	case finding.Introduced:
		return "this change introduces it: " + a.Proof.Reasons[0]
	case finding.Unknown:
		return "it counts as introduced, because " + a.ChangeReason
	}
	return a.Proof.Reasons[0]
}
