package gate

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"proofgate/internal/attempt"
	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/link"
	"proofgate/internal/policy"
	"proofgate/internal/proof"
	"proofgate/internal/repro"
	"proofgate/internal/scan"
)

// ReproducerParts takes a reproducer apart for the scan.
func ReproducerParts(r *repro.Reproducer) (parts []scan.Part) {
	add := func(name string, data []byte, attack bool) {
		if len(data) > 0 {
			parts = append(parts, scan.Part{Name: name, Data: data, Attack: attack})
		}
	}
	addCommand := func(name string, argv []string, env map[string]string) {
		add(name, []byte(strings.Join(argv, " ")), false)
		for _, key := range slices.Sorted(maps.Keys(env)) {
			add(name+" env", []byte(key+"="+env[key]), false)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.Files)) {
		add(name, r.Files[name], false)
	}
	addCommand("build", r.Build, nil)
	addCommand("setup", r.Setup, nil)
	addCommand("run", r.Run, r.Env)
	addCommand("probe", r.Oracle.Params.Probe, nil)
	for i, service := range r.Services {
		addCommand(fmt.Sprintf("service %d", i+1), service.Run, service.Env)
	}
	for i, attack := range r.Attacks {
		add(fmt.Sprintf("attack %d", i+1), attack.Data, true)
	}
	if r.Benign != nil {
		add("benign", r.Benign.Input.Data, true)
	}
	return parts
}

// admission is the plan's cases, in its order, as the scan lets them run.
type admission struct {
	cases []proof.Case
	scans []evidence.Scan
	remarks
}

// admit blocks the dangerous reproducers. One that the change removes or mends is not held against it.
func admit(plan link.Plan, revs revisions, rules policy.Policy, today time.Time) (a admission) {
	for _, c := range plan.Cases {
		it := c.Versions()[0].Item
		head, findings := runnable(c.Head, revs)
		base, _ := runnable(c.Base, revs)
		a.cases = append(a.cases, proof.Case{
			FindingID: it.ID, Head: head, Base: base, Forced: rules.Forced(it.Finding), Settled: c.Settled, Later: c.Later,
			// One that is left over from a fixed bug must not let a change remove the proof that keeps it fixed.
			Waived: rules.WaivesNew(it.ID, today),
		})
		switch scan.VerdictOf(findings) {
		case scan.Safe:
			continue
		case scan.Dangerous:
			a.object(policy.Objection{Rule: evidence.RuleScan, ID: it.ID, Firm: true, Message: head.Unusable.Text})
		default:
			a.warn(it.ID, "the scan advises caution with the reproducer %s: %s", head.Path, worstFinding(findings))
		}
		record := scanRecord(head.Path, scan.Reproducer, findings)
		record.Origin = head.Origin
		for i, f := range findings {
			record.Findings[i].File, record.Findings[i].Line = head.Path, 0
			record.Findings[i].Description += fmt.Sprintf(" (%s, line %d)", f.File, f.Line)
		}
		a.scans = append(a.scans, record)
	}
	return a
}

// runnable is the only way from a linked proof to one that can run, so none runs without the scan.
func runnable(v *link.Version, revs revisions) (version *proof.Version, findings []scan.Finding) {
	if v == nil {
		return nil, nil
	}
	version = &proof.Version{Path: v.Path, Origin: v.Origin, Found: v.Origin == evidence.OriginSearch}
	if v.Linked() {
		home := v.OnHead()
		if v.Origin == evidence.OriginBase {
			home = v.OnBase()
		}
		version.Subject = &attempt.Subject{Reproducer: v.Reproducer, Targets: v.TargetsAt(home), Pins: v.Pins, Sites: sitesOf(v, revs)}
		if v.Item != nil {
			version.Subject.Classes = v.Item.Classes
		}
		findings = scan.Parts(ReproducerParts(v.Reproducer))
	}
	if scan.VerdictOf(findings) == scan.Dangerous {
		why := fmt.Sprintf("the scan finds the reproducer %s dangerous, so it was not run: %s", v.Path, worstFinding(findings))
		version.Unusable = new(attempt.Stopped(attempt.Blocked, finding.CodeBlocked, why))
	} else if v.Invalid != nil {
		version.Unusable = new(attempt.Stopped(attempt.Invalid, finding.CodeInvalid, v.Invalid.Error()))
	}
	return version, findings
}

func worstFinding(findings []scan.Finding) string {
	worst := slices.MaxFunc(findings, func(a, b scan.Finding) int { return a.Severity.Rank() - b.Severity.Rank() })
	return fmt.Sprintf("%s in %s, line %d (%s)", worst.PatternID, worst.File, worst.Line, worst.Description)
}

func scanRecord(name string, profile scan.Profile, findings []scan.Finding) evidence.Scan {
	record := evidence.Scan{Path: name, Profile: string(profile), Verdict: string(scan.VerdictOf(findings)), Findings: []evidence.ScanFinding{}}
	for _, f := range findings {
		record.Findings = append(record.Findings, evidence.ScanFinding{
			Rule: f.PatternID, Severity: f.Severity, Category: f.Category, File: f.File, Line: f.Line, Match: f.Match, Description: f.Description,
		})
	}
	return record
}
