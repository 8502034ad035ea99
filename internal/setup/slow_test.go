//go:build slow

package setup_test

import (
	"testing"

	"proofgate/internal/testkit"
)

func TestDraftsOfServersAndOfBytes(t *testing.T) { proveArchives(t, "testdata/slow/*.txtar") }

func TestDraftsThatNeedPackages(t *testing.T) {
	testkit.Need(t, "npm")
	proveArchive(t, "testdata/npm.txtar", func(dir string) {
		testkit.Run(t, dir, "npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", "--no-package-lock")
	})
}
