package search

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"proofgate/internal/app"
	"proofgate/internal/evidence"
	"proofgate/internal/payload"
	"proofgate/internal/place"
	"proofgate/internal/witness"
	"proofgate/internal/workspace"
)

// Request is what to search. Only Apps, Revision and Sources are needed.
type Request struct {
	Apps     *app.Launcher
	Revision *workspace.Revision
	Sources  *place.Sources
	// Base is only started, to tell whether the change broke the application.
	Base    *workspace.Revision
	Targets []Target
	// Unflagged is nil if only the targets are looked at.
	Unflagged *Scope
	Library   Library
	Budget    time.Duration
	Progress  func(Progress)
}

// Outcome is what a search found.
type Outcome struct {
	// Results has one for each target, in their order, and then one for each hit that no scanner flagged.
	Results []Result
	Apps    []evidence.App
}

type run struct {
	Request
	deadline time.Time
	progress *tracker
}

// group is the targets of one application, by their indexes. Its app is nil if no command was found for it.
type group struct {
	app     *app.App
	err     error
	targets []int
}

// Run searches each application once, for all its targets, and then the libraries. It never fails: a result says
// what got in the way.
func Run(ctx context.Context, request Request) (outcome Outcome) {
	r := run{request, time.Now().Add(cmp.Or(request.Budget, DefaultOptions().Budget)), &tracker{report: request.Progress}}
	r.progress.now.Total = len(r.Targets)
	outcome.Results = make([]Result, len(r.Targets))
	var unflagged []Result
	for _, g := range r.group(ctx, outcome.Results) {
		var targets []Target
		for _, i := range g.targets {
			targets = append(targets, r.Targets[i])
		}
		var results []Result
		var summary evidence.App
		switch {
		case errors.Is(g.err, app.ErrNone):
			results = r.inLibraries(ctx, targets)
		case g.err != nil:
			results, summary = r.notStarted(ctx, g.app, targets, g.err)
		default:
			results, summary = r.overHTTP(ctx, g.app, targets)
		}
		for n, i := range g.targets {
			outcome.Results[i] = results[n]
		}
		unflagged = append(unflagged, results[len(targets):]...)
		if !errors.Is(g.err, app.ErrNone) {
			outcome.Apps = append(outcome.Apps, summary)
		}
	}
	for _, own := range unflagged {
		if !slices.ContainsFunc(outcome.Results, own.repeats) {
			outcome.Results = append(outcome.Results, own)
		}
	}
	return outcome
}

// repeats reports whether a known hit is for the same bug, as in code that two applications share.
func (r Result) repeats(known Result) bool {
	isOwnClass := func(c payload.Class) bool { return c.Name == r.Target.Finding.Rule }
	return known.Target.Finding.ID == r.Target.Finding.ID ||
		known.Draft != nil && known.Target.Place == r.Target.Place && slices.ContainsFunc(payload.For(known.Target.Finding), isOwnClass)
}

// group settles the targets that cannot be searched. The others are ordered: the touched first, then by severity.
func (r run) group(ctx context.Context, results []Result) (groups []*group) {
	find := func(file string) *group {
		a, err := r.Apps.For(ctx, r.Revision, file)
		if errors.Is(err, app.ErrNone) {
			a, err = r.lostApp(ctx, file)
		}
		i := slices.IndexFunc(groups, func(g *group) bool { return g.app == a && errors.Is(g.err, app.ErrNone) == errors.Is(err, app.ErrNone) })
		if i < 0 {
			i, groups = len(groups), append(groups, &group{app: a, err: err})
		}
		return groups[i]
	}
	order := make([]int, len(r.Targets))
	for i := range order {
		order[i] = i
	}
	urgency := func(t Target) int { return 100*oneIf(t.Touched) + t.Finding.Severity.Rank() }
	slices.SortStableFunc(order, func(i, j int) int { return urgency(r.Targets[j]) - urgency(r.Targets[i]) })
	r.progress.step("finding the application")
	for _, i := range order {
		if why := WhyNot(r.Targets[i], r.Sources); why != "" {
			results[i] = r.settleAll(r.Targets[i:i+1], evidence.Search{Result: evidence.SearchNotAttempted, Reason: why})[0]
		} else {
			g := find(r.Targets[i].Place.File)
			g.targets = append(g.targets, i)
		}
	}
	if r.Unflagged == nil {
		return groups
	}
	for _, function := range r.Unflagged.Changed {
		if witness.Sees(function.File) && !place.IsTest(function.File) {
			find(function.File)
		}
	}
	if r.Apps.Given() || !slices.ContainsFunc(groups, func(g *group) bool { return g.app != nil }) {
		for _, file := range r.Apps.Files() {
			find(file)
		}
	}
	return groups
}

// WhyNot says why no search can show a target's bug, or is "".
func WhyNot(t Target, sources *place.Sources) string {
	switch {
	case payload.For(t.Finding) == nil && len(t.Finding.Classes) > 0:
		return "running the code cannot show a bug of its class"
	case t.Place.File == "" || sources.File(t.Place.File) == nil:
		return "it names no file of the repository"
	case !witness.Sees(t.Place.File):
		return "the search follows only Python, JavaScript, TypeScript and Go: write a reproducer for it"
	case t.Finding.Line > 0 && !t.Place.HasFunction() && !definesPattern(t, sources.File(t.Place.File)):
		return "the line is in no function, so it runs as its file is loaded and takes no input"
	}
	return ""
}

// definesPattern reports whether the line is a constant regular expression, which functions use later.
func definesPattern(t Target, file *place.File) bool {
	isSlow := func(c payload.Class) bool { return c.Name == payload.Slow }
	return slices.ContainsFunc(payload.For(t.Finding), isSlow) && file.Patterns(file.Statement(t.Finding.Line)) != nil
}

func (r run) inLibraries(ctx context.Context, targets []Target) []Result {
	if r.Library == nil || len(targets) == 0 {
		return r.settleAll(targets, evidence.Search{
			Result: evidence.SearchNotReached, Reason: "no application was found for it: if there is one, give app.run in the policy",
		})
	}
	r.progress.step("calling the library")
	ctx, cancel := context.WithDeadline(ctx, r.deadline)
	defer cancel()
	return r.Library(ctx, Subject{
		Host: r.Apps.Host, Revision: r.Revision, Sources: r.Sources, Tried: r.progress.tried, Settled: r.progress.settled,
	}, targets)
}

func (r run) settleAll(targets []Target, each evidence.Search) (results []Result) {
	for _, target := range targets {
		results = append(results, Result{Target: target, Search: each})
		r.progress.settled(results[len(results)-1])
	}
	return results
}

// tracker counts for the progress report. It is safe for concurrent use.
type tracker struct {
	mutex  sync.Mutex
	now    Progress
	report func(Progress)
}

func (t *tracker) update(change func(*Progress)) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if change(&t.now); t.report != nil {
		t.report(t.now)
	}
}

func (t *tracker) step(name string) { t.update(func(p *Progress) { p.Step = name }) }
func (t *tracker) tried()           { t.update(func(p *Progress) { p.Tries++ }) }

func (t *tracker) tries() int {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.now.Tries
}

func (t *tracker) settled(result Result) {
	t.update(func(p *Progress) {
		if p.Done++; result.Search.Unflagged {
			p.Total++
		}
		if result.Search.Result == evidence.SearchHit {
			p.Hits++
		}
	})
}
