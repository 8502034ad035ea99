package layout_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"proofgate/internal/testkit"
)

// A package that can start a program may not hand it the name git, in any of the ways that it could be spelled.
func TestOnlyOnePackageStartsGit(t *testing.T) {
	root := testkit.ProjectRoot()
	starts := regexp.MustCompile(`"os/exec"|os\.StartProcess|(syscall|unix)\.(Fork)?Exec\(`)
	names := regexp.MustCompile(`["/]git(\.exe)?"`)
	listing := testkit.Run(t, root, "go", "list", "-f", `{{range .GoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}`, "./internal/...", "./cmd/...")
	starting, naming := map[string]bool{}, map[string]string{}
	for file := range strings.FieldsSeq(listing) {
		name, _ := filepath.Rel(root, file)
		source := strings.ReplaceAll(read(t, name), `"proofgate/internal/git"`, "")
		if starts.MatchString(source) {
			starting[filepath.Dir(name)] = true
			if names.MatchString(source) {
				naming[filepath.Dir(name)] = name
			}
		}
	}
	if naming["internal/git"] == "" {
		t.Error("the check does not notice that internal/git starts git")
	}
	for dir, name := range naming {
		if dir != "internal/git" && dir != "internal/testkit" && !strings.HasSuffix(dir, "test") {
			t.Errorf("%s starts git; use internal/git", name)
		}
	}
	for _, dir := range []string{"internal/workspace", "internal/github", "internal/hooks/project"} {
		if starting[dir] {
			t.Errorf("%s reads checkouts, and starts a program itself; use internal/git", dir)
		}
	}
}
