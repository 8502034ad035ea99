package sandbox

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"proofgate/internal/sandbox/agent"
	"proofgate/internal/sandbox/cgroup"
	"proofgate/internal/sandbox/imagetest"
	"proofgate/internal/sandbox/mountinfo"
	"proofgate/internal/testkit"
)

// variant is a backend in one of the forms that hosts give it.
type variant struct {
	name string
	open func(t testing.TB, tempDir string) (Backend, error)
}

// variants is what a TestBackend... test runs against.
func variants(test string) []variant {
	all := []variant{
		{Namespaces, func(_ testing.TB, tempDir string) (Backend, error) {
			return openNamespaces(context.Background(), DefaultOptions(), tempDir)
		}},
		{"namespaces-without-cgroups-or-overlays", func(_ testing.TB, tempDir string) (Backend, error) {
			none := func([]mountinfo.Mount) cgroup.Parents { return cgroup.Parents{} }
			backend, err := newNamespaces(context.Background(), DefaultOptions(), tempDir, none)
			if err == nil {
				backend.(*namespaces).copying = true
			}
			return backend, err
		}},
		{Landlock, func(_ testing.TB, tempDir string) (Backend, error) {
			return openLandlock(context.Background(), DefaultOptions(), tempDir)
		}},
		{"landlock-abi-2", func(_ testing.TB, tempDir string) (Backend, error) {
			return newLandlock(context.Background(), DefaultOptions(), tempDir, min(2, agent.LandlockABI()))
		}},
	}
	// For a user without subordinate ids, TestContainerImages expects the remedy instead.
	if runsInContainers(test) && imagetest.HasSubordinateIDs() {
		all = append(all, variant{Container, openTestContainer})
	}
	return all
}

// patience bounds what should take a moment, on a machine that may be very busy.
const patience = time.Minute

const sleeperVariable = "PROOFGATE_TEST_SLEEPER"

func TestMain(m *testing.M) {
	if name := os.Getenv(victimVariable); name != "" {
		runVictim(name)
	}
	if os.Getenv(sleeperVariable) != "" {
		time.Sleep(patience)
		return
	}
	defer imagetest.UseOwnStore()()
	m.Run()
}

// TestAsAnUnprivilegedUser repeats the backends' tests under another uid. Without root, they already ran so.
func TestAsAnUnprivilegedUser(t *testing.T) {
	if os.Geteuid() != 0 {
		return
	}
	t.Parallel()
	const uid = 54321
	dir, err := os.MkdirTemp("", "proofgate-unprivileged-")
	must(t, err)
	t.Cleanup(func() { must(t, removeTree(dir)) })
	testkit.Run(t, dir, "install", "/proc/"+strconv.Itoa(os.Getpid())+"/exe", "test")
	must(t, os.Chown(dir, uid, uid))
	// Rootless Podman needs the user to have a name and subordinate ids, which only this mount namespace shows.
	testkit.Need(t, "mount", "setpriv")
	testkit.WriteFiles(t, dir, map[string]string{"passwd": "root:x:0:0::/root:/bin/sh\ntester:x:54321:54321::" + dir + ":/bin/sh\n", "ids": "tester:3000000:65536\n"})
	command := exec.Command("sh", "-ec", `mount --bind passwd /etc/passwd; mount --bind ids /etc/subuid; mount --bind ids /etc/subgid; mount --make-rshared /
		exec setpriv --reuid=54321 --regid=54321 --clear-groups ./test -test.run="$0"`, "^Test(Backend|Container)")
	command.Dir, command.Env = dir, append(os.Environ(), "TMPDIR="+dir, "HOME="+dir)
	command.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain until %s", what)
		}
	}
}

// rig is one test's backend.
type rig struct {
	*testing.T
	backend Backend
	variant variant
	tempDir string
}

func eachBackend(t *testing.T, test func(r rig)) {
	t.Parallel()
	for _, v := range variants(t.Name()) {
		t.Run(v.name, func(t *testing.T) {
			t.Parallel()
			test(newRig(t, v, t.TempDir()))
		})
	}
}

func newRig(t *testing.T, v variant, tempDir string) rig {
	backend, err := v.open(t, tempDir)
	must(t, err)
	t.Cleanup(func() { must(t, backend.Close()) })
	return rig{T: t, backend: backend, variant: v, tempDir: tempDir}
}

func (r rig) sub(name string, test func(r rig)) {
	r.Run(name, func(t *testing.T) {
		r.T = t
		test(r)
	})
}

// need skips unless the programs are among the system's, which every box sees.
func (r rig) need(programs ...string) {
	for _, program := range programs {
		if systemProgram(program) == "" {
			testkit.Skip(r, program+" is not in "+systemPath)
		}
	}
}

func systemProgram(name string) string {
	for _, dir := range filepath.SplitList(systemPath) {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path
		}
	}
	return ""
}

func (r rig) dir(files map[string]string) string {
	dir := r.TempDir()
	testkit.WriteFiles(r, dir, files)
	return dir
}

func checkout(dir string, above ...*Layer) *Tree {
	return &Tree{Path: dir, Layers: append([]*Layer{{Dir: dir}}, above...)}
}

func (r rig) open(spec Spec) Box {
	r.Helper()
	box, err := r.backend.Open(r.Context(), spec)
	must(r, err)
	r.Cleanup(func() { must(r, box.Close()) })
	return box
}

// transcript collects output that a test reads while it is still being written.
type transcript struct {
	mutex sync.Mutex
	text  bytes.Buffer
}

func (s *transcript) Write(data []byte) (int, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.text.Write(data)
}

func (s *transcript) String() string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return strings.TrimSpace(s.text.String())
}

func sh(script string, arguments ...string) []string {
	return slices.Concat([]string{"sh", "-c", script, "sh"}, arguments)
}

func python(script string, arguments ...string) []string {
	return slices.Concat([]string{"python3", "-IS", "-c", "import os, sys, time\n" + script}, arguments)
}

func (r rig) start(box Box, argv []string) (Process, *transcript) {
	r.Helper()
	output := &transcript{}
	process, err := box.Start(r.Context(), Command{Argv: argv, Stdout: output, Stderr: output, Timeout: 2 * patience})
	must(r, err)
	return process, output
}

// startReady returns once the command has printed "ready".
func (r rig) startReady(box Box, argv []string) Process {
	r.Helper()
	process, output := r.start(box, argv)
	eventually(r, "the command is ready", func() bool { return output.String() != "" })
	if output.String() != "ready" {
		r.Fatalf("the command printed %q", output)
	}
	return process
}

func (r rig) wait(process Process) Exit {
	r.Helper()
	exit, err := process.Wait()
	must(r, err)
	return exit
}

func (r rig) run(box Box, argv []string) (Exit, string) {
	r.Helper()
	process, output := r.start(box, argv)
	return r.wait(process), output.String()
}

// expect runs a command that must succeed, within its caps, and print want.
func (r rig) expect(box Box, argv []string, want string) {
	r.Helper()
	if exit, output := r.run(box, argv); exit.Code != 0 || exit.Hit != "" || output != want {
		r.Errorf("%q\nended with %+v, and printed\n%s\nwant\n%s", argv, exit, output, want)
	}
}

// running reports whether a live process of the host has the marker in its arguments.
func running(marker string) bool {
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	return slices.ContainsFunc(files, func(file string) bool {
		arguments, _ := os.ReadFile(file)
		return bytes.Contains(arguments, []byte(marker))
	})
}

func isDir(name string) bool {
	info, err := os.Lstat(name)
	return err == nil && info.IsDir()
}
