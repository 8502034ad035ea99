package workspace

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"proofgate/internal/testkit"
)

func TestBaseHoldsTheCommitsFiles(t *testing.T) {
	outside := plain(t, files{"decoy": "untouched"})
	p := plain(t, files{".gitignore": "node_modules\ndist\n", ".gitattributes": "* export-ignore export-subst\n", "same": "s", "edited": "$Format:%H$",
		"gone/file": "g", "was-file": "f", "was-dir/decoy": "d", "odd \"\n\tname": "1", "tool": "t"})
	p.link("link", "same")
	first := p.commit()
	want := p.workspace(p.head())
	for _, name := range []string{"gone", "was-file", "was-dir", "link"} {
		p.remove(name)
	}
	p.link("was-dir", outside.dir)
	p.link("link", "edited")
	p.ok(os.Chmod(p.path("tool"), 0o755))
	p.write(files{"edited": "2", "was-file/in": "", "new/pkg/a": "", "odd \"\n\tname": "2"})
	p.commit()
	p.write(files{"untracked": "", "node_modules/x/i.js": "dep", "new/pkg/dist/a": "", "web/a": "", "web/node_modules/y": "dep"})
	want["node_modules/x/i.js"], want["web/node_modules/y"] = "dep", "dep"

	base, diff := p.against(first)
	wantFiles(t, p.workspace(base), want)
	wantFiles(t, outside.read(os.DirFS(outside.dir)), files{"decoy": "untouched"})
	wantNames(t, withoutFullDirs(p.read(os.DirFS(base.edit.dir))), "edited", "gone/file", "was-file", "was-dir/decoy", "link", "odd \"\n\tname", "tool")
	tracked := []string{"edited", "gone/file", "link", "new/pkg/a", "odd \"\n\tname", "tool", "was-dir", "was-dir/decoy", "was-file", "was-file/in"}
	wantList(t, diff.TrackedFiles(), tracked...)
	wantList(t, diff.Files(), sortedSet(append(tracked, "untracked", "web/a"))...)
	if base.ID != first || !base.SharesDependencies() || base.Has("new") || !base.Has("was-dir/decoy") || base.Has("was-file/in") {
		t.Errorf("ID %q, or Has is wrong", base.ID)
	}
}

func TestIndexCannotHideAChange(t *testing.T) {
	p := committed(t, files{"assumed": "1", "skipped": "1", "sparse": "1", "staged": "1", "touched": "1", "uncached": "1"})
	p.git("update-index", "--assume-unchanged", "assumed")
	p.git("update-index", "--skip-worktree", "skipped", "sparse")
	p.git("rm", "-q", "--cached", "uncached")
	p.write(files{"staged": "2", "intended": ""})
	p.git("add", "staged")
	p.git("add", "-N", "intended")
	p.write(files{"assumed": "2", "skipped": "2", "staged": "1", "touched": "1"})
	p.remove("sparse")
	base, diff := p.against("HEAD")
	wantFiles(t, p.workspace(base), files{"assumed": "1", "skipped": "1", "sparse": "1", "staged": "1", "touched": "1", "uncached": "1"})
	wantList(t, diff.TrackedFiles(), "assumed", "intended", "skipped", "sparse")
}

func TestDuringAConflict(t *testing.T) {
	p := committed(t, files{"a": "1\n"})
	p.write(files{"a": "2\n"})
	p.git("stash", "-q")
	p.write(files{"a": "3\n"})
	p.commit()
	testkit.Run(t, p.dir, "sh", "-c", "! git stash pop")
	base, diff := p.against("HEAD")
	wantFiles(t, p.workspace(base), files{"a": "3\n"})
	wantList(t, diff.Files(), "a")
}

func TestIgnoreRulesOfTheHeadDoNotShapeTheBase(t *testing.T) {
	p := committed(t, files{".gitignore": "node_modules\ndist\n", "vendor/lib.py": "old", "src/a.py": "old"})
	p.write(files{".gitignore": "node_modules\nvendor\nsrc\nvenv\n"})
	p.git("rm", "-qr", "--cached", "vendor", "src")
	p.commit()
	p.write(files{"vendor/lib.py": "new", "vendor/lib/__init__.py": "new", "src/a.py": "new", "src/b.py": "new", "venv/x.py": "new",
		"dist/a": "new", "node_modules/x": "dep", ".venv/.gitignore": "*", ".venv/y": "dep"})
	base, _ := p.against("HEAD~")
	wantFiles(t, p.workspace(base, "src/a.py"), files{".gitignore": "node_modules\ndist\n", "vendor/lib.py": "old", "src/a.py": "old",
		"node_modules/x": "dep", ".venv/.gitignore": "*", ".venv/y": "dep"})
	if target, _ := base.Locate("src/a.py"); target != (Target{Path: "src/a.py"}) {
		t.Errorf("got %+v", target)
	}
}

func TestSubdirectory(t *testing.T) {
	top := committed(t, files{".gitignore": "/services/api/dist\nnode_modules\n", "services/api/a": "1", "services/api/b": "1",
		"services/web/package.json": "1", "package-lock.json": "1", "touched": "1"})
	top.write(files{"services/api/a": "2", "services/api/dist/x": "", "services/api/node_modules/x": "", "services/web/package.json": "2",
		"package-lock.json": "2", "services/new/a": "1"})
	later := time.Now().Add(time.Hour)
	top.ok(os.Chtimes(top.path("touched"), later, later))
	p := top.sub("services/api")
	base, diff := p.against("HEAD")
	wantFiles(t, p.workspace(base), files{"a": "1", "b": "1", "node_modules/x": ""})
	wantList(t, diff.Files(), "a")
	wantList(t, diff.TrackedFiles(), "../../package-lock.json", "../web/package.json", "a")
	wantList(t, diff.Altered(Use{}), "../../package-lock.json")
	if r := base.repo; r.Prefix() != "services/api/" || !r.Tracked("b") || r.Tracked("touched") || r.Tracked("dist/x") {
		t.Errorf("prefix %q, or Tracked is wrong", r.Prefix())
	}
	base, _ = top.sub("services/new").against("HEAD")
	wantNames(t, p.workspace(base))

	root, data, err := CommittedFile(t.Context(), p.dir, "services/api/a")
	if root != top.dir || string(data) != "1" {
		t.Errorf("got %q, %q, %v", root, data, err)
	}
	for dir, name := range map[string]string{p.dir: "services/new/a", top.dir: "touched/x", t.TempDir(): "a"} {
		if _, _, err := CommittedFile(t.Context(), dir, name); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestLinkedWorkTree(t *testing.T) {
	main := committed(t, files{"a": "1"})
	main.write(files{".git/info/exclude": "private\n"})
	main.git("worktree", "add", "-q", "../linked")
	p := main.sub("../linked")
	p.write(files{"a": "2", "private": ""})
	base, diff := p.against("main")
	wantFiles(t, p.workspace(base), files{"a": "1"})
	wantList(t, diff.Files(), "a")
}

func TestSHA256Repository(t *testing.T) {
	p := plain(t, files{"a": "1", "b": "1"})
	p.git("init", "-q", "--object-format=sha256")
	p.commit()
	p.write(files{"a": "1", "b": "2"})
	base, _ := p.against("HEAD")
	wantList(t, base.edit.written.outermost(), "b")
}

func TestMissingBaseNamesACommandThatFetchesIt(t *testing.T) {
	origin := committed(t, files{"a": "1"})
	first := origin.commit()
	origin.git("branch", "release/1")
	origin.write(files{"a": "2"})
	origin.commit()
	for _, ref := range []string{first, first[:10], "HEAD~1", "origin/release/1", "release/1"} {
		p := plain(t, nil)
		p.git("clone", "-q", "--depth=1", "file://"+origin.dir, ".")
		head := p.head()
		_, err := head.repo.Commit(t.Context(), ref, head)
		wantError(t, err, "shallow")
		_, command, _ := strings.Cut(err.Error(), "fetch it with: ")
		testkit.Run(t, p.dir, "sh", "-c", command)
		base, _ := p.against(ref)
		wantFiles(t, p.workspace(base), files{"a": "1"})
	}
	head := origin.head()
	for _, ref := range []string{"--output=x", "", "^HEAD", "HEAD:a", "HEAD~1..HEAD", "nope"} {
		_, err := head.repo.Commit(t.Context(), ref, head)
		wantError(t, err, "the base")
	}
}

func TestPartialCloneFetchesNothing(t *testing.T) {
	origin := committed(t, files{"a": "1"})
	origin.git("config", "uploadpack.allowFilter", "true")
	origin.write(files{"a": "2"})
	origin.commit()
	p := plain(t, nil)
	p.git("clone", "-q", "--filter=blob:none", "file://"+origin.dir, ".")
	head := p.head()
	_, err := head.repo.Commit(t.Context(), "HEAD~", head)
	wantError(t, err, "partial clone")
	_, command, _ := strings.Cut(err.Error(), "fetch it with: ")
	testkit.Run(t, p.dir, "sh", "-c", command)
	base, _ := p.against("HEAD~")
	wantFiles(t, p.workspace(base), files{"a": "1"})
}

func TestSubmodules(t *testing.T) {
	library := committed(t, files{".gitignore": "*.o\n", "lib.c": "1", "old.c": "1"})
	p := committed(t, files{".gitignore": "*.c\n"})
	p.git("submodule", "add", "-q", "file://"+library.dir, "sub")
	p.commit()
	sub := p.sub("sub")
	sub.remove("old.c")
	sub.write(files{"lib.c": "2", "new.c": "2", "lib.o": ""})
	sub.commit()
	p.commit()
	wantNames(t, p.workspace(p.head()), ".gitignore", ".gitmodules", "sub/.gitignore", "sub/lib.c", "sub/new.c")

	base, diff := p.against("HEAD~")
	seen := p.workspace(base)
	wantNames(t, seen, ".gitignore", ".gitmodules", "sub/.gitignore", "sub/lib.c", "sub/old.c")
	wantList(t, []string{seen["sub/lib.c"]}, "1")
	wantList(t, diff.TrackedFiles(), "sub/lib.c", "sub/new.c", "sub/old.c")
	wantList(t, diff.Altered(Use{}))

	p.git("update-index", "--cacheinfo", "160000,"+strings.Repeat("1", 40)+",sub")
	p.git("commit", "-qm", "a commit that the submodule lacks")
	p.commit()
	base, diff = p.against("HEAD~")
	wantList(t, diff.Altered(Use{}), "sub")
	if !base.Has("sub/new.c") || !diff.Changed("sub/lib.c") {
		t.Error("the head's submodule does not stand in")
	}

	p.git("submodule", "deinit", "-f", "sub")
	_, diff = p.against("HEAD~")
	wantList(t, diff.Files(), "sub")
	wantList(t, diff.Altered(Use{}))
}

func TestLargeFileStorage(t *testing.T) {
	id := fmt.Sprintf("%x", sha256.Sum256([]byte("large")))
	p := committed(t, files{"model": "version https://git-lfs.github.com/spec/v1\noid sha256:" + id + "\nsize 5\n"})
	p.write(files{"model": "larger", ".git/lfs/objects/" + id[:2] + "/" + id[2:4] + "/" + id: "large"})
	base, _ := p.against("HEAD")
	wantFiles(t, p.workspace(base), files{"model": "large"})
}

func TestRepositoryRunsNothingAndIsNotChanged(t *testing.T) {
	p := committed(t, files{".gitattributes": "* filter=f diff=d\n", "app/a": "1\n", "app/b": "same\r\n", "app/old": "moved\n", "top": "1"})
	decoy := plain(t, nil)
	script := "#!/bin/sh\necho \"$0\" >> '" + decoy.path("ran") + "'\n"
	for _, name := range []string{".git/trap", ".git/hooks/post-index-change", ".git/hooks/reference-transaction", "bin/git"} {
		p.write(files{name: script})
		p.ok(os.Chmod(p.path(name), 0o755))
	}
	for _, key := range []string{"core.fsmonitor", "core.pager", "filter.f.clean", "filter.f.smudge", "filter.f.process", "diff.external", "diff.d.command", "diff.d.textconv"} {
		p.git("config", key, "'"+p.path(".git/trap")+"'")
	}
	p.git("config", "filter.f.required", "true")
	p.remove("app/old")
	p.write(files{"app/a": "2\n", "app/b": "same\r\n", "app/new": "moved\n", "top": "2"})
	p.ok(os.Symlink(p.path("bin"), decoy.path("../bin")))
	t.Setenv("PATH", decoy.path("../bin")+":"+os.Getenv("PATH"))
	t.Setenv("GIT_DIR", decoy.dir)
	t.Setenv("GIT_INDEX_FILE", decoy.path("index"))
	t.Setenv("GIT_TRACE", decoy.path("trace"))
	before := p.read(os.DirFS(p.dir))

	base, diff := p.sub("app").against("HEAD")
	wantList(t, diff.TrackedFiles(), "../top", "a", "old")
	if renamed, _ := diff.RenamedTo("old"); renamed != "new" || !diff.Changed("a") {
		t.Error("the diff is wrong")
	}
	_, err := base.repo.TreeID(t.Context())
	p.ok(err)
	_, _, err = CommittedFile(t.Context(), p.dir, "top")
	p.ok(err)
	wantFiles(t, decoy.read(os.DirFS(decoy.dir)), files{})
	wantFiles(t, p.read(os.DirFS(p.dir)), before)
}

// Git's own switch for its tests makes it take every repository for another user's.
func TestRepositoryOfAnotherUser(t *testing.T) {
	p := committed(t, files{"a": "1"})
	testkit.Run(t, p.dir, "sh", "-c", "! GIT_TEST_ASSUME_DIFFERENT_OWNER=1 git status")
	wrapper := project{t, t.TempDir()}
	program, err := exec.LookPath("git")
	p.ok(err)
	wrapper.write(files{"git": "#!/bin/sh\nGIT_TEST_ASSUME_DIFFERENT_OWNER=1 exec '" + program + "' \"$@\"\n"})
	p.ok(os.Chmod(wrapper.path("git"), 0o755))
	t.Setenv("PATH", wrapper.dir)
	p.write(files{"a": "2"})
	base, _ := p.against("HEAD")
	wantFiles(t, p.workspace(base), files{"a": "1"})
}

func TestBaseDir(t *testing.T) {
	p := committed(t, files{".gitignore": "node_modules\n.env\n", "same": "1", "package.json": "2", "moved": "some text\n", "node_modules/x": "new"})
	p.sub("base").write(files{".gitignore": "node_modules\n.env\n", "same": "1", "package.json": "1", "old": "some text\n", "node_modules/x": "old", ".env": ""})
	head := p.head(p.path("base"))
	base := p.configured(head.repo.Dir(t.Context(), p.path("base"), head))
	seen := p.workspace(base)
	wantNames(t, seen, ".gitignore", "same", "package.json", "old", "node_modules/x")
	tree, _ := base.Tree(nil)
	wantList(t, append(tree.Aliases, tree.Path, base.ID, seen["node_modules/x"]), p.path("base"), p.dir, "", "old")
	if base.DependencyDir() != p.path("base") || base.SharesDependencies() {
		t.Error("the base has no dependencies of its own")
	}
	diff := p.compare(base, head)
	wantList(t, diff.TrackedFiles(), "moved", "old", "package.json")
	wantList(t, diff.Altered(Use{}))
	if renamed, _ := diff.RenamedTo("old"); renamed != "moved" || head.Has("base") {
		t.Errorf("renamed to %q, or the head has the base", renamed)
	}
	_, err := head.repo.Dir(t.Context(), p.dir, head)
	wantError(t, err, "directory under test")
	_, err = head.repo.Dir(t.Context(), p.path("missing"), head)
	wantError(t, err, "--base-dir")
}

func TestBaseDirOfASubdirectory(t *testing.T) {
	p := committed(t, files{"api/a": "2"}).sub("api")
	whole := committed(t, files{"api/a": "1", "other": ""})
	head := p.head()
	wantFiles(t, p.workspace(p.configured(head.repo.Dir(t.Context(), whole.dir, head))), files{"a": "1"})
}

func TestBaseSharesInstallationsThatNothingIgnores(t *testing.T) {
	p := committed(t, files{"app": "1", "web/node_modules/tracked": "1"})
	p.write(files{
		"node_modules/x/package.json": "dep", "env/pyvenv.cfg": "dep", "vendor/modules.txt": "dep",
		"web/node_modules/added": "own", "lib/vendor/copied": "own",
	})
	base, diff := p.against("HEAD")
	wantNames(t, p.workspace(base), "app", "web/node_modules/tracked", "node_modules/x/package.json", "env/pyvenv.cfg", "vendor/modules.txt")
	wantList(t, diff.Files(), "lib/vendor/copied", "web/node_modules/added")
}

func TestBaseFilesShareOneTime(t *testing.T) {
	content := files{}
	for i := range 300 {
		content[fmt.Sprint("gone/", i)] = "1"
	}
	p := committed(t, content)
	p.remove("gone")
	base, _ := p.against("HEAD")
	times := map[time.Time]bool{}
	for name := range content {
		info, err := fs.Stat(base.FS(), name)
		p.ok(err)
		times[info.ModTime()] = true
	}
	if len(times) != 1 {
		t.Errorf("the files have %d different times", len(times))
	}
}
