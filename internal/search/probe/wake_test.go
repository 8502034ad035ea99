package probe

import (
	"strings"
	"testing"
	"testing/fstest"

	"proofgate/internal/finding"
	"proofgate/internal/place"
)

func TestAStatementWakesItsOwnValues(t *testing.T) {
	short := strings.NewReplacer("*(_proofgate_call := _proofgate_wake_call(", "«", "))[0], **_proofgate_call[1]", "»",
		"_proofgate_wake((", "W((", "...globalThis.proofgateWake([", "«", "])", "»", "globalThis.proofgateWake(", "W(", "pgprobeWake(", "W(")
	for name, statements := range map[string][][2]string{
		"a.py": {
			{`a = Markup(b) % c  # d`, `a = W((Markup(«b») % c))  # d`},
			{`rows.append(f(b), c=d)`, `rows.append(«f(b), c=d»)`},
			{`page = page + f"{b}"`, `page = page + W((f"{b}"))`},
			{`if (a >= b): return c, d`, `if (a >= b): return W((c, d))`},
		},
		"a.js": {
			{"const a = `<b>${b}</b>`, c = 1;", "const a = W(`<b>${b}</b>`), c = 1;"},
			{`if (a) { res.write(b); }`, `if (a) { res.write(«b»); }`},
			{`rows.forEach((row) => { page += row; });`, `rows.forEach(«(row) => { page += W(row); }»);`},
			{`return await render();`, `return W(await render());`},
		},
		"a.go": {
			{`data["a"] = template.HTML(b)`, `data["a"] = W(template.HTML(W(b)))`},
			{`c.HTML(http.StatusOK, "a", nil, b)`, `c.HTML(http.StatusOK, "a", nil, W(b))`},
			{`if _, err := f(b); err != nil {}`, `if _, err := f(W(b)); err != nil {}`},
			{`data = append(data, b)`, `data = append(data, W(b))`},
			{`data = data + "<i>" + b`, `data = data + "<i>" + W(b)`},
		},
	} {
		for _, c := range statements {
			source := map[string]string{"a.py": "\ndef f():\n  §\n", "a.js": "\nfunction f() {\n§\n}", "a.go": "package a\nfunc f(data, b any) {\n§\n}"}[name]
			file := place.Parse(name, []byte(strings.Replace(source, "§", c[0], 1)))
			if got := short.Replace(string(Waking(fstest.MapFS{}, file, finding.Span{First: 3, Last: 3})[name])); !strings.Contains(got, c[1]) {
				t.Errorf("%s: got %s", c[0], got)
			}
		}
	}
}
