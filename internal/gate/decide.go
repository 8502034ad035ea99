package gate

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/proof"
)

// maxBareExcerpts keeps a report of very many findings without proofs small.
const maxBareExcerpts = 500

func (r *run) decide(context.Context) error {
	head := newSourceCache(r.head)
	r.fileResults(head, newSourceCache(r.base))
	r.report.Findings = make([]evidence.Assessment, 0, len(r.book.items))
	for i, it := range r.book.items {
		a := r.assess(it)
		if len(it.results) > 0 || i < maxBareExcerpts {
			a.Excerpt = head.lines(a.File).excerpt(a.Line)
		}
		r.report.Findings = append(r.report.Findings, a)
	}
	r.noteLimits()
	r.facts.Findings = r.report.Findings
	r.report.Gate = r.policy.Decide(r.facts)
	r.report.Gate.ReportOnly = r.ReportOnly
	return nil
}

// fileResults hands the cases' results to their findings. Where an edit changes the finding's id, the edited
// version answers under the base's id too, so that a proof cannot be moved under another's waiver.
func (r *run) fileResults(head, base sourceCache) {
	file := func(it *item, c claim, result *proof.Result) {
		if it.reported && result.Proof.Outcome == finding.NotReproduced {
			if why := r.whyNeighbour(c, result, head, base); why != "" {
				why = fmt.Sprintf("the reproducer %s missed, but its link may fit a neighbour of the finding that it attacks: %s", result.Proof.Path, why)
				it.setAside = append(it.setAside, asideMiss{result, why})
				return
			}
		}
		it.results = append(it.results, result)
	}
	for _, c := range r.cases {
		if c.fromHead != nil {
			file(c.ofHead, c.headClaim, c.fromHead)
		}
		if c.fromBase != nil {
			file(c.ofBase, c.baseClaim, c.fromBase)
			if c.fromBase.Superseded && c.ofHead != c.ofBase {
				file(c.ofBase, c.baseClaim, c.fromHead)
			}
		}
	}
}

func (r *run) assess(it *item) evidence.Assessment {
	a := proof.Assess(it.Finding, it.results)
	a.Severity = r.policy.Severity(&a)
	a.Reported, a.AlwaysMatters, a.Untouched = it.reported, it.alwaysMatters, r.untouched(it)
	if it.reported && !it.inBlock && a.Proof.Origin == evidence.OriginPullRequest {
		fromFiles := slices.DeleteFunc(slices.Clone(it.results), func(result *proof.Result) bool { return result.Proof.Origin == evidence.OriginPullRequest })
		a.OnlyBlocks = proof.Assess(it.Finding, fromFiles).Verdict == finding.Unverified
	}
	for _, result := range it.results {
		r.record(it.ID, result)
	}
	for _, miss := range it.setAside {
		proof.SetAside(&a, miss.Proof, miss.why)
		r.record(it.ID, miss.Result)
		if miss.Proof.Origin != evidence.OriginBase {
			r.warn(it.ID, "%s; %s", miss.why, finding.CodeMatchUnsure.Advice())
		}
	}
	return a
}

// record puts a result's warnings and reproducers into the report.
func (r *run) record(id string, result *proof.Result) {
	for _, warning := range result.Warnings {
		r.warn(id, "%s", warning)
	}
	if r.report.Reproducers == nil {
		r.report.Reproducers = map[string]json.RawMessage{}
	}
	for _, version := range result.Versions {
		if version.Subject != nil {
			r.report.Reproducers[version.Subject.Reproducer.Digest] = version.Subject.Reproducer.Record()
		}
	}
}

// untouched reports whether there is a base, and the change is nowhere near the finding.
func (r *run) untouched(it *item) bool {
	if r.base == nil || it.placeless || it.Line <= 1 && r.diff.Changed(it.File) || r.diff.Near(it.File, it.Line, it.EndLine) {
		return false
	}
	// A scanner that ran in another directory spells paths otherwise, so one that the repository lacks goes by its last part.
	if !r.head.Has(it.File) && r.changedNames()[path.Base(it.File)] {
		return false
	}
	return !slices.ContainsFunc(it.Related, func(place finding.Frame) bool { return r.diff.Near(place.File, place.Line, 0) })
}

func (r *run) changedNames() map[string]bool {
	if r.changedBaseNames == nil {
		r.changedBaseNames = map[string]bool{}
		for _, name := range r.diff.Files() {
			r.changedBaseNames[path.Base(name)] = true
		}
	}
	return r.changedBaseNames
}

func (r *run) noteLimits() {
	if len(r.Findings) == 0 && len(r.book.byID) > 0 {
		r.notChecked("No findings file was given, so only the reproducers' own findings were looked at.")
	}
	if r.base == nil && len(r.book.byID) > 0 {
		r.notChecked("There was no base, so no finding is excused as preexisting, and no fix can be verified.")
	}
}
