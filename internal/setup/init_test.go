package setup_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"proofgate/internal/policy"
	"proofgate/internal/setup"
	"proofgate/internal/testkit"
)

func TestInitFitsTheLayout(t *testing.T) {
	testkit.Need(t, "actionlint")
	for name, c := range map[string]struct {
		files map[string]string
		want  []string
	}{
		"empty":      {nil, []string{"Prepare:[]", "Tools:[]"}},
		"npm":        {map[string]string{"package.json": `{"scripts": {"build": "x"}}`}, []string{"Prepare:[npm run build]"}},
		"bad npm":    {map[string]string{"package.json": `{`}, []string{"Prepare:[]"}},
		"typescript": {map[string]string{"package.json": "{}", "tsconfig.json": "{}"}, []string{"Prepare:[npx --no-install tsc]"}},
		"maven":      {map[string]string{"pom.xml": "", "core/pom.xml": ""}, []string{"Prepare:[mvn --offline --quiet compile]", "Mounts:[~/.m2/repository]"}},
		"gradle":     {map[string]string{"build.gradle.kts": ""}, []string{"Tools:[gradle]"}},
		"ruby":       {map[string]string{"Gemfile": ""}, []string{"Tools:[ruby bundle]", " ./.bundle]"}},
		"go":         {map[string]string{"go.mod": ""}, []string{"Prepare:[]"}},
		"python": {map[string]string{"src/a.py": "", "requirements.txt": "", "env/pyvenv.cfg": "", "env/lib/python3.12/site-packages/b.py": ""},
			[]string{" ./env]", "PYTHONPATH:{{ROOT}}/src:{{ROOT}}/env/lib/python3.12/site-packages"}},
		"several": {map[string]string{"Cargo.toml": "", "web/package.json": `{"scripts": {"build": "x"}}`, "$(x)/package.json": `{"scripts": {"build": "x"}}`},
			[]string{"Prepare:[sh -c (cd ./web && npm run build) && cargo build --offline]", "Tools:[cargo]"}},
	} {
		t.Run(name, func(t *testing.T) {
			repository := open(t, c.files)
			if _, err := setup.Init(repository); err != nil {
				t.Fatal(err)
			}
			// The suggested tests must parse too, once they are switched on.
			text := strings.Replace(repository.Text(setup.PolicyFile), "# fix:\n# ", "fix:\n", 1)
			parsed, err := policy.Parse("policy.yml", []byte(text))
			if err != nil || len(parsed.Fix.Tests) == 0 || !parsed.Search.Enabled {
				t.Fatalf("%v\n%s", err, text)
			}
			for _, want := range c.want {
				if got := fmt.Sprintf("%+v", parsed.Workspace); !strings.Contains(got, want) {
					t.Errorf("%s lacks %s", got, want)
				}
			}
			testkit.Run(t, repository.Dir, "actionlint", "-shellcheck=", setup.WorkflowFile)
		})
	}
}

func TestInitInstallsThePinnedVersionsWithScriptsOff(t *testing.T) {
	testkit.Need(t, "actionlint")
	for want, files := range map[string]map[string]string{
		"python-version-file: .python-version": {"a.py": "", ".python-version": "3.11"},
		"python-version-file: pyproject.toml":  {"a.py": "", "pyproject.toml": "[project]\nrequires-python = \">=3.9,<3.12\""},
		"--only-binary=:all: -r requirements":  {"a.py": "", "requirements.txt": ""},
		"--no-build":                           {"a.py": "", "uv.lock": ""},
		"ONLY_BINARY":                          {"a.py": "", "poetry.lock": ""},
		"node-version-file: web/.nvmrc":        {"web/package.json": "{}", "web/.nvmrc": "20"},
		"node-version-file: package.json":      {"package.json": `{"engines": {"node": "20.x"}}`},
		"lockfile --ignore-scripts":            {"package.json": "{}", "yarn.lock": ""},
		"--mode=skip-build":                    {"package.json": "{}", "yarn.lock": "#\n__metadata:"},
		"ruby-version: .tool-versions":         {"Gemfile": "", ".tool-versions": "ruby 3.2.1"},
		"--no-scripts":                         {"composer.json": ""},
	} {
		repository := open(t, files)
		if _, err := setup.Init(repository); err != nil || !strings.Contains(repository.Text(setup.WorkflowFile), want) {
			t.Errorf("%v: %q is not in:\n%s", err, want, repository.Text(setup.WorkflowFile))
		}
		testkit.Run(t, repository.Dir, "actionlint", "-shellcheck=", setup.WorkflowFile)
	}
}

func TestInitNamesTheDefaultBranch(t *testing.T) {
	repository := open(t, nil)
	testkit.Commit(t, repository.Dir)
	testkit.Run(t, repository.Dir, "git", "symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/trunk")
	if _, err := setup.Init(repository); err != nil || !strings.Contains(repository.Text(setup.WorkflowFile), `branches: ["trunk"]`) {
		t.Errorf("%v\n%s", err, repository.Text(setup.WorkflowFile))
	}
}

func TestInitOverwritesNothing(t *testing.T) {
	repository := open(t, map[string]string{setup.PolicyFile: "mine"})
	result, err := setup.Init(repository)
	if err != nil || fmt.Sprint(result.Kept, result.Wrote) != fmt.Sprint([]string{setup.PolicyFile}, []string{setup.WorkflowFile}) || repository.Text(setup.PolicyFile) != "mine" {
		t.Errorf("%+v, %v", result, err)
	}
}

func TestInitFollowsNoLinkOut(t *testing.T) {
	repository, outside := open(t, nil), t.TempDir()
	if err := os.Symlink(outside, filepath.Join(repository.Dir, ".proofgate")); err != nil {
		t.Fatal(err)
	}
	_, err := setup.Init(repository)
	if written, _ := os.ReadDir(outside); err == nil || len(written) > 0 {
		t.Errorf("%v, and wrote %v", err, written)
	}
}
