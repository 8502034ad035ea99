package gate

import (
	"strings"
	"testing"
)

func TestWhyNeighbour(t *testing.T) {
	lines := func(text string) sourceLines { return strings.Split(text, "\n") }
	both := lines("def ping(h):\n  shell(h)\ndef trace(h):\n  shell(h)")
	pingFixed := lines("def ping(h):\n  run([h])\ndef trace(h):\n  shell(h)")
	quoted := lines("import q\ndef ping(h, n):\n  if (h):\n    shell(q(h))\ndef trace(h):\n  run([h])")
	onlyPing := lines("def ping(h):\n  shell(h)")
	traceAdded := lines("def ping(h):\n  run([h])\ndef trace(h):\n  shell(h + n)")
	ping := []string{"ping"}
	for name, c := range map[string]struct {
		matched
		want string
	}{
		"no line, and no change":            {matched{line: 4}, ""},
		"lines above it have moved":         {matched{line: 4, named: 2, head: both, words: []string{"trace"}}, ""},
		"moved, and reached from outside":   {matched{line: 4, named: 2, head: both}, ""},
		"moved within its function":         {matched{line: 4, named: 3, head: quoted, words: ping}, ""},
		"it calls the function at its line": {matched{line: 4, named: 2, head: pingFixed, words: ping}, "names line 2"},
		"the same code in another place":    {matched{line: 4, named: 2, base: both, head: pingFixed, words: ping}, "names line 2"},
		"one is fixed and another added":    {matched{line: 4, named: 2, base: onlyPing, head: traceAdded, words: ping}, "names line 2"},
		"an id passes to an identical line": {matched{line: 4, byID: true, base: both, head: pingFixed, firedOnBase: true, stack: []int{2}}, "another function"},
		"an id stays with its line":         {matched{line: 4, byID: true, base: traceAdded, head: traceAdded, firedOnBase: true, stack: []int{2}}, ""},
		"the line moves":                    {matched{line: 3, named: 2, base: onlyPing, head: append(sourceLines{""}, onlyPing...)}, ""},
		"the fix is still flagged":          {matched{line: 4, named: 2, base: onlyPing, head: quoted}, ""},
		"the stack is in its function":      {matched{line: 4, base: onlyPing, head: quoted, firedOnBase: true, stack: []int{2}}, ""},
		"the stack is elsewhere":            {matched{line: 4, base: both, head: pingFixed, firedOnBase: true, stack: []int{2}}, "another function"},
		"no stack, and the fix is there":    {matched{line: 4, base: onlyPing, head: quoted, firedOnBase: true, edited: true}, ""},
		"no stack, and the fix is not":      {matched{line: 4, base: both, head: pingFixed, firedOnBase: true}, "as it was"},
		"new code under an old proof":       {matched{line: 4, base: pingFixed[:2], head: pingFixed}, "older"},
		"new code that comes with a proof":  {matched{line: 4, base: pingFixed[:2], head: pingFixed, proofIsNew: true}, ""},
	} {
		if got := c.whyNeighbour(); !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestFunction(t *testing.T) {
	for source, want := range map[string]string{
		"func (s *S) Ping(h string) {\n\tif ok(h) {\n\t} else {\n\t\tHERE": "func (s *S) Ping",
		"int ping(char *h)\n{\n#ifdef X\n  HERE":                           "int ping",
		"class A:\n  def ping(\n    h,\n  ):\n\n    HERE":                  "def ping",
		"app.get('/ping', (req, res) => {\r\n  HERE":                       "app.get('/ping', ",
		"def ping(h):\n  pass\nHERE":                                       "",
	} {
		lines := sourceLines(strings.Split(source, "\n"))
		if _, got := lines.function(len(lines)); got != want {
			t.Errorf("%q: got %q, want %q", source, got, want)
		}
	}
}
