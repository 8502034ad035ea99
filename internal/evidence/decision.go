package evidence

// Decision is the gate's answer.
type Decision struct {
	// Result is what the gate found, whether or not ReportOnly keeps it from the exit code.
	Result     Result `json:"result"`
	ReportOnly bool   `json:"reportOnly,omitempty"`
	// Violations holds those of rule inconclusive too. It is never nil.
	Violations []Violation `json:"violations"`
	Warnings   []Warning   `json:"warnings,omitempty"`
	// Waivers lists every waiver of the policy, used or not.
	Waivers []WaiverUse `json:"waivers,omitempty"`
	// Error says why the gate could not run, and the remedy.
	Error string `json:"error,omitempty"`
}

// Result is the gate's answer in a word.
type Result string

// The results.
const (
	ResultPass      Result = "pass"
	ResultFail      Result = "fail"
	ResultUndecided Result = "undecided"
	ResultError     Result = "error"
)

// Rule names what a violation broke.
type Rule string

// The rules.
const (
	RuleReproduced         Rule = "reproduced"
	RuleForcedVerification Rule = "forced-verification"
	RuleUnproven           Rule = "unproven"
	RuleScan               Rule = "scan"
	RuleAudit              Rule = "audit"
	RuleInconclusive       Rule = "inconclusive"
)

// Violation is one reason that the gate does not pass.
type Violation struct {
	Rule Rule `json:"rule"`
	// FindingID is a finding's id or a scanned path. It is "" for a violation of the whole run.
	FindingID string `json:"findingId"`
	Message   string `json:"message"`
	// Waiver is one line of YAML to paste under waivers:, or "" where none could lift this.
	Waiver string `json:"waiver,omitempty"`
}

// Warning is something to know that does not block.
type Warning struct {
	FindingID string `json:"findingId,omitempty"`
	Message   string `json:"message"`
}

// Waiver lifts the violations of one finding or scanned path for a while.
type Waiver struct {
	ID     string `json:"id"`
	Reason string `json:"reason"`
	// Expires is the last day that it holds, as YYYY-MM-DD in UTC.
	Expires    string `json:"expires"`
	Introduced bool   `json:"introduced,omitempty"`
}

// WaiverUse is a waiver and what it did in this run.
type WaiverUse struct {
	Waiver
	// Status is applied, unused or expired.
	Status string `json:"status"`
}

// ResultOf is the result that a set of violations gives.
func ResultOf(violations []Violation) Result {
	result := ResultPass
	for _, violation := range violations {
		if violation.Rule != RuleInconclusive {
			return ResultFail
		}
		result = ResultUndecided
	}
	return result
}

// ExitCode is 0 for a pass, 1 for a violation, 3 for undecided, and 2 for anything else.
func (d Decision) ExitCode() int {
	switch {
	case d.Result == ResultPass, d.ReportOnly && (d.Result == ResultFail || d.Result == ResultUndecided):
		return 0
	case d.Result == ResultFail:
		return 1
	case d.Result == ResultUndecided:
		return 3
	}
	return 2
}
