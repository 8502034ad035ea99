package search

import (
	"context"
	"slices"

	"proofgate/internal/request"
)

// The account that the search makes where the policy has no login.
const accountName, accountEmail = "proofgate", "proofgate@example.com"

// register tries to become a user as anyone could: by the registration form, and then the login's.
func (s *survey) register(ctx context.Context) {
	signUp, found := s.passwordForm(nil, "regist", "signup", "sign-up", "sign_up", "join", "create", "users", "accounts")
	if !found {
		return
	}
	signIn, found := s.passwordForm(signUp.way, "login", "log-in", "signin", "sign-in", "sign_in", "session", "token", "auth")
	for _, name := range []string{accountName, accountEmail} {
		calls := []call{asAccount(signUp, accountName)}
		if found {
			calls = append(calls, asAccount(signIn, name))
		}
		s.account = &request.Login{Requests: requests(calls...)}
		if seen := s.try(ctx, stranger, calls...); seen.accepted() {
			if path := tokenPath(seen.reply.JSON()); path != "" {
				s.account.Requests[len(s.account.Requests)-1].Save = map[string]request.Source{"token": {JSON: path}}
				s.account.Headers = map[string]string{"Authorization": scheme(path) + request.Saved("token")}
			}
			if s.login(ctx) == nil && len(s.loggedIn.Cookies())+len(s.account.Headers) > 0 {
				return
			}
		}
	}
	s.account, s.loggedIn = nil, nil
}

// passwordForm finds the way that takes a password, and whose path has the earliest of some words.
func (s *survey) passwordForm(other *way, words ...string) (call, bool) {
	for _, word := range words {
		for _, w := range s.atlas.ways {
			if w.method != "POST" || w == other || !mentions(w.path, word) || other == nil && mentions(w.path, "login", "signin", "passw") {
				continue
			}
			if states := s.visited[w]; len(states) > 0 && slices.ContainsFunc(states[0].sent(), func(f field) bool { return isPassword(f.word()) }) {
				return states[0].call, true
			}
		}
	}
	return call{}, false
}

func asAccount(c call, name string) call {
	for _, f := range c.sent() {
		switch word := f.word(); {
		case f.in != inBody:
		case isPassword(word):
			c = c.with(f, ordinaryPassword)
		case mentions(word, "mail"):
			c = c.with(f, accountEmail)
		case mentions(word, "user", "login", "name"):
			c = c.with(f, name)
		}
	}
	return c
}

// tokenPath is the dotted path of an access token in a JSON reply, or "".
func tokenPath(value any) string {
	members := object(value)
	for _, key := range sortedKeys(members) {
		if text, _ := members[key].(string); len(text) >= 16 && mentions(key, "token", "jwt", "access", "key") && !mentions(key, "refresh") {
			return key
		}
		if inner := tokenPath(members[key]); inner != "" {
			return key + "." + inner
		}
	}
	return ""
}

// scheme knows the names under which Django REST framework's add-ons give their tokens.
func scheme(path string) string {
	if path == "key" || path == "auth_token" {
		return "Token "
	}
	return "Bearer "
}
