package search

import (
	"context"
	"net/http"
	"regexp"
	"slices"
)

// begin grows a call for each kind of body that the way may take, and returns the one that got furthest.
func (s *study) begin(ctx context.Context) (best state) {
	w := s.way
	seed := func(body encoding) state {
		if body == asMultipart && !slices.ContainsFunc(w.fields, func(f field) bool { return f.in == inFile }) {
			w.addUpload(s.uploadName())
		}
		c := s.filled(call{way: w, body: body, page: w.page}, func(f field) bool { return f.in == inPath })
		grown := s.grow(ctx, c, true)
		if c.page = s.pageFor(grown); c.page == "" {
			return grown
		}
		if again := s.send1(ctx, call{way: w, body: body, values: grown.values, page: c.page}); again.status == grown.status {
			return grown
		}
		w.page, s.queue = c.page, nil
		clear(s.features)
		return s.grow(ctx, c, true)
	}
	if !w.hasBody() {
		return seed("")
	}
	var tried []encoding
	if len(w.encodings) == 0 {
		best, tried = seed(asForm), []encoding{asForm}
		if best.status == http.StatusMethodNotAllowed || best.status == http.StatusNotFound && w.guessed && !s.read {
			return best
		}
		if !best.features["read form"] {
			// A refusal at the door does not show that the handler takes no form.
			if turnedAway(best.reply) || best.status == http.StatusNotFound {
				w.accept(asForm)
			}
			w.accept(asJSON)
		}
	}
	for i := 0; i < len(w.encodings); i++ {
		if !slices.Contains(tried, w.encodings[i]) {
			if next := seed(w.encodings[i]); best.way == nil || next.progress() > best.progress() {
				best = next
			}
		}
	}
	// A body that the handler refuses, where it takes another, is not worth a marker.
	if s.hasAccepted() || best.features["read json"] {
		s.queue = slices.DeleteFunc(s.queue, func(st state) bool {
			return st.body != best.body && st.body != asRaw && st.status >= http.StatusBadRequest && len(st.features) < len(best.features)
		})
	}
	return best
}

// progress counts what a call did. Of two that did as much, one whose body was understood got further.
func (st state) progress() int {
	return 2*len(st.features) + oneIf(st.status < http.StatusInternalServerError && st.status != http.StatusUnsupportedMediaType)
}

// pageFor is one that a visitor may have to see first, for its token or its cookie, or "".
func (s *study) pageFor(refused state) string {
	switch {
	case refused.page != "" || refused.status < http.StatusBadRequest:
	case s.way.hasBody() && s.atlas.tokenPage != "" && (refused.status == http.StatusForbidden || refused.status == http.StatusBadRequest):
		return s.atlas.tokenPage
	case slices.ContainsFunc(s.way.fields, func(f field) bool { return f.in == inCookie && s.atlas.cookies[f.name] != "" }):
		return s.atlas.cookiePage
	}
	return ""
}

// uploadName is for multer, which takes only the field that the route names.
func (s *study) uploadName() string {
	pattern := regexp.MustCompile(`\.(?:single|array|fields)\((?:\[\s*\{\s*name:\s*)?["'](\w+)`)
	for _, function := range s.functions {
		if found := pattern.FindStringSubmatch(s.code.sources.File(function.File).Text(function.Lines)); found != nil {
			return found[1]
		}
	}
	return "file"
}

// readsUnseen reports whether the handler may take fields whose names no probe has seen.
func (s *study) readsUnseen(first state) bool {
	if slices.ContainsFunc(s.way.fields, func(f field) bool { return f.in == inQuery || f.in == inBody }) {
		return s.readWhole && s.seeking()
	}
	return !s.listed || s.readWhole || first.status == http.StatusBadRequest || first.status == http.StatusUnprocessableEntity
}

// anyName is for a handler that takes whatever keys it is given.
const anyName = "a"

// guessNames is for a handler whose reads no probe sees. A refusal often names what was missing.
func (s *study) guessNames(ctx context.Context, first state) {
	const maxNames = 16
	from, names := first.call, []string{anyName}
	if first.status == http.StatusBadRequest || first.status == http.StatusUnprocessableEntity {
		for _, found := range regexp.MustCompile(`["'](\w{2,30})\\?["'](?:\s*(?:\]|:\s*\[\s*")| is)`).FindAllSubmatch(first.reply.Body, maxNames/2) {
			names = append(names, string(found[1]))
		}
	}
	// What is sent to make or change a row is much like the row.
	if first.reply != nil && s.way.hasBody() && first.status < http.StatusBadRequest {
		keys := sortedKeys(object(first.reply.JSON()))
		names = append(names, keys[:min(len(keys), maxNames/2)]...)
	}
	names = distinct(append(names, s.code.names(s.functions)...))
	for _, name := range names[:min(len(names), maxNames)] {
		f := field{inQuery, name}
		if s.way.hasBody() {
			f.in = inBody
		}
		if !slices.Contains(s.way.fields, f) {
			s.way.add(f)
			s.way.hunches = append(s.way.hunches, f)
		}
	}
	bodies := []encoding{from.body}
	if s.way.hasBody() {
		bodies = distinct(append(bodies, s.way.encodings...))
	}
	for _, from.body = range bodies {
		s.grow(ctx, from, true)
	}
}
