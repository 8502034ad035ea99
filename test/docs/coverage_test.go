//go:build unix

package docs_test

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"proofgate/internal/testkit"
)

func TestEveryBlockOfCommandsIsRun(t *testing.T) {
	for _, page := range pages(t) {
		for _, line := range page.unrun {
			t.Errorf("%s:%d: no test runs this block; make it sh or console in a scenario, or name its test with by=", page.name, line)
		}
		for _, block := range page.elsewhere {
			if !testExists(os.DirFS(testkit.ProjectRoot()), block.test) {
				t.Errorf("%s:%d: there is no test %s; write by=DIRECTORY:TestName, or add /SCRIPT", page.name, block.line, block.test)
			}
		}
	}
}

// testExists looks for "DIRECTORY:TestName" or "DIRECTORY:TestName/SCRIPT" in the source, whatever its build tags.
func testExists(project fs.FS, reference string) bool {
	dir, test, _ := strings.Cut(reference, ":")
	test, script, hasScript := strings.Cut(test, "/")
	if hasScript && !hasScriptFile(project, dir, script) {
		return false
	}
	files, _ := fs.Glob(project, dir+"/*_test.go")
	return strings.HasPrefix(test, "Test") && slices.ContainsFunc(files, func(name string) bool {
		source, _ := fs.ReadFile(project, name)
		return strings.Contains(string(source), "\nfunc "+test+"(t *testing.T)")
	})
}

// hasScriptFile looks in the package's testdata, and in the part of the project's that is named after the package.
func hasScriptFile(project fs.FS, dir, script string) bool {
	for _, root := range []string{dir + "/testdata", "testdata/" + path.Base(dir)} {
		for _, depth := range []string{"/", "/*/"} {
			if files, _ := fs.Glob(project, root+depth+script+".txtar"); len(files) > 0 {
				return true
			}
		}
	}
	return false
}

func TestANamedTestMustExist(t *testing.T) {
	project := fstest.MapFS{
		"test/x/x_test.go":            {Data: []byte("package x\n\n// func TestGone(t *testing.T)\nfunc TestOne(t *testing.T) {}\nfunc helper(t *testing.T) {}\n")},
		"testdata/x/shared.txtar":     {},
		"test/x/testdata/a/own.txtar": {},
	}
	for reference, want := range map[string]bool{
		"test/x:TestOne": true, "test/x:TestOne/shared": true, "test/x:TestOne/own": true,
		"test/x:TestOn": false, "test/x:TestGone": false, "test/x:helper": false, "test/y:TestOne": false, "test/x:TestOne/gone": false, "TestOne": false,
	} {
		if got := testExists(project, reference); got != want {
			t.Errorf("%s: got %v", reference, got)
		}
	}
}
