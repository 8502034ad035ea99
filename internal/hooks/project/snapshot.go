package project

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"proofgate/internal/finding"
	"proofgate/internal/policy"
	"proofgate/internal/workspace"
)

// snapshot is what one commit holds for the hooks. The policy stays text, so that it means what this binary says.
type snapshot struct {
	Stamp     string   `json:"stamp"`
	HasPolicy bool     `json:"hasPolicy"`
	Policy    []byte   `json:"policy"`
	Proofs    []string `json:"proofs"`
}

func readSnapshot(ctx context.Context, repo checkout, root, stamp string) (snapshot, error) {
	taken := snapshot{Stamp: stamp}
	if stamp == unborn {
		return taken, nil
	}
	prefix, err := filepath.Rel(repo.top, root)
	if err != nil {
		return taken, err
	}
	prefix = filepath.ToSlash(prefix)
	file, proofs := path.Join(prefix, policy.DefaultPath), path.Join(prefix, finding.ProofsDir)+"/"
	_, taken.Policy, err = workspace.CommittedFile(ctx, repo.top, file)
	if taken.HasPolicy = err == nil; err != nil && !errors.Is(err, fs.ErrNotExist) {
		return taken, err
	}
	listing, err := repo.git(ctx, "ls-tree", "-z", "--name-only", "HEAD", "--", file, proofs)
	if err != nil && strings.Contains(err.Error(), "Not a valid object name HEAD") { // unborn, in a reftable
		return taken, nil
	}
	for name := range strings.SplitSeq(listing, "\x00") {
		if name == file && !taken.HasPolicy {
			return taken, errors.New("HEAD names the file, but git does not have its content")
		}
		if proof, found := strings.CutPrefix(name, proofs); found {
			taken.Proofs = append(taken.Proofs, proof)
		}
	}
	return taken, err
}

func (s snapshot) project(repo checkout, root string) *Project {
	found := &Project{Root: root, Top: repo.top, HasPolicy: s.HasPolicy, Proofs: s.Proofs}
	if s.HasPolicy {
		parsed, err := policy.Parse(policy.DefaultPath, s.Policy)
		if found.Broken = err; err == nil {
			found.Hooks, found.AuditRequired = parsed.Hooks, parsed.Audit.Required
		}
	}
	return found
}
