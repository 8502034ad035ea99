package gate

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"slices"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/proof"
)

const maxDigestedBytes = 64 << 20

// narrow keeps the findings that --only and --shard ask for, and the proofs that they need.
func (r *run) narrow(context.Context) error {
	index, count, err := parseShard(r.Shard)
	if err != nil {
		return err
	}
	if len(r.Only) > 0 {
		if err := r.keepOnly(); err != nil {
			return err
		}
	}
	r.report.Inputs.Digest = r.inputsDigest(count > 0)
	if count > 0 {
		r.keepShard(index, count)
	}
	needed := map[*proofCase]bool{}
	for _, it := range r.book.items {
		for _, c := range it.cases {
			needed[c] = true
		}
	}
	r.cases = slices.DeleteFunc(r.cases, func(c *proofCase) bool { return !needed[c] })
	return nil
}

func (r *run) keepOnly() error {
	for _, id := range r.Only {
		if !slices.ContainsFunc(r.book.items, func(it *item) bool { return it.isNamed(id) }) {
			return fmt.Errorf("--only %q matches no finding and no proof\nrun without it to see their ids", id)
		}
	}
	all := len(r.book.items)
	r.book.items = slices.DeleteFunc(r.book.items, func(it *item) bool { return !slices.ContainsFunc(r.Only, it.isNamed) })
	if left := all - len(r.book.items); left > 0 {
		r.notChecked("--only left out %d other finding(s).", left)
	}
	return nil
}

// isNamed accepts the finding's id, and its proofs' names and paths.
func (it *item) isNamed(name string) bool {
	return it.ID == name || slices.ContainsFunc(it.cases, func(c *proofCase) bool {
		return slices.ContainsFunc(c.versions(), func(v *proof.Version) bool { return v.Path == name || proofName(v.Path) == name })
	})
}

func (c *proofCase) versions() []*proof.Version {
	return slices.DeleteFunc([]*proof.Version{c.Head, c.Base}, func(v *proof.Version) bool { return v == nil })
}

// keepShard deals the findings with proofs out in turn, so that shards take alike, and the others likewise.
func (r *run) keepShard(index, count int) {
	shard := &evidence.Shard{Index: index, Count: count, Total: len(r.book.items), Positions: []int{}}
	var mine []*item
	dealt := map[bool]int{}
	for position, it := range r.book.items {
		hasProof := len(it.cases) > 0
		if dealt[hasProof]%count == index-1 {
			mine, shard.Positions = append(mine, it), append(shard.Positions, position)
		}
		dealt[hasProof]++
	}
	r.book.items, r.report.Shard = mine, shard
}

// inputsDigest leaves out what differs between jobs that were given the same, such as a scanner's timestamps.
func (r *run) inputsDigest(withTargets bool) string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %q %q %v %q\n", r.report.Revision, r.report.BaseRevision, r.report.Inputs.Policy.Text, r.base != nil, r.Only)
	for _, it := range r.book.items {
		digestFinding(hash, it.Finding)
	}
	for _, c := range r.cases {
		for _, version := range c.versions() {
			fmt.Fprintf(hash, "%q %v\n", proofName(version.Path), version.Unusable != nil)
			if version.Subject == nil {
				continue
			}
			fmt.Fprintln(hash, version.Subject.Reproducer.Digest)
			for _, target := range version.Subject.Targets {
				if withTargets {
					data, _ := r.head.ReadFile(target, maxDigestedBytes) // A missing target is alike in every shard.
					fmt.Fprintf(hash, "%x\n", sha256.Sum256(data))
				}
			}
		}
	}
	return hex.EncodeToString(hash.Sum(nil))
}

func digestFinding(w io.Writer, f finding.Finding) {
	fmt.Fprintf(w, "%q %s %q %q %d\n", f.ID, f.Severity, f.Classes, f.File, f.Line)
}
