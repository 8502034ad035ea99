package action_test

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"proofgate/internal/testkit"
)

// runScript runs one of the Action's scripts as a step, and returns its log and its output "binary".
func runScript(t *testing.T, root, name string, variables env, wantExit int) (log, binary string) {
	t.Helper()
	temp := t.TempDir()
	testkit.WriteFiles(t, temp, files{"output": ""})
	all := env{"PATH": os.Getenv("PATH"), "HOME": temp, "RUNNER_TEMP": temp, "GITHUB_OUTPUT": temp + "/output"}
	maps.Copy(all, variables)
	log = execute(t, temp, all, wantExit, "bash", filepath.Join(root, "action", name))
	return log, readOutputs(t, temp+"/output")["binary"]
}

// programs writes shell scripts, and returns a PATH that finds them first.
func programs(t *testing.T, scripts files) string {
	dir := t.TempDir()
	for name, script := range scripts {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script+"\n"), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	return dir + ":" + os.Getenv("PATH")
}

// pinned is a copy of the Action, without its source, that has these lines in release.sha256.
func pinned(t *testing.T, pins string) string {
	root, all := t.TempDir(), actionFiles(t, ".")
	all["action/release.sha256"] += pins
	testkit.WriteFiles(t, root, all)
	return root
}

func TestInstallRunsNoReleaseButThePinnedOne(t *testing.T) {
	testkit.Need(t, "curl")
	dist, name := t.TempDir(), "proofgate_1.0.0_linux_"+runtime.GOARCH+".tar.gz"
	testkit.WriteFiles(t, dist, files{"proofgate": "released"})
	testkit.Run(t, dist, "tar", "-czf", name, "proofgate")
	server := httptest.NewServer(http.FileServer(http.Dir(dist)))
	defer server.Close()
	pin := func(content, path string) string {
		return pinned(t, fmt.Sprintf("%x  %s/%s\n", sha256.Sum256([]byte(content)), server.URL, path))
	}
	noBuild := env{"PATH": programs(t, files{"go": "exit 1"})}

	_, binary := runScript(t, pin(read(t, filepath.Join(dist, name)), name), "install.sh", noBuild, 0)
	equal(t, read(t, binary), "released")
	log, binary := runScript(t, pin("another", name), "install.sh", noBuild, 2)
	has(t, log, "does not match")
	equal(t, binary, "")
	log, _ = runScript(t, pin("", "gone/"+name), "install.sh", noBuild, 2)
	has(t, log, "could not be downloaded", "could not be built")
	log, _ = runScript(t, pin("", name), "install.sh", env{"INPUT_BINARY": "missing"}, 2)
	has(t, log, "names no executable file")
}

func TestPrivateCopyDownloadsItsRelease(t *testing.T) {
	testkit.Need(t, "curl", "jq")
	dist, name := t.TempDir(), "proofgate_1.0.0_linux_"+runtime.GOARCH+".tar.gz"
	testkit.WriteFiles(t, dist, files{"proofgate": "released"})
	testkit.Run(t, dist, "tar", "-czf", name, "proofgate")
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		equal(t, r.Header.Get("Authorization"), "")
		http.ServeFile(w, r, filepath.Join(dist, name))
	}))
	defer storage.Close()
	github := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.Header.Get("Authorization") + " " + r.URL.Path {
		case "Bearer reader /repos/acme/tool/releases/tags/v1":
			reply(w, http.StatusOK, object{"assets": []object{{"id": 1, "name": "SHA256SUMS"}, {"id": 2, "name": name}}})
		case "Bearer reader /repos/acme/tool/releases/assets/2":
			equal(t, r.Header.Get("Accept"), "application/octet-stream")
			http.Redirect(w, r, storage.URL, http.StatusFound)
		default:
			http.NotFound(w, r)
		}
	}))
	defer github.Close()
	sum := sha256.Sum256([]byte(read(t, filepath.Join(dist, name))))
	root := pinned(t, fmt.Sprintf("%x  %s/acme/tool/releases/download/v1/%s\n", sum, github.URL, name))
	job := env{"GITHUB_SERVER_URL": github.URL, "GITHUB_API_URL": github.URL, "INPUT_TOKEN": token}
	log, _ := runScript(t, root, "install.sh", job, 2)
	has(t, log, "release-token")
	for _, input := range []string{"INPUT_RELEASE_TOKEN", "INPUT_TOKEN"} {
		job["INPUT_RELEASE_TOKEN"], job[input] = "", "reader"
		_, binary := runScript(t, root, "install.sh", job, 0)
		equal(t, read(t, binary), "released")
	}
}

func TestAppArmorProfile(t *testing.T) {
	for name, c := range map[string]struct {
		runner, input, restricted, doctor, sudo string
		loads                                   bool
	}{
		"hosted":             {"github-hosted", "", "1", "false", "false", true},
		"self-hosted":        {"self-hosted", "auto", "1", "false", "false", false},
		"unknown runner":     {"", "", "1", "false", "false", false},
		"self-hosted, asked": {"self-hosted", "true", "1", "false", "true", true},
		"hosted, forbidden":  {"github-hosted", "false", "1", "false", "true", false},
		"not restricted":     {"github-hosted", "", "0", "false", "true", false},
		"already working":    {"github-hosted", "", "1", "true", "true", false},
	} {
		t.Run(name, func(t *testing.T) {
			path := programs(t, files{"sysctl": "echo " + c.restricted, "proofgate": c.doctor, "sudo": `echo "sudo $*"; cat; ` + c.sudo})
			log, binary := runScript(t, testkit.ProjectRoot(), "apparmor.sh", env{
				"PATH": path, "PROOFGATE_BINARY": filepath.SplitList(path)[0] + "/proofgate", "RUNNER_ENVIRONMENT": c.runner, "INPUT_APPARMOR": c.input,
			}, 0)
			switch {
			case !c.loads:
				equal(t, log, "", binary, "")
			case c.sudo == "false":
				has(t, log, "sudo -n install", "::warning")
				equal(t, binary, "")
			default:
				has(t, binary, "/usr/lib/proofgate/")
				has(t, log, "-o root -g root", "apparmor_parser --replace", " "+binary+" flags=(unconfined) {\n  userns,\n}")
			}
		})
	}
}
