package gate

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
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

func (f policyFile) parse(from string) (r rules, err error) {
	if f.data == nil {
		return rules{Policy: policy.Default(), source: evidence.PolicySource{From: "defaults"}}, nil
	}
	r.source = evidence.PolicySource{From: from, Path: f.name, Text: strings.ToValidUTF8(string(f.data), "")}
	r.Policy, err = policy.Parse(f.name, f.data)
	if len(bytes.TrimSpace(decode.Text(f.data))) == 0 {
		r.skipped("%s is empty, so only the default policy was applied.", f.name)
	}
	return r, err
}

// rules are the policy that judges a run.
type rules struct {
	policy.Policy
	source evidence.PolicySource
	// proposed is the head's policy, where the base's judges.
	proposed policy.Policy
	// alone says that the change touches the policy file and no other.
	alone bool
	remarks
}

// readPolicy also tells the revisions which of their ignored files are dependencies.
func readPolicy(o Options, revs revisions) (rules, error) {
	chosen, err := choosePolicy(o, revs)
	for _, revision := range revs.both() {
		if err == nil {
			err = revision.Configure(chosen.Workspace)
		}
	}
	if err == nil && revs.tip != nil {
		err = revs.tip.Configure(chosen.Workspace)
	}
	return chosen, err
}

func choosePolicy(o Options, revs revisions) (rules, error) {
	names := policyNames()
	onHead := names
	if o.Policy != "" {
		name, tracked := revs.trackedName(o.locate(o.Policy))
		if !tracked {
			data, err := decode.ReadFile(o.locate(o.Policy), policy.MaxFileBytes)
			if err != nil {
				return rules{}, err
			}
			return policyFile{o.Policy, data}.parse("file")
		}
		// Naming a new file must not shed the policy that the base has.
		names, onHead = slices.Insert(names, 0, name), []string{name}
	}
	if err := checkPresent(revs, names); err != nil {
		return rules{}, err
	}
	head, err := revs.head.firstPolicy(onHead)
	if err != nil {
		return rules{}, err
	}
	proposed, err := head.parse("head")
	if err != nil || revs.base == nil {
		return proposed, err
	}
	base, err := cmp.Or(revs.tip, revs.base).firstPolicy(names)
	if err != nil {
		return proposed, err
	}
	if revs.patched && head.data == nil && !revs.base.Owns(base.name) {
		head = base // Git ignores it, so the patched copy lacks it.
	}
	return basePolicy(base, head, proposed.Policy, changedCode(o, revs))
}

// changedCode lists the change's files, those not yet added to git too, but for what the job itself left or was given.
func changedCode(o Options, revs revisions) []string {
	given := []string{o.locate(o.Trajectory), o.locate(o.Attestation)}
	for _, pattern := range o.Findings {
		paths, _ := o.expand(pattern) // Reading the findings reports a bad pattern.
		given = append(given, paths...)
	}
	for i := range given {
		given[i], _ = revs.inRepository(given[i])
	}
	untracked := slices.DeleteFunc(revs.diff.Files(), func(name string) bool {
		return slices.Contains(given, name) || slices.Contains([]string{".sarif", ".log"}, path.Ext(name))
	})
	return slices.Compact(slices.Sorted(slices.Values(append(untracked, revs.diff.TrackedFiles()...))))
}

func (v *revision) firstPolicy(names []string) (policyFile, error) {
	for _, name := range names {
		if data, err := v.read(name, policy.MaxFileBytes); data != nil || err != nil {
			return policyFile{name, data}, err
		}
	}
	return policyFile{}, nil
}

// basePolicy puts the head's policy, which has parsed, aside for the base's.
func basePolicy(base, head policyFile, proposed policy.Policy, changed []string) (rules, error) {
	differs := !bytes.Equal(base.data, head.data) || (base.data == nil) != (head.data == nil)
	others := slices.DeleteFunc(slices.Clone(changed), func(name string) bool { return name == base.name || name == head.name })
	alone := differs && len(changed) > 0 && len(others) == 0
	r, err := base.parse("base")
	if err != nil && !alone {
		return r, fmt.Errorf("the base's policy judges this change, and it is broken: %w\n"+
			"mend it in a change that touches no other file; this one has %s", err, cmp.Or(firstFew(others), "none"))
	} else if err != nil {
		r, _ = policyFile{}.parse("base")
		r.warn("", "the base's policy is broken, so the defaults were used: %v", err)
	}
	r.proposed, r.alone, r.source.HeadDiffers = proposed, alone, differs
	if alone {
		r.warn("", "this change touches only the policy, so it passes; review what it changes: %s",
			cmp.Or(strings.Join(policy.Differences(r.Policy, proposed), "; "), "no setting"))
	}
	return r, nil
}
