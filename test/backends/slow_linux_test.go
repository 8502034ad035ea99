//go:build slow

package backends_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"proofgate/internal/sandbox/imagetest"
	"proofgate/internal/testkit"
)

// runCases runs those of test/cases that match, but for those in skip.
func runCases(t *testing.T, match, skip string, env ...string) {
	command := exec.Command("go", "test", "-count=1", "-timeout=60m", "-v", "-run=TestCases/"+match, "-skip=TestCases/"+skip, "./test/cases")
	command.Dir, command.Env = testkit.ProjectRoot(), append(append(os.Environ(), "PROOFGATE_TEST_BINARY="+testkit.Binary(t)), env...)
	if output, err := command.CombinedOutput(); err != nil || !strings.Contains(string(output), "--- PASS: TestCases/") {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestCasesOnLandlock(t *testing.T) {
	runCases(t, "core", "./(callback|editable)", "PROOFGATE_BACKEND=landlock")
}

func TestCasesInContainers(t *testing.T) {
	if image, usable := inContainers(t, repository(t, "", injection), imagetest.Toolchains()); usable {
		// A container starts slowly, so this leaves out what only the policy decides, and most cases with variants.
		const skipped = "./(waive|scan-|forced-|same-id|report-only|low-severity|critical-demoted|suppressed|link-lost|ignored-|replay-off|landlock-)"
		runCases(t, "core", skipped, "PROOFGATE_BACKEND=container", image)
		runCases(t, "languages/^service(-client-snoops)?$", "none", "PROOFGATE_BACKEND=container", image)
	}
}

func TestABinaryBuiltWithCgoRunsInContainers(t *testing.T) {
	dir, binary := repository(t, "backend: container", injection), filepath.Join(t.TempDir(), "proofgate")
	if image, usable := inContainers(t, dir, imagetest.Python()); usable {
		testkit.Run(t, testkit.ProjectRoot(), "env", "CGO_ENABLED=1", "go", "build", "-o", binary, "./cmd/proofgate")
		command := gate(t, dir, image)
		command.Path = binary
		expect(t, command, 1, "exploit-confirmed")
	}
}

func TestDockerfile(t *testing.T) {
	dir, context := repository(t, "", injection), t.TempDir()
	if _, usable := inContainers(t, dir, imagetest.Toolchains()); !usable {
		return
	}
	goroot := testkit.Run(t, testkit.ProjectRoot(), "go", "env", "GOROOT")
	compiler := imagetest.Import(t, imagetest.Contents{
		Name: "localhost/proofgate-test-go", Programs: []string{"sh"}, Path: goroot + "/bin",
		Trees: []string{goroot + "/bin", goroot + "/pkg", goroot + "/src", goroot + "/lib", goroot + "/go.env", goroot + "/VERSION"},
	})
	// The build has no network, so the modules come along.
	testkit.Run(t, testkit.ProjectRoot(), "cp", "-r", "Dockerfile", ".dockerignore", "go.mod", "go.sum", "cmd", "internal", context)
	testkit.Run(t, testkit.ProjectRoot(), "go", "mod", "vendor", "-o", context+"/vendor")
	podman := func(verb string, arguments ...string) *exec.Cmd {
		command := exec.Command("podman", append([]string{"--runtime=runc", verb, "--network=none", "--ulimit=nofile=4096:4096", "--ulimit=nproc=8192:8192"}, arguments...)...)
		command.Dir = dir
		return command
	}
	const image = "localhost/proofgate-test"
	expect(t, podman("build", "--pull-never", "--tag", image, "--build-arg", "GO_IMAGE="+compiler,
		"--build-arg", "BASE_IMAGE="+imagetest.Toolchains().Name, context), 0)
	testkit.Run(t, dir, "chmod", "-R", "a+rwX", ".")
	expect(t, podman("run", "--rm", image), 0, "uid 10001", "Proofs run in the landlock backend", "python      works", "javascript  works", "c           works")
	expect(t, podman("run", "--rm", "--volume", dir+":/work", image, "run"), 1, `"backend": "landlock"`, "exploit-confirmed")
	expect(t, podman("run", "--rm", "--user=0", "--volume", dir+":/work", image, "run", "--backend=landlock", "--out=/tmp/out"), 1, "VERIFIED")
	expect(t, podman("run", "--rm", "--security-opt=unmask=ALL", "--security-opt=seccomp=unconfined", "--volume", dir+":/work", image, "run"), 1, `"backend": "namespaces"`, "exploit-confirmed")
	expect(t, podman("run", "--rm", "--user=0", "--cap-drop=ALL", image), 2, "No proof can run", "run as another user")
}

func TestRootsPrivateFilesInUsrAreOutOfReach(t *testing.T) {
	if os.Geteuid() != 0 {
		return // Anyone else's workload has only their rights.
	}
	decoys, err := os.MkdirTemp("/usr/share", "proofgate-decoy-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(decoys) })
	testkit.Run(t, decoys, "sh", "-ec", `chmod 755 .; mkdir -m 700 keys; echo open >a; echo decoy >b; echo decoy >keys/c; chmod 640 b`)
	check := "import os; assert os.popen('cd " + decoys + "; cat a b keys/c').read().split() == ['open']; import sys, app"
	dir := repository(t, "", strings.Replace(injection, "import sys, app", check, 1))
	for _, backend := range []string{"namespaces", "landlock"} {
		expect(t, gate(t, dir, "PROOFGATE_BACKEND="+backend), 1, "exploit-confirmed")
	}
}
