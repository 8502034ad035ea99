package proof

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"proofgate/internal/attempt"
	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/oracle"
	"proofgate/internal/sandbox"
)

const maxHashedBytes = 64 << 20

// The statuses of a control, and those of the replay that it shares.
const (
	statusPassed       = "passed"
	statusFailed       = "failed"
	statusInconclusive = "inconclusive"
	statusNotRun       = "not-run"
)

// evidence writes a trial's record up for the report.
func (t *trial) evidence(environment evidence.Environment) *evidence.Proof {
	verdicts, worst := t.judge()
	decisive := t.attacks[worst]
	p := &evidence.Proof{
		Outcome: verdicts[worst].outcome, Degradation: []evidence.Degradation{}, Path: t.version.Path, Origin: t.version.Origin,
		Decisive: worst, Environment: environment, IndependentReplay: evidence.Replay{Status: t.replayStatus(decisive)},
		Controls: t.controls(decisive),
		Attempts: evidence.Attempts{
			Required: t.options.Required, Run: len(decisive.runs), Successes: decisive.hits(), Incomplete: decisive.incomplete(),
			Rate: float64(decisive.hits()) / float64(max(1, len(decisive.runs))), Confidence: t.confidence, Detail: t.detail(),
		},
	}
	lead(p, verdicts[worst].Code, verdicts[worst].Text+t.copiesNote(verdicts[worst].Code))
	if t.version.Subject != nil {
		t.describeSubject(p, verdicts)
	}
	if t.confidence > 0 {
		note(p, finding.CodeFlaky, fmt.Sprintf("the attack is flaky on the other revision, so it got %d attempts here: %.2f%% confidence",
			flakyAttempts, 100*t.confidence))
	}
	if hit, found := first(decisive.runs, func(run attempt.Result) bool { return run.Hit() && len(run.Stack) > 0 }); found {
		p.Witness = &evidence.Witness{Call: hit.Call, Stack: placed(hit.Stack)}
	}
	p.Completeness = evidence.Full
	if p.Outcome == finding.Inconclusive || p.IndependentReplay.Status == statusInconclusive ||
		slices.ContainsFunc(t.attacks, func(attack attackRecord) bool { return attack.incomplete() > 0 }) {
		p.Completeness = evidence.Incomplete
	}
	for _, degradation := range t.degradations(environment) {
		degrade(p, degradation)
	}
	return p
}

func (t *trial) describeSubject(p *evidence.Proof, verdicts []verdict) {
	subject := t.version.Subject
	r := subject.Reproducer
	p.Oracle, p.ReproducerDigest, p.Targets = string(r.Oracle.Type), r.Digest, subject.TargetsOn(t.revision)
	decisive := t.attacks[p.Decisive]
	if t.place.File != "" {
		p.Place = new(t.place)
	}
	if t.witnessed() {
		p.Reach = t.reach(decisive)
	}
	if p.Outcome.Fires() {
		p.Access = t.access(decisive)
	}
	for i, attack := range t.attacks {
		shown, found := first(attack.runs, attempt.Result.Hit)
		if !found && len(attack.runs) > 0 {
			shown = attack.runs[0]
		}
		p.Attacks = append(p.Attacks, evidence.Attack{
			Input: finding.Clip(attack.input.Label, 2000), Outcome: verdicts[i].outcome,
			Run: len(attack.runs), Hits: attack.hits(), Effect: shown.Text,
		})
		if verdicts[i].outcome.Undecided() && !slices.Contains(p.ReasonCodes, string(verdicts[i].Code)) {
			note(p, verdicts[i].Code, fmt.Sprintf("attack %d: %s", i+1, verdicts[i].Text))
		}
	}
	p.ArtifactHashes = map[string]string{}
	for _, files := range []map[string][]byte{r.Files, subject.Pins} {
		for name, data := range files {
			p.ArtifactHashes[name] = hashOf(data)
		}
	}
	for _, name := range p.Targets {
		if data, err := t.revision.ReadFile(name, maxHashedBytes); err == nil {
			p.ArtifactHashes[name] = hashOf(data)
		}
	}
}

// placed leaves out the callers that have no line, such as the methods that a class only inherits.
func placed(stack []finding.Frame) []finding.Frame {
	return append(stack[:1:1], slices.DeleteFunc(slices.Clone(stack[1:]), func(frame finding.Frame) bool {
		return frame.Line == 0 && frame.Owner == finding.OwnerRepository && slices.ContainsFunc(stack, func(other finding.Frame) bool {
			return other.File == frame.File && other.Line > 0
		})
	})...)
}

func hashOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// copiesNote names what may have been loaded in the target's place, when a knockout changed nothing.
func (t *trial) copiesNote(code finding.Code) string {
	if code != finding.CodeKnockoutFired && code != finding.CodeNotExercised {
		return ""
	}
	return attempt.CopiesNote(t.revision, t.version.Subject.TargetsOn(t.revision))
}

// lead makes a reason the first, and the one that says what to do next.
func lead(p *evidence.Proof, code finding.Code, text string) {
	p.Reasons, p.ReasonCodes = slices.Insert(p.Reasons, 0, text), slices.Insert(p.ReasonCodes, 0, string(code))
	p.Next = code.Advice()
}

func note(p *evidence.Proof, code finding.Code, text string) {
	p.Reasons, p.ReasonCodes = append(p.Reasons, text), append(p.ReasonCodes, string(code))
}

func degrade(p *evidence.Proof, degradation evidence.Degradation) {
	if !slices.Contains(p.Degradation, degradation) {
		p.Degradation = append(p.Degradation, degradation)
	}
	if p.Completeness == evidence.Full {
		p.Completeness = evidence.Degraded
	}
}

func (t *trial) degradations(environment evidence.Environment) (all []evidence.Degradation) {
	if t.version.Unusable != nil || t.lacksTarget() {
		return nil
	}
	add := func(degradation evidence.Degradation, applies bool) {
		if applies {
			all = append(all, degradation)
		}
	}
	add(evidence.NoBenignControl, !t.benignServed() && t.benign.hits() == 0)
	add(evidence.BenignNotServed, t.hasBenign && !t.benignServed())
	add(evidence.SelfReported, t.oracle().Mechanism() == oracle.ByAssertion)
	add(evidence.LineUnchecked, !t.witnessed() || !t.place.HasFunction())
	add(evidence.SinkInReproducer, t.version.Subject.Reproducer.SinkInReproducer)
	add(evidence.LowerAssurance, environment.Assurance == string(sandbox.Lower))
	for _, attack := range t.attacks {
		for _, run := range slices.Concat(attack.runs, attack.replays, t.benign.runs) {
			add(evidence.SecretKnownToClient, run.SecretKnown)
			add(evidence.OutputCapped, run.OutputCapped)
			add(evidence.TimedOut, run.TimedOut)
			add(evidence.SurvivingProcesses, run.Survivors)
			add(evidence.Cancelled, run.Code == finding.CodeCancelled)
		}
	}
	return all
}

func (t *trial) replayStatus(attack attackRecord) string {
	switch {
	case !t.options.IndependentReplay:
		return "off"
	case len(attack.replays) == 0:
		return statusNotRun
	case slices.ContainsFunc(attack.replays, replayed):
		return "confirmed"
	case slices.ContainsFunc(attack.replays, attempt.Result.Miss):
		return "missed"
	}
	return statusInconclusive
}

// detail lists every run. Output that a like run already shows is left out.
func (t *trial) detail() []evidence.Attempt {
	details, shown := []evidence.Attempt{}, map[evidence.Attempt]bool{}
	add := func(role string, attack int, runs ...attempt.Result) {
		for _, run := range runs {
			detail := evidence.Attempt{
				Role: role, Attack: attack, Status: string(run.Status), Answer: string(run.Answer),
				ExitCode: run.Exit.Code, TimedOut: run.TimedOut,
			}
			if run.Exit.Signal != 0 {
				detail.Signal = oracle.SignalName(run.Exit.Signal)
			}
			if !shown[detail] {
				shown[detail] = true
				detail.Stdout, detail.Stderr, detail.Log = run.Stdout, run.Stderr, run.Log
			}
			detail.Reason, detail.DurationMs, detail.CPUMs = run.Text, run.Wall.Milliseconds(), run.CPU.Milliseconds()
			details = append(details, detail)
		}
	}
	addExercise := func(role string, attack int, e exercise) {
		add(role, attack, e.runs...)
		if e.knockout != nil {
			add("knockout", attack, *e.knockout)
		}
		if e.rerun != nil {
			add(role, attack, *e.rerun)
		}
	}
	for i, attack := range t.attacks {
		addExercise("attack", i, attack.exercise)
		add("replay", i, attack.replays...)
		if attack.stranger != nil {
			add("stranger", i, *attack.stranger)
		}
	}
	addExercise("benign", -1, t.benign)
	return details
}
