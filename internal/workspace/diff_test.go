package workspace

import (
	"fmt"
	"strings"
	"testing"
)

func numbered(label string, count int) string {
	var text strings.Builder
	for line := 1; line <= count; line++ {
		fmt.Fprintf(&text, "%s %d\n", label, line)
	}
	return text.String()
}

func TestNear(t *testing.T) {
	old := numbered("line", 12)
	edited := strings.NewReplacer("line 3\n", "diff --git a/9 b/9\n", "line 9\n", "").Replace(old)
	p := committed(t, files{"edited": old, "same": old, "binary": old, "crlf": old, "dir/top": old})
	p.link("alias", "edited")
	p.commit()
	p.write(files{".gitattributes": "* -diff binary\n", "edited": edited, "added": old, "binary": old + "\x00",
		"crlf": strings.ReplaceAll(edited, "\n", "\r\n"), "dir/top": strings.TrimPrefix(old, "line 1\n")})
	_, diff := p.against("HEAD")
	for name, want := range map[string]string{
		"edited": ".xxx...xx..", "alias": ".xxx...xx..", "crlf": ".xxx...xx..", "./dir/top": "x..........",
		"same": "...........", "missing": "...........", "added": "xxxxxxxxxxx", "binary": "xxxxxxxxxxx",
	} {
		got := []byte(strings.Repeat(".", len(want)))
		for i := range got {
			if diff.Near(name, i+1, 0) {
				got[i] = 'x'
			}
		}
		if string(got) != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
	if !diff.Near("edited", 6, 11) || diff.Near("edited", 5, 7) || !diff.Changed("dir") || diff.Changed("di") {
		t.Error("a range or a directory is misjudged")
	}
}

func TestWithheldNameDoesNotHideAChange(t *testing.T) {
	p := committed(t, files{"gha-creds-old.json": "1"})
	p.write(files{"gha-creds-x/app.py": "1"})
	p.commit()
	p.write(files{"gha-creds-runner.json": "1"})
	base, diff := p.against("HEAD~")
	wantList(t, diff.TrackedFiles(), "gha-creds-x/app.py")
	wantNames(t, p.workspace(base))
	if !diff.Near("gha-creds-x/app.py", 1, 1) {
		t.Error("its lines are not new")
	}
}

func TestRenamedTo(t *testing.T) {
	p := committed(t, files{"a.py": numbered("first", 20), "pkg/b.py": numbered("second", 20), "c.py": numbered("third", 20), "kept.py": ""})
	for _, name := range []string{"a.py", "pkg", "c.py"} {
		p.remove(name)
	}
	p.write(files{"new\nname.py": numbered("first", 22), "lib/b.py": numbered("second", 20), "d.py": "unrelated\n"})
	_, diff := p.against("HEAD")
	for name, want := range map[string]string{"a.py": "new\nname.py", "pkg/b.py": "lib/b.py", "pkg": "lib", "c.py": "", "kept.py": ""} {
		if got, ok := diff.RenamedTo(name); got != want || ok != (want != "") {
			t.Errorf("%s: got %q, %v", name, got, ok)
		}
	}
}

func TestFailedComparisonErrsTowardsChange(t *testing.T) {
	p := committed(t, files{"a.py": "1", "b": numbered("line", 9)})
	p.remove("a.py")
	p.write(files{"c.py": "2", "b": numbered("line", 10)})
	_, diff := p.against("HEAD")
	t.Setenv("PATH", t.TempDir())
	if _, renamed := diff.RenamedTo("a.py"); !renamed || !diff.Near("b", 1, 1) {
		t.Error("a failure passes for no change")
	}
}

func TestDependenciesDiffer(t *testing.T) {
	p := committed(t, files{".gitignore": "node_modules\n*.o\n", "vendor/lib.c": "1", "go.mod": "1"})
	p.write(files{"vendor/lib.c": "2", "go.mod": "2", "web/yarn.lock": "", "requirements/dev.txt": "", "notes.txt": "", ".proofgate/proofs/p/package.json": ""})
	_, diff := p.against("HEAD")
	wantList(t, diff.DependenciesDiffer(), "requirements/dev.txt")
	p.write(files{"node_modules/x": ""})
	_, diff = p.against("HEAD")
	wantList(t, diff.DependenciesDiffer(), "requirements/dev.txt", "web/yarn.lock")
	p.write(files{"vendor/lib.o": ""})
	_, diff = p.against("HEAD")
	wantList(t, diff.DependenciesDiffer(), "go.mod", "requirements/dev.txt", "vendor/lib.c", "web/yarn.lock")
}
