package place

import (
	"strings"
	"testing"
)

func TestFieldsAreThoseThatFlowFromTheCallerToTheStatement(t *testing.T) {
	for _, c := range []struct{ file, source, want string }{
		{"a.py", "def f(p):\n  h = p.get('host', 'x')\n  m = p.get('mode')\n  run('ping ' + h)", "host"},
		{"a.py", "def f():\n  data = request.get_json()\n  h = data.get('host', '').strip()\n  run(f'ping {h}')", "host"},
		{"a.py", "def f(p):\n  run(p['host'] + p.name)", ""},
		{"a.py", "def f(self, name):\n  tool = os.environ.get('TOOL') or self.options.get('tool')\n  run(tool)", ""},
		{"a.js", "app.get('/p', (req, res) => {\n  const { host = 'x', mode } = req.query;\n  exec(`ping ${host}`);\n})", "host"},
		{"a.js", "function f(options) {\n  const n = 1;\n  exec('ping ' + (options.host || 'x') + options['count'] + process.env.X);\n}", "host count"},
		{"a.js", "function f(req) {\n  const q = new URL(req.url, base).searchParams;\n  exec(q.get('host') || 'x');\n}", "host"},
		{"a.js", "function f({ host = 'x' }, name) {\n  exec(host + name.length);\n}", "host"},
		{"a.go", "package a\nfunc f(w W, r *R) {\n\th := r.URL.Query().Get(\"host\")\n\trun(\"ping \" + h + r.Method)\n}", "host"},
	} {
		file := Parse(c.file, []byte(c.source+"\n"))
		line := len(file.Lines())
		if c.file != "a.py" {
			line--
		}
		if got := strings.Join(file.Fields(file.At(line)), " "); got != c.want {
			t.Errorf("%s\ngot %q, want %q", c.source, got, c.want)
		}
	}
}
