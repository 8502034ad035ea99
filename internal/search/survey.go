package search

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"proofgate/internal/finding"
	"proofgate/internal/request"
	"proofgate/internal/sandbox"
	"proofgate/internal/search/probe"
	"proofgate/internal/witness"
)

// survey finds an application's ways in, and follows markers down them to the hunts' places.
type survey struct {
	*lab
	atlas *atlas
	code  *code
	pool  *pool
	hunts []*hunt
	// own finds the bugs that no scanner flagged. It may be nil.
	own *unflagged
	// origins holds the request that each marker went out in.
	origins []lead
	// visited has the first state of each way, for each visitor who has been there.
	visited map[*way][]state
	// listed says that the framework listed its routes, and so has a probe that sees what a handler reads.
	listed bool
	// nowhere is what a path that is not there does, without a body and with one.
	nowhere map[bool]absence
	// crawled has the trail of a bare GET of each path.
	crawled map[string]string
	// stocked is the start of the application that has the writers' rows, and depleted one that may have lost some.
	stocked, depleted *bench
	// cut says why the survey did not get to its end, if it did not.
	cut error
	// closed are calls that turned a stranger away, those that only read first.
	closed []call
	// writers were accepted and may have stored something; readers may use it at a place.
	writers, readers []state
}

// absence is what the application reads and runs for any request.
type absence struct {
	fields      []field
	trail, text string
}

// run leaves what it learns in the hunts. An error stays in the lab.
func (s *survey) run(ctx context.Context) {
	s.stocked = s.bench
	s.chart(ctx)
	s.tour(ctx, stranger)
	if s.account == nil {
		s.register(ctx)
	}
	if s.account != nil {
		for _, h := range s.hunts {
			h.effort, h.closed = 0, ""
		}
		s.tour(ctx, user)
	}
	// The readers look up the first rows, and a deleted row's id may never come again.
	if s.depleted == s.bench && s.readers != nil {
		s.restore(ctx)
	}
	s.restock(ctx)
	s.followStored(ctx)
	s.confirmRumours(ctx)
}

// chart asks the framework for its routes. Where it has no list, the code's literals are the guesses.
func (s *survey) chart(ctx context.Context) {
	facts := s.askFramework(ctx)
	s.listed = len(facts.Descriptions) > 0
	for _, route := range facts.Routes {
		for i := range route.Handlers {
			route.Handlers[i].File = strings.TrimPrefix(route.Handlers[i].File, s.box.Root()+"/")
		}
		for _, function := range s.code.byName[route.Function] {
			route.Handlers = append(route.Handlers, finding.Frame{File: function.File, Line: function.Lines.First})
		}
		s.listed = s.listed || !route.Guessed
		s.atlas.addRoute(route)
	}
	for _, document := range facts.Descriptions {
		s.atlas.addDescription("openapi.json", document, false)
	}
	for _, name := range descriptions(s.app.Revision.FS()) {
		if data, err := s.app.Revision.ReadFile(name, request.MaxBodyBytes); err == nil {
			s.atlas.addDescription(name, data, true)
		}
	}
	for _, path := range []string{"/openapi.json", "/swagger.json", "/openapi.yaml", "/api-docs", "/api/schema/", "/swagger/doc.json"} {
		if reply := s.fetch(ctx, stranger, path); reply != nil && reply.Status == http.StatusOK {
			s.atlas.addDescription(path, reply.Body, true)
		}
	}
	for _, method := range []string{"GET", "POST"} {
		missing := s.newStudy(stranger, newAtlas().way(method, missingPath, true))
		first := missing.begin(ctx)
		s.nowhere[missing.way.hasBody()] = absence{missing.way.fields, missing.firstTrail, first.text()}
	}
	if s.atlas.way("GET", "/", true); !s.listed {
		for _, route := range s.code.routes() {
			s.atlas.addRoute(route)
		}
	}
}

func (s *survey) askFramework(ctx context.Context) probe.Facts {
	const patience = 2 * time.Second
	if err := s.box.WriteFiles([]sandbox.File{probe.ListRequest(s.watch)}); err != nil {
		s.err = err
	}
	client := s.visit(ctx, stranger)
	if client == nil {
		return probe.Facts{}
	}
	// An application's first request may load all its code.
	client.Timeout = s.running.Server.Timeout
	notes := s.send(ctx, client, 0, getting(missingPath)).Notes
	for end := time.Now().Add(patience); probe.FactsIn(notes).Unlisted > 0 && time.Now().Before(end); {
		time.Sleep(10 * time.Millisecond)
		notes = append(notes, s.readLog().Notes...)
	}
	return probe.FactsIn(notes)
}

func getting(path string) call { return call{way: &way{method: "GET", path: path}} }

func (s *survey) fetch(ctx context.Context, who visitor, path string) *request.Reply {
	return s.send(ctx, s.visit(ctx, who), 0, getting(path)).reply
}

// tour reads every page, and then studies every way. Both find further ways as they go.
func (s *survey) tour(ctx context.Context, who visitor) {
	const maxScripts = 20
	for crawled, studied, scripts := 0, 0, 0; studied < len(s.atlas.ways) && s.err == nil; {
		for ; crawled < len(s.atlas.ways) && s.err == nil; crawled++ {
			if w := s.atlas.ways[crawled]; w.method == "GET" && !isRisky(w) {
				s.crawl(ctx, who, w)
			}
			for ; scripts < min(len(s.atlas.scripts), maxScripts); scripts++ {
				if reply := s.fetch(ctx, who, s.atlas.scripts[scripts]); reply != nil {
					s.atlas.addScript(string(reply.Body))
				}
			}
		}
		var batch []*study
		for _, w := range s.atlas.ways[studied:] {
			batch = append(batch, s.newStudy(who, w))
		}
		studied = len(s.atlas.ways)
		slices.SortStableFunc(batch, func(a, b *study) int { return a.turn() - b.turn() })
		for _, next := range batch {
			if next.deep() && next.turn() > 0 {
				s.restock(ctx)
			}
			studied := next.run(ctx)
			if studied && next.actsLate() {
				next.way.wait, s.visited[next.way] = lateWait, nil
				s.newStudy(who, next.way).run(ctx)
			}
			// It may have ended the session or renamed the account, which no public page would show.
			renames := func(f field) bool { return s.renames(next.way, f) }
			if isRisky(next.way) && next.way.method != "DELETE" || who == user && slices.ContainsFunc(next.way.fields, renames) {
				s.loggedIn = nil
			}
			if next.wrote && isRisky(next.way) {
				s.depleted = s.bench
			}
			if next.destroyed {
				s.restore(ctx)
			} else if next.wrote || isRisky(next.way) || studied && next.way.hasBody() && !next.isLikeGet() {
				s.mend(ctx)
			}
		}
	}
}

// crawl also picks the requests that show the application to be sound: for each visitor, one that needs its database.
func (s *survey) crawl(ctx context.Context, who visitor, w *way) {
	c := s.filled(call{way: w}, func(f field) bool { return f.in == inPath })
	seen := s.try(ctx, who, c)
	s.atlas.addReads(w, probe.FactsIn(seen.Notes).Reads)
	s.crawled[w.path] = s.trail(seen)
	if w.destroys = slices.ContainsFunc(seen.Sinks, destroys); w.destroys {
		s.restore(ctx)
	}
	if seen.status() != http.StatusOK || slices.ContainsFunc(seen.Sinks, writes) || who == user && len(s.visited[w]) > 0 && s.visited[w][0].status == http.StatusOK {
		return
	}
	known, i := knownCall{who, c, http.StatusOK}, slices.IndexFunc(s.known, func(known knownCall) bool { return known.who == who })
	if i < 0 {
		s.known = append(s.known, known)
	} else if slices.ContainsFunc(seen.Sinks, func(sink witness.Sink) bool { return sink.Kind == witness.SQL }) && !strings.Contains(w.path, "{") {
		s.known[i] = known
	}
}

// trail sums up which of the repository's code some requests were seen to run.
func (s *survey) trail(seen observation) string {
	var steps []string
	for _, h := range s.hunts {
		if visit := h.visit(seen.Log); visit.FunctionRan {
			steps = append(steps, fmt.Sprint(h.index, visit.LastLine))
		}
	}
	for _, sink := range seen.Sinks {
		if own := ownFrames(sink); len(own) > 0 {
			steps = append(steps, fmt.Sprint(own[0]))
		}
	}
	slices.Sort(steps)
	return fmt.Sprint(slices.Compact(steps))
}

// filled gives an ordinary value to each wanted field that the call has not decided on.
func (s *survey) filled(c call, wanted func(field) bool) call {
	for _, f := range c.way.fields {
		_, decided := c.values[f]
		if !decided && wanted(f) && c.carries(f) && !c.way.unsent[f] && !s.atlas.tokens[f.name] && !slices.ContainsFunc(c.way.fields, f.holds) {
			c = c.with(f, s.choices(c.way, f)[0])
		}
	}
	return c
}

// choices lists a field's ordinary values, the likeliest first.
func (s *survey) choices(w *way, f field) (values []any) {
	if given, has := s.app.Values[f.word()]; has {
		values = append(values, given)
	}
	values = slices.Concat(values, s.ownValues(w, f), w.choices[f])
	// A name that is taken would make a new row fail, so what replies have shown comes first only for a look-up.
	if f.in == inPath || f.in == inQuery || strings.HasSuffix(poolKey(f.word()), "id") {
		return append(append(values, s.pool.values(f)...), guess(f))
	}
	return append(append(values, guess(f)), s.pool.values(f)...)
}
