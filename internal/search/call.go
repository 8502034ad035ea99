package search

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"proofgate/internal/repro"
	"proofgate/internal/request"
)

// These stand in a call's values for what its request has as placeholders. No encoding changes them.
const (
	inputSlot = "PROOFGATEINPUT"
	// base64Slot takes the input in base64, and valueSlot takes it as the JSON value that it spells.
	base64Slot = "PROOFGATEBASE64"
	valueSlot  = "PROOFGATEVALUE"
	savedSlot  = "PROOFGATESAVED"
)

// savedID names what one request creates and the next asks for.
const savedID = "id"

// call is one request to a way. It never changes.
type call struct {
	way  *way
	body encoding
	// values has nil for a field that is left out on purpose.
	values map[field]any
	// page is fetched first, for its tokens.
	page string
	// saves is the place in the JSON reply of the value for savedSlot.
	saves string
}

// with sets a field, in place of those around it and inside it.
func (c call) with(f field, value any) call {
	values := map[field]any{}
	for other, kept := range c.values {
		if values[other] = kept; other.holds(f) || f.holds(other) {
			values[other] = nil
		}
	}
	values[f], c.values = value, values
	return c
}

// sent lists the fields that have a value, in a fixed order.
func (c call) sent() []field {
	fields := slices.DeleteFunc(slices.Collect(maps.Keys(c.values)), func(f field) bool { return c.values[f] == nil })
	slices.SortFunc(fields, func(a, b field) int { return cmp.Or(cmp.Compare(a.in, b.in), cmp.Compare(a.name, b.name)) })
	return fields
}

// carries reports whether a field has a place in a request with the call's body.
func (c call) carries(f field) bool {
	switch f.in {
	case inBody:
		return c.body != "" && c.body != asRaw
	case inFile, inFilename:
		return c.body == asMultipart
	case asBody:
		return c.body == asRaw
	default:
		return true
	}
}

// requests writes calls as a reproducer has them.
func requests(calls ...call) (all []request.Request) {
	for _, c := range calls {
		if c.page != "" {
			all = append(all, request.Request{Method: "GET", Path: repro.Escape(c.page)})
		}
		all = append(all, c.request())
	}
	return all
}

func (c call) request() request.Request {
	r := request.Request{Method: c.way.method, Path: c.way.path}
	switch c.body {
	case asForm:
		r.Form = request.Fields{}
	case asJSON:
		r.JSON = map[string]any{}
	case asMultipart:
		r.Multipart = map[string]request.Part{}
	default:
	}
	for _, f := range c.sent() {
		if c.carries(f) {
			put(&r, f, c.values[f])
		}
	}
	if text := string(request.CompactJSON(r.JSON)); strings.Contains(text, valueSlot) {
		r.JSON, r.Body = nil, strings.ReplaceAll(text, `"`+valueSlot+`"`, inputSlot)
		r.Headers = set(r.Headers, "Content-Type", "application/json")
	}
	if c.saves != "" {
		r.Save = map[string]request.Source{savedID: {JSON: c.saves}}
	}
	slots := strings.NewReplacer(inputSlot, "{{INPUT}}", valueSlot, "{{INPUT}}", base64Slot, "{{INPUT|base64}}", savedSlot, request.Saved(savedID))
	return r.Map(func(text string) string { return slots.Replace(repro.Escape(text)) })
}

func put(r *request.Request, f field, value any) {
	text := textOf(value)
	switch {
	case f.in == inPath:
		r.Path = strings.Replace(r.Path, "{"+f.name+"}", strings.ReplaceAll(url.PathEscape(text), "%2F", "/"), 1)
	case f.in == inQuery:
		r.Query = set(r.Query, f.flat(), []string{text})
	case f.in == inCookie:
		r.Cookies = set(r.Cookies, f.name, text)
	case f.in == inHeader:
		r.Headers = set(r.Headers, f.name, text)
	case f.in == asBody:
		r.Body = text
	case r.Form != nil:
		r.Form[f.flat()] = []string{text}
	case r.JSON != nil && f.name == "":
		r.JSON = value
	case r.JSON != nil:
		r.JSON = nest(r.JSON, f.keys(), value)
	case f.in == inFilename:
		part := r.Multipart[f.name]
		part.Filename, part.Type = text, contentType(text)
		r.Multipart[f.name] = part
	default:
		part := r.Multipart[f.flat()]
		part.Content = text
		r.Multipart[f.flat()] = part
	}
}

func set[M ~map[string]V, V any](members M, name string, value V) M {
	if members == nil {
		members = M{}
	}
	members[name] = value
	return members
}

// flat spells a nested name as forms and queries do: a[b].
func (f field) flat() string {
	keys := slices.DeleteFunc(f.keys(), func(key string) bool { return key == listItem })
	if len(keys) < 2 {
		return strings.Join(keys, "")
	}
	return keys[0] + "[" + strings.Join(keys[1:], "][") + "]"
}

// nest returns a copy of some JSON with a value set in it. A list has one item.
func nest(container any, keys []string, value any) any {
	switch {
	case len(keys) == 0:
		return value
	case keys[0] == listItem:
		items, _ := container.([]any)
		return []any{nest(append(items, nil)[0], keys[1:], value)}
	}
	members, _ := container.(map[string]any)
	return set(maps.Clone(members), keys[0], nest(members[keys[0]], keys[1:], value))
}

func textOf(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return value
	case map[string]any, []any:
		return string(request.CompactJSON(value))
	}
	return fmt.Sprint(value)
}

// contentType is for the upload filters that go by what the client says.
func contentType(filename string) string {
	for ending, kind := range map[string]string{".png": "image/png", ".jpg": "image/jpeg", ".xml": "text/xml", ".csv": "text/csv"} {
		if strings.HasSuffix(filename, ending) {
			return kind
		}
	}
	return "text/plain"
}
