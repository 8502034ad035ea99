package gate

import (
	"context"
	"errors"
	"time"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/link"
	"proofgate/internal/proof"
	"proofgate/internal/repro"
)

// ProveOne proves a reproducer against the directory o.Repo, with no findings and no report.
func ProveOne(ctx context.Context, o Options, entry repro.Entry, targets []string, timeout time.Duration) (evidence.Assessment, error) {
	var a evidence.Assessment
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
		rules.Proof.Timeout = timeout
		prover, err := newProver(o, revs, rules, tempDir)
		if err != nil {
			return err
		}
		version, _ := runnable(link.NewVersion(link.Proof{Entry: entry, Origin: evidence.OriginExternal}, targets, revs.head), revs)
		results, err := prover.prove(ctx, []proof.Case{{Head: version}})
		if err == nil {
			a = results[0].assessment()
		}
		return errors.Join(err, prover.close())
	})
	return a, err
}
