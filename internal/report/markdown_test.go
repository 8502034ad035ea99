package report

import (
	"errors"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"proofgate/internal/finding"
	"proofgate/internal/testkit"
)

func TestMarkdown(t *testing.T) {
	r := sample()
	r.Inputs.PathPrefix = "services/my api/"
	golden(t, "summary.md", Markdown(r, MarkdownOptions{SourceURL: "https://github.example/o/r/blob/a1", Note: "A **trusted** note."}))
}

func TestMarkdownIsCutInWholeBlocks(t *testing.T) {
	r := sample()
	r.Findings[2].Title = strings.Repeat("é", 60)
	whole := Markdown(r, MarkdownOptions{})
	wholeLines := strings.Split(whole, "\n")
	for limit := 1; limit <= len(whole); limit += 1 + limit/400 {
		got := Markdown(r, MarkdownOptions{MaxBytes: limit})
		if len(got) > limit || !utf8.ValidString(got) {
			t.Fatalf("a limit of %d gave %d bytes: %q", limit, len(got), got)
		}
		if limit < 400 || got == whole {
			continue
		}
		kept, _, said := strings.Cut(got, "**Cut to fit:**")
		if !said || strings.Count(kept, "```")%2 != 0 || strings.Count(kept, "<details>") != strings.Count(kept, "</details>") ||
			!strings.Contains(kept, "Gate failed") || (limit > 800 && !strings.Contains(kept, "**reproduced**")) {
			t.Fatalf("a limit of %d gave:\n%s", limit, got)
		}
		for line := range strings.SplitSeq(kept, "\n") {
			if !slices.Contains(wholeLines, line) {
				t.Fatalf("a limit of %d cut a line: %q", limit, line)
			}
		}
	}
	if got := Markdown(r, MarkdownOptions{MaxBytes: len(whole)}); got != whole {
		t.Error("a summary that fits was cut")
	}
}

func TestMarkdownFoldsFindingsWithNoReproducer(t *testing.T) {
	wantText(t, Markdown(crowd(1000), MarkdownOptions{}), "Shell injection in ping", "lists 949 more findings")
}

func TestEscapeMarkdown(t *testing.T) {
	for text, want := range map[string]string{
		"plain text, app/my_file.py:5": "plain text, app/my_file.py:5",
		"*a* _b_ `c` [d](e) ~f~ $g$":   "\\*a\\* \\_b\\_ \\`c\\` \\[d\\](e) \\~f\\~ \\$g\\$",
		`<b>&amp; a\|b`:                `&lt;b&gt;&amp;amp; a\\\|b`,
		"@octocat #12 GH-3":            "@\u200boctocat \\#\u200b12 GH-\u200b3",
		"http://a.b WWW.a.b :smile:":   "http:\u200b//a.b WWW\u200b.a.b :\u200bsmile:",
		"    - item\nnext":             `\- item\\nnext`,
		"12. item":                     `12\. item`,
	} {
		if got := EscapeMarkdown(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestAdviceKeepsItsCodeSpans(t *testing.T) {
	for text, want := range map[string]string{
		"set `sink: <x>`, then *run*": "set `sink: <x>`, then \\*run\\*",
		"a ` b":                       "a \\` b",
	} {
		if got := withCodeSpans(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

// outsideCode blanks a summary's fenced blocks, code spans and backslash escapes, by CommonMark's rules.
func outsideCode(t *testing.T, markdown string) string {
	t.Helper()
	ticks := func(text string) int { return len(text) - len(strings.TrimLeft(text, "`")) }
	var out strings.Builder
	fence := 0
	for line := range strings.SplitSeq(markdown, "\n") {
		line = strings.TrimSpace(line)
		if run := ticks(line); fence > 0 && run >= fence && run == len(line) {
			fence = 0
			continue
		} else if fence == 0 && run >= 3 {
			fence = run
		}
		for span := 0; fence == 0 && (line != "" || span > 0); {
			run := ticks(line)
			switch {
			case line == "":
				t.Fatalf("a code span is left open in:\n%s", markdown)
			case span == 0 && run > 0:
				span = run
				out.WriteByte(' ')
			case span > 0 && run == span:
				span = 0
			case span == 0 && line[0] == '\\':
				run = min(2, len(line))
				out.WriteByte(' ')
			case span == 0:
				out.WriteByte(line[0])
			}
			line = line[max(run, 1):]
		}
		out.WriteByte('\n')
	}
	if fence > 0 {
		t.Fatalf("a fence is left open in:\n%s", markdown)
	}
	return out.String()
}

func FuzzMarkdownTextIsInert(f *testing.F) {
	for _, seed := range []string{hostile, "`", "````\n<img>", " @a", "a\\", "", "<img src=x> | @octocat", "www.a.b", "a `<b>` @c `d`", "ww``w.a"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		summary := Markdown(poisoned(text), MarkdownOptions{}) + Markdown(Failed(errors.New(text)), MarkdownOptions{})
		wantInertLog(t, summary)
		live := strings.NewReplacer("<details>", "", "</details>", "", "<summary>", "", "</summary>", "", "<sub>", "", "</sub>", "",
			"<code>", "", "</code>", "", "@\u200b", "").Replace(outsideCode(t, summary))
		for _, active := range []string{"<", "[", "@", "://", "www.", "#1", "$"} {
			if strings.Contains(live, active) {
				t.Fatalf("%q is live in:\n%s", active, summary)
			}
		}
		for line := range strings.SplitSeq(live, "\n") {
			if strings.HasPrefix(line, "|") && strings.Count(line, "|") != 7 {
				t.Fatalf("a row has other than six cells: %s", line)
			}
		}
	})
}

func TestTheCommandToRepeatSurvivesAShell(t *testing.T) {
	testkit.Need(t, "bash")
	words := []string{"plain", "", "two words", "it's", "$(echo no)", "`echo no`", "*", "~", "a##[b", "é", "a\tb\n1", "\x1b[0m\xff'\\", "!x"}
	line := finding.ShellLine(words)
	wantInertLog(t, line)
	output, err := exec.Command("bash", "-c", `printf '%s\0' `+line).Output()
	must(t, err)
	if want := strings.Join(words, "\x00") + "\x00"; string(output) != want {
		t.Errorf("%s gave %q, want %q", line, output, want)
	}
}
