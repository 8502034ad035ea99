package gate

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"proofgate/internal/decode"
	"proofgate/internal/evidence"
	"proofgate/internal/policy"
)

// policyFile is a policy as one revision has it. With nil data it is the defaults.
type policyFile struct {
	name string
	data []byte
}

func (f policyFile) parse() (policy.Policy, error) {
	if f.data == nil {
		return policy.Default(), nil
	}
	return policy.Parse(f.name, f.data)
}

func (r *run) readPolicy(context.Context) error {
	if err := r.choosePolicy(); err != nil {
		return err
	}
	for _, revision := range r.revisions() {
		if err := revision.Configure(r.policy.Workspace); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) choosePolicy() error {
	names := []string{policy.DefaultPath, strings.TrimSuffix(policy.DefaultPath, ".yml") + ".yaml"}
	onHead := names
	if r.Policy != "" {
		name, tracked := r.trackedName(r.locate(r.Policy))
		if !tracked {
			data, err := decode.ReadFile(r.locate(r.Policy), policy.MaxFileBytes)
			if err != nil {
				return err
			}
			return r.usePolicy("file", policyFile{r.Policy, data})
		}
		// Naming a new file must not shed the policy that the base has.
		names, onHead = slices.Insert(names, 0, name), []string{name}
	}
	head, err := r.head.firstPolicy(onHead)
	if err != nil {
		return err
	}
	if err := r.usePolicy("head", head); err != nil || r.base == nil {
		return err
	}
	base, err := r.base.firstPolicy(names)
	if err != nil {
		return err
	}
	if r.Patch != "" && head.data == nil && !r.base.owns(base.name) {
		head = base // Git ignores it, so the patched copy lacks it.
	}
	return r.useBasePolicy(base, head)
}

// trackedName reports whether a path is a file of the base or one that the change adds.
func (r *run) trackedName(path string) (string, bool) {
	name, inside := r.inRepository(path)
	if !inside || r.base == nil {
		return "", false
	}
	return name, r.repo.Tracked(name) || slices.Contains(r.diff.TrackedFiles(), name) || r.Base == "" && r.base.owns(name)
}

func (v *revision) firstPolicy(names []string) (policyFile, error) {
	for _, name := range names {
		if data, err := v.read(name, policy.MaxFileBytes); data != nil || err != nil {
			return policyFile{name, data}, err
		}
	}
	return policyFile{}, nil
}

func (r *run) usePolicy(from string, file policyFile) (err error) {
	if file.data == nil {
		from = "defaults"
	}
	r.report.Inputs.Policy = evidence.PolicySource{From: from, Path: file.name, Text: strings.ToValidUTF8(string(file.data), "")}
	r.policy, err = file.parse()
	return err
}

// useBasePolicy puts the head's policy, which has parsed, aside for the base's.
func (r *run) useBasePolicy(base, head policyFile) error {
	r.proposed = r.policy
	changed := r.diff.TrackedFiles()
	differs := !bytes.Equal(base.data, head.data) || (base.data == nil) != (head.data == nil)
	r.facts.PolicyOnly = differs && len(changed) > 0 &&
		!slices.ContainsFunc(changed, func(name string) bool { return name != base.name && name != head.name })
	if err := r.usePolicy("base", base); err != nil {
		if !r.facts.PolicyOnly {
			return fmt.Errorf("the base's policy judges this change, and it is broken: %w\nmend it in a change that touches no other file", err)
		}
		r.warn("", "the base's policy is broken, so the defaults were used: %v", err)
		if err := r.usePolicy("base", policyFile{}); err != nil {
			return err
		}
	}
	r.report.Inputs.Policy.HeadDiffers = differs
	if r.facts.PolicyOnly {
		r.warn("", "this change touches only the policy, so it passes; review what it changes: %s",
			cmp.Or(strings.Join(policy.Differences(r.policy, r.proposed), "; "), "no setting"))
	}
	return nil
}
