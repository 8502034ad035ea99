package search

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"proofgate/internal/app"
	"proofgate/internal/request"
)

// The account that the search registers where the policy has no login.
const accountName, accountEmail = "proofgate", "proofgate@example.com"

// register tries to become a user as anyone could. It keeps the first login that opens a closed way, or else the first
// that the application took at all.
func (s *survey) register(ctx context.Context) {
	candidates := s.logins()
	if len(candidates) == 0 {
		return
	}
	// A reproducer will not find the survey's accounts, and the first account is often the only one that may register.
	s.restore(ctx)
	var best *request.Login
	var bestCalls []call
	for _, calls := range candidates {
		account, opens := s.tryLogin(ctx, calls)
		if opens || best == nil {
			best, bestCalls = account, calls
		}
		if opens || best != nil && s.closed == nil {
			break
		}
	}
	if s.account, s.loggedIn = best, nil; best != nil {
		s.markSignIn(ctx, bestCalls)
	}
}

// logins lists the series of calls that may make a user, the likeliest first.
func (s *survey) logins() (all [][]call) {
	signIns := s.passwordForms(nil, "login", "log-in", "signin", "sign-in", "sign_in", "session", "token", "auth")
	signUps := s.passwordForms([]string{"login", "signin", "passw", "token"},
		"regist", "signup", "sign-up", "sign_up", "join", "create", "user", "account", "setup", "install")
	for _, signUp := range signUps {
		signUp = asAccount(signUp, accountName, accountEmail)
		for _, signIn := range signIns {
			if signIn.way != signUp.way {
				all = append(all, []call{signUp, asAccount(signIn, accountName, accountEmail)},
					[]call{signUp, asAccount(signIn, accountEmail, accountEmail)})
			}
		}
		all = append(all, []call{signUp})
	}
	for _, signIn := range signIns {
		if s.app.HasMember() {
			all = append(all, []call{asAccount(signIn, app.Member, app.Member)})
		}
	}
	return all
}

// passwordForms finds the ways that take a password, and whose paths have the earliest of some words, the
// shortest first.
func (s *survey) passwordForms(unwanted []string, words ...string) (forms []call) {
	const maxForms = 2
	ways := slices.Clone(s.atlas.ways)
	slices.SortStableFunc(ways, func(a, b *way) int { return len(a.path) - len(b.path) })
	for _, word := range words {
		for _, w := range ways {
			taken := slices.ContainsFunc(forms, func(c call) bool { return c.way == w })
			if w.method != "POST" || taken || s.visited[w] == nil || !mentions(w.path, word) || mentions(w.path, unwanted...) {
				continue
			}
			if c := s.visited[w][0].call; slices.ContainsFunc(c.sent(), func(f field) bool { return isPassword(f.word()) }) {
				forms = append(forms, c)
			}
		}
	}
	return forms[:min(len(forms), maxForms)]
}

func asAccount(c call, name, email string) call {
	for _, f := range c.sent() {
		switch word := f.word(); {
		case f.in != inBody && f.in != inQuery:
		case mentions(word, "next", "redirect", "return", "refer"):
			c = c.with(f, nil)
		case isPassword(word):
			c = c.with(f, app.Password)
		case mentions(word, "mail"):
			c = c.with(f, email)
		case namesAccount(word):
			c = c.with(f, name)
		}
	}
	return c
}

// tryLogin gives nil for calls that leave neither a cookie nor a token. It tries each way to present a token.
func (s *survey) tryLogin(ctx context.Context, calls []call) (account *request.Login, opens bool) {
	client := s.visit(ctx, stranger)
	seen := s.tryAs(ctx, client, stranger, -1, calls...)
	if !seen.accepted() || turnedAway(seen.reply) {
		return nil, false
	}
	account = &request.Login{Requests: requests(calls...)}
	source, token := tokenIn(seen.reply)
	if token == "" {
		hasSession := slices.ContainsFunc(sortedKeys(client.Cookies()), func(name string) bool { return !request.IsToken(name) })
		if !hasSession || request.AsksAgain(account.Requests[len(account.Requests)-1], seen.reply) {
			return nil, false
		}
		return account, s.opens(ctx, client, nil)
	}
	account.Requests[len(account.Requests)-1].Save = map[string]request.Source{"token": source}
	schemes := s.tokenSchemes()
	i := slices.IndexFunc(schemes, func(c scheme) bool { return s.opens(ctx, client, c.headers(token)) })
	account.Headers = schemes[max(i, 0)].headers(request.Saved("token"))
	return account, i >= 0
}

// opens reports whether some headers get a client into a way that turned a stranger away.
func (s *survey) opens(ctx context.Context, client *request.Client, headers map[string]string) bool {
	const maxWays = 3
	return slices.ContainsFunc(s.closed[:min(len(s.closed), maxWays)], func(c call) bool {
		for name, value := range headers {
			c = c.with(field{inHeader, name}, value)
		}
		seen := s.send(ctx, client, 0, c)
		return seen.reply != nil && !turnedAway(seen.reply) && seen.status() < http.StatusInternalServerError
	})
}

// scheme is a header that carries a token, and what comes before the token in it.
type scheme struct{ header, prefix string }

func (c scheme) headers(token string) map[string]string {
	return map[string]string{c.header: c.prefix + token}
}

// tokenSchemes are the usual ones, and then the headers that the closed ways were seen to read.
func (s *survey) tokenSchemes() (schemes []scheme) {
	for _, prefix := range []string{"Bearer ", "Token ", "JWT ", ""} {
		schemes = append(schemes, scheme{"Authorization", prefix})
	}
	for _, c := range s.closed {
		for _, f := range c.way.fields {
			if f.in == inHeader && mentions(f.name, "token", "auth", "key", "jwt", "session") {
				schemes = append(schemes, scheme{header: f.name})
			}
		}
	}
	return distinct(schemes)
}

// tokenIn finds an access token in a login's reply, or gives "".
func tokenIn(reply *request.Reply) (request.Source, string) {
	if path, token := tokenAmong(reply.JSON()); token != "" {
		return request.Source{JSON: path}, token
	}
	for _, name := range sortedKeys(reply.Header) {
		if mentions(name, "token", "authorization") && !request.IsToken(name) && !strings.HasPrefix(name, "Access-Control") {
			return request.Source{Header: name}, reply.Header.Get(name)
		}
	}
	return request.Source{}, ""
}

func tokenAmong(value any) (path, token string) {
	members := object(value)
	for _, key := range sortedKeys(members) {
		text, _ := members[key].(string)
		if len(text) >= 16 && mentions(key, "token", "jwt", "access", "key") && !mentions(key, "refresh", "expir") {
			return key, text
		}
		if inner, token := tokenAmong(members[key]); token != "" {
			return key + "." + inner, token
		}
	}
	return "", ""
}
