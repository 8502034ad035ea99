//go:build slow

package action_test

import (
	"debug/elf"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"proofgate/internal/testkit"
)

func TestReleaseArchiveInstallsAndRunsTheExample(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "curl", "python3")
	dist := t.TempDir()
	server := httptest.NewServer(http.FileServer(http.Dir(dist)))
	defer server.Close()
	pins := testkit.Run(t, dist, "sh", "-c", `"$0" v1.2.3 . "$1" 2>/dev/null`, filepath.Join(testkit.ProjectRoot(), "action", "release.sh"), server.URL)
	testkit.Run(t, dist, "sha256sum", "--check", "SHA256SUMS")
	for arch, machine := range map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64} {
		dir := t.TempDir()
		testkit.Run(t, dir, "tar", "-xzf", filepath.Join(dist, "proofgate_1.2.3_linux_"+arch+".tar.gz"))
		file, err := elf.Open(filepath.Join(dir, "proofgate"))
		if err != nil {
			t.Fatal(err)
		}
		equal(t, file.Machine, machine, file.Section(".interp") == nil, true, file.Close(), nil)
	}

	_, binary := runScript(t, pinned(t, pins+"\n"), "install.sh", nil, 0)
	example := t.TempDir()
	if err := os.CopyFS(example, os.DirFS(filepath.Join(testkit.ProjectRoot(), "examples", "helpdesk"))); err != nil {
		t.Fatal(err)
	}
	has(t, testkit.Run(t, example, binary, "--version"), "1.2.3")
	has(t, execute(t, example, env{"PATH": os.Getenv("PATH")}, 1, binary, "run", "--findings", "bandit.sarif", "--search"), "1 verified")
}

func TestOldGoDownloadsTheNewestAndBuilds(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "go1.20")
	testkit.Binary(t) // The module cache now has what a build needs.
	home := t.TempDir()
	log, binary := runScript(t, testkit.ProjectRoot(), "install.sh", env{
		"HOME": home, "GOMODCACHE": testkit.Run(t, "", "go", "env", "GOMODCACHE"), "GOPROXY": testkit.Run(t, "", "go", "env", "GOPROXY"),
		"PATH": programs(t, files{"go": `exec go1.20 "$@"`}), "RUNNER_TOOL_CACHE": home,
		"GOOS": "windows", "GOFLAGS": "-mod=vendor", "GOWORK": filepath.Join(home, "go.work"),
	}, 0)
	lacks(t, log, "::warning")
	has(t, testkit.Run(t, "", binary, "--version"), "proofgate")
	equal(t, testkit.Run(t, home, "ls", "-A"), "")
}

func TestUnansweredWriteIsNotRepeated(t *testing.T) {
	withClaims(t, &fault{request: "PATCH check-runs", times: 1, status: -1, applied: true}).requireEverythingOnce()
}

func TestOutageEndsAndKeepsTheVerdict(t *testing.T) {
	w := withClaims(t, &fault{times: -1, status: 500})
	has(t, w.action(0).log, "The check run was not posted", "The comment was not posted", "The SARIF upload failed")
	equal(t, len(w.api.requests), 15)
}
