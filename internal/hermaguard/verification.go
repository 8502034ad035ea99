package hermaguard

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
)

// verification is the verify command's evidence, in hermaguard's shape.
type verification struct {
	Tool    string          `json:"tool"`
	Version string          `json:"version"`
	Finding json.RawMessage `json:"finding"`
	Result  struct {
		Verdict finding.Verdict `json:"verdict"`
		Signal  string          `json:"signal"`
		Reason  string          `json:"reason"`
		// ExitCode is null after a timeout.
		ExitCode   *int                 `json:"exit_code"`
		Stdout     string               `json:"stdout"`
		Stderr     string               `json:"stderr"`
		DurationMs int64                `json:"duration_ms"`
		TimedOut   bool                 `json:"timed_out"`
		Sandbox    evidence.Environment `json:"sandbox"`
	} `json:"verification"`
}

// newVerification shows the first attempt that fired, or else the first.
func newVerification(a evidence.Assessment, given json.RawMessage) verification {
	attempts := a.Proof.Attempts.Detail
	shown := attempts[max(0, slices.IndexFunc(attempts, func(run evidence.Attempt) bool { return run.Role == "attack" && run.Answer == "fired" }))]
	v := verification{Tool: "proofgate", Version: evidence.ToolVersion, Finding: given}
	r := &v.Result
	r.Verdict, r.Signal, r.Reason, r.Sandbox = a.Verdict, withoutPolicy(shown.Reason), withoutPolicy(a.Proof.Reasons[0]), a.Proof.Environment
	r.Stdout, r.Stderr, r.DurationMs, r.TimedOut = shown.Stdout, shown.Stderr, shown.DurationMs, shown.TimedOut
	if !shown.TimedOut {
		r.ExitCode = &shown.ExitCode
	}
	return v
}

// withoutPolicy fits the gate's advice to verify, which has --timeout and reads no policy.
func withoutPolicy(reason string) string {
	return strings.NewReplacer(
		"proof.timeout in the policy", "--timeout",
		" in the policy", " in a policy (only proofgate run reads one)",
	).Replace(reason)
}

// print starts with the verdict.
func (v verification) print(w io.Writer) {
	const shownBytes = 200
	r := v.Result
	fmt.Fprintf(w, "verdict: %s\n", r.Verdict)
	for _, line := range [][2]string{
		{"signal", r.Signal}, {"reason", r.Reason},
		{"stdout", finding.Clip(r.Stdout, shownBytes)}, {"stderr", finding.Clip(r.Stderr, shownBytes)},
	} {
		if line[1] != "" {
			fmt.Fprintf(w, "  %s: %s\n", line[0], finding.LogLine(line[1]))
		}
	}
}
