package gate

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path"
	"slices"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/link"
)

// part is the share of a plan that this job takes.
type part struct {
	plan link.Plan
	// digest is the same in every shard of one run. shard is nil unless there are shards.
	digest string
	shard  *evidence.Shard
	remarks
}

// narrow keeps the findings that --only and --shard ask for, and the proofs that they need.
func narrow(o Options, plan link.Plan, revs revisions, rules evidence.PolicySource) (part, error) {
	p := part{plan: plan, remarks: remarks{warnings: plan.Warnings}}
	index, count, err := parseShard(o.Shard)
	if err != nil {
		return p, err
	}
	for _, id := range o.Only {
		if !slices.ContainsFunc(plan.Items, func(it *link.Item) bool { return it.IsNamed(id) }) {
			return p, fmt.Errorf("--only %q matches no finding and no proof\nrun without it to see their ids", id)
		}
	}
	if len(o.Only) > 0 {
		unnamed := func(it *link.Item) bool { return !slices.ContainsFunc(o.Only, it.IsNamed) }
		p.plan = plan.Keep(slices.DeleteFunc(slices.Clone(plan.Items), unnamed))
	}
	if left := len(plan.Items) - len(p.plan.Items); left > 0 {
		p.skipped("--only left out %d other finding(s).", left)
	}
	p.digest = inputsDigest(o, p.plan, revs, rules)
	if count > 0 {
		p.plan, p.shard = deal(p.plan, index, count)
		p.digest, err = withFiles(p.digest, o, revs)
	}
	return p, err
}

// withFiles adds every file of both revisions to a digest, since a target may load any of them.
// It leaves out the findings, reports and logs that each shard's job writes for itself.
func withFiles(digest string, o Options, revs revisions) (string, error) {
	findings := map[string]bool{}
	for _, pattern := range o.Findings {
		paths, _ := o.expand(pattern) // The findings have been read.
		for _, path := range paths {
			name, _ := revs.inRepository(path)
			findings[name] = true
		}
	}
	ofTheJob := func(name string) bool {
		written := findings[name] || slices.Contains(finding.ReportFiles(), path.Base(name)) ||
			slices.Contains([]string{".sarif", ".log", ".pyc"}, path.Ext(name))
		return written && !revs.repo.Tracked(name)
	}
	for _, revision := range revs.both() {
		id, err := revision.TreeIDWithout(context.Background(), ofTheJob)
		if err != nil {
			return "", fmt.Errorf("the shard's files cannot be identified: %w", err)
		}
		digest += id
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(digest))), nil
}

// deal hands the findings with proofs out in turn, so that shards take alike, and the others likewise.
func deal(plan link.Plan, index, count int) (link.Plan, *evidence.Shard) {
	shard := &evidence.Shard{Index: index, Count: count, Total: len(plan.Items), Positions: []int{}}
	var mine []*link.Item
	dealt := map[bool]int{}
	for position, it := range plan.Items {
		hasProof := len(it.Cases) > 0
		if dealt[hasProof]%count == index-1 {
			mine, shard.Positions = append(mine, it), append(shard.Positions, position)
		}
		dealt[hasProof]++
	}
	return plan.Keep(mine), shard
}

// inputsDigest leaves out what differs between jobs that were given the same, such as a scanner's timestamps.
func inputsDigest(o Options, plan link.Plan, revs revisions, rules evidence.PolicySource) string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %q %q %v %q\n", revs.commit, revs.baseID(), rules.Text, revs.base != nil, o.Only)
	for _, f := range plan.Items {
		fmt.Fprintf(hash, "%q %s %q %q %d\n", f.ID, f.Severity, f.Classes, f.File, f.Line)
	}
	for _, c := range plan.Cases {
		for _, version := range c.Versions() {
			fmt.Fprintf(hash, "%q %v\n", link.ProofName(version.Path), version.Invalid != nil)
			if !version.Linked() {
				continue
			}
			fmt.Fprintln(hash, version.Reproducer.Digest)
		}
	}
	return hex.EncodeToString(hash.Sum(nil))
}
