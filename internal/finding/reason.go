package finding

import "sync"

// Reason is why a run or a proof ended as it did.
type Reason struct {
	Code Code
	// Text is one sentence for the reproducer's author.
	Text string
}

// Code names a kind of Reason. Each has a row in Reasons.
type Code string

// What an oracle saw.
const (
	CodeEffectSeen      Code = "effect-seen"
	CodeNoEffect        Code = "no-effect"
	CodeUnarmed         Code = "unarmed"
	CodeTimedOut        Code = "timed-out"
	CodeLimitHit        Code = "limit-hit"
	CodeCouldNotLoad    Code = "could-not-load"
	CodeDiedOfSignal    Code = "died-of-signal"
	CodeIgnoredFile     Code = "ignored-file-missing"
	CodeProbeFailed     Code = "probe-failed"
	CodeMissNotShown    Code = "miss-not-shown"
	CodeSanitizerFailed Code = "sanitizer-failed"
	CodeCrashUnclear    Code = "crash-unclear"
	CodeNoBaseline      Code = "no-baseline"
	CodeServiceDied     Code = "service-died"
)

// Why a run did not get as far as its oracle.
const (
	CodeNoReproducer    Code = "no-reproducer"
	CodeInvalid         Code = "invalid"
	CodeTargetMissing   Code = "target-missing"
	CodeBlocked         Code = "blocked"
	CodeUnsupported     Code = "unsupported"
	CodePrepareFailed   Code = "prepare-failed"
	CodeBuildFailed     Code = "build-failed"
	CodeSetupFailed     Code = "setup-failed"
	CodeServiceNotReady Code = "service-not-ready"
	CodeTargetChanged   Code = "target-changed"
	CodeSandboxError    Code = "sandbox-error"
	CodeCancelled       Code = "cancelled"
)

// What the attempts and controls showed together.
const (
	CodeConfirmed         Code = "confirmed"
	CodeBelowThreshold    Code = "below-threshold"
	CodeReplayMissed      Code = "replay-missed"
	CodeReplayOff         Code = "replay-off"
	CodeKnockoutFired     Code = "knockout-fired"
	CodeBenignFired       Code = "benign-fired"
	CodeOwnEffect         Code = "own-effect"
	CodeControlUnfinished Code = "control-unfinished"
	CodeNotReproduced     Code = "not-reproduced"
	CodeBenignNotServed   Code = "benign-not-served"
	CodeAttemptFailed     Code = "attempt-failed"
	CodeNotExercised      Code = "not-exercised"
	CodeFlaky             Code = "flaky"
)

// What the witness saw.
const (
	CodeFiredElsewhere Code = "fired-elsewhere"
	CodeNotEntered     Code = "not-entered"
	CodeStoodIn        Code = "stood-in"
	CodeSecretRead     Code = "secret-read"
	CodeRanAsCode      Code = "ran-as-code"
	CodeStillAtWork    Code = "still-at-work"
	CodeOracleBlind    Code = "oracle-blind"
)

// What the base and the head showed together.
const (
	CodeFixed           Code = "fixed"
	CodeOutputChanged   Code = "output-changed"
	CodeVariantHit      Code = "variant-hit"
	CodeTestsFailed     Code = "tests-failed"
	CodeProofEdited     Code = "proof-edited"
	CodeAttackInherited Code = "attack-inherited"
	CodeProofRemoved    Code = "proof-removed"
	CodeProofRetired    Code = "proof-retired"
)

var reasonRows = sync.OnceValue(Reasons)

// Advice says what to do next about a reason.
func (c Code) Advice() string {
	for _, row := range reasonRows() {
		if row.Code == c {
			return row.Advice
		}
	}
	return ""
}
