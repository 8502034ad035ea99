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

	"proofgate/internal/evidence"
	"proofgate/internal/policy"
)

// Merge joins the shards of one run into that run's report. Anything but every
// shard, once, finished and from the same inputs, is an error: see Failed.
func Merge(reports []*evidence.Report) (*evidence.Report, error) {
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
	merged.NotChecked = union(shards, func(r *evidence.Report) []string { return r.NotChecked }, itself)
	merged.Scans = union(shards, func(r *evidence.Report) []evidence.Scan { return r.Scans }, func(s evidence.Scan) [4]string {
		return [4]string{s.Path, s.Profile, s.Verdict, string(s.Origin)}
	})
	merged.Apps = union(shards, func(r *evidence.Report) []evidence.App { return r.Apps }, func(app evidence.App) [2]string {
		return [2]string{app.Dir, app.Error}
	})
	merged.Gate = mergeGates(shards, merged.Findings)
	return &merged, nil
}

// completeSet returns the shards in order.
func completeSet(reports []*evidence.Report) ([]*evidence.Report, error) {
	if len(reports) == 0 {
		return nil, errors.New("there is no shard to merge\ncheck that the shards' jobs ran, and that their reports were downloaded")
	}
	for _, r := range reports {
		if err := checkShard(r, reports[0]); err != nil {
			return nil, err
		}
	}
	shards := slices.SortedStableFunc(slices.Values(reports), func(a, b *evidence.Report) int { return a.Shard.Index - b.Shard.Index })
	count, present := shards[0].Shard.Count, map[int]bool{}
	for _, r := range shards {
		if present[r.Shard.Index] {
			return nil, fmt.Errorf("%s is repeated\ngive each shard's report once", shardName(r.Shard))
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

func shardName(s *evidence.Shard) string { return fmt.Sprintf("shard %d/%d", s.Index, s.Count) }

func checkShard(r, first *evidence.Report) error {
	switch {
	case r.Gate.Result == evidence.ResultError && r.Shard == nil:
		return fmt.Errorf("a shard could not run: %s", r.Gate.Error)
	case r.Gate.Result == evidence.ResultError:
		return fmt.Errorf("%s could not run: %s", shardName(r.Shard), r.Gate.Error)
	case r.Shard == nil:
		return errors.New("one report is of a whole run, not of a shard\nmerge only the reports of proofgate run --shard I/N")
	case r.Inputs.Digest == "":
		return fmt.Errorf("%s does not record its inputs\nrun it again", shardName(r.Shard))
	}
	if err := cmp.Or(validateGate(r.Gate), validateShard(r.Shard, len(r.Findings))); err != nil {
		return fmt.Errorf("%s: %w", shardName(r.Shard), err)
	}
	if what := difference(r, first); what != "" {
		return fmt.Errorf("%s and %s differ in their %s\nrun every shard on the same commit, with the same options", shardName(first.Shard), shardName(r.Shard), what)
	}
	return nil
}

// difference names what shows that two shards are not of one run.
func difference(a, b *evidence.Report) string {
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

func restoreOrder(shards []*evidence.Report) ([]evidence.Assessment, error) {
	held, total := 0, shards[0].Shard.Total
	var own []evidence.Assessment
	for _, r := range shards {
		for i, position := range r.Shard.Positions {
			// The first shard's search may add findings of its own.
			if position < total {
				held++
			} else {
				own = append(own, r.Findings[i])
			}
		}
	}
	if held != total {
		return nil, fmt.Errorf("the shards hold %s, but their run had %d\nrun them again", counted(held, "finding"), total)
	}
	findings, filled := make([]evidence.Assessment, total), make([]bool, total)
	for _, r := range shards {
		for i, position := range r.Shard.Positions {
			if position >= total {
				continue
			}
			if filled[position] {
				return nil, fmt.Errorf("%s repeats finding %d of the run, so another is missing\nrun the shards again", shardName(r.Shard), position+1)
			}
			findings[position], filled[position] = r.Findings[i], true
		}
	}
	return append(findings, own...), nil
}

func mergeGates(shards []*evidence.Report, findings []evidence.Assessment) evidence.Decision {
	// What is about no finding has position 0, and so comes first.
	position := make(map[string]int, len(findings))
	for i := range findings {
		position[findings[i].ID] = i + 1
	}
	gate := evidence.Decision{
		ReportOnly: shards[0].Gate.ReportOnly,
		Violations: union(shards, func(r *evidence.Report) []evidence.Violation { return r.Gate.Violations }, itself),
		Warnings:   union(shards, func(r *evidence.Report) []evidence.Warning { return r.Gate.Warnings }, itself),
		Waivers:    mergeWaivers(shards),
	}
	slices.SortStableFunc(gate.Violations, func(a, b evidence.Violation) int { return position[a.FindingID] - position[b.FindingID] })
	slices.SortStableFunc(gate.Warnings, func(a, b evidence.Warning) int { return position[a.FindingID] - position[b.FindingID] })
	gate.Result = evidence.ResultOf(gate.Violations)
	return gate
}

// mergeWaivers calls a waiver unused only if every shard does.
func mergeWaivers(shards []*evidence.Report) []evidence.WaiverUse {
	status := map[evidence.Waiver]string{}
	for _, r := range shards {
		for _, use := range r.Gate.Waivers {
			if status[use.Waiver] != policy.WaiverApplied && use.Status != policy.WaiverUnused {
				status[use.Waiver] = use.Status
			}
		}
	}
	waivers := union(shards, func(r *evidence.Report) []evidence.WaiverUse { return r.Gate.Waivers }, func(use evidence.WaiverUse) evidence.Waiver { return use.Waiver })
	for i, use := range waivers {
		waivers[i].Status = cmp.Or(status[use.Waiver], use.Status)
	}
	return waivers
}

// union joins a list of each shard, keeping the first item with each key. It never returns nil.
func union[T any, K comparable](shards []*evidence.Report, list func(*evidence.Report) []T, key func(T) K) []T {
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
