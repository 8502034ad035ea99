package generate

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"proofgate/internal/decode"
)

const inputPlaceholder = "{{INPUT}}"

// httpRequest is what a service's client sends. The input is in its target or in its body.
type httpRequest struct{ method, target, body string }

func parseRequest(text string) (r httpRequest, err error) {
	match := pattern(`(?s)^\s*(?:([A-Z]+)\s+)?(/\S*|\{\{INPUT\}\})(?:\s+(.*))?$`).FindStringSubmatch(text)
	if match == nil || strings.Count(text, inputPlaceholder) != 1 {
		return r, fmt.Errorf("--request %s is not METHOD TARGET [BODY] with %s in one place\nwrite it as 'GET /files?name=%[2]s' or 'POST /import %[2]s'", decode.Quote(text), inputPlaceholder)
	}
	if r = (httpRequest{match[1], match[2], match[3]}); r.body != "" {
		r.method = cmp.Or(r.method, "POST")
	}
	return r, nil
}

func (r httpRequest) inPath() bool {
	path, _, _ := strings.Cut(r.target, "?")
	return strings.Contains(path, inputPlaceholder)
}

func (r httpRequest) bodyIsInput() bool { return r.body == inputPlaceholder }

func (r httpRequest) bodyIsJSON() bool {
	return !r.bodyIsInput() && pattern(`^[{[]`).MatchString(r.body)
}

// encode spells an input for its place in the request. Placeholders are left, since their values need no encoding.
func (r httpRequest) encode(input string) string {
	var escape func(string) string
	switch {
	case r.inPath():
		// Dots, slashes and escapes are an attack's own, and go out as they are.
		escape = func(text string) string {
			var out strings.Builder
			for _, c := range []byte(text) {
				if c <= ' ' || c > '~' || c == '#' {
					fmt.Fprintf(&out, "%%%02X", c)
				} else {
					out.WriteByte(c)
				}
			}
			return out.String()
		}
	case r.bodyIsInput():
		return input
	case r.bodyIsJSON() && strings.Contains(r.body, `"`+inputPlaceholder):
		escape = func(text string) string { quoted := quote(text); return quoted[1 : len(quoted)-1] }
	case r.bodyIsJSON() && strings.Contains(r.body, inputPlaceholder):
		return input
	default:
		escape = func(text string) string {
			return strings.NewReplacer("+", "%20", "%2F", "/").Replace(url.QueryEscape(text))
		}
	}
	var out strings.Builder
	for _, placeholder := range pattern(`\{\{[A-Z_]+(:[\w-]+)?\}\}`).FindAllString(input, -1) {
		before, after, _ := strings.Cut(input, placeholder)
		out.WriteString(escape(before) + placeholder)
		input = after
	}
	return out.String() + escape(input)
}

// command has curl send the target untidied, and print the status after the body.
func (r httpRequest) command(port int, bodyIsDocument bool) []string {
	argv := []string{"curl", "-sS", "-w", `\nproofgate: status %{http_code}\n`}
	if r.method != "" && (r.method != "GET" || r.body != "") {
		argv = append(argv, "-X", r.method)
	}
	switch {
	case r.bodyIsJSON() || r.bodyIsInput() && bodyIsDocument:
		argv = append(argv, "-H", "Content-Type: application/json")
	case r.bodyIsInput():
		argv = append(argv, "-H", "Content-Type: text/plain")
	}
	if r.bodyIsInput() {
		argv = append(argv, "--data-binary", "@{{INPUT_FILE}}")
	} else if r.body != "" {
		argv = append(argv, "--data-raw", r.body)
	}
	return append(argv, "--request-target", r.target, fmt.Sprint("http://127.0.0.1:", port))
}
