package search

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"

	"proofgate/internal/attempt"
	"proofgate/internal/oracle"
	"proofgate/internal/payload"
	"proofgate/internal/search/probe"
	"proofgate/internal/session"
	"proofgate/internal/witness"
)

// isEscaped reports whether a page has an attack's tag only with entities. That saves showing it to a browser.
func isEscaped(page []byte, attack payload.Attack, nonce string) bool {
	start, _, _ := strings.Cut(attack.Text, "{{NONCE}}")
	tag := strings.LastIndex(start, "<")
	return tag >= 0 && bytes.Contains(page, []byte(nonce)) && bytes.Count(page, []byte(nonce)) ==
		bytes.Count(page, []byte("&lt;"+strings.ReplaceAll(start[tag+1:], ">", "&gt;")+nonce))
}

// rendersPage reports whether the nth place made or sent the whole page on which the script ran, as far as the witness
// keeps a text.
func rendersPage(trace attempt.Trace, n int) bool {
	const keptBytes = 4096
	texts := slices.Clone(trace.Visits[n].Made)
	for _, sink := range trace.Sinks {
		if sink.Kind == witness.Respond && slices.Contains(sink.Running, n) {
			texts = append(texts, sink.Text)
		}
	}
	return slices.Contains(texts, trace.Page) || slices.Contains(trace.Visits[n].Made, trace.Page[:min(len(trace.Page), keptBytes)])
}

// ranOwnMarkup reports whether the script that ran came through the target's statement, since a page may hold one
// input many times. The attack is sent dormant, to a copy of the application in which only that statement wakes it.
func (s *siege) ranOwnMarkup(ctx context.Context, h hit, trace attempt.Trace) bool {
	at := s.hunt.Place
	if !at.HasStatement() || rendersPage(trace, s.hunt.index) {
		return true
	}
	if probe.Dormant(h.attack.Text) == h.attack.Text {
		return false // It would work whichever statement wrote it.
	}
	if s.waking == nil {
		s.waking = &lab{app: s.app, deadline: s.deadline, tried: s.tried, account: s.account}
		s.waking.pins = probe.Waking(s.app.Revision.FS(), s.code.sources.File(at.File), at.Statement)
		s.waking.err = s.waking.start(ctx)
	}
	h.attack.Text = probe.Dormant(h.attack.Text)
	made, _ := s.waking.attack(ctx, h)
	// A copy that does not build or start shows nothing. Any other error ends the search.
	if _, ofTheCopy := errors.AsType[*session.Failure](s.waking.err); !ofTheCopy && s.err == nil {
		s.err = s.waking.err
	}
	return made.Answer == oracle.Fired
}
