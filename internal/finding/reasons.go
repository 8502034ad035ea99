package finding

// ReasonRow explains a Code, in reports and in docs/verdicts.md.
type ReasonRow struct {
	Code          Code
	Means, Advice string
}

const (
	adviceFlaky  = "fix the code; to confirm a bug that comes and goes, set proof.required below proof.attempts"
	adviceLimits = "make every run end within the limits, or raise them in the policy, in a change of its own"
	adviceLog    = "read the run's output with `proofgate show`, then mend the reproducer, or the code if the change broke it"
	adviceCrash  = "build with -g, run the program directly, and have the crash happen in the repository's code"
	adviceAgain  = "run it again; if that does not help, see `proofgate doctor`"
)

// Reasons lists every Code that a report can give. An attempt that plainly hit or missed needs none.
func Reasons() []ReasonRow {
	return []ReasonRow{
		{CodeConfirmed, "Enough attempts hit, the controls passed, and an independent replay hit",
			"fix the code, and keep the reproducer so that the bug cannot come back"},
		{CodeBelowThreshold, "It hit too seldom, or an attempt did not finish", adviceFlaky},
		{CodeReplayMissed, "The attempts hit, and the replay did not", adviceFlaky},
		{CodeReplayOff, "The attempts hit, and `proof.independentReplay` is false",
			"fix the code; turn proof.independentReplay on to confirm it"},
		{CodeFiredElsewhere, "The attack works, and its effect comes from other code than the flagged line",
			"fix the code that the effect came from, and name its file and line in the finding"},
		{CodeVariantHit, "The reproducer's attacks miss, and a variant of them works",
			"fix the code for every such input, and add the variant to the reproducer's attacks"},
		{CodeNotReproduced, "Every attack reached the code and missed, every time",
			"nothing, unless you can think of an attack that the reproducer lacks: only these were tried"},
		{CodeFlaky, "It got 30 attempts, because it comes and goes on the other revision", "read the confidence"},
		{CodeNoReproducer, "Nothing was run", "write a reproducer with `proofgate new`"},

		{CodeOwnEffect, "The reproducer caused the effect, or the attack carries the secret or the crash report",
			"let the repository's code cause the effect, and plant any data in `setup`; if the bug is a bad return value " +
				"that the script must use, set `sink: reproducer` and give a benign input"},
		{CodeKnockoutFired, "It hits with the target emptied too",
			"have the script call the repository's own code and nothing that causes the effect, " +
				"or name the file with the bug under targets"},
		{CodeBenignFired, "The benign input hits too",
			"move the payload into attacks, and remove whatever causes the effect on every input"},
		{CodeNotExercised, "It missed, and nothing shows that the flagged code ran",
			"have the script or the requests reach the flagged line with the benign input, and wait for the result"},
		{CodeNotEntered, "It missed, and the attack was never passed into the repository's code",
			"hand {{INPUT}} to the code as it is, and check that the script does not fail on it first"},
		{CodeStoodIn, "It missed, and went to a mock or another function that the script put in place of the real one, or passed in",
			"let the attack reach the real function"},
		{CodeSecretRead, "The target read the secret file, and the output does not show it",
			"fix the code; to confirm it, have the script print what the code read"},
		{CodeRanAsCode, "The attack ran as code in an interpreter or a query, without the effect that the oracle looks for",
			"fix the code; to confirm it, use an attack whose effect shows, such as {{EXPRESSION}} under expression_evaluation"},
		{CodeStillAtWork, "A process, thread or timer that the attack started outlasted the run",
			"have the script wait for it, or raise proof.timeout in the policy"},
		{CodeOracleBlind, "Nothing crashed, in a build that cannot show bugs of the finding's class",
			"build with the flag that the reason names"},
		{CodeBenignNotServed, "It missed, and the benign input failed: the feature or the script is broken",
			"give benign an input that the code accepts, or mend the code or the script"},
		{CodeAttemptFailed, "It missed and exited non-zero, with no benign input to compare",
			"mend the script or, if the code rejects the attack with an error, add a benign input"},
		{CodeControlUnfinished, "A control timed out, hit a limit or lost its sandbox", adviceLimits},

		{CodeUnarmed, "Nothing uses what the oracle watches, or the watched database does not exist",
			"put the placeholder that the oracle watches into every attack, or into the script"},
		{CodeTimedOut, "A step outlasted its time limit, or the script gave up while the target was at work", adviceLimits},
		{CodeLimitHit, "A step ran into `sandbox.memoryMb`, `pids` or `diskMb`", adviceLimits},
		{CodeNoBaseline, "The benign input did not finish, so CPU time has nothing to be compared with", adviceLimits},
		{CodeCouldNotLoad, "A syntax error; a missing module, class or program; or a test runner that ran no test", adviceLog},
		{CodeIgnoredFile, "The run wanted a file that git ignores",
			"make the file in workspace.prepare, or add it to workspace.keep"},
		{CodeDiedOfSignal, "The run, or a program that it started, died of a signal that the oracle does not look for",
			"use the crash_sanitizer oracle if the crash is the bug"},
		{CodeServiceDied, "A server ended abnormally during the run", "use the crash_sanitizer oracle if the crash is the bug"},
		{CodeMissNotShown, "Neither `params.assert` nor `params.miss` held",
			"make sure that the test runs and is not skipped, or correct params.miss"},
		{CodeProbeFailed, "`params.probe` failed", adviceLog},
		{CodeCrashUnclear, "The crash report names no file of the repository, or the process did not end as a crash does", adviceCrash},
		{CodeSanitizerFailed, "The sanitizer could not start or allocate", "read its message, and raise sandbox.memoryMb if it needs more"},

		{CodeInvalid, "The reproducer cannot be read, or would replace a file or a module of the repository", "mend the reproducer"},
		{CodeTargetMissing, "The target is not in the workspace", "name the file with the bug under targets, or in the finding's file"},
		{CodeTargetChanged, "The run changed its target, or loaded a source of its own in place of a real one", "mend the reproducer"},
		{CodeBlocked, "The scan finds the reproducer dangerous", "remove what the scan found from the reproducer"},
		{CodeUnsupported, "A toolchain is missing or too old, or the backend lacks a feature",
			"install what is missing; `proofgate doctor` shows what works on this host"},
		{CodePrepareFailed, "`workspace.prepare` failed", adviceLog},
		{CodeBuildFailed, "`build` failed", adviceLog},
		{CodeSetupFailed, "`setup` failed", adviceLog},
		{CodeServiceNotReady, "A server never accepted a connection", adviceLog},
		{CodeSandboxError, "The sandbox itself failed", adviceAgain},
		{CodeCancelled, "The run was interrupted", adviceAgain},

		{CodeFixed, "Confirmed on the base, and not reproduced on the head", "keep the reproducer, so that the bug cannot come back"},
		{CodeOutputChanged, "The same, but the benign input's output changed, or it skips the flagged line. This warns and does not block",
			"check that the feature still works as it should"},
		{CodeTestsFailed, "Fixed, but `fix.tests` did not pass. This warns and does not block", "make fix.tests pass on the head"},
		{CodeProofEdited, "The base's version of the reproducer is undecided on the head, and the edit may not replace it",
			"keep the base's oracle and attacks while the code moves, or land a waiver first"},
		{CodeAttackInherited, "The edited reproducer is undecided on an attack that only the base's version has",
			"have the script handle that attack too; to drop it, remove the proof in one change and add the new one in the next"},
		{CodeProofRemoved, "The change removes a reproducer that worked on the base and is undecided on the head",
			"keep the proof and update it to follow the code, delete its target, or land a waiver for it first, " +
				"in a change to the policy alone"},
		{CodeProofRetired, "The change removes a reproducer, and may", "nothing; this bug is no longer checked"},
	}
}
