package proof

import (
	"context"
	"slices"
	"sync"
	"time"

	"proofgate/internal/attempt"
	"proofgate/internal/oracle"
	"proofgate/internal/repro"
	"proofgate/internal/workspace"
)

// trial makes the runs that one version of a proof needs on one revision, and keeps their record.
type trial struct {
	record
	runner    Runner
	revision  *workspace.Revision
	version   *Version
	findingID string
	// baseline is zero unless the oracle looks at CPU time.
	baseline attempt.Baseline
	// confidence is set when extra attempts were made because of the other revision.
	confidence float64
	// triedPublic keeps a trial that is settled again from repeating those runs.
	triedPublic bool
}

func (e *Engine) newTrial(c Case, version *Version, revision *workspace.Revision) *trial {
	t := &trial{record: record{options: e.Options}, runner: e.Runner, revision: revision, version: version, findingID: c.FindingID}
	clean := e.Options.Attempts
	if c.Forced {
		clean = max(clean, forcedAttempts)
	}
	if version.Unusable != nil {
		t.attacks = []attackRecord{{exercise: exercise{runs: []attempt.Result{*version.Unusable}}}}
		return t
	}
	r := version.Subject.Reproducer
	t.hasBenign, t.localBenign = r.Benign != nil, hasLocalBenign(r)
	t.byExitCode, t.byCrash = r.Oracle.BrokenRunsFire(), r.Oracle.Mechanism() == oracle.ByCrash
	t.byRequests, t.needsLogin, t.hasService = r.Requests != nil, r.Login, len(r.Services) > 0
	t.place, t.gone = version.Subject.Sites[revision].Place, version.Subject.Sites[revision].Gone
	if targets := version.Subject.TargetsOn(revision); t.place.File == "" && len(targets) > 0 {
		t.place.File = targets[0]
	}
	for _, input := range attacksOf(r) {
		t.attacks = append(t.attacks, attackRecord{input: input, clean: clean})
	}
	return t
}

// attacksOf gives an attack that is written into the script an empty input.
func attacksOf(r *repro.Reproducer) []repro.Input {
	if len(r.Attacks) == 0 {
		return []repro.Input{{}}
	}
	return r.Attacks
}

func (t *trial) oracle() oracle.Spec { return t.version.Subject.Reproducer.Oracle }

func (t *trial) attackJob(attack *attackRecord) attempt.Job {
	return attempt.Job{Revision: t.revision, Subject: t.version.Subject, Input: attack.input, Found: t.version.Found, Baseline: t.baseline}
}

func benignJob(revision *workspace.Revision, subject *attempt.Subject) attempt.Job {
	return attempt.Job{Revision: revision, Subject: subject, Input: subject.Reproducer.Benign.Input, Benign: true}
}

// measure times the benign input without the witness, so that the witness's cost moves no threshold.
func measure(ctx context.Context, runner Runner, job attempt.Job, watched attempt.Result) attempt.Baseline {
	bare := watched
	if job.Unwatched = true; watched.Miss() && watched.Loaded != nil {
		bare = runner.Run(ctx, job)
	}
	if !bare.Miss() {
		return attempt.Baseline{}
	}
	return attempt.Baseline{BenignCPU: max(bare.CPU, time.Millisecond), WitnessCPU: max(0, watched.CPU-bare.CPU)}
}

// settle makes whatever runs the verdict still lacks. It can be called again after raising an attack's clean count.
func (t *trial) settle(ctx context.Context) *trial {
	if t.version.Unusable != nil {
		return t
	}
	t.measureBaseline(ctx)
	var beside sync.WaitGroup
	beside.Go(func() { t.runBenign(ctx) })
	// A hit leads to a knockout, so its build need not wait for one.
	beside.Go(func() {
		t.runner.Build(ctx, attempt.Job{Revision: t.revision, Subject: t.version.Subject, Knockout: true})
	})
	t.eachAttack(func(attack *attackRecord) {
		t.topUp(ctx, attack, t.options.Attempts)
		if attack.allMissed() {
			t.topUp(ctx, attack, attack.clean)
		}
	})
	beside.Wait()
	witnessed := t.witnessed()
	t.eachAttack(func(attack *attackRecord) { t.control(ctx, attack, witnessed) })
	missed := slices.ContainsFunc(t.attacks, attackRecord.allMissed)
	if !witnessed && missed && t.benignServed() {
		t.showExercised(ctx, &t.benign, benignJob(t.revision, t.version.Subject))
	}
	if witnessed && missed && !t.anyHit() {
		t.runPublic(ctx)
	}
	unseen := func(attack attackRecord) bool {
		return attack.allMissed() && len(attack.input.Data) > 0 && (!t.entered(attack) || t.constantUnder(attack) != "" || t.unsentUnder(attack) != "")
	}
	if witnessed && slices.ContainsFunc(t.attacks, unseen) {
		t.runPlain(ctx)
	}
	return t
}

// runPlain gives the attacks' runs something to be compared with.
func (t *trial) runPlain(ctx context.Context) {
	if t.ordinary() == nil {
		job := attempt.Job{Revision: t.revision, Subject: t.version.Subject, Input: repro.NewInput("proofgate"), Benign: true}
		t.plain = new(t.runner.Run(ctx, job))
	}
}

// hitsAtAll attacks only until the required hits are out of reach, or one comes.
func (t *trial) hitsAtAll(ctx context.Context) bool {
	if t.version.Unusable != nil {
		return false
	}
	t.measureBaseline(ctx)
	t.eachAttack(func(attack *attackRecord) {
		for attack.misses() == len(attack.runs) && t.options.Attempts-len(attack.runs) >= t.options.Required {
			t.topUp(ctx, attack, len(attack.runs)+1)
		}
	})
	return t.anyHit()
}

func (t *trial) measureBaseline(ctx context.Context) {
	if t.oracle().Mechanism() == oracle.ByCPU && len(t.benign.runs) == 0 {
		t.runBenign(ctx)
		t.baseline = measure(ctx, t.runner, benignJob(t.revision, t.version.Subject), t.benign.runs[0])
	}
}

func (t *trial) runBenign(ctx context.Context) {
	if t.hasBenign && len(t.benign.runs) == 0 {
		t.benign.runs = []attempt.Result{t.runner.Run(ctx, benignJob(t.revision, t.version.Subject))}
	}
}

func (t *trial) eachAttack(do func(*attackRecord)) {
	var all sync.WaitGroup
	for i := range t.attacks {
		all.Go(func() { do(&t.attacks[i]) })
	}
	all.Wait()
}

func (t *trial) topUp(ctx context.Context, attack *attackRecord, total int) {
	jobs := slices.Repeat([]attempt.Job{t.attackJob(attack)}, max(0, total-len(attack.runs)))
	attack.runs = append(attack.runs, runAll(ctx, t.runner, jobs)...)
}

// runAll runs jobs side by side, and gives their results in order.
func runAll(ctx context.Context, runner Runner, jobs []attempt.Job) []attempt.Result {
	runs := make([]attempt.Result, len(jobs))
	var all sync.WaitGroup
	for i, job := range jobs {
		all.Go(func() { runs[i] = runner.Run(ctx, job) })
	}
	all.Wait()
	return runs
}

func (t *trial) control(ctx context.Context, attack *attackRecord, witnessed bool) {
	if attack.hits() == 0 {
		if _, unsound := t.whyNotSound(*attack); attack.allMissed() && !t.hasBenign && !unsound && !witnessed {
			t.showExercised(ctx, &attack.exercise, t.attackJob(attack))
		}
		return
	}
	// The knockout seldom refuses a proof, so the replay does not wait for it.
	var replays []attempt.Result
	var beside sync.WaitGroup
	_, forged := ownEffect(attack.runs)
	due := t.options.IndependentReplay && attack.replays == nil && t.meetsThreshold(*attack) && !forged
	if due {
		input := attack.input
		beside.Go(func() { replays = t.replays(ctx, input) })
	}
	t.knockOut(ctx, &attack.exercise, t.attackJob(attack))
	t.tryAsStranger(ctx, attack)
	beside.Wait()
	if _, refused := t.refuse(*attack); due && !refused {
		attack.replays = replays
	}
}

func (t *trial) replays(ctx context.Context, input repro.Input) (runs []attempt.Result) {
	tries := 1
	if t.options.Required < t.options.Attempts {
		tries = t.options.Attempts
	}
	for len(runs) < tries && !slices.ContainsFunc(runs, replayed) {
		runs = append(runs, replay(ctx, t.runner, replayRequest{
			revision: t.revision, reproducer: oneAttack{t.version.Subject, input}, findingID: t.findingID, oracle: t.oracle(),
		}))
	}
	return runs
}

func (t *trial) knockOut(ctx context.Context, e *exercise, job attempt.Job) {
	if e.knockout == nil {
		job.Knockout = true
		e.knockout = new(t.runner.Run(ctx, job))
	}
}

func (t *trial) showExercised(ctx context.Context, e *exercise, job attempt.Job) {
	t.knockOut(ctx, e, job)
	if e.rerun == nil && e.needsRerun() {
		e.rerun = new(t.runner.Run(ctx, job))
	}
}
