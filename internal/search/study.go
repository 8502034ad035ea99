package search

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"proofgate/internal/finding"
	"proofgate/internal/request"
)

// study is one visitor's look at one way. It keeps each call that makes the application do something new, sends
// markers through that call's fields, and varies it in turn.
type study struct {
	*survey
	who visitor
	way *way
	// functions may serve the way, and near are the hunts among them.
	functions []finding.Place
	near      []*hunt

	features   map[string]bool
	queue      []state
	firstTrail string
	spent      int
	// stuck counts the requests that got no answer, and broke those after which the application was started again.
	stuck, broke int
	// read says that a probe saw the handler read its request, and wrote that the way changed a file or a table,
	// which it may have destroyed.
	read, wrote, destroyed bool
	// readWhole says that it took a part of the request as a whole.
	readWhole bool
	// unrun are the near hunts whose lines had not run when the study began, and unmarked those of them whose line
	// no state that got markers has run.
	unrun, unmarked []*hunt
	// telling are the hunches that made a difference.
	telling []field
}

// state is a call, and what the application did with it.
type state struct {
	call
	who      visitor
	status   int
	reply    *request.Reply
	features map[string]bool
	// ran are the hunts whose functions ran.
	ran []*hunt
}

// text is the reply's body, without the path that it may repeat.
func (st state) text() string {
	if st.reply == nil {
		return ""
	}
	return strings.ReplaceAll(string(st.reply.Body), st.way.path, "")
}

func (s *survey) newStudy(who visitor, w *way) *study {
	functions := s.code.serving(w)
	return &study{survey: s, who: who, way: w, functions: functions, near: s.reaching(functions), features: map[string]bool{}}
}

// turn puts first what creates rows for the others to find, then what can reach a place, and last what destroys.
func (s *study) turn() int {
	switch {
	case isRisky(s.way):
		return 4
	case s.way.method == "POST" && !strings.Contains(s.way.path, "{"):
		return 0
	case slices.ContainsFunc(s.near, func(h *hunt) bool { return h.Touched }):
		return 1
	case len(s.near) > 0:
		return 2
	}
	return 3
}

// run reports whether the way was there to study.
func (s *study) run(ctx context.Context) bool {
	const maxStates = 24
	earlier := s.visited[s.way]
	if s.err != nil || len(earlier) > 0 && (earlier[0].status == http.StatusMethodNotAllowed || s.way.destroys) {
		return false
	}
	s.unrun = slices.DeleteFunc(slices.Clone(s.near), func(h *hunt) bool { return h.ran })
	s.unmarked = slices.Clone(s.unrun)
	first := s.begin(ctx)
	spent := s.spent
	if repaired, changed := s.repair(ctx, first); changed {
		s.isNew(repaired)
		first, s.queue = repaired, slices.Insert(s.queue, 0, repaired)
	}
	s.spent = spent
	s.visited[s.way] = append(earlier, state{call: first.call, who: s.who, status: first.status, features: first.features})
	if s.way.guessed && s.isNowhere(first) {
		return false
	}
	switch s.way.answered = true; {
	case s.isClosed(first):
		s.noteClosed(first)
		return true
	case len(earlier) > 0 && maps.Equal(earlier[0].features, first.features) && !s.seeking():
		return true
	case s.way.hasBody() && s.isLikeGet():
		return true
	}
	if s.findUnique(ctx, first); s.deep() && s.readsUnseen(first) {
		s.guessNames(ctx, first)
	}
	if s.seeking() || s.mayHideBug() {
		s.tryAlone(ctx, first)
	}
	// Every state gets its markers before any is varied, which costs more.
	for marked, varied := 0, 0; varied < min(len(s.queue), maxStates); {
		if marked < min(len(s.queue), maxStates) {
			s.refund(s.queue[marked])
			s.markFields(ctx, s.queue[marked], marked == 0)
			marked++
			continue
		}
		if s.deep() || varied == 0 && s.mayHideBug() {
			s.vary(ctx, s.queue[varied])
		}
		varied++
	}
	if turnedAway(first.reply) {
		s.noteClosed(first)
	}
	for _, h := range s.near {
		if !s.isAlive() {
			h.closed = fmt.Sprintf("%s may lead there, but ended the application or did not answer within %s", s.way, s.requestTimeout())
		}
	}
	s.keepForStored()
	return true
}

// isNowhere reports whether the way does no more than a path that surely is not there. A 404 alone may be for a wrong value.
func (s *study) isNowhere(first state) bool {
	if first.status == http.StatusMethodNotAllowed || first.status == http.StatusNotImplemented {
		return true
	}
	nowhere := s.nowhere[s.way.hasBody()]
	// Its fields may be those of another service's description.
	if !s.read && !strings.Contains(s.way.path, "{") && s.firstTrail == nowhere.trail && first.text() == nowhere.text {
		return first.status == http.StatusNotFound
	}
	return first.status == http.StatusNotFound && s.firstTrail == nowhere.trail &&
		!slices.ContainsFunc(s.way.fields, func(f field) bool {
			return f.in != inCookie && !slices.Contains(nowhere.fields, f) && (f.in != inPath || len(s.near) > 0 || s.firstTrail != "[]")
		})
}

// isLikeGet picks a handler that takes any method, and reads no body.
func (s *study) isLikeGet() bool {
	get := s.atlas.byName["GET "+s.way.path]
	inBody := func(f field) bool { return f.in == inBody || f.in == asBody || f.in == inFile }
	return get != nil && s.firstTrail == s.crawled[get.path] && !s.wrote && !slices.ContainsFunc(s.way.fields, inBody) &&
		!s.features["json read json"] && (s.read || !s.seeking()) &&
		!slices.ContainsFunc(s.way.fields, func(f field) bool { return !slices.Contains(get.fields, f) })
}

// actsLate reports whether a line has run during the study, and never during a marker's request. It then ran after
// its own request's reply.
func (s *study) actsLate() bool {
	if s.way.wait > 0 || len(s.way.fields) == len(s.way.hunches) || len(s.unrun) == 0 || s.err != nil {
		return false
	}
	time.Sleep(lateWait / 10)
	s.notice(s.readLog(), s.who, -1, nil)
	return slices.ContainsFunc(s.unrun, func(h *hunt) bool { return h.ran && !h.isGuide() && h.leads == nil && h.rumours == nil })
}

// grow sends a call, and again with each field that the handler then turns out to read. It queues the steps that did
// something new, and a seed's last step in any case.
func (s *study) grow(ctx context.Context, c call, isSeed bool) state {
	const maxRounds = 8
	steps := []state{s.send1(ctx, c)}
	for range maxRounds {
		next := s.filled(c, func(field) bool { return true })
		if len(next.values) == len(c.values) || s.stuck > 0 {
			break
		}
		last := steps[len(steps)-1]
		step := s.withoutSpoilers(ctx, last, s.send1(ctx, next))
		c, steps = step.call, append(steps, step)
		s.askInside(ctx, c, last.call)
	}
	for i, step := range slices.Backward(steps) {
		if s.isNew(step) || isSeed && i == len(steps)-1 {
			s.queue = append(s.queue, step)
		}
	}
	return steps[len(steps)-1]
}

// withoutSpoilers leaves out of a step the new fields of its query that bring a refusal, and nothing else.
func (s *study) withoutSpoilers(ctx context.Context, last, step state) state {
	lackedAField := slices.Contains([]int{0, http.StatusBadRequest, http.StatusUnprocessableEntity, http.StatusInternalServerError}, last.status)
	saidWhich := slices.ContainsFunc(step.sent(), func(f field) bool { return last.blames(f) > 0 })
	for _, f := range step.sent() {
		wasLacked := lackedAField && (!saidWhich || last.blames(f) > 0)
		worse := step.status >= http.StatusBadRequest && (step.status != last.status || len(step.features) < len(last.features))
		if wasLacked || !worse || f.in != inQuery || last.values[f] != nil || len(s.way.choices[f]) > 0 {
			continue
		}
		trimmed := step.call
		trimmed.values = maps.Clone(step.values)
		delete(trimmed.values, f)
		without := s.send1(ctx, trimmed)
		lost := slices.ContainsFunc(sortedKeys(step.features), func(feature string) bool { return !without.features[feature] })
		if !lost && (without.status != step.status || len(without.features) > len(step.features)) {
			step, s.atlas.spoilers[f], s.way.unsent[f] = without, true, true
		}
	}
	return step
}

// isAmbient picks a field that the way's code does not name, and that is a spoiler or a header which is read for any path.
func (s *study) isAmbient(f field) bool {
	return (s.atlas.spoilers[f] || f.in == inHeader && slices.Contains(s.nowhere[false].fields, f)) &&
		!slices.ContainsFunc(s.code.names(s.functions), func(name string) bool { return strings.EqualFold(name, f.name) })
}

// askInside offers an object in each new field of JSON whose type is not known, to see if the handler reads on into it.
func (s *study) askInside(ctx context.Context, c, before call) {
	for _, f := range c.sent() {
		if _, old := before.values[f]; !old && f.in == inBody && c.body == asJSON && s.read && len(s.way.choices[f]) == 0 && s.mayGoOn() && s.broke == 0 {
			s.send1(ctx, c.with(f, map[string]any{}))
			if s.deep() {
				s.send1(ctx, c.with(f, []any{map[string]any{}}))
			}
		}
	}
}
