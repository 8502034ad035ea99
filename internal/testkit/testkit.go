// Package testkit is what tests of several packages share. The product does not import it.
package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Skip skips a test and says why. With PROOFGATE_NO_SKIP set, as in CI, it fails it.
func Skip(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("PROOFGATE_NO_SKIP") != "" {
		t.Fatalf("would skip, and PROOFGATE_NO_SKIP is set: %s", why)
	}
	t.Skip(why)
}

// Need skips a test unless the programs are on PATH.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			Skip(t, program+" is not on PATH")
		}
		// Debian's Bandit lacks the formatter.
		if program == "bandit" && exec.Command(program, "--quiet", "--format", "sarif", os.DevNull).Run() != nil {
			Skip(t, "bandit cannot write SARIF: install bandit[sarif], or jschema-to-python and sarif-om")
		}
	}
}

// ProjectRoot is the directory that holds go.mod.
func ProjectRoot() string { return projectRoot }

// A test starts in its package's directory and may leave it. Source paths are of no use under -trimpath.
var projectRoot = func() string {
	dir, _ := os.Getwd()
	for dir != filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}()

// SharedData is the path of third-party test data, for tests behind the build tag "shared".
func SharedData(parts ...string) string {
	return filepath.Join(append([]string{ProjectRoot(), "..", "shared", "data"}, parts...)...)
}

// WriteFiles creates files, given by slash-separated path, under dir.
func WriteFiles(t testing.TB, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// Run runs a program that must succeed, and returns its trimmed output.
func Run(t testing.TB, dir string, argv ...string) string {
	t.Helper()
	command := exec.Command(argv[0], argv[1:]...)
	command.Dir = dir
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", strings.Join(argv, " "), err, output)
	}
	return strings.TrimSpace(string(output))
}

// Commit commits everything in dir that is not ignored, making the repository if need be, and returns the commit.
func Commit(t testing.TB, dir string) string {
	t.Helper()
	Need(t, "git")
	if _, err := os.Stat(filepath.Join(dir, ".git")); err != nil {
		Run(t, dir, "git", "init", "-q", "-b", "main")
	}
	Run(t, dir, "git", "add", "-A")
	Run(t, dir, "git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false",
		"commit", "-q", "--allow-empty", "-m", "change")
	return Run(t, dir, "git", "rev-parse", "HEAD")
}
