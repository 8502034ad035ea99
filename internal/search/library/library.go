// Package library searches a Python, npm or Go package for a proof, through what it makes public.
//
// Calls are guessed from signatures, types, the README and the tests, and made with a harmless marker. Those that
// get furthest towards the place are varied, and those that get there are made again with the class's attacks.
// Each call is source text, so the one that hits is its own reproducer. Nothing is a hit until that has been proved.
package library

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"proofgate/internal/concurrent"
	"proofgate/internal/evidence"
	"proofgate/internal/payload"
	"proofgate/internal/place"
	"proofgate/internal/repro"
	"proofgate/internal/search"
)

// Search is a search.Library.
func Search(ctx context.Context, subject search.Subject, targets []search.Target) []search.Result {
	results := make([]search.Result, len(targets))
	for i, target := range targets {
		results[i] = search.Result{Target: target, Search: unfinished("the search's budget ran out first: raise search.budget")}
	}
	var projects projects
	_ = concurrent.Each(ctx, len(targets), max(1, subject.Host.Jobs), func(i int) {
		found := find(ctx, subject, &projects, targets[i], Hints{})
		if results[i].Search = found.Search; found.Search.Result == evidence.SearchHit {
			results[i].Draft = found.Draft
		}
		subject.Settled(results[i])
	})
	return results
}

// Hints are what the author of a reproducer knows.
type Hints struct {
	// Attacks are tried before the class's, and Benign before any other benign input.
	Attacks []string
	Benign  string
	// Anywhere lets the finding's own file be loaded, though its package does not make it public.
	Anywhere bool
}

// Found is a search's answer. Without a hit, Draft has the call that got furthest and attacks that missed, or is nil.
type Found struct {
	Search evidence.Search
	Draft  *repro.Draft
	// Interpreted says that the input was seen in the very call that the attacks are made for, and was served.
	Interpreted bool
}

// Find searches for one target.
func Find(ctx context.Context, subject search.Subject, target search.Target, hints Hints) Found {
	return find(ctx, subject, &projects{}, target, hints)
}

type projects = concurrent.Memo[[2]string, *project]

func find(ctx context.Context, subject search.Subject, all *projects, target search.Target, hints Hints) Found {
	language := place.LanguageOf(target.Place.File)
	classes := slices.DeleteFunc(payload.For(target.Finding), func(c payload.Class) bool { return !showsInALibrary(c, language) })
	switch {
	case dialectOf(language) == nil:
		return notAttempted("only Python, JavaScript, TypeScript and Go can be searched")
	case len(classes) == 0:
		return notAttempted("no call of a function can show a bug of this class")
	case subject.Sources.File(target.Place.File) == nil:
		return notAttempted("the finding's file cannot be read")
	}
	dir := homeOf(subject.Revision, target.Place.File)
	p, _ := all.Get([2]string{string(language), dir}, func() (*project, error) {
		return openProject(subject.Revision, subject.Sources, language, dir), nil
	})
	h := &hunt{
		bases:  map[string]bool{},
		Target: target, Hints: hints, project: p, dialect: dialectOf(language), classes: classes,
		route: findRoute(p, target.Place, target.Finding.Line), host: subject.Host, tried: subject.Tried,
	}
	defer h.release()
	found, err := h.run(ctx)
	switch {
	case found.Search.Result == evidence.SearchHit:
	case ctx.Err() != nil:
		found.Search = unfinished("the search's budget ran out: raise search.budget")
	case err != nil:
		found.Search = failed(err)
	}
	return found
}

// showsInALibrary is false where the effect needs a browser, and for an exception, by which a Python function refuses.
func showsInALibrary(c payload.Class, language place.Language) bool {
	return c.Name != payload.XSS && c.Name != payload.Redirect && (c.Name != payload.Crash || language != place.Python)
}

func notAttempted(why string) Found {
	return Found{Search: evidence.Search{Result: evidence.SearchNotAttempted, Reason: why}}
}

func unfinished(why string) evidence.Search {
	return evidence.Search{Result: evidence.SearchNotAttempted, Reason: why, Unfinished: true}
}

// missed says how far the best call got.
func (h *hunt) missed(best *probed, calls, attacks int) evidence.Search {
	s := evidence.Search{Result: evidence.SearchNotReached, Attacks: attacks}
	switch {
	case best == nil || !best.visit.FunctionRan:
		s.Reason = fmt.Sprintf("none of %d calls of the package's public functions ran %s", calls, cmp.Or(h.Place.Function, h.Place.File))
		if h.loadError != "" {
			s.Reason = "the package does not load: " + h.loadError
		}
	case best.arrival != nil:
		s.Result, s.Entry, s.Way = evidence.SearchInputArrives, evidence.EntryFunction, h.way(best.call)
		s.Reason = fmt.Sprintf("a caller's input reaches the line, and %d attacks missed", attacks)
	case best.ran:
		s.Result, s.Way = evidence.SearchLineRuns, h.way(best.call)
		s.Reason = fmt.Sprintf("the line ran, and the input of none of %d calls was seen there", calls)
	default:
		s.Reason = fmt.Sprintf("%s got as far as line %d", h.way(best.call), best.visit.LastLine)
	}
	return s
}
