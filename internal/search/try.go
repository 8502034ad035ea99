package search

import (
	"context"
	"slices"
	"strings"

	"proofgate/internal/finding"
	"proofgate/internal/request"
	"proofgate/internal/witness"
)

// isRisky picks the ways that may well undo what the others need.
func isRisky(w *way) bool {
	return w.destroys || w.method == "DELETE" || mentions(w.path, "logout", "log-out", "signout", "sign-out", "sign_out", "logoff", "delete", "remove",
		"reset", "drop", "destroy", "shutdown", "passw")
}

func writes(sink witness.Sink) bool {
	return sink.Kind == witness.WriteFile && !strings.Contains(sink.Text, "__pycache__") ||
		sink.Kind == witness.SQL && mentions(sink.Text, "insert ", "update ", "delete ", "replace ", "drop ", "create ", "truncate ")
}

func destroys(sink witness.Sink) bool {
	return sink.Kind == witness.SQL && (mentions(sink.Text, "drop ", "truncate ") || mentions(sink.Text, "delete ") && !mentions(sink.Text, "where"))
}

// try makes some calls as a new visitor, and takes in what they show.
func (s *survey) try(ctx context.Context, who visitor, calls ...call) observation {
	return s.tryAnew(ctx, who, -1, calls)
}

func (s *survey) tryAnew(ctx context.Context, who visitor, sent marker, calls []call) observation {
	seen := s.tryAs(ctx, s.visit(ctx, who), who, sent, calls...)
	if s.limited {
		return s.tryAs(ctx, s.visit(ctx, who), who, sent, calls...)
	}
	return seen
}

// tryAs is given the marker that the calls carry, or -1.
func (s *survey) tryAs(ctx context.Context, client *request.Client, who visitor, sent marker, calls ...call) observation {
	if s.err == nil {
		s.notice(s.readLog(), who, -1, nil)
	}
	wait := calls[len(calls)-1].way.wait
	if sent >= 0 {
		wait = max(wait, s.origins[sent].wait)
	}
	seen := s.send(ctx, client, wait, calls...)
	if seen.reply != nil {
		if s.atlas.addReply(seen.reply); seen.accepted() {
			s.pool.add("", seen.reply.JSON())
		}
	}
	s.notice(seen.Log, who, sent, calls[len(calls)-1:])
	return seen
}

// mark sends a new marker down a lead.
func (s *survey) mark(ctx context.Context, l lead) (marker, observation) {
	m := s.newMarker(l)
	return m, s.tryAnew(ctx, l.who, m, l.sending(l.dress.carrying(m)))
}

func (s *survey) newMarker(origin lead) marker {
	s.origins = append(s.origins, origin)
	return marker(len(s.origins) - 1)
}

// notice tells the hunts what a log shows. during is the call that was under way, if one was.
func (s *survey) notice(log witness.Log, who visitor, sent marker, during []call) {
	s.hunts = append(s.hunts, s.own.hunts(log, s.hunts, s.code.sources)...)
	for _, h := range s.hunts {
		visit := h.visit(log)
		if visit.FunctionRan {
			h.functionRan, h.ran, h.lastLine = true, h.ran || visit.StatementRan, max(h.lastLine, visit.LastLine)
		}
		if sent >= 0 && visit.FunctionRan && s.origins[sent].dress == (dress{}) && !s.origins[sent].isHunch(h) {
			near := s.origins[sent]
			if visit.StatementRan {
				near.strength, h.called = lineRan, h.called || h.madeItsCall(log)
			}
			h.add(near)
		}
		for _, arrived := range h.arrivals(log, sent) {
			if int(arrived.marker) >= len(s.origins) {
				continue
			}
			found := s.origins[arrived.marker]
			if found.arrival = arrived; arrived.marker == sent {
				h.add(found)
				continue
			}
			const maxRumours = 8
			found.after, found.who = during, max(found.who, who)
			if len(h.rumours) < maxRumours && !slices.ContainsFunc(h.rumours, found.sameWay) {
				h.rumours = append(h.rumours, found)
			}
		}
	}
}

// reaching lists the hunts whose functions are among some.
func (s *survey) reaching(functions []finding.Place) (hunts []*hunt) {
	for _, h := range s.hunts {
		if slices.ContainsFunc(functions, func(f finding.Place) bool {
			return f.File == h.Place.File && (!h.Place.HasFunction() || f.Lines.Holds(h.Place.Lines.Last))
		}) {
			hunts = append(hunts, h)
		}
	}
	return hunts
}
