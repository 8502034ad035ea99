package link_test

import (
	"fmt"
	"testing"

	"proofgate/internal/evidence"
)

const (
	pingSafe  = "import os\ndef ping(host):\n    return run(['echo', host])\n"
	pingBug   = "import os\ndef ping(host):\n    return os.popen('echo ' + host)\n"
	traceBug  = "def trace(host, hops):\n    print(hops)\n    return os.popen('trace ' + host)\n"
	ownHigh   = "finding: {id: f1, severity: high, classes: [CWE-78], file: app.py, line: 3}"
	byID      = "findingId: f1"
	byMatch   = "match: {rule: R1, file: app.py}"
	byMatchAt = "match: {rule: R1, file: app.py, line: 3}"
)

func reported(id, severity, file string, line int) string {
	return fmt.Sprintf(`{"id": %q, "rule": "R1", "severity": %q, "file": %q, "line": %d}`, id, severity, file, line)
}

func TestLinkWithoutBase(t *testing.T) {
	ping, trace := reported("f1", "low", "app.py", 3), reported("f2", "medium", "app.py", 6)
	for name, c := range map[string]struct{ findings, proof, want string }{
		"its own finding":         {"", ownHigh, "f1 high CWE-78 head:p.yml[app.py]"},
		"no finding to go by":     {"", "", "p high ! head:p.yml[]"},
		"a link to nothing":       {"", byID, "f1 high ! head:p.yml[]"},
		"by id":                   {ping, byID, "f1 low head:p.yml[app.py]"},
		"the higher severity":     {ping, ownHigh, "f1 high CWE-78 head:p.yml[app.py]"},
		"its own targets":         {ping, byID + "\ntargets: [lib.py]", "f1 low head:p.yml[lib.py]"},
		"by match":                {ping, byMatch, "f1 low head:p.yml[app.py]"},
		"a line chooses":          {ping + "," + trace, byMatchAt, "f1 low head:p.yml[app.py]\nf2 medium"},
		"a match fits two":        {ping + "," + trace, byMatch, "f1 low\nf2 medium\np high ! head:p.yml[app.py]invalid"},
		"it cannot be parsed":     {ping, byID + "\nbogus: 1", "f1 low ! head:p.yml[app.py]invalid"},
		"it pins its target":      {"", ownHigh + "\npin: [app.py]", "f1 high ! CWE-78 head:p.yml[app.py]invalid"},
		"its pinned file is gone": {"", ownHigh + "\npin: [t.py]", "f1 high CWE-78 head:p.yml[app.py]invalid"},
	} {
		head := tree{"app.py": pingBug + traceBug}.with(tree{"f.json": c.findings, "p.yml": reproducer(c.proof)})
		if got := describe(planOf(alone(t, head))); got != c.want {
			t.Errorf("%s:\n%s\nwant:\n%s", name, got, c.want)
		}
	}
}

func TestLinkWithBase(t *testing.T) {
	own := tree{"app.py": pingSafe, "p.yml": reproducer(ownHigh)}
	linked := own.with(tree{"p.yml": reproducer(byID), "f.json": reported("f1", "high", "app.py", 3)})
	pinning := own.with(tree{"p.yml": reproducer(ownHigh, "pin: [t.py]"), "t.py": "assert ok"})
	const both = " head:p.yml[app.py] base:p.yml[app.py]"
	for name, c := range map[string]struct {
		base, edits tree
		want        string
	}{
		"a change elsewhere": {own, tree{"README": "x"}, "f1 high = CWE-78 head:p.yml[app.py]"},
		"the proof is renamed": {own, tree{"p.yml": "", "q.yml": own["p.yml"]},
			"f1 high = CWE-78 head:q.yml[app.py]"},
		"renamed and edited": {own, tree{"p.yml": "", "q.yml": reproducer(ownHigh, "lang: shell")},
			"f1 high = CWE-78 head:q.yml[app.py] base:p.yml[app.py]"},
		"the proof is removed": {own, tree{"p.yml": ""}, "f1 high = CWE-78 base:p.yml[app.py]"},
		"its severity and class are dropped": {own, tree{"p.yml": reproducer("finding: {id: f1, severity: low, file: app.py}")},
			"f1 high = CWE-78" + both},
		"it is made unparsable": {own, tree{"p.yml": "{"},
			"p high ! CWE-78 head:p.yml[]invalid\nf1 high = CWE-78 base:p.yml[app.py]"},
		"a pinned file is edited": {pinning, tree{"t.py": "pass"}, "f1 high = CWE-78" + both},
		"the finding is downgraded": {linked, tree{"f.json": reported("f1", "low", "app.py", 3)},
			"f1 high = head:p.yml[app.py]"},
		"the finding is dropped": {linked, tree{"f.json": " "}, "f1 high = head:p.yml[app.py]"},
		"the finding is retargeted": {linked, tree{"f.json": reported("f1", "low", "f.json", 0)},
			"f1 high head:p.yml[f.json] base:p.yml[app.py]"},
		"the finding moves under a waiver": {linked.with(tree{"p.yml": reproducer(byMatch)}),
			tree{"f.json": reported("waived", "high", "app.py", 3)},
			"waived high = head:p.yml[app.py]\nf1 high = base:p.yml[app.py]"},
		"a removed proof's match fits two": {own.with(tree{"p.yml": reproducer(byMatch), "app.py": pingSafe + traceBug}),
			tree{"p.yml": "", scanned: reported("a", "low", "app.py", 3) + "," + reported("b", "low", "app.py", 6)},
			"a low =\nb low =\np high ! = base:p.yml[app.py]"},
		"a proof lends a file to a finding with none": {tree{"app.py": pingSafe, "f.json": `{"id": "f1", "title": "Race"}`},
			tree{"p.yml": reproducer(ownHigh)}, "f1 high CWE-78 head:p.yml[app.py]"},
	} {
		if got := describe(planOf(compared(t, c.base, c.base.with(c.edits)))); got != c.want {
			t.Errorf("%s:\n%s\nwant:\n%s", name, got, c.want)
		}
	}
}

func TestABlockCannotSetAFileProofsSeverity(t *testing.T) {
	in := alone(t, tree{"app.py": pingBug, "p.yml": reproducer(byMatch)})
	in.Blocks = tree{"f.json": reported("f1", "low", "app.py", 3), "b.yml": reproducer(byMatch)}.side(t, evidence.OriginPullRequest)
	if got, want := describe(planOf(in)), "f1 low head:b.yml[app.py]\np high ! head:p.yml[app.py]"; got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestABranchFacesLaterProofsOfTheFilesThatItChanges(t *testing.T) {
	fork := tree{"app.py": pingSafe, "lib.py": traceBug}
	in := compared(t, fork, fork.with(tree{"app.py": pingBug}))
	other := reproducer("finding: {id: f2, severity: high, file: lib.py}")
	in.Later = fork.with(tree{"p.yml": reproducer(ownHigh), "q.yml": other}).side(t, evidence.OriginBase)
	if got, want := describe(planOf(in)), "f1 high CWE-78 head:p.yml[app.py]"; got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestAChangesOwnProofLeavesItsFindingAsReported(t *testing.T) {
	base := tree{"app.py": "import os\n" + traceBug}
	own := reproducer(byID, "finding: {classes: [CWE-327], file: app.py, line: 5}")
	head := tree{"app.py": "import os\nos.system(os.environ['X'])\n" + traceBug, "p.yml": own, scanned: reported("f1", "low", "app.py", 2)}
	it := planOf(compared(t, base, head)).Items[0]
	if f := it.AsReported(); it.Untouched || f.Line != 2 || len(f.Classes) > 0 {
		t.Errorf("it is at line %d with the classes %v, and untouched is %v", f.Line, f.Classes, it.Untouched)
	}
}
