package gate

import (
	"context"
	"slices"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/link"
	"proofgate/internal/policy"
	"proofgate/internal/search"
	"proofgate/internal/search/library"
)

// searched is what the search adds to a run. Its plan has a case for each hit.
type searched struct {
	plan    link.Plan
	results map[*link.Item]*search.Result
	apps    []evidence.App
	remarks
}

// search looks for a proof of each of the part's findings that needs one. whole is the plan before it was narrowed.
func (p *prover) search(ctx context.Context, o Options, linker link.Linker, whole link.Plan, part part) (searched, error) {
	s := searched{plan: part.plan, results: map[*link.Item]*search.Result{}}
	if !o.Search && !p.rules.Search.Enabled {
		return s, nil
	}
	runner, err := p.runner(ctx)
	if err != nil && p.rules.alone {
		s.warn("", "nothing was searched, since there is no sandbox under the base's policy")
		return s, nil
	} else if err != nil {
		return s, err
	}
	request := p.searchOn(p.revs.head)
	request.Apps = runner.Apps
	items := slices.DeleteFunc(slices.Clone(s.plan.Items), needsNoSearch)
	for _, it := range items {
		request.Targets = append(request.Targets, search.Target{
			Finding: it.AsReported(), Place: request.Sources.At(it.File, it.Line), Touched: p.revs.base != nil && !it.Untouched,
		})
	}
	if p.revs.base != nil {
		request.Base = p.revs.base.Revision
	}
	if len(o.Only) == 0 && (part.shard == nil || part.shard.Index == 1) {
		request.Unflagged = p.unflaggedScope(whole, items)
	}
	outcome := search.Run(ctx, request)
	names := fileNames{}
	for i := range outcome.Results {
		result := &outcome.Results[i]
		if i >= len(items) {
			items = append(items, &link.Item{Finding: result.Target.Finding})
		}
		if s.results[items[i]] = result; result.Draft != nil {
			s.plan = linker.With(s.plan, items[i], foundProof(o, result, names))
		}
	}
	s.apps, s.remarks = outcome.Apps, appRemarks(outcome.Apps, p.rules.OnInconclusive)
	return s, ctx.Err()
}

func (p *prover) searchOn(on *revision) search.Request {
	request := search.Request{Revision: on.Revision, Sources: on.sources, Budget: p.rules.Search.Budget}
	request.Library = library.Search
	if p.progress != nil {
		request.Progress = p.progress.Search
	}
	return request
}

// needsNoSearch leaves a finding that only its reproducer makes to the search for what no scanner flagged.
// Having a proof excuses none: it tries one way in, and the code may have gained another.
func needsNoSearch(it *link.Item) bool {
	return !it.Reported || it.InBlock && len(it.Cases) > 0
}

// unflaggedScope leaves out the places of the findings that another shard searches.
func (p *prover) unflaggedScope(whole link.Plan, searchedHere []*link.Item) *search.Scope {
	scope := &search.Scope{Everywhere: p.revs.base == nil}
	head := p.revs.head.sources
	for _, file := range p.revs.change.Paths {
		scope.Changed = append(scope.Changed, p.revs.change.Touched(file)...)
	}
	for _, it := range whole.Items {
		target := search.Target{Finding: it.AsReported(), Place: head.At(it.File, it.Line)}
		elsewhere := !needsNoSearch(it) && !slices.Contains(searchedHere, it)
		if elsewhere && target.Place.HasStatement() && search.WhyNot(target, head) == "" {
			scope.Covered = append(scope.Covered, target.Place)
		}
	}
	return scope
}

func appRemarks(apps []evidence.App, onInconclusive policy.Action) (said remarks) {
	for _, app := range apps {
		switch {
		case app.Error == "":
		case app.Undecided && onInconclusive == policy.Fail:
			said.undecided("the search is incomplete: %s", app.Error)
		default:
			said.warn("", "the search is incomplete: %s", app.Error)
		}
	}
	return said
}

// searchBase excuses a hit that only seems new: its request is harmless on the base, but another reaches the same
// statement there. results are those of the plan's cases.
func (p *prover) searchBase(ctx context.Context, s searched, plan link.Plan, results []caseResult) error {
	var seemNew []int
	var targets []search.Target
	for i, c := range plan.Cases {
		if c.Head == nil || c.Head.Origin != evidence.OriginSearch {
			continue
		}
		result, old := results[i].ofHead, c.Head.OnBase().Place
		if result.Change == finding.Introduced && old.HasStatement() && result.BaseProof != nil && !result.BaseProof.Outcome.Fires() {
			target := search.Target{Finding: c.Head.Item.Finding, Place: old}
			target.Finding.File, target.Finding.Line = old.File, old.Statement.First
			seemNew, targets = append(seemNew, i), append(targets, target)
		}
	}
	if targets == nil {
		return nil
	}
	request := p.searchOn(p.revs.base)
	request.Apps, request.Targets, request.Progress = p.opened.Apps, targets, nil
	for n, found := range search.Run(ctx, request).Results {
		c, result := plan.Cases[seemNew[n]], results[seemNew[n]].ofHead
		if found.Draft == nil || found.Search.Entry != s.results[c.Head.Item].Search.Entry {
			continue
		}
		onBase, err := p.proveOnBase(ctx, c.Head, found)
		if err != nil {
			return err
		}
		opened := result.Proof.Access == evidence.AccessStranger && onBase.Access == evidence.AccessUser
		if onBase.Outcome == finding.Confirmed && !opened {
			result.Change, result.BaseProof = finding.Preexisting, onBase
			result.ChangeReason = "the base has the same bug, by another way in: " + found.Search.Way
		}
	}
	return nil
}

// addTo gives the plan's findings their searches' results.
func (s searched) addTo(findings []evidence.Assessment, plan link.Plan) {
	for i, it := range plan.Items {
		// Beside a reproducer that someone wrote, only a hit or a search that did not end is worth telling.
		if result := s.results[it]; result != nil && (len(it.Cases) == 0 || result.Draft != nil || result.Search.Unfinished) {
			findings[i].Search = &result.Search
		}
	}
}

// withOwnFindings puts the findings that a shard's search made after all of the run's others.
func withOwnFindings(shard *evidence.Shard, findings int) *evidence.Shard {
	if shard == nil {
		return nil
	}
	grown := *shard
	for n := range findings - len(shard.Positions) {
		grown.Positions = append(slices.Clip(grown.Positions), shard.Total+n)
	}
	return &grown
}
