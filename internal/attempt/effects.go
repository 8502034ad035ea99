package attempt

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"path"
	"slices"
	"strings"

	"proofgate/internal/finding"
	"proofgate/internal/oracle"
	"proofgate/internal/sandbox"
)

// watch is a file whose state from after setup is compared with its state after the run.
type watch struct {
	name, path string
	// journal marks SQLite's write-ahead log, which holds changes that the database file does not show yet.
	journal bool
	before  sandbox.FileState
}

func (e *execution) watchedFiles() []watch {
	spec := e.reproducer.Oracle
	if spec.Canary() == "" {
		return nil
	}
	var watches []watch
	if name := e.reproducer.Watch[spec.Canary()]; name != "" {
		watched := e.target.fill(name)
		// What is written through a link changes the file that it leads to.
		if file, found := e.revision.Locate(watched); found && !e.reproducer.Portable && file.Path != path.Clean(strings.TrimPrefix(name, "{{ROOT}}/")) {
			watches = append(watches, watch{name: name, path: path.Join(e.target.Root(), file.Path)})
		}
		if !path.IsAbs(watched) {
			watched = path.Join(e.target.Root(), watched)
		}
		watches = append(watches, watch{name: name, path: watched})
		if spec.Type == oracle.DatabaseMutation {
			watches = append(watches, watch{name: name + "-wal", path: watched + "-wal", journal: true})
		}
	}
	return append(watches, watch{name: "the canary", path: e.arming.named("CANARY")})
}

func (e *execution) inspect(w watch) (sandbox.FileState, error) {
	state, err := e.target.Inspect(w.path)
	if w.journal && state.Size == 0 {
		state = sandbox.FileState{}
	}
	return state, err
}

func (e *execution) watchEffects(ctx context.Context) (err error) {
	if e.probeBefore, err = e.probe(ctx); err != nil {
		return err
	}
	e.watches = e.watchedFiles()
	for i, w := range e.watches {
		if e.watches[i].before, err = e.inspect(w); err != nil {
			return err
		}
		if e.watches[i].before.Exists && e.reproducer.Oracle.Type == oracle.CommandExecution {
			e.planted = "setup"
		}
	}
	return nil
}

func (e *execution) fileChanges() ([]oracle.FileChange, error) {
	var changes []oracle.FileChange
	for _, w := range e.watches {
		after, err := e.inspect(w)
		if err != nil {
			return nil, err
		}
		changes = append(changes, oracle.FileChange{
			Name: w.name, Existed: w.before.Exists, Exists: after.Exists || e.planted != "", Changed: after != w.before,
		})
	}
	return changes, nil
}

// probeOutput is one run of params.probe.
type probeOutput struct {
	digest  [sha256.Size]byte
	failure string
}

func (e *execution) probe(ctx context.Context) (probeOutput, error) {
	argv := e.reproducer.Oracle.Params.Probe
	if len(argv) == 0 {
		return probeOutput{}, nil
	}
	hash := sha256.New()
	probe := e.targetStep("it", finding.CodeProbeFailed, argv)
	probe.command.Stdout = hash
	err := probe.run(ctx, e.target)
	if known := (*failure)(nil); errors.As(err, &known) && known.status != Unsupported {
		return probeOutput{failure: known.reason.Text}, nil
	}
	return probeOutput{digest: [sha256.Size]byte(hash.Sum(nil))}, err
}

func (e *execution) probeChange(ctx context.Context) (*oracle.Probe, error) {
	if len(e.reproducer.Oracle.Params.Probe) == 0 {
		return nil, nil
	}
	if e.probeBefore.failure != "" {
		return &oracle.Probe{Failure: e.probeBefore.failure}, nil
	}
	after, err := e.probe(ctx)
	return &oracle.Probe{Failure: after.failure, Changed: after.digest != e.probeBefore.digest}, err
}

func (e *execution) callbackReached() (bool, error) {
	if e.reproducer.Oracle.Type != oracle.OutboundCallback || !e.reproducer.Callback {
		return false, nil
	}
	requests, err := e.target.Requests()
	nonce := []byte(e.arming.named("NONCE"))
	return slices.ContainsFunc(requests, func(request []byte) bool { return bytes.Contains(request, nonce) }), err
}
