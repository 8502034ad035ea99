package search

import (
	"context"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

func (st state) isInvalid() bool {
	return st.status == http.StatusBadRequest || st.status == http.StatusUnprocessableEntity
}

// blames counts the times that a refusal names a field, in any spelling of its words.
func (st state) blames(f field) (count int) {
	if !st.isInvalid() {
		return 0
	}
	for _, word := range wordPattern().FindAllString(st.text(), 1000) {
		count += oneIf(poolKey(word) == poolKey(f.word()))
	}
	return count
}

var wordPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\w[\w-]*`) })

// repair gives other values to each field that a validator's refusal names, until it names it no more.
func (s *study) repair(ctx context.Context, st state) (_ state, changed bool) {
	const maxTries = 80
	var done []field
	for tries := 0; s.isAlive() && tries < maxTries; {
		// A field that passes may let the handler read the next.
		if next := s.filled(st.call, func(field) bool { return true }); st.isInvalid() && len(next.values) > len(st.values) {
			st = s.send1(ctx, next)
		}
		sent := st.sent()
		i := slices.IndexFunc(sent, func(f field) bool {
			return (f.in == inBody || f.in == inQuery) && !slices.Contains(done, f) && st.blames(f) > 0
		})
		if i < 0 {
			break
		}
		f, values := sent[i], slices.Concat(valuesIn(st), usualValues())
		done = append(done, f)
		for tried := []string{}; len(values) > 0 && s.isAlive() && tries < maxTries; {
			value := values[0]
			if values = values[1:]; slices.Contains(tried, typed(value)) {
				continue
			}
			tried, tries = append(tried, typed(value)), tries+1
			next := s.send1(ctx, lead{carrier: st.call, field: f}.with(value))
			if next.status > 0 && next.status < http.StatusInternalServerError && next.blames(f) < st.blames(f) {
				st, changed = next, true
				break
			}
			// With the right type, it may say which range it wants.
			values = append(valuesIn(next), values...)
		}
	}
	return st, changed
}

// usualValues has one of each kind that validators ask for, and ends by leaving the field out.
func usualValues() []any {
	return []any{
		1, true, "abcdefgh", ordinaryEmail, ordinaryURL, typicalOf("date"), "2024-01-02T03:04:05Z", ordinaryUUID,
		"+12025550123", typicalOf("ipv4"), []any{"1"}, map[string]any{}, nil,
	}
}

// valuesIn takes the bounds and the choices from a refusal. A bound may be a number's, or a length's.
func valuesIn(refused state) (values []any) {
	const maxFound, maxLength = 3, 300
	if !refused.isInvalid() {
		return nil
	}
	text := string(refused.reply.Body)
	choices := regexp.MustCompile(`(?i)(?:one of|choices|expected|allowed|should be|must be)[:\s]*(?:are)?[\s\[(\\"'|:]+([\w-]+)\\?["',|\]]`)
	for _, found := range choices.FindAllStringSubmatch(text, maxFound) {
		values = append(values, found[1])
	}
	for _, found := range regexp.MustCompile(`[ =>](\d{1,9})\b`).FindAllStringSubmatch(text, maxFound) {
		bound, _ := strconv.Atoi(found[1])
		if values = append(values, bound, bound+1); bound > 1 && bound < maxLength {
			values = append(values, strings.Repeat("a", bound))
		}
	}
	return values
}

// findUnique repeats an accepted call. If that goes otherwise, its names were taken, and must differ each time.
func (s *study) findUnique(ctx context.Context, first state) {
	if s.way.method != "POST" || s.way.unique != nil || first.status == 0 || first.status >= http.StatusBadRequest {
		return
	}
	names := map[field]string{}
	for f, value := range first.values {
		text, isText := value.(string)
		if isText && f.in == inBody && !s.renames(s.way, f) &&
			mentions(f.word(), "name", "title", "slug", "mail", "login", "label", "code", "key") {
			names[f] = text
		}
	}
	repeats := func() bool {
		again := s.send1(ctx, first.call)
		return again.status == first.status && len(again.features) >= len(first.features)
	}
	if len(names) == 0 || repeats() {
		return
	}
	if s.way.unique, s.uses[s.way] = names, 1; !repeats() {
		clear(names)
	}
}

// renamed gives the fields that must be unique a new start. The first use keeps them, as a reproducer's does.
func (b *bench) renamed(calls []call) []call {
	calls = slices.Clone(calls)
	for i, c := range calls {
		prefix := ""
		for n := b.uses[c.way]; n > 0; n /= 26 {
			prefix += string(rune('a' + n%26))
		}
		for f, taken := range c.way.unique {
			if text, _ := c.values[f].(string); text == taken {
				calls[i] = calls[i].with(f, prefix+text)
			}
		}
		if len(c.way.unique) > 0 {
			b.uses[c.way]++
		}
	}
	return calls
}
