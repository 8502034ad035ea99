package place

import (
	"fmt"
	"strings"
	"testing"

	"proofgate/internal/finding"
)

// describe gives "function first-last @first-last", or "file".
func describe(p finding.Place) string {
	if !p.HasFunction() {
		return "file"
	}
	text := fmt.Sprintf("%s %d-%d", p.Function, p.Lines.First, p.Lines.Last)
	if p.HasStatement() {
		text += fmt.Sprintf(" @%d-%d", p.Statement.First, p.Statement.Last)
	}
	return strings.TrimSpace(text)
}

// samples say after « what the place of each line is.
func samples() map[string]string {
	return map[string]string{
		"a.py": `import os « file
 « file
# Pings. « ping 4-12
@route("/ping") « ping 4-12
async def ping(host: str, « ping 4-12
               n=lambda: 1) -> str: « ping 4-12
    """Doc.""" « ping 4-12
    if host: « ping 4-12 @8-8
        # why « ping 4-12
        return os.popen( « ping 4-12 @10-11
  "x" + host) « ping 4-12 @10-11
    else: return f'{host}' « ping 4-12 @12-12
class Cart: « file
    size = 1 « file
    def add(self): « Cart.add 15-18
        def inner(): run(1) « Cart.add.inner 16-16 @16-16
        x = 1 + \
            2 « Cart.add 15-18 @17-18
run = lambda c: os.system(c) « run 19-19 @19-19`,
		"a.js": `const re = /[/'"(]/, half = 1 / 2 « file
app.get('/ping', auth, async (req, res) => { « get(/ping) 2-9
  exec('ping ' + « get(/ping) 2-9 @3-4
    req.query.h, (err, out) => { « get(/ping) 2-9 @3-4
    res.send(` + "`${out}}`" + `) « get(/ping) 2-9 @5-5
  }, 100) « get(/ping) 2-9
  if (a) « get(/ping) 2-9 @7-7
    b() « get(/ping) 2-9 @8-8
}) « get(/ping) 2-9
exports.run = c => « run 10-11
  exec(c) « run 10-11 @11-11
Cart.prototype.add = function (x) { items.forEach(i => { go(i) }) } « Cart.add 12-12 @12-12
class Shop extends mix(Base) { « file
  static async *list({a}) { « Shop.list 14-16
    return function () { go() } « Shop.list.func 15-15 @15-15
  } « Shop.list 14-16
} « file
module.exports = { a(x) { go() }, « a 18-18 @18-18
  'b': (x) => go(x) } « b 19-19 @19-19
http.createServer((req, res) => { « file
  go(req) « 20-22 @21-21
}) « 20-22
;(function () { « file
  setup() « file
  function inner() { go() } « inner 25-25 @25-25
})() « file
function a(){x()}function b(){y()} « file
function c(url) { « c 28-32
  get(url, {done() { « c 28-32 @29-29
    go() « c.done 29-31 @30-30
  }}) « c.done 29-31
} « c 28-32`,
		"a.tsx": `type F = (a: string) => Thing « file
export default function page<T>(a: T, done: (x: T) => void): Promise<{ a: T }> { « page 2-4
  return <p>it's {a ? f(a) : {}}</p> « page 2-4 @3-3
} « page 2-4
export const run: Runner = async (c: string): Promise<void> => { « run 5-7
  await exec(c) « run 5-7 @6-6
} « run 5-7
class A { « file
  @Get('x') « A.find 9-10
  private find(id: string): string | null { return q(id) } « A.find 9-10 @10-10
} « file`,
		"a.go": `package a « file
// Add adds. « Cart.Add 3-12
func (c *Cart[T]) Add(s string) { « Cart.Add 3-12
	if err := run(s, « Cart.Add 3-12 @4-5
		1); err != nil { « Cart.Add 3-12 @4-5
	} else if b() { « Cart.Add 3-12 @6-6
		go func() { « Cart.Add 3-12 @7-7
			run(s) « Cart.Add 3-12 @8-8
		}() « Cart.Add 3-12
	} « Cart.Add 3-12
	mux.HandleFunc("GET /x", func(w W) { run(w) }) « Cart.Add.HandleFunc(GET /x) 11-11 @11-11
} « Cart.Add 3-12
var f = func() { « f 13-15
	run() « f 13-15 @14-14
} « f 13-15`,
		"a.cpp": `#include <a.h> « file
static int « Cart.add 2-8
Cart::add(char *s) const « Cart.add 2-8
{ « Cart.add 2-8
  for (i = 0; i < 3; i++) « Cart.add 2-8 @5-5
    strcpy(a, « Cart.add 2-8 @6-7
      s); « Cart.add 2-8 @6-7
} « Cart.add 2-8`,
		"A.java": `class A { « file
  @Path("x") « A.run 2-5
  void run(String c) throws IOException { « A.run 2-5
    exec(c); « A.run 2-5 @4-4
  } « A.run 2-5
} « file`,
		"bin/tool": "#!/usr/bin/env python3 « f 2-3\ndef f():\n  g() « f 2-3 @3-3",
		"a.rb":     "def f\n  g « file\nend",
	}
}

func withoutMarks(sample string) (source string, wants []string) {
	for line := range strings.SplitSeq(sample, "\n") {
		code, want, _ := strings.Cut(line, " « ")
		source, wants = source+code+"\n", append(wants, want)
	}
	return source, wants
}

func TestEachLineHasItsPlace(t *testing.T) {
	for name, sample := range samples() {
		source, wants := withoutMarks(sample)
		for _, saved := range []string{source, "\ufeff" + strings.ReplaceAll(source, "\n", "\r\n")} {
			file := Parse(name, []byte(saved))
			for i, want := range append(wants, "file") {
				if got := describe(file.At(i + 1)); want != "" && got != want {
					t.Errorf("%s:%d: got %q, want %q", name, i+1, got, want)
				}
			}
		}
	}
}

func TestNamed(t *testing.T) {
	file := Parse("a.js", []byte("class A { add() {\n a()\n} }\nclass B { add() {\n b()\n} }\nfunction x(){p()}function y(){q()}"))
	for _, c := range []struct {
		name string
		line int
		want string
	}{
		{"A.add", 0, "A.add 1-3"},
		{"B::add()", 2, "B.add 4-6"},
		{"A.prototype.add", 2, "A.add 1-3 @2-2"},
		{"add", 5, "B.add 4-6 @5-5"},
		{"add", 0, "file"},
		{"y", 7, "y 7-7"},
		{"gone", 2, "file"},
	} {
		if p, found := file.Named(c.name, c.line); describe(p) != c.want || found != p.HasFunction() {
			t.Errorf("%s near %d: got %s, %v, want %s", c.name, c.line, describe(p), found, c.want)
		}
	}
}

func TestTextAndLiterals(t *testing.T) {
	file := Parse("a.js", []byte("const re = /a+\\/$/g\nfunction f(s) {\n  return go('it\\'s\\n',\n    re)\n}"))
	lines := file.At(4).Statement
	got := fmt.Sprintf("%q %q %q %q", file.Text(lines), file.Strings(lines), file.Words(lines), file.Patterns(lines))
	if want := `"return go('it\\'s\\n',\n    re)" ["it's\n"] ["return" "go" "re"] ["a+\\/$"]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestPatternsAreJoinedFromConstants(t *testing.T) {
	for name, source := range map[string]string{
		"a.py": "WORD = r'\\w+'\nRE = re.compile('^(' + WORD + ')'\n  '+$')\nRE.match(s)",
		"a.js": "const word = '\\\\w+'\nconst re =\n  new RegExp(`^(${word})+$`)\nre.test(s)",
	} {
		if got := Parse(name, []byte(source)).Patterns(finding.Span{First: 4, Last: 4}); fmt.Sprint(got) != `[^(\w+)+$]` {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestMembersAndCalls(t *testing.T) {
	file := Parse("a.js", []byte("const doc = {a: [1, 'x']}\nfunction f({b}, o) { o.c.run(o['d'], doc, k => k, true) }"))
	if got := fmt.Sprint(file.Members(file.Whole())); got != "[b c d]" {
		t.Errorf("the members are %s", got)
	}
	got := fmt.Sprint(file.Calls()[0])
	if want := "{run true [{ unknown  []} { object  [{a list  [{ word 1 []} { text x []}]}]} { function  []} { word true []}]}"; got != want {
		t.Errorf("the call is %s", got)
	}
}

func FuzzBrokenCodeHasPlaces(f *testing.F) {
	for name, sample := range samples() {
		source, _ := withoutMarks(sample)
		for cut := 0; cut < len(source); cut += 23 {
			f.Add(name, source, source[:cut]+source[min(cut+3, len(source)):])
		}
	}
	f.Fuzz(func(t *testing.T, name, before, after string) {
		change := changeOf(map[string]string{name: before}, map[string]string{name: after})
		for _, c := range []Change{change, change.Reverse()} {
			c.From.File(name).Calls()
			for line := range len(c.From.File(name).lines) + 2 {
				p := c.From.At(name, line)
				if p.HasStatement() && (!p.Statement.Holds(line) || !p.Lines.Holds(line)) {
					t.Errorf("line %d is not in its place, %s", line, describe(p))
				}
				c.Follow(p)
				c.From.File(name).Patterns(p.Statement)
				c.Touches(name, line)
			}
		}
	})
}
