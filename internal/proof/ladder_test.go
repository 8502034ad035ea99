package proof

import (
	"strings"
	"testing"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
)

func TestAVerifiedFindingNamesTheProofThatConfirmedIt(t *testing.T) {
	result := func(path string, outcome finding.Outcome, code finding.Code, change finding.Change) *Result {
		p := &evidence.Proof{Path: path, Outcome: outcome}
		lead(p, code, string(code))
		return &Result{Proof: p, Change: change}
	}
	old := result("old.yml", finding.Confirmed, finding.CodeConfirmed, finding.Preexisting)
	fresh := result("new.yml", finding.ReproducedBelowThreshold, finding.CodeBelowThreshold, finding.Introduced)
	a := Assess(finding.Finding{}, []*Result{old, fresh})
	if a.Verdict != finding.Verified || a.Change != finding.Introduced || !strings.HasPrefix(a.Proof.Reasons[0], "old.yml confirms it") {
		t.Errorf("got %s and %s, because %q", a.Verdict, a.Change, a.Proof.Reasons)
	}
	if len(fresh.Proof.Reasons) != 1 {
		t.Errorf("the result itself was changed: %q", fresh.Proof.Reasons)
	}
}
