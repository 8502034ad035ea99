package setup_test

import (
	"maps"
	"strings"
	"testing"

	"proofgate/internal/setup"
	"proofgate/internal/setup/draft"
)

// drafted is the reproducer for the one finding, or the error.
func drafted(t *testing.T, files map[string]string, found string, given draft.Given) string {
	files = maps.Clone(files)
	files["f.yml"] = "findings: [{id: F, " + found + "}]"
	repository := open(t, files)
	written, err := setup.New(t.Context(), repository, setup.NewOptions{Findings: []string{"f.yml"}, Subject: "F", Given: given})
	if err != nil {
		return "error: " + err.Error()
	}
	return repository.Text(written.Path)
}

func TestAFindingInALockfileLeadsToItsPackage(t *testing.T) {
	withoutSandbox(t)
	const site = ".venv/lib/python3.12/site-packages/"
	files := map[string]string{
		"package.json":                                     `{"scripts": {"start": "serve-it -p 4100"}}`,
		"package-lock.json":                                "{\n\"node_modules/@a/zip\": {",
		"yarn.lock":                                        "# yarn\n\"@a/zip@^1.0.0\":",
		"node_modules/@a/zip/package.json":                 `{"version": "1.0.0"}`,
		"node_modules/srv/package.json":                    `{"version": "2.0.0", "bin": {"serve-it": "cli.js"}}`,
		"node_modules/twice/package.json":                  `{"version": "2.0.0"}`,
		"node_modules/srv/node_modules/twice/package.json": `{"version": "1.0.0"}`,
		"pack.js":                            "const { zip: pack } = require('@a/zip/sync')\nexports.other = (s) => s\nexports.archive = (name) => pack(name)",
		"pack.test.js":                       "const zip = require('@a/zip')\nfunction t(s) { zip(s) }",
		"two.mjs":                            "import T from 'twice'\nconst t = new T()\nexport function a(s) { t.run(s) }\nexport function b(s) { T.run(s) }",
		"go.mod":                             "module m\nrequire (\n\tx.example/go-conf/v2 v2.0.1 // indirect\n)",
		"conf.go":                            "package m\nimport (\n\t\"x.example/go-conf/v2\"\n)\nfunc Load(b []byte) error { return conf.Read(b) }",
		"requirements.txt":                   "PyYAML==5.3\nother==1",
		site + "PyYAML-5.3.dist-info/RECORD": "yaml/__init__.py,sha256=x,1\nyaml/loader.py,,\n../../bin/x.py,,",
		"load.py":                            "import os, yaml\nfrom other import (a,\n  b as c)\ndef load(s):\n  return yaml.load(s)\ndef run(s):\n  return c(s)",
	}
	const zip, lock = "targets: [node_modules/@a/zip]", "file: package-lock.json, title: Command injection, "
	attack := draft.Given{Attacks: []string{"{{CANARY}}"}}
	for _, c := range []struct {
		found string
		given draft.Given
		want  []string
	}{
		{lock + `description: "Package: @a/zip\nInstalled Version: 1.0.0"`, attack, []string{zip, "lib.archive(input)", "command_execution"}},
		{lock + `description: "Package '@a/zip@1.0.0' is vulnerable to 'CVE-1'."`, attack, []string{zip}},
		{lock + `description: "A high vulnerability in npm package: @a/zip, version 1.0.0 was found"`, attack, []string{zip}},
		{lock + `description: "This file introduces a vulnerable @a/zip package with a high severity"`, attack, []string{zip}},
		{lock + "line: 2", attack, []string{zip}},
		{"file: yarn.lock, line: 2, cwe: 78", attack, []string{zip}},
		{"file: package.json, title: Command injection in @a/zip", attack, []string{zip}},
		{lock + "line: 2", draft.Given{}, []string{"FILL-IN: only the advisory"}},
		{lock + `description: "Package '@a/zip@0.9.0'"`, attack, []string{"FILL-IN: the scanner saw @a/zip 0.9.0, and 1.0.0 is installed"}},
		{lock, attack, []string{"error: the finding names no package"}},
		{lock + `description: "Package: gone"`, attack, []string{"error: gone is not installed"}},
		{lock + `description: "Package: ../x"`, attack, []string{"error:", "not a package's name"}},
		{lock, draft.Given{Package: "twice"}, []string{"error: 2 functions", "--call two.mjs:3  (a)", "--call two.mjs:4  (b)"}},
		{"file: package.json, title: Path traversal in srv", draft.Given{Attacks: []string{"/../etc/passwd"}}, []string{"error:", "{{SECRET_FILE}}"}},
		{"file: package.json, title: Path traversal in srv", draft.Given{Attacks: []string{"/{{SECRET_FILE}}"}}, []string{"run: [npm, start], port: 4100", "targets: [node_modules/srv]"}},
		{"file: package.json, title: Command injection in srv", attack, []string{"error: say where the server takes the input"}},
		{`file: go.mod, cwe: 502, title: Panic, description: "Your code calls vulnerable functions in 1 package (x.example/go-conf/v2)."`,
			draft.Given{Attacks: []string{"\xef"}}, []string{"targets: [go.mod]", "Load(string(input))", "crash_sanitizer", "{base64: 7w==}", "{{INPUT_FILE}}"}},
		{"file: go.mod, line: 3, cwe: 248", attack, []string{"x.example/go-conf/v2 v2.0.1 through Load"}},
		{"file: go.mod, cwe: 248", draft.Given{Package: "x.example/else"}, []string{"error: go.mod does not require"}},
		{"file: requirements.txt, line: 1, cwe: 502", attack, []string{"targets: [" + site + "yaml]", "lib.load(given)"}},
		{"file: requirements.txt, cwe: 78", draft.Given{Package: "other", Attacks: []string{"{{CANARY}}"}}, []string{"targets: [load.py]", "lib.run(given)"}},
		{"file: load.py, line: 5, cwe: 78", draft.Given{Package: "other"}, []string{"error: --package and --call are for"}},
	} {
		got := drafted(t, files, c.found, c.given)
		for _, want := range c.want {
			if !strings.Contains(got, want) {
				t.Errorf("%s, %+v: want %q in\n%s", c.found, c.given, want, got)
			}
		}
	}

	files["f.yml"] = `findings: [{id: F, ` + lock + `description: "Package 'twice@1.0.0'"}]`
	repository := open(t, files)
	written, err := setup.New(t.Context(), repository, setup.NewOptions{Findings: []string{"f.yml"}, Subject: "F", Call: "two.mjs:4", Given: attack})
	if got := repository.Text(written.Path); err != nil || !strings.Contains(got, "targets: [node_modules/srv/node_modules/twice]") || !strings.Contains(got, "lib.b(input)") {
		t.Errorf("want the copy with the reported version, reached through b: %v\n%s", err, got)
	}
}

func TestARequestIsWrittenOut(t *testing.T) {
	files := map[string]string{"app.js": "app.listen(process.env.PORT || 3000)", "quiet.js": "", "cmd/main.go": `http.ListenAndServe(":8080", nil)`}
	const attack = `a "b"&{{CANARY}}#`
	for _, c := range []struct{ serve, request, want string }{
		{"node app.js", "/p?q={{INPUT}}", `{method: GET, path: '/p?q={{INPUT}}'}`},
		{"node app.js", "/p a=1&q={{INPUT}}", `{method: POST, path: /p, form: {a: "1", q: '{{INPUT}}'}}`},
		{"node app.js", `PUT /p {"n": 1, "q": "{{INPUT}}"}`, `{method: PUT, path: /p, json: {n: 1, q: '{{INPUT}}'}}`},
		{"node app.js", `/p {"q": {{INPUT}}}`, `{Content-Type: application/json}, body: '{"q": {{INPUT}}}'`},
		{"node app.js", "POST /p {{INPUT}}", `body: '{{INPUT}}'`},
		{"node app.js", "GET /p", "error: --request"},
		{"node app.js", "GET http://elsewhere.example/{{INPUT}}", "error: --request"},
		{"node app.js", "/{{INPUT}}", "port: 3000"},
		{"PORT=4000 node app.js", "/{{INPUT}}", "run: [sh, -c, PORT=4000 node app.js], port: 4000"},
		{"go run ./cmd -v", "/{{INPUT}}", "run: [./proofgate_poc.bin, -v], port: 8080"},
		{"node quiet.js", "/{{INPUT}}", "give it with --port"},
		{"", "/{{INPUT}}", "error: --request and --port are for a server"},
	} {
		got := drafted(t, files, "file: quiet.js, cwe: 78", draft.Given{Serve: c.serve, Request: c.request, Benign: "b", Attacks: []string{attack}})
		if !strings.Contains(got, c.want) || strings.Contains(got, "FILL-IN") {
			t.Errorf("%s, %s: want %s in\n%s", c.serve, c.request, c.want, got)
		}
	}
}
