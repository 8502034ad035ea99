package audit

import (
	"iter"
	"strings"
)

// value is a place in a document. The zero value is an absent one.
type value struct {
	doc        *document
	start, end int
}

func (d *document) valueAt(start int) value { return value{d, start, d.endOf(start)} }

func (d *document) endOf(start int) int {
	switch d.text[start] {
	case '"':
		return endOfString(d.text, start)
	case '{', '[':
		return d.endOfContainer(start)
	}
	end := start
	for end < len(d.text) && (isAlphanumeric(d.text[end]) || d.text[end] == '.' || d.text[end] == '-' || d.text[end] == '+') {
		end++
	}
	return end
}

func endOfString(text string, start int) int {
	for at := start + 1; ; at++ {
		at += strings.IndexByte(text[at:], '"')
		escaped := false
		for before := at - 1; text[before] == '\\'; before-- {
			escaped = !escaped
		}
		if !escaped {
			return at + 1
		}
	}
}

func (d *document) endOfContainer(start int) int {
	if end, found := d.large.endOf(start); found {
		return end
	}
	for at, depth := start, 0; ; at++ {
		switch d.text[at] {
		case '"':
			at = endOfString(d.text, at) - 1
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				return at + 1
			}
		}
	}
}

// after is where the token starts that follows a position and any comma or colon there.
func (d *document) after(at int) int {
	if at = skipSpace(d.text, at); d.text[at] == ',' || d.text[at] == ':' {
		return skipSpace(d.text, at+1)
	}
	return at
}

func (v value) present() bool { return v.doc != nil }

// raw is the value as written; an absent one reads as null.
func (v value) raw() string {
	if !v.present() {
		return "null"
	}
	return v.doc.text[v.start:v.end]
}

func (v value) isObject() bool { return v.raw()[0] == '{' }
func (v value) isArray() bool  { return v.raw()[0] == '[' }
func (v value) isString() bool { return v.raw()[0] == '"' }
func (v value) isNull() bool   { return v.raw() == "null" }
func (v value) isTrue() bool   { return v.raw() == "true" }

// empty is true of absent, null, false, zero, "", [] and {}.
func (v value) empty() bool {
	switch raw := v.raw(); raw[0] {
	case 'n', 'f':
		return true
	case 't':
		return false
	case '"', '[', '{':
		return len(raw) == 2 || raw[0] != '"' && skipSpace(raw, 1) == len(raw)-1
	default:
		return strings.Trim(string(appendNumber(nil, raw)), "-0.") == ""
	}
}

// text is the value as an id or a marker. A container has none, so that it
// can neither pass for an id nor bring its contents into a receipt.
func (v value) text() string {
	switch {
	case v.isString():
		if inner := v.quoted(); !strings.Contains(inner, `\`) {
			return inner
		}
		return string(unescape([]byte(v.quoted())))
	case v.empty(), v.isObject(), v.isArray():
		return ""
	case v.isTrue():
		return "True"
	}
	return string(appendNumber(nil, v.raw()))
}

// quoted is what stands between a string's quotes.
func (v value) quoted() string { return v.doc.text[v.start+1 : v.end-1] }

// items yields an array's elements, and nothing for any other value.
func (v value) items() iter.Seq[value] {
	return func(yield func(value) bool) {
		if !v.isArray() {
			return
		}
		for at := v.doc.after(v.start + 1); at < v.end-1; {
			item := v.doc.valueAt(at)
			if !yield(item) {
				return
			}
			at = v.doc.after(item.end)
		}
	}
}

// members yields an object's keys and values as written, repeated keys too,
// and nothing for any other value.
func (v value) members() iter.Seq2[value, value] {
	return func(yield func(value, value) bool) {
		if !v.isObject() {
			return
		}
		for at := v.doc.after(v.start + 1); at < v.end-1; {
			key := v.doc.valueAt(at)
			member := v.doc.valueAt(v.doc.after(key.end))
			if !yield(key, member) {
				return
			}
			at = v.doc.after(member.end)
		}
	}
}

func (v value) memberCount() int {
	count := 0
	for range v.members() {
		count++
	}
	return count
}

// get is the last member of that name.
func (v value) get(name string) value {
	var found value
	for key, member := range v.members() {
		if key.text() == name {
			found = member
		}
	}
	return found
}

// allStrings yields every key and string in the value, at any depth.
func (v value) allStrings() iter.Seq[value] {
	return func(yield func(value) bool) {
		for at := v.start; at < v.end; {
			offset := strings.IndexByte(v.doc.text[at:v.end], '"')
			if offset < 0 {
				return
			}
			found := v.doc.valueAt(at + offset)
			if !yield(found) {
				return
			}
			at = found.end
		}
	}
}
