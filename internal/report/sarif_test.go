package report

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/sarif"
)

type decodedRun struct {
	Tool        struct{ Driver sarif.Driver }
	Invocations []sarif.Invocation
	Results     []struct {
		sarif.Result
		Properties alertProperties `json:"properties"`
	}
	AutomationDetails struct{ ID string }
}

func sarifOf(t *testing.T, r *evidence.Report) decodedRun {
	t.Helper()
	data, err := SARIF(r)
	must(t, err)
	var log struct{ Runs []decodedRun }
	must(t, json.Unmarshal(data, &log))
	return log.Runs[0]
}

func TestSARIF(t *testing.T) {
	data, err := SARIF(sample())
	must(t, err)
	golden(t, "report.sarif", string(data))
}

func TestAnAlertSurvivesAMoveAndClosesWhenFixed(t *testing.T) {
	moved, retired := verified("ping"), unproven("gone", finding.High)
	moved.Line, moved.Title, retired.Retired = 90, "Another title", true
	before := sarifOf(t, reportOf(verified("other"), verified("ping"))).Results
	after := sarifOf(t, reportOf(moved, fixed("other"), retired)).Results
	if len(after) != 1 || after[0].PartialFingerprints != before[1].PartialFingerprints || after[0].RuleID != before[1].RuleID ||
		before[0].PartialFingerprints == before[1].PartialFingerprints {
		t.Errorf("before %+v\nafter %+v", before, after)
	}
}

func TestEveryResultHasAPlaceInTheRepository(t *testing.T) {
	for file, want := range map[string]string{
		"a b/é:#1%.py":    "api/a%20b/%C3%A9%3A%231%25.py",
		"./x/../y.py":     "api/y.py",
		"":                "api/.proofgate/policy.yml",
		"/etc/passwd":     "api/.proofgate/policy.yml",
		"../outside.py":   "api/.proofgate/policy.yml",
		"C:/src/main.cs":  "api/.proofgate/policy.yml",
		"oci://image:1.0": "api/.proofgate/policy.yml",
	} {
		r := reportOf(unproven("a", finding.Low))
		r.Findings[0].File, r.Findings[0].Line, r.Inputs.PathPrefix = file, 0, "api/"
		got := sarifOf(t, r).Results[0].Locations[0].PhysicalLocation
		if got.ArtifactLocation.URI != want || got.Region.StartLine != 1 {
			t.Errorf("%q is at %+v, want %s", file, got, want)
		}
	}
}

func TestEachSeverityOfARuleKeepsItsScore(t *testing.T) {
	run := sarifOf(t, reportOf(unproven("a", finding.Critical), unproven("b", finding.Low), unproven("c", finding.Low)))
	var scores []string
	for _, result := range run.Results {
		scores = append(scores, run.Tool.Driver.Rules[result.RuleIndex].Properties.SecuritySeverity)
	}
	if !slices.Equal(scores, []string{"6.9", "2.0", "2.0"}) || len(run.Tool.Driver.Rules) != 2 {
		t.Errorf("scores %q from %d rules", scores, len(run.Tool.Driver.Rules))
	}
}

func TestAFailedRunIsNoCleanScan(t *testing.T) {
	invocation := sarifOf(t, Failed(errors.New("no sandbox"))).Invocations[0]
	if invocation.ExecutionSuccessful {
		t.Error("marked successful")
	}
	wantText(t, invocation.Notifications[0].Message.Text, "no sandbox")
}

func TestSARIFKeepsToGitHubsLimits(t *testing.T) {
	r := crowd(sarifMaxResults + 5)
	long := &r.Findings[len(r.Findings)-1]
	long.Title, long.Rule, long.Classes = strings.Repeat("é", 2000), strings.Repeat("r", 400), strings.Split("abcdefghijklmnopqrstuvwxyz", "")
	long.Proof.Witness.Stack = slices.Repeat(long.Proof.Witness.Stack, maxFlowSteps)
	run := sarifOf(t, r)
	first, rule := run.Results[0], run.Tool.Driver.Rules[0]
	if len(run.Results) != sarifMaxResults || first.Properties.FindingID != "ping" || len(first.CodeFlows[0].ThreadFlows[0].Locations) != maxFlowSteps {
		t.Errorf("%d results, starting with %s", len(run.Results), first.Properties.FindingID)
	}
	if len(rule.ID) > 255 || len(rule.FullDescription.Text) > 1024 || len(rule.Properties.Tags) > 10 {
		t.Errorf("rule %+v", rule)
	}
	wantText(t, run.Invocations[0].Notifications[0].Message.Text, "5 less urgent results")
}

func TestSARIFThatWouldNotUploadIsHalved(t *testing.T) {
	r, random, noise := crowd(4000), rand.NewChaCha8([32]byte{}), make([]byte, 3000)
	for i := range r.Findings {
		_, err := random.Read(noise)
		must(t, err)
		a := &r.Findings[i]
		a.Title, a.ID = base64.StdEncoding.EncodeToString(noise[:720]), a.ID+base64.StdEncoding.EncodeToString(noise[720:])
	}
	if run := sarifOf(t, r); len(run.Results) != 2000 || !strings.HasPrefix(run.Results[0].Properties.FindingID, "ping") {
		t.Errorf("%d results, starting with %s", len(run.Results), run.Results[0].Properties.FindingID)
	}
}

func TestOnlyWhatFailsTheJobTurnsCodeScanningRed(t *testing.T) {
	r := reportOf(verified("blocks"), verified("waived"), unproven("claim", finding.Critical))
	r.Gate.Violations = []evidence.Violation{{Rule: evidence.RuleReproduced, FindingID: "blocks"}}
	r.UnchangedScans = []evidence.Scan{{Path: "old", Verdict: "dangerous", Findings: []evidence.ScanFinding{{Rule: "r", Severity: finding.Critical}}}}
	for reportOnly, want := range map[bool][]string{false: {"blocks"}, true: nil} {
		r.Gate.ReportOnly = reportOnly
		var red []string
		run := sarifOf(t, r)
		for _, result := range run.Results {
			if result.Level == sarif.Error || run.Tool.Driver.Rules[result.RuleIndex].Properties.SecuritySeverity >= "7" {
				red = append(red, result.Properties.FindingID)
			}
		}
		if !slices.Equal(red, want) || len(run.Results) != 4 {
			t.Errorf("report-only %v: %q of %d are red", reportOnly, red, len(run.Results))
		}
	}
}

func TestPartOfARunClosesNoOtherAlert(t *testing.T) {
	seen := map[string]bool{}
	for _, part := range []evidence.Report{
		{}, {Inputs: evidence.Inputs{Only: []string{"a"}}}, {Inputs: evidence.Inputs{Only: []string{"b"}}},
		{Shard: &evidence.Shard{Index: 1, Count: 2}}, {Shard: &evidence.Shard{Index: 2, Count: 2}},
		{Inputs: evidence.Inputs{Command: []string{"--patch"}}},
	} {
		id := sarifOf(t, &part).AutomationDetails.ID
		if seen[id] {
			t.Errorf("two runs have the category %s", id)
		}
		seen[id] = true
	}
}
