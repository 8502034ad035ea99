package testkit

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

var built struct {
	once sync.Once
	dir  string
	err  error
}

// Binary builds the real, static proofgate once per test process, where any user can run it.
// PROOFGATE_TEST_BINARY names one that is already built. The package's TestMain must call Main.
func Binary(t testing.TB) string {
	t.Helper()
	if path := os.Getenv("PROOFGATE_TEST_BINARY"); path != "" {
		return path
	}
	built.once.Do(func() { built.dir, built.err = build() })
	if built.err != nil {
		t.Fatal(built.err)
	}
	return filepath.Join(built.dir, "proofgate")
}

func build() (string, error) {
	dir, err := os.MkdirTemp("", "proofgate-test-binary-")
	if err != nil {
		return "", err
	}
	command := exec.Command("go", "build", "-o", filepath.Join(dir, "proofgate"), "./cmd/proofgate")
	command.Dir = ProjectRoot()
	command.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := command.CombinedOutput(); err != nil {
		return dir, fmt.Errorf("building proofgate: %w\n%s", err, output)
	}
	return dir, os.Chmod(dir, 0o755)
}

// Main runs a package's tests, and then removes what Binary built.
func Main(m *testing.M) {
	os.Unsetenv("GITHUB_EVENT_NAME") // In a public job, the binary would withhold what tests look for.
	m.Run()
	if built.dir != "" {
		os.RemoveAll(built.dir)
	}
}
