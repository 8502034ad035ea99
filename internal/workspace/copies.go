package workspace

import (
	"encoding/json"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"proofgate/internal/lockfile"
)

const (
	maxCopies      = 10
	copySearchTime = 2 * time.Second
)

// Copies lists other files in the workspace that look like a copy or a build of the target,
// those with the same content first. It is a hint for a message, and gives up on a large workspace.
func (v *Revision) Copies(target string) []string {
	original, seen, ok := v.locate(target)
	if !ok {
		return nil
	}
	top, err := seen.top()
	if err != nil {
		return nil
	}
	var identical, similar []string
	deadline := time.Now().Add(copySearchTime)
	_ = top.regularFiles(func(dir node, item fs.DirEntry) error {
		switch name := child(dir.path, item.Name()); {
		case time.Now().After(deadline), len(identical) == maxCopies:
			return fs.SkipAll
		case name == original.path, beneath(name, original.path):
		case original.info.IsDir():
			if path.Base(dir.path) == original.info.Name() && inDerivedDir(dir.path) {
				similar = append(similar, dir.path)
			}
		case identicalTo(original, dir, item):
			identical = append(identical, name)
		case looksBuiltFrom(name, original.path):
			similar = append(similar, name)
		}
		return nil
	})
	copies := slices.Concat(identical, sortedSet(similar))
	return copies[:min(len(copies), maxCopies)]
}

// installedChanges are the changed files of the repository's own packages, where the base loaded an installed copy
// or build of one, as after pip install ./lib.
func (d *Diff) installedChanges(use Use) (changed []string) {
	namesakes, packages := map[string][]string{}, pathSet{}
	for _, loaded := range use.Loaded {
		if host, shared := d.shares(loaded); shared {
			namesakes[path.Base(loaded)] = append(namesakes[path.Base(loaded)], host)
			if ecosystem, names := d.packagesOf(host); ecosystem == lockfile.JavaScript && names != nil {
				packages[names[0]] = true
			}
		}
	}
	if len(namesakes) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Concat(d.Files(), d.outside), func(name string) bool {
		own := hostPath(d.head.checkout.root, name)
		isCopy := func(host string) bool { return host != own && readSmall(own) != "" && sameContent(host, own) }
		return !slices.ContainsFunc(namesakes[path.Base(name)], isCopy) && (len(packages) == 0 || !packages[d.packageOf(name)])
	})
}

// packageOf names the npm package that a source file lies in, if that is not the project's own.
func (d *Diff) packageOf(name string) string {
	var manifest struct{ Name string }
	if lockfile.EcosystemOfSource(name) == lockfile.JavaScript {
		for dir := path.Dir(name); manifest.Name == "" && dir != "." && path.Base(dir) != ".."; dir = path.Dir(dir) {
			_ = json.Unmarshal([]byte(readSmall(hostPath(d.head.checkout.root, dir+"/package.json"))), &manifest) // Most have none.
		}
	}
	return manifest.Name
}

func identicalTo(original, dir node, item fs.DirEntry) bool {
	if info, err := item.Info(); err != nil || info.Size() == 0 || info.Size() != original.info.Size() {
		return false
	}
	candidate, err := dir.step(item.Name())
	return err == nil && sameContent(original.host, candidate.host)
}

func looksBuiltFrom(name, source string) bool {
	if Stem(name) != Stem(source) {
		return false
	}
	switch path.Ext(name) {
	case ".map", ".pyi", ".md", ".txt", ".json":
		return false
	}
	if strings.HasSuffix(name, ".d.ts") || strings.Contains(name, "__pycache__/") {
		return false
	}
	// Nearly every installed package has a file of these names, so its directory must agree as well.
	common := slices.Contains([]string{"index", "__init__", "main", "mod", "lib", "util", "utils"}, Stem(source))
	if common && inInstalledDir(name) {
		return Stem(path.Dir(name)) == Stem(path.Dir(source))
	}
	return inDerivedDir(name) || path.Dir(name) == path.Dir(source)
}

// Stem is a file's name up to its first dot, but for a leading one.
func Stem(name string) string {
	base := path.Base(name)
	if end := strings.IndexByte(base[1:], '.'); end >= 0 {
		return base[:end+1]
	}
	return base
}

func inInstalledDir(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return isSitePackages(part) || part == "node_modules" || part == "vendor"
	})
}

func inDerivedDir(name string) bool {
	return inInstalledDir(name) || slices.ContainsFunc(strings.Split(path.Dir(name), "/"), func(part string) bool {
		return slices.Contains([]string{"dist", "build", "out", "target", "lib", "bin", "obj", "cjs", "esm"}, part)
	})
}
