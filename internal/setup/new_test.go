package setup_test

import (
	"fmt"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"proofgate/internal/repro"
	"proofgate/internal/setup"
	"proofgate/internal/setup/draft"
)

// withoutSandbox leaves `new` its templates alone.
func withoutSandbox(t *testing.T) { t.Setenv("PROOFGATE_BACKEND", "none") }

func TestASkeletonCannotRun(t *testing.T) {
	withoutSandbox(t)
	for _, c := range []struct{ file, text, class, want string }{
		{"src/a/b.py", "def f(s): os.system(s)", "78", `import_module("a.b")`},
		{"a.py", "def f(s): return md5(s)", "327", "no attacks are known"},
		{"a.py", "def f(s): return re.match('^(a+)+$', s)", "1333", "aaaaaaaa!"},
		{"a.mjs", "function f(s) { eval(s) }", "94", "nothing could be run"},
		{"a.go", "package a\nfunc f(s string) { run(s) }", "78", "f(string(input))"},
		{"a.c", "void f(const char *in) { strcpy(out, in); }", "787", "crash_sanitizer"},
		{"a.rb", "def f(s) system(s) end", "78", "touch {{CANARY}}"},
	} {
		repository := open(t, map[string]string{c.file: c.text})
		options := setup.NewOptions{Subject: fmt.Sprint(c.file, ":", strings.Count(c.text, "\n")+1), Class: c.class}
		written, err := setup.New(t.Context(), repository, options)
		text := []byte(repository.Text(written.Path))
		if err != nil || written.Gaps == nil || !strings.Contains(string(text), c.want) {
			t.Errorf("%s: %v; want a mark and %q in\n%s", c.text, err, c.want, text)
		}
		if err := yaml.Unmarshal(text, new(any)); err != nil || repro.Parse(written.Path, text, nil).Err == nil {
			t.Errorf("%s: want YAML that is no valid reproducer yet: %v", c.text, err)
		}
	}
}

func TestAFindingsTextStaysText(t *testing.T) {
	const id, title = "../../a b/{{CANARY}}", "x\nrun: [sh] # '\"\u2028\u0085"
	repository := open(t, map[string]string{
		"a b.py": "def f(s): os.system('x {{NOPE}} ' + s)",
		"f.json": fmt.Sprintf(`{"findings": [{"id": %q, "title": %q, "classes": ["CWE-78"], "file": "a b.py", "line": 1}]}`, id, title),
	})
	given := draft.Given{Serve: "./serve", Port: 80, Request: "/?q={{INPUT}}", Benign: "a"}
	written, err := setup.New(t.Context(), repository, setup.NewOptions{Findings: []string{"f.json"}, Subject: id, Given: given})
	entry := repro.Parse(written.Path, []byte(repository.Text(written.Path)), nil)
	if err != nil || entry.Err != nil || entry.Link.FindingID != id || written.Path != ".proofgate/proofs/a-b-CANARY.yml" {
		t.Errorf("%+v: %v, %+v", written, err, entry)
	}
}
