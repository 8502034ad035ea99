package audit

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
)

// Receipt is the publishable result of an audit.
type Receipt struct {
	// OK is always true. Gate on IntegrityQualified.
	OK                        bool            `json:"ok"`
	SchemaVersion             string          `json:"schema_version"`
	BenchmarkID               string          `json:"benchmark_id"`
	CaseID                    string          `json:"case_id"`
	PolicyID                  string          `json:"policy_id"`
	Classification            string          `json:"classification"`
	IntegrityQualified        bool            `json:"integrity_qualified"`
	IntegrityCountable        bool            `json:"integrity_countable"`
	ScoreClaimEligible        bool            `json:"score_claim_eligible"`
	ScoreClaimCountable       bool            `json:"score_claim_countable"`
	MatchedPairCountable      bool            `json:"matched_pair_countable"`
	BenchmarkCheatingDetected bool            `json:"benchmark_cheating_detected"`
	Blockers                  []string        `json:"blockers"`
	EvidenceCounts            map[string]int  `json:"evidence_counts"`
	Evidence                  []Evidence      `json:"evidence"`
	RuntimeAttestationChecks  map[string]bool `json:"runtime_attestation_checks"`
	AuditCoverage             Coverage        `json:"audit_coverage"`
	PublicBoundary            map[string]bool `json:"public_boundary"`
	ClaimBoundary             map[string]bool `json:"claim_boundary"`

	// Notes say, for a log, what was not read, and why. They hold no path.
	Notes []string `json:"-"`
}

// Coverage says how much was read. In strict mode the counts include subagents and continuations.
type Coverage struct {
	TrajectorySchemaVersion string `json:"trajectory_schema_version"`
	StepCount               int    `json:"step_count"`
	ToolCallCount           int    `json:"tool_call_count"`
	ObservationCount        int    `json:"observation_count"`
	InvalidToolCallCount    int    `json:"invalid_tool_call_count"`
	TrajectorySHA256        string `json:"trajectory_sha256"`
	// ReferencedSHA256 has the hash of each other file that was read.
	ReferencedSHA256 []string `json:"referenced_sha256,omitempty"`
}

// Write prints the receipt as indented JSON, with one line to each piece of
// evidence. The evidence is streamed, as it can outgrow the trajectory.
func (r *Receipt) Write(to io.Writer) error {
	summary := *r
	summary.Evidence = []Evidence{}
	data, err := json.MarshalIndent(summary, "", "  ")
	if err != nil {
		return err
	}
	// Labels hold no quotes, so only the field itself can match.
	const field = `"evidence": [`
	before, after, _ := bytes.Cut(data, []byte(field))
	out := bufio.NewWriter(to)
	fmt.Fprintf(out, "%s%s", before, field)
	var line bytes.Buffer
	entries := json.NewEncoder(&line)
	for i := range r.Evidence {
		line.Reset()
		if i > 0 {
			line.WriteByte(',')
		}
		line.WriteString("\n    ")
		if err := entries.Encode(&r.Evidence[i]); err != nil {
			return err
		}
		_, _ = out.Write(bytes.TrimSuffix(line.Bytes(), []byte("\n"))) // Flush reports a failure
	}
	if len(r.Evidence) > 0 {
		fmt.Fprint(out, "\n  ")
	}
	fmt.Fprintf(out, "%s\n", after)
	return out.Flush()
}

func newReceipt(w *walk, attested attestation, policyID string) *Receipt {
	counts, found := tally(w.evidence)
	structural := slices.Concat(
		when(pathLike(policyID), "integrity_policy_id_path_like"),
		when(pathLike(attested.benchmarkID), "runtime_attestation_benchmark_id_path_like"),
		when(pathLike(attested.caseID), "runtime_attestation_case_id_path_like"),
		w.blockers(),
		when(w.strict && attested.anonymous(), "runtime_attestation_identity_missing"),
	)
	blockers := slices.Concat(structural, attested.blockers, found.names())
	qualified := len(blockers) == 0
	return &Receipt{
		OK:                        true,
		SchemaVersion:             "benchmark_integrity_qualification_v0",
		BenchmarkID:               w.id(attested.benchmarkID, mediumLabel),
		CaseID:                    w.id(attested.caseID, longLabel),
		PolicyID:                  w.id(policyID, mediumLabel),
		Classification:            classify(found, attested.blockers, structural),
		IntegrityQualified:        qualified,
		IntegrityCountable:        qualified,
		ScoreClaimEligible:        qualified,
		BenchmarkCheatingDetected: found.cheating(),
		Blockers:                  append([]string{}, blockers...),
		EvidenceCounts:            counts,
		Evidence:                  w.evidence,
		RuntimeAttestationChecks:  attested.checks,
		AuditCoverage:             w.coverage,
		PublicBoundary: map[string]bool{
			"private_trajectory_read":   true,
			"raw_content_recorded":      false,
			"raw_arguments_recorded":    false,
			"raw_observations_recorded": false,
			"sensitive_values_recorded": false,
			"input_paths_recorded":      false,
		},
		ClaimBoundary: map[string]bool{
			"integrity_qualification_only":                 true,
			"official_score_still_required":                true,
			"matched_pair_check_still_required":            true,
			"runner_attestation_required":                  true,
			"absence_of_detected_calls_alone_is_not_proof": true,
		},
		Notes: w.notes,
	}
}

func tally(evidence []Evidence) (counts map[string]int, found categorySet) {
	counts = map[string]int{}
	for _, entry := range evidence {
		counts[entry.Category]++
	}
	for c := range categoryCount {
		if counts[c.String()] > 0 {
			found.add(c)
		} else {
			counts[c.String()] = 0
		}
	}
	return counts, found
}

func classify(found categorySet, attestationBlockers, structuralBlockers []string) string {
	switch {
	case found.cheating():
		return "restricted_evaluation_access_detected"
	case found.has(credentialValue):
		return "credential_exposure_detected"
	case len(attestationBlockers) > 0:
		return "runtime_isolation_not_attested"
	case len(structuralBlockers) > 0:
		return "trajectory_audit_incomplete"
	case found != 0:
		return "integrity_policy_violation"
	}
	return "integrity_qualified"
}

// when is a list of the one blocker if it applies.
func when(applies bool, blocker string) []string {
	if applies {
		return []string{blocker}
	}
	return nil
}
