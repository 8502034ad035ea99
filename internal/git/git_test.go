package git_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"proofgate/internal/git"
	"proofgate/internal/testkit"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func repository(t *testing.T, dir string) git.Location {
	testkit.Need(t, "git")
	must(t, os.MkdirAll(filepath.Join(dir, "bin"), 0o755))
	must(t, os.WriteFile(filepath.Join(dir, "bin", "git"), []byte("#!/bin/sh\necho decoy\n"), 0o755))
	testkit.Run(t, dir, "git", "init", "-q")
	at, _ := git.At(dir)
	return at
}

func TestGitNeverComesFromTheCodeUnderTest(t *testing.T) {
	outer, links, job := repository(t, t.TempDir()), t.TempDir(), repository(t, t.TempDir())
	nested, current := repository(t, filepath.Join(outer.Top, "nested")), repository(t, t.TempDir())
	must(t, os.Symlink(filepath.Join(nested.Top, "bin"), filepath.Join(links, "dir")))
	must(t, os.Symlink(filepath.Join(nested.Top, "bin", "git"), filepath.Join(links, "git")))
	t.Setenv("GITHUB_WORKSPACE", job.Top)
	t.Chdir(current.Top)
	path := os.Getenv("PATH")
	for name, entry := range map[string]string{
		"the checkout": nested.Top + "/bin", "the one around it": outer.Top + "/bin", "the job's": job.Top + "/bin",
		"the current one": current.Top + "/bin", "relative": "bin", "a linked directory": links + "/dir", "a link": links,
	} {
		t.Setenv("PATH", entry)
		if _, err := nested.Open(); !errors.Is(err, git.ErrMissing) {
			t.Errorf("%s: got %v", name, err)
		}
		t.Setenv("PATH", entry+":"+path)
		runner, err := nested.Open()
		must(t, err)
		if said, _ := runner.Run(t.Context(), "version"); !strings.HasPrefix(said, "git version") {
			t.Errorf("%s: ran %q", name, said)
		}
	}
}

func TestGitFindsNoHelperInTheCheckout(t *testing.T) {
	at := repository(t, t.TempDir())
	must(t, os.Rename(filepath.Join(at.Top, "bin", "git"), filepath.Join(at.Top, "bin", "git-helper")))
	t.Setenv("PATH", at.Top+"/bin:"+os.Getenv("PATH"))
	runner, err := at.Open()
	must(t, err)
	if said, err := runner.Online().Run(t.Context(), "helper"); err == nil {
		t.Errorf("ran the checkout's helper: %q", said)
	}
}

func TestOnlyOnlineReachesARemote(t *testing.T) {
	origin := repository(t, t.TempDir())
	runner, err := repository(t, t.TempDir()).Open()
	must(t, err)
	if _, err := runner.Run(t.Context(), "ls-remote", "file://"+origin.Top); err == nil {
		t.Error("an offline runner reached the remote")
	}
	_, err = runner.Online().Run(t.Context(), "ls-remote", "file://"+origin.Top)
	must(t, err)
}
