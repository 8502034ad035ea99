package search

import (
	"context"
	"slices"
	"strings"
	"time"

	"proofgate/internal/request"
)

// lateWait lets a task that runs after the reply get as far as its effect.
const lateWait = 300 * time.Millisecond

// keepForStored notes the state that may store an input, and those that may use one.
func (s *study) keepForStored() {
	accepted := slices.DeleteFunc(slices.Clone(s.queue), func(st state) bool { return st.status == 0 || st.status >= 400 || turnedAway(st.reply) })
	if len(accepted) > 0 && !isRisky(s.way) && (s.way.hasBody() || s.wrote || accepted[0].reply.First().Header["Set-Cookie"] != nil) {
		for _, st := range slices.CompactFunc(slices.Clone(accepted), func(a, b state) bool { return a.body == b.body }) {
			for _, f := range st.sent() {
				if s.renames(s.way, f) {
					st.call = st.with(f, s.ownValues(s.way, f)[0])
				}
			}
			st.reply = nil
			s.writers = append(s.writers, st)
		}
	}
	states := slices.Concat(accepted, s.queue)
	// One with a spoilt session runs the login's code too, and so would seem to get furthest.
	if len(accepted) > 0 {
		states = slices.DeleteFunc(states, func(st state) bool { return turnedAway(st.reply) })
	}
	if len(states) == 0 || isRisky(s.way) || !s.deep() && (s.way.hasBody() || !s.mayHideBug() || !states[0].hasSink()) {
		return
	}
	reader := slices.MaxFunc(states, func(a, b state) int { return len(a.features) - len(b.features) })
	reader.reply, reader.ran = nil, s.near
	s.readers = append(slices.DeleteFunc(s.readers, func(known state) bool { return known.way == s.way }), reader)
}

func (st state) hasSink() bool {
	return slices.ContainsFunc(sortedKeys(st.features), func(feature string) bool { return strings.HasPrefix(feature, "sink ") })
}

// followStored sends markers to what stores, and then asks what may use them. With many writers, several share
// one round of the readers, so that the cost grows no faster than the application.
func (s *survey) followStored(ctx context.Context) {
	const maxRounds, maxReaders = 12, 60
	who := stranger
	if s.account != nil {
		who = user
	}
	open := func(st state) bool { return slices.ContainsFunc(st.ran, (*hunt).open) }
	readers := slices.Concat(
		slices.DeleteFunc(slices.Clone(s.readers), func(st state) bool { return !open(st) }), slices.DeleteFunc(slices.Clone(s.readers), open))
	if readers = readers[:min(len(readers), maxReaders)]; len(readers) == 0 {
		return
	}
	// One with a body may overwrite what was stored.
	slices.SortStableFunc(readers, func(a, b state) int { return oneIf(a.way.hasBody()) - oneIf(b.way.hasBody()) })
	for round := range slices.Chunk(s.writers, len(s.writers)/maxRounds+1) {
		// One visitor does it all, since a session may be the store.
		var client *request.Client
		var at *bench
		try := func(c call) observation {
			if !s.ready(ctx) || at != s.bench {
				client = s.visit(ctx, who)
				at = s.bench
			}
			return s.tryAs(ctx, client, who, -1, c)
		}
		for _, writer := range round {
			marked := writer.call
			for _, f := range writer.sent() {
				_, isText := writer.values[f].(string)
				if isText && f.in != inPath && len(writer.way.choices[f]) < 2 && !slices.Contains(writer.way.picky, f) && !s.renames(writer.way, f) {
					marked = marked.with(f, s.newMarker(lead{who: writer.who, carrier: writer.call, field: f}).word())
				}
			}
			seen := try(marked)
			for _, reader := range readers {
				if _, id := createdID(seen, reader.way); id != "" && strings.HasPrefix(reader.way.path, strings.TrimSuffix(writer.way.path, "/")+"/{") {
					try(reader.withID(id))
				}
			}
		}
		for _, reader := range readers {
			try(reader.call)
		}
		s.mend(ctx)
	}
}

// createdID finds in a JSON reply the id that a way's path takes, and the dotted path to it.
func createdID(seen observation, user *way) (path, id string) {
	i := slices.IndexFunc(user.fields, func(f field) bool { return f.in == inPath })
	if !seen.accepted() || i < 0 {
		return "", ""
	}
	members := object(seen.reply.JSON())
	for _, outer := range append([]string{""}, sortedKeys(members)...) {
		inner := object(members[outer])
		if outer == "" {
			inner = members
		}
		for _, key := range []string{user.fields[i].name, "id", "_id", "pk", "uuid", "slug"} {
			if inner[key] != nil {
				return strings.TrimPrefix(outer+"."+key, "."), textOf(inner[key])
			}
		}
	}
	return "", ""
}

// withID sets the first field of the path.
func (c call) withID(id string) call {
	if i := slices.IndexFunc(c.way.fields, func(f field) bool { return f.in == inPath }); i >= 0 {
		return c.with(c.way.fields[i], id)
	}
	return c
}

// confirmRumours finds out how each late marker got there: by a task that ran after its reply, or by being stored.
func (s *survey) confirmRumours(ctx context.Context) {
	for _, h := range slices.Clone(s.hunts) {
		for _, rumour := range slices.Clone(h.rumours) {
			if !h.open() || h.isGuide() {
				break
			}
			alone := rumour
			if alone.after, alone.wait = nil, lateWait; s.arrives(ctx, h, alone) || rumour.after == nil {
				continue
			}
			_, seen := s.mark(ctx, lead{who: rumour.who, carrier: rumour.carrier, field: rumour.field, dress: rumour.dress})
			forms := []lead{rumour}
			if path, _ := createdID(seen, rumour.after[0].way); path != "" {
				byID := rumour
				byID.carrier.saves, byID.after = path, []call{rumour.after[0].withID(savedSlot)}
				forms = []lead{byID, rumour}
			}
			for _, l := range forms {
				asStranger := l
				if asStranger.who = stranger; s.arrives(ctx, h, asStranger) || l.who == user && s.arrives(ctx, h, l) {
					break
				}
			}
		}
	}
}

// arrives sends a new marker down a lead, and reports whether it came at least as near as before.
func (s *survey) arrives(ctx context.Context, h *hunt, l lead) bool {
	wanted := l.strength
	l.arrival = arrival{}
	m, seen := s.mark(ctx, l)
	return wanted == lineRan && h.visit(seen.Log).StatementRan ||
		slices.ContainsFunc(h.arrivals(seen.Log, m), func(a arrival) bool { return a.marker == m && a.strength >= wanted })
}
