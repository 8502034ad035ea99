package search

import (
	"fmt"
	"net/http"
	"slices"

	"proofgate/internal/request"
)

func turnedAway(reply *request.Reply) bool {
	return reply != nil && (reply.First().Status == http.StatusUnauthorized || reply.First().Status == http.StatusForbidden ||
		reply.Earlier != nil && slices.ContainsFunc(reply.Page.Forms, request.Form.AsksPassword))
}

func (w *way) isLogin() bool {
	return mentions(w.path, "login", "log-in", "signin", "sign-in", "token")
}

// isClosed reports whether the visitor was turned away before any field of the request could matter.
func (s *study) isClosed(first state) bool {
	switch {
	case !turnedAway(first.reply):
		return false
	case len(first.ran) > 0:
		return !s.read && s.listed && !slices.ContainsFunc(s.way.fields, func(f field) bool {
			return f.in == inPath || f.in == inCookie || f.in == inHeader
		})
	}
	// What is read on the way to the login's page is middleware's doing.
	sentToLogin := first.reply.Earlier != nil && !first.hasSink() && !slices.ContainsFunc(s.way.fields, func(f field) bool {
		return isPassword(f.word())
	})
	return !s.read || sentToLogin
}

func (s *study) noteClosed(first state) {
	if s.way.isLogin() {
		return
	}
	if s.who == stranger && !isRisky(s.way) {
		s.closed = append(s.closed, first.call)
		slices.SortStableFunc(s.closed, func(a, b call) int { return oneIf(a.way.hasBody()) - oneIf(b.way.hasBody()) })
	}
	for _, h := range s.near {
		h.closed = fmt.Sprintf("%s may lead there, but needs a login: give one under app.login in the policy", s.way)
		if s.who == user {
			h.closed = fmt.Sprintf("%s may lead there, but answered the user with %d: give app.login an account that may use it",
				s.way, first.status)
		}
	}
}
