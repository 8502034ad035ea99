package place

import (
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"
)

type files = map[string]string

func changeOf(before, after files) Change {
	sources := func(all files) *Sources {
		return NewSources(func(name string) ([]byte, error) {
			if text, found := all[name]; found {
				return []byte(text), nil
			}
			return nil, fs.ErrNotExist
		})
	}
	paths := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(paths)
	return Change{From: sources(before), To: sources(after), Paths: slices.Compact(paths)}
}

func TestFollow(t *testing.T) {
	const (
		other = "def version():\n    return 1\n"
		ping  = "def ping(host):\n    check(host)\n    return os.popen('ping ' + host).read()\n"
		fixed = "def ping(host):\n    check(host)\n    return run(['ping', host])\n"
	)
	probe := strings.Replace(ping, "def ping", "def probe", 1)
	for name, c := range map[string]struct {
		after files
		want  string
	}{
		"shifted":                     {files{"a.py": other + ping}, "a.py ping 3-5 @5-5"},
		"reformatted":                 {files{"a.py": "def ping(\n  host,\n):\n  'Doc.'\n  check(host)  # c\n  return (\n   os.popen(\"ping \" + host).read()\n  )\n"}, "a.py ping 1-8 @6-8"},
		"renamed":                     {files{"a.py": probe + other}, "a.py probe 1-3 @3-3"},
		"moved":                       {files{"a.py": other, "b.py": ping}, "b.py ping 1-3 @3-3"},
		"copied":                      {files{"a.py": probe + ping}, "a.py ping 4-6 @6-6"},
		"rewritten":                   {files{"a.py": fixed}, "a.py ping 1-3 changed"},
		"guard gone":                  {files{"a.py": strings.Replace(ping, "    check(host)\n", "", 1)}, "a.py ping 1-2 @2-2 changed"},
		"old one kept beside the fix": {files{"a.py": fixed + probe}, "a.py ping 1-3 changed"},
		"moved and rewritten":         {files{"b.py": "def ping(h):\n  go(h)\n"}, "b.py ping 1-2 changed"},
		"renamed and rewritten":       {files{"a.py": strings.Replace(fixed, "def ping", "def probe", 1) + other}, "a.py probe 1-3 changed"},
		"extracted":                   {files{"a.py": "def ping(host):\n  return probe(host)\n" + probe}, "a.py probe 3-5 @5-5"},
		"folded": {
			files{"a.py": "def version(a, b, c, host):\n  x = [a, b, c]\n  y = {a: b, b: c}\n  z(x, y, 1, 2, 3)\n  return os.popen('ping ' + host).read()\n"},
			"a.py version 1-5 @5-5 changed",
		},
		"deleted":          {files{"a.py": other}, "a.py file gone changed"},
		"replaced":         {files{"a.py": other + "def total(a, b):\n  return sum([a, b])\n"}, "a.py file gone changed"},
		"file deleted":     {files{"b.py": "x = 1\n"}, " file gone changed"},
		"statement twice":  {files{"a.py": ping + "    return os.popen('ping ' + host).read()\n"}, "a.py ping 1-4 changed"},
		"decorator gained": {files{"a.py": "@login\n" + ping}, "a.py ping 1-4 @4-4 changed"},
	} {
		change := changeOf(files{"a.py": ping + other}, c.after)
		followed := change.Follow(change.From.At("a.py", 3))
		got := followed.Place.File + " " + describe(followed.Place)
		if followed.Gone {
			got += " gone"
		}
		if followed.Changed {
			got += " changed"
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestOnlyLayoutLeavesAFunctionUntouched(t *testing.T) {
	for _, c := range []struct {
		name, before, after string
		touched             int
	}{
		{"a.py", "def f(a):\n  if a:\n    g()\n    h()", "def f(a):\n  if a:\n    g()\n  h()", 1},
		{"a.py", "def f(a):\n  g(q, (a,))", "def f(a):\n  g(q, (a))", 1},
		{"a.py", "def f(a):\n  g('{a}')", "def f(a):\n  g(f'{a}')", 1},
		{"a.py", "def f(a):\n  g('a b')", "def f(a):\n  g('a  b')", 1},
		{"a.py", "def f(a):\n  if a: g('it\\'s'); h()", "def f(a):\n\tif a:\n\t\tg(\"it's\")\n\t\th()", 0},
		{"a.js", "const f = a => { g('x', a)\n h() }", "const f = (a) => {\n  g(\n\"x\",\na,\n);\n  h();\n};", 0},
		{"a.js", "function f(a) { if (a) return\n g() }", "function f(a) { if (a) return g() }", 1},
		{"a.js", "function f(a) { if (a) g() }", "function f(a) { if (a); g() }", 1},
		{"a.js", "app.get('/a', auth, (q) => { g(q) })", "app.get('/a', (q) => { g(q) })", 1},
		{"a.js", "on(() => { a() })\non(() => { b() })", "on(() => { c() })\non(() => { a() })\non(() => { b() })", 1},
		{"a.go", "package a\nfunc F() { g(1, 2) }", "package a\n\n// G.\nfunc G() {\n\tg(\n1,\n2,\n)\n}", 0},
		{"a.py", "def f(a):\n  g('{a}' f'{b}')", "def f(a):\n  g(f'{a}{b}')", 1},
		{"a.py", "def f(a):\n  g('a ' f'{b}', 0XFF)", "def f(a):\n  g(f'a {b}', 0xff)", 0},
		{"a.py", "def f(a):\n  if(a):\n    for (k, v) in (a): g((k), (v * 2) + 1)", "def f(a):\n  if a:\n    for k, v in a: g(k, v * 2 + 1)", 0},
		{"a.py", "def f(a):\n  return ((a or b)) and c", "def f(a):\n  return a or b and c", 1},
		{"a.py", "def f(a):\n  return not (a and b)", "def f(a):\n  return not a and b", 1},
		{"a.py", "def f(a):\n  return c >= (a or b)", "def f(a):\n  return c >= a or b", 1},
		{"a.py", "def f(a):\n  assert (a, 'why')", "def f(a):\n  assert a, 'why'", 1},
		{"a.py", "def f(a):\n  g((a + b).strip())", "def f(a):\n  g(a + b.strip())", 1},
		{"a.py", "def f(a):\n  g()\n  (b,) = a", "def f(a):\n  g()\n  b = a", 1},
		{"a.py", "def f(a):\n  return [f(b) for b in a]", "def each(a):\n  return [each(b) for b in a]", 0},
		{"a.py", "def f(a):\n  return g(a)\ndef g(a):\n  return a.x", "def f(a):\n  return h(a)\ndef h(a):\n  return a.x", 0},
		{"a.py", "def f(a):\n  return g(a)\ndef g(a):\n  return a.x", "def f(a):\n  return str(a)\ndef h(a):\n  return a.x", 1},
		{"a.js", "function f(a) { g({'k': a && b || new C}).catch(h) }", "function f(a) { g({ k: (a && b) || new C() }).catch(h); }", 0},
		{"a.js", "function f(a) { g(a && (b || c)) }", "function f(a) { g(a && b || c) }", 1},
		{"a.js", "function f(a) { g(a - (b - c), !(a in b)) }", "function f(a) { g(a - b - c, !(a in b)) }", 1},
		{"a.js", "function f(a) { g((a, b)) }", "function f(a) { g(a, b) }", 1},
		{"a.php", "<?php function f($a) { g('$a'); }", "<?php function f($a) { g(\"$a\"); }", 1},
	} {
		if got := changeOf(files{c.name: c.before}, files{c.name: c.after}).Touched(c.name); len(got) != c.touched {
			t.Errorf("%q to %q touches %v, want %d", c.before, c.after, got, c.touched)
		}
	}
}

func TestTouchesALineOutsideFunctions(t *testing.T) {
	before := files{"a.py": "import os\nif ok():\n  os.system(x)\n", "a.sh": "run $1\n"}
	for _, c := range []struct {
		name, after string
		line        int
		want        bool
	}{
		{"a.py", "import os, re\ndef f():\n  g()\nif ok():\n  os.system(x)\ny = 1\n", 5, false},
		{"a.py", "import re\nimport os\n", 2, false},
		{"a.py", "import re\nimport os\n", 1, true},
		{"b.py", "import os\nif ok():\n  os.system(x)\n", 3, false},
		{"a.py", "import os\nos.system(x)\n", 2, true},
		{"a.py", "import os\nif ok():\n  os.system(x)\ny = 1\n", 0, true},
		{"a.sh", "run $1  \r\n", 1, false},
		{"a.sh", "run \"$1\"\n", 1, true},
	} {
		if got := changeOf(before, files{c.name: c.after}).Touches(c.name, c.line); got != c.want {
			t.Errorf("%s:%d of %q: got %v", c.name, c.line, c.after, got)
		}
	}
}
