package gate

import (
	"context"
	"slices"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/link"
	"proofgate/internal/place"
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

// search looks for a proof of each of the part's findings that has none. whole is the plan before it was narrowed.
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
	items := slices.DeleteFunc(slices.Clone(s.plan.Items), hasOwnProof)
	for _, it := range items {
		request.Targets = append(request.Targets, search.Target{
			Finding: it.Finding, Place: request.Sources.At(it.File, it.Line), Touched: p.revs.base != nil && !it.Untouched,
		})
	}
	if p.revs.base != nil {
		request.Base = p.revs.base.Revision
	}
	if len(o.Only) == 0 && (part.shard == nil || part.shard.Index == 1) {
		request.Unflagged = p.unflaggedScope(request.Sources, whole, items)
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
	request := search.Request{Revision: on.Revision, Sources: place.NewSources(on.Source), Budget: p.rules.Search.Budget}
	request.Library = library.Search
	if p.progress != nil {
		request.Progress = p.progress.Search
	}
	return request
}

// hasOwnProof passes over a reproducer in a pull request's text, which could otherwise switch a finding's search off.
func hasOwnProof(it *link.Item) bool {
	return it.InBlock && len(it.Cases) > 0 || !it.Reported || slices.ContainsFunc(it.Cases, func(c *link.Case) bool {
		return c.Versions()[0].Origin != evidence.OriginPullRequest
	})
}

// unflaggedScope leaves out the places of the findings that are proved, or searched by another shard.
func (p *prover) unflaggedScope(head *place.Sources, whole link.Plan, searchedHere []*link.Item) *search.Scope {
	scope := &search.Scope{Everywhere: p.revs.base == nil}
	if p.revs.base != nil {
		change := place.Change{From: place.NewSources(p.revs.base.Source), To: head, Paths: p.revs.diff.Files()}
		for _, file := range change.Paths {
			scope.Changed = append(scope.Changed, change.Touched(file)...)
		}
	}
	for _, it := range whole.Items {
		target := search.Target{Finding: it.Finding, Place: head.At(it.File, it.Line)}
		onlyInText := len(it.Cases) > 0 && !slices.ContainsFunc(it.Cases, func(c *link.Case) bool {
			return c.Versions()[0].Origin != evidence.OriginPullRequest
		})
		if !slices.Contains(searchedHere, it) && !onlyInText && target.Place.HasStatement() && search.WhyNot(target, head) == "" {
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

// withoutMisses drops each found proof that did not hold up, with its result: a search never refutes, and an effect
// from other code is no hit. One that gave no answer stays, and leaves its finding undecided.
func (s searched) withoutMisses(results []caseResult) (link.Plan, []caseResult) {
	plan := s.plan
	plan.Cases = nil
	var kept []caseResult
	for i, c := range s.plan.Cases {
		if c.Head == nil || c.Head.Origin != evidence.OriginSearch || holdsUp(results[i].ofHead.Proof) {
			plan.Cases, kept = append(plan.Cases, c), append(kept, results[i])
			continue
		}
		it := c.Head.Item
		result := s.results[it]
		it.Cases = slices.DeleteFunc(it.Cases, func(other *link.Case) bool { return other == c })
		if result.Search.Unflagged {
			plan.Items = slices.DeleteFunc(slices.Clone(plan.Items), func(other *link.Item) bool { return other == it })
		}
		result.Draft, result.Search = nil, evidence.Search{
			Result: evidence.SearchInputArrives, Entry: result.Search.Entry, Way: result.Search.Way, Attacks: result.Search.Attacks,
			Reason: "an attack seemed to work, and its proof did not confirm that: " + results[i].ofHead.Proof.Reasons[0],
		}
	}
	return plan, kept
}

func holdsUp(p *evidence.Proof) bool {
	elsewhere := slices.Contains(p.ReasonCodes, string(finding.CodeFiredElsewhere))
	missed := p.Attempts.Run > p.Attempts.Incomplete && p.Attempts.Successes == 0 && p.Reach != nil
	return !elsewhere && !missed && p.Outcome != finding.NotReproduced && p.Outcome != finding.SelfFulfilling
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
		if result := s.results[it]; result != nil {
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
