package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"proofgate/internal/app"
	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/payload"
	"proofgate/internal/place"
	"proofgate/internal/request"
	"proofgate/internal/search/probe"
	"proofgate/internal/session"
	"proofgate/internal/witness"
)

// newSurvey starts nothing yet.
func (r run) newSurvey(a *app.App, targets []Target) *survey {
	s := &survey{
		lab:   &lab{app: a, deadline: r.deadline, tried: r.progress.tried},
		atlas: newAtlas(), pool: newPool(), visited: map[*way][]state{}, crawled: map[string]string{},
		nowhere: map[bool]absence{},
	}
	for _, target := range targets {
		s.hunts = append(s.hunts, &hunt{Target: target, classes: payload.For(target.Finding)})
	}
	if r.Unflagged != nil {
		s.own = &unflagged{Scope: *r.Unflagged}
		const maxGuides = 200
		for _, function := range r.Unflagged.Changed[:min(len(r.Unflagged.Changed), maxGuides)] {
			if function.Statement = (finding.Span{}); witness.Sees(function.File) && !place.IsTest(function.File) {
				s.hunts = append(s.hunts, &hunt{Target: Target{Place: function, Touched: true}})
			}
		}
	}
	languages := []place.Language{place.Language(a.Lang())}
	for i, h := range s.hunts {
		h.index, s.places, languages = i, append(s.places, h.Place), append(languages, place.LanguageOf(h.Place.File))
	}
	if languages = slices.DeleteFunc(languages, func(l place.Language) bool { return l == "" }); len(languages) == 0 {
		languages = []place.Language{place.Python, place.JavaScript}
	}
	s.code = readCode(r.Revision.FS(), r.Sources, languages)
	if files := slices.DeleteFunc(slices.Clone(s.code.files), func(name string) bool { return place.LanguageOf(name) != place.Go }); len(files) > 0 {
		s.probing = func(complaints string) map[string][]byte { return probe.GoEdits(r.Revision.FS(), files, complaints) }
		// A Go program is watched only if a place lies in it.
		s.edits, s.places = s.probing(""), append(s.places, finding.Place{File: files[0]})
	}
	return s
}

// overHTTP searches one application. Its results are the targets', in order, and then Proofgate's own findings'.
func (r run) overHTTP(ctx context.Context, a *app.App, targets []Target) ([]Result, evidence.App) {
	r.progress.step("starting the application")
	s, sent := r.newSurvey(a, targets), r.progress.tries()
	defer s.close()
	if err := s.start(ctx); err != nil {
		return r.notStarted(ctx, a, targets, err)
	}
	summary := evidence.App{Dir: a.Dir}
	if a.WorkedOut {
		summary.Block = s.running.Block()
	}
	if a.HasLogin() {
		if s.account = (&request.Login{}); s.loginFails(ctx, &summary) {
			s.account = nil
		}
	}
	if len(s.hunts) == 0 && (s.own == nil || !s.own.Everywhere) {
		return nil, summary
	}
	r.progress.step("finding the ways in")
	// A survey that is cut short leaves time to attack what it has found.
	s.deadline = time.Now().Add(time.Until(r.deadline) * 3 / 4)
	s.run(ctx)
	if s.deadline = r.deadline; errors.Is(s.err, errBudget) || errors.Is(s.err, errFrail) {
		s.cut, s.err, s.restores = s.err, nil, 0
	}
	r.progress.step("attacking")
	results := s.attackAll(ctx, r.progress)
	s.err = cmp.Or(s.err, s.cut)
	summary.Routes, summary.Requests = s.waysFound(), r.progress.tries()-sent
	if s.err != nil && s.own != nil && summary.Error == "" {
		summary.Error, summary.Undecided = "the search for bugs that no scanner flagged did not end: "+s.err.Error(), len(s.own.Changed) > 0
	}
	return results, summary
}

// loginFails leaves the gate undecided, since all that lies behind the login goes unsearched.
func (s *survey) loginFails(ctx context.Context, summary *evidence.App) bool {
	err := s.login(ctx)
	if err != nil {
		summary.Error, summary.Log, summary.Undecided = err.Error(), session.Excerpt(s.running.Log()), true
	}
	return err != nil
}

func (s *survey) waysFound() (count int) {
	for _, w := range s.atlas.ways {
		if w.answered {
			count++
		}
	}
	return count
}

// attackAll begins with a new start, since a reproducer will not find what the survey has left behind. Many targets
// are dealt out to two copies of the application, in the same way on any machine.
func (s *survey) attackAll(ctx context.Context, progress *tracker) []Result {
	const leastToShare = 8
	hunts, led := slices.DeleteFunc(slices.Clone(s.hunts), (*hunt).isGuide), 0
	for _, h := range hunts {
		if led += oneIf(h.leads != nil); h.index < 0 && h.leads != nil {
			h.index, s.places = len(s.places), append(s.places, h.Place)
		}
	}
	if s.own = s.own.closed(); led > 0 {
		s.restore(ctx)
	}
	s.supplyNeeds(ctx, hunts)
	copies, results := []*survey{s}, make([]Result, len(hunts))
	if led >= leastToShare && s.err == nil {
		copies = append(copies, s.unstarted())
		defer copies[1].close()
	}
	var all sync.WaitGroup
	for first, own := range copies {
		all.Go(func() {
			if own != s {
				own.restore(ctx)
			}
			for i := first; i < len(hunts); i += len(copies) {
				if results[i] = (&siege{survey: own, hunt: hunts[i]}).result(ctx); results[i].Search.Result != "" {
					progress.settled(results[i])
				}
			}
		})
	}
	all.Wait()
	s.err = cmp.Or(s.err, copies[len(copies)-1].err)
	return slices.DeleteFunc(results, func(r Result) bool { return r.Search.Result == "" })
}

// unstarted is the survey with a lab of its own. It shares only what a siege does not change.
func (s *survey) unstarted() *survey {
	other, lab := *s, *s.lab
	lab.bench, lab.known = nil, slices.Clone(s.known)
	other.lab, other.origins = &lab, slices.Clone(s.origins)
	return &other
}

// result is empty for a miss where no scanner looked.
func (s *siege) result(ctx context.Context) Result {
	h := s.hunt
	found, worked := s.run(ctx)
	switch {
	case worked:
		return Result{Target: h.Target, Draft: found.draft(h.Target, s.account), Search: evidence.Search{
			Result: evidence.SearchHit, Entry: evidence.EntryHTTP, Way: found.String(), Attacks: s.attacks, Unflagged: h.unflagged,
			Reason: "an attack worked: " + found.effect, Curl: found.curl(s.running.Address()),
		}}
	case h.unflagged:
		return Result{}
	}
	return Result{Target: h.Target, Search: s.miss()}
}

// miss says how far the search got.
func (s *siege) miss() evidence.Search {
	h, found := s.hunt, evidence.Search{Result: evidence.SearchNotReached, Attacks: s.attacks}
	switch best := h.best(); {
	case s.err != nil || s.cut != nil:
		return unfinished(cmp.Or(s.err, s.cut))
	case s.noBrowser != nil && s.attacks == 0:
		found.Result, found.Reason = evidence.SearchNotAttempted, s.noBrowser.Error()
	case best.strength > lineRan:
		found.Result, found.Entry, found.Way = evidence.SearchInputArrives, evidence.EntryHTTP, best.String()
		found.Reason = fmt.Sprintf("a visitor's input reaches the line, and %s missed: check by hand that the code makes it safe", count(s.attacks, "attack"))
		if s.elsewhere {
			found.Reason = "a visitor's input reaches the line, and an attack worked, but through other code"
		}
	case h.ran:
		found.Result, found.Reason = evidence.SearchLineRuns, "the line ran, and no input was seen there"
	case h.functionRan:
		found.Reason = cmp.Or(h.closed, fmt.Sprintf("its function ran as far as line %d, and no request got to the line: "+
			"if it needs a row or a value, give that under app.setup or app.values in the policy", h.lastLine))
	default:
		found.Reason = cmp.Or(h.closed, fmt.Sprintf("none of the %s that were found ran its function", count(s.waysFound(), "route")))
	}
	return found
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

func unfinished(err error) evidence.Search {
	return evidence.Search{Result: evidence.SearchNotAttempted, Reason: err.Error(), Unfinished: true}
}

// notStarted is undecided if the policy says how the application starts, or if it starts on the base.
// The application is nil if not even a command was worked out.
func (r run) notStarted(ctx context.Context, a *app.App, targets []Target, err error) ([]Result, evidence.App) {
	summary := evidence.App{Error: err.Error(), Block: app.Options{}.Block()}
	each := evidence.Search{Result: evidence.SearchNotReached, Reason: "the application did not start: " + err.Error()}
	failure, explained := errors.AsType[*session.Failure](err)
	switch {
	case !explained:
		each, summary.Undecided = unfinished(err), true
	case failure.Code == finding.CodeUnsupported:
		each.Result, each.Reason = evidence.SearchNotAttempted, err.Error()
		summary.Undecided = a != nil && a.RunGiven && r.Apps.Host.Backend.Info().Loopback
	case a != nil && a.RunGiven:
		summary.Undecided = true
	case a != nil && r.startsOnBase(ctx, a, targets):
		summary.Undecided, summary.Error = true, "the application starts on the base and not on the head: "+summary.Error
	}
	if explained {
		summary.Log = session.Excerpt(failure.Log)
	}
	if a != nil {
		if summary.Dir, summary.Block = a.Dir, a.Block(); a.RunGiven {
			summary.Block = ""
		}
	}
	return r.settleAll(targets, each), summary
}

func (r run) startsOnBase(ctx context.Context, a *app.App, targets []Target) bool {
	if r.Base == nil {
		return false
	}
	file := a.Dir + "/"
	if len(targets) > 0 {
		file = targets[0].Place.File
	}
	old, err := r.Apps.For(ctx, r.Base, file)
	return err == nil && old.Try(ctx) == nil
}

// lostApp is the failure of an application that was worked out on the base, and whose first file no longer shows one.
// Without it, such a change would pass as a library's.
func (r run) lostApp(ctx context.Context, file string) (*app.App, error) {
	if r.Base == nil || r.Apps.Given() {
		return nil, app.ErrNone
	}
	old, err := r.Apps.For(ctx, r.Base, file)
	if err != nil || !r.Revision.Has(old.Entry) || old.Try(ctx) != nil {
		return nil, app.ErrNone
	}
	return old, session.Fail(finding.CodeServiceNotReady, "how %s starts it can no longer be worked out: give app.run in the policy", old.Entry)
}
