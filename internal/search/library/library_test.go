package library_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"proofgate/internal/app"
	"proofgate/internal/finding"
	"proofgate/internal/gate"
	"proofgate/internal/search"
	"proofgate/internal/search/library"
	"proofgate/internal/testkit"
)

// searchArchives searches for each line that ends in a class and the result that it must get.
func searchArchives(t *testing.T, pattern string) {
	names, _ := filepath.Glob(pattern)
	for _, name := range names {
		t.Run(filepath.Base(name), func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(name)
			if err != nil {
				t.Fatal(err)
			}
			testkit.Need(t, strings.Fields(strings.TrimPrefix(string(archive.Comment), "needs:"))...)
			dir, files := t.TempDir(), map[string]string{}
			for _, file := range archive.Files {
				files[file.Name] = string(file.Data)
			}
			testkit.WriteFiles(t, dir, files)
			err = gate.WithSubject(t.Context(), gate.Options{Repo: dir}, func(subject search.Subject, _ *app.Launcher) error {
				for _, result := range library.Search(t.Context(), subject, flagged(subject, files)) {
					if f := result.Target.Finding; string(result.Search.Result) != f.Title {
						t.Errorf("%s: want %s, got %+v", f.ID, f.Title, result.Search)
					}
				}
				return nil
			})
			if err != nil {
				t.Fatal(err)
			}
		})
	}
}

func flagged(subject search.Subject, files map[string]string) (targets []search.Target) {
	for name, text := range files {
		for i, line := range strings.Split(text, "\n") {
			if mark := regexp.MustCompile(`(CWE-\d+) (\S+)$`).FindStringSubmatch(line); mark != nil {
				f := finding.Finding{ID: fmt.Sprint(name, ":", i+1), Title: mark[2], Classes: mark[1:2], File: name, Line: i + 1}
				targets = append(targets, search.Target{Finding: f, Place: subject.Sources.At(name, i+1)})
			}
		}
	}
	return targets
}

func TestOnlyWhatIsPublicAndVulnerableIsHit(t *testing.T) { searchArchives(t, "testdata/*.txtar") }
