package report

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/testkit"
)

func names(t *testing.T, dir string) []string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must(t, err)
	var found []string
	for _, entry := range entries {
		found = append(found, entry.Name())
	}
	return found
}

func TestWriteAndReadKeepEverything(t *testing.T) {
	for name, r := range map[string]*evidence.Report{"sample": sample(), "hostile": poisoned(hostile + "[]"), "empty": reportOf(), "long": crowd(indentedItems + 1)} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			must(t, Write(dir, r))
			got, err := Read(dir)
			must(t, err)
			if r.Audit != nil {
				wantText(t, readText(t, filepath.Join(dir, finding.ReceiptFile)), `"ok": true`)
				got.Audit.Receipt = r.Audit.Receipt // Its layout changes.
			}
			if !reflect.DeepEqual(got, r) {
				t.Errorf("read back %+v\nwant %+v", got, r)
			}
		})
	}
}

func TestBeginReplacesAnEarlierPass(t *testing.T) {
	dir, pass := t.TempDir(), reportOf(fixed("trace"))
	pass.Audit = sample().Audit
	must(t, Write(dir, pass))
	must(t, Begin(dir))
	if got, want := names(t, dir), []string{finding.HTMLFile, finding.JSONFile, finding.SARIFFile, finding.MarkdownFile}; !slices.Equal(got, want) {
		t.Fatalf("files are %q, want %q", got, want)
	}
	for _, name := range names(t, dir) {
		wantText(t, readText(t, filepath.Join(dir, name)), "did not finish")
	}
	r, err := Read(dir)
	must(t, err)
	if r.Gate.ExitCode() != 2 {
		t.Errorf("gate is %+v", r.Gate)
	}
}

func TestBeginIgnoresADirectoryThatItMakes(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "out")
	must(t, Begin(dir))
	if got := readText(t, filepath.Join(dir, ".gitignore")); got != "*\n" {
		t.Errorf(".gitignore is %q", got)
	}
}

func TestBeginRemovesOnlyAbandonedFiles(t *testing.T) {
	dir, yesterday := t.TempDir(), time.Now().Add(-24*time.Hour)
	testkit.WriteFiles(t, dir, map[string]string{"old" + stagedSuffix: "", "new" + stagedSuffix: "", "notes.tmp": ""})
	must(t, os.Chtimes(filepath.Join(dir, "old"+stagedSuffix), yesterday, yesterday))
	must(t, os.Chtimes(filepath.Join(dir, "notes.tmp"), yesterday, yesterday))
	must(t, Begin(dir))
	if got, want := names(t, dir), []string{"new" + stagedSuffix, "notes.tmp", finding.HTMLFile, finding.JSONFile, finding.SARIFFile, finding.MarkdownFile}; !slices.Equal(got, want) {
		t.Errorf("files are %q, want %q", got, want)
	}
}

func TestPlantedLinksAreNotFollowed(t *testing.T) {
	dir, decoy := t.TempDir(), filepath.Join(t.TempDir(), "decoy")
	must(t, os.WriteFile(decoy, []byte("untouched"), 0o644))
	for _, r := range []*evidence.Report{sample(), reportOf()} {
		for _, name := range []string{finding.JSONFile, finding.SARIFFile, finding.MarkdownFile, finding.HTMLFile, finding.ReceiptFile} {
			must(t, removeIfThere(filepath.Join(dir, name)))
			must(t, os.Symlink(decoy, filepath.Join(dir, name)))
		}
		must(t, Write(dir, r))
		if got := readText(t, decoy); got != "untouched" {
			t.Fatalf("the decoy holds %q", got)
		}
	}
}

func TestAFailedWriteLeavesNoPass(t *testing.T) {
	for name, spoil := range map[string]func(dir string, r *evidence.Report){
		"a file cannot be made": func(_ string, r *evidence.Report) {
			r.Reproducers = map[string]json.RawMessage{"digest": json.RawMessage("{")}
		},
		"a file cannot be replaced": func(dir string, _ *evidence.Report) {
			must(t, os.Remove(filepath.Join(dir, finding.HTMLFile)))
			must(t, os.MkdirAll(filepath.Join(dir, finding.HTMLFile, "occupied"), 0o755))
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir, r := t.TempDir(), reportOf(fixed("trace"))
			must(t, Write(dir, r))
			spoil(dir, r)
			wantError(t, Write(dir, r), "cannot write the report", "--out")
			if left, err := Read(dir); err == nil && left.Gate.Result != evidence.ResultError {
				t.Errorf("left a result of %s", left.Gate.Result)
			}
			for _, name := range names(t, dir) {
				if data, _ := os.ReadFile(filepath.Join(dir, name)); strings.HasSuffix(name, stagedSuffix) || strings.Contains(string(data), "Gate passed") {
					t.Errorf("left %s", name)
				}
			}
		})
	}
}

func TestAnotherProgramsFilesAreNeverTouched(t *testing.T) {
	const theirs = `{"about": "212 tests passed"}`
	for _, name := range finding.ReportFiles() {
		dir := t.TempDir()
		must(t, Write(dir, reportOf(fixed("trace"))))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(theirs), 0o644))
		if err := Begin(dir); name == finding.PublicFile || name == finding.ReceiptFile {
			must(t, err)
		} else {
			wantError(t, err, name, "not from Proofgate")
		}
		if left, _ := os.ReadFile(filepath.Join(dir, name)); string(left) != theirs {
			t.Errorf("%s became %q", name, left)
		}
		if left, err := Read(filepath.Join(dir, finding.JSONFile)); err == nil && left.Gate.Result == evidence.ResultPass {
			t.Errorf("the earlier pass stays beside their %s", name)
		}
	}
}

func TestOutputPathIsAFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, nil, 0o644))
	wantError(t, Begin(path), path, "--out")
}

func TestTwoWritersNeverTearAFile(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "out")
	var writers sync.WaitGroup
	for _, r := range []*evidence.Report{sample(), crowd(200)} {
		writers.Go(func() {
			for range 10 {
				if err := Write(dir, r); err != nil {
					t.Error(err)
				}
				if _, err := Read(dir); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	last, err := Read(dir)
	must(t, err)
	for _, name := range []string{finding.MarkdownFile, finding.HTMLFile} {
		if data, _ := os.ReadFile(filepath.Join(dir, name)); !strings.Contains(string(data), Headline(last)) {
			t.Errorf("%s is of the other run", name)
		}
	}
}

func TestReadRefusesADoctoredReport(t *testing.T) {
	for want, spoil := range map[string]func(*evidence.Report){
		"its schema is not":               func(r *evidence.Report) { r.Schema = "other" },
		"not of version 1":                func(r *evidence.Report) { r.Version = 2 },
		"its violations give fail":        func(r *evidence.Report) { r.Gate.Result = evidence.ResultPass },
		"its violations give pass":        func(r *evidence.Report) { r.Gate.Violations = []evidence.Violation{} },
		"violations is missing":           func(r *evidence.Report) { r.Gate.Violations = nil },
		"it records an error":             func(r *evidence.Report) { r.Gate.Error = "no sandbox" },
		`result is "fine"`:                func(r *evidence.Report) { r.Gate.Result = "fine" },
		`rule is "new"`:                   func(r *evidence.Report) { r.Gate.Violations[0].Rule = "new" },
		"findings is missing":             func(r *evidence.Report) { r.Findings = nil },
		"findings[1]: a proof is missing": func(r *evidence.Report) { r.Findings[1].Proof = nil },
		"findings[2]: a proof is missing": func(r *evidence.Report) { r.Findings[2].OtherProofs = []*evidence.Proof{nil} },
		`severity is "<b>"`:               func(r *evidence.Report) { r.Findings[0].Severity = "<b>" },
		`outcome is "fine"`:               func(r *evidence.Report) { r.Findings[1].BaseProof.Outcome = "fine" },
		"but the outcome is not-run":      func(r *evidence.Report) { r.Findings[0].Verdict = finding.Refuted },
		`scans[0]: verdict is ""`:         func(r *evidence.Report) { r.Scans[0].Verdict = "" },
		"there is no shard 3/2":           func(r *evidence.Report) { r.Shard = &evidence.Shard{Index: 3, Count: 2} },
		"0 positions for 3 findings":      func(r *evidence.Report) { r.Shard = &evidence.Shard{Index: 1, Count: 2} },
		"VERIFIED, but the outcome is not-reproduced": func(r *evidence.Report) {
			r.Findings[1].Verdict = finding.Verified // Only its base's run is confirmed.
		},
		"a position outside": func(r *evidence.Report) {
			r.Shard = &evidence.Shard{Index: 2, Count: 2, Total: 3, Positions: []int{0, 1, 3}}
		},
	} {
		t.Run(want, func(t *testing.T) {
			r, path := sample(), filepath.Join(t.TempDir(), "saved.json")
			spoil(r)
			data, err := json.Marshal(r)
			must(t, err)
			must(t, os.WriteFile(path, data, 0o644))
			_, err = Read(path)
			wantError(t, err, path, want)
		})
	}
}

func TestReadRefusesWhatIsNoReport(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, finding.JSONFile)
	_, err := Read(dir)
	wantError(t, err, "no report at "+path)

	must(t, os.WriteFile(path, []byte("{\n\n  oops"), 0o644))
	_, err = Read(dir)
	wantError(t, err, path+":3: not a Proofgate report")

	bomb := `{"schema": "proofgate/report", "version": 1, "findings": [` + strings.Repeat("{},", maxReportObjects) + "{}]}"
	_, err = parse([]byte(bomb))
	wantError(t, err, "holds more than")

	must(t, os.Truncate(path, maxReportBytes+1))
	_, err = Read(dir)
	wantError(t, err, "larger than")

	_, err = Read(os.DevNull)
	wantError(t, err, "a pipe, socket or device")
}

func TestPublicReportStandsInAndGoesWithItsRun(t *testing.T) {
	dir := t.TempDir()
	public := filepath.Join(dir, finding.PublicFile)
	must(t, WritePublic(dir, sample()))
	data, err := os.ReadFile(public)
	must(t, err)
	must(t, os.WriteFile(public, append([]byte("\uFEFF"), data...), 0o644))
	_, err = Read(dir)
	must(t, err)
	if found, _ := findReports(dir); len(found) != 1 || found[0] != public {
		t.Errorf("a search finds %q", found)
	}

	must(t, Begin(dir))
	_, err = Read(public)
	wantError(t, err, "no report at")
}

// FuzzRead holds Read to its promise: whatever it accepts, every format can show.
func FuzzRead(f *testing.F) {
	odd := sample()
	odd.Findings[2].Proof.Decisive, odd.Findings[2].Proof.Attempts.Detail[0].Attack = 7, 9
	for _, r := range []*evidence.Report{sample(), odd, reportOf()} {
		data, err := json.Marshal(r)
		must(f, err)
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		r, err := parse(data)
		if err != nil {
			return
		}
		var out strings.Builder
		for _, file := range outputs(r) {
			must(t, file.write(&out, r))
		}
		wantInertLog(t, everyTerminalView(t, r))
	})
}

func BenchmarkWrite(b *testing.B) {
	proofs := make([]evidence.Assessment, 20)
	for i := range proofs {
		proofs[i] = verified(fmt.Sprint("ping-", i))
	}
	for _, r := range []*evidence.Report{reportOf(), reportOf(proofs...), crowd(5_000), crowd(50_000)} {
		b.Run(fmt.Sprint(len(r.Findings)), func(b *testing.B) {
			dir := b.TempDir()
			b.ReportAllocs()
			for b.Loop() {
				must(b, Write(dir, r))
			}
		})
	}
}
