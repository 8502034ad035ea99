package gate

import (
	"context"
	"maps"
	"slices"
	"time"

	"proofgate/internal/attempt"
	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/link"
	"proofgate/internal/lockfile"
	"proofgate/internal/proof"
)

// atFork makes the commit at which the branch left its base the base, so that it is not blamed for what happened
// there since. The tip still gives the policy.
func (r revisions) atFork(ctx context.Context) (revisions, error) {
	fork := r.repo.MergeBase(ctx, r.base.ID)
	if fork == r.base.ID {
		return r, nil
	}
	commit, err := r.repo.Commit(ctx, fork, r.head.Revision)
	if err == nil {
		r.tip, r.base = r.base, &revision{commit, commit.FS()}
	}
	return r, err
}

// laterProofs are those of the base's tip, for a branch that is behind it.
func laterProofs(revs revisions, folders []evidence.ProofsFolder) (later link.Side, said remarks, err error) {
	if revs.tip == nil {
		return later, said, nil
	}
	var dirs []string
	for _, folder := range folders {
		if revs.tip.Owns(folder.Path) {
			dirs = append(dirs, folder.Path)
		}
	}
	entries, err := revs.tip.loadProofs(dirs)
	for _, entry := range entries {
		later.Proofs = append(later.Proofs, link.Proof{Entry: entry, Origin: evidence.OriginBase})
	}
	later.Tree = revs.tip
	said.skipped("The branch is behind its base, so it was compared with their merge base, %.12s. Reproducers that the base "+
		"has gained since ran only for files that the branch changes: merge or rebase to run them all.", revs.base.ID)
	return later, said, err
}

// underNewNames runs a proof again that fires on the head, and got no answer from the base because it knows the code
// only by the name that the change gives its file. The base's own file then stands under that name too.
func (p *prover) underNewNames(ctx context.Context, c proof.Case, first *proof.Result) *proof.Result {
	if c.Head == nil || c.Base != nil || first.Change != finding.Unknown || !first.Proof.Outcome.Fires() {
		return first
	}
	sites := c.Head.Subject.Sites
	was, now := sites[p.revs.base.Revision], sites[p.revs.head.Revision]
	if was.Gone || was.Place.File == "" || now.Place.File == "" || p.revs.base.Owns(now.Place.File) {
		return first
	}
	names := map[string]string{}
	maps.Copy(names, p.revs.diff.Renames())
	maps.DeleteFunc(names, func(_, to string) bool { return to == now.Place.File })
	names[was.Place.File], was.Place.File = now.Place.File, now.Place.File
	renamed, err := p.revs.base.AlsoAt(ctx, names)
	engine, engineErr := p.engine(ctx, []proof.Case{c})
	if err != nil || engineErr != nil {
		return first // It counts as introduced.
	}
	engine.Base, sites[renamed] = renamed, attempt.Site{Place: was.Place, Targets: now.Targets}
	if again, _ := engine.Prove(ctx, c); again.Proof.Outcome.Fires() && again.Change == finding.Preexisting {
		return again
	}
	return first
}

// editedMeanwhile keeps a result from being given for files that it was not earned on. An untracked file counts only
// if it is code, since a job's own log often lies in the checkout.
func editedMeanwhile(ctx context.Context, revs revisions, plan link.Plan, start time.Time) (said remarks) {
	edited := revs.head.EditedSince(ctx, start)
	if revs.base != nil && revs.base.DependencyDir() != revs.head.DependencyDir() {
		edited = append(edited, revs.base.EditedSince(ctx, start)...)
	}
	edited = slices.DeleteFunc(edited, func(name string) bool {
		isTarget := func(c *link.Case) bool { return slices.Contains(c.Versions()[0].Targets, name) }
		isCode := lockfile.EcosystemOfSource(name) != lockfile.Other || slices.ContainsFunc(plan.Cases, isTarget)
		return !isCode && !revs.repo.Tracked(name)
	})
	if len(edited) > 0 {
		said.undecided("files changed while the gate ran, so its results are about no one tree: %s. "+
			"Run it again, and leave them alone meanwhile", firstFew(edited))
	}
	return said
}
