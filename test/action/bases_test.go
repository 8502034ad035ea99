package action_test

import (
	"path/filepath"
	"testing"

	"proofgate/internal/testkit"
)

// Each of these changes brings the bug, and has at hand a commit against which it would look old.
func TestNoOtherCommitExcusesANewBug(t *testing.T) {
	// stacked opens the pull request on top of a branch that has the bug, and then moves it to main.
	stacked := func(w *world, later files) {
		w.git("branch", "topic", w.commitOn("lower", files{"greet.sh": buggyCode}))
		w.pullRequest(files{"a": ""})
		if later != nil {
			w.commitOn("lower", later)
		}
		w.testMergeInto("lower")
	}
	for name, c := range map[string]struct {
		arrange func(*world)
		exit    int
		says    string
	}{
		"retargeted from a stack":                     {func(w *world) { stacked(w, nil) }, 1, "introduced"},
		"retargeted from a branch that hides the bug": {func(w *world) { stacked(w, files{"greet.sh": safeCode}) }, 2, "an old test merge"},
		"retargeted from an old commit with a weak policy": {func(w *world) {
			w.git("branch", "weak", w.commit(files{".proofgate/policy.yml": "waivers: [{id: greet-injection, reason: r, expires: 2999-01-01, introduced: true}]\n"}))
			w.pullRequest(files{"greet.sh": buggyCode})["base"].(object)["sha"] = w.commit(files{".proofgate/policy.yml": "failOn: high\n"})
			w.testMergeInto("weak")
		}, 1, "introduced"},
		"run again after a change of base": {func(w *world) {
			w.pullRequest(files{"a": ""})
			w.api.add("pulls", "author", object{"number": 7, "base": object{"ref": "release"}})
			w.env["GITHUB_RUN_ATTEMPT"] = "2"
		}, 2, "now goes into release"},
		"behind another entry of the queue": {func(w *world) {
			before := w.commitOn("queue", files{"greet.sh": buggyCode})
			head := w.commitOn("queue", files{"a": ""})
			w.event["merge_group"] = object{"head_sha": head, "base_sha": before, "base_ref": "refs/heads/main"}
			w.trigger("merge_group", "refs/heads/gh-readonly-queue/main/pr-7", head)
		}, 1, "introduced"},
		"base-dir at another commit": {func(w *world) {
			w.checkout(w.commitOn("topic", files{"greet.sh": buggyCode}))
			w.env["INPUT_BASE_DIR"] = w.workspace
			w.pullRequest(files{"a": ""})
		}, 1, "That commit is used in its place"},
		"base-dir at no commit": {func(w *world) {
			w.env["INPUT_BASE_DIR"] = w.outside(files{"greet.sh": buggyCode, proofFile: greetProof()})
			w.pullRequest(files{"greet.sh": buggyCode})
		}, 1, "no checkout of its own"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, files{"greet.sh": safeCode, proofFile: greetProof()})
			c.arrange(w)
			has(t, w.action(c.exit).log, c.says)
		})
	}
}

func TestDocumentedBaseDirIsUsed(t *testing.T) {
	w := newWorld(t, files{"greet.sh": safeCode})
	w.pullRequest(files{"a": ""})
	testkit.Run(t, w.workspace, "sh", "-c", "git fetch -q --depth=2 origin "+w.merge+" && git worktree add base HEAD^")
	w.env["INPUT_BASE_DIR"] = "base"
	s := w.action(0)
	lacks(t, s.log, "::warning")
	has(t, w.report(s).Inputs.Command, "--base-dir base")
}

func TestPartialAndSparseCheckouts(t *testing.T) {
	for name, clone := range map[string]string{
		"no blobs":          "git fetch -q --filter=blob:none origin refs/pull/7/merge",
		"no trees":          "git fetch -q --filter=tree:0 origin refs/pull/7/merge",
		"no blobs, shallow": "git fetch -q --depth=1 --filter=blob:none origin refs/pull/7/merge",
		"sparse":            "git fetch -q --depth=1 --filter=blob:none origin refs/pull/7/merge && git sparse-checkout set src",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, files{"greet.sh": safeCode, proofFile: greetProof(), "src/a": "1", "docs/a": "2"})
			w.git("config", "uploadpack.allowFilter", "true")
			w.pullRequest(files{"greet.sh": buggyCode, "docs/a": "3"})
			w.workspace = t.TempDir()
			testkit.Run(t, w.workspace, "sh", "-c", "git init -q && git remote add origin "+w.remote+" && "+clone+" && git checkout -q "+w.merge)
			testkit.Run(t, w.workspace, "git", "remote", "set-url", "origin", w.api.URL+gitPath)
			equal(t, w.report(w.action(1)).Findings[0].Change, "introduced")
		})
	}
}

func TestGitInTheCheckoutIsNotRun(t *testing.T) {
	w := newWorld(t, files{"a": ""})
	w.pullRequest(files{".venv/bin/git": "#!/bin/sh\nexit 9\n"})
	testkit.Run(t, w.workspace, "chmod", "+x", ".venv/bin/git")
	w.env["PATH"] = filepath.Join(w.workspace, ".venv", "bin") + ":" + w.env["PATH"]
	equal(t, w.report(w.action(0)).BaseRevision, w.base)
}
