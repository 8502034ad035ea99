package report

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
)

// withhold replaces each finding that must stay secret by a stand-in that keeps its counts,
// so that the result is still a report that merge and publish accept.
func withhold(full *evidence.Report, defaultBranch Branch) *evidence.Report {
	public := *full
	public.Findings = slices.Clone(full.Findings)
	secrets := secrets{standIns: map[string]string{}}
	for i := range public.Findings {
		a := &public.Findings[i]
		if !mustWithhold(a, defaultBranch) {
			continue
		}
		position := i
		if full.Shard != nil {
			position = full.Shard.Positions[i]
		}
		replacement := standIn(a, fmt.Sprintf("withheld-%d", position+1))
		secrets.add(a, replacement.ID)
		*a = replacement
	}
	secrets.addOtherShardsWaivers(full)
	if len(secrets.standIns) == 0 {
		return full
	}
	public.Gate = secrets.redactDecision(full.Gate)
	public.Scans = without(full.Scans, func(scan evidence.Scan) bool { return scan.Origin != "" && secrets.areIn(scan.Path) })
	public.Reproducers = reproducersOf(public.Findings, full.Reproducers)
	// A findings file or a folder may be named after its finding.
	public.Inputs.Files, public.Inputs.Proofs = slices.Clone(full.Inputs.Files), nil
	for i := range public.Inputs.Files {
		public.Inputs.Files[i].Path = "withheld"
	}
	public.NotChecked = without(full.NotChecked, secrets.areIn)
	if slices.ContainsFunc(full.Inputs.Command, secrets.areIn) {
		public.Inputs.Command = nil
	}
	return &public
}

// mustWithhold holds for a finding with a reproducer that readers do not have, unless that was shown
// to miss on the default branch. One that gave no answer there may be a working exploit all the same.
func mustWithhold(a *evidence.Assessment, defaultBranch Branch) bool {
	for _, other := range a.OtherProofs {
		// Only the worst proof has a record for the base.
		if !readersHave(other) && (defaultBranch != TheHead || other.Outcome != finding.NotReproduced) {
			return true
		}
	}
	switch {
	case a.Search != nil && a.Proof.Origin != evidence.OriginSearch && isLead(a.Search.Result):
		// An input that reaches the line is a lead to an exploit, unless the default branch lacks the function.
		return defaultBranch != TheBase || a.Touch != evidence.TouchAdded
	case readersHave(a.Proof), defaultBranch == TheBase && isKnownBug(a):
		return false
	case defaultBranch == TheHead:
		return a.Proof.Outcome != finding.NotReproduced || a.Search != nil
	case defaultBranch == Neither:
		return true
	case a.BaseProof == nil:
		return a.Change != finding.Absent && a.Change != finding.Introduced
	}
	return a.BaseProof.Outcome != finding.NotReproduced && (a.Change != finding.Introduced || hitAtAll(a.BaseProof))
}

func isPublished(origin evidence.Origin) bool {
	return slices.Contains([]evidence.Origin{"", evidence.OriginCommitted, evidence.OriginBase, evidence.OriginPullRequest}, origin)
}

// readersHave does not hold for a variant that hit, which is an attack that nobody wrote down.
func readersHave(p *evidence.Proof) bool {
	return isPublished(p.Origin) && (p.Variants == nil || p.Variants.Hit == "")
}

// isKnownBug holds where a variant gets past a fix, and the base is open to the committed attack itself.
func isKnownBug(a *evidence.Assessment) bool {
	base := a.BaseProof
	return base != nil && base.Outcome.Fires() && readersHave(base) && isPublished(a.Proof.Origin) &&
		base.ReproducerDigest != a.Proof.ReproducerDigest
}

func isLead(result evidence.SearchResult) bool {
	harmless := []evidence.SearchResult{evidence.SearchLineRuns, evidence.SearchNotReached, evidence.SearchNotAttempted}
	return !slices.Contains(harmless, result)
}

func hitAtAll(p *evidence.Proof) bool {
	return p.Outcome.Fires() || slices.ContainsFunc(p.Attacks, func(attack evidence.Attack) bool { return attack.Hits > 0 })
}

// standIn copies only what the counts and a report's own checks need.
func standIn(a *evidence.Assessment, id string) evidence.Assessment {
	return evidence.Assessment{
		Finding:  finding.Finding{ID: id, Title: "Withheld finding", Severity: a.Severity, Classes: []string{}},
		Withheld: true, Verdict: a.Verdict, State: a.State, Tier: a.Tier, OriginalSeverity: a.Severity, Ladder: []finding.State{},
		Proof: &evidence.Proof{
			Outcome: a.Proof.Outcome, Completeness: a.Proof.Completeness,
			Degradation: []evidence.Degradation{}, Reasons: []string{}, ReasonCodes: []string{},
		},
	}
}

// CountWithheld counts the stand-ins.
func CountWithheld(r *evidence.Report) (count int) {
	for i := range r.Findings {
		if r.Findings[i].Withheld {
			count++
		}
	}
	return count
}

func reproducersOf(findings []evidence.Assessment, all map[string]json.RawMessage) map[string]json.RawMessage {
	kept := map[string]json.RawMessage{}
	for i := range findings {
		for _, p := range findings[i].Proofs() {
			if record, found := all[p.ReproducerDigest]; found {
				kept[p.ReproducerDigest] = record
			}
		}
	}
	return kept
}

// secrets is what would give the withheld findings away.
type secrets struct {
	// standIns maps each finding's id to its stand-in's.
	standIns map[string]string
	words    []string
}

func (s *secrets) add(a *evidence.Assessment, standIn string) {
	// A shorter id or title would match ordinary words, and tells nothing.
	const shortest = 4
	s.standIns[a.ID] = standIn
	words := []string{a.ID, a.Title}
	for _, p := range a.Proofs() {
		words = append(words, p.Path)
	}
	s.words = append(s.words, without(words, func(word string) bool { return len(word) < shortest })...)
}

// addOtherShardsWaivers leaves each waiver to the shard that has its finding, and so knows whether that is withheld.
func (s *secrets) addOtherShardsWaivers(r *evidence.Report) {
	if r.Shard == nil || !slices.Contains(r.Inputs.Command, "--proofs") {
		return
	}
	for _, w := range r.Gate.Waivers {
		if !slices.ContainsFunc(r.Findings, func(a evidence.Assessment) bool { return a.ID == w.ID }) &&
			!slices.ContainsFunc(r.Scans, func(scan evidence.Scan) bool { return scan.Path == w.ID }) {
			s.standIns[w.ID] = "withheld"
		}
	}
}

func (s *secrets) areIn(text string) bool {
	return s.standIns[text] != "" || slices.ContainsFunc(s.words, func(word string) bool { return strings.Contains(text, word) })
}

func (s *secrets) redactDecision(d evidence.Decision) evidence.Decision {
	const message = "the details are withheld"
	d.Violations = slices.Clone(d.Violations)
	for i, v := range d.Violations {
		if id := s.standIns[v.FindingID]; id != "" {
			d.Violations[i] = evidence.Violation{Rule: v.Rule, FindingID: id, Message: message}
		} else if s.areIn(v.Message) {
			d.Violations[i].Message = message
		}
	}
	d.Warnings = without(d.Warnings, func(w evidence.Warning) bool { return s.standIns[w.FindingID] != "" || s.areIn(w.Message) })
	d.Waivers = without(d.Waivers, func(w evidence.WaiverUse) bool { return s.standIns[w.ID] != "" || s.areIn(w.Reason) })
	if s.areIn(d.Error) {
		d.Error = message
	}
	return d
}

func without[T any](items []T, drop func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), drop)
}
