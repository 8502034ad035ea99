package draft

import (
	"path"
	"regexp"
	"strings"

	"proofgate/internal/place"
	"proofgate/internal/repro"
	"proofgate/internal/search/library"
	"proofgate/internal/setup/project"
)

// Each of these runs one test, and gives what its runner prints when that fails and when it passes.

func runPytest(repository *project.Project, id, tested string) (d repro.Draft, failed, passed string) {
	if root, _ := library.PythonModule(func(name string) bool { return repository.Has(name) }, tested); root != "." {
		d.Env = map[string]string{"PYTHONPATH": "{{ROOT}}/" + repro.Escape(root)}
	}
	d.Run = []string{"{{PYTHON}}", "-m", "pytest", "-q", "-rfp", "--color=no", "-p", "no:cacheprovider", repro.Escape(id)}
	return d, "FAILED " + id, "PASSED " + id
}

func runGoTest(repository *project.Project, file, name string) (d repro.Draft, failed, passed string) {
	dir := path.Dir(file)
	moduleDir, found := repository.Nearest(dir, "go.mod")
	if !found {
		d.Files = map[string]string{"go.mod": "module poc\n\ngo 1.21\n"}
	}
	name, d.Build = strings.ReplaceAll(name, " ", "_"), goTestBuild(moduleDir, dir)
	// A panic ends a test with another code than a failure does.
	d.Run = []string{"sh", "-c", `cd "$1" && "$2" -test.v -test.run "$3" || exit 1`, "sh", repro.Escape(dir), "{{ROOT}}/" + program,
		"^" + strings.ReplaceAll(regexp.QuoteMeta(name), "/", "$/^") + "$"}
	return d, "--- FAIL: " + name + " ", "--- PASS: " + name + " "
}

func runJest(repository *project.Project, file *place.File, name string) (d repro.Draft, failed, passed string) {
	const reporter, jest = "proofgate_reporter.cjs", "node_modules/jest/bin/jest.js"
	if text := file.Text(file.Whole()); strings.Contains(text, "vitest") || strings.Contains(text, "node:test") {
		d.Comments = []string{gap("this does not seem to be a Jest test: change run and the oracle to fit its runner")}
	}
	installed, _ := repository.Nearest(path.Dir(file.Path), jest)
	root, _ := repository.Nearest(path.Dir(file.Path), "package.json")
	d.Files, d.Run = map[string]string{reporter: filled("reporter.cjs")}, []string{"{{NODE}}"}
	if regexp.MustCompile(`"type"\s*:\s*"module"`).MatchString(repository.Text(path.Join(root, "package.json"))) {
		d.Run = append(d.Run, "--experimental-vm-modules")
	}
	d.Run = append(d.Run, repro.Escape(path.Join(installed, jest)))
	if root != "." {
		d.Run = append(d.Run, "--projects="+repro.Escape(root))
	}
	d.Run = append(d.Run, "--runInBand", "--coverage=false", "--reporters={{ROOT}}/"+reporter,
		"--testNamePattern=(^| )"+repro.Escape(regexp.QuoteMeta(name))+"$", "--runTestsByPath", repro.Escape(file.Path))
	return d, "proofgate: failed", "proofgate: passed"
}
