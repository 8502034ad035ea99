//go:build slow

package library_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"proofgate/internal/app"
	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/gate"
	"proofgate/internal/search"
	"proofgate/internal/search/library"
	"proofgate/internal/testkit"
)

// install gives a directory that is the package, with its dependencies inside.
func install(t *testing.T, name, version string) string {
	testkit.Need(t, "node", "npm")
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, map[string]string{"package.json": `{"private": true}`})
	testkit.Run(t, dir, "npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", "--install-strategy=nested", name+"@"+version)
	dir = filepath.Join(dir, "node_modules", name)
	testkit.WriteFiles(t, dir, map[string]string{".proofgate/policy.yml": "proof: {timeout: 120s}\n"})
	return dir
}

// searchFor gives the search only a class, a file and a line.
func searchFor(t *testing.T, dir, class, file string, line int) (result evidence.Search) {
	err := gate.WithSubject(t.Context(), gate.Options{Repo: dir}, func(subject search.Subject, _ *app.Launcher) error {
		f := finding.Finding{ID: "f", Classes: []string{class}, File: file, Line: line}
		result = library.Find(t.Context(), subject, search.Target{Finding: f, Place: subject.Sources.At(file, line)}, library.Hints{}).Search
		return nil
	})
	if err != nil || result.Unfinished {
		t.Fatal(err, result.Reason)
	}
	t.Logf("%s:%d: %s: %s", file, line, result.Result, result.Reason)
	return result
}

func TestHalfOfRealAdvisoriesAreHit(t *testing.T) {
	data, err := os.ReadFile("testdata/advisories.tsv")
	if err != nil {
		t.Fatal(err)
	}
	hits, all := 0, 0
	for row := range strings.Lines(string(data)) {
		var name, version, class, file string
		var line int
		if _, err := fmt.Sscan(row, &name, &version, &class, &file, &line); err != nil {
			continue
		}
		t.Run(name, func(t *testing.T) {
			if all++; searchFor(t, install(t, name, version), class, file, line).Result == evidence.SearchHit {
				hits++
			}
		})
	}
	if t.Logf("%d of %d", hits, all); 2*hits < all {
		t.Error("fewer than half are hit")
	}
}
