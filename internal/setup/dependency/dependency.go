// Package dependency finds the package that a finding in a manifest or lockfile is about, and the code that uses it.
package dependency

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"

	"proofgate/internal/decode"
	"proofgate/internal/finding"
	"proofgate/internal/lockfile"
	"proofgate/internal/place"
	"proofgate/internal/setup/project"
)

// Package is a dependency of the project in Dir.
type Package struct {
	Name, Dir string
	Language  place.Language
	// Version is the installed one, and Reported the one that the finding names. Either may be "".
	Version, Reported string
	// Installed are the repository's paths without which the package does not load.
	// There are none for a Python package that is installed elsewhere.
	Installed []string
	// modules are the names under which it is imported.
	modules []string
	// programs are the commands that it installs.
	programs []string
	project  *project.Project
}

// LanguageOf is the language whose packages a manifest or lockfile lists, or "" if it is none that is read.
func LanguageOf(file string) place.Language {
	return map[lockfile.Ecosystem]place.Language{
		lockfile.Python: place.Python, lockfile.JavaScript: place.JavaScript, lockfile.Go: place.Go,
	}[lockfile.EcosystemOf(file)]
}

// Find gives the package that a finding is about. A name overrides the finding's own word.
func Find(repository *project.Project, f finding.Finding, name string) (*Package, error) {
	named, version := lockfile.NamedIn(f.Description + "\n" + f.Title)
	if name != "" && name != named {
		named, version = name, ""
	}
	if named != "" {
		return locate(repository, f.File, named, version)
	}
	for _, guess := range guesses(f, repository.Text(f.File)) {
		if p, err := locate(repository, f.File, guess, ""); err == nil && p.Version != "" {
			return p, nil
		}
	}
	return nil, errors.New("the finding names no package that is installed\ninstall the dependencies, or name it with --package")
}

func locate(repository *project.Project, manifest, name, version string) (*Package, error) {
	if !regexp.MustCompile(`^@?\w[\w.~+-]*(/\w[\w.~+-]*)*$`).MatchString(name) {
		return nil, fmt.Errorf("%s is not a package's name\nname it with --package", decode.Quote(name))
	}
	p := &Package{Name: name, Dir: path.Dir(manifest), Language: LanguageOf(manifest), Reported: version, modules: []string{name}, project: repository}
	switch p.Language {
	case place.JavaScript:
		return p, p.findInNodeModules()
	case place.Go:
		return p, p.findInGoMod()
	}
	p.findInVirtualEnvironment()
	return p, nil
}

// guesses are the first name on the flagged line, and then what the title says that the bug is in.
func guesses(f finding.Finding, manifest string) (names []string) {
	const name = `(@?\w[\w./-]*\w)`
	lines := strings.Split(manifest, "\n")
	// Scanners that know no line give the first.
	if f.Line > 1 && f.Line <= len(lines) || f.Line == 1 && f.Tool == "" {
		if match := regexp.MustCompile(`^\W*?(?:require\s+|name = "|.*node_modules/)?` + name).FindStringSubmatch(lines[f.Line-1]); match != nil {
			names = append(names, match[1])
		}
	}
	for _, match := range regexp.MustCompile(`\bin `+name+`|^`+name+`:`).FindAllStringSubmatch(f.Title, -1) {
		names = append(names, cmp.Or(match[1], match[2]))
	}
	return names
}

// IsAsReported is false if the scanner saw another version than the one that is installed.
func (p *Package) IsAsReported() bool {
	return p.Version == "" || p.Reported == "" || strings.TrimPrefix(p.Version, "v") == strings.TrimPrefix(p.Reported, "v")
}
