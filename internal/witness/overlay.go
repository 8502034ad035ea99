package witness

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"go/version"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"proofgate/internal/finding"
	"proofgate/internal/sandbox"
)

const (
	goPackage = "proofgatewitness"
	// maxGoFiles of a module are looked through for sinks.
	maxGoFiles = 400
)

// GoOverlay gives the files and the environment with which `go build`, `go run` and `go test` add the witness
// to a Go program. tree is the workspace as the command will see it, with the reproducer's files. Beside those and
// the watch's Dir and Root, it depends only on what GoKey sums up.
// Both results are nil if no place is in Go. If a build fails with them, build without: the place is then not seen.
// A driver may import MODULE/proofgatewitness and call its Begin(label).
func GoOverlay(w Watch, tree fs.FS, env []string) (files []sandbox.File, addEnv []string) {
	overlay, _ := w.instrument(tree, w.goFiles(tree))
	return w.overlayFiles(overlay, env)
}

// GoKey is equal for the watches that one build can serve.
func GoKey(w Watch, tree fs.FS) string {
	places, calls := w.compiledIn()
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendln(nil, w.goFiles(tree), slices.Sorted(maps.Keys(places)), calls)))
}

// GoGroundwork is GoOverlay for the targets' modules without a reproducer, and the packages that it adds.
// Compiled into the shared cache, it leaves each build only the reproducer's own files and the link.
func GoGroundwork(w Watch, tree fs.FS, env []string) (files []sandbox.File, addEnv, packages []string) {
	around := w
	for _, target := range w.Targets {
		around.Places = append(around.Places, finding.Place{File: target})
	}
	overlay, packages := w.instrument(tree, around.goFiles(tree))
	files, addEnv = w.overlayFiles(overlay, env)
	return files, addEnv, packages
}

// instrument gives the files that change, with the witness's package in each of their modules.
func (w Watch) instrument(tree fs.FS, names []string) (overlay map[string]string, packages []string) {
	overlay = map[string]string{}
	places, calls := w.compiledIn()
	for _, name := range names {
		source := parseGo(tree, name)
		if source == nil {
			continue
		}
		source.own = slices.Contains(w.Own, name)
		if text := source.instrument(places, calls); text != "" {
			overlay[name] = text
		}
		if added := source.module.path + "/" + goPackage; !slices.Contains(packages, added) {
			packages = append(packages, added)
			maps.Copy(overlay, source.module.runtime(w.Root))
		}
	}
	return overlay, packages
}

func (w Watch) overlayFiles(overlay map[string]string, env []string) (files []sandbox.File, addEnv []string) {
	if len(overlay) == 0 {
		return nil, nil
	}
	replace := map[string]string{}
	for i, name := range slices.Sorted(maps.Keys(overlay)) {
		file := sandbox.File{Path: path.Join(w.home(), "go", fmt.Sprint(i, ".go")), Data: []byte(overlay[name]), Mode: 0o644}
		files, replace[w.absolute(name)] = append(files, file), file.Path
	}
	index, _ := json.Marshal(map[string]any{"Replace": replace}) // Strings always encode.
	list := sandbox.File{Path: path.Join(w.home(), "go", "overlay.json"), Data: index, Mode: 0o644}
	flag := "-overlay=" + list.Path
	if strings.Contains(flag, " ") {
		flag = "'" + flag + "'"
	}
	return append(files, list), []string{prepend(env, "GOFLAGS", flag, " ")}
}

// goFiles are the reproducer's files, those of the places' packages, and the rest of their modules.
func (w Watch) goFiles(tree fs.FS) (names []string) {
	var roots []string
	for _, place := range w.Places {
		if module, found := moduleOf(tree, place.File); found && languageOf(place.File) == "go" {
			names = append(append(names, place.File), goFiles(tree, path.Dir(place.File), false)...)
			vendored := strings.TrimPrefix(installedPackage(w.absolute(place.File), w.Root), w.Root+"/")
			roots = append(roots, module.dir, path.Clean(vendored))
		}
	}
	if len(names) == 0 {
		return nil
	}
	names = append(names, w.Own...)
	slices.Sort(roots)
	for _, root := range slices.Compact(roots) {
		if more := goFiles(tree, root, true); len(more) <= maxGoFiles || w.Explore {
			names = append(names, more...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// goFiles leaves out tests, and below dir, other modules and what the go command leaves out.
func goFiles(tree fs.FS, dir string, deep bool) (names []string) {
	entries, _ := fs.ReadDir(tree, dir)
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		switch {
		case len(names) > 10*maxGoFiles, strings.ContainsAny(entry.Name()[:1], "._"):
		case !entry.IsDir():
			if path.Ext(name) == ".go" && !strings.HasSuffix(name, "_test.go") {
				names = append(names, name)
			}
		case deep && !slices.Contains([]string{"vendor", "testdata", "node_modules"}, entry.Name()):
			if _, err := fs.Stat(tree, path.Join(name, "go.mod")); err != nil {
				names = append(names, goFiles(tree, name, true)...)
			}
		}
	}
	return names
}

type goModule struct {
	dir, path string
	// old says that its version of Go has no generics. A vendored package's own version is not looked up.
	old, vendored bool
}

// moduleOf is the module whose build compiles a file.
func moduleOf(tree fs.FS, file string) (goModule, bool) {
	dir := path.Dir(file)
	above, _, vendored := strings.Cut("/"+file, "/vendor/")
	if vendored {
		dir = path.Clean("." + above)
	}
	for fs.ValidPath(dir) {
		if manifest, err := fs.ReadFile(tree, path.Join(dir, "go.mod")); err == nil {
			module := goModule{dir: dir, old: true, vendored: vendored}
			for line := range strings.Lines(string(manifest)) {
				if words := strings.Fields(line); len(words) > 1 && words[0] == "module" {
					module.path = strings.Trim(words[1], "\"`")
				} else if len(words) > 1 && words[0] == "go" {
					module.old = version.Compare("go"+words[1], "go1.18") < 0
				}
			}
			return module, module.path != ""
		}
		dir = path.Join(dir, "..")
	}
	return goModule{}, false
}

// runtime is the witness's package, as files of the module. Their constraint sets their version of Go.
func (m goModule) runtime(root string) map[string]string {
	const head = "\n\npackage " + goPackage + "\n\n"
	dir := path.Join(m.dir, goPackage)
	files := map[string]string{
		dir + "/race.go":   "//go:build race" + head + "const Racing = true\n",
		dir + "/norace.go": "//go:build !race" + head + "const Racing = false\n",
		dir + "/module.go": head + fmt.Sprintf("const buildRoot, modulePath, moduleDir = %q, %q, %q\n", root, m.path, strings.TrimPrefix(m.dir+"/", "./")),
	}
	names, _ := fs.Glob(scripts, "golang/*.go")
	for _, name := range names {
		files[path.Join(dir, path.Base(name))] = strings.Replace(script(name), "go:build ignore", "go:build go1.21", 1)
	}
	return files
}

// goSettings spares every program the linking of encoding/json.
func (w Watch) goSettings() []byte {
	fields := []string{"root", w.Root, "input", strings.ReplaceAll(start(w.Input), "\x00", ""), "mode", w.mode(), "limit", fmt.Sprint(logLimit)}
	fields = append(fields, "linger", w.Linger.String())
	if w.CallbackPort != 0 {
		fields = append(fields, "port", fmt.Sprint(w.CallbackPort))
	}
	for _, name := range w.names() {
		fields = append(fields, "name", strings.ReplaceAll(name, "\x00", ""))
	}
	for _, key := range placeKeys(w.Places) {
		fields = append(fields, "place", fmt.Sprint(key))
	}
	for _, name := range w.Calls {
		fields = append(fields, "call", name)
	}
	for name, paths := range map[string][]string{"own": w.Own, "canary": w.Canaries, "secret": w.SecretFiles} {
		for _, file := range paths {
			fields = append(fields, name, w.absolute(file))
		}
	}
	return []byte(strings.Join(fields, "\x00"))
}
