package oracle

import (
	"syscall"
	"time"

	"proofgate/internal/finding"
)

// Observation is what the runner saw of one run. The reproducer has no say in it.
type Observation struct {
	// Exit is that of the run step; with a service, of the client.
	Exit Exit
	// Target is how the process that holds the code under test ended: the run step, or a server.
	Target Exit
	// Fault is set if the run was cut short or never reached the code, so that a miss means nothing.
	Fault *finding.Reason
	// Unsound is set if a part of the run broke while the rest went on. It spoils a miss, and unlike Fault never a hit.
	Unsound *finding.Reason
	// Armed says that the reproducer used what the oracle watches, so that there was something to hit.
	Armed bool

	Files []FileChange
	// NoDatabase names the watched database, if it was never there and nothing else is watched.
	NoDatabase string
	Probe      *Probe
	Secret     Sighting
	Callback   bool
	Crash      *Crash
	// Value says where the fresh expression's value appeared, and Series holds the replies to fresh conditions.
	Value  Sighting
	Series []Reply
	// ScriptRan says that a browser ran the attack's script, and Left that it was sent to the attack's host.
	ScriptRan, Left bool
	// Polluted says that a fresh object had the planted property, and NodeWatched that one was looked at.
	Polluted, NodeWatched bool
	// CPU is the target's; BenignCPU is the same for the benign input, or 0 if that did not finish.
	CPU, BenignCPU time.Duration
	// Assert and Miss say which of each assertion's texts were in the output.
	Assert, Miss Sighting
	// Output is what was kept of stdout and then stderr, and Capped says that it is not all.
	Output string
	Capped bool
	// ScriptHoldsSecret says that a traceback could quote the secret from the reproducer's own source.
	ScriptHoldsSecret bool
}

// Exit is how a process ended.
type Exit struct {
	// Ended is false if the process still ran, or the sandbox stopped it.
	Ended  bool
	Code   int
	Signal syscall.Signal
	// Shell says that the process was a shell, which reports its child's signal n as exit 128+n.
	Shell bool
}

// FileChange is a canary or watched file, from after setup to after the run.
type FileChange struct {
	Name            string
	Existed, Exists bool
	Changed         bool
}

// Probe is the comparison of params.probe's output before and after the run.
type Probe struct {
	// Failure says why one of its two runs did not succeed.
	Failure string
	Changed bool
}

// Sighting says on which streams a text appeared.
type Sighting struct {
	Stdout, Stderr bool
}

// Crash is a sanitizer's or runtime's report in the target's output.
type Crash struct {
	Headline        string
	HasStack        bool
	NamesRepository bool
	// ToolFailed says that the report is of the sanitizer's own failure to start or allocate.
	ToolFailed bool
}

// Answer is an oracle's judgement in a word.
type Answer string

// The answers.
const (
	Fired        Answer = "fired"
	NotFired     Answer = "not-fired"
	Inconclusive Answer = "inconclusive"
)

// Judgement is an answer with its reason.
type Judgement struct {
	Answer Answer
	finding.Reason
}
