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
		edits := GoEdits(fstest.MapFS{"x/a.go": {Data: []byte(source)}}, []string{"x/a.go"})
		got := string(edits["x/a.go"])
		if want == "" && len(edits) > 0 || !strings.Contains(got, want) {
			t.Errorf("%s: got %s", line, got)
		}
		if want != "" && (strings.Count(got, "\n") != strings.Count(source, "\n") || !strings.HasPrefix(string(edits["x/proofgate_probe.go"]), "package a\n")) {
			t.Errorf("%s: a line moved, or the probe's file is missing", line)
		}
	}
}
