package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/sarif"
)

// maxFlowSteps is what GitHub keeps of a stack.
const maxFlowSteps = 1000

// alert is a finding or a scan's match, for code scanning.
type alert struct {
	rule sarif.RuleFacts
	// identity depends on no line, so that the alert survives a move.
	identity   string
	severity   finding.Severity
	failsJob   bool
	fires      bool
	at         sarif.Location
	message    []string
	flows      []sarif.CodeFlow
	properties any
}

type alertProperties struct {
	FindingID string          `json:"findingId"`
	Verdict   finding.Verdict `json:"verdict"`
	State     finding.State   `json:"state"`
	Tier      finding.Tier    `json:"tier"`
	Outcome   finding.Outcome `json:"outcome"`
	Change    finding.Change  `json:"change,omitempty"`
}

// alertsOf puts the scans' matches ahead of the claims that nobody tried to prove. Only those that fit are built.
func alertsOf(r *evidence.Report) []func() alert {
	var urgent, matches, claims []func() alert
	for _, e := range byUrgency(r) {
		build := func() alert { return findingAlert(r, e) }
		switch {
		// A miss in a pull request's text lifts nothing, and so closes nothing.
		case e.Retired, e.Verdict == finding.Refuted && !e.OnlyBlocks:
		case e.blocks || e.hasReproducer():
			urgent = append(urgent, build)
		default:
			claims = append(claims, build)
		}
	}
	for _, scan := range r.AllScans() {
		blocks := slices.ContainsFunc(r.Gate.Violations, func(v evidence.Violation) bool { return v.FindingID == scan.Path })
		for _, match := range scan.Findings {
			matches = append(matches, func() alert { return matchAlert(r, scan, match, blocks) })
		}
	}
	return slices.Concat(urgent, matches, claims)
}

// addTo rates the alert. Code scanning makes a check of its own, which fails on an error and on a score
// of 7 or more, so only what fails the job may have either. The score is the rule's, so the id tells it.
func (a alert) addTo(run *sarif.Run, occurrences map[string]int) {
	const highestMedium = "6.9"
	level, score := sarif.Rate(a.severity)
	a.rule.ID += "/" + string(a.severity)
	switch high := a.severity.AtLeast(finding.High); {
	case a.failsJob && high:
		a.rule.ID += "/blocking"
	case a.failsJob:
		level = sarif.Error
	case high:
		level, score = sarif.Warning, highestMedium
	case a.fires:
		level = sarif.Warning
	}
	a.rule.Score = score
	result := run.Add(a.rule, level, a.at, a.message...)
	hash := sarif.Hash(a.identity)
	occurrences[hash]++
	result.PartialFingerprints.LineHash = fmt.Sprintf("%s:%d", hash, occurrences[hash])
	result.CodeFlows, result.Properties = a.flows, a.properties
}

func findingAlert(r *evidence.Report, e entry) alert {
	rule := sarif.RuleFacts{ID: "finding/" + e.ID, Title: titleOf(e.Assessment), Family: e.ID, Tags: e.Classes}
	rule.Help = "VERIFIED: a reproducer showed the bug in a sandbox. UNVERIFIED: nothing has settled it yet. " +
		"For the evidence, run: proofgate show ID"
	if e.Rule != "" {
		rule.ID, rule.Family = cmp.Or(e.Tool, "rule")+"/"+e.Rule, strings.TrimSpace(e.Tool+" "+e.Rule)
	}
	return alert{
		rule: rule, identity: "finding\x00" + e.ID, severity: e.Severity,
		failsJob: e.blocks && !r.Gate.ReportOnly, fires: e.Proof.Outcome.Fires(),
		at: findingLocation(r, e.Assessment), message: findingMessage(e.Assessment), flows: codeFlows(r, e.Proof),
		properties: alertProperties{e.ID, e.Verdict, e.State, e.Tier, e.Proof.Outcome, e.Change},
	}
}

func matchAlert(r *evidence.Report, scan evidence.Scan, match evidence.ScanFinding, blocks bool) alert {
	description := cmp.Or(match.Description, match.Rule)
	at := firstInRepository(r, scan.Path)
	if inRepository(match.File) {
		at = sarif.At(fileURI(r, match.File), match.Line, 0)
	}
	return alert{
		rule: sarif.RuleFacts{
			ID: "scan/" + match.Rule, Title: description, Family: "Static scan: " + match.Rule,
			Help: "A static scan matched this code. Read it before anything runs it.",
		},
		identity: strings.Join([]string{"scan", match.Rule, match.File, match.Match}, "\x00"), severity: match.Severity,
		failsJob: blocks && !r.Gate.ReportOnly && match.Severity.AtLeast(finding.High),
		at:       at, message: []string{description, match.Match, "The scan rates " + scan.Path + " " + scan.Verdict + "."},
	}
}

func findingMessage(a *evidence.Assessment) []string {
	lines := []string{fmt.Sprintf("%s (%s): %s", a.Verdict, outcomePhrase(a), titleOf(a))}
	if a.File != "" && !inRepository(a.File) {
		lines = append(lines, "Reported at "+place(a.File, a.Line)+", outside the repository.")
	}
	if a.Verdict == finding.Refuted {
		lines[0] = fmt.Sprintf("%s (no committed reproducer): %s", finding.Unverified, titleOf(a))
		return append(lines, "A reproducer in the pull request's text missed. Commit it to close this alert.")
	}
	if a.Proof.Outcome == finding.NotRun && a.Search == nil {
		return lines
	}
	lines = slices.Concat(lines, reasonsOf(a), []string{reachPhrase(a.Proof)})
	if attack, ok := decisiveAttack(a.Proof); ok && a.Proof.Outcome.Fires() {
		if attack.Input != "" {
			lines = append(lines, "Attack: "+attack.Input)
		}
		lines = append(lines, "Effect: "+attack.Effect)
	}
	return append(lines, a.Proof.Next)
}

func findingLocation(r *evidence.Report, a *evidence.Assessment) sarif.Location {
	if inRepository(a.File) {
		return sarif.At(fileURI(r, a.File), a.Line, a.EndLine)
	}
	if a.Proof.Origin == evidence.OriginPullRequest {
		return firstInRepository(r, a.Proof.Targets...)
	}
	return firstInRepository(r, append(slices.Clone(a.Proof.Targets), a.Proof.Path)...)
}

// firstInRepository places a result that has no place of its own, for which GitHub would refuse the whole file.
func firstInRepository(r *evidence.Report, files ...string) sarif.Location {
	files = append(slices.Clip(files), finding.PolicyFile)
	return sarif.At(fileURI(r, files[slices.IndexFunc(files, inRepository)]), 1, 0)
}

// codeFlows shows the way to the effect or, where there was none, how far the input got.
func codeFlows(r *evidence.Report, p *evidence.Proof) []sarif.CodeFlow {
	steps := stackSteps(r, p.Witness)
	if len(steps) == 0 {
		steps = reachSteps(r, p.Place, p.Reach)
	}
	if len(steps) == 0 {
		return nil
	}
	return []sarif.CodeFlow{{ThreadFlows: []sarif.ThreadFlow{{Locations: steps}}}}
}

func reachSteps(r *evidence.Report, at *finding.Place, reach *evidence.Reach) (steps []sarif.Step) {
	if at == nil || reach == nil || !inRepository(at.File) || !reach.Ran && reach.LastLine == 0 {
		return nil
	}
	add := func(line int, text string) {
		location := sarif.At(fileURI(r, at.File), line, 0)
		location.Message = sarif.Message(text)
		steps = append(steps, sarif.Step{Location: location})
	}
	last := cmp.Or(reach.LastLine, at.Statement.First, at.Lines.First)
	if at.HasFunction() && at.Lines.First != last {
		add(at.Lines.First, cmp.Or(at.Function, "the function")+" ran")
	}
	add(last, reach.Summary)
	return steps
}

// stackSteps follows the witness's stack inwards, through the frames that GitHub can show.
func stackSteps(r *evidence.Report, witness *evidence.Witness) (steps []sarif.Step) {
	if witness == nil {
		return nil
	}
	for _, frame := range witness.Stack {
		foreign := frame.Owner == finding.OwnerOther || frame.Owner == finding.OwnerReproducer
		if foreign || !inRepository(frame.File) || len(steps) == maxFlowSteps {
			continue
		}
		text := cmp.Or(frame.Function, frame.File)
		if len(steps) == 0 && witness.Call != "" {
			text += ": " + witness.Call
		}
		at := sarif.At(fileURI(r, frame.File), frame.Line, 0)
		at.Message = sarif.Message(text)
		steps = append(steps, sarif.Step{Location: at})
	}
	slices.Reverse(steps)
	return steps
}
