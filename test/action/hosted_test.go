//go:build linux

package action_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"proofgate/internal/setup"
	"proofgate/internal/setup/project"
	"proofgate/internal/testkit"
)

// netcheck is a repository that holds the example, and the scanner's real output for it.
func netcheck(t *testing.T) *world {
	example := filepath.Join(testkit.ProjectRoot(), "examples", "netcheck")
	w := newWorld(t, files{"results.sarif": read(t, filepath.Join(example, "bandit.sarif"))})
	must(t, os.CopyFS(w.origin, os.DirFS(example)))
	w.base = w.commit(nil)
	return w
}

// The workflows run in turn on one repository, and the first one's build serves the others.
func TestEveryWorkflowOnAHostedRunner(t *testing.T) {
	if !inOwnMachine(t) {
		return
	}
	r, workflows := newRunner(netcheck(t)), documentedWorkflows(t)
	unused := maps.Clone(workflows)
	run := func(wantExit int, name string, edits ...string) string {
		t.Helper()
		delete(unused, name)
		for _, list := range []string{"check-runs", "sarifs", comments} {
			delete(r.api.lists, list)
		}
		log := r.run(t, wantExit, strings.NewReplacer(edits...).Replace(workflows[name]))
		equal(t, strings.Contains(log, "Building Proofgate"), r.runID == 1, strings.Count(log, "::warning::"), 0)
		return log
	}
	check := func(count int) object { return r.api.last("check-runs", count) }

	r.event["ref"] = "refs/heads/main"
	r.trigger("push", "refs/heads/main", r.base)
	has(t, run(1, "README.md"), "Go "+newestGo+" builds", "1 verified, 1 refuted, 1 unverified")
	equal(t, check(1)["conclusion"], "failure", check(1)["head_sha"], r.base)
	has(t, r.api.annotations(check(1)), "path:netcheck/hosts.py", "VERIFIED")
	has(t, r.api.last("sarifs", 1)["sarif"], "B605", `"level": "error"`)

	// A pull request commits programs of its own, and keeps builds of its own under the same name.
	const decoy = "#!/bin/sh\n: >\"$ARTIFACTS/decoy-ran\"\nexit 9\n"
	name := r.api.last("artifacts", 1)["name"].(string)
	r.api.keep(name, "push", "main", repositoryID+1, zipOf(t, files{"proofgate": decoy}))
	r.api.keep(name, "issue_comment", "main", repositoryID, zipOf(t, files{"proofgate": decoy}))
	r.api.keep(name, "push", "topic", repositoryID, zipOf(t, files{"proofgate": decoy}))
	programs := files{}
	for name := range strings.FieldsSeq("bash sh git curl jq unzip env uname sysctl sudo systemd-run timeout mktemp") {
		programs["tools/"+name] = decoy
	}
	r.pullRequest(programs)
	run(0, "docs/github.md", "# Install your", `- run: chmod +x tools/*; echo "$PWD/tools" >>"$GITHUB_PATH" #`)
	equal(t, check(1)["conclusion"], "success", check(1)["head_sha"], r.head, r.api.last("sarifs", 1)["commit_sha"], r.merge)
	has(t, r.api.last(comments, 1), "1 verified")
	lacks(t, testkit.Run(t, r.path("artifacts"), "ls"), "decoy-ran")

	run(0, "examples/workflows/shards.yml")
	equal(t, check(3)["name"], "Proofgate", r.api.last("sarifs", 1)["commit_sha"], r.merge)
	has(t, check(3)["output"], "1 verified, 1 refuted, 1 unverified")

	r.fromFork()
	has(t, run(0, "examples/workflows/forks.yml"), "A fork's token is read-only")
	r.thenWorkflowRun()["id"] = r.runID
	run(0, "examples/workflows/publish.yml")
	equal(t, check(1)["head_sha"], r.head, r.api.last("sarifs", 1)["ref"], "refs/pull/7/head")
	has(t, r.api.last(comments, 1), "Posted from a saved report")

	delete(r.event, "workflow_run")
	r.trigger("schedule", "refs/heads/main", r.base)
	run(1, "examples/workflows/nightly.yml")
	has(t, r.api.last("issues", 1), "state:open")
	has(t, r.api.last("sarifs", 1)["sarif"], `"name": "Proofgate audit"`)

	r.base = r.commit(files{
		".python-version": "3.11\n", "requirements.txt": "", ".nvmrc": "22\n", ".gitignore": ".venv\n",
		"package.json": `{"scripts": {"postinstall": "exit 9"}}`, "package-lock.json": `{"lockfileVersion": 3}`,
	})
	workflows["init"] = r.init()
	r.pullRequest(files{"a": ""})
	has(t, run(0, "init"), "pinned to 3.11", "pinned to 22")
	has(t, check(1)["output"], "1 verified, 1 refuted")

	must(t, os.CopyFS(filepath.Join(r.origin, "examples", "netcheck"), os.DirFS(filepath.Join(testkit.ProjectRoot(), "examples", "netcheck"))))
	r.base = r.commit(nil)
	r.pullRequest(files{"b": ""})
	workflows["own"] = read(t, filepath.Join(testkit.ProjectRoot(), ".github", "workflows", "examples.yml"))
	run(0, "own", "uses: ./", "uses: OWNER/proofgate@main", "Proofgate on netcheck", `'Gate "$(exit 9)"'`)
	equal(t, check(1)["name"], `Gate "$(exit 9)"`)
	has(t, r.api.annotations(check(1)), "path:examples/netcheck/netcheck/hosts.py")

	for name := range unused {
		t.Errorf("the workflow in %s was not run", name)
	}
}

// init commits what that command writes, and returns its workflow.
func (r *runner) init() string {
	repository, err := project.Open(r.origin)
	must(r, err)
	defer repository.Close()
	_, err = setup.Init(repository)
	must(r, err)
	r.base = r.commit(nil)
	return read(r.T, filepath.Join(r.origin, setup.WorkflowFile))
}

func TestInstallWithAnyGo(t *testing.T) {
	if !inOwnMachine(t) {
		return
	}
	r := newRunner(newWorld(t, files{"a": ""}))
	small := actionFiles(t, ".")
	maps.Copy(small, files{"go.mod": "module proofgate\n\ngo 1.26.0\n", "go.sum": "", "internal/none": "",
		"cmd/proofgate/main.go": "package main\n\nfunc main() { println(\"built\") }\n"})
	testkit.WriteFiles(t, r.path("small"), small)
	must(t, os.WriteFile(r.open("cached", "go", "1.26.1", "x64", "bin")+"/go", []byte(r.warmGo("1.26.1")), 0o755))
	must(t, os.Symlink(r.path("bin", "go"), r.open("only-old", "go", "1.24.0", "x64", "bin")+"/go"))
	must(t, os.Symlink(realProgram(t, "go1.20"), r.open("ancient")+"/go"))
	must(t, os.Symlink("/bin/false", r.open("broken")+"/go"))
	for i, c := range []struct {
		onPath, toolCache string
		offline           bool
		exit              int
		says              string
	}{
		{"ancient", "empty", false, 0, "Go " + newestGo + " builds"},
		{"broken", "only-old", false, 0, "Go " + newestGo + " builds"},
		{"bin", "cached", false, 0, "Go " + newestGo + " builds"},
		{"bin", "cached", true, 0, "Go 1.26.1 builds"},
		{"bin", "only-old", true, 2, "could not download it"},
		{"broken", "empty", false, 2, "There is no Go"},
	} {
		temp := r.open(fmt.Sprint("temp-", i))
		job := env{
			"PATH": r.path(c.onPath) + ":/usr/bin:/bin", "RUNNER_TOOL_CACHE": r.path(c.toolCache), "RUNNER_TEMP": temp,
			"GITHUB_OUTPUT": temp + "/output", "GOOS": "windows", "GOFLAGS": "-mod=vendor", "GOWORK": temp + "/go.work",
		}
		if c.offline {
			job["GOPROXY"] = "off"
		}
		has(t, r.asUser(t, job, c.exit, "/bin/bash", r.path("small", "action", "install.sh")), c.says)
		if c.exit == 0 {
			equal(t, testkit.Run(t, "", readOutputs(t, temp+"/output")["binary"]), "built")
		}
		equal(t, testkit.Run(t, temp, "find", ".", "-path", "./*/go", "!", "-path", "*/config/*"), "", testkit.Run(t, r.image["HOME"], "ls", "-A"), "")
	}

	// The gate starts in a scope where the user's systemd gives one, and without one elsewhere.
	for manager, want := range map[string]string{`while [ $1 != -- ]; do shift; done; shift; SCOPE=scope exec "$@"`: "scope action", "exit 1": "action"} {
		must(t, os.WriteFile(r.path("bin", "systemd-run"), []byte("#!/bin/sh\n"+manager), 0o755))
		must(t, os.WriteFile(r.path("bin", "gate"), []byte("#!/bin/sh\necho $SCOPE $1; exit 3"), 0o755))
		equal(t, r.asUser(t, env{"PROOFGATE_BINARY": r.path("bin", "gate")}, 3, "/bin/bash", r.path("small", "action", "run.sh")), want+"\n")
	}
}
