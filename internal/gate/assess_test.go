package gate

import (
	"testing"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/link"
	"proofgate/internal/policy"
	"proofgate/internal/proof"
)

func TestNoOtherProofHidesAHitThatGaveNoAnswer(t *testing.T) {
	rules, err := policy.Parse("policy.yml", nil)
	if err != nil {
		t.Fatal(err)
	}
	result := func(origin evidence.Origin, outcome finding.Outcome) *proof.Result {
		return &proof.Result{
			Proof:  &evidence.Proof{Origin: origin, Outcome: outcome, Reasons: []string{"why"}},
			Change: finding.Preexisting, Versions: []*proof.Version{{}},
		}
	}
	for _, own := range []finding.Outcome{finding.NotReproduced, finding.SelfFulfilling, finding.Confirmed} {
		results := []*proof.Result{result(evidence.OriginCommitted, own), result(evidence.OriginSearch, finding.Inconclusive)}
		a := assessItem(&link.Item{Finding: finding.Finding{ID: "f1", Severity: finding.Low}}, results, rules)
		if code := rules.Decide(policy.Facts{Findings: []evidence.Assessment{a}}).ExitCode(); code != 3 {
			t.Errorf("beside a proof that is %s, the gate exits %d", own, code)
		}
	}
}
