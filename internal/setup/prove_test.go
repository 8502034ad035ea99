package setup_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"proofgate/internal/finding"
	"proofgate/internal/setup"
	"proofgate/internal/setup/draft"
	"proofgate/internal/setup/project"
	"proofgate/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func open(t *testing.T, files map[string]string) *project.Project {
	t.Helper()
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, files)
	repository, err := project.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(repository.Close)
	return repository
}

// version gives an archive's files with the lines that start with keep, and without those that start with drop.
func version(archive *txtar.Archive, keep, drop string) map[string]string {
	files := map[string]string{}
	for _, file := range archive.Files {
		for line := range strings.Lines(string(file.Data)) {
			if !strings.HasPrefix(line, drop) {
				files[file.Name] += strings.TrimPrefix(line, keep)
			}
		}
	}
	return files
}

// proveArchive drafts a reproducer for each line marked "BUG CLASS", "BUG CLASS GIVEN-AS-JSON" or "TEST NAME".
// In one run, each must be confirmed on the "-" lines, and refuted on the "+" lines,
// with any benign input served on both.
func proveArchive(t *testing.T, name string, install func(dir string)) {
	archive, err := txtar.ParseFile(name)
	if err != nil {
		t.Fatal(err)
	}
	if needs := regexp.MustCompile(`needs: (.*)`).FindSubmatch(archive.Comment); needs != nil {
		testkit.Need(t, strings.Fields(string(needs[1]))...)
	}
	vulnerable := version(archive, "-", "+")
	vulnerable[setup.PolicyFile] = "proof: {attempts: 1, timeout: 60s}\nsandbox: {buildTimeout: 5m}\n"
	repository := open(t, vulnerable)
	if install != nil {
		install(repository.Dir)
	}
	wanted := draftAll(t, repository, vulnerable)
	testkit.Commit(t, repository.Dir)
	testkit.WriteFiles(t, repository.Dir, version(archive, "+", "-"))

	out := t.TempDir()
	command := exec.Command(testkit.Binary(t), "run", "--repo", repository.Dir, "--base", "HEAD", "--out", out)
	if strings.Contains(string(archive.Comment), "pytest") {
		// The Python that has pytest need not be the first on PATH.
		pytest := testkit.Run(t, out, "sh", "-c", `readlink -f "$(command -v pytest)"`)
		command.Env = append(os.Environ(), "PATH="+filepath.Dir(pytest)+":"+os.Getenv("PATH"))
	}
	output, err := command.CombinedOutput()
	var report struct {
		Findings []struct {
			ID, Verdict, State string
			BaseProof          struct{ Outcome string }
		}
		Scans []any
	}
	data, readErr := os.ReadFile(filepath.Join(out, "report.json"))
	if err := errors.Join(err, readErr, json.Unmarshal(data, &report)); err != nil || len(report.Findings) != len(wanted) || len(report.Scans) > 0 {
		t.Errorf("%v: %d findings of %d; scans: %v\n%s", err, len(report.Findings), len(wanted), report.Scans, output[max(0, len(output)-600):])
	}
	for _, f := range report.Findings {
		if f.BaseProof.Outcome != "exploit-confirmed" || f.Verdict != "REFUTED" || f.State != wanted[f.ID] {
			t.Errorf("%s is %s, and on the base %s\n%s", f.ID, f.State, f.BaseProof.Outcome,
				finding.Clip(testkit.Run(t, out, testkit.Binary(t), "show", f.ID, "--out", out), 4000))
		}
	}
}

// withGiven reads draft.Given from JSON, in which "Bytes" is one more attack, in base64.
func withGiven(t *testing.T, options setup.NewOptions, text string) setup.NewOptions {
	var given struct {
		draft.Given
		Bytes []byte
	}
	if err := json.Unmarshal([]byte(text), &given); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	if options.Given = given.Given; given.Bytes != nil {
		options.Given.Attacks = append(options.Given.Attacks, string(given.Bytes))
	}
	return options
}

// draftAll gives the state that each finding should reach.
func draftAll(t *testing.T, repository *project.Project, files map[string]string) map[string]string {
	wanted := map[string]string{}
	mark := regexp.MustCompile(`(BUG|TEST) ([^*]*[^* ])`)
	for name, text := range files {
		for i, line := range strings.Split(text, "\n") {
			match := mark.FindStringSubmatch(line)
			if match == nil {
				continue
			}
			class, given, _ := strings.Cut(match[2], " ")
			options := setup.NewOptions{Subject: fmt.Sprint(name, ":", i+1), Class: class}
			if match[1] == "TEST" {
				options = setup.NewOptions{Test: name + "::" + match[2]}
			} else if given != "" {
				options = withGiven(t, options, given)
			}
			written, err := setup.New(t.Context(), repository, options)
			if err != nil || written.Gaps != nil {
				t.Errorf("%s:%d: %v %v", name, i+1, err, written.Gaps)
			}
			if wanted[written.ID] = "FIX_VERIFIED"; !strings.Contains(repository.Text(written.Path), "\nbenign:") {
				wanted[written.ID] = "FIX_REPLAY_BLOCKED"
			}
		}
	}
	if len(wanted) == 0 {
		t.Fatal("no line is marked")
	}
	return wanted
}

func proveArchives(t *testing.T, pattern string) {
	names, _ := filepath.Glob(pattern)
	for _, name := range names {
		t.Run(filepath.Base(name), func(t *testing.T) {
			t.Parallel()
			proveArchive(t, name, nil)
		})
	}
}

func TestDraftsProveTheBugAndItsFix(t *testing.T) { proveArchives(t, "testdata/functions.txtar") }

func TestTestsBecomeReproducers(t *testing.T) { proveArchives(t, "testdata/tests/*.txtar") }
