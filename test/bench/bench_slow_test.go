//go:build slow

package main

import (
	"strings"
	"testing"

	"proofgate/internal/testkit"
)

func TestEachQuickRowRuns(t *testing.T) {
	testkit.Need(t, "bwrap", "git", "python3")
	for _, row := range []string{"bwrap", "go", "module", "sarif"} {
		if table := testkit.Run(t, testkit.ProjectRoot(), "go", "run", "./test/bench", "-only", row, "-rounds", "1"); !strings.HasSuffix(table, " MB |") {
			t.Errorf("%s printed no row:\n%s", row, table)
		}
	}
}
