package finding

import (
	"slices"
	"testing"
	"unicode/utf8"
)

func TestMergeClasses(t *testing.T) {
	got := MergeClasses([]string{"cwe-078", " CWE_78", "CWE-78: OS command injection", ""}, []string{"hg-async", "CWE 22", "CWE-noinfo"})
	if want := []string{"CWE-78", "HG-ASYNC", "CWE-22", "CWE-NOINFO"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestNoClassIsLostInAText(t *testing.T) {
	for _, text := range []string{"CWE-362 HG-ASYNC", "external/cwe/cwe-362/hg-async", "CWE\u2011362 (race) | HG\u2013ASYNC: late", "CWE\u00a0362 or HG-ASYNC, not HIGHG-X or HG-1"} {
		if got := MergeClasses([]string{text}); !slices.Equal(got, []string{"CWE-362", "HG-ASYNC"}) {
			t.Errorf("%q holds %q", text, got)
		}
	}
}

func TestLogLine(t *testing.T) {
	for text, want := range map[string]string{
		"plain é 日本":                  "plain é 日本",
		"a\x1b[2Jb\r\n":               `a\x1b[2Jb\x0d\n`,
		"\xff\u009b\u202e":            `\xff\u009b\u202e`,
		"a[0] ###vso[x]##TeamCity[y]": `a[0] ###vso\[x]##TeamCity\[y]`,
		" ::error::x ##[warn]":        ` \::error::x ##\[warn]`,
	} {
		if got := LogLine(text); got != want {
			t.Errorf("LogLine(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestClipKeepsCharactersWhole(t *testing.T) {
	const text = "aé日本🙂z"
	for limit := range len(text) + 1 {
		if got := Clip(text, limit); len(got) > limit || !utf8.ValidString(got) || (got == text) != (limit == len(text)) {
			t.Errorf("Clip(%d) = %q", limit, got)
		}
	}
}
