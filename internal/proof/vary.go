package proof

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"proofgate/internal/attempt"
	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/place"
)

// vary tries further attacks. One that hits is proved in the proof's place.
func (e *Engine) vary(ctx context.Context, c Case, p pair) pair {
	if !e.Options.Variants || !e.needsMore(c, p) {
		return p
	}
	variants := p.head.variants(p.calls())
	if len(variants) == 0 {
		return p
	}
	jobs := make([]attempt.Job, len(variants))
	for i, v := range variants {
		subject := p.head.version.Subject.With(v.Reproducer)
		jobs[i] = attempt.Job{Revision: e.Head, Subject: subject, Input: v.attack, Baseline: p.head.baseline}
	}
	runs := runAll(ctx, e.Runner, jobs)
	completed := count(runs, func(run attempt.Result) bool { return run.Status == attempt.Completed })
	p.variants = &evidence.Variants{Tried: completed}
	var fault *finding.Reason
	for _, i := range hitsOf(runs) {
		head := e.newTrial(c, p.head.version.with(variants[i].Reproducer), e.Head).settle(ctx)
		if outcome := head.outcome(); outcome.Fires() {
			return e.withVariant(ctx, c, p, head, variants[i])
		} else if outcome != finding.SelfFulfilling {
			text := "the variant " + variants[i].attack.Label + " hit once, and could not be proved"
			fault = cmp.Or(fault, &finding.Reason{Code: finding.CodeControlUnfinished, Text: text})
		}
	}
	if fault = cmp.Or(fault, faultOf(runs)); fault != nil {
		p.head.objection = &finding.Reason{Code: fault.Code, Text: "the reproducer's attacks missed, but " + fault.Text}
	}
	return p
}

// calls has the base's too, since a fix may keep every input so far from the call that is still there.
func (p pair) calls() (kinds []string) {
	runs := p.head.inputRuns()
	if p.base != nil {
		runs = append(runs, p.base.inputRuns()...)
	}
	for _, run := range runs {
		kinds = append(kinds, run.Reach.Calls...)
	}
	return kinds
}

// needsMore reports whether a pair is about to be called refuted or fixed, and no earlier change has settled that.
func (e *Engine) needsMore(c Case, p pair) bool {
	return p.head.outcome() == finding.NotReproduced &&
		(!c.Settled || p.base == nil || p.base.outcome().Fires() || e.usesChangedFile(p.head) || len(e.altered(p.base)) > 0)
}

// usesChangedFile reports whether the change edits a file that a run loaded or opened, where a sanitiser or its list
// may lie. Where no witness lists those, every source file of the place's language counts.
func (e *Engine) usesChangedFile(head *trial) bool {
	own, changed := head.place.File, slices.Concat(e.Diff.Files(), e.Diff.TrackedFiles())
	if head.anyRun(func(run attempt.Result) bool { return slices.Contains(run.Loaded, own) }) {
		byBase := map[string][]string{}
		for _, name := range changed {
			byBase[path.Base(name)] = append(byBase[path.Base(name)], name)
		}
		// A sibling project's file is named from here, and loaded by its whole path.
		isChanged := func(used string) bool {
			return slices.ContainsFunc(byBase[path.Base(used)], func(name string) bool {
				return path.Clean(used) == name || path.IsAbs(used) && strings.HasSuffix(used, path.Join("/", name))
			})
		}
		return head.anyRun(func(run attempt.Result) bool {
			return slices.ContainsFunc(run.Loaded, isChanged) || slices.ContainsFunc(run.Reach.Given, isChanged)
		})
	}
	return slices.ContainsFunc(changed, func(name string) bool {
		alike := path.Ext(name) == path.Ext(own) || place.LanguageOf(own) != "" && place.LanguageOf(name) == place.LanguageOf(own)
		return alike && !place.IsTest(name)
	})
}

// hitsOf gives the indexes of the hits, first those whose effect came from the place.
func hitsOf(runs []attempt.Result) []int {
	var here, elsewhere []int
	for i, run := range runs {
		if replayed(run) && run.Elsewhere == "" {
			here = append(here, i)
		} else if replayed(run) {
			elsewhere = append(elsewhere, i)
		}
	}
	return slices.Concat(here, elsewhere)
}

// faultOf finds a variant that was lost, or half worked. One that the script cannot handle shows nothing either way.
func faultOf(runs []attempt.Result) *finding.Reason {
	const under = "under a variant of them "
	if run, found := first(runs, func(run attempt.Result) bool {
		return run.Status == attempt.Error || run.Code == finding.CodeSecretRead || run.Code == finding.CodeStillAtWork
	}); found {
		return &finding.Reason{Code: run.Code, Text: under + run.Text}
	}
	// A sound fix may still evaluate, render or unpickle its input, under restrictions. None lets it into a query.
	if run, found := first(runs, func(run attempt.Result) bool { return run.Weak != nil && run.InQuery }); found {
		return &finding.Reason{Code: run.Weak.Code, Text: under + run.Weak.Text}
	}
	return nil
}

func (e *Engine) withVariant(ctx context.Context, c Case, p pair, head *trial, v variant) pair {
	own := p.head.version.Subject.Reproducer
	hit := evidence.Variants{Tried: p.variants.Tried, Hit: v.attack.Label, Stopped: own.Attacks[0].Label, InPlaceOf: v.field}
	if v.Oracle.Type != own.Oracle.Type {
		hit.Oracle = string(v.Oracle.Type)
	}
	varied := pair{head: head, base: p.base, fixFailed: true}
	if p.base == nil || !isOldBug(&head.record, &p.base.record) {
		varied = e.against(ctx, c, head, head.version)
	}
	varied.variants = &hit
	return varied
}

// isOldBug reports whether a variant shows the bug that the base has: from the same place, and for no more people.
// The variant that gets past a fix need not work without it, so the base is not asked about it.
func isOldBug(head, base *record) bool {
	now, before := head.decisive(), base.decisive()
	return base.outcome().Fires() && now.hitsPlace() && before.hitsPlace() && !opensToStrangers(head, base, now, before)
}
