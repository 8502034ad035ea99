package gate

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"proofgate/internal/attempt"
	"proofgate/internal/evidence"
	"proofgate/internal/finding"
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

// scanReproducers blocks the dangerous ones. One that the change removes or mends is not held against it.
func (r *run) scanReproducers(context.Context) error {
	for _, c := range r.cases {
		for _, version := range c.versions() {
			findings := blockIfDangerous(version)
			verdict := scan.VerdictOf(findings)
			if verdict == scan.Safe || version == c.Base {
				continue
			}
			record := scanRecord(version.Path, scan.Reproducer, findings)
			record.Origin = version.Origin
			for i, f := range findings {
				record.Findings[i].File, record.Findings[i].Line = version.Path, 0
				record.Findings[i].Description += fmt.Sprintf(" (%s, line %d)", f.File, f.Line)
			}
			r.report.Scans = append(r.report.Scans, record)
			if verdict == scan.Dangerous {
				r.object(policy.Objection{Rule: evidence.RuleScan, ID: c.ofHead.ID, Firm: true, Message: version.Unusable.Text})
			} else {
				r.warn(c.ofHead.ID, "the scan advises caution with the reproducer %s: %s", version.Path, worstFinding(findings))
			}
		}
	}
	return nil
}

func blockIfDangerous(version *proof.Version) []scan.Finding {
	if version.Subject == nil {
		return nil
	}
	findings := scan.Parts(ReproducerParts(version.Subject.Reproducer))
	if scan.VerdictOf(findings) == scan.Dangerous {
		version.Unusable = new(attempt.Stopped(attempt.Blocked, finding.CodeBlocked,
			fmt.Sprintf("the scan finds the reproducer %s dangerous, so it was not run: %s", version.Path, worstFinding(findings))))
	}
	return findings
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
