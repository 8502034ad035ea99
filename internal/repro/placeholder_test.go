package repro

import (
	"slices"
	"strings"
	"testing"
)

func TestFill(t *testing.T) {
	value := func(p Placeholder) string { return "<" + p.Name + "|" + p.Arg + "{{NONCE}}>" }
	for text, want := range map[string]string{
		"a {{INPUT}}{{CANARY:x-1}}":        "a <INPUT|{{NONCE}}><CANARY|x-1{{NONCE}}>",
		"{{{ROOT}}}":                       "{<ROOT|{{NONCE}}>}",
		"{{!INPUT}} {{!!N}} {{!SECRET:X}}": "{{INPUT}} {{!N}} {{SECRET:X}}",
	} {
		if got := Fill(text, value); got != want {
			t.Errorf("Fill(%q) = %q, want %q", text, got, want)
		}
	}
	const foreign = "{{7*7}} {{ INPUT }} {{input}} {{.Name}} {{! note }} {{A: 1}} {{1, 2}} {{INPUT} {{"
	if got := Fill(foreign, value); got != foreign || Placeholders(foreign) != nil {
		t.Errorf("other languages' braces became %q", got)
	}
	if got := Placeholders("{{SECRET:db}} {{!NONCE}} {{GO}}"); !slices.Equal(got, []Placeholder{{Name: "SECRET", Arg: "db"}, {Name: "GO", Arg: ""}}) || !got[0].PerAttempt() || got[1].PerAttempt() {
		t.Errorf("got %v", got)
	}
}

func TestCheckArgv(t *testing.T) {
	if err := CheckArgv([]string{"{{PYTHON}}", "{{ROOT}}/x", "", "{{!INPUT}}", strings.Repeat("é", MaxArgLength)}); err != nil {
		t.Error(err)
	}
	for _, item := range []string{"", "{{INPUT}}", "{{NOPE}}", "{{GO:x}}", "a\x00", strings.Repeat("a", MaxArgLength+1)} {
		if CheckArgv([]string{item}) == nil {
			t.Errorf("%q passed", item)
		}
	}
}

func FuzzEscape(f *testing.F) {
	for _, seed := range []string{"{{INPUT}}", "{{{!!A:b}}}", "{{CANARY:{{X}}}}", "{{SECRET:A B}}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		escaped := Escape(text)
		if got := Fill(escaped, func(Placeholder) string { return "filled" }); got != text || CheckFixed(escaped) != nil {
			t.Fatalf("%q came back as %q", text, got)
		}
	})
}
