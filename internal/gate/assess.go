package gate

import (
	"encoding/json"
	"fmt"
	"slices"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/link"
	"proofgate/internal/policy"
	"proofgate/internal/proof"
)

// maxBareExcerpts keeps a report of very many findings without proofs small.
const maxBareExcerpts = 500

// assessments are the findings with what their proofs showed, and the reproducers that ran.
type assessments struct {
	findings    []evidence.Assessment
	reproducers map[string]json.RawMessage
	remarks
}

// assess takes a result for each of the plan's cases, in their order.
func assess(plan link.Plan, results []caseResult, rules policy.Policy, revs revisions, rescanned bool) assessments {
	all := assessments{findings: make([]evidence.Assessment, 0, len(plan.Items)), reproducers: map[string]json.RawMessage{}}
	head := newSourceCache(revs.head)
	filed, aside := fileResults(plan.Cases, results, neighbours{revs, rescanned, head, newSourceCache(revs.base)})
	for i, it := range plan.Items {
		a := assessItem(it, filed[it], rules)
		if len(filed[it]) > 0 || i < maxBareExcerpts {
			a.Excerpt = head.lines(a.File).excerpt(a.Line)
		}
		for _, result := range filed[it] {
			all.record(it.ID, result)
		}
		for _, miss := range aside[it] {
			proof.SetAside(&a, miss.Proof, miss.why)
			all.record(it.ID, miss.Result)
			if miss.Proof.Origin != evidence.OriginBase {
				all.warn(it.ID, "%s; %s", miss.why, finding.CodeMatchUnsure.Advice())
			}
		}
		all.findings = append(all.findings, a)
	}
	return all
}

// asideMiss is the result of a proof that missed, and may be about another finding.
type asideMiss struct {
	*proof.Result
	why string
}

// fileResults hands the cases' results to their findings. Where an edit changes the finding's id, the edited
// version answers under the base's id too, so that a proof cannot be moved under another's waiver.
func fileResults(cases []*link.Case, results []caseResult, n neighbours) (map[*link.Item][]*proof.Result, map[*link.Item][]asideMiss) {
	filed, aside := map[*link.Item][]*proof.Result{}, map[*link.Item][]asideMiss{}
	file := func(v *link.Version, result *proof.Result) {
		if v.Item.Reported && result.Proof.Outcome == finding.NotReproduced {
			if why := n.why(v, result); why != "" {
				why = fmt.Sprintf("the reproducer %s missed, but its link may fit a neighbour of the finding that it attacks: %s", result.Proof.Path, why)
				aside[v.Item] = append(aside[v.Item], asideMiss{result, why})
				return
			}
		}
		filed[v.Item] = append(filed[v.Item], result)
	}
	for i, c := range cases {
		if results[i].ofHead != nil {
			file(c.Head, results[i].ofHead)
		}
		if ofBase := results[i].ofBase; ofBase != nil {
			file(c.Base, ofBase)
			if ofBase.Superseded && c.Head.Item != c.Base.Item {
				file(c.Base, results[i].ofHead)
			}
		}
	}
	return filed, aside
}

func assessItem(it *link.Item, results []*proof.Result, rules policy.Policy) evidence.Assessment {
	a := proof.Assess(it.Finding, results)
	a.Severity = rules.Severity(&a)
	a.Reported, a.AlwaysMatters, a.Untouched = it.Reported, it.AlwaysMatters, it.Untouched
	if it.Reported && !it.InBlock && a.Proof.Origin == evidence.OriginPullRequest {
		inBlock := func(result *proof.Result) bool { return result.Proof.Origin == evidence.OriginPullRequest }
		a.OnlyBlocks = proof.Assess(it.Finding, slices.DeleteFunc(slices.Clone(results), inBlock)).Verdict == finding.Unverified
	}
	return a
}

// record keeps a result's warnings and reproducers for the report.
func (all *assessments) record(id string, result *proof.Result) {
	for _, warning := range result.Warnings {
		all.warn(id, "%s", warning)
	}
	for _, version := range result.Versions {
		if version.Subject != nil {
			all.reproducers[version.Subject.Reproducer.Digest] = version.Subject.Reproducer.Record()
		}
	}
}

// limits says what a run with these options cannot show.
func limits(o Options, revs revisions, plan link.Plan) (said remarks) {
	if len(o.Findings) == 0 && len(plan.Items) > 0 {
		said.skipped("No findings file was given, so only the reproducers' own findings were looked at.")
	}
	if revs.base == nil && len(plan.Items) > 0 {
		said.skipped("There was no base, so no finding is excused as preexisting, and no fix can be verified.")
	}
	return said
}
