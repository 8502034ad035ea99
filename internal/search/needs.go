package search

import (
	"context"
	"slices"
	"strings"
)

const maxWriters = 24

// need is the calls that make the row which a way looks up.
type need struct {
	calls []call
	who   visitor
	// id is the place in the last reply of the row's id, or "".
	id string
}

func (n need) supply(l lead) lead {
	if n.calls == nil {
		return l
	}
	l.before, l.who = slices.Clone(n.calls), max(l.who, n.who)
	if n.id != "" && l.field.in != inPath {
		l.before[len(l.before)-1].saves, l.carrier = n.id, l.carrier.withID(savedSlot)
	}
	return l
}

// restock makes again the rows that a new start has taken away.
func (s *survey) restock(ctx context.Context) {
	if s.stocked == s.bench {
		return
	}
	for _, writer := range s.writers[:min(len(s.writers), maxWriters)] {
		if writer.way.method == "POST" && (writer.who == stranger || s.account != nil) {
			s.try(ctx, writer.who, writer.call)
		}
	}
	s.stocked = s.bench
}

// supplyNeeds checks the best leads on an application that has just started. Those that relied on a row which the
// survey made get the requests that make one. Look-ups by a path go first, before other leads leave rows behind.
func (s *survey) supplyNeeds(ctx context.Context, hunts []*hunt) {
	const maxWays = 4
	needs := map[*way]need{}
	for _, byPath := range []bool{true, false} {
		for _, h := range hunts {
			best, checked := h.best().strength, []*way{}
			for i, l := range slices.Clone(h.leads) {
				w := l.carrier.way
				if l.strength != best || best == stoppedShort || strings.Contains(w.path, "{") != byPath {
					continue
				}
				if needs[w].calls == nil && len(checked) < maxWays && !slices.Contains(checked, w) {
					checked, needs[w] = append(checked, w), s.findNeed(ctx, h, l)
				}
				h.leads[i] = needs[w].supply(h.leads[i])
			}
		}
	}
}

func (s *survey) findNeed(ctx context.Context, h *hunt, l lead) need {
	writers := s.writersNear(l.carrier.way)
	if len(writers) == 0 || s.arrives(ctx, h, l) {
		return need{}
	}
	defer s.restore(ctx) // The next lead may need the same row.
	for _, writer := range writers[:min(len(writers), maxWriters)] {
		n := s.withParents(writer)
		n.id, _ = createdID(s.try(ctx, max(l.who, n.who), n.calls...), l.carrier.way)
		// With parents, the path's first field is theirs.
		if len(n.calls) > 1 {
			n.id = ""
		}
		if s.arrives(ctx, h, n.supply(l)) {
			return n
		}
	}
	return need{}
}

// writersNear lists the writers of other ways, first those whose paths are most like this one's.
func (s *survey) writersNear(w *way) []state {
	writers := slices.DeleteFunc(slices.Clone(s.writers), func(writer state) bool { return writer.way == w })
	shared := func(writer state) int { return len(commonStart(writer.way.path, w.path)) }
	slices.SortStableFunc(writers, func(a, b state) int { return shared(b) - shared(a) })
	return writers
}

// withParents puts before a writer under /projects/{id}/ the one that makes a project.
func (s *survey) withParents(writer state) need {
	n := need{calls: []call{writer.call}, who: writer.who}
	if end := strings.LastIndex(writer.way.path, "/{"); end > 0 {
		if i := slices.IndexFunc(s.writers, func(parent state) bool {
			return parent.way.method == "POST" && strings.TrimSuffix(parent.way.path, "/") == writer.way.path[:end]
		}); i >= 0 {
			parents := s.withParents(s.writers[i])
			n.calls, n.who = slices.Concat(parents.calls, n.calls), max(n.who, parents.who)
		}
	}
	return n
}

func commonStart(a, b string) string {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return a[:n]
}
