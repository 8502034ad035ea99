package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"proofgate/internal/concurrent"
	"proofgate/internal/evidence"
	"proofgate/internal/finding"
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
func Replay(ctx context.Context, options Options, saved *evidence.Report) (Replayed, error) {
	p := &replayer{run: newRun(options), saved: saved}
	p.Out = finding.DefaultOut
	err := p.execute(ctx, p.openRevisions, p.openSavedBase, p.readPolicy, p.checkConfinement, p.listProofs, p.replayProofs)
	return p.Replayed, err
}

type replayer struct {
	*run
	Replayed
	saved *evidence.Report
	// baseIsSaved says that the report chose the base, and not the user.
	baseIsSaved bool
}

func (p *replayer) note(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}

func (p *replayer) openSavedBase(ctx context.Context) error {
	const none = "(no commit)"
	tree, _ := p.head.TreeID(ctx) // An unknown tree is noted as a difference.
	switch {
	case p.saved.Revision != p.head.ID:
		p.note("the report is for revision %s, and this checkout is at %s", cmp.Or(p.saved.Revision, none), cmp.Or(p.head.ID, none))
	case p.saved.Tree != "" && p.saved.Tree != tree:
		p.note("the revision is the report's, but the working tree's files differ")
	}
	if p.Base != "" && p.saved.BaseRevision != p.base.ID {
		p.note("the report's base is %s, and the one given is %s", cmp.Or(p.saved.BaseRevision, none), cmp.Or(p.base.ID, none))
	}
	if p.base != nil || p.saved.BaseRevision == "" {
		return nil
	}
	p.Base = p.saved.BaseRevision
	if err := p.openRevisions(ctx); err != nil {
		p.base = nil
		p.note("the base's proofs were not replayed: %v", err)
	}
	p.baseIsSaved = p.base != nil
	return nil
}

// checkConfinement leaves it to the user to choose between two sandboxes. A report can name any commit
// as its base, and the checkout may be a pull request, so neither's word will do.
func (p *replayer) checkConfinement(context.Context) error {
	if !p.baseIsSaved || !p.report.Inputs.Policy.HeadDiffers {
		return nil
	}
	changes := policy.Differences(
		policy.Policy{Sandbox: p.policy.Sandbox, Workspace: p.policy.Workspace},
		policy.Policy{Sandbox: p.proposed.Sandbox, Workspace: p.proposed.Workspace})
	if len(changes) == 0 {
		return nil
	}
	return fmt.Errorf("the report's base, %s, sets another sandbox than this checkout does (%s)\nname the commit whose policy you trust, with --base REF",
		p.base.ID, strings.Join(changes, "; "))
}

// listProofs makes a case of each saved proof, with Proofs and cases in step.
func (p *replayer) listProofs(context.Context) error {
	if p.saved.Inputs.Policy.Text != p.report.Inputs.Policy.Text {
		p.note("the report was made under another policy; this repository's was used")
	}
	for position, a := range p.saved.Findings {
		if len(p.Only) > 0 && !slices.Contains(p.Only, a.ID) {
			continue
		}
		for _, saved := range a.Proofs() {
			replayed := ReplayedProof{Name: a.ID, Position: position, OnBase: saved == a.BaseProof, Saved: saved.Outcome}
			if saved.ReproducerDigest == "" || replayed.OnBase && p.base == nil {
				continue
			}
			if saved != a.Proof && !replayed.OnBase {
				replayed.Name += " (" + saved.Path + ")"
			}
			version, err := p.recordedVersion(saved)
			if err != nil {
				return fmt.Errorf("finding %s: %w", a.ID, err)
			}
			p.Proofs = append(p.Proofs, replayed)
			p.cases = append(p.cases, &proofCase{Case: proof.Case{FindingID: a.ID, Head: version, Forced: p.policy.Forced(a.Finding)}})
		}
	}
	for _, id := range p.Only {
		if !slices.ContainsFunc(p.cases, func(c *proofCase) bool { return c.FindingID == id }) {
			return fmt.Errorf("there is nothing to replay for %q: the report has no such finding, or no reproducer for it", id)
		}
	}
	if len(p.cases) == 0 {
		return errors.New("there is nothing to replay: the report has no reproducer")
	}
	return nil
}

func (p *replayer) recordedVersion(saved *evidence.Proof) (*proof.Version, error) {
	entry := repro.Parse(saved.Path, p.saved.Reproducers[saved.ReproducerDigest], nil)
	if entry.Err != nil || entry.Reproducer.Digest != saved.ReproducerDigest {
		return nil, errors.Join(errors.New("the report lacks its reproducer, or holds one that does not match its digest"), entry.Err)
	}
	pinsFrom := p.head
	if saved.Origin == evidence.OriginBase && p.base != nil {
		pinsFrom = p.base
	}
	version := newSource(entry, claim{targets: saved.Targets}, saved.Origin, pinsFrom).version
	blockIfDangerous(version)
	return version, nil
}

func (p *replayer) replayProofs(ctx context.Context) error {
	p.facts.PolicyOnly = false
	engine, closeEngine, err := p.startEngine(ctx)
	if err != nil {
		return err
	}
	err = concurrent.Each(ctx, len(p.cases), 2*p.jobs(), func(i int) {
		revision := p.head
		if p.Proofs[i].OnBase {
			revision = p.base
		}
		p.Proofs[i].Now = engine.ProveOn(ctx, p.cases[i].Case, revision.Revision)
	})
	return errors.Join(err, closeEngine())
}
