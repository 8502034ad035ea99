package probe

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestOnlyAFrameworksCallsAreWrapped(t *testing.T) {
	const head = "package a\nimport (\"net/http\"; g \"github.com/gin-gonic/gin\"; \"github.com/go-chi/chi/v5\")\nfunc f(c *g.Context) {\n"
	for line, want := range map[string]string{
		`r.URL.Query().Get(key)`:             `r.URL.Query().Get(pgprobeRead("query", key))`,
		`q := r.URL.Query(); _ = q["a"]`:     `q[pgprobeRead("query", "a")]`,
		`c.Query("a")`:                       `c.Query(pgprobeRead("query", "a"))`,
		`json.NewDecoder(r.Body).Decode(&v)`: `Decode(pgprobeShape("json", &v))`,
		`_ = chi.NewRouter()`:                `pgprobeRouter(chi.NewRouter()).(*chi.Mux)`,
		`_ = g.Default()`:                    `pgprobeRouter(g.Default()).(*g.Engine)`,
		`mux.Handle(base+"/", h)`:            `mux.Handle(pgprobeRoute("", base+"/"), h)`,
		`render.Bind(r, data)`:               `func() error { pgprobeShape("json", data); return render.Bind(r, data) }()`,
		`io.ReadAll(r.Body)`:                 `io.ReadAll(pgprobeBody(r.Body))`,
		`db.Query("a")`:                      "",
		`cache.Get("a")`:                     "",
		`w.Header().Get("a")`:                "",
		`logger.Handle(ctx, record)`:         "",
	} {
		source := head + line + "\n}\n"
		edits := GoEdits(fstest.MapFS{"x/a.go": {Data: []byte(source)}}, []string{"x/a.go"}, "")
		got := string(edits["x/a.go"])
		if want == "" && len(edits) > 0 || !strings.Contains(got, want) {
			t.Errorf("%s: got %s", line, got)
		}
		if want != "" && (strings.Count(got, "\n") != strings.Count(source, "\n") || !strings.HasPrefix(string(edits["x/proofgate_probe.go"]), "package a\n")) {
			t.Errorf("%s: a line moved, or the probe's file is missing", line)
		}
	}
}

func TestOnlyTheWrapsThatDoNotCompileAreLeftOut(t *testing.T) {
	source := []byte("package a\nimport \"net/http\"\nfunc f() {\nr.FormValue(1)\nr.FormValue(2)\n}\n")
	tree := fstest.MapFS{"site/x/a.go": {Data: source}, "site/b.go": {Data: source}}
	for complaints, want := range map[string][2]int{
		"# site/x\nx/a.go:4:13: cannot use 1": {1, 2}, "./b.go:5:1: a\n./b.go:4:1: b": {2, 0}, "x/a.go:6:1: c": {0, 2}, "y/a.go:4:1: d": {2, 2},
	} {
		edits := GoEdits(tree, []string{"site/x/a.go", "site/b.go"}, complaints)
		count := func(name string) int { return strings.Count(string(edits[name]), "pgprobeRead") }
		if got := [2]int{count("site/x/a.go"), count("site/b.go")}; got != want {
			t.Errorf("%q: got %v", complaints, got)
		}
	}
}
