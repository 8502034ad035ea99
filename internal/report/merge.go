package report

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"proofgate/internal/policy"
	"proofgate/internal/proof"
)

// Merge joins the shards of one run into that run's report. Anything but every
// shard, once, finished and from the same inputs, is an error: see Failed.
func Merge(reports []*Report) (*Report, error) {
	shards, err := completeSet(reports)
	if err != nil {
		return nil, err
	}
	merged := *shards[0]
	merged.Shard, merged.Scans, merged.Reproducers = nil, nil, map[string]json.RawMessage{}
	if merged.Findings, err = restoreOrder(shards); err != nil {
		return nil, err
	}
	var end time.Time
	for _, shard := range shards {
		if shard.StartedAt.Before(merged.StartedAt) {
			merged.StartedAt = shard.StartedAt
		}
		if finished := shard.StartedAt.Add(time.Duration(shard.DurationMs) * time.Millisecond); finished.After(end) {
			end = finished
		}
		merged.Audit = cmp.Or(merged.Audit, shard.Audit)
		maps.Copy(merged.Reproducers, shard.Reproducers)
	}
	merged.DurationMs = end.Sub(merged.StartedAt).Milliseconds()
	merged.NotChecked = union(shards, func(r *Report) []string { return r.NotChecked }, itself)
	merged.Scans = union(shards, func(r *Report) []Scan { return r.Scans }, func(s Scan) [4]string {
		return [4]string{s.Path, s.Profile, s.Verdict, string(s.Origin)}
	})
	merged.Gate = mergeGates(shards, merged.Findings)
	return &merged, nil
}

// completeSet returns the shards in order.
func completeSet(reports []*Report) ([]*Report, error) {
	if len(reports) == 0 {
		return nil, errors.New("there is no shard to merge\ncheck that the shards' jobs ran, and that their reports were downloaded")
	}
	for _, r := range reports {
		if err := checkShard(r, reports[0]); err != nil {
			return nil, err
		}
	}
	shards := slices.SortedStableFunc(slices.Values(reports), func(a, b *Report) int { return a.Shard.Index - b.Shard.Index })
	count, present := shards[0].Shard.Count, map[int]bool{}
	for _, r := range shards {
		if present[r.Shard.Index] {
			return nil, fmt.Errorf("%s is repeated\ngive each shard's report once", r.Shard.name())
		}
		present[r.Shard.Index] = true
	}
	if len(shards) == count {
		return shards, nil
	}
	const named = 10
	var missing []string
	for index := 1; index <= count && len(missing) < named; index++ {
		if !present[index] {
			missing = append(missing, fmt.Sprintf("%d/%d", index, count))
		}
	}
	if more := count - len(shards) - len(missing); more > 0 {
		missing = append(missing, fmt.Sprintf("and %d more", more))
	}
	return nil, fmt.Errorf("missing shard %s\nrun every shard, and give all their reports", strings.Join(missing, ", "))
}

func (s *Shard) name() string { return fmt.Sprintf("shard %d/%d", s.Index, s.Count) }

func checkShard(r, first *Report) error {
	switch {
	case r.Gate.Result == policy.ResultError && r.Shard == nil:
		return fmt.Errorf("a shard could not run: %s", r.Gate.Error)
	case r.Gate.Result == policy.ResultError:
		return fmt.Errorf("%s could not run: %s", r.Shard.name(), r.Gate.Error)
	case r.Shard == nil:
		return errors.New("one report is of a whole run, not of a shard\nmerge only the reports of proofgate run --shard I/N")
	case r.Inputs.Digest == "":
		return fmt.Errorf("%s does not record its inputs\nrun it again", r.Shard.name())
	}
	if err := cmp.Or(validateGate(r.Gate), r.Shard.validate(len(r.Findings))); err != nil {
		return fmt.Errorf("%s: %w", r.Shard.name(), err)
	}
	if what := difference(r, first); what != "" {
		return fmt.Errorf("%s and %s differ in their %s\nrun every shard on the same commit, with the same options", first.Shard.name(), r.Shard.name(), what)
	}
	return nil
}

// difference names what shows that two shards are not of one run.
func difference(a, b *Report) string {
	switch {
	case a.Shard.Count != b.Shard.Count:
		return "number of shards"
	case a.Revision != b.Revision:
		return "revision"
	case a.BaseRevision != b.BaseRevision:
		return "base revision"
	case a.ToolVersion != b.ToolVersion:
		return "version of Proofgate"
	case a.Gate.ReportOnly != b.Gate.ReportOnly:
		return "use of --report-only"
	case !slices.Equal(a.Inputs.Only, b.Inputs.Only):
		return "use of --only"
	case a.Inputs.Digest != b.Inputs.Digest, a.Shard.Total != b.Shard.Total:
		return "inputs (files, policy, findings or reproducers)"
	}
	return ""
}

func restoreOrder(shards []*Report) ([]proof.Assessment, error) {
	held, total := 0, shards[0].Shard.Total
	for _, r := range shards {
		held += len(r.Findings)
	}
	if held != total {
		return nil, fmt.Errorf("the shards hold %s, but their run had %d\nrun them again", counted(held, "finding"), total)
	}
	findings, filled := make([]proof.Assessment, total), make([]bool, total)
	for _, r := range shards {
		for i, position := range r.Shard.Positions {
			if filled[position] {
				return nil, fmt.Errorf("%s repeats finding %d of the run, so another is missing\nrun the shards again", r.Shard.name(), position+1)
			}
			findings[position], filled[position] = r.Findings[i], true
		}
	}
	return findings, nil
}

func mergeGates(shards []*Report, findings []proof.Assessment) policy.Decision {
	// What is about no finding has position 0, and so comes first.
	position := make(map[string]int, len(findings))
	for i := range findings {
		position[findings[i].ID] = i + 1
	}
	gate := policy.Decision{
		ReportOnly: shards[0].Gate.ReportOnly,
		Violations: union(shards, func(r *Report) []policy.Violation { return r.Gate.Violations }, itself),
		Warnings:   union(shards, func(r *Report) []policy.Warning { return r.Gate.Warnings }, itself),
		Waivers:    mergeWaivers(shards),
	}
	slices.SortStableFunc(gate.Violations, func(a, b policy.Violation) int { return position[a.FindingID] - position[b.FindingID] })
	slices.SortStableFunc(gate.Warnings, func(a, b policy.Warning) int { return position[a.FindingID] - position[b.FindingID] })
	gate.Result = policy.ResultOf(gate.Violations)
	return gate
}

// mergeWaivers calls a waiver unused only if every shard does.
func mergeWaivers(shards []*Report) []policy.WaiverUse {
	status := map[policy.Waiver]string{}
	for _, r := range shards {
		for _, use := range r.Gate.Waivers {
			if status[use.Waiver] != policy.WaiverApplied && use.Status != policy.WaiverUnused {
				status[use.Waiver] = use.Status
			}
		}
	}
	waivers := union(shards, func(r *Report) []policy.WaiverUse { return r.Gate.Waivers }, func(use policy.WaiverUse) policy.Waiver { return use.Waiver })
	for i, use := range waivers {
		waivers[i].Status = cmp.Or(status[use.Waiver], use.Status)
	}
	return waivers
}

// union joins a list of each shard, keeping the first item with each key. It never returns nil.
func union[T any, K comparable](shards []*Report, list func(*Report) []T, key func(T) K) []T {
	joined, seen := []T{}, map[K]bool{}
	for _, r := range shards {
		for _, item := range list(r) {
			if k := key(item); !seen[k] {
				seen[k] = true
				joined = append(joined, item)
			}
		}
	}
	return joined
}

func itself[T any](value T) T { return value }
