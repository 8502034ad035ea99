package attempt

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"slices"

	"proofgate/internal/concurrent"
	"proofgate/internal/oracle"
	"proofgate/internal/session"
	"proofgate/internal/witness"
	"proofgate/internal/workspace"
)

// sharedBuilds lets the proofs of a Go module have its packages compiled once, with the places of them all. Proofs whose
// builds are alike in command, environment and files have one build, so no program holds another reproducer's code.
type sharedBuilds struct {
	// recipes counts the expected subjects that build alike, and hooks has theirs for each revision.
	recipes map[recipe]int
	hooks   map[*workspace.Revision]witness.Hooks
	builds  concurrent.Memo[buildKey, session.Built]
}

type recipe [sha256.Size]byte

type buildKey struct {
	revision     *workspace.Revision
	recipe       recipe
	kit, witness string
}

// Expect names the subjects that will be proved. It only saves time, and no attempt may be running.
func (r *Runner) Expect(subjects []*Subject) {
	recipes, each := map[recipe]int{}, map[*workspace.Revision][]witness.Hooks{}
	isGo := func(name string) bool { return path.Ext(name) == ".go" }
	for _, subject := range subjects {
		if takesDormantHooks(subject) && slices.ContainsFunc(subject.Targets, isGo) {
			recipes[recipeOf(subject)]++
			for revision := range subject.Sites {
				each[revision] = append(each[revision], hooksOf(subject, revision))
			}
		}
	}
	r.shared.recipes, r.shared.hooks = recipes, map[*workspace.Revision]witness.Hooks{}
	for revision, hooks := range each {
		r.shared.hooks[revision] = witness.Merged(hooks...)
	}
}

// takesDormantHooks leaves out a program whose speed is judged, and one that its own run compiles, with no second try.
func takesDormantHooks(subject *Subject) bool {
	r := subject.Reproducer
	builtAhead := len(r.Build) > 0 || r.Requests != nil && len(r.Services) == 0
	return builtAhead && !r.Portable && r.Oracle.Mechanism() != oracle.ByCPU
}

func recipeOf(subject *Subject) recipe {
	r := subject.Reproducer
	return sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %q", r.Build, r.Env, r.Files, subject.Pins, r.Lang))
}

func hooksOf(subject *Subject, revision *workspace.Revision) witness.Hooks {
	plan := planOf(subject, Job{Revision: revision})
	return witness.Merged(witness.Hooks{Places: placesOf(plan, subject.Sites[revision].Place), Calls: plan.Calls()})
}

func (b *sharedBuilds) hooksFor(subject *Subject, revision *workspace.Revision) witness.Hooks {
	own := hooksOf(subject, revision)
	if len(own.Places) == 0 || !takesDormantHooks(subject) {
		return own
	}
	return witness.Merged(own, b.hooks[revision])
}

// build takes the build of a like subject if that worked, and left this one's targets as they are.
func (b *sharedBuilds) build(ctx context.Context, s *stage, subject *Subject) (session.Built, error) {
	r := subject.Reproducer
	if made := recipeOf(subject); b.recipes[made] > 1 && takesDormantHooks(subject) && len(s.places) > 0 && onlyCompiles(r.Build) {
		w := witness.Watch{Places: s.places, Dormant: s.Hooks}
		key := buildKey{s.Revision, made, fmt.Sprintf("%q", s.Kit), witness.GoKey(w, s.Revision.WorkspaceFS(s.Targets))}
		shared, err := b.builds.Get(key, func() (session.Built, error) {
			return s.Build(ctx, nil, func(box *session.Box) error {
				if err := box.Lay(r.Files); err != nil {
					return err
				}
				if built, err := s.buildWatched(ctx, box, r, s.Hooks); built || err != nil {
					return err
				}
				return errors.New("each subject is left to build for itself")
			})
		})
		changed := func(target string) bool { return layerHolds(shared.Layer.Dir, target) }
		if err == nil && len(shared.Layer.Removed) == 0 && !slices.ContainsFunc(s.Targets, changed) {
			shared.Release = nil // It lasts until the backend closes.
			return shared, nil
		}
	}
	return s.Build(ctx, nil, func(box *session.Box) error { return s.build(ctx, box, r) })
}

// onlyCompiles reports whether a command is the go command, and runs none of what it builds.
func onlyCompiles(argv []string) bool {
	isGo := len(argv) > 1 && (argv[0] == "{{GO}}" || argv[0] == "go")
	return isGo && (argv[1] == "build" || argv[1] == "test" && slices.Contains(argv, "-c"))
}
