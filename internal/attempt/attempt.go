// Package attempt makes one execution of a reproducer: it arms the canary and the secret,
// runs the steps in a sandbox, and hands what it observed to the oracle.
package attempt

import (
	"cmp"
	"context"
	"errors"
	"time"

	"proofgate/internal/app"
	"proofgate/internal/concurrent"
	"proofgate/internal/finding"
	"proofgate/internal/repro"
	"proofgate/internal/session"
	"proofgate/internal/workspace"
)

// Runner runs attempts. It is safe for concurrent use.
type Runner struct {
	*session.Host
	// Apps are what requests attack.
	Apps *app.Launcher

	shared sharedBuilds
	// emptiedStarts has the first knockout of each application with some targets emptied.
	emptiedStarts concurrent.Memo[emptiedApp, Result]
}

// NewRunner starts nothing yet. apps are the policy's.
func NewRunner(config session.Config, apps []app.Options) *Runner {
	host := session.NewHost(config)
	return &Runner{Host: host, Apps: app.NewLauncher(host, apps)}
}

// Subject is one version of a proof. Its attempts share builds until Release.
type Subject struct {
	Reproducer *repro.Reproducer
	// Targets are the repository's files with the bug. With none, the knockout removes the repository.
	Targets []string
	// Pins holds the content of the pinned files, which goes with the proof to every revision.
	Pins map[string][]byte
	// Classes are the finding's.
	Classes []string
	// Sites says where the finding lies on each revision. Without an entry, its Targets are the place.
	Sites map[*workspace.Revision]Site
	// Patient has its attempts wait for a late effect even where its servers show no sign of work, as under a timer.
	Patient bool

	stages concurrent.Memo[stageKey, *stage]
	// builder is the subject whose builds this one uses, or nil.
	builder *Subject
}

// Site is where a finding lies on one revision.
type Site struct {
	Place finding.Place
	// Targets take the subject's place if the code is in other files on this revision.
	Targets []string
	// Gone says that the revision has neither the function nor one that it became.
	Gone bool
}

// With returns the subject under a reproducer that builds alike, such as one with other attacks. It shares the builds.
func (s *Subject) With(r *repro.Reproducer) *Subject {
	return &Subject{
		Reproducer: r, Targets: s.Targets, Pins: s.Pins, Classes: s.Classes, Sites: s.Sites, Patient: s.Patient,
		builder: cmp.Or(s.builder, s),
	}
}

// TargetsOn are the files with the bug on one revision.
func (s *Subject) TargetsOn(revision *workspace.Revision) []string {
	if moved := s.Sites[revision].Targets; moved != nil {
		return moved
	}
	return s.Targets
}

// Release frees the subject's builds. No attempt of it may be running.
func (s *Subject) Release() {
	for _, stage := range s.stages.Drain() {
		stage.release()
	}
}

// Job is one attempt to make.
type Job struct {
	Revision *workspace.Revision
	Subject  *Subject
	Input    repro.Input
	// Benign marks Input as the ordinary one.
	Benign   bool
	Knockout bool
	// Found says that a search wrote the reproducer, so that nobody vouches for its place.
	Found bool
	// Unwatched leaves the witness out, to time the code alone.
	Unwatched bool
	Baseline
}

// Baseline is what a slow run is compared with. It is zero if the benign input did not run to its end.
type Baseline struct {
	// BenignCPU is the benign input's without the witness, and WitnessCPU what the witness added to that.
	BenignCPU, WitnessCPU time.Duration
}

// Run makes one attempt in a fresh sandbox.
func (r *Runner) Run(ctx context.Context, job Job) Result {
	result, err := r.run(ctx, job)
	if ctx.Err() != nil {
		return Stopped(Error, finding.CodeCancelled, "the run was interrupted")
	}
	if err != nil {
		return resultOf(err)
	}
	return result
}

// Build does ahead of time what a job may come to need, unless that takes the project's own build.
// A failure is kept for the job to report.
func (r *Runner) Build(ctx context.Context, job Job) {
	if len(r.Workspace.Prepare) == 0 && job.Subject.Reproducer.Requests == nil {
		_, _ = r.stage(ctx, job)
	}
}

func (r *Runner) run(ctx context.Context, job Job) (Result, error) {
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	stage, err := r.stage(ctx, job)
	if err != nil {
		return Result{}, err
	}
	if job.Knockout && startsAlike(stage, job.Subject.Reproducer) {
		return r.knockOutApp(ctx, stage, job)
	}
	return r.runOn(ctx, stage, job)
}

func (r *Runner) runOn(ctx context.Context, stage *stage, job Job) (Result, error) {
	defer r.Admit()()
	turn := r.NewTurn()
	defer turn.End()
	scene, closeScene, err := stage.openScene(ctx, job, turn)
	defer closeScene()
	if err != nil {
		return Result{}, redacted(err, scene.Target)
	}
	seen, err := scene.watch(ctx, scene.attack())
	if err == nil {
		err = scene.Servers.Stop()
	}
	if err != nil {
		return Result{}, redacted(err, scene.Target)
	}
	return conclude(scene, seen), nil
}

// RunTests runs fix.tests on a revision. It returns nil if they pass; a Code of CodeTestsFailed
// says that they ran and failed, and any other that they did not run to their end.
func (r *Runner) RunTests(ctx context.Context, revision *workspace.Revision, argv []string) *finding.Reason {
	if err := errors.Join(r.runTests(ctx, revision, argv), ctx.Err()); err != nil {
		return new(resultOf(err).Reason)
	}
	return nil
}

func (r *Runner) runTests(ctx context.Context, revision *workspace.Revision, argv []string) error {
	stage, err := r.Stage(ctx, session.Plan{Revision: revision, Commands: [][]string{argv}})
	if err != nil {
		return err
	}
	turn := r.NewTurn()
	defer turn.End()
	box, err := stage.Open(ctx, session.Opening{Turn: turn, ForBuild: true})
	if err != nil {
		return err
	}
	defer box.Close()
	return box.Run(ctx, session.Step{Name: "fix.tests", Code: finding.CodeTestsFailed, Command: box.Command(argv), Deadline: r.BuildDeadline()})
}
