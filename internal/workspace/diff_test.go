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

func TestChanged(t *testing.T) {
	p := committed(t, files{"edited": "1", "same": "1", "dir/top": "1"})
	p.link("alias", "edited")
	p.commit()
	p.write(files{"edited": "2", "added": "1", "dir/top": "2"})
	_, diff := p.against("HEAD")
	for name, want := range map[string]bool{
		"edited": true, "alias": true, "./dir/top": true, "dir": true, "added": true, "di": false, "same": false, "missing": false,
	} {
		if diff.Changed(name) != want {
			t.Errorf("%s: want %v", name, want)
		}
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
	if !diff.Changed("gha-creds-x/app.py") {
		t.Error("it is not new")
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
	if _, renamed := diff.RenamedTo("a.py"); !renamed {
		t.Error("a failure passes for no change")
	}
}
