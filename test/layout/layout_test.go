// Package layout_test holds the code to the shape that ARCHITECTURE.md gives it.
package layout_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"proofgate/internal/testkit"
)

func read(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(testkit.ProjectRoot(), name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// rows reads the package table: a package's row is its line number.
func rows(t *testing.T) map[string]int {
	row := map[string]int{}
	table, _, _ := strings.Cut(read(t, "ARCHITECTURE.md"), "\n## ")
	for number, line := range strings.Split(table, "\n") {
		if cells := strings.Split(line, "|"); strings.HasPrefix(line, "| `") {
			for _, name := range regexp.MustCompile("`(\\w+)`").FindAllStringSubmatch(cells[1], -1) {
				row[name[1]] = number + 1
			}
		}
	}
	return row
}

func TestImportsPointDown(t *testing.T) {
	row := rows(t)
	top := func(path string) (string, bool) {
		rest, internal := strings.CutPrefix(path, "proofgate/internal/")
		name, _, _ := strings.Cut(rest, "/")
		return name, internal
	}
	listing := testkit.Run(t, testkit.ProjectRoot(), "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./internal/...")
	checked := 0
	for line := range strings.Lines(listing) {
		paths := strings.Fields(line)
		from, _ := top(paths[0])
		if from == "testkit" || strings.HasSuffix(paths[0], "test") {
			continue
		}
		if row[from] == 0 {
			t.Errorf("%s is not in ARCHITECTURE.md's table", from)
		}
		for _, path := range paths[1:] {
			if to, internal := top(path); internal && to != from {
				if checked++; row[to] <= row[from] {
					t.Errorf("%s imports %s, which is not in a row below it", paths[0], path)
				}
			}
		}
	}
	if checked == 0 {
		t.Error("no import was checked")
	}
}

func TestTheVocabularyIsDocumented(t *testing.T) {
	page := read(t, "docs/verdicts.md")
	source := read(t, "internal/finding/ladder.go") + read(t, "internal/evidence/proof.go")
	names := regexp.MustCompile(`(?:Outcome|Degradation|Change|State) += "(.+)"`).FindAllStringSubmatch(source, -1)
	if len(names) == 0 {
		t.Fatal("no names were found")
	}
	for _, name := range names {
		if !strings.Contains(page, "| `"+name[1]+"` |") {
			t.Errorf("docs/verdicts.md has no entry for %s", name[1])
		}
	}
}

func TestLinksBetweenPagesResolve(t *testing.T) {
	root := testkit.ProjectRoot()
	for _, pattern := range []string{"*.md", "docs/*.md", "examples/*/*.md"} {
		pages, _ := filepath.Glob(filepath.Join(root, pattern))
		for _, page := range pages {
			name, _ := filepath.Rel(root, page)
			for _, link := range regexp.MustCompile(`\]\(([\w./-]+)(#[\w-]+)?\)`).FindAllStringSubmatch(read(t, name), -1) {
				if _, err := os.Stat(filepath.Join(filepath.Dir(page), link[1])); err != nil {
					t.Errorf("%s links to %s, which does not exist", name, link[1])
				}
			}
		}
	}
}
