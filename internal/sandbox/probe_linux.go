package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

var errProbeFailed = errors.New("a simple program failed inside")

// probeTree is a workspace with a layer, a removal and a target.
func probeTree(store *layerStore) (*Tree, error) {
	dir := filepath.Join(store.dir, "probe")
	err := cmp.Or(os.MkdirAll(dir, 0o700), os.WriteFile(dir+"/kept", nil, 0o600), os.WriteFile(dir+"/removed", nil, 0o600))
	return &Tree{Layers: []*Layer{{Dir: dir}, {Removed: []string{"removed"}}}, ReadOnly: []string{"kept"}}, err
}

// probeCommand runs a program that must succeed, if the box has it at all.
func probeCommand(ctx context.Context, in Box, argv ...string) error {
	exit, err := Run(ctx, in, Command{Argv: argv, Timeout: initPatience})
	if err == nil && exit.Code != 0 {
		return fmt.Errorf("%w: %s ended with %+v", errProbeFailed, argv[0], exit)
	}
	if errors.Is(err, ErrNoProgram) {
		return nil
	}
	return err
}
