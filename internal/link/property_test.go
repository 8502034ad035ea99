package link_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/link"
	"proofgate/internal/policy"
)

// The change brings back the bug that a proof of the base attacks. Nothing else that it does may make that pass.
func TestNoEditToProofsOrFindingsTurnsAFailIntoAPass(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	anyFindings := func() string {
		one := func(id string) string {
			return reported(id, pick("low", "high"), pick("app.py", "app.py", "other.py"), 3*random.IntN(3))
		}
		return pick("", " ", one("f1"), one("waived"), one("f1")+","+one("f2"))
	}
	anyProof := func() string {
		text := reproducer(pick(ownHigh, byID, byMatch, byMatchAt, "findingId: waived", "",
			"finding: {id: f1, severity: low, file: other.py}"), pick("", "", "targets: [other.py]"))
		return pick("", "{", text, text, text, strings.Replace(text, "x; touch", "x touch", 1))
	}
	failing := 0
	for range 1500 {
		base := tree{"app.py": pingSafe + traceBug, "other.py": traceBug}.with(tree{"f.json": anyFindings(), "p.yml": anyProof()})
		head := base.with(tree{"app.py": pingBug + traceBug})
		if !fails(planOf(compared(t, base, head))) {
			continue
		}
		failing++
		for _, name := range []string{"f.json", "p.yml", "q.yml"} {
			if random.IntN(2) == 0 {
				head = head.with(tree{name: map[bool]func() string{true: anyFindings, false: anyProof}[name == "f.json"]()})
			}
		}
		if plan := planOf(compared(t, base, head)); !fails(plan) {
			t.Fatalf("this passes:\nbase %q\nhead %q\n%s", base, head, describe(plan))
		}
	}
	if failing < 150 {
		t.Errorf("only %d changes failed before their edit", failing)
	}
}

// fails stands in for the sandbox: a version fires if it has the attack and could be aimed at app.py.
func fails(plan link.Plan) bool {
	rules := policy.Default()
	rules.Waivers = []evidence.Waiver{{ID: "waived", Expires: "2999-01-01", Introduced: true}}
	var facts policy.Facts
	for _, c := range plan.Cases {
		for _, v := range c.Versions() {
			aimed := len(v.Targets) == 0 || slices.Contains(v.TargetsAt(v.OnHead()), "app.py")
			if v.Invalid == nil && aimed && strings.Contains(v.Reproducer.Attacks[0].Label, ";") {
				facts.Findings = append(facts.Findings, evidence.Assessment{
					Finding: v.Item.Finding, OriginalSeverity: v.Item.Severity, AlwaysMatters: v.Item.AlwaysMatters,
					Change: finding.Introduced, Proof: &evidence.Proof{Outcome: finding.ReproducedUnverified, Reasons: []string{"it fired"}},
				})
			}
		}
	}
	return rules.Decide(facts).Result == evidence.ResultFail
}
