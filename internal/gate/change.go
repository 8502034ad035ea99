package gate

import (
	"context"
	"slices"
	"time"

	"proofgate/internal/evidence"
	"proofgate/internal/link"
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
		r.tip, r.base = r.base, newRevision(commit, commit.FS())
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

// editedMeanwhile keeps a result from being given for files that it was not earned on. An untracked file counts only
// if it is code, since a job's own log often lies in the checkout.
func editedMeanwhile(ctx context.Context, revs revisions, plan link.Plan, start time.Time) (said remarks) {
	edited := revs.head.EditedSince(ctx, start)
	if revs.base != nil && revs.base.DependencyDir() != revs.head.DependencyDir() {
		edited = append(edited, revs.base.EditedSince(ctx, start)...)
	}
	edited = slices.DeleteFunc(edited, func(name string) bool {
		isTarget := func(c *link.Case) bool { return slices.Contains(c.Versions()[0].Targets, name) }
		return !isCode(name) && !revs.repo.Tracked(name) && !slices.ContainsFunc(plan.Cases, isTarget)
	})
	if len(edited) > 0 {
		said.undecided("files changed while the gate ran, so its results are about no one tree: %s. "+
			"Run it again, and leave them alone meanwhile", firstFew(edited))
	}
	return said
}
