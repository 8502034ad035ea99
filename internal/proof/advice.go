package proof

import "proofgate/internal/finding"

// Advice says what to do next about a reason.
func Advice(code finding.Code) string {
	switch code {
	case finding.CodeNoReproducer:
		return "write a reproducer with `proofgate new`"
	case finding.CodeMatchUnsure:
		return "if that reproducer attacks this finding, link it by findingId; if not, remove its link, and write one for this finding with `proofgate new`"
	case finding.CodeConfirmed:
		return "fix the code, and keep the reproducer so that the bug cannot come back"
	case finding.CodeBelowThreshold, finding.CodeReplayMissed:
		return "fix the code; to confirm a bug that comes and goes, set proof.required below proof.attempts"
	case finding.CodeReplayOff:
		return "fix the code; turn proof.independentReplay on to confirm it"
	case finding.CodeNotReproduced:
		return "nothing, unless you can think of an attack that the reproducer lacks: only these were tried"
	case finding.CodeFixed:
		return "keep the reproducer, so that the bug cannot come back"
	case finding.CodeTestsFailed:
		return "make fix.tests pass on the head"
	case finding.CodeOwnEffect:
		return "let the repository's code cause the effect, and plant any data in `setup`; if the bug is a bad return value that the script must use, set `sink: reproducer` and give a benign input"
	case finding.CodeKnockoutFired:
		return "have the script call the repository's own code and nothing that causes the effect, or name the file with the bug under targets"
	case finding.CodeBenignFired:
		return "move the payload into attacks, and remove whatever causes the effect on every input"
	case finding.CodeNotExercised:
		return "have the script call the target and print its result, without catching every error"
	case finding.CodeBenignNotServed:
		return "mend the code or the script until the ordinary input exits 0 with its text"
	case finding.CodeAttemptFailed:
		return "mend the script or, if the code rejects the attack with an error, add a benign input"
	case finding.CodeUnarmed:
		return "put the placeholder that the oracle watches into every attack, or into the script"
	case finding.CodeInvalid, finding.CodeTargetChanged:
		return "mend the reproducer"
	case finding.CodeTargetMissing:
		return "name the file with the bug under targets, or in the finding's file"
	case finding.CodeBlocked:
		return "remove what the scan found from the reproducer"
	case finding.CodeUnsupported:
		return "install what is missing; `proofgate doctor` shows what works on this host"
	case finding.CodeSandboxError, finding.CodeCancelled:
		return "run it again; if that does not help, see `proofgate doctor`"
	case finding.CodeTimedOut, finding.CodeLimitHit, finding.CodeControlUnfinished, finding.CodeNoBaseline:
		return "make every run end within the limits, or raise them in the policy, in a change of its own"
	case finding.CodeMissNotShown:
		return "make sure that the test runs and is not skipped, or correct params.miss"
	case finding.CodeCrashUnclear, finding.CodeSanitizerFailed:
		return "build with -g, run the program directly, and have the crash happen in the repository's code"
	case finding.CodeProofEdited:
		return "keep the base's oracle and attacks while the code moves, or land a waiver first"
	case finding.CodeAttackInherited:
		return "have the script handle that attack too; to drop it, remove the proof in one change and add the new one in the next"
	case finding.CodeProofRemoved:
		return "keep the proof and update it to follow the code, delete its target, or land a waiver for it first, in a change to the policy alone"
	case finding.CodeProofRetired:
		return "nothing; this bug is no longer checked"
	}
	return "read the run's output with `proofgate show`, then mend the reproducer, or the code if the change broke it"
}
