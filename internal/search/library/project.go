package library

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"proofgate/internal/decode"
	"proofgate/internal/place"
	"proofgate/internal/workspace"
)

const (
	maxFileBytes = 2 << 20
	maxFiles     = 3000
)

// project is the package that holds a finding's file.
type project struct {
	revision *workspace.Revision
	sources  *place.Sources
	language place.Language
	// dir has its manifest, or is the repository's root.
	dir string
	// files leave out dependencies and hidden directories.
	files  []string
	manual manual
}

// homeOf is the nearest directory at or above a file's that has its language's manifest.
func homeOf(revision *workspace.Revision, file string) string {
	manifests := map[place.Language][]string{
		place.JavaScript: {"package.json"}, place.Go: {"go.mod"}, place.Python: {"pyproject.toml", "setup.py", "setup.cfg"},
	}[place.LanguageOf(file)]
	dir := path.Dir(file)
	for ; dir != "." && dir != "/"; dir = path.Dir(dir) {
		if slices.ContainsFunc(manifests, func(name string) bool {
			// A package.json with no name only says how its directory's files are loaded.
			data, err := revision.ReadFile(path.Join(dir, name), maxFileBytes)
			return err == nil && (name != "package.json" || strings.Contains(string(data), `"name"`))
		}) {
			break
		}
	}
	return dir
}

func openProject(revision *workspace.Revision, sources *place.Sources, language place.Language, dir string) *project {
	p := &project{revision: revision, sources: sources, language: language, dir: dir}
	// A directory that cannot be read only hides hints.
	_ = fs.WalkDir(revision.FS(), dir, func(name string, entry fs.DirEntry, _ error) error {
		switch {
		case entry == nil || name == dir:
		case len(p.files) == maxFiles:
			return fs.SkipAll
		case !entry.IsDir():
			p.files = append(p.files, name)
		case entry.Name()[0] == '.', slices.Contains([]string{"node_modules", "vendor", "venv", "site-packages", "testdata"}, entry.Name()):
			return fs.SkipDir
		}
		return nil
	})
	p.manual = readManual(p)
	return p
}

// text is "" for a file that cannot be read.
func (p *project) text(name string) string {
	data, _ := p.revision.ReadFile(name, maxFileBytes)
	return string(decode.Text(data))
}

// inside is a file's path from the package's directory.
func (p *project) inside(name string) string { return strings.TrimPrefix(name, p.dir+"/") }

// code lists the package's own source files, without its tests and examples.
func (p *project) code() []string {
	return slices.DeleteFunc(slices.Clone(p.files), func(name string) bool {
		return place.LanguageOf(name) != p.language || isExample(p.inside(name)) ||
			strings.HasSuffix(name, ".d.ts") || strings.HasSuffix(name, ".min.js")
	})
}
