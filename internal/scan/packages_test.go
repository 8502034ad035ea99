//go:build slow && unix

package scan

import (
	"fmt"
	"io/fs"
	"os"
	"testing"

	"proofgate/internal/testkit"
)

func installPackages(t testing.TB) map[string]string {
	dirs := map[string]string{}
	for _, name := range testkit.WidelyUsedPackages() {
		dirs[name] = testkit.Package(t, name)
	}
	return dirs
}

func TestWidelyUsedPackagesAreNotDangerous(t *testing.T) {
	verdicts := map[Verdict]int{}
	for name, dir := range installPackages(t) {
		findings, err := Dir(t.Context(), dir, Plugin, nil)
		if err != nil {
			t.Fatal(err)
		}
		for _, found := range findings {
			if found.Severity == critical {
				t.Errorf("%s: %+v", name, found)
			}
		}
		verdicts[VerdictOf(findings)]++
	}
	checkGenerated(t, "packages", fmt.Sprintf("Of twenty widely used npm and Go packages, %d are `safe`, %d `caution` and %d `dangerous`.\n",
		verdicts[Safe], verdicts[Caution], verdicts[Dangerous]))
}

// BenchmarkPackages reads and scans the packages.
func BenchmarkPackages(b *testing.B) {
	dirs := installPackages(b)
	var size int64
	for _, dir := range dirs {
		err := fs.WalkDir(os.DirFS(dir), ".", func(_ string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			info, err := entry.Info()
			if err == nil {
				size += info.Size()
			}
			return err
		})
		if err != nil {
			b.Fatal(err)
		}
	}
	measure(b, size, func() {
		for _, dir := range dirs {
			if _, err := Dir(b.Context(), dir, Plugin, nil); err != nil {
				b.Fatal(err)
			}
		}
	})
}
