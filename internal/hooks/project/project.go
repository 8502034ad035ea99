// Package project finds the repository around a directory, and what it has committed under .proofgate.
package project

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"proofgate/internal/finding"
	"proofgate/internal/policy"
)

// Project is a directory that the gate runs in.
type Project struct {
	// Root is Top, or a directory below it with a committed .proofgate. Without git, it is the directory asked about.
	Root string
	// Top is the git work tree, or "".
	Top string
	// Hooks comes from the policy in HEAD.
	Hooks         policy.Hooks
	AuditRequired bool
	HasPolicy     bool
	// Proofs names the committed files and directories in finding.ProofsDir.
	Proofs []string
	// Broken says why the committed policy could not be used.
	Broken error
}

// Gated reports whether the project uses the gate at all.
func (p *Project) Gated() bool {
	if p.HasPolicy || len(p.Proofs) > 0 {
		return true
	}
	_, err := os.Stat(filepath.Join(p.Root, finding.ProjectDir))
	return err == nil
}

// Find returns the project that an absolute directory is in. The result is shared, and must not be changed.
func (c *Cache) Find(ctx context.Context, dir string) *Project {
	dir = RealPath(dir)
	repo, found := findCheckout(dir)
	if !found {
		return &Project{Root: dir}
	}
	for ; dir != repo.top; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, finding.ProjectDir)); err != nil {
			continue
		}
		if nested := c.load(ctx, repo, dir); nested.HasPolicy {
			return nested
		}
	}
	return c.load(ctx, repo, repo.top)
}

// RealPath resolves the symbolic links in as much of an absolute path as exists.
func RealPath(name string) string {
	const deepest = 64
	existing := filepath.Clean(name)
	for range deepest {
		if resolved, err := filepath.EvalSymlinks(existing); err == nil {
			return filepath.Join(resolved, strings.TrimPrefix(filepath.Clean(name), existing))
		}
		existing = filepath.Dir(existing)
	}
	return name
}
