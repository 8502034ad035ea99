package toolchain

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

func configureGo(a *assembly, found *installation) error {
	use := readGoUse(a.request)
	if slices.Contains(use.flags, "-race") {
		if err := a.useProgram("cc"); err != nil {
			return fmt.Errorf("the race detector needs cgo, and %w", err)
		}
		a.setenv("CGO_ENABLED=1")
	}
	// Debug tables are half of a link. Go's own stacks need none, but those of a sanitizer in C do.
	debugTables := "-compressdwarf=false"
	if use.direct && !strings.Contains(fmt.Sprint(a.request.Commands, a.request.Texts), "san") {
		debugTables = "-w"
	}
	a.setenv("GOTOOLCHAIN=local", "GOPROXY=off", "GOSUMDB=off", "GORACE=atexit_sleep_ms=0",
		"GOFLAGS=-buildvcs=false -vet=off -ldflags="+debugTables,
		// Telemetry has no switch in the environment. These keep it from writing counters and starting its uploader.
		"GO_TELEMETRY_CHILD=2", "TEST_TELEMETRY_DIR="+os.DevNull)
	// Races need more than one thread, and a thread for each of the host's cores would pass the process limit.
	a.sizeEnv(func(cpus, _ int) []string {
		return []string{fmt.Sprint("GOMAXPROCS=", max(2, min(cpus, runtime.NumCPU())))}
	})
	// The go command and the linker spend a tenth of a small build on collecting a few megabytes.
	a.BuildEnv = append(a.BuildEnv, "GOGC=400", fmt.Sprint("GOMEMLIMIT=", a.request.Limits.ForBuild().MemoryMB/4, "MiB"))
	a.ReadOnly = append(a.ReadOnly, "vendor")
	if found.prefix == "" {
		return nil
	}
	modules := a.goModuleCache()
	if err := a.pickGoVersion(found, modules); err != nil {
		return err
	}
	if modules != "" {
		a.Visible = append(a.Visible, modules)
		a.setenv("GOMODCACHE=" + modules)
	}
	if cache := a.finder.goCache.open(a.finder.searchFrom(a.request.Root)); cache != "" {
		a.Throwaway = append(a.Throwaway, cache)
		a.setenv("GOCACHE=" + cache)
	}
	return nil
}

// goModuleCache is where the user's go command keeps modules, or "" if it has none.
func (a *assembly) goModuleCache() string {
	config, _ := os.UserConfigDir()
	saved := readText(cmp.Or(os.Getenv("GOENV"), filepath.Join(config, "go", "env")))
	value := func(name string) string { return cmp.Or(os.Getenv(name), configValue(saved, name)) }
	gopath, _, _ := strings.Cut(cmp.Or(value("GOPATH"), filepath.Join(a.finder.home, "go")), ":")
	dir := cmp.Or(value("GOMODCACHE"), filepath.Join(gopath, "pkg", "mod"))
	if !filepath.IsAbs(dir) || !isDir(filepath.Join(dir, "cache")) {
		return ""
	}
	return filepath.Clean(dir)
}

// pickGoVersion switches to a toolchain that the go command has downloaded, if the module needs a newer one.
func (a *assembly) pickGoVersion(found *installation, modules string) error {
	manifest := string(a.request.Files["go.mod"])
	if root := a.request.Root; manifest == "" && root != "" {
		manifest = cmp.Or(readText(filepath.Join(root, "go.work")), readText(filepath.Join(root, "go.mod")))
	}
	line := setting(manifest, "go")
	installed := goVersion(found.prefix)
	if len(line) == 0 || installed == nil {
		return nil
	}
	needed := goRelease(line[0])
	if installed.atLeast(needed...) {
		return nil
	}
	if modules != "" {
		for _, root := range newestFirst(glob(modules, "golang.org/toolchain@*."+runtime.GOOS+"-"+runtime.GOARCH)) {
			if program := filepath.Join(root, "bin", "go"); goVersion(root).atLeast(needed...) && isExecutable(program) {
				*found = installation{program: program, prefix: root, whole: true, rank: -1}
				return nil
			}
		}
	}
	return fmt.Errorf("the module needs Go %s and %s is %s: install Go %[1]s or later, or run `go mod download` first", needed, found.program, installed)
}

func goVersion(goroot string) version {
	name, _, _ := strings.Cut(readText(filepath.Join(goroot, "VERSION")), "\n")
	return goRelease(name)
}

// goRelease reads "go1.24.2" and "1.25rc1", leaving out the candidate's number.
func goRelease(name string) version {
	name, _, _ = strings.Cut(name, "rc")
	return parseVersion(name)
}

func goDirs(search) []string {
	return []string{filepath.Join(os.Getenv("GOROOT"), "bin"), "/usr/local/go/bin"}
}
