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
	// Paste marks code that is there to be copied.
	Paste bool `json:"paste,omitempty"`
}

type facts []fact

func (f *facts) add(label string, lines ...string)        { f.push(fact{Label: label, Lines: lines}) }
func (f *facts) addCode(label string, lines ...string)    { f.push(fact{label, lines, true, false}) }
func (f *facts) addCommand(label string, lines ...string) { f.push(fact{label, lines, true, true}) }

func (f *facts) push(item fact) {
	item.Lines = slices.DeleteFunc(slices.Clone(item.Lines), func(line string) bool { return line == "" })
	if len(item.Lines) > 0 {
		*f = append(*f, item)
	}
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
		line := "at " + place(shortPath(frame), frame.Line)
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

// shortPath leaves out where on the host a package is installed.
func shortPath(frame finding.Frame) string {
	for _, packages := range []string{"/site-packages/", "/dist-packages/", "/node_modules/", "/pkg/mod/"} {
		if at := strings.LastIndex(frame.File, packages); at >= 0 && frame.Owner == finding.OwnerOther {
			return "…" + frame.File[at:]
		}
	}
	return frame.File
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
		return "no benign input was shown to work"
	case evidence.BenignNotServed:
		return "the benign input did not get its expected answer"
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
	case evidence.LineUnchecked:
		return "the run was checked against the finding's file, and not its line"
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
	return finding.ShellLine(append(slices.Clone(command), "--only", id))
}
