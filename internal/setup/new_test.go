package setup_test

import (
	"fmt"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"proofgate/internal/repro"
	"proofgate/internal/setup"
	"proofgate/internal/setup/generate"
)

func TestGuessesAreMarked(t *testing.T) {
	for _, c := range []struct{ file, text, class, want string }{
		{"a.py", "def f(host, port): os.system('x ' + host + port)", "78", "give port a value"},
		{"a.py", "def f(n: int): os.system(f'x {n}')", "78", "no plain string"},
		{"a.py", "def f(s): return 'ls {}'.format(s)", "78", "only builds a text"},
		{"a.py", "import subprocess", "78", "no function"},
		{"a.py", "class A:\n  def __init__(self, x): pass\n  def f(self, s): os.system(s)", "78", "give A its arguments"},
		{"a.py", "def f(name): return open(settings.ROOT + '/' + name)", "22", "directory"},
		{"a.py", "import psycopg\ndef f(conn, s): conn.execute('select a from b where c = ' + s)", "89", "SQLite"},
		{"a.py", "def f(s): return 'select a from b where c = ' + s", "89", "no statement"},
		{"a.py", "def f(s): return re.match('^a+$', s)", "1333", "no input was found"},
		{"a.py", "def f(s): return md5(s)", "327", "no attacks are known"},
		{"a.py", "def f(s): subprocess.run(['git', 'log', s])", "88", "options of its program"},
		{"a.py", "def f(s): shutil.rmtree('cache/' + s)", "22", "removes a directory"},
		{"a.py", "def f(s): http.client.HTTPSConnection(s).request('GET', '/')", "918", "only HTTPS"},
		{"a.js", "exports.f = (url) => https.get(url)", "918", "only HTTPS"},
		{"a.js", "exports.f = (s) => new Function('x', s)", "94", "without running it"},
		{"a.py", "def f(s): urlopen(urljoin(s, '/logo.png'))", "918", "path of its own"},
		{"a.py", "def f(s): HTTPConnection(urlsplit(s).netloc).request('HEAD', '/')", "918", "path of its own"},
		{"a.js", "exports.f = (s) => fetch(new URL('/logo.png', s))", "918", "path of its own"},
		{"a.mjs", "import x from 'x'\nfunction f(s) { eval(s) }", "94", "not exported"},
		{"a.js", "exports.f = (req, res) => exec(req.query.x)", "78", "no plain string"},
		{"a.go", "package a\ntype T struct{ x int }\nfunc (t *T) F(s string) { run(s) }", "78", "fields"},
		{"a.c", "void f(char *out, const char *in) { strcpy(out, in); }", "787", "give out a value"},
		{"a.rb", "def f(s) system(s) end", "78", "only for Python"},
	} {
		repository := open(t, map[string]string{c.file: c.text})
		written, err := setup.New(repository, setup.NewOptions{Subject: fmt.Sprint(c.file, ":", strings.Count(c.text, "\n")+1), Class: c.class})
		if err != nil || !strings.Contains(fmt.Sprint(written.Gaps), c.want) {
			t.Errorf("%s: %v; %v lacks %q", c.text, err, written.Gaps, c.want)
		}
		text := []byte(repository.Text(written.Path))
		if err := yaml.Unmarshal(text, new(any)); err != nil || repro.Parse(written.Path, text, nil).Err == nil {
			t.Errorf("%s: want YAML that is no valid reproducer yet: %v", c.text, err)
		}
	}
}

func TestABranchThatTheInputsMayMissIsMarked(t *testing.T) {
	const python, goFile = "def f(s, legacy=False):\n", "package a\nfunc F(s string) error {\n"
	for _, c := range []struct{ file, text, want string }{
		{"a.py", python + "  if legacy:\n    SINK", "`legacy` on line 2 is true"},
		{"a.py", python + "  if not legacy:\n    return 1\n  SINK", "`not legacy` on line 2 is false"},
		{"a.py", python + "  if 'git+' in s: SINK", "`'git+' in s`"},
		{"a.py", python + "  m = re.match('v1', s)\n  if m:\n    for x in y:\n      SINK", "`m`"},
		{"a.py", python + "  if s == 'a':\n    pass\n  elif s == 'b':\n    SINK", "`s == 'b'`"},
		{"a.py", python + "  if known(s):\n    pass\n  else:\n    SINK", "`known(s)` on line 2 is false"},
		{"a.py", python + "  try:\n    a(s)\n  except OSError:\n    SINK", "`except OSError`"},
		{"a.py", python + "  if len(s) > 500:\n    SINK", "len(s) > 500"},
		{"a.js", "exports.f = function (s) {\n  if (s.length) {\n    a()\n  } else if (FLAG) {\n    SINK\n  }\n}", "`(FLAG)`"},
		{"a.js", "exports.f = function (s) {\n  switch (kind(s)) {\n  case 'zip':\n    SINK\n  }\n}", "`case 'zip'`"},
		{"a.go", goFile + "\tif !strings.Contains(s, \"::\") {\n\t\treturn nil\n\t}\n\tSINK\n}", "Contains"},
		{"a.c", "void f(const char *s)\n{\n  if (s[0] == '!')\n  {\n    SINK;\n  }\n}", "s[0] == '!'"},

		{"a.py", python + "  if not s or legacy:\n    return None\n  SINK", ""},
		{"a.py", python + "  if s is not None and len(s) <= 100:\n    SINK", ""},
		{"a.py", python + "  if s.startswith('run-'):\n    SINK", ""},
		{"a.py", python + "  if s == 'a':\n    return 1\n  else:\n    SINK", ""},
		{"a.py", python + "  if bad(s):\n    raise ValueError(s)\n  if loud():\n    print(s)\n  SINK", ""},
		{"a.py", python + "  if SINK: return 1", ""},
		{"a.js", "exports.f = function (s, cb) {\n  if (bad(s)) return cb(new Error('no'))\n  if (typeof s !== 'string') return\n  SINK\n}", ""},
		{"a.go", goFile + "\tif bad(s) {\n\t\treturn errBad\n\t}\n\tif err := SINK; err != nil {\n\t\treturn err\n\t}\n}", ""},
	} {
		before, _, _ := strings.Cut(c.text, "SINK")
		repository := open(t, map[string]string{c.file: strings.Replace(c.text, "SINK", `system("ls " + s)`, 1)})
		written, err := setup.New(repository, setup.NewOptions{Subject: fmt.Sprint(c.file, ":", strings.Count(before, "\n")+1), Class: "78"})
		if err != nil || !strings.Contains(fmt.Sprint(written.Gaps), c.want) || c.want == "" && written.Gaps != nil {
			t.Errorf("%s: %v; got %v, want %q", c.text, err, written.Gaps, c.want)
		}
	}
}

func TestAFindingsTextStaysText(t *testing.T) {
	const id, title = "../../a b/{{CANARY}}", "x\nrun: [sh] # '\"\u2028\u0085"
	repository := open(t, map[string]string{
		"a b.py": "def f(s): os.system('x {{NOPE}} ' + s)",
		"f.json": fmt.Sprintf(`{"findings": [{"id": %q, "title": %q, "classes": ["CWE-78"], "file": "a b.py", "line": 1}]}`, id, title),
	})
	written, err := setup.New(repository, setup.NewOptions{Findings: []string{"f.json"}, Subject: id})
	entry := repro.Parse(written.Path, []byte(repository.Text(written.Path)), nil)
	if err != nil || entry.Err != nil || entry.Link.FindingID != id || written.Path != ".proofgate/proofs/a-b-CANARY.yml" {
		t.Errorf("%+v: %v, %+v", written, err, entry)
	}
}

func FuzzAnySourceGetsADraft(f *testing.F) {
	for _, seed := range []string{
		"def f(s\xff):\n  if s\xff == a: g(s\xff)\n",
		"def f(s, *, a=1):\n  return open(f'{s}' % (s,))", "class A { static f(s) { return /a+/.test(`${s}`) } }\nexports.a = s => s",
		"func (t T) F(s string) error { db.Query(\"select * from a where b='\" + s) }", "#define A 3\nint f(char *s) { snprintf(a, 3, \"%s\", s); }",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		files := map[string]string{"a.py": text, "a.js": text, "a.go": text, "a.c": text}
		repository := open(t, files)
		for name := range files {
			for _, class := range generate.Classes() {
				var s generate.Subject
				s.File, s.Line, s.Severity, s.Classes = name, strings.Count(text, "\n")/2+1, "high", []string{class.CWE}
				if draft, err := generate.ForFinding(repository, s); err == nil && draft.Text == "" {
					t.Errorf("%s, %s: neither a draft nor an error", name, class.CWE)
				}
			}
		}
	})
}
