package search

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"proofgate/internal/finding"
)

// part is where in a request a field stands. Each is spelled as a report names it.
type part string

const (
	inPath     part = "path segment"
	inQuery    part = "query field"
	inBody     part = "body field"
	inFile     part = "uploaded file"
	inFilename part = "name of the uploaded file"
	inCookie   part = "cookie"
	inHeader   part = "header"
	asBody     part = "body"
)

// The name of a field in nested data is its keys, with nesting between them and listItem for an item of a list.
const nesting, listItem = "\x1f", "[]"

// field is one input of a request.
type field struct {
	in   part
	name string
}

func (f field) String() string {
	return strings.TrimSpace(string(f.in) + " " + strings.NewReplacer(nesting+listItem, listItem, nesting, ".").Replace(f.name))
}

func (f field) keys() []string { return strings.Split(f.name, nesting) }

// word is the innermost key, which says most about the value.
func (f field) word() string {
	for _, key := range slices.Backward(f.keys()) {
		if key != listItem {
			return key
		}
	}
	return ""
}

func (f field) holds(inner field) bool {
	return f.in == inner.in && strings.HasPrefix(inner.name, f.name+nesting)
}

// encoding is how a request's body is written.
type encoding string

const (
	asForm      encoding = "form"
	asJSON      encoding = "json"
	asMultipart encoding = "multipart"
	asRaw       encoding = "raw"
)

// way is a method and a path of the application, with what is known of its inputs.
type way struct {
	// path has {name} for each field in it.
	method, path string
	// guessed says that the framework did not list it, so it may not be there.
	guessed bool
	// installed says that its handler is a package's, such as an account library's.
	installed bool
	// wait is for one that goes on working after it has answered.
	wait time.Duration
	// answered says that it did more than a path that is not there.
	answered bool
	// destroys says that it was seen to drop or empty a table.
	destroys bool
	// handlers are lines of the repository that are known to serve it.
	handlers []finding.Frame
	// page shows its form, if that has hidden fields and is elsewhere.
	page      string
	encodings []encoding
	fields    []field
	// choices are values that a field is known to take, the likeliest first.
	choices map[field][]any
	// unsent are the fields that an ordinary request leaves to the client or the application.
	unsent map[field]bool
	// unique has the values that the application takes only once, and picky are the fields that refuse a bare marker.
	unique map[field]string
	picky  []field
	// hunches are the fields that only the code's words suggest.
	hunches []field
}

const maxFields, maxChoices = 48, 16

func (w *way) String() string { return w.method + " " + w.path }

func (w *way) hasBody() bool { return w.method != "GET" }

// add notes a field, and values for it.
func (w *way) add(f field, values ...any) {
	if !slices.Contains(w.fields, f) {
		if len(w.fields) == maxFields {
			return
		}
		w.fields = append(w.fields, f)
		w.unsent[f] = w.unsent[f] || f.in == inCookie || f.in == inHeader
	}
	for _, value := range values {
		same := func(known any) bool { return fmt.Sprint(known) == fmt.Sprint(value) }
		if value != nil && value != "" && len(w.choices[f]) < maxChoices && !slices.ContainsFunc(w.choices[f], same) {
			w.choices[f] = append(w.choices[f], value)
		}
	}
}

// addUpload notes a file's name and its content.
func (w *way) addUpload(name string) {
	w.add(field{inFilename, name})
	w.add(field{inFile, name})
	w.accept(asMultipart)
}

func (w *way) accept(body encoding) {
	if w.hasBody() && !slices.Contains(w.encodings, body) {
		w.encodings = append(w.encodings, body)
	}
}

// match gives the values of the path's fields in a concrete path. Each stands for one segment.
func (w *way) match(path string) (values map[field]string, matches bool) {
	wanted, given := strings.Split(w.path, "/"), strings.Split(path, "/")
	if len(wanted) != len(given) {
		return nil, false
	}
	values = map[field]string{}
	for i, segment := range wanted {
		before, rest, isField := strings.Cut(segment, "{")
		name, after, _ := strings.Cut(rest, "}")
		value, begins := strings.CutPrefix(given[i], before)
		value, ends := strings.CutSuffix(value, after)
		if !begins || !ends || isField == (value == "") {
			return nil, false
		}
		if isField {
			values[field{inPath, name}] = value
		}
	}
	return values, true
}

// pathField matches one in any framework's syntax: <int:id>, {id:[0-9]{2}}, {rest...}, {*rest}, :id(\d+)?, *rest and *.
var pathField = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`<(?:[^<>]*:)?(\w+)>|\{\*?(\w+)(?:\.\.\.|:(?:[^{}]|\{[^{}]*\})*)?\}|:([A-Za-z_]\w*)(?:\([^()]*\))?[?*+]?|\*(\w*)`)
})

// readPattern turns a framework's pattern into a way's path, and names its fields with a value for each that has a type.
func readPattern(pattern string) (path string, fields []field, typical []any) {
	// Express 5 puts what is optional in braces.
	if pattern = strings.TrimSuffix(pattern, "{$}"); mentions(pattern, "{/", "{.") {
		pattern = regexp.MustCompile(`\{([/.][^{}]*)\}`).ReplaceAllString(pattern, "$1")
	}
	path = pathField().ReplaceAllStringFunc(pattern, func(written string) string {
		name := strings.Join(pathField().FindStringSubmatch(written)[1:], "")
		if name == "" || slices.Contains(fields, field{inPath, name}) {
			name = fmt.Sprint("rest", len(fields))
		}
		var value any
		if strings.HasPrefix(written, "<uuid:") || strings.HasSuffix(written, ":uuid}") {
			value = ordinaryUUID
		}
		fields, typical = append(fields, field{inPath, name}), append(typical, value)
		return "{" + name + "}"
	})
	return "/" + strings.TrimPrefix(path, "/"), fields, typical
}
