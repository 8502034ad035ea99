package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
)

// This file words a finding's whole evidence, for show and the HTML page.

// claimFacts is what the finding's author said, which is no evidence.
func claimFacts(a *evidence.Assessment) facts {
	var f facts
	f.add("Classes", strings.Join(a.Classes, ", "))
	f.add("Tool", strings.TrimSpace(a.Tool+" "+a.Rule))
	if a.Description != a.Title {
		f.add("Claim", strings.Split(strings.ReplaceAll(a.Description, "\r\n", "\n"), "\n")...)
	}
	var related []string
	for _, frame := range a.Related {
		related = append(related, place(frame.File, frame.Line))
	}
	f.addCode("Related", related...)
	return f
}

// summaryFacts is what leads a finding's whole evidence.
func summaryFacts(a *evidence.Assessment) facts {
	return slices.Concat(leadFacts(a), searchFacts(a.Search), variantFacts(a.Proof.Variants))
}

func adviceFacts(r *evidence.Report, a *evidence.Assessment) facts {
	f := nextFacts(r, a)
	if a.KeepPlace != "" {
		f.add("Paste", "its place was traced through git's history; to keep it in a shallow clone, add this under finding:", a.KeepPlace)
	}
	if a.Remediation != nextStep(a) {
		f.add("Remedy", strings.Split(strings.ReplaceAll(a.Remediation, "\r\n", "\n"), "\n")...)
	}
	return f
}

// side is one of a finding's proofs.
type side struct {
	title string
	proof *evidence.Proof
	// leads says that its reasons and reach are among the summaryFacts.
	leads bool
}

func sidesOf(a *evidence.Assessment) []side {
	var sides []side
	if a.BaseProof != nil {
		sides = []side{{"On the head", a.Proof, true}, {"On the base", a.BaseProof, false}}
	} else if a.Proof.Outcome != finding.NotRun {
		sides = []side{{"Evidence", a.Proof, true}}
	}
	for _, other := range a.OtherProofs {
		sides = append(sides, side{"Another reproducer", other, false})
	}
	return sides
}

// attackFacts is what a proof tried, and what came of it.
func attackFacts(s side) (f facts) {
	p := s.proof
	if !s.leads {
		f.add("Why", p.Reasons...)
		f.add("Reach", reachPhrase(p))
	}
	for i, attack := range p.Attacks {
		f.addCode(attackName(p, i), cmp.Or(attack.Input, "(written into the script)"))
		f.add("Effect", strings.TrimSuffix(fmt.Sprintf("%d of %d hit: %s", attack.Hits, attack.Run, attack.Effect), ": "))
	}
	f.addCode("Stack", stackLines(p.Witness, math.MaxInt)...)
	return f
}

// trustFacts is how far a proof can be relied on.
func trustFacts(p *evidence.Proof) facts {
	if p.Outcome == finding.NotRun {
		return nil
	}
	var f facts
	f.add("Outcome", fmt.Sprintf("%s (completeness %s)", p.Outcome, p.Completeness))
	f.add("Attempts", attemptsPhrase(p))
	f.add("Knockout", controlPhrase(p.Controls.Knockout))
	f.add("Benign", controlPhrase(p.Controls.Benign))
	f.add("Witness", controlPhrase(p.Controls.Witness))
	f.add("Caveats", caveats(p)...)
	f.add("Proof", joinWords(p.Path, string(p.Origin)))
	f.add("Oracle", p.Oracle)
	if at := p.Place; at != nil {
		f.add("Place", joinWords(place(at.File, cmp.Or(at.Statement.First, at.Lines.First)), at.Function))
	}
	f.add("Targets", strings.Join(p.Targets, ", "))
	if sandbox := p.Environment; sandbox.Backend != "" {
		f.add("Sandbox", sandbox.Backend+", "+sandbox.Assurance+" assurance")
		f.add("Enforced", strings.Join(sandbox.Enforced, ", "))
	}
	return f
}

func attackName(p *evidence.Proof, index int) string {
	if len(p.Attacks) < 2 {
		return "Attack"
	}
	return "Attack " + strconv.Itoa(index+1)
}

func controlPhrase(c evidence.Control) string {
	return strings.TrimSuffix(c.Status+": "+c.Detail, ": ")
}

// comparison has rows of a name, the base's value and the head's.
func comparison(a *evidence.Assessment) [][]string {
	base, head := a.BaseProof, a.Proof
	rows := [][]string{{"outcome", string(base.Outcome), string(head.Outcome)}}
	// Two versions of a proof may order their attacks differently, so they are paired by input.
	byInput := map[string]int{}
	for column, p := range []*evidence.Proof{base, head} {
		for _, attack := range p.Attacks {
			if _, seen := byInput[attack.Input]; !seen {
				byInput[attack.Input] = len(rows)
				rows = append(rows, []string{cmp.Or(attack.Input, "attack"), "not-run", "not-run"})
			}
			rows[byInput[attack.Input]][column+1] = fmt.Sprintf("%d of %d hit", attack.Hits, attack.Run)
		}
	}
	return append(rows,
		[]string{"replay", base.IndependentReplay.Status, head.IndependentReplay.Status},
		[]string{"knockout", base.Controls.Knockout.Status, head.Controls.Knockout.Status},
		[]string{"benign", base.Controls.Benign.Status, head.Controls.Benign.Status},
		[]string{"witness", base.Controls.Witness.Status, head.Controls.Witness.Status})
}

func runName(p *evidence.Proof, run evidence.Attempt) string {
	if len(p.Attacks) > 1 && run.Attack >= 0 {
		return run.Role + " " + strconv.Itoa(run.Attack+1)
	}
	return run.Role
}

// answerOf reads a knockout as the control does: code that breaks without its target did not fire.
func answerOf(p *evidence.Proof, run evidence.Attempt) string {
	broke := run.Answer == "inconclusive" && !run.TimedOut && run.Status != "error"
	if run.Role == "knockout" && broke && p.Controls.Knockout.Status == "passed" {
		return "not-fired"
	}
	return run.Answer
}

// runCells is a run's name, the oracle's answer, how it ended, its time and the reason.
func runCells(p *evidence.Proof, run evidence.Attempt) []string {
	ended := "exit " + strconv.Itoa(run.ExitCode)
	switch {
	case run.TimedOut:
		ended = "timed out"
	case run.Signal != "":
		ended = run.Signal
	case run.Status != "completed":
		ended = run.Status
	}
	return []string{runName(p, run), answerOf(p, run), ended, fmt.Sprintf("%d ms", run.DurationMs), run.Reason}
}

// streams is a run's output, each stream cut to its last lines.
func streams(run evidence.Attempt, limit int) facts {
	var f facts
	for _, stream := range [][2]string{{"stdout", run.Stdout}, {"stderr", run.Stderr}, {"log", run.Log}} {
		lines := strings.Split(strings.TrimRight(stream[1], "\n"), "\n")
		if cut := len(lines) - limit; cut > 0 {
			lines = append([]string{"(" + counted(cut, "earlier line") + " in " + finding.JSONFile + ")"}, lines[cut:]...)
		}
		for i, line := range lines {
			lines[i] = expandTabs(line)
		}
		f.addCode(stream[0], lines...)
	}
	return f
}
