package gate

import (
	"encoding/json"
	"slices"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/link"
	"proofgate/internal/policy"
	"proofgate/internal/proof"
)

// assessments are the findings with what their proofs showed, and the reproducers that ran.
type assessments struct {
	findings    []evidence.Assessment
	reproducers map[string]json.RawMessage
	remarks
}

// assess takes a result for each of the plan's cases, in their order.
func assess(plan link.Plan, results []caseResult, rules policy.Policy) assessments {
	all := assessments{findings: make([]evidence.Assessment, 0, len(plan.Items)), reproducers: map[string]json.RawMessage{}}
	filed := fileResults(plan.Cases, results)
	for _, it := range plan.Items {
		all.findings = append(all.findings, assessItem(it, filed[it], rules))
		for _, result := range filed[it] {
			all.record(it.ID, result)
		}
	}
	return all
}

// filedResults are each finding's.
type filedResults map[*link.Item][]*proof.Result

// fileResults hands the cases' results to their findings. Where an edit changes the finding's id, the edited
// version answers under the base's id too, so that a proof cannot be moved under another's waiver.
func fileResults(cases []*link.Case, results []caseResult) filedResults {
	filed := filedResults{}
	file := func(v *link.Version, result *proof.Result) { filed[v.Item] = append(filed[v.Item], result) }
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
	return filed
}

// earnedSeverity is what the effects that were seen count as. A severity that a person wrote into the reproducer
// stands. The base's effect counts too, or a change could pass by making the proof of a medium finding undecided.
func earnedSeverity(results []*proof.Result, classes []string) (earned finding.Severity) {
	for _, result := range results {
		subject := result.Versions[0].Subject
		fired := result.Proof.Outcome.Fires() || result.BaseProof != nil && result.BaseProof.Outcome.Fires()
		if fired && subject != nil && (subject.Reproducer.Finding == nil || subject.Reproducer.Finding.Severity == "") {
			earned = finding.Higher(earned, subject.Reproducer.Oracle.Type.Severity(classes))
		}
	}
	return earned
}

func assessItem(it *link.Item, results []*proof.Result, rules policy.Policy) evidence.Assessment {
	a := proof.Assess(it.Finding, results)
	if earned := earnedSeverity(results, it.Classes); !it.Severity.AtLeast(earned) {
		a.OriginalSeverity, a.ReportedSeverity = earned, it.Severity
	}
	a.Severity = rules.Severity(&a)
	a.Reported, a.AlwaysMatters, a.Untouched, a.Touch = it.Reported, it.AlwaysMatters, it.Untouched, it.Touch
	// Had the proof of a search's hit ended, its effect would have set the severity.
	a.AlwaysMatters = a.AlwaysMatters || slices.ContainsFunc(results, func(result *proof.Result) bool {
		return result.Proof.Origin == evidence.OriginSearch && result.Proof.Outcome.Undecided()
	})
	for _, c := range it.Cases {
		if c.Head != nil && c.Head.Path == a.Proof.Path {
			a.KeepPlace = c.Head.KeepPlace()
		}
	}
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
	said = targetsOutOfSight(revs, plan)
	if len(o.Findings) == 0 && len(plan.Items) > 0 {
		said.skipped("No findings file was given, so only the reproducers' own findings were looked at.")
	}
	if revs.base != nil && len(plan.Items) > 0 && len(revs.diff.TrackedFiles()) == 0 {
		said.skipped("The base has the same tracked files as the head, so every finding in them counts as old.")
	}
	if revs.base == nil && len(plan.Items) > 0 {
		said.skipped("There was no base, so no finding is excused as preexisting, and no fix can be verified.")
	}
	return said
}
