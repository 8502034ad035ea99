package request

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"proofgate/internal/decode"
)

// MaxRequests is the longest list of requests that is read.
const MaxRequests = 50

// Reader takes requests out of a document, where it records their mistakes.
type Reader struct {
	// Check is given each text and its place, to check its placeholders. It never sees {{SAVED:name}}.
	Check func(at decode.Value, text string)
}

// List reads one request, or a list of them.
func (r Reader) List(v decode.Value) []Request {
	items := v.OneOrMore()
	if len(items) > MaxRequests {
		v.Fail(fmt.Sprintf("there are more than the limit of %d requests", MaxRequests), "keep only those that are needed")
		return nil
	}
	var requests []Request
	for _, item := range items {
		requests = append(requests, r.one(item))
	}
	return requests
}

func (r Reader) one(v decode.Value) Request {
	if !v.IsMap() {
		v.Fail("expected a request", "write it as {method: GET, path: /page}")
	}
	v.Keys("method", "path", "query", "headers", "cookies", "form", "json", "multipart", "body", "save")
	request := Request{
		Path:      r.path(v.Get("path").Require("give the path, such as /login")),
		Query:     members(r, v.Get("query"), r.values),
		Headers:   r.Headers(v.Get("headers")),
		Cookies:   members(r, v.Get("cookies"), r.text),
		Form:      members(r, v.Get("form"), r.values),
		JSON:      r.json(v.Get("json")),
		Multipart: members(r, v.Get("multipart"), r.part),
		Body:      r.text(v.Get("body")),
		Save:      readSave(v.Get("save")),
	}
	usual, body := "GET", ""
	for _, key := range []string{"form", "json", "multipart", "body"} {
		if !v.Get(key).Given() {
			continue
		}
		if body != "" {
			v.Get(key).Fail("the request already has "+body, "give only one of form, json, multipart and body")
		}
		usual, body = "POST", key
	}
	request.Method = cmp.Or(strings.ToUpper(v.Get("method").Word()), usual)
	if !isToken(request.Method) {
		v.Get("method").Fail(decode.Quote(request.Method)+" is not a method", "use GET, POST, PUT, PATCH or DELETE")
	}
	return request
}

func (r Reader) path(v decode.Value) string {
	path := strings.TrimSpace(r.text(v))
	if !strings.HasPrefix(path, "/") && !strings.HasPrefix(path, "{{") {
		v.Fail(decode.Quote(path)+" does not start with /", "give only the path: the host and port are the application's")
	}
	return path
}

func (r Reader) text(v decode.Value) string {
	if v.IsMap() {
		v.Fail("expected text, found a map", `put it in quotes, as in "{{INPUT}}"`)
	}
	return r.checked(v, v.Text())
}

func (r Reader) checked(at decode.Value, text string) string {
	r.Check(at, withoutSaved(text))
	return text
}

func (r Reader) values(v decode.Value) []string {
	if !v.IsList() {
		return []string{r.text(v)}
	}
	values := []string{}
	for _, item := range v.Items() {
		values = append(values, r.text(item))
	}
	return values
}

// Headers reads a map of headers.
func (r Reader) Headers(v decode.Value) map[string]string {
	for name, member := range v.Members() {
		if !isToken(name) {
			member.Fail(decode.Quote(name)+" cannot name a header", "use letters, digits and -")
		}
	}
	return members(r, v, r.text)
}

func members[V any](r Reader, v decode.Value, read func(decode.Value) V) map[string]V {
	if !v.Given() {
		return nil
	}
	all := map[string]V{}
	for name, member := range v.Members() {
		all[r.checked(member, name)] = read(member)
	}
	return all
}

func (r Reader) json(v decode.Value) any {
	value := v.Plain()
	mapJSON(value, func(text string) string { return r.checked(v, text) })
	return value
}

func (r Reader) part(v decode.Value) Part {
	if !v.IsMap() {
		return Part{Content: r.text(v)}
	}
	v.Keys("filename", "type", "content")
	return Part{Filename: r.text(v.Get("filename")), Type: r.text(v.Get("type")), Content: r.text(v.Get("content"))}
}

func readSave(v decode.Value) map[string]Source {
	if !v.Given() {
		return nil
	}
	sources := map[string]Source{}
	for name, member := range v.Members() {
		if !isSavedName(name) {
			member.Fail(decode.Quote(name)+" cannot name a saved value", "use letters, digits, _ and -")
		}
		sources[name] = readSource(member)
	}
	return sources
}

func readSource(v decode.Value) Source {
	const remedy = "give a dotted path in the JSON reply, {header: NAME} or {pattern: REGEXP}"
	if !v.IsMap() {
		return Source{JSON: v.Require(remedy).Word()}
	}
	v.Keys("json", "header", "pattern")
	source := Source{JSON: v.Get("json").Word(), Header: v.Get("header").Word(), Pattern: v.Get("pattern").Text()}
	if all := source.JSON + source.Header + source.Pattern; all == "" || all != cmp.Or(source.JSON, source.Header, source.Pattern) {
		v.Fail("expected one place in the reply", remedy)
	}
	if _, err := regexp.Compile(source.Pattern); err != nil {
		v.Get("pattern").Fail(err.Error(), "write it in RE2's syntax")
	}
	return source
}

const alphanumerics = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

func isToken(text string) bool {
	return text != "" && strings.Trim(text, alphanumerics+"!#$%&'*+-.^_`|~") == ""
}
