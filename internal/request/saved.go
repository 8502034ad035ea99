package request

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

const savedMark = "{{SAVED:"

// Saved is the placeholder for the value that was saved under a name.
func Saved(name string) string { return savedMark + name + "}}" }

func isSavedName(name string) bool { return name != "" && strings.Trim(name, alphanumerics+"_-") == "" }

// expand rewrites each {{SAVED:name}} with saved, and what lies between them with other.
func expand(text string, saved, other func(string) string) string {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(text, savedMark)
		name, after, closed := strings.Cut(rest, "}}")
		if !found || !closed || !isSavedName(name) {
			return out.String() + other(text)
		}
		out.WriteString(other(before) + saved(name))
		text = after
	}
}

func withoutSaved(text string) string {
	return expand(text, func(string) string { return "" }, verbatim)
}

func verbatim(text string) string { return text }

// find looks in each step of a redirect, since a token often comes with the first.
func (s Source) find(reply *Reply) (string, bool) {
	for _, hop := range reply.Hops() {
		if value, found := s.findIn(hop); found {
			return value, true
		}
	}
	return "", false
}

func (s Source) findIn(reply *Reply) (string, bool) {
	switch {
	case s.Header != "":
		value := reply.Header.Get(s.Header)
		return value, value != ""
	case s.Pattern != "":
		pattern, err := regexp.Compile(s.Pattern)
		if err != nil {
			return "", false
		}
		groups := pattern.FindSubmatch(reply.Body)
		if groups == nil {
			return "", false
		}
		return string(groups[min(1, len(groups)-1)]), true
	}
	return dig(reply.JSON(), s.JSON)
}

func dig(value any, path string) (string, bool) {
	for key := range strings.SplitSeq(path, ".") {
		switch container := value.(type) {
		case map[string]any:
			value = container[key]
		case []any:
			index, err := strconv.Atoi(key)
			if err != nil || index < 0 || index >= len(container) {
				return "", false
			}
			value = container[index]
		default:
			return "", false
		}
	}
	switch value.(type) {
	case string, json.Number, bool:
		return fmt.Sprint(value), true
	}
	return "", false
}

func (s Source) String() string {
	switch {
	case s.Header != "":
		return "header " + s.Header
	case s.Pattern != "":
		return "match of " + strconv.Quote(s.Pattern)
	}
	return "JSON value at " + s.JSON
}

// JSON is the body's value, with its numbers as json.Number, or nil if it is not JSON.
func (r *Reply) JSON() (value any) {
	decoder := json.NewDecoder(bytes.NewReader(r.Body))
	decoder.UseNumber()
	if decoder.Decode(&value) != nil {
		return nil
	}
	return value
}
