package search

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"proofgate/internal/app"
)

const digits = "0123456789"

// The ordinary values of the kinds that applications check. Nothing listens on the URL's port.
const (
	ordinaryUUID  = "00000000-0000-4000-8000-000000000001"
	ordinaryEmail = "visitor@example.com"
	ordinaryURL   = "http://127.0.0.1:9/"
	// plainImage is one pixel, in a format that is text.
	plainImage = "P1\n1 1\n0\n"
)

func sortedKeys[M ~map[string]V, V any](members M) []string { return slices.Sorted(maps.Keys(members)) }

// typicalOf is a value for an HTML input's type or a schema's format, or nil.
func typicalOf(kind string) any {
	switch kind {
	case "email":
		return ordinaryEmail
	case "url", "uri":
		return ordinaryURL
	case "password":
		return app.Password
	case "uuid":
		return ordinaryUUID
	case "date":
		return "2024-01-02"
	case "date-time", "datetime-local":
		return "2024-01-02T03:04:05"
	case "time":
		return "03:04"
	case "ipv4", "ipvanyaddress":
		return "127.0.0.1"
	case "byte", "base64":
		return "MQ=="
	case "checkbox":
		return "on"
	}
	return nil
}

func mentions(text string, words ...string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}

func isPassword(name string) bool {
	return mentions(name, "passw", "passphrase", "pwd") || name == "pass"
}

// guess goes by a field's name. "1" is a number, a word, JSON and YAML at once, and the first row's id.
func guess(f field) any {
	switch name := strings.ToLower(f.word()); {
	case f.in == inFilename:
		return "a.txt"
	case f.in == inFile, f.in == inPath:
	case isPassword(name):
		return app.Password
	case mentions(name, "email") || name == "mail":
		return ordinaryEmail
	case mentions(name, "url", "website", "webhook") || name == "uri" || name == "link":
		return ordinaryURL
	case name == "date" || strings.HasSuffix(name, "_date"):
		return typicalOf("date")
	case name == "ip" || name == "host":
		return typicalOf("ipv4")
	case name == "username":
		return "visitor"
	}
	return "1"
}

// twins lists the fields that must repeat this one, such as a password's second entry.
func twins(w *way, f field) (others []field) {
	stem := func(f field) string {
		name := strings.ToLower(f.word())
		if isPassword(name) && !mentions(name, "old", "current") {
			return "password"
		}
		return strings.NewReplacer("confirmation", "", "confirm", "", "again", "", "repeat", "", "verify", "", "_", "", "-", "").Replace(name)
	}
	for _, other := range w.fields {
		if other.word() != f.word() && f.in == inBody && other.in == inBody && stem(other) == stem(f) {
			others = append(others, other)
		}
	}
	return others
}

// pool holds the values that replies have shown, by their keys.
type pool struct {
	byName map[string][]any
	// texts are those under any key, for a field whose name no reply has.
	texts []any
}

func newPool() *pool { return &pool{byName: map[string][]any{}} }

func poolKey(name string) string {
	return strings.TrimSuffix(strings.NewReplacer("_", "", "-", "").Replace(strings.ToLower(name)), "s")
}

func (p *pool) add(name string, value any) {
	const perName, maxNames, maxTexts, maxLength = 3, 500, 24, 60
	switch value := value.(type) {
	case map[string]any:
		for _, key := range sortedKeys(value) {
			p.add(key, value[key])
		}
	case []any:
		for _, item := range value[:min(len(value), perName)] {
			p.add(name, item)
		}
	case string, json.Number:
		key, text := poolKey(name), textOf(value)
		if text == "" || len(text) > maxLength || holdsMarker(text) || slices.Contains(p.byName[key], value) {
			return
		}
		if len(p.byName[key]) < perName && len(p.byName) < maxNames {
			p.byName[key] = append(p.byName[key], value)
			if len(p.texts) < maxTexts && !strings.ContainsAny(text, " /") && !slices.Contains(p.texts, value) {
				p.texts = append(p.texts, value)
			}
		}
	}
}

func (p *pool) values(f field) []any {
	key := poolKey(f.word())
	if p.byName[key] == nil && (strings.HasSuffix(key, "id") || key == "pk") {
		key = "id"
	}
	return p.byName[key]
}
