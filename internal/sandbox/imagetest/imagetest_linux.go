// Package imagetest builds container images from this host's own files, for tests that may pull nothing.
package imagetest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"proofgate/internal/sandbox/filetree"
	"proofgate/internal/testkit"
)

// Contents is what an image holds, with the libraries that it needs.
type Contents struct {
	Name string
	// Path goes first in the image's PATH.
	Path string
	// Programs are looked for in /usr/bin. Trees are patterns of further files and directories.
	Programs, Trees []string
}

// Python is a shell, its usual programs and Python.
func Python() Contents {
	return Contents{
		Name: "localhost/proofgate-test-python", Path: "/image/bin",
		Programs: strings.Fields(`sh python3 cat chmod cut dd dirname echo env find grep head id ln ls mkdir mkfifo mv printf rm sed seq setsid
			sleep sort stat tail tee touch tr true truncate wc xargs yes`),
		Trees: []string{"/usr/lib/python3.*/*.py", "/usr/lib/python3.*/lib-dynload/*.so", "/usr/lib/python3.*/[_a-bd-km-su-z]*", "/usr/lib/python3.*/co[ln][lc]*",
			"/usr/lib/python3.*/ctypes", "/usr/lib/python3.*/logging", "/usr/lib/*/libgcc_s.so.1"},
	}
}

// Toolchains adds Node, git and a C compiler with its sanitizers.
func Toolchains() Contents {
	c := Python()
	c.Name = "localhost/proofgate-test-toolchains"
	c.Programs = append(c.Programs, "node", "git", "cc", "as", "ld")
	c.Trees = append(c.Trees, "/usr/include/*.h", "/usr/include/*-linux-gnu", "/usr/include/linux", "/usr/include/asm-generic", "/usr/share/nodejs/cjs-module-lexer",
		"/usr/share/nodejs/undici", "/usr/share/nodejs/acorn*", "/usr/lib*/gcc/*/*/cc1", "/usr/lib*/gcc/*/*/collect2", "/usr/lib*/gcc/*/*/*.so", "/usr/lib/gcc/*/*/*.o",
		"/usr/lib/gcc/*/*/include", "/usr/lib/gcc/*/*/libgcc*.a", "/usr/lib/gcc/*/*/*.spec", "/usr/lib*/gcc/*/*/lto-wrapper",
		"/usr/lib/*/*crt?.o", "/usr/lib/*/libc.so", "/usr/lib/*/libc_nonshared.a", "/usr/lib/*/libpthread.a")
	return c
}

// storeVariable passes the store on to a test's own children.
const storeVariable = "PROOFGATE_TEST_IMAGES"

// UseOwnStore points Podman, in this process and its children, at an empty store. It is for TestMain.
func UseOwnStore() (remove func()) {
	dir, err := os.MkdirTemp("", "images")
	if err != nil {
		panic(err)
	}
	settings := fmt.Sprintf("[storage]\ndriver = \"overlay\"\ngraphroot = %q\nrootless_storage_path = %[1]q\nrunroot = %q\n[storage.options.overlay]\nskip_mount_home = \"true\"\n",
		dir+"/store", dir+"/run")
	if err := os.WriteFile(dir+"/storage.conf", []byte(settings), 0o644); err != nil {
		panic(err)
	}
	os.Setenv(storeVariable, dir)
	os.Setenv("CONTAINERS_STORAGE_CONF", dir+"/storage.conf")
	if os.Geteuid() != 0 {
		os.Setenv("XDG_RUNTIME_DIR", dir)
	}
	return func() {
		if _, err := os.Stat(dir + "/store"); err == nil && os.Geteuid() != 0 {
			// The second stops the process that keeps a rootless Podman's namespace.
			_ = exec.Command("podman", "rmi", "--all", "--force").Run()
			_ = exec.Command("podman", "system", "migrate").Run()
		}
		_ = exec.Command("chmod", "-R", "u+rwX", dir).Run()
		os.RemoveAll(dir)
	}
}

// HasSubordinateIDs says that Podman can give this user's containers a second user.
func HasSubordinateIDs() bool {
	ranges, _ := os.ReadFile("/etc/subuid")
	has := func(name string) bool { return strings.Contains("\n"+string(ranges), "\n"+name+":") }
	me, err := user.Current()
	return os.Geteuid() == 0 || err == nil && (has(me.Username) || has(me.Uid))
}

var imports sync.Map

// Import makes the image, once, in the store of UseOwnStore, and returns its name.
func Import(t testing.TB, c Contents) string {
	t.Helper()
	testkit.Need(t, "podman", "tar", "ldd")
	for _, program := range c.Programs {
		testkit.Need(t, "/usr/bin/"+program)
	}
	once, _ := imports.LoadOrStore(c.Name, sync.OnceValue(c.load))
	if err := once.(func() error)(); err != nil {
		t.Fatal(err)
	}
	return c.Name
}

func (c Contents) load() error {
	if os.Getenv(storeVariable) == "" {
		return errors.New("TestMain must call imagetest.UseOwnStore")
	}
	if exec.Command("podman", "image", "exists", c.Name).Run() == nil {
		return nil
	}
	load := exec.Command("sh", "-c", `tar -cf - --owner=0 --group=0 --no-recursion /tmp --recursion --files-from=- | podman import --quiet --change "ENV PATH=$1:/usr/bin" - "$0"`, c.Name, c.Path)
	load.Stdin = strings.NewReader(strings.Join(c.files(), "\n"))
	load.Env = append(os.Environ(), "TMPDIR="+os.Getenv(storeVariable))
	if output, err := load.CombinedOutput(); err != nil {
		return fmt.Errorf("importing %s: %w\n%s", c.Name, err, output)
	}
	return nil
}

// files lists real paths, and the links that lead to them.
func (c Contents) files() (files []string) {
	wanted := []string{"/bin/sh"}
	for _, program := range c.Programs {
		wanted = append(wanted, "/usr/bin/"+program)
	}
	for _, pattern := range c.Trees {
		matches, _ := filepath.Glob(pattern)
		wanted = append(wanted, matches...)
	}
	binaries := slices.DeleteFunc(slices.Clone(wanted), func(name string) bool { return !slices.Contains([]string{"", ".so"}, filepath.Ext(name)) })
	// It fails for those that are no programs, and lists the others' libraries all the same.
	listing, _ := exec.Command("ldd", binaries...).Output()
	for _, match := range regexp.MustCompile(`(/\S+) \(0x`).FindAllSubmatch(listing, -1) {
		wanted = append(wanted, string(match[1]))
	}
	for _, name := range wanted {
		if route := filetree.Trace(name); route.Exists {
			files = append(files, route.End)
			for _, link := range route.Links {
				files = append(files, link.Path)
			}
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}
