package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/ingest"
)

// This file words what a reviewer needs of a finding: the change and the reason first, then the attack, then what to do.

// How much of a stack, and how many attacks that missed, a summary shows.
const (
	briefFrames  = 6
	briefAttacks = 4
)

func briefFacts(r *evidence.Report, a *evidence.Assessment) facts {
	f, p := append(leadFacts(a), attackInBrief(a)...), a.Proof
	f.addCode("Stack", stackLines(p.Witness, briefFrames)...)
	f.add("Attempts", attemptsPhrase(p))
	if a.BaseProof != nil {
		f.add("On base", cmp.Or(attemptsPhrase(a.BaseProof), strings.Join(a.BaseProof.Reasons, "; "), string(a.BaseProof.Outcome)))
	}
	f.add("Caveats", caveats(p)...)
	if a.ReportedSeverity != "" {
		f.add("Severity", fmt.Sprintf("reported as %s, and raised for the effect that was seen", a.ReportedSeverity))
	}
	return append(f, nextFacts(r, a)...)
}

// Brief gives a finding's change, reason, attack and next step as plain lines, for an annotation.
func Brief(a *evidence.Assessment) (lines []string) {
	f := leadFacts(a)
	if a.Proof.Outcome != finding.NotReproduced {
		f = append(f, attackInBrief(a)...)
	}
	f.add("Next", nextStep(a))
	for _, item := range f {
		lines = append(lines, item.Label+": "+strings.Join(item.Lines, "; "))
	}
	return lines
}

func leadFacts(a *evidence.Assessment) (f facts) {
	f.add("Change", changePhrase(a), a.ChangeReason)
	f.add("Why", reasonsOf(a)...)
	f.add("Reach", reachPhrase(a.Proof))
	f.add("Who", accessPhrase(a))
	return f
}

// reasonsOf gives the search's account where there is no reproducer to give one.
func reasonsOf(a *evidence.Assessment) []string {
	if a.Search != nil && a.Proof.Outcome == finding.NotRun {
		return []string{cmp.Or(a.Search.Reason, searchPhrase(a.Search.Result))}
	}
	return a.Proof.Reasons
}

// reachPhrase says how far the input got, unless a reason has.
func reachPhrase(p *evidence.Proof) string {
	if p.Reach == nil || slices.ContainsFunc(p.Reasons, func(reason string) bool { return strings.Contains(reason, p.Reach.Summary) }) {
		return ""
	}
	return p.Reach.Summary
}

func accessPhrase(a *evidence.Assessment) string {
	wasOpen := a.BaseProof != nil && a.BaseProof.Access == evidence.AccessStranger
	neededLogin := a.BaseProof != nil && a.BaseProof.Access == evidence.AccessUser
	switch {
	case !a.Proof.Outcome.Fires():
	case a.Access == evidence.AccessStranger && neededLogin:
		return "a stranger, with no login; on the base it needed one"
	case a.Access == evidence.AccessStranger:
		return "a stranger, with no login"
	case a.Access == evidence.AccessUser && wasOpen:
		return "a user who is logged in; on the base it needed no login, but the bug is still there"
	case a.Access == evidence.AccessUser:
		return "a user who is logged in"
	case a.Access == evidence.AccessCaller:
		return "a caller of the function"
	}
	return ""
}

func attackInBrief(a *evidence.Assessment) (f facts) {
	p := a.Proof
	f = searchFacts(a.Search)
	if p.Outcome == finding.NotReproduced {
		f.addCode("Tried", attacksTried(p)...)
	} else if attack, ok := decisiveAttack(p); ok {
		f.addCode("Attack", attack.Input)
		if !slices.ContainsFunc(p.Reasons, func(reason string) bool { return strings.Contains(reason, attack.Effect) }) {
			f.add("Effect", attack.Effect)
		}
	}
	return append(f, variantFacts(p.Variants)...)
}

func searchFacts(s *evidence.Search) (f facts) {
	if s != nil {
		f.add("Search", strings.TrimSuffix(string(s.Result)+": "+s.Way, ": "))
		f.addCommand("Request", s.Curl)
	}
	return f
}

func variantFacts(v *evidence.Variants) (f facts) {
	switch {
	case v == nil:
	case v.Hit != "":
		// Go's escapes are all YAML's too.
		lines := []string{"attacks: [" + strconv.Quote(v.Hit) + "]"}
		if v.Oracle != "" {
			lines = append(lines, "oracle: {type: "+v.Oracle+"}")
		}
		f.addCommand("Variant", lines...)
	case v.Tried > 0:
		f.add("Variants", counted(v.Tried, "more attack")+" of its class missed too")
	}
	return f
}

func nextFacts(r *evidence.Report, a *evidence.Assessment) (f facts) {
	f.add("Next", nextStep(a))
	if a.Proof.Outcome != finding.NotRun {
		f.addCommand("Repeat", repeatCommand(r, a.ID))
	}
	// It reads the saved report, which a pull request's reader has only after repeating the run.
	if a.Search != nil {
		f.addCommand("Keep", a.Search.Keep)
	}
	return f
}

func nextStep(a *evidence.Assessment) string {
	if a.Rule == ingest.SuppressionAdded && a.Proof.Outcome == finding.NotRun {
		return a.Remediation
	}
	if s := a.Search; s != nil && s.Result == evidence.SearchNotAttempted && !s.Unfinished && a.Proof.Outcome == finding.NotRun {
		return "read the code; if running it can show the bug, " + a.Proof.Next
	}
	return a.Proof.Next
}

func attacksTried(p *evidence.Proof) []string {
	var inputs []string
	for i, attack := range p.Attacks {
		if i == briefAttacks {
			return append(inputs, "and "+counted(len(p.Attacks)-i, "more attack"))
		}
		inputs = append(inputs, attack.Input)
	}
	return inputs
}

func decisiveAttack(p *evidence.Proof) (evidence.Attack, bool) {
	if p.Decisive < 0 || p.Decisive >= len(p.Attacks) {
		return evidence.Attack{}, false
	}
	return p.Attacks[p.Decisive], true
}

// ChangeWord says in a word what the change did to a finding's bug or, where no run showed that, to its code.
func ChangeWord(a *evidence.Assessment) string {
	switch {
	case a.Retired:
		return "retired"
	case a.Change == finding.Fixed, a.Proof.Outcome.Fires():
		return string(a.Change)
	case a.Touch == evidence.TouchAdded:
		return "new code"
	case a.Touch == evidence.TouchEdited:
		return "edited code"
	case a.Touch == evidence.TouchUnknown:
		return "may be new"
	case a.Untouched:
		return "old"
	}
	return ""
}

func changePhrase(a *evidence.Assessment) string {
	switch fires := a.Proof.Outcome.Fires(); {
	case a.Retired:
		return "retired: this change removes the proof"
	case a.Change == finding.Introduced:
		return "introduced by this change"
	case a.Change == finding.Preexisting:
		return "preexisting: the attack works on the base too"
	case a.Change == finding.Fixed && a.State == finding.FixVerified:
		return "fixed: the attack is blocked, and the benign input still works"
	case a.Change == finding.Fixed:
		return "fixed: the attack is blocked, but the benign input was not shown to work as before"
	case a.Change == finding.Unknown && fires:
		return "unknown, which counts as introduced"
	case a.Change == finding.Absent:
		return "absent: the attack works on neither revision"
	case a.Touch == evidence.TouchAdded:
		return "this change adds its code"
	case a.Touch == evidence.TouchEdited:
		return "this change edits its code"
	case a.Touch == evidence.TouchUnknown:
		return "its place cannot be compared with the base, so it counts as new"
	case a.Untouched:
		return "this change leaves its code alone"
	}
	return ""
}
