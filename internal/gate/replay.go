package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"proofgate/internal/attempt"
	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/link"
	"proofgate/internal/policy"
	"proofgate/internal/proof"
	"proofgate/internal/repro"
)

// Replayed is what became of a saved report's proofs when they ran again.
type Replayed struct {
	// Notes say how the revisions and the policy differ from the report's.
	Notes  []string
	Proofs []ReplayedProof
}

// ReplayedProof is one saved proof beside its new result.
type ReplayedProof struct {
	// Name is the finding's id, with the proof's path if it is one of the milder ones.
	Name string
	// Position is the finding's in the saved report.
	Position int
	OnBase   bool
	Saved    finding.Outcome
	Now      *evidence.Proof
}

// Replay runs a saved report's reproducers again. The report is not trusted: its reproducers are scanned,
// and the sandbox is set by the repository's policy, not by the one that the report recorded.
func Replay(ctx context.Context, o Options, saved *evidence.Report) (replayed Replayed, err error) {
	o.Out, o.Repo = finding.DefaultOut, cmp.Or(o.Repo, ".")
	_, err = inTempDir(ctx, func(tempDir string) (err error) {
		replayed, err = replay(ctx, o, saved, tempDir)
		return err
	})
	return replayed, err
}

func replay(ctx context.Context, o Options, saved *evidence.Report, tempDir string) (r Replayed, err error) {
	revs, err := openRevisions(ctx, o, tempDir)
	if err != nil {
		return r, err
	}
	r.Notes = differences(ctx, revs, saved)
	baseIsSaved := false
	if revs.base == nil && saved.BaseRevision != "" {
		if with, err := revs.withBase(ctx, Options{Base: saved.BaseRevision, exactBase: true}); err != nil {
			r.Notes = append(r.Notes, "the base's proofs were not replayed: "+err.Error())
		} else {
			revs, baseIsSaved = with, true
		}
	}
	rules, err := readPolicy(o, revs)
	if err == nil && baseIsSaved {
		err = checkConfinement(rules, revs.base.ID)
	}
	if err != nil {
		return r, err
	}
	if saved.Inputs.Policy.Text != rules.source.Text {
		r.Notes = append(r.Notes, "the report was made under another policy; this repository's was used")
	}
	var cases []proof.Case
	if r.Proofs, cases, err = savedCases(saved, o.Only, revs, rules.Policy); err != nil {
		return r, err
	}
	rules.alone = false
	prover, err := newProver(o, revs, rules, tempDir)
	if err != nil {
		return r, err
	}
	engine, err := prover.engine(ctx, cases)
	if err != nil {
		return r, err
	}
	err = prover.each(ctx, len(cases), func(i int) {
		r.Proofs[i].Now = engine.ProveOn(ctx, cases[i], revs.side(r.Proofs[i].OnBase).Revision)
	})
	return r, errors.Join(err, prover.close())
}

// differences says how the revisions differ from the report's.
func differences(ctx context.Context, revs revisions, saved *evidence.Report) (notes []string) {
	name := func(commit string) string { return cmp.Or(commit, "(no commit)") }
	tree, _ := revs.head.TreeID(ctx) // An unknown tree is noted as a difference.
	switch {
	case saved.Revision != revs.head.ID:
		notes = append(notes, "the report is for revision "+name(saved.Revision)+", and this checkout is at "+name(revs.head.ID))
	case saved.Tree != "" && saved.Tree != tree:
		notes = append(notes, "the revision is the report's, but the working tree's files differ")
	}
	if revs.byRef && saved.BaseRevision != revs.base.ID {
		notes = append(notes, "the report's base is "+name(saved.BaseRevision)+", and the one given is "+name(revs.base.ID))
	}
	return notes
}

// checkConfinement leaves it to the user to choose between two sandboxes. A report can name any commit
// as its base, and the checkout may be a pull request, so neither's word will do.
func checkConfinement(r rules, base string) error {
	changes := policy.Differences(
		policy.Policy{Sandbox: r.Sandbox, Workspace: r.Workspace},
		policy.Policy{Sandbox: r.proposed.Sandbox, Workspace: r.proposed.Workspace})
	if !r.source.HeadDiffers || len(changes) == 0 {
		return nil
	}
	return fmt.Errorf("the report's base, %s, sets another sandbox than this checkout does (%s)\n"+
		"name the commit whose policy you trust, with --base REF", base, strings.Join(changes, "; "))
}

// savedCases makes a case of each saved proof. The two lists are in step.
func savedCases(saved *evidence.Report, only []string, revs revisions, rules policy.Policy) ([]ReplayedProof, []proof.Case, error) {
	var proofs []ReplayedProof
	var cases []proof.Case
	for position, a := range saved.Findings {
		if len(only) > 0 && !slices.Contains(only, a.ID) {
			continue
		}
		for _, p := range a.Proofs() {
			replayed := ReplayedProof{Name: a.ID, Position: position, OnBase: p == a.BaseProof, Saved: p.Outcome}
			if p.ReproducerDigest == "" || replayed.OnBase && revs.base == nil {
				continue
			}
			if p != a.Proof && !replayed.OnBase {
				replayed.Name += " (" + p.Path + ")"
			}
			version, err := recordedVersion(p, saved.Reproducers[p.ReproducerDigest], revs)
			if err != nil {
				return nil, nil, fmt.Errorf("finding %s: %w", a.ID, err)
			}
			if on := revs.side(replayed.OnBase); p.Place != nil {
				if found, ok := refind(*p.Place, on); ok {
					version.Subject.Sites[on.Revision] = attempt.Site{Place: found}
				}
			}
			version.Subject.Classes, proofs = a.Classes, append(proofs, replayed)
			cases = append(cases, proof.Case{FindingID: a.ID, Head: version, Forced: rules.Forced(a.Finding)})
		}
	}
	for _, id := range only {
		if !slices.ContainsFunc(cases, func(c proof.Case) bool { return c.FindingID == id }) {
			return nil, nil, fmt.Errorf("there is nothing to replay for %q: the report has no such finding, or no reproducer for it", id)
		}
	}
	if len(cases) == 0 {
		return nil, nil, errors.New("there is nothing to replay: the report has no reproducer")
	}
	return proofs, cases, nil
}

func recordedVersion(saved *evidence.Proof, record []byte, revs revisions) (*proof.Version, error) {
	entry := repro.Parse(saved.Path, record, nil)
	if entry.Err != nil || entry.Reproducer.Digest != saved.ReproducerDigest {
		return nil, errors.Join(errors.New("the report lacks its reproducer, or holds one that does not match its digest"), entry.Err)
	}
	pinsFrom := revs.head
	if saved.Origin == evidence.OriginBase && revs.base != nil {
		pinsFrom = revs.base
	}
	version, _ := runnable(link.NewVersion(link.Proof{Entry: entry, Origin: saved.Origin}, saved.Targets, pinsFrom), revs)
	return version, nil
}
