package attempt

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"
	"sync"

	"proofgate/internal/app"
	"proofgate/internal/finding"
	"proofgate/internal/place"
	"proofgate/internal/repro"
	"proofgate/internal/session"
	"proofgate/internal/witness"
	"proofgate/internal/workspace"
)

type stageKey struct {
	revision *workspace.Revision
	knockout bool
}

// stage is what a subject's attempts on one revision start from, with or without its target.
type stage struct {
	*session.Stage
	// app is nil unless requests go to the policy's application, or log in as it says.
	app *app.App
	// places are what the witness looks at, by their paths in the workspace.
	places []finding.Place
	// built holds the reproducer's files and its build's output, where attempts can share those.
	built session.Built
	// onlyData says that the targets have no function, so that no run can be seen in them.
	onlyData bool
	// instruments names the sanitizers that what was built has.
	instruments func() []string
	// asked is for the first place, which must have a function.
	asked func() asked
}

func (s *stage) release() {
	if s.built.Release != nil {
		s.built.Release()
	}
}

func (r *Runner) stage(ctx context.Context, job Job) (*stage, error) {
	subject := cmp.Or(job.Subject.builder, job.Subject)
	return subject.stages.Get(stageKey{job.Revision, job.Knockout}, func() (*stage, error) {
		reproducer, plan := subject.Reproducer, planOf(subject, job)
		plan.Hooks = r.shared.hooksFor(subject, job.Revision)
		if err := cmp.Or(checkWatch(reproducer, plan), checkShadows(reproducer, plan)); err != nil {
			return nil, err
		}
		s, err := r.stageOf(ctx, subject, job, plan)
		if err != nil {
			return nil, err
		}
		if len(reproducer.Build) > 0 && !buildsPerAttempt(reproducer) {
			s.built, err = r.shared.build(ctx, s, subject)
		}
		s.instruments = sync.OnceValue(func() []string { return instrumentsOf(reproducer, s.over(s.built)) })
		return s, err
	})
}

func (r *Runner) stageOf(ctx context.Context, subject *Subject, job Job, plan session.Plan) (s *stage, err error) {
	s = &stage{places: placesOf(plan, subject.Sites[job.Revision].Place)}
	outline := func(p finding.Place) (*place.File, error) {
		source, err := job.Revision.ReadFile(cmp.Or(plan.Sources[p.File], p.File), maxTargetBytes)
		return place.Parse(p.File, source), err
	}
	s.onlyData = !slices.ContainsFunc(s.places, func(p finding.Place) bool {
		if p.HasFunction() {
			return true
		}
		file, err := outline(p)
		return err != nil || len(file.Functions()) > 0
	})
	s.asked = sync.OnceValue(func() asked {
		file, _ := outline(s.places[0]) // What cannot be read asks for nothing.
		return askedAt(subject.Reproducer.Oracle, file, s.places[0])
	})
	if s.app, err = r.appOf(ctx, subject, job); err != nil {
		return nil, err
	}
	if s.app != nil && len(subject.Reproducer.Services) == 0 {
		s.Stage, err = s.app.Stage(ctx, plan, app.Build{Watch: &witness.Watch{Places: s.places, Targets: plan.Targets, Dormant: plan.Hooks}})
	} else {
		s.Stage, err = r.Stage(ctx, plan)
	}
	if err == nil && plan.Portable { // sources are the only way to bring in a data file, and the watched one must be able to change
		s.Tree.ReadOnly = slices.DeleteFunc(s.Tree.ReadOnly, func(name string) bool { return name == watchedPath(subject.Reproducer) })
	}
	return s, err
}

func planOf(subject *Subject, job Job) session.Plan {
	r := subject.Reproducer
	plan := session.Plan{
		Revision: job.Revision, Targets: subject.TargetsOn(job.Revision), Knockout: job.Knockout, Lang: r.Lang,
		Commands: r.Commands(), Texts: r.Texts(), Files: r.Files, Pins: subject.Pins,
		Portable: r.Portable, Sources: r.Sources, Loopback: r.Callback || len(r.Services) > 0,
	}
	for _, attack := range r.Attacks {
		plan.Texts = append(plan.Texts, attack.Texts()...)
	}
	if r.Benign != nil {
		plan.Texts = append(plan.Texts, r.Benign.Input.Texts()...)
	}
	return plan
}

// placesOf is the finding's function or, with none, each of the targets. It is nil if the witness cannot see them all.
func placesOf(s session.Plan, flagged finding.Place) (places []finding.Place) {
	if target, found := s.Revision.Locate(flagged.File); found && flagged.HasFunction() {
		flagged.File = target.Path
		places = []finding.Place{flagged}
	} else {
		for _, name := range s.Targets {
			target, _ := s.Revision.Locate(name)
			places = append(places, finding.Place{File: target.Path})
		}
	}
	for i := range places {
		for name, origin := range s.Sources {
			if origin == places[i].File {
				places[i].File = name
				break
			}
		}
	}
	if s.Knockout || slices.ContainsFunc(places, func(p finding.Place) bool { return !witness.Sees(p.File) }) {
		return nil
	}
	return places
}

func (s *stage) over(built session.Built) *session.Stage {
	if built.Layer == nil {
		return s.Stage
	}
	return s.Over(built.Layer)
}

// buildsPerAttempt reports whether the build holds an attempt's nonce, secret or input.
func buildsPerAttempt(r *repro.Reproducer) bool {
	return len(r.Build) > 0 && repro.UsesIn(r.Oracle, r.Build, repro.TextsOf(r.Files)).PerAttempt()
}

// build tries again with less of Go's witness, so that the witness never fails a build that would have worked.
func (s *stage) build(ctx context.Context, box *session.Box, r *repro.Reproducer) error {
	if err := box.Lay(r.Files); err != nil {
		return err
	}
	choices := []witness.Hooks{s.Hooks}
	if !reflect.DeepEqual(s.Hooks, witness.Merged(witness.Hooks{Places: s.places, Calls: s.Calls()})) {
		choices = append(choices, witness.Hooks{})
	}
	for _, dormant := range choices {
		if built, err := s.buildWatched(ctx, box, r, dormant); built || err != nil {
			return err
		}
	}
	return box.Run(ctx, s.buildStep(box, r))
}

// buildWatched reports whether there is a witness to compile in, and the build worked with it.
func (s *stage) buildWatched(ctx context.Context, box *session.Box, r *repro.Reproducer, dormant witness.Hooks) (built bool, err error) {
	step, w := s.buildStep(box, r), box.NewWatch()
	w.Places, w.Dormant = s.places, dormant
	step.Command, built, err = box.OverlayGo(w, step.Command)
	return built && err == nil && box.Run(ctx, step) == nil, err
}

func (s *stage) buildStep(box *session.Box, r *repro.Reproducer) session.Step {
	return session.Step{Name: "build", Code: finding.CodeBuildFailed, Command: box.Command(r.Build, r.Env), Deadline: s.Host.BuildDeadline()}
}

func watchedPath(r *repro.Reproducer) string {
	return strings.TrimPrefix(r.Watch[r.Oracle.Canary()], "{{ROOT}}/")
}

// checkWatch refuses a watched file that no attack could change.
func checkWatch(r *repro.Reproducer, plan session.Plan) error {
	name := watchedPath(r)
	for _, target := range plan.Targets {
		if !r.Portable && strings.HasPrefix(name+"/", target+"/") {
			return session.Fail(finding.CodeInvalid,
				"watch names %s, which is read-only since %s is a target: aim the attack at another file, or at {{CANARY}}", name, target)
		}
	}
	return nil
}
