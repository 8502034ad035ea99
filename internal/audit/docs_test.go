package audit

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"proofgate/internal/testkit"
)

func readProjectFile(t *testing.T, path string) string {
	data, err := os.ReadFile(filepath.Join(testkit.ProjectRoot(), path))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestManualListsTheMarkers(t *testing.T) {
	manual := readProjectFile(t, "docs/audit.md")
	for _, c := range categories {
		markers := "none"
		if c.markers != nil {
			markers = "`" + strings.Join(c.markers, "`, `") + "`"
		}
		if row := "| `" + c.name + "` | " + markers + " |"; !strings.Contains(manual, row) {
			t.Errorf("the manual lacks %s", row)
		}
	}
}
