package attempt

import (
	"context"
	"crypto/sha256"
	"errors"
	"path"
	"slices"

	"proofgate/internal/finding"
	"proofgate/internal/oracle"
	"proofgate/internal/repro"
	"proofgate/internal/sandbox"
	"proofgate/internal/session"
	"proofgate/internal/witness"
)

func fileObserver() observer {
	return observer{
		begin: lookAtFiles,
		armed: func(r *repro.Reproducer, used repro.Uses) bool {
			return used.Has("CANARY", "CANARY_VAR") || r.Watch[r.Oracle.Canary()] != "" || len(r.Oracle.Params.Probe) > 0
		},
		watch: func(scene Scene, w *witness.Watch) {
			for _, file := range watchedFiles(scene) {
				if !scene.reproducer.Oracle.Type.Row().Database {
					w.Canaries = append(w.Canaries, file.path)
				}
			}
		},
		cause: func(log witness.Log) *witness.Cause { return log.Changed },
	}
}

// watchedFile has its state from after set-up compared with its state after the attack.
type watchedFile struct {
	name, path string
	// journal marks SQLite's write-ahead log, which holds changes that the database file does not show yet.
	journal bool
	// anySuffix marks a canary, which has a directory to itself.
	anySuffix bool
}

func watchedFiles(scene Scene) (files []watchedFile) {
	box, r := scene.Target, scene.reproducer
	database := r.Oracle.Type.Row().Database
	if name := r.Watch[r.Oracle.Canary()]; name != "" {
		watched := box.Fill(name)
		// What is written through a link changes the file that it leads to.
		if file, found := box.Stage.Revision.Locate(watched); found && !r.Portable && file.Path != path.Clean(watchedPath(r)) {
			files = append(files, watchedFile{name: name, path: path.Join(box.Root(), file.Path)})
		}
		if !path.IsAbs(watched) {
			watched = path.Join(box.Root(), watched)
		}
		if files = append(files, watchedFile{name: name, path: watched}); database {
			files = append(files, watchedFile{name: name + "-wal", path: watched + "-wal", journal: true})
		}
	}
	if scene.used.Has("CANARY") {
		files = append(files, watchedFile{name: "the canary", path: box.Fresh.Named("CANARY"), anySuffix: !database})
	}
	if scene.used.Has("CANARY_VAR") {
		files = append(files, watchedFile{name: "the canary", path: box.Fresh.VariableCanary(), anySuffix: true})
	}
	return files
}

// fileState is a file's and, for a canary, its directory's.
type fileState struct{ file, directory sandbox.FileState }

func inspect(box *session.Box, files []watchedFile) (states []fileState, err error) {
	for _, file := range files {
		var state fileState
		if state.file, err = box.Inspect(file.path); err == nil && file.anySuffix && !state.file.Exists {
			state.directory, err = box.Inspect(path.Dir(file.path))
		}
		if err != nil {
			return nil, err
		}
		if file.journal && state.file.Size == 0 {
			state.file = sandbox.FileState{}
		}
		states = append(states, state)
	}
	return states, nil
}

func compareFiles(files []watchedFile, before, after []fileState) (changes []oracle.FileChange) {
	for i, file := range files {
		existed, changed := before[i].file.Exists, after[i] != before[i]
		exists := after[i].file.Exists || changed && !existed
		changes = append(changes, oracle.FileChange{Name: file.name, Existed: existed, Exists: exists, Changed: changed})
	}
	return changes
}

func lookAtFiles(ctx context.Context, scene Scene) (lookout, error) {
	r, files := scene.reproducer, watchedFiles(scene)
	probedBefore, err := probe(ctx, scene)
	if err != nil {
		return lookout{}, err
	}
	before, err := inspect(scene.Target, files)
	existed := slices.ContainsFunc(before, func(state fileState) bool { return state.file.Exists })
	return lookout{
		appeared: func() bool {
			now, err := inspect(scene.Target, files)
			return err == nil && !slices.Equal(now, before)
		},
		end: func(ctx context.Context, s *sight) error {
			after, err := inspect(scene.Target, files)
			if err != nil {
				return err
			}
			s.Files = compareFiles(files, before, after)
			switch row := r.Oracle.Type.Row(); {
			case scene.plantedByBuild:
				s.Files, s.own = []oracle.FileChange{{Name: "the canary", Exists: true}}, "build created the canary before the attack ran"
			case row.Creates && existed:
				s.Files, s.own = []oracle.FileChange{{Name: "the canary", Exists: true}}, "setup created the canary before the attack ran"
			case row.Database && !existed && len(r.Oracle.Params.Probe) == 0 && !scene.used.Has("CANARY") && !scene.job.Benign:
				s.NoDatabase = r.Watch[r.Oracle.Canary()]
			case !row.Database && s.trace.Reach.Seen && (s.trace.CanaryUntouched || s.trace.CanaryAtStart && !existed):
				s.trace.outside = true
			}
			s.Probe, err = probeChange(ctx, scene, probedBefore)
			return err
		},
	}, err
}

// probed is one run of params.probe.
type probed struct {
	digest  [sha256.Size]byte
	failure string
}

// probe is nil without params.probe.
func probe(ctx context.Context, scene Scene) (*probed, error) {
	argv := scene.reproducer.Oracle.Params.Probe
	if len(argv) == 0 {
		return nil, nil
	}
	hash, step := sha256.New(), scene.step("it", finding.CodeProbeFailed, argv)
	step.Command.Stdout = hash
	err := scene.Target.Run(ctx, step)
	if failure, known := errors.AsType[*session.Failure](err); known && failure.Code != finding.CodeUnsupported {
		return &probed{failure: failure.Text}, nil
	}
	return &probed{digest: [sha256.Size]byte(hash.Sum(nil))}, err
}

func probeChange(ctx context.Context, scene Scene, before *probed) (*oracle.Probe, error) {
	if before == nil {
		return nil, nil
	} else if before.failure != "" {
		return &oracle.Probe{Failure: before.failure}, nil
	}
	after, err := probe(ctx, scene)
	return &oracle.Probe{Failure: after.failure, Changed: after.digest != before.digest}, err
}
