package ingest

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"proofgate/internal/testkit"
)

func TestAPathIsResolvedOnEvidenceOrNotAtAll(t *testing.T) {
	testkit.Need(t, "git")
	top := t.TempDir()
	testkit.WriteFiles(t, top, map[string]string{
		".gitignore": "build\n", "api/views.py": "", "api/main.go": "",
		"web/main.go": "a\nb", "web/worker/main.go": "a\n\tgo run()", "web/one/twin.go": "same", "web/two/twin.go": "same",
		"web/src/Café.py": "", "web/build/src/Café.py": "",
	})
	if output, err := exec.Command("git", "init", "-q", top).CombinedOutput(); err != nil {
		t.Fatal(string(output), err)
	}
	tree := Open(filepath.Join(top, "web"), func(name string) bool { return name == "views.py" })
	defer tree.Close()
	for _, c := range []struct {
		written, snippet string
		line             int
		want             string
	}{
		{"main.go", "", 2, "main.go:2"},
		{"main.go", "go run()", 2, "worker/main.go:2"},
		{"/scan/main.go", "go run()", 2, "worker/main.go:2"},
		{"clone/worker/main.go", "go run()", 2, "worker/main.go:2"},
		{"main.go", "mended since", 2, "main.go:2"},
		{"clone/worker/main.go", "", 2, "unplaced"},
		{"twin.go", "same", 1, "unplaced"},
		{"twin.go", "", 1, "unplaced"},
		{"not in any file", "", 1, "unplaced"},
		{"Café.py", "", 1, "src/Café.py:1"},
		{"SRC/cafe\u0301.py", "", 1, "src/Café.py:1"},
		{"b/src/Café.py", "", 1, "src/Café.py:1"},
		{"src/Café.py:7:3", "", 0, "src/Café.py:7"},
		{"`src/Café.py#L7-L9`", "", 0, "src/Café.py:7"},
		{"Café.py (lines 7-9)", "", 0, "src/Café.py:7"},
		{"web/main.go", "", 1, "main.go:1"},
		{"api/main.go", "", 1, "../api/main.go:1"},
		{"/src/api/main.go", "", 1, "../api/main.go:1"},
		{"views.py", "", 1, "views.py:1"},
	} {
		file, err := tree.Read("f", fmt.Appendf(nil, `{"findings": [{"file": %q, "snippet": %q, "line": %d}]}`, c.written, c.snippet, c.line))
		if err != nil {
			t.Fatal(err)
		}
		got := fmt.Sprint(file.Findings[0].File, ":", file.Findings[0].Line)
		if file.Findings[0].Unplaced {
			got = "unplaced"
		}
		if got != c.want {
			t.Errorf("%q with %q: got %s, want %s", c.written, c.snippet, got, c.want)
		}
	}
}
