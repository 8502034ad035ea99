package action_test

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"proofgate/internal/testkit"
)

// actionFiles is the Action without its Go source, under a directory.
func actionFiles(t *testing.T, dir string) files {
	all := files{}
	for name, text := range projectFiles(t, "action.yml", "action/*") {
		all[filepath.Join(dir, name)] = text
	}
	return all
}

func projectFiles(t *testing.T, patterns ...string) files {
	all := files{}
	for _, pattern := range patterns {
		names, err := fs.Glob(os.DirFS(testkit.ProjectRoot()), pattern)
		must(t, err)
		for _, name := range names {
			all[name] = read(t, filepath.Join(testkit.ProjectRoot(), name))
		}
	}
	return all
}

// documentedWorkflows gives each workflow that users are shown, by its file.
func documentedWorkflows(t *testing.T) files {
	all := projectFiles(t, "examples/workflows/*.yml")
	for page, text := range projectFiles(t, "README.md", "docs/*.md") {
		for _, block := range regexp.MustCompile("(?s)```yaml[^\n]*\n(.*?)```").FindAllStringSubmatch(text, -1) {
			if strings.Contains(block[1], "\njobs:") {
				all[page] = block[1]
				page += "+"
			}
		}
	}
	return all
}

func TestWorkflowsPassActionlint(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "git", "actionlint", "shellcheck")
	all, dir := projectFiles(t, "action.yml", ".github/workflows/*.yml"), t.TempDir()
	for name, workflow := range documentedWorkflows(t) {
		// As a local action, its inputs and outputs are checked too.
		all[".github/workflows/"+filepath.Base(name)+".yml"] = strings.ReplaceAll(workflow, "OWNER/proofgate@main", "./")
		if strings.Contains(workflow, "  pull_request:") {
			has(t, workflow, "edited") // A change of base sends no other event.
		}
		lacks(t, workflow, "on: pull_request", "[pull_request", "\n  proofgate:\n", "cancel-in-progress")
	}
	testkit.WriteFiles(t, dir, all)
	testkit.Run(t, dir, "git", "init", "-q")
	testkit.Run(t, dir, "actionlint")
}

// Act sets INPUT_* by itself, and so would not notice an input that action.yml forgets to pass.
func TestEveryInputIsPassedAsAVariableAndDocumented(t *testing.T) {
	var action struct {
		Inputs, Outputs map[string]any
		Runs            struct {
			Steps []struct {
				Run string
				Env env
			}
		}
	}
	if err := yaml.Unmarshal([]byte(actionFiles(t, ".")["action.yml"]), &action); err != nil {
		t.Fatal(err)
	}
	passed := env{}
	for _, step := range action.Runs.Steps {
		lacks(t, step.Run, "${{")
		maps.Copy(passed, step.Env)
	}
	for name := range action.Inputs {
		equal(t, passed["INPUT_"+strings.ToUpper(strings.ReplaceAll(name, "-", "_"))], "${{ inputs."+name+" }}")
	}
	page := read(t, filepath.Join(testkit.ProjectRoot(), "docs", "github.md"))
	for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(action.Inputs)), maps.Keys(action.Outputs)) {
		if !regexp.MustCompile("(?m)^\\|[^|]*`" + name + "`").MatchString(page) {
			t.Errorf("docs/github.md has no row for %s", name)
		}
	}
	w := newWorld(t, files{"a": ""})
	w.trigger("workflow_dispatch", "refs/heads/main", w.base)
	equal(t, slices.Sorted(maps.Keys(w.action(0).outputs)), slices.Sorted(maps.Keys(action.Outputs)))
}
