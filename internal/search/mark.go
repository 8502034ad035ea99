package search

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"proofgate/internal/witness"
)

// markFields sends a marker through each field of a state: bare, and then in each dress while a place stays open.
func (s *study) markFields(ctx context.Context, st state, isFirst bool) {
	var unseen []field
	// A state that got into a place's function is what the tries were spent on, so it gets its markers in any case.
	for i := 0; i < len(s.way.fields) && (s.mayGoOn() || s.isAlive() && len(st.ran) > 0); i++ {
		f := s.way.fields[i]
		_, decided := st.values[f]
		if leftOut := decided && st.values[f] == nil; leftOut || !isFirst && s.isDull(f) || !st.carries(f) || slices.ContainsFunc(s.way.fields, f.holds) {
			continue
		}
		marked, inSink := s.markField(ctx, st, f, dress{})
		if st.status < http.StatusBadRequest && marked.status != st.status {
			s.way.picky = append(s.way.picky, f)
		}
		if inSink || marked.status != st.status || s.arrivedBy(f) {
			s.telling = append(s.telling, f)
		}
		if !inSink && !s.isDull(f) && !s.isArgument(f) && (s.deep() || marked.status != st.status && s.mayHideBug()) {
			unseen = append(unseen, f)
		}
	}
	if !s.mayGoOn() || !isFirst && !slices.ContainsFunc(st.ran, (*hunt).open) {
		return
	}
	// A late effect shows in the next read of the log, as a rumour.
	if s.deep() && isFirst && unseen != nil {
		time.Sleep(20 * time.Millisecond)
	}
	keys := s.code.names(s.functions)
	for _, f := range unseen {
		for _, d := range dresses(f, s.ordinary(st, f), keys[:min(len(keys), 8)]) {
			if !s.mayGoOn() || !s.deep() && !s.mayHideBug() {
				return
			}
			if _, inSink := s.markField(ctx, st, f, d); inSink && !d.inJSON {
				break
			}
		}
		if f.in == inBody && st.body == asJSON && s.deep() && !strings.HasSuffix(f.name, listItem) {
			s.markField(ctx, st, field{f.in, f.name + nesting + listItem}, dress{})
		}
	}
}

// isDull picks an ambient field, or a hunch that has made no difference.
func (s *study) isDull(f field) bool {
	return s.isAmbient(f) || slices.Contains(s.way.hunches, f) && !slices.Contains(s.telling, f)
}

func (s *study) arrivedBy(f field) bool {
	return slices.ContainsFunc(s.near, func(h *hunt) bool {
		return slices.ContainsFunc(h.leads, func(l lead) bool { return l.carrier.way == s.way && l.field == f && l.strength > lineRan })
	})
}

// isArgument reports whether a field's marker came whole to the call of each open place, as an argument of a program
// or a query. No dress would take it further.
func (s *study) isArgument(f field) bool {
	return s.deep() && !slices.ContainsFunc(s.near, func(h *hunt) bool {
		return h.open() && !slices.ContainsFunc(h.leads, func(l lead) bool {
			return l.carrier.way == s.way && l.field == f && h.takes(l.sink.Kind) && slices.Contains(l.sink.Args, l.word())
		})
	})
}

// ordinary is the field's value in the state or, for a cookie, the one that the application set.
func (s *study) ordinary(st state, f field) string {
	if st.values[f] == nil && f.in == inCookie {
		if s.who == user && s.loggedIn != nil {
			return s.loggedIn.Cookies()[f.name]
		}
		return s.atlas.cookies[f.name]
	}
	return textOf(st.values[f])
}

// markField reports whether the marker reached a call that interprets it.
func (s *study) markField(ctx context.Context, st state, f field, d dress) (marked state, inSink bool) {
	l := lead{who: s.who, carrier: st.call, field: f, dress: d, wait: s.way.wait}
	m, seen := s.mark(ctx, l)
	marked = s.learn(l.sending(d.carrying(m))[0], seen)
	// A field that is there, or is well formed, may open a branch.
	if f.in == inCookie || f.in == inHeader || d != (dress{}) {
		if s.isNew(marked) {
			s.grow(ctx, l.sending(d.wrap("1"))[0], true)
		}
	}
	return marked, slices.ContainsFunc(seen.Sinks, func(sink witness.Sink) bool {
		return sink.ByRepository() && sink.Kind != witness.Regexp && strings.Contains(sink.Text, m.word())
	})
}

// tryAlone sends each field without the others, for a handler that takes the first that is there.
func (s *study) tryAlone(ctx context.Context, st state) {
	fields := slices.DeleteFunc(st.sent(), func(f field) bool { return f.in != inQuery && f.in != inBody })
	if len(fields) < 2 || !s.seeking() && (st.status >= http.StatusBadRequest || s.way.hasBody()) {
		return
	}
	for _, f := range fields {
		if states := len(s.queue); s.mayGoOn() {
			if s.grow(ctx, st.without(inQuery).without(inBody).with(f, st.values[f]), false); len(s.queue) > states {
				s.telling = append(s.telling, f)
			}
		}
	}
}

// vary gives one field at a time its other values, in turns, so that a field with many leaves tries for the rest.
func (s *study) vary(ctx context.Context, st state) {
	const maxLiterals = 24
	if !s.mayGoOn() {
		return
	}
	literals, others := s.code.literals(s.functions)
	if s.seeking() {
		literals = append(literals, others...)
	}
	literals = slices.DeleteFunc(distinct(literals), func(text string) bool {
		return strings.HasPrefix(text, "/") || slices.Contains([]string{"GET", "POST"}, text) ||
			slices.ContainsFunc(s.way.fields, func(f field) bool { return f.word() == text && !slices.Contains(s.way.hunches, f) })
	})
	if literals = literals[:min(len(literals), maxLiterals)]; s.seeking() {
		literals = append(literals, s.code.fileNames(s.functions)...)
	}
	values, longest := map[field][]any{}, 0
	for _, f := range s.way.fields {
		// Of hunches, one that the code only compares shows nothing until it has the right value.
		if s.isDull(f) && st.values[f] != nil {
			for _, text := range literals[:min(len(literals), 4)] {
				values[f] = append(values[f], text)
			}
			longest = max(longest, len(values[f]))
		} else if !s.isDull(f) && st.carries(f) && !slices.ContainsFunc(s.way.fields, f.holds) && (st.values[f] != nil || s.way.unsent[f] || len(st.sent()) == 0) {
			values[f] = s.alternatives(st, f, literals)
			longest = max(longest, len(values[f]))
		}
	}
	for turn := range longest {
		for _, f := range s.way.fields {
			if turn >= len(values[f]) {
				continue
			}
			if !s.mayGoOn() || !s.deep() && !s.mayHideBug() {
				return
			}
			s.grow(ctx, st.with(f, values[f][turn]), false)
		}
	}
}

// alternatives has nil for leaving the field out.
func (s *study) alternatives(st state, f field, literals []string) (values []any) {
	values = s.choices(s.way, f)
	if !s.seeking() {
		values = values[:min(len(values), max(1, len(s.way.choices[f])))]
	} else if f.in != inPath {
		values = append(values, nil)
	}
	for _, r := range s.app.Login {
		if given := r.Form[f.name]; len(given) > 0 {
			values = append(values, given[0])
		} else if given := object(r.JSON)[f.name]; given != nil {
			values = append(values, given)
		}
	}
	for _, text := range literals {
		if isEnding := strings.HasPrefix(text, "."); f.in == inFilename && !isEnding {
			text = "a." + text
		} else if isEnding {
			text = "a" + text
		}
		values = append(values, text)
	}
	if s.seeking() || st.status >= http.StatusBadRequest && !s.hasAccepted() {
		if values = append(values, "true", "abcdefgh"); f.in == inBody && st.body == asJSON {
			values = append(values, 1, true, []any{"1"})
		}
		values = append(values, map[part][]any{inFile: {plainImage, "{}", "a,b\n1,2\n"}, inFilename: {"a.png"}}[f.in]...)
		if st.status == http.StatusNotFound || f.in == inPath {
			values = append(values, s.pool.texts...)
		}
	}
	tried := map[string]bool{typed(st.values[f]): true}
	return slices.DeleteFunc(values, func(value any) bool {
		again := tried[typed(value)]
		tried[typed(value)] = true
		return again
	})
}

func (s *study) hasAccepted() bool {
	return slices.ContainsFunc(s.queue, func(st state) bool { return st.status > 0 && st.status < http.StatusBadRequest })
}

func typed(value any) string { return textOf([]any{value}) }
