// Package probe asks a running web framework for its routes, and watches what its handlers read of a request.
//
// A probe runs inside the application, beside the witness, and only during a search. What it says are hints:
// a wrong one costs requests, and can never make a hit. Waking is the exception: it can take a hit away.
package probe

import (
	"embed"
	"encoding/json"
	"path"
	"regexp"
	"strings"

	"proofgate/internal/finding"
	"proofgate/internal/sandbox"
	"proofgate/internal/witness"
)

//go:embed python/*.py node/*.cjs golang/*.go
var scripts embed.FS

func script(name string) string {
	data, _ := scripts.ReadFile(name) // The names are ours.
	return string(data)
}

// Plugins are the probes for Python and Node.
func Plugins() []witness.Plugin {
	var python strings.Builder
	// Joined into one file, they need not import each other.
	ownImport := regexp.MustCompile(`(?m)^from \.\w+ import (\([^)]*\)|.*)`)
	for _, name := range []string{"reads", "flask", "django", "fastapi", "stdlib", "wake"} {
		python.WriteString(ownImport.ReplaceAllString(script("python/"+name+".py"), ""))
	}
	return []witness.Plugin{
		{Name: "web.py", Source: python.String()},
		{Name: "http.cjs", Source: script("node/http.cjs")},
		{Name: "express.cjs", Source: script("node/express.cjs")},
		{Name: "wake.cjs", Source: script("node/wake.cjs")},
	}
}

// Files are what the plugins need beside them.
func Files(w witness.Watch) []sandbox.File {
	return []sandbox.File{{Path: path.Join(path.Dir(w.LogPath()), "plugins/reads.cjs"), Data: []byte(script("node/reads.cjs")), Mode: 0o644}}
}

// ListRequest is the file that has Go's routers list their routes. Python and Node do so at the first request.
func ListRequest(w witness.Watch) sandbox.File {
	return sandbox.File{Path: path.Join(path.Dir(w.LogPath()), "list"), Mode: 0o644}
}

// Route is one that the framework has.
type Route struct {
	// Methods is empty if any will do.
	Methods []string
	// Path is in the framework's own syntax.
	Path string
	// Handlers are lines of the functions that serve it, or of the call that added it. Their files are absolute.
	Handlers []finding.Frame
	// Function is the last part of the handler's name, where its line is not known.
	Function string
	// Guessed says that the path may lack a prefix, or be only the start of one.
	Guessed bool
	// Installed says that the handler is a package's, and not the repository's.
	Installed bool
}

// Read is a part of the request that the application asked for.
type Read struct {
	// In is query, form, json, file, cookie, header or body; posted, which is form or json; or field, which is query or form.
	In string
	// Name leads to it, with "[]" for a list's item. It is empty for the part as a whole.
	Name []string
	// Values are its default, or its choices.
	Values []any
}

// Facts are what the probes noted.
type Facts struct {
	Routes []Route
	Reads  []Read
	// Descriptions are OpenAPI documents.
	Descriptions []json.RawMessage
	// Unlisted counts the routers that were made, less those that have listed their routes.
	Unlisted int
}

// FactsIn passes over a note that it cannot read.
func FactsIn(notes []witness.Note) (facts Facts) {
	for _, note := range notes {
		switch note.Name {
		case "route":
			facts.Routes = appendDecoded(facts.Routes, note.Data)
		case "read":
			facts.Reads = appendDecoded(facts.Reads, note.Data)
		case "openapi":
			facts.Descriptions = append(facts.Descriptions, note.Data)
		case "router":
			facts.Unlisted++
		case "listed":
			facts.Unlisted--
		}
	}
	return facts
}

func appendDecoded[T any](list []T, data json.RawMessage) []T {
	var item T
	if json.Unmarshal(data, &item) != nil {
		return list
	}
	return append(list, item)
}
