package output

import (
	"strings"
	"testing"
)

func TestTheCauseOfAPackageManagersFailureIsNamed(t *testing.T) {
	const noModule = "go: go.mod file not found in current directory or any parent directory; see 'go help modules'"
	if got := WantedPath(noModule, []string{"dist/", "go.work"}); got != "go.work" {
		t.Errorf("an ignored go.work: got %q", got)
	}
	if got := WantedPath("./a.go:3:1: undefined: x", []string{"go.work"}); got != "" {
		t.Errorf("a compiler's error: got %q", got)
	}
	if got := SandboxAdvice("Usage Error: Network access disabled by the environment; can't reach npm repository"); !strings.Contains(got, "corepack") {
		t.Errorf("a package manager that Corepack lacks: got %q", got)
	}
}
