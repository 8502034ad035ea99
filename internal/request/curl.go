package request

import (
	"net/http"
	"strings"

	"proofgate/internal/finding"
)

// Curl writes the request as one shell command, for a person to read and repeat. Saved values stay placeholders,
// and the command has no cookie or token that the client would have added.
func (r Request) Curl(address string, fill Fill) string {
	readable := []string{"\x00", "%00"} // No argument can hold a NUL.
	r = r.filled(fill, func(name string) string {
		readable = append(readable, escapeValue(Saved(name)), Saved(name))
		return Saved(name)
	})
	words := []string{"curl"}
	kind, body := r.content()
	inQuery := r.Method == http.MethodGet && body == nil && r.Query != nil
	if implied := len(body) > 0 && r.Method == http.MethodPost || body == nil && r.Method == http.MethodGet; !implied {
		words = append(words, "-X", r.Method)
	}
	fields := r.Form
	if inQuery {
		words, fields, r.Query = append(words, "-G"), r.Query, nil
	}
	if strings.ContainsAny(r.target(), "[]{}") {
		words = append(words, "-g")
	}
	if strings.Contains(route(r.target()), "/.") {
		words = append(words, "--path-as-is")
	}
	words = append(words, "http://"+address+r.target())
	if r.JSON != nil || r.Body != "" {
		r.Headers = withDefaults(r.Headers, map[string]string{"Content-Type": kind})
	}
	for _, name := range sortedKeys(r.Headers) {
		words = append(words, "-H", name+": "+percentEncode(r.Headers[name], isControl))
	}
	if r.Cookies != nil {
		words = append(words, "-b", newVisit().cookieHeader(r.Cookies))
	}
	for _, name := range sortedKeys(fields) {
		for _, value := range fields[name] {
			words = append(words, "--data-urlencode", escapeValue(name)+"="+value)
		}
	}
	for _, name := range sortedKeys(r.Multipart) {
		words = append(words, r.Multipart[name].curl(name)...)
	}
	if r.JSON != nil || r.Body != "" {
		words = append(words, "--data-raw", string(body))
	}
	for i, word := range words {
		words[i] = finding.ShellWord(strings.NewReplacer(readable...).Replace(word))
	}
	return strings.Join(words, " ")
}

func (p Part) curl(name string) []string {
	if p.Filename == "" && p.Type == "" {
		return []string{"--form-string", name + "=" + p.Content}
	}
	quoted := func(text string) string { return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"` }
	field := name + "=" + quoted(p.Content)
	if p.Filename != "" {
		field += ";filename=" + quoted(p.Filename)
	}
	if p.Type != "" {
		field += ";type=" + p.Type
	}
	return []string{"-F", field}
}
