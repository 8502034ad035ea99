package gate

import (
	"context"
	"slices"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/ingest"
	"proofgate/internal/link"
	"proofgate/internal/policy"
	"proofgate/internal/repro"
)

// inputs are the findings and proofs that a run was given, and the account of reading them.
type inputs struct {
	link.Input
	remarks
	files   []evidence.FindingsFile
	folders []evidence.ProofsFolder
}

func readInputs(ctx context.Context, o Options, revs revisions, rules policy.Policy) (in inputs, err error) {
	tree := ingest.Open(revs.repo.Root(), revs.has)
	defer tree.Close()
	if in.Head.Findings, err = o.readFindings(tree, revs.readGiven); err != nil {
		return in, err
	}
	for i, file := range in.Head.Findings {
		in.Head.Findings[i] = revs.withStaleness(ctx, file)
	}
	proofs, err := readProofs(o, revs)
	if err != nil {
		return in, err
	}
	in.Head.Tree, in.Head.Proofs, in.Base.Proofs, in.folders = revs.head, proofs.head, proofs.base, proofs.folders
	var softened, removed remarks
	var claimed ingest.File
	if revs.base != nil {
		in.Base.Tree, in.Base.Findings, in.Change = revs.base, baseFindings(o, revs, tree, in.Head.Findings), revs.diff
		var dropped []finding.Finding
		in.Head.Findings, dropped, softened = asJudged(revs, in.Head.Findings, in.Base.Findings)
		claimed, removed = stillClaimed(revs, dropped)
	}
	var behind remarks
	if in.Later, behind, err = laterProofs(revs, in.folders); err != nil {
		return in, err
	}
	var additions Additions
	if o.Additions != nil {
		additions = o.Additions(ctx, rules)
	}
	in.Blocks = readBlocks(additions.Documents, tree)
	in.files, in.remarks = accountFor(slices.Concat(in.Head.Findings, in.Blocks.Findings), revs.isChanged())
	in.Head.Findings = append(in.Head.Findings, claimed)
	in.remarks = join(in.remarks, softened, removed, behind, proofs.remarks,
		accountForAbsences(ctx, o, revs, o.Search || rules.Search.Enabled), checkRuleIDs(in.Head.Findings, in.Head.Proofs))
	for _, why := range additions.Undecided {
		in.undecided("%s", why)
	}
	return in, nil
}

// readBlocks sorts the documents in a pull request's text into findings and reproducers.
func readBlocks(documents []Document, tree *ingest.Checkout) (blocks link.Side) {
	for _, document := range documents {
		entry := repro.Parse(document.Name, document.Data, nil)
		if entry.Err != nil && ingest.LooksLikeFindings(document.Name, document.Data) {
			file, err := tree.Read(document.Name, document.Data)
			if err == nil {
				blocks.Findings = append(blocks.Findings, file)
				continue
			}
			entry.Err = err
		}
		blocks.Proofs = append(blocks.Proofs, link.Proof{Entry: entry, Origin: evidence.OriginPullRequest})
	}
	return blocks
}
