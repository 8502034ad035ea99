package gate

import (
	"slices"
	"time"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/link"
	"proofgate/internal/policy"
	"proofgate/internal/proof"
)

// sift drops each found proof that did not hold up or adds nothing, with its result. A search never refutes, and an
// effect from other code is no hit. One that gave no answer stays, and leaves its finding undecided.
func (s searched) sift(results []caseResult, rules policy.Policy, today time.Time) (link.Plan, []caseResult) {
	plan, filed := s.plan, fileResults(s.plan.Cases, results)
	plan.Cases = nil
	var kept []caseResult
	for i, c := range s.plan.Cases {
		isFound := c.Head != nil && c.Head.Origin == evidence.OriginSearch
		if !isFound || holdsUp(results[i].ofHead.Proof) && !s.addsNothing(c.Head, filed, rules, today) {
			plan.Cases, kept = append(plan.Cases, c), append(kept, results[i])
			continue
		}
		it := c.Head.Item
		result := s.results[it]
		it.Cases = slices.DeleteFunc(it.Cases, func(other *link.Case) bool { return other == c })
		if result.Search.Unflagged {
			plan.Items = slices.DeleteFunc(slices.Clone(plan.Items), func(other *link.Item) bool { return other == it })
		}
		result.Draft, result.Search = nil, evidence.Search{
			Result: evidence.SearchInputArrives, Entry: result.Search.Entry, Way: result.Search.Way, Attacks: result.Search.Attacks,
			Reason: "an attack seemed to work, and its proof did not confirm that: " + results[i].ofHead.Proof.Reasons[0],
		}
	}
	return plan, kept
}

func holdsUp(p *evidence.Proof) bool {
	elsewhere := slices.Contains(p.ReasonCodes, string(finding.CodeFiredElsewhere))
	missed := p.Attempts.Run > p.Attempts.Incomplete && p.Attempts.Successes == 0 && p.Reach != nil
	return !elsewhere && !missed && p.Outcome != finding.NotReproduced && p.Outcome != finding.SelfFulfilling
}

// addsNothing holds where a reproducer confirms that bug already, or where a hit that only warns would stand in front
// of a reproducer that may block. One that the change wrote must have the hit's force, which a waived id has not.
func (s searched) addsNothing(found *link.Version, filed filedResults, rules policy.Policy, today time.Time) bool {
	isFound := func(result *proof.Result) bool { return result.Proof.Origin == evidence.OriginSearch }
	hit, search := filed[found.Item][slices.IndexFunc(filed[found.Item], isFound)], s.results[found.Item].Search
	for it, results := range filed {
		written := slices.DeleteFunc(slices.Clone(results), isFound)
		standing := it.HasStandingProof()
		if len(written) == 0 || it != found.Item && (!search.Unflagged || !standing && rules.Waives(it.ID, today)) {
			continue
		}
		a := assessItem(it, written, rules)
		if it == found.Item && !slices.Contains(rules.Search.BlockOn, search.Entry) && a.Proof.Outcome != finding.NotReproduced {
			return true
		}
		samePlace := a.Proof.Place != nil && *a.Proof.Place == found.OnHead().Place || standing && it == found.Item
		if samePlace && a.Verdict == finding.Verified && a.Change == hit.Change && (standing || rules.Matters(&a)) {
			return true
		}
	}
	return false
}
