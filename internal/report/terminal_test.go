package report

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"unicode"
	"unicode/utf8"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/search"
)

func terminalText(r *evidence.Report, color bool) string {
	var out strings.Builder
	Terminal(&out, r, color)
	return out.String()
}

func everyTerminalView(t *testing.T, r *evidence.Report) string {
	t.Helper()
	var out strings.Builder
	Terminal(&out, r, false)
	for _, a := range r.Findings {
		must(t, Explain(&out, r, a.ID, false))
	}
	return out.String()
}

// wantInertLog checks that neither a terminal nor the Actions runner would act on text.
func wantInertLog(t *testing.T, text string) {
	t.Helper()
	for line := range strings.SplitSeq(text, "\n") {
		isControl := func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control) }
		if strings.HasPrefix(strings.TrimSpace(line), "::") || strings.Contains(line, "##[") ||
			strings.ContainsFunc(line, isControl) || !utf8.ValidString(line) {
			t.Fatalf("this line is not inert: %q", line)
		}
	}
}

func TestTerminal(t *testing.T) {
	golden(t, "terminal.txt", terminalText(sample(), false))
	wantText(t, terminalText(sample(), true), "\x1b[1;31mVERIFIED")
}

func TestTheChangeLeadsAndTheOldIsFolded(t *testing.T) {
	golden(t, "searched.txt", terminalText(searched(), false))
	golden(t, "searched.md", Markdown(searched(), MarkdownOptions{}))
}

func TestWithoutABaseASearchsMissesAreCounted(t *testing.T) {
	r := searched()
	for i := range r.Findings {
		r.BaseRevision, r.Findings[i].Untouched, r.Findings[i].Touch, r.Findings[i].Change = "", false, "", ""
	}
	for _, text := range []string{terminalText(r, false), Markdown(r, MarkdownOptions{})} {
		if wantText(t, text, "scan-8", "3 line-runs", "3 not-reached", "3 not-attempted"); strings.Contains(text, "scan-1") {
			t.Errorf("a line that only ran is listed:\n%s", text)
		}
	}
}

func TestEveryReportSaysHowFarAMissGot(t *testing.T) {
	const summary = "the attack stopped at line 6, before line 8"
	a := unproven("ping", finding.High)
	a.Proof.Outcome, a.Proof.Reach = finding.Inconclusive, &evidence.Reach{Entered: true, LastLine: 6, Summary: summary}
	a.Proof.Place = &finding.Place{File: a.File, Function: "ping", Lines: finding.Span{First: 4, Last: 9}}
	r, dir := reportOf(a), t.TempDir()
	must(t, Write(dir, r))
	for _, name := range []string{finding.MarkdownFile, finding.HTMLFile, finding.SARIFFile} {
		wantText(t, readText(t, filepath.Join(dir, name)), summary)
	}
	wantText(t, terminalText(r, false), summary)
	wantText(t, strings.Join(Brief(&a), "\n"), summary)
	wantText(t, readText(t, filepath.Join(dir, finding.SARIFFile)), "codeFlows", "ping ran")
}

func TestProgressOfASearchInAPublicLog(t *testing.T) {
	var out strings.Builder
	progress := &Progress{out: &out, Discreet: true}
	for tries := range 1000 {
		progress.Search(search.Progress{Step: "attacking /ping", Done: 1, Total: 9, Hits: 1, Tries: tries})
	}
	progress.tick()
	progress.Start(1)
	progress.Done("ping", finding.Confirmed)
	progress.Stop()
	if got := regexp.MustCompile(`\d+s\n`).ReplaceAllString(out.String(), "\n"); got != "Searching 1/9 \nSearching 1/9 \nRunning 1 proof\n" {
		t.Errorf("got %q", out.String())
	}
}

func TestAStackLeavesOutWherePackagesAreInstalled(t *testing.T) {
	frame := finding.Frame{File: "/opt/env/lib/site-packages/flask/app.py", Line: 9, Owner: finding.OwnerOther}
	wantText(t, stackLines(&evidence.Witness{Stack: []finding.Frame{frame}}, 1)[1], "at …/site-packages/flask/app.py:9")
}

func TestExplain(t *testing.T) {
	var out strings.Builder
	must(t, Explain(&out, sample(), "tra", false))
	golden(t, "explain.txt", out.String())
	wantError(t, Explain(&out, sample(), "nope", false), `"nope"`, "ping, trace, weak-hash")
	wantError(t, Explain(&out, crowd(30), "bandit", false), "and 19 more")
	wantError(t, Explain(&out, reportOf(), "ping", false), "the report has none")
}

func TestHeadline(t *testing.T) {
	undecided := func(r *evidence.Report) {
		r.Gate.Result, r.Gate.Violations[0].Rule = evidence.ResultUndecided, evidence.RuleInconclusive
	}
	const counts = ": 1 verified, 1 refuted, 1 unverified"
	for want, change := range map[string]func(*evidence.Report){
		"Gate failed with 1 violation" + counts:                             func(*evidence.Report) {},
		"Gate would fail with 1 violation (report only)" + counts:           func(r *evidence.Report) { r.Gate.ReportOnly = true },
		"Gate undecided with 1 inconclusive check" + counts:                 undecided,
		"Gate would fail as undecided (report only)" + counts:               func(r *evidence.Report) { undecided(r); r.Gate.ReportOnly = true },
		"Gate passed, but left 1 finding of this change unchecked" + counts: func(r *evidence.Report) { r.Gate = reportOf().Gate },
		"Gate passed" + counts:                                              func(r *evidence.Report) { r.Gate, r.Findings[0].Untouched = reportOf().Gate, true },
		"Gate could not run":                                                func(r *evidence.Report) { r.Gate.Result, r.Gate.ReportOnly = evidence.ResultError, true },
		"Gate passed: no finding and no proof, so nothing was checked":      func(r *evidence.Report) { *r = *reportOf() },
		"Shard 2/2 passed: 0 verified, 0 refuted, 0 unverified": func(r *evidence.Report) {
			*r = *reportOf()
			r.Shard = &evidence.Shard{Index: 2, Count: 2, Total: 1}
		},
	} {
		r := sample()
		change(r)
		if got := Headline(r); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAnEmptyRunSaysSoFirst(t *testing.T) {
	scanned := sample()
	scanned.Findings, scanned.Gate = nil, reportOf().Gate
	for _, r := range []*evidence.Report{reportOf(), scanned} {
		for _, text := range []string{terminalText(r, false), Markdown(r, MarkdownOptions{})} {
			first, _, _ := strings.Cut(text, "\n")
			wantText(t, first, "nothing was checked")
		}
	}
}

func TestTerminalFoldsFindingsWithNoReproducer(t *testing.T) {
	text := terminalText(crowd(1000), false)
	wantText(t, text, "Shell injection in ping", "999 findings with no reproducer", "979 no reproducer")
	if lines := strings.Count(text, "\n"); lines > 60 {
		t.Errorf("%d lines", lines)
	}
}

func FuzzTerminalTextIsInert(f *testing.F) {
	for _, seed := range []string{hostile, "\u00a0\t::error::x", "#", "#[", "\xff\x9b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		wantInertLog(t, everyTerminalView(t, poisoned(text))+terminalText(Failed(errors.New(text)), false))
	})
}

func TestProgressInALog(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	file, err := os.Create(path)
	must(t, err)
	defer file.Close()
	if UseColor(file) {
		t.Error("colour in a file")
	}
	progress := NewProgress(file)
	progress.Start(0)
	progress.Stop()
	if text := readText(t, path); text != "" {
		t.Errorf("with no proof, it printed %q", text)
	}
	progress.Start(8)
	var workers sync.WaitGroup
	for range 8 {
		workers.Go(func() { progress.Done(hostile, finding.Confirmed) })
	}
	workers.Wait()
	progress.Stop()
	wantText(t, readText(t, path), "Running 8 proofs\n[1/8] ", "\n[8/8] ", ": exploit-confirmed\n")
	wantInertLog(t, readText(t, path))
}

func TestProgressOnATerminal(t *testing.T) {
	var out strings.Builder
	progress := &Progress{out: &out, live: true, width: func() int { return 26 }}
	progress.Start(2)
	progress.Done("ping", finding.Confirmed)
	progress.Stop()
	progress.Done("late", finding.Confirmed)
	if want := eraseLine + "Proving 1/2 [==========  " + eraseLine; !strings.HasSuffix(out.String(), want) {
		t.Errorf("got %q, want it to end with %q", out.String(), want)
	}
}
