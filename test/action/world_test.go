// Package action_test drives the built binary, and action.yml, against a stand-in for GitHub.
package action_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"proofgate/internal/evidence"
	"proofgate/internal/report"
	"proofgate/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

type (
	files = map[string]string
	env   = map[string]string
)

const (
	safeCode  = "echo \"hello $1\"\n"
	buggyCode = "eval \"echo hello $1\"\n"
	proofFile = ".proofgate/proofs/greet.yml"
	comments  = "issues/7/comments"
)

func proofOf(id, title, file string) string {
	return fmt.Sprintf(`finding: {id: %s, title: %q, severity: high, file: %s, line: 1}
lang: shell
run: [sh, %[3]s, "{{INPUT}}"]
attacks: ["payload; touch {{CANARY}}"]
benign: {input: world, stdoutIncludes: hello world}
oracle: {type: command_execution}
`, id, title, file)
}

func greetProof() string { return proofOf("greet-injection", "Injection in greet", "greet.sh") }

// world is a repository on GitHub, and a job that checks it out.
type world struct {
	*testing.T
	api *standIn
	// origin is the repository; remote is its address.
	origin, remote, workspace string
	base, head, merge         string
	event                     object
	env                       env
}

func newWorld(t *testing.T, onMain files) *world {
	t.Parallel()
	w := &world{T: t, api: newStandIn(t), origin: t.TempDir()}
	w.remote, w.api.origin = "file://"+w.origin, w.origin
	w.base = w.commit(onMain)
	w.event = object{"repository": object{"full_name": "acme/app", "default_branch": "main", "private": true}}
	w.env = env{
		"PATH": os.Getenv("PATH"), "HOME": t.TempDir(), "INPUT_TOKEN": token, "GITHUB_RUN_ID": "99",
		"GITHUB_API_URL": w.api.URL, "GITHUB_SERVER_URL": w.api.URL, "GITHUB_REPOSITORY": "acme/app",
	}
	return w
}

func (w *world) git(args ...string) string {
	w.Helper()
	return testkit.Run(w, w.origin, append([]string{"git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"}, args...)...)
}

func (w *world) commit(changes files) string {
	w.Helper()
	testkit.WriteFiles(w, w.origin, changes)
	return testkit.Commit(w, w.origin)
}

// commitOn leaves main checked out.
func (w *world) commitOn(branch string, changes files) string {
	if w.git("branch", "--list", branch) == "" {
		w.git("branch", branch)
	}
	w.git("switch", "-q", branch)
	defer w.git("switch", "-q", "main")
	return w.commit(changes)
}

// checkout fetches one commit, as actions/checkout does.
func (w *world) checkout(commit string) {
	w.workspace = w.TempDir()
	for _, args := range [][]string{
		{"init", "-q", "-b", "unborn"}, {"fetch", "-q", "--depth=1", "file://" + w.origin, commit + ":refs/remotes/fetched"},
		{"checkout", "-q", "--detach", commit}, {"remote", "add", "origin", w.remote},
	} {
		testkit.Run(w, w.workspace, append([]string{"git"}, args...)...)
	}
}

func (w *world) trigger(event, ref, commit string) {
	maps.Copy(w.env, env{"GITHUB_EVENT_NAME": event, "GITHUB_REF": ref, "GITHUB_SHA": commit})
	w.checkout(commit)
}

// pullRequest pushes to pull request 7, and checks its test merge out.
func (w *world) pullRequest(changes files) object {
	w.head = w.commitOn("topic", changes)
	pull := object{
		"number": 7, "state": "open", "body": nil,
		"head": object{"ref": "topic", "sha": w.head, "repo": object{"full_name": "acme/app"}},
		"base": object{"ref": "main", "sha": w.base, "repo": object{"full_name": "acme/app"}},
	}
	w.event["pull_request"] = pull
	w.testMerge()
	return pull
}

func (w *world) testMerge() { w.testMergeInto("main") }

func (w *world) testMergeInto(branch string) {
	w.git("switch", "-q", "--detach", branch)
	w.git("merge", "-q", "--no-ff", "-m", "merge", "topic")
	w.merge = w.git("rev-parse", "HEAD")
	w.git("update-ref", "refs/pull/7/merge", w.merge)
	w.git("switch", "-q", "main")
	w.trigger("pull_request", "refs/pull/7/merge", w.merge)
}

func (w *world) fromFork() {
	w.event["pull_request"].(object)["head"].(object)["repo"] = object{"full_name": "stranger/app"}
	w.api.readOnly = true
}

// thenWorkflowRun turns a fork's pull request into the event that follows its run, and returns that run.
func (w *world) thenWorkflowRun() object {
	for range pageSize {
		w.api.add("pulls", "other", object{"state": "open", "head": object{"ref": "topic", "sha": w.head, "repo": object{"full_name": "other/app"}}})
	}
	w.api.add("pulls", "stranger", w.event["pull_request"].(object))
	delete(w.event, "pull_request")
	run := object{"event": "pull_request", "head_sha": w.head, "head_branch": "topic", "head_repository": object{"full_name": "stranger/app"}}
	w.event["workflow_run"], w.api.readOnly, w.workspace = run, false, w.TempDir()
	w.env["GITHUB_EVENT_NAME"], w.env["GITHUB_REF"], w.env["GITHUB_SHA"] = "workflow_run", "refs/heads/main", w.base
	return run
}

func (w *world) makePublic() { w.event["repository"].(object)["private"] = false }

// outside writes files where git does not see them, and returns the directory.
func (w *world) outside(contents files) string {
	dir := w.TempDir()
	testkit.WriteFiles(w, dir, contents)
	return dir
}

// findings gives the job a findings file.
func (w *world) findings(list ...object) {
	w.env["INPUT_FINDINGS"] = filepath.Join(w.outside(files{"findings.json": toJSON(object{"findings": list})}), "findings.json")
}

func (w *world) manyFindings(count int) {
	list := make([]object, count)
	for i := range list {
		list[i] = object{"id": fmt.Sprint("claim-", i), "title": fmt.Sprint("Claim ", i), "severity": "medium", "file": "greet.sh", "line": i + 1}
	}
	w.findings(list...)
}

func toJSON(value any) string {
	data, _ := json.Marshal(value) // Tests give plain values.
	return string(data)
}

// step is what one run of the binary left.
type step struct {
	log, summary string
	outputs      map[string]string
}

func (w *world) action(wantExit int) step {
	w.Helper()
	return w.proofgate(wantExit, "action")
}

func (w *world) proofgate(wantExit int, args ...string) step {
	w.Helper()
	return w.run(wantExit, append([]string{testkit.Binary(w)}, args...)...)
}

func (w *world) run(wantExit int, argv ...string) step {
	w.Helper()
	temp := w.outside(files{"event.json": toJSON(w.event), "output": "", "summary": ""})
	all := env{"GITHUB_WORKSPACE": w.workspace, "GITHUB_EVENT_PATH": temp + "/event.json", "GITHUB_OUTPUT": temp + "/output", "GITHUB_STEP_SUMMARY": temp + "/summary"}
	maps.Copy(all, w.env)
	log := execute(w.T, w.workspace, all, wantExit, argv...)
	w.api.mu.Lock() // The stand-in's last request is over.
	defer w.api.mu.Unlock()
	return step{log, read(w.T, all["GITHUB_STEP_SUMMARY"]), readOutputs(w.T, all["GITHUB_OUTPUT"])}
}

// execute runs a program with this environment alone.
func execute(t *testing.T, dir string, variables env, wantExit int, argv ...string) string {
	t.Helper()
	return finish(t, exec.Command(argv[0], argv[1:]...), dir, variables, wantExit)
}

func finish(t *testing.T, command *exec.Cmd, dir string, variables env, wantExit int) string {
	t.Helper()
	command.Dir = dir
	for name, value := range variables {
		command.Env = append(command.Env, name+"="+value)
	}
	output, err := command.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		t.Fatal(err)
	}
	if code := command.ProcessState.ExitCode(); code != wantExit {
		t.Fatalf("exit code %d, want %d\n%s", code, wantExit, output)
	}
	return string(output)
}

func must(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func readOutputs(t *testing.T, path string) map[string]string {
	outputs := map[string]string{}
	for line := range strings.SplitSeq(read(t, path), "\n") {
		if name, value, found := strings.Cut(line, "="); found {
			outputs[name] = value
		}
	}
	return outputs
}

func (w *world) report(s step) *evidence.Report {
	w.Helper()
	r, err := report.Read(s.outputs["report"])
	if err != nil {
		w.Fatal(err)
	}
	return r
}

// has requires a value, printed, to hold each text.
func has(t testing.TB, value any, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if printed := fmt.Sprint(value); !strings.Contains(printed, text) {
			t.Errorf("%q is not in:\n%.1500s", text, printed)
		}
	}
}

func lacks(t testing.TB, value any, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if printed := fmt.Sprint(value); strings.Contains(printed, text) {
			t.Errorf("%q is in:\n%.1500s", text, printed)
		}
	}
}

// equal compares what is got with what is wanted, pair by pair, as text.
func equal(t testing.TB, gotAndWant ...any) {
	t.Helper()
	for i := 0; i < len(gotAndWant); i += 2 {
		if got, want := fmt.Sprint(gotAndWant[i]), fmt.Sprint(gotAndWant[i+1]); got != want {
			t.Errorf("pair %d: got %q, want %q", i/2+1, got, want)
		}
	}
}
