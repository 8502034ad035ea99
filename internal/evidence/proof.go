package evidence

import (
	"slices"

	"proofgate/internal/finding"
)

// Assessment is a finding with everything that was learnt about it.
type Assessment struct {
	// Severity in Finding is after criticalRequires, and OriginalSeverity before.
	finding.Finding
	OriginalSeverity finding.Severity `json:"originalSeverity"`
	Verdict          finding.Verdict  `json:"verdict"`
	State            finding.State    `json:"state"`
	Tier             finding.Tier     `json:"tier"`
	// Ladder lists the states reached, in order. Only corroboration can be missing from it.
	Ladder []finding.State `json:"ladder"`
	Change finding.Change  `json:"change,omitempty"`
	// ChangeReason explains a Change of unknown, or of absent where the base could not show the bug, and names the remedy.
	ChangeReason string `json:"changeReason,omitempty"`
	// Access is that of the worst proof.
	Access Access `json:"access,omitempty"`
	// Proof is the worst result on the head. It is never nil.
	Proof     *Proof `json:"proof"`
	BaseProof *Proof `json:"baseProof,omitempty"`
	// OtherProofs are the milder results of further reproducers, or versions of one, on the head, and misses that were set aside.
	OtherProofs []*Proof `json:"otherProofs,omitempty"`
	// Search is set for a finding that had no proof, in a run that searched.
	Search *Search `json:"search,omitempty"`
	// Reported says that a findings file holds the finding, and not only a reproducer.
	Reported bool `json:"reported,omitempty"`
	// Untouched says that there is a base, and the finding is old and left alone. If it is not, Touch says how.
	Untouched bool  `json:"untouched,omitempty"`
	Touch     Touch `json:"touch,omitempty"`
	// ReportedSeverity is the finding's own, where a proven effect has raised OriginalSeverity above it.
	ReportedSeverity finding.Severity `json:"reportedSeverity,omitempty"`
	// KeepPlace is the line to add to a reproducer whose place was found through git's history.
	KeepPlace string `json:"keepPlace,omitempty"`
	// AlwaysMatters marks a proof that cannot be parsed or has no finding to go by.
	AlwaysMatters bool `json:"alwaysMatters,omitempty"`
	// Retired marks a proof that the change removes, and may.
	Retired bool `json:"retired,omitempty"`
	// Unsettled says why an attack or proof other than the worst gave no answer. It keeps an old bug from hiding a new one.
	Unsettled string `json:"unsettled,omitempty"`
	// OnlyBlocks says that a findings file's finding is unverified but for the reproducers in a pull request's text,
	// which can add violations and never lift one.
	OnlyBlocks bool `json:"onlyBlocks,omitempty"`
	// Withheld marks the stand-in for a finding that may be counted, and not shown.
	Withheld bool `json:"withheld,omitempty"`
	// OnHead is set where the run judged a test merge, and the pull request's head has the finding on other lines.
	OnHead *Lines `json:"onHead,omitempty"`
	// Excerpt holds the head's source lines around the finding.
	Excerpt *Excerpt `json:"excerpt,omitempty"`
}

// Proofs lists the worst proof, the base's if there is one, and the others.
func (a *Assessment) Proofs() []*Proof {
	return slices.DeleteFunc(append([]*Proof{a.Proof, a.BaseProof}, a.OtherProofs...), func(p *Proof) bool { return p == nil })
}

// Lines is a place in a file. EndLine may be 0.
type Lines struct {
	Line    int `json:"line"`
	EndLine int `json:"endLine,omitempty"`
}

// Touch says what a change did to a finding's code.
type Touch string

// The touches.
const (
	// TouchAdded is a function, file or version of a package that the base lacks.
	TouchAdded Touch = "added"
	// TouchEdited is one that changed in more than layout, name and position.
	TouchEdited Touch = "edited"
	// TouchUnknown is a place that cannot be compared, such as a generated file or a notebook's cell.
	TouchUnknown Touch = "unknown"
)

// Excerpt is a run of source lines.
type Excerpt struct {
	FirstLine int      `json:"firstLine"`
	Lines     []string `json:"lines"`
}

// Proof is the evidence from one reproducer on one revision. It holds no raw nonce or secret.
// With outcome not-run, only the first fields, up to Next, are filled.
type Proof struct {
	Outcome      finding.Outcome `json:"outcome"`
	Completeness Completeness    `json:"completeness"`
	Degradation  []Degradation   `json:"degradation"`
	// Reasons are sentences that say why; ReasonCodes has each one's entry in docs/verdicts.md.
	Reasons     []string `json:"reasons"`
	ReasonCodes []string `json:"reasonCodes"`
	// Next is one sentence on what to do.
	Next string `json:"next"`

	// Path is the reproducer's file, or its place in the pull request.
	Path             string   `json:"path,omitempty"`
	Origin           Origin   `json:"origin,omitempty"`
	Oracle           string   `json:"oracle,omitempty"`
	ReproducerDigest string   `json:"reproducerDigest,omitempty"`
	Targets          []string `json:"targets,omitempty"`
	// Attacks are in the reproducer's order; Decisive is the index of the one that gave the outcome.
	Attacks           []Attack `json:"attacks,omitempty"`
	Decisive          int      `json:"decisiveAttack,omitempty"`
	Attempts          Attempts `json:"attempts,omitzero"`
	IndependentReplay Replay   `json:"independentReplay,omitzero"`
	Controls          Controls `json:"controls,omitzero"`
	Witness           *Witness `json:"witness,omitempty"`
	// Place is where the finding lies on the proof's revision. Reach is nil where no witness could see it.
	Place *finding.Place `json:"place,omitempty"`
	Reach *Reach         `json:"reach,omitempty"`
	// Access is set if an attack works.
	Access   Access    `json:"access,omitempty"`
	Variants *Variants `json:"variants,omitempty"`
	// ArtifactHashes maps the targets and the reproducer's files to their SHA-256.
	ArtifactHashes map[string]string `json:"artifactHashes,omitempty"`
	Environment    Environment       `json:"environment,omitzero"`
}

// Origin says where a reproducer came from.
type Origin string

// The origins.
const (
	// OriginCommitted is a file that git tracks on the head.
	OriginCommitted Origin = "committed"
	// OriginBase is the base's version of a proof that the change edits or removes.
	OriginBase Origin = "base"
	// OriginPullRequest is a block in a pull request's description or comments.
	OriginPullRequest Origin = "pull-request"
	// OriginExternal is any other file. Readers of the repository may not have it.
	OriginExternal Origin = "external"
)

// Completeness says whether everything that a proof needed was done.
type Completeness string

// The degrees of completeness.
const (
	Full       Completeness = "FULL"
	Degraded   Completeness = "DEGRADED"
	Incomplete Completeness = "INCOMPLETE"
)

// Degradation names something that weakens a proof without voiding it.
type Degradation string

// The degradations.
const (
	NoBenignControl     Degradation = "no-benign-control"
	BenignNotServed     Degradation = "benign-not-served"
	SelfReported        Degradation = "self-reported"
	SecretKnownToClient Degradation = "secret-known-to-client"
	SinkInReproducer    Degradation = "sink-in-reproducer"
	LowerAssurance      Degradation = "lower-assurance-local-confinement"
	OutputCapped        Degradation = "output-capped"
	TimedOut            Degradation = "timed-out"
	SurvivingProcesses  Degradation = "surviving-processes"
	DependenciesDiffer  Degradation = "dependencies-differ"
	LineUnchecked       Degradation = "line-unchecked"
	TestsNotRun         Degradation = "tests-not-run"
	Cancelled           Degradation = "cancelled"
)

// Attack is what one input showed.
type Attack struct {
	// Input has its placeholders unfilled. It is "" for an attack written into the script.
	Input   string          `json:"input"`
	Outcome finding.Outcome `json:"outcome"`
	Run     int             `json:"run"`
	Hits    int             `json:"hits"`
	// Effect is what the oracle saw, or did not.
	Effect string `json:"effect"`
}

// Attempts counts the decisive attack's attempts, and lists every run of the proof.
type Attempts struct {
	Required   int `json:"required"`
	Run        int `json:"run"`
	Successes  int `json:"successes"`
	Incomplete int `json:"incomplete"`
	// Rate is Successes over Run.
	Rate float64 `json:"rate"`
	// Confidence is the chance that this many attempts would have caught a bug as flaky as on the other revision.
	Confidence float64   `json:"confidence,omitempty"`
	Detail     []Attempt `json:"detail"`
}

// Attempt is one run in one sandbox.
type Attempt struct {
	// Role is attack, replay, stranger, knockout or benign.
	Role string `json:"role"`
	// Attack indexes Proof.Attacks; it is -1 for the benign input.
	Attack int `json:"attack"`
	// Status is completed, build-failed, blocked, unsupported, invalid or error.
	Status string `json:"status"`
	// Answer is fired, not-fired or inconclusive.
	Answer     string `json:"answer"`
	Reason     string `json:"reason"`
	ExitCode   int    `json:"exitCode"`
	Signal     string `json:"signal,omitempty"`
	TimedOut   bool   `json:"timedOut,omitempty"`
	DurationMs int64  `json:"durationMs"`
	CPUMs      int64  `json:"cpuMs"`
	// The streams are cut to their two ends. Log is a service's or a failed build's.
	Stdout string `json:"stdout,omitempty"`
	Stderr string `json:"stderr,omitempty"`
	Log    string `json:"log,omitempty"`
}

// Replay is the independent replay of the decisive attack.
type Replay struct {
	// Status is confirmed, missed, inconclusive, off or not-run.
	Status string `json:"status"`
}

// Controls are the checks against a reproducer that proves itself.
type Controls struct {
	Knockout Control `json:"knockout"`
	Benign   Control `json:"benign"`
	Witness  Control `json:"witness"`
}

// Control is one control's result.
type Control struct {
	// Status is passed, failed, inconclusive or not-run.
	Status string `json:"status"`
	Detail string `json:"detail,omitempty"`
}

// Witness is where the effect happened.
type Witness struct {
	// Call is the call that caused it, such as "subprocess.Popen", or the crash report's headline.
	Call string `json:"call"`
	// Stack starts with the innermost frame.
	Stack []finding.Frame `json:"stack"`
}

// Environment records what confined the attempts.
type Environment struct {
	Backend   string   `json:"backend"`
	Assurance string   `json:"assurance"`
	Enforced  []string `json:"enforced,omitempty"`
}
