package request

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
)

// filled gives a request its values. Only those in the path are encoded here: the other parts are encoded whole.
func (r Request) filled(fill Fill, saved func(name string) string) Request {
	with := func(encode func(string) string) func(string) string {
		return func(text string) string {
			return expand(text, func(name string) string {
				if text == Saved(name) {
					return saved(name) // A whole path, such as a Location header's.
				}
				return encode(saved(name))
			}, func(text string) string {
				if fill == nil {
					return text
				}
				return fill(text, encode)
			})
		}
	}
	path := with(escapeValue)(r.Path)
	if r.Path == "{{INPUT}}" {
		path = with(verbatim)(r.Path) // The input is the whole target, whose slashes and escapes are its own.
	}
	r = r.Map(with(verbatim))
	r.Path = path
	return r
}

func escapeValue(value string) string { return strings.ReplaceAll(url.QueryEscape(value), "+", "%20") }

// percentEncode encodes the bytes that unsafe picks.
func percentEncode(text string, unsafe func(byte) bool) string {
	var out strings.Builder
	for _, c := range []byte(text) {
		if unsafe(c) {
			fmt.Fprintf(&out, "%%%02X", c)
		} else {
			out.WriteByte(c)
		}
	}
	return out.String()
}

func isControl(c byte) bool { return c < ' ' && c != '\t' || c == 0x7f }

// target is the path with its query, in which only what would break the request line is encoded.
func (r Request) target() string {
	target := percentEncode(r.Path, func(c byte) bool { return c <= ' ' || c >= 0x7f })
	if !strings.HasPrefix(target, "/") {
		target = "/" + target
	}
	switch {
	case len(r.Query) == 0:
		return target
	case strings.Contains(target, "?"):
		return target + "&" + url.Values(r.Query).Encode()
	}
	return target + "?" + url.Values(r.Query).Encode()
}

func (r Request) content() (kind string, body []byte) {
	switch {
	case r.Form != nil:
		return "application/x-www-form-urlencoded", []byte(url.Values(r.Form).Encode())
	case r.JSON != nil:
		return "application/json", CompactJSON(r.JSON)
	case r.Multipart != nil:
		return encodeMultipart(r.Multipart)
	case r.Body != "":
		return "text/plain", []byte(r.Body)
	}
	return "", nil
}

// CompactJSON writes a value that came from JSON or YAML, and leaves <, > and & as they are.
func CompactJSON(value any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // Such a value always has a JSON form.
	return bytes.TrimSpace(out.Bytes())
}

// encodeMultipart has a fixed boundary, so that one input always gives the same bytes.
func encodeMultipart(parts map[string]Part) (kind string, body []byte) {
	boundary := "proofgate-boundary"
	for strings.Contains(fmt.Sprint(parts), boundary) {
		boundary += "x"
	}
	quoted := func(text string) string {
		return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(percentEncode(text, isControl)) + `"`
	}
	for _, name := range sortedKeys(parts) {
		part := parts[name]
		body = fmt.Appendf(body, "--%s\r\nContent-Disposition: form-data; name=%s", boundary, quoted(name))
		if part.Filename != "" {
			body = fmt.Appendf(body, "; filename=%s", quoted(part.Filename))
			part.Type = cmp.Or(part.Type, "application/octet-stream")
		}
		if part.Type != "" {
			body = fmt.Appendf(body, "\r\nContent-Type: %s", percentEncode(part.Type, isControl))
		}
		body = fmt.Appendf(body, "\r\n\r\n%s\r\n", part.Content)
	}
	return "multipart/form-data; boundary=" + boundary, fmt.Appendf(body, "--%s--\r\n", boundary)
}

// encodeCookie carries what a cookie cannot hold. No standard says how: Python's frameworks undo octal escapes
// in quotes, and most others percent-encoding.
func encodeCookie(value string, python bool) string {
	breaks := func(c byte) bool { return c == ';' || isControl(c) || c > 0x7f }
	if percentEncode(value, breaks) == value {
		return value
	}
	if !python {
		return percentEncode(value, func(c byte) bool { return breaks(c) || c == '%' })
	}
	var out strings.Builder
	for _, c := range []byte(value) {
		if breaks(c) || c == '"' || c == '\\' {
			fmt.Fprintf(&out, `\%03o`, c)
		} else {
			out.WriteByte(c)
		}
	}
	return `"` + out.String() + `"`
}
