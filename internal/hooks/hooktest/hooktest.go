// Package hooktest gives the hooks' tests a user of their own. The product does not import it.
package hooktest

import (
	"os"
	"path/filepath"
	"testing"

	"proofgate/internal/hooks/places"
	"proofgate/internal/testkit"
)

// User points the environment at a new home directory, whose path is short enough to hold a socket.
// Call testkit.Binary first: the Go build cache is in the real one.
func User(t testing.TB) places.Places {
	t.Helper()
	dir, err := os.MkdirTemp("", "pg")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		t.Fatal(err)
	}
	testkit.WriteFiles(t, dir, map[string]string{"home/.profile": ""})
	t.Setenv("HOME", filepath.Join(dir, "home"))
	t.Setenv("XDG_RUNTIME_DIR", filepath.Join(dir, "run"))
	for _, name := range []string{
		"XDG_CACHE_HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME", "HERMES_HOME", "HERMES_PROFILE", "CLAUDE_CONFIG_DIR", "CLAUDE_PROJECT_DIR",
		"PROOFGATE_DAEMON_SOCKET", "PROOFGATE_FAILURE_MODE", "PROOFGATE_EVALUATION_TIMEOUT_MS",
	} {
		t.Setenv(name, "")
	}
	where := places.Find()
	where.ClaudeManaged = filepath.Join(dir, "managed")
	return where
}

// Repository commits files in a new repository in the user's home, and leaves it on the branch "feature".
func Repository(t testing.TB, where places.Places, files map[string]string) string {
	t.Helper()
	dir, err := os.MkdirTemp(where.Home, "repo")
	if err != nil {
		t.Fatal(err)
	}
	testkit.WriteFiles(t, dir, files)
	testkit.Commit(t, dir)
	testkit.Run(t, dir, "git", "checkout", "-q", "-b", "feature")
	return dir
}
