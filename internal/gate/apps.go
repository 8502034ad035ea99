package gate

import (
	"context"
	"errors"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/search"
)

// AppTrial is what starting a repository's applications showed.
type AppTrial struct {
	Apps []evidence.App
	// NoBrowser says why cross-site scripting cannot be proved, or is nil.
	NoBrowser error
}

// TryApps starts each application of the directory o.Repo as a search does, and logs in. It sends no attack.
func TryApps(ctx context.Context, o Options) (trial AppTrial, err error) {
	o.Out = finding.DefaultOut
	_, err = inTempDir(ctx, func(tempDir string) error {
		revs, err := openRevisions(ctx, o, tempDir)
		if err != nil {
			return err
		}
		rules, err := readPolicy(o, revs)
		if err != nil {
			return err
		}
		prover, err := newProver(o, revs, rules, tempDir)
		if err != nil {
			return err
		}
		runner, err := prover.runner(ctx)
		if err == nil {
			request := prover.searchOn(revs.head)
			request.Apps, request.Unflagged = runner.Apps, &search.Scope{}
			trial.Apps = search.Run(ctx, request).Apps
			_, trial.NoBrowser = runner.BrowserKit()
		}
		return errors.Join(err, prover.close())
	})
	return trial, err
}
