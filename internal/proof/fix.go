package proof

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"proofgate/internal/attempt"
	"proofgate/internal/evidence"
	"proofgate/internal/finding"
)

// verifyFix asks whether the feature survived a change that stopped the attacks.
func (e *Engine) verifyFix(ctx context.Context, p pair, result *Result) {
	result.Fix, result.Hollow = finding.FixReplayBlocked, !p.head.acted() || p.head.hasBenign && !p.head.benign.runs[0].Reach.Acted
	const fixed = "it was confirmed on the base, and every attack misses on the head"
	unverified := func(code finding.Code, why string, testsDue bool) {
		if testsDue {
			degrade(result.Proof, evidence.TestsNotRun)
		}
		if lead(result.Proof, code, fixed+", but "+why); code != finding.CodeFixed {
			result.Warnings = append(result.Warnings, "the attacks miss now, but "+why)
		}
	}
	if !p.head.benignServed() || !p.base.benignServed() {
		unverified(finding.CodeFixed, "no benign input that passes on both shows that the feature survived", len(e.FixTests) > 0)
		return
	}
	if len(e.FixTests) > 0 {
		e.testsOnce.Do(func() { e.testFailure = e.Runner.RunTests(ctx, e.Head, e.FixTests) })
	}
	if failure := e.testFailure; failure != nil {
		unverified(finding.CodeTestsFailed, failure.Text, failure.Code != finding.CodeTestsFailed)
	} else if difference := outputDifference(ctx, p); difference != "" {
		unverified(finding.CodeOutputChanged, "the benign input's output changed: "+difference, false)
	} else if p.skipsStatement() && !p.head.heedsInput(ctx) {
		unverified(finding.CodeOutputChanged, "the benign input no longer comes to the call in "+p.head.place.String()+
			", and every input gets the same answer", false)
	} else {
		result.Fix, result.Hollow = finding.FixVerified, false
		lead(result.Proof, finding.CodeFixed, fixed+", while the benign input works on both")
	}
}

// skipsStatement reports whether the change switches the statement off, puts it off, or takes its call away.
// A guard in front of it would let the benign input through, and a safe way beside it would show in the output.
func (p pair) skipsStatement() bool {
	before, after := p.base.benign.runs[0].Reach, p.head.benign.runs[0].Reach
	return after.Seen && (p.head.place.HasStatement() && before.Ran && !after.Ran || before.Acted && !p.head.acted())
}

// outputDifference is "" if the benign input's stable output is the same on both revisions.
// Two scripts print what they like, so an edited one is not compared with the base's.
func outputDifference(ctx context.Context, p pair) string {
	before, after := p.base.benign.runs[0], p.head.benign.runs[0]
	if slices.Equal(before.Output, after.Output) || !p.head.base.sameScript {
		return ""
	}
	twice := func(t *trial) []attempt.Result {
		return []attempt.Result{t.benign.runs[0], t.runner.Run(ctx, benignJob(t.revision, t.version.Subject))}
	}
	onBase, onHead := twice(p.base), twice(p.head)
	if !unfinished(onBase[1]) && !unfinished(onHead[1]) && (!stdoutDiffers(onBase, after) || !stdoutDiffers(onHead, before)) {
		return ""
	}
	return fmt.Sprintf("the base has %q where the head has %q", steadyLineOnlyIn(onBase, after), steadyLineOnlyIn(onHead, before))
}

func steadyLineOnlyIn(runs []attempt.Result, other attempt.Result) string {
	const shownBytes = 120
	again, theirs := strings.Split(runs[1].Stdout, "\n"), strings.Split(other.Stdout, "\n")
	for line := range strings.SplitSeq(runs[0].Stdout, "\n") {
		if slices.Contains(again, line) && !slices.Contains(theirs, line) {
			return finding.Clip(line, shownBytes)
		}
	}
	return ""
}
