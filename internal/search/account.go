package search

import (
	"context"
	"slices"
	"strings"

	"proofgate/internal/search/probe"
)

// The user's own account is the one row that surely exists, on the application of a reproducer too.

func namesAccount(word string) bool {
	return !isPassword(word) && mentions(word, "user", "login", "name", "ident", "mail")
}

// identity has the account's names, by the fields in which its login sends them.
func (s *survey) identity() map[string]string {
	if s.account == nil {
		return nil
	}
	names := map[string]string{}
	for _, r := range slices.Concat(s.app.Login, s.account.Requests) {
		for word, values := range r.Form {
			if namesAccount(word) && len(values) > 0 {
				names[word] = values[0]
			}
		}
		for word, value := range object(r.JSON) {
			if text, isText := value.(string); isText && namesAccount(word) {
				names[word] = text
			}
		}
	}
	return names
}

// ownValues are the account's names that a field may take: one of a path that names a person, or of a profile's form.
func (s *survey) ownValues(w *way, f field) (values []any) {
	word := strings.ToLower(f.word())
	isPerson := f.in == inPath && !strings.HasSuffix(word, "id") &&
		mentions(word, "user", "login", "mail", "author", "owner", "member", "profile", "recipient", "handle", "nick")
	isProfile := f.in == inBody && namesAccount(word) && w.mayEditAccount()
	if !isPerson && !isProfile {
		return nil
	}
	names := s.identity()
	if own, has := names[f.word()]; has {
		return []any{own}
	}
	for _, key := range sortedKeys(names) {
		if isPerson && mentions(key, "mail") == mentions(word, "mail") {
			values = append(values, names[key])
		}
	}
	return values
}

// renames reports whether a field holds the account's name, which a marker there would change.
func (s *survey) renames(w *way, f field) bool { return f.in == inBody && s.ownValues(w, f) != nil }

// mayEditAccount leaves out the forms that take a password, such as /accounts/register.
func (w *way) mayEditAccount() bool {
	if slices.ContainsFunc(w.fields, func(f field) bool { return isPassword(f.word()) }) {
		return false
	}
	return mentions(w.path, "profile", "account", "setting", "preference") || strings.HasSuffix(w.path, "/me")
}

// markSignIn sends markers through the fields that a sign-in uses only once it has succeeded, such as where to go next.
func (s *survey) markSignIn(ctx context.Context, calls []call) {
	before, signIn := calls[:len(calls)-1], calls[len(calls)-1]
	if study := s.newStudy(stranger, signIn.way); len(before) == 0 && !s.app.HasMember() || !study.deep() && !study.mayHideBug() {
		return
	}
	s.atlas.addReads(signIn.way, probe.FactsIn(s.try(ctx, stranger, calls...).Notes).Reads)
	for _, f := range slices.Clone(signIn.way.fields) {
		if (f.in == inQuery || f.in == inBody) && !isPassword(f.word()) && !namesAccount(f.word()) && !s.atlas.tokens[f.name] {
			s.mark(ctx, lead{who: stranger, before: before, carrier: signIn, field: f})
		}
	}
}
