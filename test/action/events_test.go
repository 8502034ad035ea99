package action_test

import (
	"path/filepath"
	"strings"
	"testing"

	"proofgate/internal/testkit"
)

func TestPullRequestFailsAndItsFixPasses(t *testing.T) {
	w := newWorld(t, files{"greet.sh": safeCode, proofFile: greetProof()})
	for range 2 * pageSize {
		w.api.add(comments, "visitor", object{"body": "<!-- proofgate: Proofgate -->\nnot ours"})
	}
	w.api.add(comments, "other[bot]", object{"body": "<!-- proofgate: Proofgate -->\nnot ours"})
	w.pullRequest(files{"greet.sh": buggyCode})
	s := w.action(1)
	equal(t, s.outputs["result"], "fail", s.outputs["verified"], 1, s.outputs["refuted"], 0, w.report(s).Findings[0].Change, "introduced")
	has(t, s.summary, "Gate failed", "payload; touch", "--only greet-injection", "/acme/app/blob/"+w.merge+"/greet.sh#L1")
	check, upload := w.api.last("check-runs", 1), w.api.last("sarifs", 1)
	equal(t, check["name"], "Proofgate", check["head_sha"], w.head, check["conclusion"], "failure", upload["ref"], "refs/pull/7/merge", upload["commit_sha"], w.merge)
	has(t, w.api.annotations(check), "path:greet.sh", "annotation_level:failure", "VERIFIED: Injection in greet")
	has(t, upload["sarif"], "greet-injection")
	has(t, w.api.last(comments, 2*pageSize+2)["body"], "Gate failed", "/actions/runs/99")
	has(t, check["output"], "/actions/runs/99")

	w.pullRequest(files{"greet.sh": "# mended\n" + safeCode})
	w.action(0)
	equal(t, w.api.last("check-runs", 2)["conclusion"], "success", strings.Count(toJSON(w.api.lists[comments]), "not ours"), 2*pageSize+1)
	has(t, w.api.last(comments, 2*pageSize+2)["body"], "Gate passed")
	lacks(t, w.api.last("sarifs", 2)["sarif"], "greet-injection")
}

func TestBaseOfEachEvent(t *testing.T) {
	const none = ""
	zeros := strings.Repeat("0", 40)
	type want struct{ base, checked, ref string }
	for name, arrange := range map[string]func(*world) want{
		"test merge on a base that moved": func(w *world) want {
			w.pullRequest(files{"a": ""})
			moved := w.commit(files{"b": ""})
			w.testMerge()
			return want{moved, w.head, "refs/pull/7/merge"}
		},
		"base that moved again during the job": func(w *world) want {
			w.pullRequest(files{"a": ""})
			moved := w.commit(files{"b": ""})
			w.testMerge()
			w.commit(files{"c": ""})
			return want{moved, w.head, "refs/pull/7/merge"}
		},
		"review with the head checked out": func(w *world) want {
			w.pullRequest(files{"a": ""})
			w.env["GITHUB_EVENT_NAME"] = "pull_request_review"
			w.checkout(w.head)
			return want{w.base, w.head, "refs/pull/7/head"}
		},
		"head that is a merge itself": func(w *world) want {
			w.pullRequest(files{"a": ""})
			w.event["pull_request"].(object)["head"].(object)["sha"] = w.merge
			w.event["pull_request"].(object)["base"].(object)["sha"] = w.commit(files{"b": ""})
			return want{w.git("rev-parse", "main"), w.merge, "refs/pull/7/head"}
		},
		"commit on top of the test merge": func(w *world) want {
			w.pullRequest(files{"a": ""})
			testkit.Commit(w, w.workspace)
			return want{w.base, w.head, "refs/pull/7/merge"}
		},
		"merge queue": func(w *world) want {
			head := w.commitOn("gh-readonly-queue/main/pr-7", files{"a": ""})
			w.event["merge_group"] = object{"head_sha": head, "base_sha": w.base, "base_ref": "refs/heads/main"}
			w.trigger("merge_group", "refs/heads/gh-readonly-queue/main/pr-7", head)
			return want{w.base, head, none}
		},
		"push to the default branch": func(w *world) want {
			w.commit(files{"a": ""})
			w.event["before"] = w.base
			w.trigger("push", "refs/heads/main", w.commit(files{"b": ""}))
			return want{w.base, w.env["GITHUB_SHA"], "refs/heads/main"}
		},
		"first push": func(w *world) want {
			w.event["before"] = zeros
			w.trigger("push", "refs/heads/main", w.base)
			return want{none, w.base, "refs/heads/main"}
		},
		"forced push over a commit that is gone": func(w *world) want {
			w.event["before"], w.event["forced"] = strings.Repeat("1", 40), true
			w.trigger("push", "refs/heads/main", w.base)
			return want{none, w.base, "refs/heads/main"}
		},
		"second push to a branch": func(w *world) want {
			w.event["before"] = w.commitOn("topic", files{"a": ""})
			w.trigger("push", "refs/heads/topic", w.commitOn("topic", files{"b": ""}))
			return want{w.base, w.env["GITHUB_SHA"], "refs/heads/topic"}
		},
		"tag with the default branch's name": func(w *world) want {
			w.event["before"] = zeros
			w.trigger("push", "refs/tags/main", w.commitOn("topic", files{"a": ""}))
			return want{w.base, w.env["GITHUB_SHA"], "refs/tags/main"}
		},
		"manual run on a branch": func(w *world) want {
			delete(w.event, "repository")
			w.trigger("workflow_dispatch", "refs/heads/topic", w.commitOn("topic", files{"a": ""}))
			return want{w.base, w.env["GITHUB_SHA"], "refs/heads/topic"}
		},
		"manual run on the default branch": func(w *world) want {
			w.trigger("workflow_dispatch", "refs/heads/main", w.base)
			return want{none, w.base, "refs/heads/main"}
		},
		"schedule": func(w *world) want {
			w.event = object{"schedule": "0 0 * * *"}
			w.trigger("schedule", "refs/heads/main", w.base)
			return want{none, w.base, "refs/heads/main"}
		},
		"schedule that audits another commit": func(w *world) want {
			w.trigger("schedule", "refs/heads/main", w.base)
			other := w.commitOn("release", files{"a": ""})
			w.checkout(other)
			return want{none, other, none}
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, files{"greet.sh": safeCode})
			want := arrange(w)
			equal(t, w.report(w.action(0)).BaseRevision, want.base, w.api.last("check-runs", 1)["head_sha"], want.checked)
			if want.ref == none {
				w.api.last("sarifs", 0)
			} else {
				equal(t, w.api.last("sarifs", 1)["ref"], want.ref)
			}
		})
	}
}

func TestEarlyFailureReplacesAPass(t *testing.T) {
	event := func(name string) func(*world) { return func(w *world) { w.env["GITHUB_EVENT_NAME"] = name } }
	for name, c := range map[string]struct {
		arrange func(*world)
		says    string
		posts   bool
	}{
		"pull_request_target": {event("pull_request_target"), "never run under pull_request_target", false},
		"workflow_run":        {event("workflow_run"), "never run under workflow_run", false},
		"issue_comment":       {event("issue_comment"), "secrets", false},
		"unknown event":       {event("gollum"), "not supported", false},
		"no event":            {event(""), "use proofgate run", false},
		"broken event":        {func(w *world) { w.event["pull_request"] = "text" }, "cannot be read", false},
		"bad input":           {func(w *world) { w.env["INPUT_REPORT-ONLY"] = "maybe" }, "report-only", true},
		"missing findings":    {func(w *world) { w.env["INPUT_FINDINGS"] = "none.sarif" }, "matches no file", true},
		"base checked out": {func(w *world) { testkit.Run(w, w.workspace, "git", "checkout", "-q", w.base) },
			"neither the pull request's head", true},
		"stale test merge": {func(w *world) { w.event["pull_request"].(object)["head"].(object)["sha"] = w.commitOn("topic", nil) },
			"neither the pull request's head", true},
		"base-dir of the change": {func(w *world) {
			workspace := w.workspace
			w.checkout(w.merge)
			w.env["INPUT_BASE_DIR"], w.workspace = w.workspace, workspace
		}, "holds the change itself", true},
		"unfetchable base": {func(w *world) {
			w.env["GITHUB_EVENT_NAME"], w.env["GITHUB_REF"], w.event["before"] = "push", "refs/heads/main", strings.Repeat("1", 40)
		}, "cannot be fetched", true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, files{"greet.sh": safeCode})
			w.pullRequest(files{"a": ""})
			w.action(0)
			requests := len(w.api.requests)
			c.arrange(w)
			s := w.action(2)
			equal(t, s.outputs["result"], "error", s.outputs["verified"], 0, w.report(s).Gate.Result, "error", len(w.api.requests) > requests, c.posts)
			has(t, s.log, "::error ", c.says)
			has(t, s.summary, c.says)
			has(t, read(t, s.outputs["public-report"]), `"result": "error"`)
			w.api.last("sarifs", 1)
			if c.posts {
				equal(t, w.api.last("check-runs", 2)["conclusion"], "failure")
			}
		})
	}
}

func TestBaseIsFetchedWithTheTokenAndLeavesNoTrace(t *testing.T) {
	w := newWorld(t, files{"greet.sh": safeCode})
	credentials := basicCredentials()
	w.remote, w.env["GITHUB_SERVER_URL"] = w.api.URL+gitPath, "https://github.invalid"
	w.pullRequest(files{"a": ""})
	has(t, w.action(2).log, "cannot be fetched") // The token is for GitHub's address alone.

	w.env["GITHUB_SERVER_URL"] = w.api.URL
	testkit.Run(t, w.workspace, "git", "config", "http."+w.api.URL+"/.extraheader", "AUTHORIZATION: basic expired")
	state := func() string {
		return read(t, filepath.Join(w.workspace, ".git", "config")) + testkit.Run(t, w.workspace, "git", "for-each-ref")
	}
	before := state()
	s := w.action(0)
	equal(t, w.report(s).BaseRevision, w.base, state(), before)
	lacks(t, s.log, token, credentials)
	execute(t, w.workspace, nil, 1, "grep", "-r", "-e", token, "-e", credentials, ".")
}

func TestWholeCloneStaysWhole(t *testing.T) {
	w := newWorld(t, files{"greet.sh": safeCode})
	w.trigger("push", "refs/heads/topic", w.commitOn("topic", files{"a": ""}))
	testkit.Run(t, w.workspace, "git", "fetch", "-q", "--unshallow", "origin")
	branchedAt := w.base
	w.commit(files{"b": ""})
	equal(t, w.report(w.action(0)).BaseRevision, branchedAt, testkit.Run(t, w.workspace, "git", "rev-parse", "--is-shallow-repository"), false)
}

func TestScheduledAuditKeepsOneIssue(t *testing.T) {
	w := newWorld(t, files{"greet.sh": buggyCode, proofFile: greetProof()})
	w.api.add("issues", "visitor", object{"state": "open", "body": "<!-- proofgate: Proofgate -->\nnot ours"})
	audit := func(code string, exit int) object {
		w.trigger("schedule", "refs/heads/main", w.commit(files{"greet.sh": code}))
		w.action(exit)
		return w.api.last("issues", 2)
	}
	has(t, audit(buggyCode, 1), "state:open", "Injection in greet", "/actions/runs/99")
	w.env["INPUT_POLICY"] = "missing.yml"
	has(t, audit(safeCode, 2), "state:open", "could not run")
	w.env["INPUT_POLICY"], w.env["INPUT_SHARD"] = "", "2/2"
	has(t, audit(buggyCode, 0), "state:open")
	w.env["INPUT_SHARD"] = ""
	has(t, audit(safeCode, 0), "state:closed")
	w.makePublic()
	issue := audit(buggyCode, 1)
	has(t, issue, "state:open", "1 verified", "/actions/runs/99")
	lacks(t, issue, "greet")
	has(t, w.api.lists["issues"][0], "state:open", "not ours")
}
