package dependency

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// nodeManifest is what is read of a package.json.
type nodeManifest struct {
	Version string
	Bin     any
	Scripts struct{ Start string }
}

func (p *Package) readNodeManifest(dir string) (manifest nodeManifest) {
	// One that does not parse has nothing to offer.
	_ = json.Unmarshal([]byte(p.project.Text(path.Join(dir, "package.json"))), &manifest)
	return manifest
}

// findInNodeModules takes the copy with the reported version, or else the one that the project itself would load.
func (p *Package) findInNodeModules() error {
	own := path.Join("node_modules", p.Name)
	above, _ := p.project.Nearest(p.Dir, own)
	copies := []string{path.Join(above, own)}
	for _, parent := range []string{"*", "@*/*", ".pnpm/*", "*/node_modules/*", "@*/*/node_modules/*"} {
		nested, _ := fs.Glob(p.project.FS(), path.Join(p.Dir, "node_modules", parent, own))
		copies = append(copies, nested...)
	}
	copies = slices.DeleteFunc(copies, func(dir string) bool { return p.readNodeManifest(dir).Version == "" })
	if len(copies) == 0 {
		return fmt.Errorf("%s is not installed in %s\ninstall the dependencies first, or name another package with --package", p.Name, path.Join(p.Dir, "node_modules"))
	}
	dir := copies[max(0, slices.IndexFunc(copies, func(dir string) bool { return p.readNodeManifest(dir).Version == p.Reported }))]
	manifest := p.readNodeManifest(dir)
	p.Installed, p.Version = []string{dir}, manifest.Version
	switch bin := manifest.Bin.(type) {
	case string:
		p.programs = []string{path.Base(p.Name)}
	case map[string]any:
		p.programs = slices.Collect(maps.Keys(bin))
	}
	return nil
}

// StartScript is the project's npm start script if that runs one of the package's programs, and else "".
func (p *Package) StartScript() string {
	script := p.readNodeManifest(p.Dir).Scripts.Start
	if slices.ContainsFunc(strings.Fields(script), func(word string) bool { return slices.Contains(p.programs, word) }) {
		return script
	}
	return ""
}

// findInGoMod lets go.mod stand for the module, since the module cache is outside the repository.
func (p *Package) findInGoMod() error {
	manifest := path.Join(p.Dir, "go.mod")
	p.Installed = []string{manifest}
	module := ""
	for _, match := range regexp.MustCompile(`(?m)^\s*(?:require\s+)?(\S+)\s+(v\d\S*)\s*(?://.*)?$`).FindAllStringSubmatch(p.project.Text(manifest), -1) {
		if strings.HasPrefix(p.Name+"/", match[1]+"/") && len(match[1]) > len(module) {
			module, p.Version = match[1], match[2]
		}
	}
	// The standard library has no dot in its paths.
	if host, _, _ := strings.Cut(p.Name, "/"); module == "" && strings.Contains(host, ".") {
		return fmt.Errorf("%s does not require %s\nname the module as that file does, with --package", manifest, p.Name)
	}
	return nil
}

func (p *Package) findInVirtualEnvironment() {
	normal := strings.NewReplacer("-", "_", ".", "_").Replace
	name := normal(strings.ToLower(p.Name))
	p.modules = []string{name}
	var records []string
	for _, environment := range []string{".venv", "venv"} {
		dir, _ := p.project.Nearest(p.Dir, environment)
		found, _ := fs.Glob(p.project.FS(), path.Join(dir, environment, "lib/python*/site-packages/*.dist-info/RECORD"))
		records = append(records, found...)
	}
	for _, record := range records {
		info := path.Dir(record)
		distribution, version, _ := strings.Cut(strings.TrimSuffix(path.Base(info), ".dist-info"), "-")
		if normal(strings.ToLower(distribution)) != name {
			continue
		}
		p.Version = version
		for _, match := range regexp.MustCompile(`(?m)^([A-Za-z]\w*)(?:(\.py)|/\S*\.py),`).FindAllStringSubmatch(p.project.Text(record), -1) {
			if top := path.Join(path.Dir(info), match[1]+match[2]); !slices.Contains(p.Installed, top) {
				p.Installed, p.modules = append(p.Installed, top), append(p.modules, match[1])
			}
		}
		return
	}
}
