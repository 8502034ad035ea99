package gate

import (
	"context"
	"errors"

	"proofgate/internal/app"
	"proofgate/internal/finding"
	"proofgate/internal/place"
	"proofgate/internal/search"
)

// WithSubject lends work the directory o.Repo, under its policy and with a sandbox, to search in.
func WithSubject(ctx context.Context, o Options, work func(search.Subject, *app.Launcher) error) error {
	o.Out = finding.DefaultOut
	_, err := inTempDir(ctx, func(tempDir string) error {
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
		if err != nil {
			return err
		}
		return errors.Join(work(search.Subject{
			Host: runner.Host, Revision: revs.head.Revision, Sources: place.NewSources(revs.head.Source),
			Tried: func() {}, Settled: func(search.Result) {},
		}, runner.Apps), prover.close())
	})
	return err
}
