package project

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"proofgate/internal/finding"
	"proofgate/internal/hooks/hooktest"
	"proofgate/internal/policy"
	"proofgate/internal/testkit"
)

func disabling(name string) map[string]string {
	return map[string]string{policy.DefaultPath: "hooks: {disable: [" + name + "]}"}
}

// expectDisabled asks a daemon's cache, and a new process's.
func expectDisabled(t *testing.T, lasting *Cache, dir string, want ...string) {
	t.Helper()
	for _, cache := range []*Cache{lasting, {Dir: lasting.Dir}} {
		if found := cache.Find(t.Context(), dir); found.Broken != nil || !slices.Equal(found.Hooks.Disable, want) {
			t.Fatalf("got %+v, want %v disabled", found, want)
		}
	}
}

func TestFollowsHead(t *testing.T) {
	testkit.Need(t, "git")
	where := hooktest.User(t)
	cache, dir := &Cache{Dir: where.Cache}, filepath.Join(where.Home, "repo")
	testkit.WriteFiles(t, dir, disabling("block-sudo"))
	expectDisabled(t, cache, dir)
	// Newer versions of git can keep references in a reftable; older ones refuse the option.
	formats := []string{"--ref-format=reftable", "--quiet"}
	for _, format := range formats {
		os.RemoveAll(filepath.Join(dir, ".git"))
		if err := exec.Command("git", "init", format, "-b", "main", dir).Run(); err != nil && format == formats[0] {
			t.Log("this git has no reftable")
			continue
		}
		testkit.WriteFiles(t, dir, disabling("block-sudo"))
		expectDisabled(t, cache, dir)
		first := testkit.Commit(t, dir)
		expectDisabled(t, cache, dir, "block-sudo")

		testkit.Run(t, dir, "git", "pack-refs", "--all")
		testkit.WriteFiles(t, dir, disabling("protect-gate"))
		expectDisabled(t, cache, dir, "block-sudo")
		testkit.Commit(t, dir)
		testkit.Run(t, dir, "git", "pack-refs", "--all")
		expectDisabled(t, cache, dir, "protect-gate")

		linked := filepath.Join(where.Home, "linked"+format)
		testkit.Run(t, dir, "git", "worktree", "add", "-q", "-b", "side", linked, first)
		expectDisabled(t, cache, linked, "block-sudo")
		testkit.WriteFiles(t, linked, disabling("block-push-main"))
		testkit.Commit(t, linked)
		expectDisabled(t, cache, linked, "block-push-main")
		if branch := Branch(t.Context(), linked); branch != "side" {
			t.Errorf("the linked work tree is on %q", branch)
		}

		testkit.Run(t, dir, "git", "checkout", "-q", "--detach", first)
		expectDisabled(t, cache, filepath.Join(dir, "not", "there"), "block-sudo")
	}
}

func TestCacheOnDisk(t *testing.T) {
	where := hooktest.User(t)
	dir := hooktest.Repository(t, where, disabling("block-sudo"))
	cache := &Cache{Dir: where.Cache}
	testkit.WriteFiles(t, where.Cache, map[string]string{filepath.Base(cache.file(dir)): "{damaged"})
	expectDisabled(t, cache, dir, "block-sudo")
	t.Setenv("PATH", "")
	expectDisabled(t, cache, dir, "block-sudo")
	if found := new(Cache).Find(t.Context(), dir); found.Broken == nil {
		t.Errorf("with neither git nor a cache, got %+v", found)
	}
}

func TestNestedProject(t *testing.T) {
	where := hooktest.User(t)
	files := disabling("block-sudo")
	files["api/"+policy.DefaultPath], files["api/"+finding.ProofsDir+"/a.yml"] = "hooks: {disable: [protect-gate]}", ""
	dir := hooktest.Repository(t, where, files)
	testkit.WriteFiles(t, filepath.Join(dir, "web"), disabling("block-push-main"))
	cache := &Cache{Dir: where.Cache}
	expectDisabled(t, cache, filepath.Join(dir, "api", "src"), "protect-gate")
	expectDisabled(t, cache, filepath.Join(dir, "web"), "block-sudo")
	if proofs := cache.Find(t.Context(), filepath.Join(dir, "api")).Proofs; !slices.Equal(proofs, []string{"a.yml"}) {
		t.Errorf("got the proofs %v", proofs)
	}
}

func TestPolicyWithoutContentIsBroken(t *testing.T) {
	dir := hooktest.Repository(t, hooktest.User(t), disabling("block-sudo"))
	blob := testkit.Run(t, dir, "git", "rev-parse", "HEAD:"+policy.DefaultPath)
	if err := os.Remove(filepath.Join(dir, ".git", "objects", blob[:2], blob[2:])); err != nil {
		t.Fatal(err)
	}
	if found := new(Cache).Find(t.Context(), dir); found.Broken == nil {
		t.Errorf("got %+v", found)
	}
}
