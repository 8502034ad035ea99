//go:build slow

package cases_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"proofgate/internal/testkit"
)

// TestSlowCases installs what the headers "npm:" and "conda:" name, so it needs their registries.
func TestSlowCases(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(testkit.ProjectRoot(), "testdata", "cases", "*", "slow", "*.txtar"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			const install = "then: npm install --no-save --no-package-lock --ignore-scripts --no-audit --no-fund "
			archive.Comment = regexp.MustCompile(`(?m)^npm: `).ReplaceAll(archive.Comment, []byte(install))
			if packages := regexp.MustCompile(`(?m)^conda: (.*)$`).FindSubmatch(archive.Comment); packages != nil {
				testkit.Need(t, "micromamba")
				prefix := filepath.Join(t.TempDir(), "python")
				create := []string{"micromamba", "create", "-yq", "-p", prefix, "-c", "conda-forge"}
				testkit.Run(t, t.TempDir(), append(create, strings.Fields(string(packages[1]))...)...)
				t.Setenv("PATH", filepath.Join(prefix, "bin")+":"+os.Getenv("PATH"))
			} else {
				t.Parallel()
			}
			runCase(t, archive)
		})
	}
}
