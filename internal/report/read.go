package report

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"proofgate/internal/decode"
	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/policy"
)

const (
	maxReportBytes = 256 << 20
	// maxReportObjects bounds memory, since "{}" or "null" can ask for a whole struct.
	maxReportObjects = 3_000_000
)

// Locate gives a directory's report.json or, if it has only that, its public.json. Any other path is itself.
func Locate(path string) string {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return path
	}
	for _, name := range []string{finding.JSONFile, finding.PublicFile} {
		if _, err := os.Lstat(filepath.Join(path, name)); err == nil {
			return filepath.Join(path, name)
		}
	}
	return filepath.Join(path, finding.JSONFile)
}

// Read loads a report from a file, or from its directory.
// It trusts nothing in it: what it returns is safe to hand to every function here.
func Read(path string) (*evidence.Report, error) {
	path = Locate(path)
	data, err := decode.ReadFile(path, maxReportBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("no report at %s: %w\nproofgate run writes one in its --out directory", path, fs.ErrNotExist)
	}
	if err != nil {
		return nil, err
	}
	r, err := parse(decode.Text(data))
	if err != nil {
		return nil, fmt.Errorf("%s%s: %w\ngive the report.json that proofgate run wrote, unedited", path, lineOf(data, err), err)
	}
	return r, nil
}

// lineOf is ":LINE" for an error of the JSON decoder, and "" for any other.
func lineOf(data []byte, err error) string {
	var offset int64
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = syntax.Offset
	} else if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		offset = mismatch.Offset
	} else {
		return ""
	}
	return fmt.Sprintf(":%d", decode.LineAt(data, min(int(offset), len(data))))
}

func parse(data []byte) (*evidence.Report, error) {
	var header struct {
		Schema  string `json:"schema"`
		Version any    `json:"version"`
	}
	switch err := json.Unmarshal(data, &header); {
	case err != nil:
		return nil, fmt.Errorf("not a Proofgate report: %w", err)
	case header.Schema != evidence.Schema:
		return nil, fmt.Errorf("not a Proofgate report: its schema is not %q", evidence.Schema)
	case header.Version != float64(evidence.Version):
		return nil, fmt.Errorf("the report is not of version %d, which this Proofgate reads", evidence.Version)
	case bytes.Count(data, []byte("{"))+bytes.Count(data, []byte("null")) > maxReportObjects:
		return nil, fmt.Errorf("the report holds more than %d objects", maxReportObjects)
	}
	var r evidence.Report
	if err := json.Unmarshal(data, &r); err != nil {
		return nil, err
	}
	return &r, validate(&r)
}

func validate(r *evidence.Report) error {
	if err := validateGate(r.Gate); err != nil {
		return fmt.Errorf("gate: %w", err)
	}
	if r.Findings == nil {
		return errors.New("findings is missing")
	}
	for i := range r.Findings {
		if err := validateFinding(&r.Findings[i]); err != nil {
			return fmt.Errorf("findings[%d]: %w", i, err)
		}
	}
	for i, scan := range r.AllScans() {
		err := oneOf("verdict", scan.Verdict, "safe", "caution", "dangerous")
		for j := 0; err == nil && j < len(scan.Findings); j++ {
			err = oneOf("severity", scan.Findings[j].Severity, finding.Severities()...)
		}
		if err != nil {
			return fmt.Errorf("scans[%d]: %w", i, err)
		}
	}
	if r.Shard != nil {
		return validateShard(r.Shard, len(r.Findings))
	}
	return nil
}

func validateGate(gate evidence.Decision) error {
	if err := oneOf("result", gate.Result, evidence.ResultPass, evidence.ResultFail, evidence.ResultUndecided, evidence.ResultError); err != nil {
		return err
	}
	if gate.Violations == nil {
		return errors.New("violations is missing")
	}
	for _, violation := range gate.Violations {
		if err := oneOf("rule", violation.Rule, evidence.RuleReproduced, evidence.RuleForcedVerification,
			evidence.RuleUnproven, evidence.RuleScan, evidence.RuleAudit, evidence.RuleInconclusive); err != nil {
			return err
		}
	}
	for _, waiver := range gate.Waivers {
		if err := oneOf("a waiver's status", waiver.Status, policy.WaiverApplied, policy.WaiverUnused, policy.WaiverExpired); err != nil {
			return err
		}
	}
	earned := evidence.ResultOf(gate.Violations)
	switch {
	case gate.Result == evidence.ResultError:
		return nil
	case gate.Error != "":
		return fmt.Errorf("the result is %s, but it records an error", gate.Result)
	case gate.Result != earned:
		return fmt.Errorf("the result is %s, but its violations give %s", gate.Result, earned)
	}
	return nil
}

func validateFinding(a *evidence.Assessment) error {
	if a.Proof == nil || slices.Contains(a.OtherProofs, nil) {
		return errors.New("a proof is missing")
	}
	if a.Line < 0 || a.EndLine < 0 {
		return errors.New("a line is negative")
	}
	problems := []error{
		oneOf("severity", a.Severity, finding.Severities()...),
		oneOf("verdict", a.Verdict, finding.Verified, finding.Refuted, finding.Unverified),
		oneOf("state", a.State, finding.Ladder()...),
		oneOf("tier", a.Tier, finding.ExecutionProven, finding.TaintProven, finding.Unproven),
		oneOf("change", a.Change, "", finding.Introduced, finding.Preexisting, finding.Fixed, finding.Absent, finding.Unknown),
	}
	if a.OriginalSeverity != "" {
		problems = append(problems, oneOf("originalSeverity", a.OriginalSeverity, finding.Severities()...))
	}
	for _, state := range a.Ladder {
		problems = append(problems, oneOf("state", state, finding.Ladder()...))
	}
	for _, p := range a.Proofs() {
		problems = append(problems, oneOf("outcome", p.Outcome, finding.Outcomes()...),
			oneOf("completeness", p.Completeness, evidence.Full, evidence.Degraded, evidence.Incomplete))
	}
	if err := cmp.Or(problems...); err != nil {
		return err
	}
	outcome := a.Proof.Outcome
	// One proof that is confirmed on the head verifies a finding, whatever the others show.
	confirmed := slices.ContainsFunc(a.Proofs(), func(p *evidence.Proof) bool { return p != a.BaseProof && p.Outcome == finding.Confirmed })
	if (a.Verdict == finding.Verified && !confirmed) || (a.Verdict == finding.Refuted && outcome != finding.NotReproduced) {
		return fmt.Errorf("the verdict is %s, but the outcome is %s", a.Verdict, outcome)
	}
	return nil
}

func validateShard(s *evidence.Shard, findings int) error {
	switch {
	case s.Index < 1 || s.Index > s.Count:
		return fmt.Errorf("there is no shard %d/%d", s.Index, s.Count)
	case len(s.Positions) != findings:
		return fmt.Errorf("shard %d/%d has %d positions for %d findings", s.Index, s.Count, len(s.Positions), findings)
	case slices.ContainsFunc(s.Positions, func(position int) bool { return position < 0 || position >= s.Total && s.Index > 1 }):
		return fmt.Errorf("shard %d/%d has a position outside its run of %d findings", s.Index, s.Count, s.Total)
	}
	return nil
}

func oneOf[T ~string](field string, value T, known ...T) error {
	if slices.Contains(known, value) {
		return nil
	}
	return fmt.Errorf("%s is %q, which is not one of %q", field, finding.Clip(string(value), 60), known)
}
