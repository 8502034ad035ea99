package search

import (
	"fmt"
	"io/fs"
	"net/http"
	"strings"
	"testing"
	"testing/fstest"

	"proofgate/internal/app"
	"proofgate/internal/attempt"
	"proofgate/internal/finding"
	"proofgate/internal/oracle"
	"proofgate/internal/payload"
	"proofgate/internal/place"
	"proofgate/internal/repro"
	"proofgate/internal/request"
	"proofgate/internal/search/probe"
	"proofgate/internal/witness"
)

func TestEachFrameworksPatterns(t *testing.T) {
	for pattern, want := range map[string]string{
		"/a/<int:id>/<name>": "/a/{id}/{name}", "a/<path:rest>": "/a/{rest}", `/a/:id(\d+)/:b?`: "/a/{id}/{b}", "/a/*": "/a/{rest0}",
		"/a{/:id}": "/a/{id}", "/a/{*all}": "/a/{all}", "/a/{p...}": "/a/{p}", "/a/{$}": "/a/", "/a/{id:[0-9]{2}}.json": "/a/{id}.json",
		"/a/*file": "/a/{file}", "/:id/:id": "/{id}/{rest1}",
	} {
		if got, _, _ := readPattern(pattern); got != want {
			t.Errorf("%s: got %s", pattern, got)
		}
	}
}

// summary has a line for each way, with the request that its first choices make.
func summary(a *atlas) string {
	s := &survey{lab: &lab{app: &app.App{}}, atlas: a, pool: newPool()}
	var lines []string
	for _, w := range a.ways {
		c := call{way: w, body: append(w.encodings, "")[0], page: w.page}
		lines = append(lines, request.Flow(requests(s.filled(c, func(field) bool { return true }))))
	}
	return strings.Join(lines, "\n")
}

func TestADescriptionGivesValidRequests(t *testing.T) {
	a := newAtlas()
	a.addDescription("api.yml", []byte(`
openapi: 3.0.0
servers: [{url: "http://localhost/v1"}]
paths:
  /jobs/{id}:
    parameters: [{in: path, name: id, schema: {format: uuid}}]
    put:
      parameters: [{in: header, name: X-Key, required: true}, {in: header, name: X-Trace}]
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}}
components:
  schemas:
    Job:
      properties:
        size: {anyOf: [{type: "null"}, {type: integer, minimum: 5}]}
        steps: {items: {properties: {kind: {enum: [copy, run]}}}}
        loop: {$ref: "#/components/schemas/Loop"}
    Loop: {$ref: "#/components/schemas/Loop"}
`), true)
	want := `[{method: PUT, path: /v1/jobs/` + ordinaryUUID + `, headers: {X-Key: "1"}, json: {loop: "1", size: 5, steps: [{kind: copy}]}}]`
	if got := summary(a); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestPagesGiveWaysAndValues(t *testing.T) {
	a := newAtlas()
	a.addRoute(probe.Route{Methods: []string{"GET", "HEAD"}, Path: "/books/<slug>"})
	a.addReply(&request.Reply{Path: "/", Status: http.StatusOK, Page: request.Page{
		Links: []string{"/books/emma?page=2", "/rows/7", "/rows/8", "/logo.png", "/a/b/a/b/1", "/find?q=" + marker(1).word()},
		Code:  []string{"fetch(`/api/${id}`)"},
		Forms: []request.Form{{Method: "POST", Action: "/send", Controls: []request.Control{
			{Name: "csrf", Type: "hidden", Values: []string{"t"}}, {Name: "to", Type: "email"}, {Name: "how", Type: "select", Values: []string{"a", "b"}},
		}}},
	}})
	want := `[{method: GET, path: /books/emma, query: {page: "2"}}]
[{method: GET, path: /rows/7}]
[{method: GET, path: /}, {method: POST, path: /send, form: {how: a, to: "visitor@example.com"}}]
[{method: GET, path: /api/1}]
[{method: POST, path: /api/1}]`
	if got := summary(a); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestAHitIsAReproducerThatParses(t *testing.T) {
	w := newAtlas().way("POST", "/a/{id}", false)
	carrier := call{way: w, body: asJSON}.with(field{inPath, "id"}, "a b").with(field{inBody, "note"}, "{{SECRET}}")
	session := dressesLike("eyJuYW1lIjoiYSIsIm4iOjF9")[0]
	command := payload.Attack{Text: `";touch {{CANARY}}`, Oracle: oracle.Spec{Type: oracle.CommandExecution}}
	merge := payload.Attack{Text: `{"__proto__": {"{{NONCE}}": 1}}`, Oracle: oracle.Spec{Type: oracle.PrototypePollution}, Structured: true}
	nested := lead{carrier: carrier, field: field{inBody, "a" + nesting + listItem}}
	for want, found := range map[string]hit{
		`{method: POST, path: "/a/a%20b", json: {a: ["{{INPUT}}"], note: "{{!SECRET}}"}} ";touch {{CANARY}}`:  shapes(nested, dress{}, command)[0],
		`cookies: {s: "{{INPUT|base64}}"}, json: {note: "{{!SECRET}}"}} {"n":1,"name":"\";touch {{CANARY}}"}`: shapes(lead{carrier: carrier, field: field{inCookie, "s"}}, session, command)[0],
		`body: "{\"a\":[{{INPUT}}],`: shapes(nested, dress{}, merge)[0],
		`body: "{{INPUT}}"}`:         shapes(nested, dress{}, merge)[1],
	} {
		target := Target{Finding: finding.Finding{ID: "a", File: "a.py", Severity: finding.Low}}
		entry := repro.Parse("a.yml", found.draft(target, nil).YAML(), nil)
		if entry.Err != nil || entry.Reproducer.Finding.Severity != "" {
			t.Fatal(entry.Err, entry.Reproducer)
		}
		if got := fmt.Sprintf("%s %s", request.Flow(entry.Reproducer.Requests[0]), entry.Reproducer.Attacks[0].Data); !strings.Contains(got, want) {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestAnUploadHasItsNameAndItsContent(t *testing.T) {
	c := call{way: &way{method: "POST", path: "/"}, body: asMultipart}.with(field{inFile, "f"}, "text").with(field{inFilename, "f"}, "a.png")
	if got := c.request().Multipart["f"]; got != (request.Part{Filename: "a.png", Type: "image/png", Content: "text"}) {
		t.Error(got)
	}
}

func TestOnlyTheLinesOwnCallIsAnArrivalInItsSink(t *testing.T) {
	h := &hunt{Target: Target{Place: finding.Place{File: "a.py", Statement: finding.Span{First: 2, Last: 2}}, Finding: finding.Finding{Classes: []string{"CWE-89"}}}}
	h.classes = payload.For(h.Finding)
	word := marker(7).word()
	query := witness.Sink{Kind: witness.SQL, Text: "WHERE a = '" + strings.ToUpper(word) + "'"}
	own := query
	own.Running = []int{0}
	for name, c := range map[string]struct {
		visit witness.Visit
		sink  witness.Sink
		want  strength
	}{
		"its own":      {witness.Visit{}, own, inSink},
		"one it made":  {witness.Visit{Made: []string{query.Text}}, query, inSink},
		"another line": {witness.Visit{Values: []string{word}}, query, inValue},
	} {
		c.visit.StatementRan = true
		got := h.arrivals(witness.Log{Visits: []witness.Visit{c.visit}, Sinks: []witness.Sink{c.sink}}, -1)
		if len(got) == 0 || got[0].strength != c.want || got[0].marker != 7 || c.want == inSink && got[0].before != "WHERE a = '" {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func sourcesOf(files map[string]string) (fs.FS, *place.Sources) {
	tree := fstest.MapFS{}
	for name, text := range files {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return tree, place.NewSources(tree.ReadFile)
}

func TestARouteLeadsToWhatItsHandlerNames(t *testing.T) {
	tree, sources := sourcesOf(map[string]string{"a.go": `package a
func main() {
	r.Get("/{id}/log", show)
	r.Get("/other", other)
}
func show() { if mode == "full" { read("x") } }
func read(string) {}
func other() {}
`})
	c := readCode(tree, sources, []place.Language{place.Go})
	functions := c.serving(&way{path: "/admin/{id}/log"})
	compared, _ := c.literals(functions[1:])
	if len(functions) != 3 || functions[1].Function != "show" || functions[2].Function != "read" || compared[0] != "full" {
		t.Error(functions, compared)
	}
}

func TestWhatNoSearchCanShow(t *testing.T) {
	_, sources := sourcesOf(map[string]string{"a.py": "import subprocess\ndef f(x):\n    g(x)\n", "a.rb": "system(x)\n"})
	for _, c := range []struct {
		file, class, want string
		line              int
	}{
		{"a.py", "CWE-78", "", 3}, {"a.py", "CWE-78", "in no function", 1}, {"a.py", "CWE-327", "cannot show", 3},
		{"a.rb", "CWE-78", "follows only", 1}, {"b.py", "CWE-78", "no file", 1},
	} {
		target := Target{Finding: finding.Finding{Classes: []string{c.class}, File: c.file, Line: c.line}, Place: sources.At(c.file, c.line)}
		if got := WhyNot(target, sources); !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%+v: %q", c, got)
		}
	}
}

func TestARefusalGivesValues(t *testing.T) {
	for body, want := range map[string]string{
		`{"width":["Ensure this value is greater than or equal to 4."]}`: "[4 5 aaaa]",
		`{"message":"\"mode\" must be one of [soft, hard]"}`:             "[soft]",
		`{"detail":[{"msg":"Input should be 'asc' or 'desc'"}]}`:         "[asc]",
		`{"status":400,"error":"no"}`:                                    "[]",
	} {
		if got := fmt.Sprint(valuesIn(state{status: http.StatusBadRequest, reply: &request.Reply{Body: []byte(body)}})); got != want {
			t.Errorf("%s: got %s", body, got)
		}
	}
}

func TestOnlyAPageThatEscapesEveryCopyIsNotShown(t *testing.T) {
	const escaped = "&lt;script&gt;alert(/n1/)"
	attack := payload.Attack{Text: "<script>alert(/{{NONCE}}/)</script>"}
	for page, want := range map[string]bool{escaped: true, escaped + "<script>alert(/n1/)": false, "<script src=a.js>": false} {
		if isEscaped([]byte(page), attack, "n1") != want {
			t.Error(page)
		}
	}
}

func TestOnlyAPlaceThatMakesTheWholePageRendersIt(t *testing.T) {
	sent := func(text string, n int) witness.Sink {
		return witness.Sink{Kind: witness.Respond, Text: text, Running: []int{n}}
	}
	trace := attempt.Trace{Page: "<p><x></p>", Log: witness.Log{
		Visits: []witness.Visit{{Made: []string{"<p><x></p>"}}, {}, {Made: []string{"<x>"}}, {}},
		Sinks:  []witness.Sink{sent("<p><x></p>", 1), sent("<p>", 3)},
	}}
	for n, want := range []bool{true, true, false, false} {
		if rendersPage(trace, n) != want {
			t.Error("place", n)
		}
	}
}
