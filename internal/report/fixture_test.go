package report

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
)

var update = flag.Bool("update", false, "rewrite the files in testdata")

// hostile holds something that each format would act on.
const hostile = "::error::x ##[error]y \x1b[31m\r\n::set-output name=a::b\n</script><img src=x onerror=\"document.title='owned'\"> " +
	"<!-- ``` ` | [link](http://evil.example) www.evil.example @octocat #123 GH-7 :smile: **b** $x$ {0} \u202eevil \\"

func unproven(id string, severity finding.Severity) evidence.Assessment {
	return evidence.Assessment{
		Finding: finding.Finding{
			ID: id, Title: "Use of weak MD5 hash for security", Tool: "Bandit", Rule: "B324", Severity: severity,
			Classes: []string{"CWE-327"}, File: "app/cache.py", Line: 9,
		},
		OriginalSeverity: severity, Verdict: finding.Unverified, State: finding.Candidate, Tier: finding.Unproven,
		Ladder: []finding.State{finding.Candidate},
		Proof: &evidence.Proof{
			Outcome: finding.NotRun, Completeness: evidence.Full, Degradation: []evidence.Degradation{},
			Reasons: []string{"No reproducer names this finding."}, ReasonCodes: []string{"no-reproducer"}, Next: "Write one with proofgate new.",
		},
	}
}

func proofOf(hits, run int) *evidence.Proof {
	p := &evidence.Proof{
		Outcome: finding.NotReproduced, Completeness: evidence.Full, Degradation: []evidence.Degradation{},
		Reasons: []string{"Every attack missed, and the code was exercised."}, Next: "Keep the proof as a regression test.",
		Path: ".proofgate/proofs/ping.yml", Origin: evidence.OriginCommitted, Oracle: "command_execution", Targets: []string{"app/net.py"},
		Attempts:          evidence.Attempts{Required: 3, Run: run, Successes: hits, Rate: float64(hits) / float64(run)},
		IndependentReplay: evidence.Replay{Status: "not-run"},
		Controls: evidence.Controls{
			Knockout: evidence.Control{Status: "passed", Detail: "the run ends differently without app/net.py"},
			Benign:   evidence.Control{Status: "passed"}, Witness: evidence.Control{Status: "not-run"},
		},
		Environment: evidence.Environment{Backend: "namespaces", Assurance: "high"},
	}
	effect, answer := "the canary was not created", "not-fired"
	if hits > 0 {
		effect, answer = "the canary was created", "fired"
		p.Outcome, p.Reasons, p.Next = finding.Confirmed, []string{"The attack ran a command."}, "Fix the code, and run again."
		p.IndependentReplay.Status, p.Controls.Witness.Status = "confirmed", "passed"
		p.Witness = &evidence.Witness{Call: "subprocess.Popen", Stack: []finding.Frame{
			{File: "/usr/lib/python3/subprocess.py", Line: 548, Function: "run", Owner: finding.OwnerOther},
			{File: "app/net.py", Line: 5, Function: "ping", Owner: finding.OwnerRepository},
			{File: "app/views.py", Line: 12, Function: "status", Owner: finding.OwnerRepository},
			{File: "poc.py", Line: 3, Function: "<module>", Owner: finding.OwnerReproducer},
		}}
	}
	p.Attacks = []evidence.Attack{{Input: "x; touch {{CANARY}}", Outcome: p.Outcome, Run: run, Hits: hits, Effect: effect}}
	for range 3 {
		p.Attempts.Detail = append(p.Attempts.Detail,
			evidence.Attempt{Role: "attack", Status: "completed", Answer: answer, Reason: effect, DurationMs: 21, Stdout: "PING x\n"})
	}
	p.Attempts.Detail = append(p.Attempts.Detail, evidence.Attempt{
		Role: "knockout", Status: "completed", Answer: "inconclusive", Reason: "the run could not load", ExitCode: 1, DurationMs: 18,
		Stderr: "Traceback (most recent call last):\nImportError: cannot import name 'ping'\n",
	})
	return p
}

func verified(id string) evidence.Assessment {
	return evidence.Assessment{
		Finding: finding.Finding{
			ID: id, Title: "Shell injection in ping", Severity: finding.Critical, Classes: []string{"CWE-78"}, File: "app/net.py", Line: 5,
		},
		OriginalSeverity: finding.Critical, Verdict: finding.Verified, State: finding.ExploitConfirmed, Tier: finding.ExecutionProven,
		Ladder: []finding.State{finding.Candidate, finding.ReproducerGenerated, finding.Reproduced, finding.ExploitConfirmed},
		Change: finding.Introduced, Proof: proofOf(3, 3),
		Excerpt: &evidence.Excerpt{FirstLine: 4, Lines: []string{"def ping(host):", "\treturn run('ping ' + host, shell=True)"}},
	}
}

// fixed was flaky on the base.
func fixed(id string) evidence.Assessment {
	a := verified(id)
	a.Title, a.Verdict, a.State, a.Change = "Shell injection in trace", finding.Refuted, finding.FixVerified, finding.Fixed
	a.Ladder = append(a.Ladder, finding.FixReplayBlocked, finding.FixVerified)
	a.Proof, a.BaseProof = proofOf(0, 30), proofOf(3, 10)
	a.Proof.Attempts.Confidence = 0.99998
	a.Proof.Completeness, a.Proof.Degradation = evidence.Degraded, []evidence.Degradation{evidence.TestsNotRun}
	return a
}

// reportOf blocks on every finding that is verified.
func reportOf(findings ...evidence.Assessment) *evidence.Report {
	r := &evidence.Report{
		Schema: evidence.Schema, Version: evidence.Version, ToolVersion: "1.2.3", Revision: strings.Repeat("a1", 20),
		StartedAt: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC), Findings: append([]evidence.Assessment{}, findings...),
		Gate:   evidence.Decision{Violations: []evidence.Violation{}},
		Inputs: evidence.Inputs{Digest: "digest", Command: []string{"proofgate", "run", "--findings", "out/*.sarif"}, Policy: evidence.PolicySource{From: "defaults"}},
	}
	for _, a := range findings {
		if a.Verdict == finding.Verified {
			r.Gate.Violations = append(r.Gate.Violations, evidence.Violation{
				Rule: evidence.RuleReproduced, FindingID: a.ID, Message: "a critical finding fires on the head",
				Waiver: fmt.Sprintf("- {id: %q, reason: WHY, expires: 2026-02-01}", a.ID),
			})
		}
	}
	r.Gate.Result = evidence.ResultOf(r.Gate.Violations)
	return r
}

// sample has something of every part of a report.
func sample() *evidence.Report {
	r := reportOf(unproven("weak-hash", finding.High), fixed("trace"), verified("ping"))
	r.BaseRevision = strings.Repeat("b2", 20)
	r.Inputs.Policy = evidence.PolicySource{From: "base", Path: ".proofgate/policy.yml", HeadDiffers: true}
	r.Gate.Warnings = []evidence.Warning{{FindingID: "weak-hash", Message: "a high finding has no reproducer"}}
	r.Gate.Waivers = []evidence.WaiverUse{{Waiver: evidence.Waiver{ID: "old", Reason: "being replaced", Expires: "2025-12-31"}, Status: "expired"}}
	r.NotChecked = []string{"Only the attacks in the reproducers were tried."}
	r.Scans = []evidence.Scan{{Path: "skills/deploy", Profile: "skill", Verdict: "caution", Findings: []evidence.ScanFinding{
		{Rule: "dump_all_env", Severity: finding.High, File: "skills/deploy/run.sh", Line: 2, Match: "printenv", Description: "prints the environment"},
	}}}
	r.Audit = &evidence.Audit{Qualified: true, Classification: "clean", Receipt: json.RawMessage(`{"ok":true}`)}
	return r
}

// searched is a pull request whose search hit a new line, among older findings with every other result.
func searched() *evidence.Report {
	hit := verified("ping")
	hit.Touch, hit.Access, hit.Proof.Origin = evidence.TouchAdded, evidence.AccessStranger, evidence.OriginSearch
	hit.Proof.Reach = &evidence.Reach{Entered: true, Ran: true, Arrived: true, Summary: "the attack entered `ping`, and arrived at line 5"}
	hit.Search = &evidence.Search{
		Result: evidence.SearchHit, Way: "POST /ping, form field host", Curl: "curl -d 'host=x; id' http://127.0.0.1:8000/ping",
		Keep: "cp proofgate-out/found/ping.yml .proofgate/proofs/",
	}
	findings := []evidence.Assessment{hit}
	for i, result := range slices.Repeat(evidence.SearchResults()[1:], 3) {
		a := unproven(fmt.Sprint("scan-", i), finding.Medium)
		if a.Search, a.Untouched = new(evidence.Search{Result: result, Reason: "the search got this far"}), i > 1; !a.Untouched {
			a.Touch = evidence.TouchEdited
		}
		findings = append(findings, a)
	}
	r := reportOf(findings...)
	r.BaseRevision = strings.Repeat("b2", 20)
	r.Apps = []evidence.App{{Routes: 12, Requests: 340, Block: "app:\n  run: [flask, run]\n  port: 8000\n"}}
	r.Inputs.Files = []evidence.FindingsFile{{Path: "bandit.sarif", Active: len(findings)}}
	r.Inputs.Proofs = []evidence.ProofsFolder{{Path: finding.ProofsDir}}
	return r
}

// poisoned has text in every field that a user, a scanner or a reproducer can fill.
func poisoned(text string) *evidence.Report {
	r := sample()
	r.Revision, r.BaseRevision, r.ToolVersion, r.NotChecked = text, text, text, []string{text}
	r.Inputs.Command, r.Inputs.Policy.Path, r.Inputs.PathPrefix = []string{"proofgate", "run", text}, text, text
	r.Gate.Violations[0] = evidence.Violation{Rule: evidence.RuleReproduced, FindingID: text, Message: text, Waiver: text}
	r.Gate.Warnings = []evidence.Warning{{Message: text}}
	r.Gate.Waivers[0].Waiver = evidence.Waiver{ID: text, Reason: text, Expires: text}
	r.Scans[0].Path, r.Scans[0].Profile = text, text
	r.Scans[0].Findings[0] = evidence.ScanFinding{Rule: text, Severity: finding.High, File: text, Line: -1, Match: text, Description: text}
	r.Apps = []evidence.App{{Dir: text, Block: text, Error: text, Log: text}}
	r.Inputs.Files, r.Inputs.Proofs = []evidence.FindingsFile{{Path: text}}, []evidence.ProofsFolder{{Path: text}}
	r.Audit.Classification, r.Audit.Blockers = text, []string{text}
	for i := range r.Findings {
		a := &r.Findings[i]
		a.Finding = finding.Finding{
			ID: text, Title: text, Tool: text, Rule: text, Severity: a.Severity, Classes: []string{text}, File: text, Line: 1,
			Description: text + ".", Remediation: text, Related: []finding.Frame{{File: text}},
		}
		a.Search = &evidence.Search{Result: evidence.SearchResult(text), Reason: text, Way: text, Curl: text, Keep: text}
		a.Proof.Reach, a.Proof.Place = &evidence.Reach{Ran: true, Summary: text + "!"}, &finding.Place{File: text, Function: text}
		a.Proof.Variants = &evidence.Variants{Hit: text, Oracle: text}
		a.ChangeReason, a.Excerpt = text, &evidence.Excerpt{FirstLine: 1, Lines: []string{text}}
		for _, s := range sidesOf(a) {
			p := s.proof
			p.Reasons, p.Next, p.Path, p.Oracle, p.Targets = []string{text, text}, text, text, text, []string{text}
			p.Degradation, p.IndependentReplay.Status = []evidence.Degradation{evidence.Degradation(text)}, text
			p.Attacks = []evidence.Attack{{Input: text, Effect: text + "."}}
			p.Controls.Knockout = evidence.Control{Status: text, Detail: text}
			p.Witness = &evidence.Witness{Call: text, Stack: []finding.Frame{{File: text, Function: text, Owner: finding.OwnerRepository}}}
			p.Attempts.Detail = []evidence.Attempt{{Role: text, Answer: text, Signal: text, Reason: text, Stdout: text, Stderr: text, Log: text}}
		}
	}
	return r
}

// crowd has one verified finding, after many with no reproducer.
func crowd(count int) *evidence.Report {
	findings := make([]evidence.Assessment, count)
	for i := range findings {
		findings[i] = unproven(fmt.Sprintf("bandit-b324-%08x", i), finding.Severities()[i%4])
		findings[i].File, findings[i].Line = fmt.Sprintf("app/package%d/module%d.py", i%97, i%1009), i%500+1
	}
	findings[count-1] = verified("ping")
	return reportOf(findings...)
}

func golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update {
		must(t, os.WriteFile(path, []byte(got), 0o644))
	}
	if want := readText(t, path); got != want {
		t.Errorf("%s differs; if that is meant, run the test with -update. Got:\n%s", path, got)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readText(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("want %q in:\n%s", part, finding.Clip(got, 3000))
		}
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error; want one with %q", parts)
	}
	wantText(t, err.Error(), parts...)
}
