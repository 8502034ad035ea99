package gate

import (
	"context"

	"proofgate/internal/evidence"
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
	err = withProver(ctx, o, func(p *prover) error {
		runner, err := p.runner(ctx)
		if err != nil {
			return err
		}
		request := p.searchOn(p.revs.head)
		request.Apps, request.Unflagged = runner.Apps, &search.Scope{}
		trial.Apps = search.Run(ctx, request).Apps
		_, trial.NoBrowser = runner.BrowserKit()
		return nil
	})
	return trial, err
}
