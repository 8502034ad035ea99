//go:build unix

package scan

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

	"proofgate/internal/testkit"
)

func checkListing(t *testing.T, findings []Finding, want ...string) {
	t.Helper()
	var got []string
	for _, found := range findings {
		got = append(got, fmt.Sprintf("%s %s %s", found.File, found.PatternID, found.Severity))
	}
	if strings.Join(got, "\n") != strings.Join(want, "\n") {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestLinksAreJudgedAndNeverFollowedOut(t *testing.T) {
	parent, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	testkit.WriteFiles(t, parent, map[string]string{"a-decoy/secret": wipe, "a/sub/plain": "", "a/.git/hook": wipe, "a/tests/t.md": wipe})
	dir := filepath.Join(parent, "a")
	for name, target := range map[string]string{
		"inside": "sub/plain", "absolute-inside": dir + "/sub", "out-and-in": "../a/sub", "sub/up": "..",
		"sibling": "../a-decoy/secret", "absolute": parent + "/a-decoy", "chained": "sub/up/..", "later": "missing/../../a-decoy",
		"broken": "missing", "loop": "loop", "hook": ".git/hook", "SKILL.md": "tests/t.md",
	} {
		must(t, os.Symlink(target, filepath.Join(dir, name)))
	}
	findings, err := Dir(t.Context(), dir, Plugin, nil)
	must(t, err)
	checkListing(t, findings,
		"SKILL.md format_filesystem critical", "absolute symlink_escape critical", "broken broken_symlink medium", "broken unscanned_file high",
		"chained symlink_escape critical", "hook unscanned_file high", "later symlink_escape critical",
		"loop broken_symlink medium", "sibling symlink_escape critical", "tests/t.md format_filesystem high")
}

func TestATreeWithNoLocationHasNoWayBackIn(t *testing.T) {
	link := func(target string) *fstest.MapFile {
		return &fstest.MapFile{Mode: fs.ModeSymlink, Data: []byte(target)}
	}
	tree, err := fs.Sub(fstest.MapFS{"a/x": {}, "a/in": link("x"), "a/back": link("../a/x"), "a/root": link("/a/x")}, "a")
	must(t, err)
	findings, err := FS(t.Context(), tree, Skill)
	must(t, err)
	checkListing(t, findings, "back symlink_escape critical", "root symlink_escape critical")
}

func TestOnlyTheRootGitIsSkippedAndOddFilesAreReported(t *testing.T) {
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, map[string]string{
		".git/a": wipe, "sub/.git/a": wipe, "node_modules/a/a.go": wipe, ".venv/Makefile": wipe, "bad\xffname": wipe,
		"a.zip": "", "hidden.txt": "\x1f\x8b\x08", "huge": "",
	})
	must(t, syscall.Mkfifo(filepath.Join(dir, "fifo"), 0o644))
	must(t, os.Truncate(filepath.Join(dir, "huge"), 1<<36))
	findings, err := Dir(t.Context(), dir, Plugin, nil)
	must(t, err)
	checkListing(t, findings,
		". oversized_bundle medium", ".venv/Makefile format_filesystem critical", "a.zip unscanned_file high",
		"bad\xffname format_filesystem critical", "fifo unscanned_file high", "hidden.txt unscanned_file high",
		"huge oversized_file medium", "huge unscanned_file high",
		"node_modules/a/a.go format_filesystem critical", "sub/.git/a format_filesystem critical")
}

// refusing stands in for permissions, which do not bind root.
type refusing struct{ tree fs.FS }

func (r refusing) Open(name string) (fs.File, error) {
	if strings.HasPrefix(name, "locked") {
		return nil, fs.ErrPermission
	}
	return r.tree.Open(name)
}

func TestWhatCannotBeReadIsUnscanned(t *testing.T) {
	tree := fstest.MapFS{"locked-file": {}, "locked-folder/a": {}, "link": {Mode: fs.ModeSymlink, Data: []byte("a")}}
	findings, err := FS(t.Context(), refusing{tree}, Skill)
	must(t, err)
	checkListing(t, findings, "link unscanned_file high", "locked-file unscanned_file high", "locked-folder unscanned_file high")
}

func TestWhatTheCheckoutLacksIsUnscanned(t *testing.T) {
	const pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"
	top := t.TempDir()
	testkit.WriteFiles(t, top, map[string]string{"a/SKILL.md": "", "a/sparse.sh": wipe, "a/run.sh": pointer, "a/logo.png": pointer, "b/x": ""})
	testkit.Commit(t, top)
	testkit.Run(t, top, "git", "update-index", "--add", "--cacheinfo", "160000,"+strings.Repeat("1", 40)+",a/module")
	testkit.Run(t, top, "git", "update-index", "--skip-worktree", "a/sparse.sh", "b/x")
	must(t, errors.Join(os.Remove(top+"/a/sparse.sh"), os.Remove(top+"/b/x"), os.Mkdir(top+"/a/module", 0o755)))
	findings, err := Dir(t.Context(), top+"/a", Skill, nil)
	must(t, err)
	checkListing(t, findings, "logo.png unscanned_file medium", "module unscanned_file high", "run.sh unscanned_file high", "sparse.sh unscanned_file high")

	archive := fstest.MapFS{".gitmodules": {Data: []byte("[submodule \"lib\"]\n\tpath = lib\n")}, "lib": {Mode: fs.ModeDir}}
	findings, err = FS(t.Context(), archive, Skill)
	must(t, err)
	checkListing(t, findings, "lib unscanned_file high")

	findings, err = Dir(t.Context(), t.TempDir(), Skill, nil)
	must(t, err)
	checkListing(t, findings, ". unscanned_file high")
}

func TestStructureByProfile(t *testing.T) {
	sized := func(size int) *fstest.MapFile { return &fstest.MapFile{Data: make([]byte, size)} }
	tree := fstest.MapFS{
		"at-limit": sized(256 * kib), "big": sized(256*kib + 1), "bigger": sized(5000 * kib), "a.DLL": {}, "elf.txt": {Data: []byte("\x7fELF")},
		"tool": {Mode: 0o755}, "tool.sh": {Mode: 0o755}, "MZ.txt": {Data: []byte("MZ is a prefix")},
	}
	for i := len(tree); i <= 50; i++ {
		tree[fmt.Sprint("empty", i)] = &fstest.MapFile{}
	}
	findings, err := FS(t.Context(), tree, Skill)
	must(t, err)
	checkListing(t, findings, ". oversized_skill low", ". too_many_files medium", "a.DLL binary_file critical", "big oversized_file medium",
		"bigger oversized_file medium", "elf.txt binary_file critical", "tool unexpected_executable medium")
	findings, err = FS(t.Context(), tree, Plugin)
	must(t, err)
	checkListing(t, findings, "a.DLL binary_file high", "bigger oversized_file medium", "elf.txt binary_file high")
}

func TestAScanThatDidNotFinishIsAnError(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := FS(cancelled, fstest.MapFS{"a": {}}, Skill); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
	if _, err := FS(t.Context(), os.DirFS(filepath.Join(t.TempDir(), "missing")), Skill); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("missing: %v", err)
	}
	if _, err := FS(t.Context(), fstest.MapFS{}, "other"); err == nil {
		t.Error("an unknown profile was accepted")
	}
}
