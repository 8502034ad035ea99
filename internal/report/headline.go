package report

import (
	"fmt"
	"strings"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
)

// Counts counts the findings by verdict.
func Counts(r *evidence.Report) (verified, refuted, unverified int) {
	for i := range r.Findings {
		switch r.Findings[i].Verdict {
		case finding.Verified:
			verified++
		case finding.Refuted:
			refuted++
		default:
			unverified++
		}
	}
	return verified, refuted, unverified
}

// Headline is the result in one line. It holds no text of a user's.
func Headline(r *evidence.Report) string {
	result := resultPhrase(r)
	switch {
	case r.Gate.Result == evidence.ResultError:
		return result
	case isEmpty(r):
		return result + ": no finding and no proof, so nothing was checked" + otherChecks(r)
	}
	if unchecked := uncheckedNew(r); unchecked > 0 && r.Gate.Result == evidence.ResultPass {
		result += ", but left " + counted(unchecked, "finding") + " of this change unchecked"
	}
	verified, refuted, unverified := Counts(r)
	return fmt.Sprintf("%s: %d verified, %d refuted, %d unverified", result, verified, refuted, unverified)
}

// uncheckedNew counts the findings that the change adds or touches, and that no attack proved or refuted.
func uncheckedNew(r *evidence.Report) (n int) {
	if !hasBase(r) {
		return 0
	}
	for i := range r.Findings {
		a := &r.Findings[i]
		if !a.Untouched && !a.Withheld && !a.Retired && a.Verdict == finding.Unverified && !a.Proof.Outcome.Fires() {
			n++
		}
	}
	return n
}

func resultPhrase(r *evidence.Report) string {
	subject, violations := "Gate", len(r.Gate.Violations)
	if r.Shard != nil {
		subject = fmt.Sprintf("Shard %d/%d", r.Shard.Index, r.Shard.Count)
	}
	switch result := r.Gate.Result; {
	case result == evidence.ResultPass:
		return subject + " passed"
	case result == evidence.ResultFail && r.Gate.ReportOnly:
		return subject + " would fail with " + counted(violations, "violation") + " (report only)"
	case result == evidence.ResultFail:
		return subject + " failed with " + counted(violations, "violation")
	case result == evidence.ResultUndecided && r.Gate.ReportOnly:
		return subject + " would fail as undecided (report only)"
	case result == evidence.ResultUndecided:
		return subject + " undecided with " + counted(violations, "inconclusive check")
	}
	return subject + " could not run"
}

// isEmpty reports whether the whole run, and not only this shard, had nothing to prove.
func isEmpty(r *evidence.Report) bool {
	return len(r.Findings) == 0 && (r.Shard == nil || r.Shard.Total == 0)
}

func otherChecks(r *evidence.Report) string {
	var checks []string
	if len(r.Scans) > 0 {
		checks = append(checks, counted(len(r.Scans), "scanned path"))
	}
	if r.Audit != nil {
		checks = append(checks, "the agent's trajectory")
	}
	if len(checks) == 0 {
		return ""
	}
	return " but " + strings.Join(checks, " and ")
}

func counted(n int, noun string) string {
	switch {
	case n == 1:
		return "1 " + noun
	case strings.HasSuffix(noun, "ch"):
		return fmt.Sprintf("%d %ses", n, noun)
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
