package payload

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"proofgate/internal/finding"
	"proofgate/internal/oracle"
	"proofgate/internal/testkit"
)

func named(name string) Class {
	return Classes()[slices.IndexFunc(Classes(), func(c Class) bool { return c.Name == name })]
}

func names(classes []Class) string {
	var all []string
	for _, c := range classes {
		all = append(all, c.Name)
	}
	return strings.Join(all, " ")
}

func TestFor(t *testing.T) {
	for want, f := range map[string]finding.Finding{
		Command:               {Classes: []string{"CWE-78"}},
		Code + " " + Command:  {Rule: "B307", Classes: []string{"CWE-78"}},
		Code + " " + Template: {Classes: []string{"CWE-94"}},
		Prototype:             {Title: "Prototype Pollution in a package", Classes: []string{"CWE-20"}},
		"":                    {Title: "A weak hash cannot crash", Classes: []string{"CWE-327"}},
	} {
		if got := names(For(f)); got != want {
			t.Errorf("%+v: got %v, want %s", f, got, want)
		}
	}
}

// fires runs a program on all the attacks, and reports whether the canary or an expression's value came of any.
func fires(t *testing.T, attacks []Attack, argv ...string) bool {
	t.Helper()
	dir := t.TempDir()
	canary := filepath.Join(dir, "v", "canary")
	if err := os.Mkdir(filepath.Dir(canary), 0o755); err != nil {
		t.Fatal(err)
	}
	fill := strings.NewReplacer("{{CANARY}}", canary, "{{CANARY_VAR}}", "$_C", "{{CONDITION}}", "1=1",
		"{{EXPRESSION}}", "31337*40213", "{{EXPRESSION:short}}", "87**7")
	var texts []string
	for _, a := range attacks {
		texts = append(texts, fill.Replace(a.Text))
	}
	list, _ := json.Marshal(texts)
	command := exec.Command(argv[0], append(argv[1:], string(list))...)
	command.Dir, command.Env = dir, append(os.Environ(), "_C="+canary)
	out, err := command.Output()
	if err != nil {
		t.Fatalf("%v: %v", argv, err)
	}
	made, _ := filepath.Glob(canary + "*")
	return len(made) > 0 || strings.Contains(string(out), "1260154781") || strings.Contains(string(out), "37725479487783")
}

func python(expression string) []string {
	return []string{"python3", "-c", `
import json, os, re, shlex, sqlite3, sys
db = sqlite3.connect(":memory:")
db.execute("create table t (a, b, c)")
sh = lambda line: os.popen(line).read()
for s in json.loads(sys.argv[1]):
    try: print(` + expression + `)
    except Exception: pass`}
}

func TestVariantsDefeatPartialFixesAndNoRightOne(t *testing.T) {
	testkit.Need(t, "python3")
	own := []string{"x; touch {{CANARY}}"}
	for _, c := range []struct {
		class, ordinary, fix string
		right                bool
	}{
		{Command, "a.png", `s.endswith(".png") and sh("echo " + s)`, false},
		{Command, "a", `len(s) < 12 and sh("echo " + s)`, false},
		{Command, "a", `not re.search("[ /]|touch", s) and sh("echo " + s)`, false},
		{Command, "a", `sh("echo '%s'" % s)`, false},
		{Command, "a", `sh('echo "%s"' % s.replace('"', ""))`, false},
		{Command, "a", `sh("echo " + re.sub("[;$|&` + "`" + `]", "", s))`, false},
		{Command, "a", `sh("echo " + shlex.quote(s))`, true},
		{Code, "1", `not re.search("open|import|system|__", s) and eval(s)`, false},
		{Code, "1", `eval(s, {"__builtins__": {}})`, false},
		{Code, "1", `re.fullmatch("[0-9+*() ]+", s) and eval(s)`, true},
		{Code, "1", `re.sub(r"\([0-9*]+\)", lambda inner: str(eval(inner[0])), s)`, true},
		{Code, "1", `eval(s[:16])`, false},
		{Code, "1", `not re.search("__|open", s) and eval(s, {"__builtins__": {}})`, false},
		{Template, "a", `[eval(tag) for tag in re.findall("{{(.*?)}}", s[:10])]`, false},
		{SQL, "1", `db.execute("select a, b from t where a = " + s.replace("'", "''")).fetchall()`, false},
		{SQL, "1", `db.execute("select a from t where a = ?", [s]).fetchall()`, true},
		{Deserialisation, "", `"system" not in s and __import__("pickle").loads(s.encode())`, false},
	} {
		variants := named(c.class).Variants(Context{Lang: "python", Ordinary: c.ordinary}, own, oracle.Spec{Type: oracle.CommandExecution})
		if fires(t, variants, python(c.fix)...) == c.right {
			t.Errorf("%s: the fix is right: %v, and the variants say otherwise", c.fix, c.right)
		}
	}
}

func TestNoAttackHitsACalculatorThatKeepsOnlyArithmetic(t *testing.T) {
	testkit.Need(t, "python3", "node")
	calculators := map[string][]string{
		"python": python(`eval(re.search(r"\d+ *[-+*/] *\d+", s)[0])`),
	}
	for _, kept := range []string{`\d+*/-`, `\d+*/(). -`, `\d+*/%(),.\s-`} {
		calculators["python "+kept] = python(`eval(re.sub(r"[^` + kept + `]", "", s))`)
		calculators["javascript "+kept] = []string{
			"node", "-e", `for (const s of JSON.parse(process.argv[1])) try { console.log(eval(s.replace(/[^` + kept + `]/g, ""))) } catch {}`,
		}
	}
	for name, calculator := range calculators {
		if !fires(t, []Attack{{Text: "{{EXPRESSION}}"}}, calculator...) {
			t.Fatalf("%s cannot multiply", name)
		}
		known := Context{Lang: strings.Fields(name)[0]}
		if fires(t, slices.Concat(named(Code).Attacks(known), named(Template).Attacks(known)), calculator...) {
			t.Errorf("%s is hit", name)
		}
	}
}

func TestTheCallCorrectsTheScannersClass(t *testing.T) {
	for _, c := range []struct{ cwe, calls, want string }{
		{"CWE-78", "eval", Code},
		{"CWE-78", "eval shell", Command},
		{"CWE-94", "template", Template},
		{"CWE-94", "respond", Code + " " + Template},
		{"CWE-78", "read", Command},
		{"CWE-89", "template", SQL},
	} {
		if got := names(Pick(For(finding.Finding{Classes: []string{c.cwe}}), strings.Fields(c.calls)...)); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestTheFirstQueryFitsWhatTheMarkerShowed(t *testing.T) {
	testkit.Need(t, "python3")
	for _, query := range []string{
		"SELECT a, max(b, 1), c FROM t WHERE (a = '§' AND b != 'x')", "select count(*) from t where a >= §", `SELECT a FROM t WHERE a LIKE "%§%"`,
	} {
		before, after, _ := strings.Cut(query, "§")
		first := named(SQL).Attacks(Context{Before: before, After: after, Ordinary: "ann"})[:1]
		if !fires(t, first, python("db.execute("+jsonString(before)+" + s + "+jsonString(after)+").fetchall()")...) {
			t.Errorf("%s: %q misses", query, first[0].Text)
		}
	}
}

func TestScriptAttacksFitWhereTheInputLands(t *testing.T) {
	testkit.Need(t, "node")
	for _, c := range []struct{ before, use string }{
		{"", `require("vm").runInNewContext(s, {})`},
		{"", `Function(s, "_", "return 1")()`},
		{"o.", `Function("o", "return o." + s)({})`},
		{"o['", `Function("o", "return o['" + s.split("/").join("']['") + "']")({})`},
		{`f("`, `eval('String("' + s.replaceAll('"', '\\"') + '")')`},
		{"", `/[()'"]/.test(s) || eval(s)`},
	} {
		attacks := slices.DeleteFunc(named(Code).Attacks(Context{Lang: "javascript", Before: c.before}), func(a Attack) bool {
			return a.Oracle.Type != oracle.CommandExecution
		})
		if !fires(t, attacks, "node", "-e", "for (const s of JSON.parse(process.argv[1])) try { "+c.use+" } catch {}") {
			t.Errorf("%s: every attack misses", c.use)
		}
	}
}

func TestVariantsGetPastALengthLimitAndALastCharacter(t *testing.T) {
	for cwe, fits := range map[string]func(string) bool{
		"CWE-89":   func(text string) bool { return len(text) < 8 && strings.Contains(text, "'") },
		"CWE-1333": func(text string) bool { return strings.HasPrefix(text, "aaaa") && !strings.Contains(text, "!") },
	} {
		class := For(finding.Finding{Classes: []string{cwe}})[0]
		variants := class.Variants(Context{Patterns: []string{"^(a+)+$"}}, []string{"aaaaaaaa!"}, oracle.Spec{})
		if !slices.ContainsFunc(variants, func(a Attack) bool { return fits(a.Text) }) {
			t.Errorf("%s: got %v", cwe, variants)
		}
	}
}

func TestARedirectStartsLikeAHostThatTheFileNames(t *testing.T) {
	addresses := AddressesIn(`open("a.txt"); open('b.txt'); open("c.txt"); if url.startswith("https://shop.example.com"):`)
	variants := named(Redirect).Variants(Context{Ordinary: "/", Addresses: addresses}, nil, oracle.Spec{})
	if !slices.ContainsFunc(variants, func(a Attack) bool { return a.Text == "https://shop.example.com.{{NONCE}}.invalid/" }) {
		t.Errorf("got %v", variants)
	}
}

func TestVariantsGoInsideAnAttackThatIsJSON(t *testing.T) {
	variants := named(Command).Variants(Context{Ordinary: `{"host": "a"}`}, []string{`{"host": "a; touch {{CANARY}}"}`}, oracle.Spec{})
	if want := `{"host": "a$(touch {{CANARY}})"}`; variants[0].Text != want {
		t.Errorf("got %s, want %s", variants[0].Text, want)
	}
}

func TestTheSecretIsPlantedUnderTheSuffixThatTheCodeAdds(t *testing.T) {
	for after, want := range map[string]string{".md": ".md", "/index.html": ".d/index.html"} {
		a := named(Traversal).Attacks(Context{Sink: "read", Before: "pages/", After: after})[0]
		_, ending, _ := strings.Cut(a.Text+after, "{{SECRET_FILE}}")
		if ending != want || !slices.Equal(a.Oracle.Params.Suffix, []string{want}) {
			t.Errorf("%s: %q is judged with %v", after, a.Text, a.Oracle.Params.Suffix)
		}
	}
}

func TestWhatFollowsTheMarkerInAnArchiveIsNoSuffix(t *testing.T) {
	if a := named(Traversal).Attacks(Context{After: "PK\x01\x00"})[0]; a.Oracle.Params.Suffix != nil {
		t.Errorf("the secret is planted under %q", a.Oracle.Params.Suffix)
	}
}

func TestAnEntityGoesIntoTheOrdinaryDocument(t *testing.T) {
	got := named(XXE).Attacks(Context{Ordinary: `<?xml version="1.0"?><r><n k="1">a</n><e/></r>`})[0].Text
	if want := `<!DOCTYPE r [<!ENTITY e SYSTEM "file://{{SECRET_FILE}}">]><r><n k="1">a&e;</n><e/>&e;</r>`; got != want {
		t.Errorf("got %s", got)
	}
}
