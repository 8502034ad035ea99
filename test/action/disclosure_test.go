package action_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"proofgate/internal/testkit"
)

// withSecret is a public repository with a reproducer that is kept elsewhere. All that it gives away says "hush".
func withSecret(t *testing.T, code string) *world {
	w := newWorld(t, files{"hush.sh": code, ".proofgate/policy.yml": "waivers: [{id: hush-id, reason: hush, expires: 2001-01-01}]\n"})
	w.makePublic()
	proof := strings.Replace(proofOf("hush-id", "hush title", "hush.sh"), "payload", "hush", 1)
	w.env["INPUT_PROOFS"] = w.outside(files{"hush-proof.yml": proof})
	return w
}

// everythingPublic is all that a stranger can read, but for uploads.
func (w *world) everythingPublic(s step) string {
	return fmt.Sprint(s.log, s.summary, s.outputs, w.api.sent.String(), read(w.T, s.outputs["public-report"]))
}

func TestExploitOnTheDefaultBranchIsOnlyCounted(t *testing.T) {
	w := withSecret(t, buggyCode)
	delete(w.event, "repository")
	w.trigger("schedule", "refs/heads/main", w.base)
	s := w.action(1)
	lacks(t, w.everythingPublic(s), "hush")
	has(t, s.summary, "1 verified", "withheld")
	lacks(t, s.log, "nothing was checked")
	equal(t, s.outputs["withheld"], 1, s.outputs["verified"], 1)
	has(t, w.api.last("sarifs", 1)["sarif"], "hush title", "hush.sh", "hush; touch")

	w.env["INPUT_DISCLOSE"] = "true"
	has(t, w.action(1).summary, "hush; touch")
	has(t, w.api.last("issues", 1), "hush title")
}

func TestPlainCommandsKeepTheSecretInAPublicJob(t *testing.T) {
	w := withSecret(t, buggyCode)
	w.trigger("schedule", "refs/heads/main", w.base)
	log := w.proofgate(1, "run", "--proofs", w.env["INPUT_PROOFS"], "--shard", "1/1", "--out", "shard").log +
		w.proofgate(1, "merge", "shard").log + w.proofgate(0, "show").log + w.proofgate(0, "replay").log
	lacks(t, log, "hush")
	equal(t, strings.Count(log, "--disclose prints them"), 4)
	has(t, w.proofgate(1, "merge", "shard", "--disclose").log, "hush; touch")
	w.event["repository"].(object)["private"] = true
	has(t, w.proofgate(0, "show").log, "hush; touch")
}

func TestPatchThatIsNotMergedKeepsTheSecret(t *testing.T) {
	w := withSecret(t, buggyCode)
	patch := w.outside(files{"fix.patch": w.git("diff", w.base, w.commitOn("fix", files{"hush.sh": safeCode})) + "\n"})
	w.trigger("schedule", "refs/heads/main", w.base)
	lacks(t, w.proofgate(0, "run", "--proofs", w.env["INPUT_PROOFS"], "--patch", patch+"/fix.patch").log, "hush")
}

func TestPullRequestsAndASecretReproducer(t *testing.T) {
	for name, c := range map[string]struct {
		onMain, onBranch, into string
		exit                   int
		shown                  bool
	}{
		"preexisting":         {buggyCode, buggyCode + "\n", "main", 0, false},
		"fixed, not merged":   {buggyCode, safeCode, "main", 0, false},
		"broken on the head":  {buggyCode, "exit 1\n", "main", 3, false},
		"into another branch": {safeCode, buggyCode, "release", 1, false},
		"introduced":          {safeCode, buggyCode, "main", 1, true},
	} {
		t.Run(name, func(t *testing.T) {
			w := withSecret(t, c.onMain)
			w.pullRequest(files{"hush.sh": c.onBranch})["base"].(object)["ref"] = c.into
			public := w.everythingPublic(w.action(c.exit)) + w.api.last("sarifs", 1)["sarif"].(string)
			if c.shown {
				has(t, public, "hush; touch")
			} else {
				lacks(t, public, "hush")
			}
		})
	}
}

// runShards leaves the shards' artifacts in a new, empty workspace, as the documented workflow does.
func (w *world) runShards(exits ...int) {
	artifacts := files{}
	for i, exit := range exits {
		w.env["INPUT_SHARD"] = fmt.Sprintf("%d/%d", i+1, len(exits))
		artifacts[fmt.Sprintf("shards/shard-%d/public.json", i+1)] = read(w.T, w.action(exit).outputs["public-report"])
		equal(w, w.api.last("check-runs", i+1)["name"], "Proofgate (shard "+w.env["INPUT_SHARD"]+")")
	}
	equal(w, len(w.api.requests), len(exits))
	w.workspace, w.env["INPUT_SHARD"], w.env["INPUT_MERGE"] = w.outside(artifacts), "", "shards/*/public.json"
}

func TestShardsAreMergedAndPosted(t *testing.T) {
	w := newWorld(t, files{"greet.sh": safeCode, proofFile: greetProof()})
	w.pullRequest(files{"greet.sh": buggyCode})
	w.manyFindings(3)
	w.runShards(1, 0)
	equal(t, w.action(1).outputs["unverified"], 3)
	check := w.api.last("check-runs", 3)
	equal(t, check["name"], "Proofgate", check["head_sha"], w.head, len(w.api.annotations(check)), 4, w.api.last("sarifs", 1)["commit_sha"], w.merge)

	w.env["INPUT_REPORT_ONLY"] = "true"
	equal(t, w.action(0).outputs["result"], "fail", w.api.last("check-runs", 4)["conclusion"], "neutral")
	has(t, w.proofgate(0, "merge", "shards", "--report-only").log, "would fail")

	w.env["GITHUB_SHA"] = w.base
	has(t, w.action(2).log, "the report is of the commit")
	w.env["GITHUB_SHA"] = w.merge
	if err := os.RemoveAll(filepath.Join(w.workspace, "shards", "shard-1")); err != nil {
		t.Fatal(err)
	}
	has(t, w.action(2).log, "missing shard 1/2")
	equal(t, w.api.last("check-runs", 6)["conclusion"], "failure")
	w.api.last("sarifs", 2)
}

func TestShardsMustHaveTheSameFiles(t *testing.T) {
	w := newWorld(t, files{"a": ""})
	w.trigger("schedule", "refs/heads/main", w.base)
	shard := func(index string, written files) {
		testkit.WriteFiles(t, w.workspace, written)
		w.proofgate(0, "run", "--findings", "scan.json", "--shard", index+"/2", "--out", "shards/"+index)
	}
	shard("1", files{"scan.json": `{"findings": []}`})
	shard("2", files{"scan.json": `{"findings": [ ]}`, "scan.log": "later"})
	w.proofgate(0, "merge", "shards")
	shard("2", files{"module.py": ""})
	has(t, w.proofgate(2, "merge", "shards").log, "differ")
}

func TestPublicResultsHoldNoFileOfTheJob(t *testing.T) {
	w := newWorld(t, files{
		"greet.sh": "cat key.json; $(cat key.json) || exit 127\n", proofFile: greetProof(), ".env": "KEY=hush-committed\n",
	})
	w.makePublic()
	w.trigger("schedule", "refs/heads/main", w.base)
	testkit.WriteFiles(t, w.workspace, files{"key.json": "hushuntracked\n"})
	w.findings(object{"id": "key", "title": "A key, redacted", "severity": "low", "file": ".env", "line": 1})
	s := w.action(3)
	has(t, read(t, s.outputs["report"]), "hush-committed", "hushuntracked")
	lacks(t, w.everythingPublic(s), "hush")
}

func TestShardsKeepTheSecret(t *testing.T) {
	w := withSecret(t, buggyCode)
	w.trigger("schedule", "refs/heads/main", w.base)
	w.runShards(1, 0)
	s := w.action(1)
	lacks(t, w.everythingPublic(s)+w.proofgate(1, "merge", "shards/shard-1/public.json", "shards/shard-2/public.json").log, "hush")
	equal(t, s.outputs["withheld"], 1)
	w.api.last("sarifs", 0)
}

// afterFork turns a fork's run into the workflow_run event that follows it, and returns the saved report.
func (w *world) afterFork(exit int) string {
	w.fromFork()
	saved := w.action(exit).outputs["report"]
	w.thenWorkflowRun()
	return saved
}

func TestPublishPostsOnlyWhereTheEventSays(t *testing.T) {
	w := newWorld(t, files{"greet.sh": safeCode, proofFile: greetProof()})
	w.pullRequest(files{"greet.sh": buggyCode})
	forged := strings.NewReplacer(w.merge, w.base, `"run",`, `"forged-command",`, `"schema":`, `"pull": 1, "head_sha": "`+w.base+`", "schema":`).Replace(read(t, w.afterFork(1)))
	testkit.WriteFiles(t, w.workspace, files{"saved/report.json": forged, "lie.json": strings.Replace(forged, `"result": "fail"`, `"result": "pass"`, 1)})
	w.proofgate(0, "publish", "saved")
	check, upload := w.api.last("check-runs", 1), w.api.last("sarifs", 1)
	equal(t, check["head_sha"], w.head, check["conclusion"], "failure", upload["ref"], "refs/pull/7/head", upload["commit_sha"], w.head)
	has(t, w.api.last(comments, 1), "Posted from a saved report")
	lacks(t, w.api.last(comments, 1), "forged-command")

	has(t, w.proofgate(2, "publish", "lie.json").log, "its violations give fail")
	testkit.Run(t, w.workspace, "ln", "-s", "saved/report.json", "link.json")
	has(t, w.proofgate(2, "publish", "link.json").log, "not a regular file")
	w.api.last("check-runs", 1)

	// A fork's branch may have the default branch's name.
	w.event["workflow_run"].(object)["head_branch"], w.env["INPUT_PUBLISH"] = "main", "saved"
	has(t, w.action(0).log, "Only the check is posted")
	w.api.last("sarifs", 1)

	w.env["GITHUB_EVENT_NAME"], w.env["GITHUB_SHA"] = "push", w.head
	has(t, w.proofgate(2, "publish").log, "the report is of the commit")
	w.api.last("check-runs", 2)
}

func TestPublishKeepsTheSecret(t *testing.T) {
	w := withSecret(t, buggyCode)
	w.pullRequest(files{"a": ""})
	s := w.proofgate(0, "publish", w.afterFork(0))
	lacks(t, fmt.Sprint(s, w.api.sent.String(), w.api.last("sarifs", 1)), "hush")
	has(t, w.api.last(comments, 1), "1 verified")
}

func TestVariantThatHitsTheDefaultBranchIsWithheld(t *testing.T) {
	const weakFix = "case $1 in *';'*) exit 0;; esac; " + buggyCode
	for name, c := range map[string]struct {
		onMain   string
		withheld int
	}{"the fix is merged": {weakFix, 1}, "the committed attack still works": {buggyCode, 0}} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, files{"greet.sh": c.onMain, proofFile: greetProof()})
			w.makePublic()
			w.pullRequest(files{"greet.sh": "true; " + weakFix})
			s := w.action(0)
			has(t, read(t, s.outputs["report"]), `"hit": `)
			equal(t, s.outputs["withheld"], c.withheld, strings.Contains(w.everythingPublic(s), "{{CANARY"), c.withheld == 0)
		})
	}
}

func TestWhatTheSearchFindsOnTheDefaultBranchIsWithheld(t *testing.T) {
	testkit.Need(t, "node")
	w := newWorld(t, files{"package.json": `{"scripts": {"start": "node server.js"}}`, "server.js": `const { execSync } = require("node:child_process");
require("node:http").createServer((request, reply) => {
  const url = new URL(request.url, "http://localhost");
  if (url.pathname !== "/hush") return reply.end("hello");
  try {
    reply.end(execSync("echo " + url.searchParams.get("hushed")));
  } catch { reply.end("no"); }
}).listen(process.env.PORT || 3000);
`})
	w.makePublic()
	w.trigger("schedule", "refs/heads/main", w.base)
	w.findings(object{"id": "exec", "title": "Command", "severity": "medium", "classes": []string{"CWE-78"}, "file": "server.js", "line": 6})
	w.env["INPUT_SEARCH"] = "true"
	s := w.action(1)
	equal(t, s.outputs["verified"], 1, s.outputs["withheld"], 1)
	has(t, read(t, filepath.Join(w.workspace, "proofgate-out", "found", "exec.yml")), "hushed")
	lacks(t, w.everythingPublic(s), "hush", "found/")
	has(t, w.api.last("sarifs", 1)["sarif"], "VERIFIED")
}
