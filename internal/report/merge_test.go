package report

import (
	"errors"
	"reflect"
	"slices"
	"testing"
	"time"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
)

// split deals a run's findings out to shards, each of which repeats what is about the whole run.
func split(whole *evidence.Report, count int) []*evidence.Report {
	shards := make([]*evidence.Report, count)
	for i := range shards {
		shard := *whole
		shard.Findings, shard.Shard = nil, &evidence.Shard{Index: i + 1, Count: count, Total: len(whole.Findings)}
		mine := map[string]bool{"": true}
		for position := i; position < len(whole.Findings); position += count {
			shard.Findings = append(shard.Findings, whole.Findings[position])
			shard.Shard.Positions = append(shard.Shard.Positions, position)
			mine[whole.Findings[position].ID] = true
		}
		shard.Gate.Violations = slices.DeleteFunc(slices.Clone(whole.Gate.Violations), func(v evidence.Violation) bool { return !mine[v.FindingID] })
		shard.Gate.Result, shard.Gate.Waivers = evidence.ResultOf(shard.Gate.Violations), slices.Clone(whole.Gate.Waivers)
		shards[i] = &shard
	}
	return shards
}

func TestMergeGivesTheUnshardedReport(t *testing.T) {
	whole := sample()
	whole.Apps = searched().Apps
	whole.Findings = append(whole.Findings, verified("second"), unproven("other", finding.Low), verified("third"))
	whole.Gate.Violations = append([]evidence.Violation{{Rule: evidence.RuleInconclusive, Message: "the scanner failed"}}, reportOf(whole.Findings...).Gate.Violations...)
	for count := 1; count <= 8; count++ {
		shards := split(whole, count)
		slices.Reverse(shards)
		merged, err := Merge(shards)
		must(t, err)
		merged.Reproducers = nil
		if !reflect.DeepEqual(merged, whole) {
			t.Errorf("%d shards gave %+v\nwant %+v", count, merged, whole)
		}
	}
}

func TestMergePutsASearchsOwnFindingsLast(t *testing.T) {
	shards := split(reportOf(verified("a"), verified("b")), 2)
	first := shards[0]
	first.Findings, first.Shard.Positions = append(first.Findings, verified("own")), append(first.Shard.Positions, 2)
	merged, err := Merge(shards)
	must(t, err)
	if len(merged.Findings) != 3 || merged.Findings[1].ID != "b" || merged.Findings[2].ID != "own" {
		t.Errorf("%+v", merged.Findings)
	}
}

func TestMergeJoinsWaiversAndTimes(t *testing.T) {
	shards := split(sample(), 3)
	for i, status := range []string{"unused", "applied", "unused"} {
		shards[i].Gate.Waivers[0].Status = status
		shards[i].StartedAt, shards[i].DurationMs = shards[i].StartedAt.Add(-time.Duration(i)*time.Second), 500
	}
	merged, err := Merge(shards)
	must(t, err)
	if len(merged.Gate.Waivers) != 1 || merged.Gate.Waivers[0].Status != "applied" || merged.DurationMs != 2500 {
		t.Errorf("waivers %+v after %d ms", merged.Gate.Waivers, merged.DurationMs)
	}
}

func TestMergeRefusesAnythingButOneWholeRun(t *testing.T) {
	second := func(change func(*evidence.Report)) func([]*evidence.Report) []*evidence.Report {
		return func(shards []*evidence.Report) []*evidence.Report { change(shards[1]); return shards }
	}
	for want, spoil := range map[string]func([]*evidence.Report) []*evidence.Report{
		"no shard to merge":         func([]*evidence.Report) []*evidence.Report { return nil },
		"missing shard 1/3, 3/3":    func(s []*evidence.Report) []*evidence.Report { return s[1:2] },
		"shard 2/3 is repeated":     func(s []*evidence.Report) []*evidence.Report { return []*evidence.Report{s[0], s[1], s[1]} },
		"shard 1/3 is repeated":     func(s []*evidence.Report) []*evidence.Report { return append(s, s[0]) },
		"and 999999989 more":        func(s []*evidence.Report) []*evidence.Report { s[0].Shard.Count = 1e9; return s[:1] },
		"a shard could not run: no": second(func(r *evidence.Report) { *r = *Failed(errors.New("no")) }),
		"shard 2/3 could not run":   second(func(r *evidence.Report) { r.Gate.Result = evidence.ResultError }),
		"not of a shard":            second(func(r *evidence.Report) { r.Shard = nil }),
		"their inputs":              second(func(r *evidence.Report) { r.Inputs.Digest = "other" }),
		"not record its inputs":     second(func(r *evidence.Report) { r.Inputs.Digest = "" }),
		"their revision":            second(func(r *evidence.Report) { r.Revision = "other" }),
		"their base revision":       second(func(r *evidence.Report) { r.BaseRevision = "other" }),
		"their version":             second(func(r *evidence.Report) { r.ToolVersion = "other" }),
		"--report-only":             second(func(r *evidence.Report) { r.Gate.ReportOnly = true }),
		"--only":                    second(func(r *evidence.Report) { r.Inputs.Only = []string{"ping"} }),
		"number of shards":          second(func(r *evidence.Report) { r.Shard.Count = 2 }),
		"its violations give pass":  second(func(r *evidence.Report) { r.Gate.Result = evidence.ResultFail }),
		"hold 2 findings":           second(func(r *evidence.Report) { r.Findings, r.Shard.Positions = nil, nil }),
		"repeats finding 1":         second(func(r *evidence.Report) { r.Shard.Positions[0] = 0 }),
	} {
		t.Run(want, func(t *testing.T) {
			_, err := Merge(spoil(split(reportOf(fixed("a"), fixed("b"), fixed("c")), 3)))
			wantError(t, err, want)
		})
	}
}
