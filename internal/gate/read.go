package gate

import (
	"context"
	"slices"

	"proofgate/internal/evidence"
	"proofgate/internal/ingest"
	"proofgate/internal/link"
	"proofgate/internal/policy"
	"proofgate/internal/repro"
)

// inputs are the findings and proofs that a run was given, and the account of reading them.
type inputs struct {
	link.Input
	remarks
	files []evidence.FindingsFile
	// rescanned says that there is a base, and findings may have gone or come since.
	rescanned bool
}

func readInputs(ctx context.Context, o Options, revs revisions, rules policy.Policy) (in inputs, err error) {
	if in.Head.Findings, err = o.readFindings(revs.repo.Root(), revs.readGiven); err != nil {
		return in, err
	}
	if in.Head.Proofs, in.Base.Proofs, err = readProofs(o, revs); err != nil {
		return in, err
	}
	in.Head.Tree = revs.head
	if revs.base != nil {
		in.Base.Tree, in.Base.Findings, in.Change = revs.base, baseFindings(o, revs, in.Head.Findings), revs.diff
		in.rescanned = !revs.patched && slices.ContainsFunc(in.Head.Findings, func(file ingest.File) bool {
			name, tracked := revs.trackedName(file.Path)
			return !tracked || revs.diff.Changed(name)
		})
	}
	var additions Additions
	if o.Additions != nil {
		additions = o.Additions(ctx, rules)
	}
	in.Blocks = readBlocks(additions.Documents, revs.repo.Root())
	in.files, in.remarks = accountFor(slices.Concat(in.Head.Findings, in.Blocks.Findings))
	for _, why := range additions.Undecided {
		in.undecided("%s", why)
	}
	return in, nil
}

// readBlocks sorts the documents in a pull request's text into findings and reproducers.
func readBlocks(documents []Document, root string) (blocks link.Side) {
	for _, document := range documents {
		entry := repro.Parse(document.Name, document.Data, nil)
		if entry.Err != nil && ingest.LooksLikeFindings(document.Name, document.Data) {
			file, err := ingest.Read(document.Name, document.Data, root)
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
