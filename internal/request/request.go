// Package request holds the format of an HTTP request in policies and reproducers, and the client that sends it.
//
// The client behaves as a visitor's browser would: it keeps cookies, fetches a form before it submits it, and follows
// redirects within the application. It reaches nothing but what its Dial function gives it.
package request

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// Request is one request as it is written. Its texts, the names of fields too, may hold placeholders.
type Request struct {
	Method string `json:"method"`
	// Path is sent as written, and may hold a query.
	Path    string            `json:"path"`
	Query   Fields            `json:"query,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	Cookies map[string]string `json:"cookies,omitempty"`
	// At most one of Form, JSON, Multipart and Body is set.
	Form      Fields          `json:"form,omitempty"`
	JSON      any             `json:"json,omitempty"`
	Multipart map[string]Part `json:"multipart,omitempty"`
	Body      string          `json:"body,omitempty"`
	// Save names the parts of the reply that later requests use as {{SAVED:name}}.
	Save map[string]Source `json:"save,omitempty"`
}

// Fields are a query's or a form's. A name may have several values.
type Fields map[string][]string

// MarshalJSON writes a lone value without its list.
func (f Fields) MarshalJSON() ([]byte, error) {
	plain := make(map[string]any, len(f))
	for name, values := range f {
		if plain[name] = values; len(values) == 1 {
			plain[name] = values[0]
		}
	}
	return json.Marshal(plain)
}

// Part is a field of a multipart form. With a Filename, it is an upload.
type Part struct {
	Filename string `json:"filename,omitempty"`
	Type     string `json:"type,omitempty"`
	Content  string `json:"content"`
}

// Source says where in a reply a value is. One field is set.
type Source struct {
	// JSON is a dotted path, such as data.items.0.id.
	JSON   string `json:"json,omitempty"`
	Header string `json:"header,omitempty"`
	// Pattern is a regular expression for the body. Its first group, if it has one, is the value.
	Pattern string `json:"pattern,omitempty"`
}

// Fill replaces the placeholders of a text, and passes each one's value through encode. Nil leaves texts alone.
type Fill func(text string, encode func(value string) string) string

// String names the request in a message.
func (r Request) String() string { return r.Method + " " + r.Path }

// Navigates reports whether a link or a form could make the request, so that a browser would show its reply.
func (r Request) Navigates() bool {
	return r.Method == http.MethodGet || r.Method == http.MethodPost && r.JSON == nil && r.Body == ""
}

// Texts lists every text of some requests in which a placeholder may stand, without the {{SAVED:name}} ones.
func Texts(requests ...Request) []string {
	var texts []string
	for _, r := range requests {
		r.Map(func(text string) string {
			texts = append(texts, withoutSaved(text))
			return text
		})
	}
	return texts
}

// Map returns a deep copy in which change has rewritten each text.
func (r Request) Map(change func(text string) string) Request {
	r.Path, r.Body, r.JSON = change(r.Path), change(r.Body), mapJSON(r.JSON, change)
	values := func(values []string) []string { return mapSlice(values, change) }
	r.Query, r.Form = mapMembers(r.Query, change, values), mapMembers(r.Form, change, values)
	r.Headers, r.Cookies = mapMembers(r.Headers, change, change), mapMembers(r.Cookies, change, change)
	r.Multipart = mapMembers(r.Multipart, change, func(part Part) Part {
		return Part{Filename: change(part.Filename), Type: change(part.Type), Content: change(part.Content)}
	})
	return r
}

func mapJSON(value any, change func(string) string) any {
	inner := func(value any) any { return mapJSON(value, change) }
	switch value := value.(type) {
	case string:
		return change(value)
	case []any:
		return mapSlice(value, inner)
	case map[string]any:
		return mapMembers(value, change, inner)
	}
	return value
}

func mapSlice[V any](items []V, change func(V) V) []V {
	changed := make([]V, len(items))
	for i, item := range items {
		changed[i] = change(item)
	}
	return changed
}

func mapMembers[M ~map[string]V, V any](members M, name func(string) string, value func(V) V) M {
	if members == nil {
		return nil
	}
	changed := make(M, len(members))
	for _, key := range sortedKeys(members) {
		changed[name(key)] = value(members[key])
	}
	return changed
}

func sortedKeys[M ~map[string]V, V any](members M) []string { return slices.Sorted(maps.Keys(members)) }

// route is a path without its query.
func route(path string) string {
	path, _, _ = strings.Cut(path, "?")
	return path
}
