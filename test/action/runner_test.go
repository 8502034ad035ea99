//go:build linux

package action_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"gopkg.in/yaml.v3"

	"proofgate/internal/testkit"
)

const (
	runnerID = 65534
	// newestGo is the newest patch that the stand-in's module proxy lists.
	newestGo = "1.26.999"
	// outerUser is set in the test's second run, to the user of its first.
	outerUser = "PROOFGATE_TEST_OUTER_USER"
)

// inOwnMachine runs the test again with a network and mounts of its own, and reports whether this is that run.
// Act opens a socket towards a public address when it starts.
func inOwnMachine(t *testing.T) bool {
	if os.Getenv(outerUser) != "" {
		testkit.Run(t, "", "ip", "link", "set", "lo", "up")
		return true
	}
	t.Parallel()
	testkit.Need(t, "act", "unshare", "go1.24", "go1.20", "curl", "jq", "unzip", "python3", "npm")
	if _, err := os.Stat(filepath.Join(testkit.ProjectRoot(), "vendor")); err == nil {
		testkit.Skip(t, "the runner's builds need the module cache, and this copy is vendored")
	}
	// The runner's builds find their packages in this cache.
	testkit.Run(t, testkit.ProjectRoot(), "env", "CGO_ENABLED=0", "go", "build", "-trimpath", "./internal/cli")
	flags := "-rnm"
	if os.Geteuid() == 0 {
		flags = "-nm"
	}
	command := exec.Command("unshare", flags, os.Args[0], "-test.v", "-test.run", "^"+t.Name()+"$")
	command.Env = append(os.Environ(), fmt.Sprint(outerUser, "=", os.Geteuid()), "PATH="+os.Getenv("PATH")+":/usr/sbin:/sbin")
	if output, err := command.CombinedOutput(); err != nil || !strings.Contains(string(output), "--- PASS: "+t.Name()) {
		t.Fatalf("%v\n%s", err, output)
	}
	return false
}

// runner stands in for a hosted runner, with act as its engine. Its user is not root, cannot write
// a cgroup and has no credentials. Go 1.24 is on its PATH, and only GitHub's stand-in is on its network.
type runner struct {
	*world
	dir   string
	image env
	runID int
}

func newRunner(w *world) *runner {
	dir, err := os.MkdirTemp("", "proofgate-runner-")
	must(w, err)
	w.Cleanup(func() { must(w, syscall.Unmount(dir, syscall.MNT_DETACH), os.Remove(dir)) })
	for _, point := range []string{dir, "/run", "/sys/fs/cgroup"} {
		must(w, syscall.Mount("tmpfs", point, "tmpfs", 0, "mode=755"))
	}
	must(w, syscall.Mount("", "/sys/fs/cgroup", "", syscall.MS_REMOUNT|syscall.MS_RDONLY, ""))
	r := &runner{world: w, dir: dir}
	path := r.path("bin") + ":/usr/bin:/bin"
	r.image = env{
		"PATH": path, "HOME": r.open("home"), "ARTIFACTS": r.open("artifacts"), "RUNNER_ENVIRONMENT": "github-hosted",
		"GOPROXY": "file://" + r.path("proxy"), "GOSUMDB": "off", "GOMODCACHE": r.path("modules"),
		"ACT_DISABLE_VERSION_CHECK": "1",
	}
	r.open("bin")
	for name, program := range map[string]string{"go": "go1.24", "act": "act", "node": "node", "npm": "npm"} {
		must(w, os.Symlink(realProgram(w.T, program), r.path("bin", name)))
	}
	must(w, os.Symlink("/bin/false", r.path("bin", "sudo")))
	r.serveNewestGo()
	r.copyAction()
	return r
}

func realProgram(t *testing.T, name string) string {
	path, err := exec.LookPath(name)
	must(t, err)
	path, err = filepath.EvalSymlinks(path)
	must(t, err)
	return path
}

func (r *runner) path(names ...string) string { return filepath.Join(r.dir, filepath.Join(names...)) }

// open makes a directory that the runner's user may write.
func (r *runner) open(names ...string) string {
	dir := r.path(names...)
	must(r, os.MkdirAll(dir, 0o777), os.Chmod(dir, 0o777))
	return dir
}

// serveNewestGo publishes the tests' own Go as a release. It reads their build cache, which saves each build
// two minutes; the download, the modules, the link and the cleaning up are real.
func (r *runner) serveNewestGo() {
	settings := strings.Split(testkit.Run(r, "", "go", "env", "GOROOT", "GOMODCACHE", "GOCACHE"), "\n")
	must(r, syscall.Mount(settings[0], r.open("goroot"), "", syscall.MS_BIND, ""))
	must(r, syscall.Mount(settings[1]+"/cache/download", r.open("modules", "cache", "download"), "", syscall.MS_BIND, ""))
	for i := range 256 {
		r.open("written", fmt.Sprintf("%02x", i))
	}
	layers := fmt.Sprintf("lowerdir=%s,upperdir=%s,workdir=%s", settings[2], r.open("written"), r.open("work"))
	must(r, syscall.Mount("overlay", r.open("warm"), "overlay", 0, layers))

	version := "v0.0.1-go" + newestGo + ".linux-" + runtime.GOARCH
	module := "golang.org/toolchain@" + version
	testkit.WriteFiles(r, r.path("proxy", "golang.org", "toolchain", "@v"), files{
		"list": version + "\n", version + ".info": toJSON(object{"Version": version}), version + ".mod": "module golang.org/toolchain\n",
		version + ".zip": zipOf(r.T, files{module + "/bin/go": r.warmGo(newestGo), module + "/pkg/tool/none": ""}),
	})
}

func (r *runner) warmGo(version string) string {
	return fmt.Sprintf("#!/bin/sh\n[ $1 != version ] || exec echo go version go%s\n[ $1 != build ] || echo Go %[1]s builds\n"+
		"GOCACHE=%s exec %s \"$@\"\n", version, r.path("warm"), r.path("goroot", "bin", "go"))
}

func zipOf(t *testing.T, contents files) string {
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	for name, content := range contents {
		file, err := writer.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store})
		must(t, err)
		_, err = file.Write([]byte(content))
		must(t, err)
	}
	must(t, writer.Close())
	return archive.String()
}

// copyAction leaves out what no build reads, since act copies the Action for each job.
func (r *runner) copyAction() {
	root, source := testkit.ProjectRoot(), files{}
	for _, top := range []string{"action.yml", "action", "cmd", "internal", "go.mod", "go.sum"} {
		must(r, fs.WalkDir(os.DirFS(root), top, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Name() == "testdata" {
				return fs.SkipDir
			}
			if err == nil && !entry.IsDir() && !strings.HasSuffix(name, "_test.go") {
				source[name] = read(r.T, filepath.Join(root, name))
			}
			return err
		}))
	}
	testkit.WriteFiles(r, r.path("proofgate"), source)
	must(r, os.CopyFS(r.path("actions"), os.DirFS("testdata/actions")))
}

// asUser runs a program as the runner's user.
func (r *runner) asUser(t *testing.T, variables env, wantExit int, argv ...string) string {
	t.Helper()
	all := maps.Clone(r.image)
	maps.Copy(all, variables)
	command := exec.Command(argv[0], argv[1:]...)
	command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: runnerID, Gid: runnerID}}
	if os.Getenv(outerUser) != "0" {
		// This process is root in name only, and the one user that it can become is itself.
		same := []syscall.SysProcIDMap{{ContainerID: runnerID, HostID: 0, Size: 1}}
		command.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUSER, UidMappings: same, GidMappings: same}
	}
	return finish(t, command, r.open("empty"), all, wantExit)
}

// run runs a whole workflow for the world's event, with a token that has only the workflow's permissions.
func (r *runner) run(t *testing.T, wantExit int, workflow string) string {
	t.Helper()
	var declared struct{ Permissions env }
	must(t, yaml.Unmarshal([]byte(workflow), &declared))
	r.api.permissions = declared.Permissions
	r.runID++
	testkit.WriteFiles(t, r.dir, files{"event.json": toJSON(r.event), "workflow.yml": workflow})
	argv := []string{
		r.path("bin", "act"), r.env["GITHUB_EVENT_NAME"], "-e", r.path("event.json"), "-W", r.path("workflow.yml"),
		"-P", "ubuntu-latest=-self-hosted", "-P", "ubuntu-24.04=-self-hosted", "--container-daemon-socket", "-",
		"--action-offline-mode", "--no-cache-server", "--no-skip-checkout", "-s", "GITHUB_TOKEN=" + token,
		"--env", "SHA_REF=" + r.env["GITHUB_SHA"], "--env", fmt.Sprint("GITHUB_RUN_ID=", r.runID),
	}
	for _, name := range []string{"GITHUB_API_URL", "GITHUB_SERVER_URL", "GITHUB_REPOSITORY", "GITHUB_REF"} {
		argv = append(argv, "--env", name+"="+r.env[name])
	}
	for action, dir := range map[string]string{
		"OWNER/proofgate@main": "proofgate", "actions/checkout@v6": "actions/checkout",
		"actions/upload-artifact@v7": "actions/upload-artifact", "actions/download-artifact@v8": "actions/download-artifact",
		"actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a": "actions/upload-artifact",
		"actions/setup-python@v6": "actions/setup", "actions/setup-node@v6": "actions/setup",
	} {
		argv = append(argv, "--local-repository", action+"="+r.path(dir))
	}
	log := r.asUser(t, nil, wantExit, argv...)
	r.api.mu.Lock() // The stand-in's last request is over.
	defer r.api.mu.Unlock()
	builds, _ := filepath.Glob(r.path("artifacts", fmt.Sprint(r.runID), "*", "proofgate"))
	for _, build := range builds {
		branch := strings.TrimPrefix(r.env["GITHUB_REF"], "refs/heads/")
		r.api.keep(filepath.Base(filepath.Dir(build)), r.env["GITHUB_EVENT_NAME"], branch, repositoryID, zipOf(t, files{"proofgate": read(t, build)}))
	}
	return log
}
