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
	err := withProver(ctx, o, func(p *prover) error {
		p.rules.Proof.Timeout = timeout
		version, _ := runnable(link.NewVersion(link.Proof{Entry: entry, Origin: evidence.OriginExternal}, targets, p.revs.head), p.revs)
		results, err := p.prove(ctx, []proof.Case{{Head: version}}, nil)
		if err == nil {
			a = results[0].assessment()
		}
		return err
	})
	return a, err
}

// withProver lends work a prover for the directory o.Repo under its policy, outside a run of the gate.
func withProver(ctx context.Context, o Options, work func(*prover) error) error {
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
		p, err := newProver(o, revs, rules, tempDir)
		if err != nil {
			return err
		}
		return errors.Join(work(p), p.close())
	})
	return err
}
