package policy_test

import (
	"slices"
	"testing"
	"time"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/policy"
	"proofgate/internal/proof"
)

var lateOnJune1 = time.Date(2030, 6, 2, 1, 0, 0, 0, time.FixedZone("east", 2*60*60))

func assessed(outcome finding.Outcome, change finding.Change, severity finding.Severity, classes ...string) evidence.Assessment {
	result := &proof.Result{Proof: &evidence.Proof{Outcome: outcome, Reasons: []string{"why"}}, Change: change}
	a := proof.Assess(finding.Finding{ID: `f "1"`, Severity: severity, Classes: classes}, []*proof.Result{result})
	a.Reported = true
	return a
}

func decide(t *testing.T, text string, a evidence.Assessment) evidence.Decision {
	t.Helper()
	p, err := policy.Parse("policy.yml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return p.Decide(policy.Facts{Findings: []evidence.Assessment{a}, Today: lateOnJune1})
}

func TestDecide(t *testing.T) {
	with := func(a evidence.Assessment, change func(*evidence.Assessment)) evidence.Assessment {
		change(&a)
		return a
	}
	waiver := func(more string) string { return `waivers: [{id: 'f "1"', reason: r, ` + more + `}]` }
	confirmed := assessed(finding.Confirmed, "", finding.High)
	old := assessed(finding.Confirmed, finding.Preexisting, finding.High)
	found := func(a evidence.Assessment, entry evidence.Entry) evidence.Assessment {
		proved := *a.Proof
		proved.Origin = evidence.OriginSearch
		a.Proof, a.Search = &proved, &evidence.Search{Result: evidence.SearchHit, Entry: entry}
		return a
	}
	cutOff := with(assessed(finding.NotRun, "", finding.High), func(a *evidence.Assessment) { a.Search = &evidence.Search{Unfinished: true} })
	race := assessed(finding.NotRun, "", finding.Low, "CWE-362")
	for name, c := range map[string]struct {
		policy string
		a      evidence.Assessment
		exit   int
		rule   evidence.Rule
	}{
		"confirmed":                       {"", confirmed, 1, evidence.RuleReproduced},
		"a hit over HTTP":                 {"", found(confirmed, evidence.EntryHTTP), 1, evidence.RuleReproduced},
		"a library's hit warns":           {"", found(confirmed, evidence.EntryFunction), 0, ""},
		"a library's hit blocks if asked": {"search: {blockOn: function}", found(confirmed, evidence.EntryFunction), 1, evidence.RuleReproduced},
		"a hit that warns lifts nothing":  {"onUnproven: fail", found(confirmed, evidence.EntryFunction), 1, evidence.RuleUnproven},
		"a search that was cut off":       {"", cutOff, 3, evidence.RuleInconclusive},
		"cut off and untouched":           {"", with(cutOff, func(a *evidence.Assessment) { a.Untouched = true }), 0, ""},
		"below the threshold":             {"", assessed(finding.ReproducedBelowThreshold, "", finding.High), 1, evidence.RuleReproduced},
		"below failOn":                    {"", assessed(finding.Confirmed, "", finding.Medium), 0, ""},
		"below failOn but forced":         {"", assessed(finding.Confirmed, "", finding.Low, "HG-ASYNC"), 1, evidence.RuleReproduced},
		"preexisting":                     {"", old, 0, ""},
		"preexisting fails":               {"onPreexisting: fail", old, 1, evidence.RuleReproduced},
		"preexisting beside no answer":    {"", with(old, func(a *evidence.Assessment) { a.Unsettled = "timeout" }), 3, evidence.RuleInconclusive},
		"unknown counts as introduced":    {"", assessed(finding.Confirmed, finding.Unknown, finding.High), 1, evidence.RuleReproduced},
		"refuted":                         {"", assessed(finding.NotReproduced, "", finding.Critical, "CWE-362"), 0, ""},
		"self-fulfilling":                 {"", assessed(finding.SelfFulfilling, "", finding.High), 3, evidence.RuleInconclusive},
		"inconclusive warns":              {"onInconclusive: warn", assessed(finding.Inconclusive, "", finding.High), 0, ""},
		"inconclusive and low":            {"", assessed(finding.Inconclusive, "", finding.Low), 0, ""},
		"unparsable always matters":       {"", with(assessed(finding.InvalidReproducer, "", finding.Low), func(a *evidence.Assessment) { a.AlwaysMatters = true }), 3, evidence.RuleInconclusive},
		"a violation outranks undecided":  {"", assessed(finding.Inconclusive, "", finding.Low, "CWE-416"), 1, evidence.RuleForcedVerification},
		"forced":                          {"", race, 1, evidence.RuleForcedVerification},
		"forced but untouched":            {"", with(race, func(a *evidence.Assessment) { a.Untouched = true }), 0, ""},
		"a block cannot clear it":         {"", with(assessed(finding.NotReproduced, "", finding.Low, "CWE-362"), func(a *evidence.Assessment) { a.OnlyBlocks = true }), 1, evidence.RuleForcedVerification},
		"unproven warns":                  {"", assessed(finding.NotRun, "", finding.High), 0, ""},
		"unproven fails":                  {"onUnproven: fail", assessed(finding.NotRun, "", finding.High), 1, evidence.RuleUnproven},
		"waived on its last day in UTC":   {waiver("expires: 2030-06-01"), confirmed, 0, ""},
		"waiver expired":                  {waiver("expires: 2030-05-31"), confirmed, 1, evidence.RuleReproduced},
		"a leftover waiver and a blinded proof": {waiver("expires: 2099-01-01"), with(assessed(finding.Inconclusive, finding.Unknown, finding.High),
			func(a *evidence.Assessment) { a.BaseProof = &evidence.Proof{Outcome: finding.NotReproduced} }), 3, evidence.RuleInconclusive},
		"waiver for an old bug": {waiver("expires: 2099-01-01"), assessed(finding.Confirmed, finding.Unknown, finding.High), 1, evidence.RuleReproduced},
	} {
		t.Run(name, func(t *testing.T) {
			d := decide(t, c.policy, c.a)
			if d.ExitCode() != c.exit || (c.rule != "") != slices.ContainsFunc(d.Violations, func(v evidence.Violation) bool { return v.Rule == c.rule }) {
				t.Errorf("exit %d with %+v", d.ExitCode(), d.Violations)
			}
			if d.ReportOnly = true; d.ExitCode() != 0 {
				t.Error("report-only does not exit 0")
			}
		})
	}
}

func TestThePrintedWaiverLiftsItsViolation(t *testing.T) {
	a := assessed(finding.Confirmed, finding.Introduced, finding.High)
	d := decide(t, "waivers:\n  "+decide(t, "", a).Violations[0].Waiver, a)
	if d.Result != evidence.ResultPass || d.Waivers[0].Status != "applied" {
		t.Errorf("got %+v", d)
	}
}

func TestAnErrorIsNeverExitZero(t *testing.T) {
	for _, result := range []evidence.Result{evidence.ResultError, ""} {
		if code := (evidence.Decision{Result: result, ReportOnly: true}).ExitCode(); code != 2 {
			t.Errorf("result %q exits %d", result, code)
		}
	}
}
