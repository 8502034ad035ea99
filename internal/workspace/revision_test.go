package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"proofgate/internal/sandbox"
	"proofgate/internal/testkit"
)

func TestWorkspaceHoldsOwnFilesAndDependencies(t *testing.T) {
	p := committed(t, files{".gitignore": "dist/\n.env\nnode_modules\n*.log\nthird/\n__pycache__\n", "app.py": "", "vendor/.keep": ""})
	p.write(files{"dist/forced.js": ""})
	p.git("add", "-f", "dist/forced.js")
	p.write(files{
		"new.py": "", "fresh/a.py": "", "fresh/a.log": "", ".env": "", "dist/app.js": "", "logs/only.log": "",
		"node_modules/x/dist/i.js": "", "node_modules/x/.git/config": "", "env/pip.conf": "", "web/node_modules/y/i.js": "",
		"third/node_modules/z.js": "", "third/other.js": "", "vendor/lib.log": "", "vendor/__pycache__/x.pyc": "",
		".venv/.gitignore": "*\n", ".venv/lib/m.py": "", "env/.gitignore": "*\n", "env/pyvenv.cfg": "",
		"gha-creds-1.json": "", "fresh/gha-creds-2.json": "", "fresh/.git/config": "",
	})
	testkit.Run(t, p.dir, "mkfifo", "pipe")
	head := p.head()
	wantNames(t, p.workspace(head), ".gitignore", "app.py", "vendor/.keep", "dist/forced.js", "new.py", "fresh/a.py",
		"node_modules/x/dist/i.js", "web/node_modules/y/i.js", "third/node_modules/z.js", "vendor/lib.log",
		".venv/.gitignore", ".venv/lib/m.py", "env/.gitignore", "env/pyvenv.cfg")
	wantList(t, head.Hidden(), ".env", "dist/app.js", "fresh/a.log", "logs", "third/other.js", "vendor/__pycache__")
	wantNames(t, withoutFullDirs(p.read(head.FS())), ".gitignore", "app.py", "vendor/.keep", "dist/forced.js", "new.py", "fresh/a.py")
	for name, want := range map[string]bool{"app.py": true, "fresh": true, "node_modules/x": true, ".env": false, ".git": false, "../x": false, "app.py/x": false} {
		if head.Has(name) != want {
			t.Errorf("Has(%q) is not %v", name, want)
		}
	}
	if head.ID != p.git("rev-parse", "HEAD") {
		t.Errorf("the ID is %q", head.ID)
	}
}

func TestADependencysGitIsHiddenInALargeTree(t *testing.T) {
	p := committed(t, files{".gitignore": "node_modules\n"})
	p.write(files{"node_modules/a/b/c/.git/config": "token", "node_modules/a/b/c/i.js": ""})
	for i := range 2100 {
		p.ok(os.Mkdir(p.path(fmt.Sprint("node_modules/p", i)), 0o755))
	}
	if head := p.head(); head.Has("node_modules/a/b/c/.git/config") || !head.Has("node_modules/a/b/c/i.js") {
		t.Error("the workspace has the dependency's .git, or lacks its code")
	}
}

func TestKeepPatterns(t *testing.T) {
	p := committed(t, files{".gitignore": "build\n*.egg-info\ncache\n", "sub/a": ""})
	p.write(files{"build/deps/lib/a": "", "build/deps/obj": "", "build/main": "", "x.egg-info/P": "", "cache/a": "", "sub/cache/a": ""})
	head := p.head()
	p.ok(head.Configure(Options{Keep: []string{"build/deps/lib/", "*.egg-info", "/cache"}}))
	wantNames(t, p.workspace(head), ".gitignore", "sub/a", "build/deps/lib/a", "x.egg-info/P", "cache/a")
	for _, bad := range []string{"", ".", "/", "../x", "!x", "[a", "~/.m2"} {
		wantError(t, head.Configure(Options{Keep: []string{bad}}), "workspace.keep")
	}
}

func TestIgnoredDirectoryIsKeptForItsTarget(t *testing.T) {
	p := committed(t, files{".gitignore": "dist/\nout/*\n.env\n"})
	p.write(files{"dist/a.js": "", "dist/b.js": "", "dist/.git/config": "", "out/c.js": "", ".env": ""})
	head := p.head()
	wantNames(t, p.workspace(head, "dist/a.js"), ".gitignore", "dist/a.js", "dist/b.js")
	wantNames(t, p.workspace(head, "out/c.js", ".env"), ".gitignore", "out/c.js")
	if target, _ := head.Locate("./dist/a.js"); target != (Target{Path: "dist/a.js", Ignored: true}) {
		t.Errorf("got %+v", target)
	}
	for _, name := range []string{".env", "dist/.git/config", ".git/config"} {
		if _, err := head.ReadFile(name, 1000); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: %v", name, err)
		}
	}
	p.ok(head.Configure(Options{Prepare: []string{"make"}}))
	wantNames(t, p.workspace(head, "dist/a.js"), ".gitignore")
	if _, ok := head.Locate("dist/a.js"); ok {
		t.Error("a stale build is a target despite prepare")
	}
}

func TestEqualNeedsShareLayers(t *testing.T) {
	p := committed(t, files{".gitignore": "dist\n", "a": "1", "b": "2", "dist/a": ""})
	head := p.head()
	trees, knockouts := make([]*sandbox.Tree, 4), make([]*sandbox.Layer, 4)
	var group sync.WaitGroup
	for i, targets := range [][]string{{"a", "b"}, {"b", "./a"}, {"a"}, {"dist/a"}} {
		group.Go(func() {
			trees[i], _ = head.Tree(targets)
			knockouts[i], _ = head.Emptied(targets)
		})
	}
	group.Wait()
	if trees[0] == trees[2] || !slices.Equal(trees[0].Layers, trees[2].Layers) || slices.Equal(trees[0].Layers, trees[3].Layers) {
		t.Error("trees do not share layers by need")
	}
	if knockouts[0] != knockouts[1] || knockouts[0] == knockouts[2] {
		t.Error("knockouts are not cached by target set")
	}
}

func TestHideNeverTakesTheProjectsFiles(t *testing.T) {
	p := committed(t, files{"src/a.py": "", "src/summary.md": ""})
	p.write(files{"out/report.json": "", "src/report.json": "", "src/new.py": "", "report.json": "", ".proofgate/proofs/p.yml": ""})
	hide := []string{p.path("out"), p.path("src"), p.dir, p.path(".proofgate"), p.path("later")}
	head := p.head(hide...)
	_, diff := p.against("HEAD", hide...)
	p.write(files{"later/report.json": ""})
	wantNames(t, p.workspace(head), "src/a.py", "src/summary.md", "src/new.py", ".proofgate/proofs/p.yml")
	wantList(t, diff.Files(), ".proofgate/proofs/p.yml", "src/new.py")
}

func TestLinksStayInTheCheckout(t *testing.T) {
	outside := plain(t, files{"decoy": "secret"})
	p := committed(t, files{".gitignore": ".env\n", ".env": "secret", "src/a.py": "text"})
	p.link("relative", "src/a.py")
	p.link("deep/absolute", p.path("src"))
	p.link("out", outside.dir)
	p.link("up", "../x")
	p.link("loop", "loop")
	p.link("env", ".env")
	p.link("config", ".git/config")
	head := p.head()
	for _, name := range []string{"relative", "deep/absolute/a.py", p.path("relative")} {
		if target, _ := head.Locate(name); target.Path != "src/a.py" {
			t.Errorf("%s is located at %q", name, target.Path)
		}
	}
	for _, name := range []string{"out/decoy", "up", "loop", "env", "config", "../x"} {
		if _, ok := head.Locate(name); ok {
			t.Errorf("%s is located", name)
		}
		if data, err := fs.ReadFile(head.FS(), name); err == nil {
			t.Errorf("%s reads %q", name, data)
		}
	}
	if _, err := fs.Stat(head.FS(), "out/decoy"); errors.Is(err, fs.ErrNotExist) {
		t.Error("a link out of the checkout passes for a missing file")
	}
	if _, err := head.ReadFile("relative", 3); !errors.Is(err, ErrTooLarge) {
		t.Errorf("over the limit: %v", err)
	}
	if data, err := head.ReadFile("relative", 4); string(data) != "text" {
		t.Errorf("got %q, %v", data, err)
	}
}

func TestFSConforms(t *testing.T) {
	p := plain(t, files{".gitignore": "dist\n", "a/b/old": "1", "a/same": "2", "dist/x": ""})
	p.link("a/link", "same")
	p.commit()
	p.remove("a/b")
	p.write(files{"a/new/file": ""})
	base, _ := p.against("HEAD")
	p.ok(fstest.TestFS(base.FS(), "a/b/old", "a/same", "a/link"))
	p.ok(fstest.TestFS(p.head().FS(), "a/new/file"))
}

func TestEmptied(t *testing.T) {
	p := committed(t, files{".gitignore": "*.log\n", "run.sh": "x", "pkg/a": "x", "pkg/in/b": "x", "pkg/c.log": "x", "other": "x"})
	p.link("pkg/link", "../other")
	p.ok(os.Chmod(p.path("run.sh"), 0o750))
	old := time.Now().Add(-time.Hour)
	p.ok(os.Chtimes(p.path("run.sh"), old, old))
	head := p.head()
	knockout, err := head.Emptied([]string{"run.sh", "pkg", "pkg/a"})
	p.ok(err)
	wantFiles(t, p.flatten(knockout), files{"run.sh": "", "pkg/a": "", "pkg/in/b": ""})
	info, err := os.Stat(hostPath(knockout.Dir, "run.sh"))
	p.ok(err)
	if info.Mode() != 0o750 || !info.ModTime().After(old.Add(time.Minute)) {
		t.Errorf("mode %v, time %v", info.Mode(), info.ModTime())
	}
	_, err = head.Emptied([]string{"missing"})
	wantError(t, err, "missing")
}

func TestEmptiedGoKeepsItsPackage(t *testing.T) {
	p := plain(t, files{
		"p/a.go": "// Licence.\n\n//go:build linux\r\n\n/*\npackage wrong\n*/\npackage /* x */ right // y\nfunc F() {}\n",
		"p/b.go": "package b; func F() {}", "p/c.go": "not go", "p/d.go": "/* open",
	})
	knockout, err := p.head().Emptied([]string{"p"})
	p.ok(err)
	wantFiles(t, p.flatten(knockout), files{"p/a.go": "//go:build linux\n\npackage right\n", "p/b.go": "package b\n", "p/c.go": "", "p/d.go": ""})
}

func TestNewLayer(t *testing.T) {
	p := plain(t, nil)
	repo := p.open()
	made, err := repo.NewLayer(map[string][]byte{"a/b": []byte("1")}, []string{"x/y", "x"})
	p.ok(err)
	wantFiles(t, p.flatten(made), files{"a/b": "1"})
	wantList(t, made.Removed, "x")
	for _, bad := range []string{"../a", "/a", "a/../../b", ".", ""} {
		_, err = repo.NewLayer(map[string][]byte{bad: nil}, nil)
		wantError(t, err, "inside the workspace")
		_, err = repo.NewLayer(nil, []string{bad})
		wantError(t, err, "inside the workspace")
	}
}

func TestOrigin(t *testing.T) {
	const site = ".venv/lib/python3/site-packages/"
	p := committed(t, files{".gitignore": "node_modules\n.venv\nvendor\ndist\n", "lib/package.json": `{"name": "@me/lib"}`, "src/own.js": "own"})
	p.write(files{
		"node_modules/.package-lock.json": `{"packages": {"node_modules/packed": {"resolved": "file:packed.tgz"}}}`,
		site + "six-1.dist-info/RECORD":   "six.py,,\n", site + "app-1.dist-info/RECORD": "app/a.py,,\n",
		site + "app-1.dist-info/direct_url.json": `{"url": "file:///src"}`,
		"vendor/modules.txt":                     "# x.test/a v1.0.0\n# x.test/a/b v0.0.0 => ./b\n",
		"vendor/composer/installed.json":         `{"packages": [{"name": "v/p"}, {"name": "v/q", "dist": {"type": "path"}}]}`,
		"vendor/crate/.cargo-checksum.json":      "{}", "vendor/ruby/specifications/rack-1.gemspec": "",
		"lib/dist/i.js": "",
	})
	p.link("node_modules/linked", "../lib")
	want := map[string]bool{
		"node_modules/dep/i.js": true, "node_modules/@s/dep/node_modules/in/i.js": true, site + "six.py": true,
		"vendor/x.test/a/a.go": true, "vendor/v/p/a.php": true, "vendor/crate/src/lib.rs": true, "vendor/ruby/gems/rack-1/lib/r.rb": true,
		"node_modules/@me/lib/i.js": false, "node_modules/packed/i.js": false, "node_modules/.prisma/i.js": false, "node_modules/copy/own.js": false,
		site + "app/a.py": false, site + "loose.py": false, "vendor/x.test/a/b/b.go": false, "vendor/v/q/a.php": false, "vendor/bundle.js": false,
	}
	for name := range want {
		p.write(files{name: "own"})
	}
	head := p.head()
	for name, fetched := range want {
		if target, _ := head.Locate(name); target != (Target{Path: name, Ignored: true, Dependency: true, FromRegistry: fetched}) {
			t.Errorf("%s: got %+v", name, target)
		}
	}
	if target, _ := head.Locate("node_modules/linked/dist/i.js"); target != (Target{Path: "lib/dist/i.js", Ignored: true}) {
		t.Errorf("a linked build: got %+v", target)
	}
}

func TestCopies(t *testing.T) {
	p := committed(t, files{".gitignore": ".venv\nnode_modules\n", "src/net.py": "code", "backup.txt": "code", "dist/net.js": "built",
		"dist/net.d.ts": "types", "docs/net.py": "other", ".venv/site-packages/app/net.py": "older", "src/index.js": "a", "node_modules/x/index.js": "b"})
	head := p.head()
	wantList(t, head.Copies("src/net.py"), "backup.txt", ".venv/site-packages/app/net.py", "dist/net.js")
	wantList(t, head.Copies("src/index.js"))
}

func TestWithoutARepository(t *testing.T) {
	content := files{".gitignore": ".*\ndist\n", ".env": "", "dist/a": "", "a.py": "", ".proofgate/policy.yml": ""}
	ignoring := committed(t, files{".gitignore": "scratch\n"})
	ignoring.sub("scratch/app").write(content)
	orphan := plain(t, content)
	orphan.write(files{".git": "gitdir: /nowhere/at/all\n"})
	for why, p := range map[string]project{"not in a git repository": plain(t, content), "ignores it": ignoring.sub("scratch/app"),
		"is missing": orphan, "not on PATH": committed(t, content)} {
		t.Run(why, func(t *testing.T) {
			if strings.Contains(why, "PATH") {
				t.Setenv("PATH", t.TempDir())
			}
			p.TB = t
			head := p.head()
			wantNames(t, p.workspace(head), "a.py", ".proofgate/policy.yml")
			if head.ID != "" || head.repo.Prefix() != "" || head.repo.Tracked("a.py") {
				t.Error("it has a repository")
			}
			_, err := head.repo.Commit(t.Context(), "HEAD", head)
			wantError(t, err, why)
		})
	}
}

func TestWithoutCommits(t *testing.T) {
	p := plain(t, files{"a": ""})
	p.git("init", "-q")
	head := p.head()
	wantNames(t, p.workspace(head), "a")
	if _, _, err := CommittedFile(t.Context(), p.dir, "a"); head.ID != "" || !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("ID %q, error %v", head.ID, err)
	}
}

func TestOpenRefusesWhatIsNoDirectory(t *testing.T) {
	p := plain(t, files{"a": ""})
	_, err := Open(t.Context(), p.path("a"), "")
	wantError(t, err, "is a file")
	_, err = Open(t.Context(), p.path("b"), "")
	wantError(t, err, "no such file")
}
