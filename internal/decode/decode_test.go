package decode

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf16"
)

const byteOrderMark = "\uFEFF"

func asUTF16(text string, order binary.AppendByteOrder) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func mustParse(t *testing.T, name, text string) Value {
	t.Helper()
	root, err := Parse(name, []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const asJSON, asYAML = "{\n  \"a\": \"é😀\\nb\\n\",\n  \"n\": [1, true]\n}\n", "a: |\n  é😀\n  b\nn: [1, true]\n"
	want := map[string]any{"a": "é😀\nb\n", "n": []any{1.0, true}}
	files := map[string]string{
		"log before.json":   "[main]\tINFO\tprofile {x} loaded\nwarning: slow\n" + asJSON,
		"log after.json":    asJSON + "Scan done: 2 findings\n",
		"json log.json":     `{"level":"info","msg":"start"}` + "\n" + asJSON + `{"level":"info","msg":"done"}`,
		"log, no extension": "Running...\r\n" + asJSON,
		"json in.yml":       asJSON,
		"comment first.yml": "# note\n" + asJSON,
		"yaml in.json":      asYAML,
		"flow.yml":          `{"a": "é😀\nb\n", n: [1, true],}`,
		"markers.yml":       "---\n" + asYAML + "---\n",
		"merge.yml":         "<<: [{n: [1, true], a: lost}, {n: lost}]\na: \"é😀\\nb\\n\"\n",
	}
	for extension, text := range map[string]string{".json": asJSON, ".yml": asYAML} {
		files["bom"+extension] = byteOrderMark + text
		files["crlf"+extension] = strings.ReplaceAll(text, "\n", "\r\n")
		for _, order := range []binary.AppendByteOrder{binary.LittleEndian, binary.BigEndian} {
			files[order.String()+" bom"+extension] = asUTF16(byteOrderMark+text, order)
		}
	}
	for name, text := range files {
		if got := mustParse(t, name, text).Plain(); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func aliasBomb(leaf string) string {
	bomb := "a0: &a0 [" + leaf + "]\n"
	for i := 1; i < 30; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [*a%d, *a%d]\n", i, i, i-1, i-1)
	}
	return bomb
}

func TestRefusalsNameLineAndCause(t *testing.T) {
	for _, c := range []struct {
		name, text string
		line       int
		want       string
	}{
		{"a.json", "{\n\"a\": 1,\n\"b\": }", 3, "not valid JSON"},
		{"a.json", "log\n{\"a\": [\n{\"b\": 1}\n", 4, "ends too early"},
		{"a.json", "{\"a\": 1}\n{\"a\": 2}", 2, "second JSON document"},
		{"a.json", `{"a": 1}{"a": 2}`, 1, "second JSON document"},
		{"a.json", "{\"a\": 1}\n, \"b\": 2}", 2, "text follows"},
		{"a.json", "{\"a\": 1}\nlog\n  {\"b\": 2}", 2, "text follows"},
		{"a.json", "{\"a\": 1,\n\"\\u0061\": 2}", 2, `duplicate key "a", first given on line 1`},
		{"a.sarif", "error: no: such: scanner\n", 1, "holds no JSON object"},
		{"a.json", `{"a":` + strings.Repeat("[", 1e5), 1, "limit of 200 levels"},
		{"a.json", `{"a":[` + strings.Repeat("0,", MaxValues) + "0]}", 1, "limit of 2000000 values"},
		{"a.json", "\x1f\x8b\x08\x00", 0, "compressed"},
		{"a.json", "\xff\xfe\x00\x00{\x00\x00\x00", 0, "UTF-32"},
		{"a.yml", asUTF16("a: 1\n", binary.LittleEndian), 0, "UTF-16 with no byte order mark"},
		{"a.json", "\xff\xfe{\x00}", 1, "holds no JSON object"},
		{"a.yml", "failOn: low\n{\"a\": 1}\n", 2, "remove the lines before it"},
		{"a.yml", "{\"a\": 1}\nfailOn: low\n", 2, "text follows"},
		{"a.yml", "a: 1\nb: caf\xe9\n", 2, "not UTF-8"},
		{"a.yml", "a: 1\nb: 2\na: 3\n", 3, "duplicate key"},
		{"a.yml", "a: 1\n---\nb: 2\n", 3, "second YAML document"},
		{"a.yml", "a: 1\nrun: [{{PYTHON}}, x]\n", 2, `as in "{{INPUT}}"`},
		{"a.yml", "a: 1\nb: 2\nrun: [x, touch {{CANARY}}]\nc: 3\n", 3, `as in "{{INPUT}}"`},
		{"a.yml", "a: 1\nb:\n  - x\n  - {{ROOT}}/y\n", 4, `as in "{{INPUT}}"`},
		{"a.yml", "a: 1\nb:\n\tc: 1\n", 3, "not tabs"},
		{"a.yml", "a: 1\nb:\n  c: 1\n  d: 2\n e: 3\n", 5, "indentation"},
		{"a.yml", "a: 1\nb: \"C:\\dir\"\n", 2, "single quotes"},
		{"a.yml", "a: 1\nb: *star\n", 2, "no anchor"},
		{"a.yml", "a:\n- !!python/object/apply:os.system [x]\n", 2, "as a tag"},
		{"a.yml", "a: &a [*a]\n", 1, "holds itself"},
		{"a.yml", "```yaml\na: 1\n```\n", 1, "Markdown fence"},
		{"a.yml", "a: 1\nb:\u00a02\nc: 3\n", 2, "no-break space"},
		{"a.json", "{\"a\": [1,\n]}", 1, "remove the comma"},
		{"a.yml", "<<: 1\n", 1, "only maps"},
		{"a.yml", aliasBomb("x"), 15, "aliases stand for more"},
		{"a.yml", aliasBomb(strings.Repeat("x", 1<<20)), 5, "aliases stand for more"},
		{"a.yml", strings.Repeat("[", 1e5), 1, "limit of 200 levels"},
		{"a.yml", strings.Repeat("[", 201) + strings.Repeat("]", 201), 1, "limit of 200 levels"},
		{"a.yml", strings.Repeat("a", MaxYAMLBytes+1), 0, "16 MiB"},
		{"a.yml", "[" + strings.Repeat("0,", MaxValues+1) + "]", 0, "limit of 2000000 values"},
	} {
		_, err := Parse(c.name, []byte(c.text))
		got, ok := errors.AsType[*Error](err)
		if !ok || got.File != c.name || got.Line != c.line || got.Remedy == "" || !strings.Contains(got.Error(), c.want) {
			t.Errorf("%s: got %v, want line %d and %q", Quote(c.text), err, c.line, c.want)
		}
	}
}

func TestScalarsKeepTheirSpelling(t *testing.T) {
	words := []string{"0123456789", "-3", "true", "True", "1.10", "1e3", "0x1F", "-0", "null", "~", "2099-01-01", "12345678901234567890", ".inf"}
	root := mustParse(t, "a.yml", "["+strings.Join(words, ", ")+"]")
	for i, item := range root.Items() {
		if got := item.Literal(); got != words[i] {
			t.Errorf("got %q, want %q", got, words[i])
		}
	}
	recorded, _ := json.Marshal(map[string]any{"a": root.Plain()})
	for i, item := range mustParse(t, "a.json", string(recorded)).Get("a").Items() {
		if got := item.Literal(); got != words[i] {
			t.Errorf("through JSON: got %q, want %q", got, words[i])
		}
	}
}

func TestValuesRecordTheFirstMistake(t *testing.T) {
	for want, read := range map[string]func(Value){
		`a.yml:3: top: unknown key "timout"; did you mean timeout?`:  func(v Value) { v.Keys("n", "timeout", "list") },
		`a.yml:2: top.n: "11" is out of range; use a whole number`:   func(v Value) { v.Get("n").Int(0, 1, 10) },
		`a.yml:3: top.timout: expected a whole number, found "1.5"`:  func(v Value) { v.Get("timout").Int(0, 1, 10) },
		`a.yml:2: top.n: expected a time such as 20s, found "11"`:    func(v Value) { v.Get("n").Duration(0, 0, time.Hour) },
		`a.yml:2: top.n: expected true or false`:                     func(v Value) { v.Get("n").Bool(false) },
		`a.yml:2: top.n: expected a list`:                            func(v Value) { v.Get("n").Items() },
		`a.yml:4: top.list: expected a map, found a list`:            func(v Value) { v.Get("list").Keys("a") },
		`a.yml:6: top.list[1]: expected text, found nothing`:         func(v Value) { v.Get("list").Items()[1].Literal() },
		`a.yml:5: top.list[0]: unknown value "wran"; did you mean w`: func(v Value) { Choice(v.Get("list").Items()[0], "", "warn", "fail") },
		`a.yml:1: top.gone.deeper: this is required; add it`:         func(v Value) { v.Get("gone").Get("deeper").Require("add it") },
	} {
		root := mustParse(t, "a.yml", "top:\n  n: 11\n  timout: 1.5\n  list:\n  - wran\n  -\n")
		read(root.Get("top"))
		root.Fail("a later mistake", "")
		if err := root.Err(); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestSuggest(t *testing.T) {
	choices := []string{"failOn", "onUnproven", "fix"}
	for word, want := range map[string]string{"fail_on": "failOn", "failsOn": "failOn", "failon_severity": "failOn", "onunporven": "onUnproven", "banana": "", "": ""} {
		if got := nearest(word, choices); got != want {
			t.Errorf("nearest(%q) = %q, want %q", word, got, want)
		}
	}
}

func TestOutlineKeepsLinesPastWhatItSkips(t *testing.T) {
	root, err := Outline("a.json", []byte("{\"list\": [\n{\"n\": 1,\n\"s\": \"]}\\\"\"},\n{\"n\": \"x\"}]}"), 2)
	if err != nil {
		t.Fatal(err)
	}
	var item struct{ N int }
	for _, v := range root.Get("list").Items() {
		v.Unmarshal(&item)
	}
	if want := `a.json:4: list[1]: "N" cannot be a JSON string`; item.N != 1 || !strings.HasPrefix(fmt.Sprint(root.Err()), want) {
		t.Errorf("got %d and %v", item.N, root.Err())
	}
}

// FuzzParse holds the JSON reader to encoding/json, and every refusal to naming its file and remedy.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{`{"a":[1,-2.5e3,"\u00e9\ud83d",null,{"b":false}]}`, "log\n{\"a\":1}\nlog", "a: &x [1]\nb: *x\n<<: {c: 1}\n", "\xff\xfea\x00"} {
		f.Add([]byte(seed), true)
		f.Add([]byte(seed), false)
	}
	f.Fuzz(func(t *testing.T, data []byte, namedJSON bool) {
		name := map[bool]string{true: "a.json", false: "a.yml"}[namedJSON]
		root, err := Parse(name, data)
		if err != nil {
			if refusal, ok := errors.AsType[*Error](err); !ok || refusal.File != name || refusal.Remedy == "" {
				t.Fatalf("unhelpful error: %#v", err)
			}
			return
		}
		got := root.Plain()
		if _, err := json.Marshal(got); err != nil {
			t.Fatal(err)
		}
		var want map[string]any
		if json.Unmarshal(data, &want) == nil && want != nil && findJSON(data) >= 0 && !reflect.DeepEqual(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
