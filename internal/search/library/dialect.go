package library

import (
	"context"
	"embed"
	"encoding/json"
	"slices"
	"strings"

	"proofgate/internal/place"
)

//go:embed node/*.cjs python/*.py golang/*.txt
var scripts embed.FS

// dialect is what differs between languages: what is public, and how calls are written and run.
type dialect interface {
	// modules lists what a user may load, and the members of each.
	modules(ctx context.Context, h *hunt) ([]module, error)
	// spell writes a call as an expression over lib and input.
	spell(c call) string
	// driver is the program that makes any of some calls, as a plan tells it.
	driver(modules []module, calls []spelt) program
	// script is the program of a reproducer. lingers says that the library keeps it from ending.
	script(m module, c spelt, lingers bool) program
}

// module is what a program loads to get at the library.
type module struct {
	name string
	// root is the directory that Python must search, or that has Go's go.mod, and owner is that module's path.
	root, owner string
	// imported marks an ES module.
	imported bool
	members  []member
}

// spelt is a call as source text.
type spelt struct {
	module int
	code   string
	form   form
}

// form says how a script turns its argument into the call's input.
type form int

const (
	asText form = iota
	asJSON
	// asPumped is [prefix, pump, count, suffix], since a slow input is too long to read or to be an argument.
	asPumped
	// asBase64 is for bytes that no argument can hold.
	asBase64
)

// program has placeholders in its commands, and none in its files.
type program struct {
	files      map[string]string
	build, run []string
}

func dialectOf(language place.Language) dialect {
	switch language {
	case place.JavaScript:
		return javaScript{}
	case place.Python:
		return python{}
	case place.Go:
		return golang{}
	case place.CLike:
	}
	return nil
}

func embedded(name string) string {
	data, _ := scripts.ReadFile(name) // The names are ours.
	return string(data)
}

// helpersFor copies from a file of helpers the functions that some code names.
func helpersFor(name, code string) (all []string) {
	source := strings.TrimSuffix(name, ".txt")
	helpers, uses := place.Parse(source, []byte(embedded(name))), place.Parse(source, []byte(code))
	named := uses.Words(uses.Whole())
	for _, fn := range helpers.Functions() {
		if slices.Contains(named, fn.Function) {
			all = append(all, helpers.Text(fn.Lines)+"\n")
		}
	}
	return all
}

// quoted is a string literal that JavaScript, Python and Go all read alike.
func quoted(s string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s) // A string always encodes.
	return strings.TrimSpace(out.String())
}

func joined(values []value, spell func(value) string) string {
	parts := make([]string, len(values))
	for i, v := range values {
		parts[i] = spell(v)
	}
	return strings.Join(parts, ", ")
}
