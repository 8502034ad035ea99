package link_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"proofgate/internal/evidence"
	"proofgate/internal/link"
)

const version = "def version():\n    major = 1\n    return major\n"

func siteText(site link.Site) string {
	p := site.Place
	text := strings.TrimSuffix(p.File+" "+p.Function, " ")
	if p.HasStatement() {
		text += fmt.Sprint(":", p.Statement.First)
	}
	if site.Gone {
		text += " gone"
	}
	return strings.TrimSpace(text)
}

func TestThePlace(t *testing.T) {
	start := tree{"app.py": pingBug, "p.yml": reproducer(ownHigh)}
	drifted := start.with(tree{"app.py": version + pingBug})
	named := reproducer("finding: {id: f1, severity: high, file: app.py, line: 3, function: ping}")
	listed := tree{"app.py": pingBug, "p.yml": reproducer(byID), "f.json": reported("f1", "high", "app.py", 3)}
	fixedAbove := "import a\nimport b\nimport c\n" + pingSafe
	for name, c := range map[string]struct {
		commits []tree
		want    string
	}{
		"as written":               {[]tree{start}, "app.py ping:3"},
		"lines above it are added": {[]tree{start, drifted}, "app.py ping:6"},
		"then the proof is edited": {[]tree{start, drifted, drifted.with(tree{"p.yml": reproducer(ownHigh, "lang: shell")})}, "app.py ping:6"},
		"then its line is changed": {[]tree{start, drifted, drifted.with(tree{"p.yml": reproducer(strings.Replace(ownHigh, "3", "2", 1))})},
			"app.py version:2"},
		"the statement is rewritten":       {[]tree{start, start.with(tree{"app.py": version + pingSafe})}, "app.py ping"},
		"it moves to another file":         {[]tree{start, start.with(tree{"app.py": version, "net.py": pingBug})}, "net.py ping:3"},
		"its function went long ago":       {[]tree{start, start.with(tree{"app.py": "PORT = 7\n"})}, "app.py"},
		"a shallow clone":                  {[]tree{nil, drifted}, "app.py"},
		"a shallow clone, with a function": {[]tree{nil, drifted.with(tree{"p.yml": named})}, "app.py ping"},
		"it comes with its fix":            {[]tree{{"app.py": pingBug}, start.with(tree{"app.py": fixedAbove})}, "app.py ping"},
		"its fix puts other code there":    {[]tree{{"app.py": version + pingBug}, {"app.py": version + "\n" + version + pingSafe, "p.yml": reproducer(strings.Replace(ownHigh, "3", "6", 1))}}, "app.py version:6"},
		"a committed finding drifts":       {[]tree{listed, listed.with(tree{"app.py": version + pingBug})}, "app.py ping:6"},
		"and another is listed beside it": {[]tree{listed, listed.with(tree{"app.py": version + pingBug,
			"f.json": listed["f.json"] + "," + reported("f2", "low", "app.py", 2)})}, "app.py ping:6"},
		"a committed finding in a shallow clone": {[]tree{nil, listed.with(tree{"app.py": version + pingBug})}, "app.py"},
		"a scanner's line comes first":           {[]tree{start, drifted.with(tree{scanned: reported("f1", "low", "app.py", 2)})}, "app.py version:2"},
		"an advisory lies in its package": {[]tree{start.with(tree{"uv.lock": "x", scanned: reported("f1", "low", "uv.lock", 1)})},
			"app.py ping:3"},
	} {
		if got := siteText(planOf(alone(t, c.commits...)).Cases[0].Head.OnHead()); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestTheReportHasThePlaceAsItIsNow(t *testing.T) {
	start := tree{"app.py": pingBug, "p.yml": reproducer(ownHigh)}
	plan := planOf(alone(t, start, start.with(tree{"app.py": "", "net.py": "\n" + pingBug})))
	v := plan.Cases[0].Head
	got := fmt.Sprint(v.Item.File, ":", v.Item.Line, " ", v.TargetsAt(v.OnHead()), " ", v.KeepPlace())
	if want := `net.py:4 [net.py] function: "ping"`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAProofFollowsAMadeIDToAnotherFile(t *testing.T) {
	scan := func(rule string, line int) string {
		return fmt.Sprintf(`{"rule": %q, "severity": "high", "file": "net.py", "line": %d}`, rule, line)
	}
	start := tree{"app.py": pingBug, "p.yml": reproducer("finding: {id: R1-app.py-0a1b2c3d, file: app.py, line: 3}")}
	for name, c := range map[string]struct {
		scan, want string
		waived     bool
	}{
		"its statement":     {scan("R1", 3), "R1-net.py-", false},
		"another rule":      {scan("R2", 3), "R1-app.py-", false},
		"another statement": {scan("R1", 5), "R1-app.py-", false},
		"a waived id":       {scan("R1", 3), "R1-app.py-", true},
	} {
		in := alone(t, start, start.with(tree{"app.py": "", "net.py": pingBug + version, scanned: c.scan}))
		in.Waived = func(string) bool { return c.waived }
		if got := planOf(in).Cases[0].Head.Item.ID; !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: the proof is of %s, want %s...", name, got, c.want)
		}
	}
}

func TestThePlaceOnBothRevisions(t *testing.T) {
	own := tree{"app.py": pingSafe + version, "util.py": "PORT = 7\n", "p.yml": reproducer(ownHigh)}
	lineless := own.with(tree{"p.yml": reproducer("finding: {id: f1, severity: high, file: app.py}")})
	lent := own.with(tree{"p.yml": reproducer(byID)})
	for name, c := range map[string]struct {
		base, edits tree
		want        string
	}{
		"the function is deleted": {own, tree{"p.yml": "", "app.py": version}, "app.py ping:3 > app.py gone"},
		"the file is deleted":     {own, tree{"p.yml": "", "app.py": ""}, "app.py ping:3 > gone"},
		"it is renamed":           {own, tree{"p.yml": "", "app.py": strings.Replace(own["app.py"], "ping", "probe", 1)}, "app.py ping:3 > app.py probe:3"},
		"it is folded into a file": {own, tree{"p.yml": "", "app.py": "", "util.py": "PORT = 7\n" + pingBug},
			"app.py ping:3 > util.py ping"},
		"so is a file that is the place": {lineless, tree{"p.yml": "", "app.py": "", "util.py": "PORT = 7\n" + pingBug}, "app.py > util.py"},
		"the scanner follows a move": {lent, tree{"p.yml": "", "app.py": version, "util.py": pingBug, scanned: reported("f1", "high", "util.py", 3)},
			"app.py ping > util.py ping:3"},
		"the scanner names new code": {lent, tree{"p.yml": "", "util.py": traceBug, scanned: reported("f1", "high", "util.py", 3)}, " > "},
		"a new function and its proof": {own.with(tree{"p.yml": "", "app.py": version}), tree{"p.yml": own["p.yml"], "app.py": own["app.py"]},
			"app.py gone > app.py ping:3"},
	} {
		v := planOf(compared(t, c.base, c.base.with(c.edits))).Cases[0].Versions()[0]
		if got := siteText(v.OnBase()) + " > " + siteText(v.OnHead()); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

// asIfStray is the plan if no run shows that an unsure match is about its finding.
func asIfStray(in link.Input) link.Plan {
	linker := link.New(in)
	if v := linker.Link().Cases[0].Head; v.Unsure() {
		return linker.Without([]link.Stray{{Path: v.Path, FindingID: v.Item.ID}})
	}
	return linker.Link()
}

func TestALinkFitsNoNeighbour(t *testing.T) {
	const twin = "def trace(host):\n    return os.popen('echo ' + host)\n"
	const ruby = "class Net\n  def ping(h)\n    %s\n  end\n  def trace(h)\n    `t #{h}`\n  end\nend\n"
	made := func(line int) string {
		return fmt.Sprintf(`{"title": "Shell", "rule": "R1", "severity": "low", "file": "app.py", "line": %d}`, line)
	}
	needHistory := []string{"lines move, and both are flagged", "it moves to another file", "a neighbour in another language"}
	both := tree{"app.py": pingBug + twin}
	madeID := planOf(alone(t, both.with(tree{scanned: made(3)}))).Items[0].ID
	for name, c := range map[string]struct {
		proof       string
		base, edits tree
		wantLinked  bool
	}{
		"lines move, and both are flagged": {byMatchAt, both,
			tree{"app.py": "\n\n" + both["app.py"], scanned: reported("f1", "low", "app.py", 5) + "," + reported("f2", "low", "app.py", 7)}, true},
		"the fix is still flagged":      {byMatchAt, both, tree{"app.py": "\n" + pingSafe + twin, scanned: reported("f1", "low", "app.py", 4)}, true},
		"it moves to another file":      {byMatchAt, both, tree{"app.py": twin, "net.py": pingBug, scanned: reported("f1", "low", "net.py", 3)}, true},
		"only its neighbour is left":    {byMatchAt, both, tree{"app.py": pingSafe + twin, scanned: reported("f1", "low", "app.py", 5)}, false},
		"the neighbour takes its line":  {byMatchAt, both, tree{"app.py": "\n" + twin + pingSafe, scanned: reported("f1", "low", "app.py", 3)}, false},
		"new code under an old proof":   {byMatch, tree{"app.py": pingSafe}, tree{"app.py": pingSafe + traceBug, scanned: reported("f1", "low", "app.py", 6)}, false},
		"a made id stays with its line": {"findingId: " + madeID, both, tree{"app.py": "\n" + both["app.py"], scanned: made(4)}, true},
		"a made id passes to a twin":    {"findingId: " + madeID, both, tree{"app.py": pingSafe + twin, scanned: made(5)}, false},
		"a neighbour in another language": {"match: {rule: R1, file: a.rb, line: 3}", tree{"a.rb": fmt.Sprintf(ruby, "`p #{h}`")},
			tree{"a.rb": fmt.Sprintf(ruby, "system('p', h)"), scanned: reported("f1", "low", "a.rb", 6)}, false},
	} {
		base := c.base.with(tree{"p.yml": reproducer(c.proof)})
		histories := [][]tree{{base, base.with(c.edits)}}
		if !slices.Contains(needHistory, name) {
			histories = append(histories, append([]tree{nil}, histories[0]...))
		}
		for shallow, commits := range histories {
			plan := asIfStray(compared(t, commits...))
			linked := len(plan.Items[0].Cases) == 1
			if v := plan.Cases[0].Head; linked != c.wantLinked || v.Invalid != nil || !linked && !v.Item.AlwaysMatters {
				t.Errorf("%s (shallow: %d):\n%s", name, shallow, describe(plan))
			}
		}
	}
}

func TestTouch(t *testing.T) {
	const guarded = "def ping(host):\n    check(host)\n    a = 1\n    b = 2\n    return os.popen(\"echo \" + host)\n"
	const ruby = "class Net\n  def ping(h)\n    check(h)\n    a = 1\n    `p #{h}`\n  end\n  def one\n    1\n  end\nend\n"
	const docker = "FROM a\nENV A=1\nUSER root\nENV B=1\nENV C=1\nRUN make\n"
	lock := func(linter, zipper string) string { return "linter==" + linter + "\nzipper==" + zipper + "\n" }
	base := tree{"app.py": guarded + version, "a.rb": ruby, "Dockerfile": docker, "n.ipynb": "{\n1\n2\n3\n4\n5\n}", "requirements.txt": lock("1", "1.0")}
	edit := func(file, from, to string) tree { return tree{file: strings.Replace(base[file], from, to, 1)} }
	for name, c := range map[string]struct {
		edits tree
		file  string
		line  int
		want  evidence.Touch
	}{
		"another file":            {tree{"README": "x"}, "app.py", 5, ""},
		"another function":        {edit("app.py", "major = 1", "major = 2"), "app.py", 5, ""},
		"a formatter":             {edit("app.py", `"echo "`, `'echo '`), "app.py", 5, ""},
		"a renamed function":      {edit("app.py", "ping", "probe"), "app.py", 5, ""},
		"a moved function":        {tree{"app.py": version, "net.py": guarded}, "net.py", 5, ""},
		"a guard is removed":      {edit("app.py", "    check(host)\n", ""), "app.py", 4, evidence.TouchEdited},
		"a copy":                  {tree{"net.py": guarded}, "net.py", 5, evidence.TouchAdded},
		"no line":                 {edit("app.py", "major = 1", "major = 2"), "app.py", 0, evidence.TouchEdited},
		"a generated file":        {tree{"README": "x"}, "dist/app.js", 5, evidence.TouchUnknown},
		"a notebook":              {edit("n.ipynb", "5", "6"), "n.ipynb", 3, evidence.TouchUnknown},
		"a notebook left alone":   {tree{"README": "x"}, "n.ipynb", 3, ""},
		"another method":          {edit("a.rb", "    1\n", "    2\n"), "a.rb", 5, ""},
		"its method's guard":      {edit("a.rb", "    check(h)\n", ""), "a.rb", 4, evidence.TouchEdited},
		"a far setting":           {edit("Dockerfile", "make", "true"), "Dockerfile", 3, ""},
		"the setting":             {edit("Dockerfile", "root", "0"), "Dockerfile", 3, evidence.TouchEdited},
		"another package":         {tree{"requirements.txt": lock("2", "1.0")}, "requirements.txt", 1, ""},
		"a sibling project":       {tree{"README": "x"}, "../web/a.js", 1, ""},
		"a lockfile that is new":  {tree{"api/requirements.txt": lock("3", "1.0")}, "api/requirements.txt", 1, evidence.TouchAdded},
		"a file that was removed": {tree{"a.rb": ""}, "a.rb", 5, evidence.TouchEdited},
	} {
		f := fmt.Sprintf(`{"id": "f1", "title": "Package 'zipper@1.0' is vulnerable", "file": %q, "line": %d}`, c.file, c.line)
		it := planOf(compared(t, base, base.with(c.edits).with(tree{scanned: f}))).Items[0]
		if it.Touch != c.want || it.Untouched != (c.want == "") {
			t.Errorf("%s: got %q, want %q", name, it.Touch, c.want)
		}
	}
}

func TestAStaleLineIsFollowedBeforeItIsExcused(t *testing.T) {
	base := tree{"app.py": pingSafe + version, "f.json": reported("f1", "high", "app.py", 3)}
	it := planOf(compared(t, base, base.with(tree{"app.py": version + pingBug}))).Items[0]
	if it.Untouched || it.Line != 5 {
		t.Errorf("it is at line %d, and untouched is %v", it.Line, it.Untouched)
	}
	if it = planOf(alone(t, base, base.with(tree{"app.py": version + pingSafe}))).Items[0]; it.Line != 6 {
		t.Errorf("with no base it is at line %d", it.Line)
	}
}

func TestAMatchWithNoLineIsUnsureBesideAFix(t *testing.T) {
	const script = "match: {rule: R1, file: %s}\nrun: [sh, -c, 'ping {{INPUT}} {{CANARY}}']\nattacks: [x]\noracle: {type: command_execution}\n"
	const ruby = "def ping(h)\n  %s\nend\ndef trace(h)\n  `t #{h}`\nend\n"
	for name, c := range map[string]struct {
		file, before, after string
		line                int
		wantUnsure          bool
	}{
		"an older neighbour is left": {"app.py", pingBug + traceBug, pingSafe + traceBug, 5, true},
		"the fix is still flagged":   {"app.py", pingBug + traceBug, pingSafe + traceBug, 3, false},
		"its own fix in Ruby":        {"a.rb", fmt.Sprintf(ruby, "`p #{h}`"), fmt.Sprintf(ruby, "system('p', h)"), 2, false},
		"a neighbour in Ruby":        {"a.rb", fmt.Sprintf(ruby, "`p #{h}`"), fmt.Sprintf(ruby, "system('p', h)"), 5, true},
	} {
		base := tree{c.file: c.before, "p.yml": fmt.Sprintf(script, c.file)}
		head := base.with(tree{c.file: c.after, scanned: reported("f1", "low", c.file, c.line)})
		for _, in := range []link.Input{compared(t, base, head), compared(t, nil, base, head), alone(t, base, head)} {
			if plan := planOf(in); plan.Cases[0].Head.Unsure() != c.wantUnsure {
				t.Errorf("%s:\n%s", name, describe(plan))
			}
		}
	}
}
