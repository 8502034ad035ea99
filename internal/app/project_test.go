package app

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"
)

const (
	flaskApp   = "from flask import Flask\napp = Flask(__name__)\n"
	expressApp = "const app = require('express')();\napp.listen(3000);\n"
	goServer   = "import \"net/http\"\nfunc Serve() { http.ListenAndServe(\":80\", nil) }\n"
)

func TestTheLikeliestStart(t *testing.T) {
	for _, c := range []struct {
		name, file string
		files      []string
		want       string
	}{
		{"flask without a script", "app.py", []string{"app.py", flaskApp}, "FLASK_APP=app:app {{PYTHON}} -m flask run"},
		{"a script before the object", "site/views.py", []string{"site/__init__.py", flaskApp, "run.py", "from site import app\napp.run()\n"}, "{{PYTHON}} run.py"},
		{"a factory and its command", "blog/db.py", []string{
			"blog/__init__.py", "def create_app(config=None):\n    \"\"\"Doc.\"\"\"\n\n    app = Flask(__name__)\n", "blog/db.py", "@click.command('init-db')\n",
		}, "FLASK_APP=blog:create_app() {{PYTHON}} -m flask run after [[{{PYTHON}} -m flask init-db]]"},
		{"a package's main", "rota/a.py", []string{"rota/__init__.py", "", "rota/__main__.py", flaskApp + "app.run()\n"}, "{{PYTHON}} -m rota"},
		{"fastapi in a bare package", "q/a.py", []string{"q/service.py", "from . import a\napi = FastAPI()\n"}, "{{PYTHON}} -m uvicorn q.service:api"},
		{"an object that a function completes", "a.py", []string{
			"base.py", "def bare():\n    app = FastAPI()\n", "main.py", "app = start_application()\n",
		}, "{{PYTHON}} -m uvicorn main:app"},
		{"django", "web/shop/views.py", []string{"web/manage.py", "import django", "web/seed.py", ""},
			"in web {{PYTHON}} manage.py runserver --noreload 8000 after [[{{PYTHON}} manage.py migrate --noinput --run-syncdb] [{{PYTHON}} seed.py] " +
				"[{{PYTHON}} manage.py shell -c " + addMember + "]]"},
		{"the nearer of two", "good/lib.py", []string{"bad/app.py", flaskApp + "app.run()", "good/app.py", flaskApp + "app.run()"}, "in good {{PYTHON}} app.py"},
		{"a library's example", "lib/a.py", []string{"examples/app.py", flaskApp, "tests/app.py", flaskApp}, ""},
		{"the example itself", "examples/app.py", []string{"examples/app.py", flaskApp + "app.run()"}, "in examples {{PYTHON}} app.py"},
		{"another language", "tool.js", []string{"app.py", flaskApp}, ""},
		{"a simple script", "a.js", []string{"package.json", `{"scripts": {"start": "cross-env A=b nodemon ./src/a.js"}}`, "src/a.js", expressApp}, "A=b {{NODE}} src/a.js"},
		{"a script that logs to a file", "a.js", []string{"package.json", `{"scripts": {"start": "DEBUG=* node src/a.js > out.log 2>&1"}}`, "src/a.js", expressApp}, "DEBUG=* {{NODE}} src/a.js"},
		{"a build", "src/a.ts", []string{"package.json", `{"scripts": {"start": "node dist/a.js", "build": "tsc"}}`, "src/a.ts", expressApp},
			"{{NODE}} dist/a.js after [[npm run build]]"},
		{"an exported application", "a.js", []string{"a.js", "const app = express();\nmodule.exports = app;"},
			`{{NODE}} -e import("./a.js").then((app) => app.default.listen(0))`},
		{"a shell's script", "a.js", []string{"package.json", `{"scripts": {"start": "a && b"}}`, "a.js", expressApp}, "npm run start"},
		{"a script and no server", "a.js", []string{"package.json", `{"scripts": {"start": "tsc -w"}}`, "a.js", "// app.listen(1)"}, ""},
		{"the command that imports it", "web/a.go", []string{
			"go.mod", "module m\n", "web/a.go", "package web\n" + goServer, "cmd/a/main.go", "package main\n" + goServer + "func main() {}",
			"cmd/b/main.go", "package main\nimport \"m/web\"\nfunc main() {}",
		}, "{{GO}} run ./cmd/b"},
	} {
		tree := fstest.MapFS{}
		for i := 0; i < len(c.files); i += 2 {
			tree[c.files[i]] = &fstest.MapFile{Data: []byte(c.files[i+1])}
		}
		var words []string
		starts := findStarts(readProject(tree))
		if picked := likeliest(starts, "", c.file); picked != nil {
			s := starts[picked[0]]
			if s.dir != "" {
				words = append(words, "in", s.dir)
			}
			for name, value := range s.env {
				words = append(words, name+"="+value)
			}
			words = append(words, s.run...)
			if setup := findSetup(tree, Options{Run: s.run, Dir: s.dir}); setup != nil {
				words = append(words, "after", fmt.Sprint(setup))
			}
		}
		if got := strings.Join(words, " "); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestWhatTheSettingsNeed(t *testing.T) {
	p := project{FS: fstest.MapFS{
		"manage.py":    {Data: []byte(`os.environ.setdefault("DJANGO_SETTINGS_MODULE", "a.b")`)},
		"a/b.py":       {Data: []byte("ALLOWED_HOSTS = [\n  '.shop.example', 'b']")},
		".env.example": {Data: []byte("# A=1\nexport KEY=\"x y\" # change it\nEMPTY=\nPATH=/a\n")},
	}}
	if got := fmt.Sprint(djangoHost(p, Options{}), exampleEnv(p, "")); got != "shop.examplemap[KEY:x y]" {
		t.Error(got)
	}
}

func TestGoRunIsBuiltOnce(t *testing.T) {
	for command, want := range map[string]string{
		"go run . -port 1":             "[go build -o ./p .] [./p -port 1]",
		"{{GO}} run -tags a a.go b.go": "[{{GO}} build -o ./p -tags a a.go b.go] [./p]",
		"go run ./cmd/a b.go":          "[go build -o ./p ./cmd/a] [./p b.go]",
		"go run -race":                 "[] []",
		"make run x":                   "[] []",
	} {
		if got := fmt.Sprint(splitGoRun(strings.Fields(command), "p")); got != want {
			t.Errorf("%s: got %s", command, got)
		}
	}
}

func TestOwner(t *testing.T) {
	apps := []Options{{Dir: "a"}, {Dir: "a/b"}, {Dir: "c", Paths: []string{"lib", "a/*.js"}}}
	for file, want := range map[string]int{"a/x.py": 0, "a/b/x.py": 1, "ab/x.py": -1, "lib/d/x.js": 2, "a/x.js": 2, "c/x.js": -1} {
		if got := Owner(apps, file); got != want {
			t.Errorf("%s: got %d", file, got)
		}
	}
}

func TestListenersAndTheBlock(t *testing.T) {
	sockets := readListeners("sl local rem st\n0: 0101007F:1388 0:0 0A\n1: 0100007F:0050 0:0 01\n2: 00000000000000000000000001000000:0051 0:0 0A\n")
	if got := fmt.Sprint(sockets); got != "[[::1]:81 127.0.1.1:5000]" {
		t.Error(got)
	}
	block := Options{Run: []string{"{{PYTHON}}", "-m", "a", "8000", "true"}, Host: "127.0.1.1", Port: 40000}.Block()
	if block != "app:\n  run: [\"{{PYTHON}}\", -m, a, \"8000\", \"true\"]\n  host: 127.0.1.1\n" {
		t.Error(block)
	}
}

func TestOnlyABusyServerGetsMoreTimeToStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for busyFor, want := range map[time.Duration]time.Duration{time.Second: 20, 30 * time.Second: 32, time.Hour: 100} {
			began := time.Now()
			for mayStart := patience(20*time.Second, func() time.Duration { return min(time.Since(began), busyFor) }); mayStart(); {
				time.Sleep(time.Second)
			}
			if got := time.Since(began); got != want*time.Second {
				t.Errorf("busy for %s: waited %s", busyFor, got)
			}
		}
	})
}
