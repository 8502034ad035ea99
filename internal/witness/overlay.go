package witness

import (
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
	// maxGoFiles of a module are looked through for sinks. Each that has one is compiled again by every build.
	maxGoFiles = 400
)

// GoOverlay gives the files and the environment with which `go build`, `go run` and `go test` add the witness
// to a Go program. tree is the workspace as the command will see it, with the reproducer's files. It uses only
// the watch's Dir, Root, Own, Places, Targets and Explore, so one build serves attempts that differ in the rest.
// Both results are nil if no place is in Go. If a build fails with them, build without: the place is then not seen.
// A driver may import MODULE/proofgatewitness and call its Begin(label).
func GoOverlay(w Watch, tree fs.FS, env []string) (files []sandbox.File, addEnv []string) {
	sources := w.goSources(tree)
	calls := mentionedIn(sources)
	overlay := map[string]string{}
	for _, source := range sources {
		if text := source.instrument(w.Places, calls); text != "" {
			overlay[source.name] = text
			maps.Copy(overlay, source.module.runtime(w.Root))
		}
	}
	return w.overlayFiles(overlay, env)
}

// GoGroundwork is the part of GoOverlay that is the same for every proof of the targets' modules: the witness's own
// package and the sinks. Compiled into the shared cache, it leaves each build only what its place and reproducer change.
func GoGroundwork(w Watch, tree fs.FS, env []string) (files []sandbox.File, addEnv, packages []string) {
	for _, target := range w.Targets {
		w.Places = append(w.Places, finding.Place{File: target})
	}
	overlay := map[string]string{}
	for _, source := range w.goSources(tree) {
		if text := source.instrument(nil, nil); text != "" {
			overlay[source.name] = text
		}
		if own := source.module.path + "/" + goPackage; !slices.Contains(packages, own) {
			packages = append(packages, own)
			maps.Copy(overlay, source.module.runtime(w.Root))
		}
	}
	files, addEnv = w.overlayFiles(overlay, env)
	return files, addEnv, packages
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

// goSources are the reproducer's files, those of the places' packages, and the rest of their modules.
func (w Watch) goSources(tree fs.FS) (sources []*goSource) {
	var names, roots []string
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
	for _, name := range slices.Compact(names) {
		if source := parseGo(tree, name); source != nil {
			source.own = slices.Contains(w.Own, name)
			sources = append(sources, source)
		}
	}
	return sources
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
	generics  bool
}

// moduleOf is the module whose build compiles a file. A vendored package's own version of Go is not looked up.
func moduleOf(tree fs.FS, file string) (goModule, bool) {
	dir := path.Dir(file)
	above, _, vendored := strings.Cut("/"+file, "/vendor/")
	if vendored {
		dir = path.Clean("." + above)
	}
	for fs.ValidPath(dir) {
		if manifest, err := fs.ReadFile(tree, path.Join(dir, "go.mod")); err == nil {
			module := goModule{dir: dir}
			for line := range strings.Lines(string(manifest)) {
				if words := strings.Fields(line); len(words) > 1 && words[0] == "module" {
					module.path = strings.Trim(words[1], "\"`")
				} else if len(words) > 1 && words[0] == "go" {
					module.generics = !vendored && version.Compare("go"+words[1], "go1.18") >= 0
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
		dir + "/race.go":   "//go:build race" + head + "const racing = true\n",
		dir + "/norace.go": "//go:build !race" + head + "const racing = false\n",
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
	if w.CallbackPort != 0 {
		fields = append(fields, "port", fmt.Sprint(w.CallbackPort))
	}
	for _, name := range w.names() {
		fields = append(fields, "name", strings.ReplaceAll(name, "\x00", ""))
	}
	for name, paths := range map[string][]string{"own": w.Own, "canary": w.Canaries, "secret": w.SecretFiles} {
		for _, file := range paths {
			fields = append(fields, name, w.absolute(file))
		}
	}
	return []byte(strings.Join(fields, "\x00"))
}
