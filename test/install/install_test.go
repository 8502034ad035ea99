//go:build slow

// Package install_test follows the README on a fresh clone.
package install_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"proofgate/internal/testkit"
)

func TestTheReadmesCommands(t *testing.T) {
	testkit.Need(t, "git", "go", "python3")
	clone, bin := t.TempDir(), t.TempDir()
	testkit.Run(t, "", "git", "clone", "-q", "file://"+testkit.ProjectRoot(), clone)
	readme, err := os.ReadFile(filepath.Join(clone, "README.md"))
	if err != nil {
		t.Fatal(err)
	}
	// The block's last command is this suite.
	block := regexp.MustCompile("(?s)```sh .*?\n(.*?)go test \\./\\.\\.\\.\n```").FindSubmatch(readme)
	if block == nil {
		t.Fatal("the README has no block that ends in the test command")
	}
	output := testkit.Run(t, clone, "env", "GOBIN="+bin, "PATH="+bin+":"+os.Getenv("PATH"), "sh", "-ec", string(block[1]))
	if !strings.Contains(output, "1 verified, 0 refuted, 2 unverified") {
		t.Error(output)
	}
}
