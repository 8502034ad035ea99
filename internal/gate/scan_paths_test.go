package gate

import (
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"
)

func TestScanPathsMatchWhatTheCheckoutLacks(t *testing.T) {
	files := fstest.MapFS{"vendor/kit": {Mode: fs.ModeDir}}
	for pattern, want := range map[string]string{
		"skills/*": "skills/a", "vendor/*": "vendor/kit", "vendor/kit/skills/*": "vendor/kit", "**/hooks": "vendor/kit", "docs/*": "",
	} {
		if got := strings.Join(absentMatches(files, []string{"skills/a/SKILL.md", "vendor/kit"}, pattern), " "); got != want {
			t.Errorf("%s: got %q, want %q", pattern, got, want)
		}
	}
}
