package gate

import (
	"context"

	"proofgate/internal/app"
	"proofgate/internal/search"
)

// WithSubject lends work the directory o.Repo, under its policy and with a sandbox, to search in.
func WithSubject(ctx context.Context, o Options, work func(search.Subject, *app.Launcher) error) error {
	return withProver(ctx, o, func(p *prover) error {
		runner, err := p.runner(ctx)
		if err != nil {
			return err
		}
		return work(search.Subject{
			Host: runner.Host, Revision: p.revs.head.Revision, Sources: p.revs.head.sources,
			Tried: func() {}, Settled: func(search.Result) {},
		}, runner.Apps)
	})
}
