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

// This file words the evidence once, for every format. Its text is raw: each format escapes it.

// fact is one labelled statement about a finding.
type fact struct {
	Label string   `json:"label"`
	Lines []string `json:"lines"`
	// Code marks lines to be shown in fixed width, exactly.
	Code bool `json:"code,omitempty"`
}

type facts []fact

func (f *facts) add(label string, lines ...string)     { f.push(fact{Label: label, Lines: lines}) }
func (f *facts) addCode(label string, lines ...string) { f.push(fact{label, lines, true}) }

func (f *facts) push(item fact) {
	item.Lines = slices.DeleteFunc(slices.Clone(item.Lines), func(line string) bool { return line == "" })
	if len(item.Lines) > 0 {
		*f = append(*f, item)
	}
}

// How much of a stack, and how many attacks that missed, a summary shows.
const (
	briefFrames  = 6
	briefAttacks = 4
)

// briefFacts is what a reviewer needs: why, the attack, its effect, the stack, and what to do.
func briefFacts(r *evidence.Report, a *evidence.Assessment) facts {
	var f facts
	p := a.Proof
	f.add("Why", p.Reasons...)
	if p.Outcome == finding.NotReproduced {
		f.addCode("Tried", attacksTried(p)...)
	} else if attack, ok := decisiveAttack(p); ok {
		f.addCode("Attack", attack.Input)
		if !slices.Contains(p.Reasons, attack.Effect) {
			f.add("Effect", attack.Effect)
		}
	}
	f.addCode("Stack", stackLines(p.Witness, briefFrames)...)
	f.add("Attempts", attemptsPhrase(p))
	if a.BaseProof != nil {
		f.add("On base", cmp.Or(attemptsPhrase(a.BaseProof), string(a.BaseProof.Outcome)))
	}
	f.add("Change", changePhrase(a), a.ChangeReason)
	f.add("Caveats", caveats(p)...)
	if a.ReportedSeverity != "" {
		f.add("Severity", fmt.Sprintf("reported as %s, and raised for the effect that was seen", a.ReportedSeverity))
	}
	f.add("Next", p.Next)
	if p.Outcome != finding.NotRun {
		f.addCode("Repeat", repeatCommand(r, a.ID))
	}
	return f
}

func attacksTried(p *evidence.Proof) []string {
	var inputs []string
	for i, attack := range p.Attacks {
		if i == briefAttacks {
			return append(inputs, "and "+counted(len(p.Attacks)-i, "more attack"))
		}
		inputs = append(inputs, attack.Input)
	}
	return inputs
}

func decisiveAttack(p *evidence.Proof) (evidence.Attack, bool) {
	if p.Decisive < 0 || p.Decisive >= len(p.Attacks) {
		return evidence.Attack{}, false
	}
	return p.Attacks[p.Decisive], true
}

func place(file string, line int) string {
	if file == "" || line <= 0 {
		return file
	}
	return file + ":" + strconv.Itoa(line)
}

// stackLines starts with the call, and then goes outwards. Over the limit, it leaves out
// the runtime's frames first, since the repository's are what a reader looks for.
func stackLines(w *evidence.Witness, limit int) []string {
	if w == nil {
		return nil
	}
	frames := w.Stack
	if len(frames) > limit {
		own := slices.DeleteFunc(slices.Clone(frames), func(f finding.Frame) bool { return f.Owner == finding.OwnerOther })
		if len(own) > 0 {
			frames = own
		}
		frames = frames[:min(len(frames), limit)]
	}
	lines := []string{w.Call}
	for _, frame := range frames {
		line := "at " + place(frame.File, frame.Line)
		if frame.Function != "" {
			line += " in " + frame.Function
		}
		if frame.Owner == finding.OwnerReproducer || frame.Owner == finding.OwnerDependency {
			line += " (" + string(frame.Owner) + ")"
		}
		lines = append(lines, line)
	}
	if hidden := len(w.Stack) - len(frames); hidden > 0 {
		lines = append(lines, "and "+counted(hidden, "more frame"))
	}
	return lines
}

func attemptsPhrase(p *evidence.Proof) string {
	attempts := p.Attempts
	if attempts.Run == 0 {
		return ""
	}
	phrase := fmt.Sprintf("%d of %d hit", attempts.Successes, attempts.Run)
	if attempts.Successes > 0 && attempts.Successes < attempts.Run-attempts.Incomplete {
		phrase += fmt.Sprintf(" (flaky: a rate of %s, with %d required)", percent(attempts.Rate), attempts.Required)
	}
	if attempts.Incomplete > 0 {
		phrase += fmt.Sprintf(", %d incomplete", attempts.Incomplete)
	}
	hits := 0
	for _, attack := range p.Attacks {
		hits += min(attack.Hits, 1)
	}
	if hits > 0 && len(p.Attacks) > 1 {
		phrase += fmt.Sprintf("; %d of %d attacks hit", hits, len(p.Attacks))
	}
	if status := p.IndependentReplay.Status; status != "" && status != "not-run" {
		phrase += "; independent replay " + status
	}
	if attempts.Confidence > 0 {
		phrase += "; " + percent(attempts.Confidence) + " confidence that a bug as flaky as on the other revision would have shown"
	}
	return phrase
}

// percent rounds down, and stops short of 100%: a number of misses never gives certainty.
func percent(share float64) string {
	return strconv.FormatFloat(math.Floor(min(share, 0.999)*1000+1e-9)/10, 'f', -1, 64) + "%"
}

func changePhrase(a *evidence.Assessment) string {
	var phrase string
	switch {
	case a.Retired:
		return "retired: this change removes the proof"
	case a.Change == finding.Introduced:
		phrase = "introduced by this change"
	case a.Change == finding.Preexisting:
		phrase = "preexisting: it fires on the base too"
	case a.Change == finding.Fixed && a.State == finding.FixVerified:
		phrase = "fixed: the attack is blocked, and ordinary use still works"
	case a.Change == finding.Fixed:
		phrase = "fixed: the attack is blocked, but ordinary use was not shown to work"
	case a.Change == finding.Absent:
		phrase = "absent: it fires on neither revision"
	case a.Change == finding.Unknown && a.Proof.Outcome.Fires():
		phrase = "unknown, which counts as introduced"
	case a.Proof.Outcome != finding.NotRun:
		phrase = string(a.Change)
	}
	return phrase
}

func caveats(p *evidence.Proof) []string {
	var lines []string
	for _, degradation := range p.Degradation {
		line := string(degradation)
		if meaning := degradationMeaning(degradation); meaning != "" {
			line += ": " + meaning
		}
		lines = append(lines, line)
	}
	return lines
}

func degradationMeaning(d evidence.Degradation) string {
	switch d {
	case evidence.NoBenignControl:
		return "no ordinary input was shown to work"
	case evidence.BenignNotServed:
		return "the ordinary input was not served"
	case evidence.SelfReported:
		return "the oracle relies on the reproducer's own output"
	case evidence.SecretKnownToClient:
		return "the reproducer was told the secret"
	case evidence.SinkInReproducer:
		return "the reproducer itself uses the bad value"
	case evidence.LowerAssurance:
		return "the sandbox could not enforce every limit"
	case evidence.OutputCapped:
		return "only part of the output was kept"
	case evidence.TimedOut:
		return "an attempt ran out of time"
	case evidence.SurvivingProcesses:
		return "an attempt left processes that had to be killed"
	case evidence.DependenciesDiffer:
		return "the base ran with the head's dependencies; give it its own with --base-dir"
	case evidence.TestsNotRun:
		return "the project's tests were not run"
	case evidence.Cancelled:
		return "the run was interrupted"
	}
	return ""
}

// outcomePhrase is the shortest account of a finding's evidence.
func outcomePhrase(a *evidence.Assessment) string {
	switch {
	case a.Retired:
		return "proof retired"
	case a.State == finding.FixVerified:
		return "fix verified"
	case a.State == finding.FixReplayBlocked:
		return "attack blocked"
	case a.Proof.Outcome == finding.NotRun:
		return "no reproducer"
	case a.Proof.Outcome == finding.SelfFulfilling:
		return "self-fulfilling"
	case a.Proof.Outcome == finding.ReproducedUnverified:
		return "reproduced, not confirmed"
	}
	return strings.ReplaceAll(string(a.Proof.Outcome), "-", " ")
}

func severityPhrase(a *evidence.Assessment) string {
	if a.OriginalSeverity != "" && a.OriginalSeverity != a.Severity {
		return fmt.Sprintf("%s (reported %s)", a.Severity, a.OriginalSeverity)
	}
	return string(a.Severity)
}

func titleOf(a *evidence.Assessment) string { return cmp.Or(a.Title, a.ID) }

func repeatCommand(r *evidence.Report, id string) string {
	command := r.Inputs.Command
	if len(command) == 0 {
		command = []string{"proofgate", "run"}
	}
	return shellLine(append(slices.Clone(command), "--only", id))
}
