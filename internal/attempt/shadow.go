package attempt

import (
	"maps"
	"path"
	"slices"
	"strings"

	"proofgate/internal/finding"
	"proofgate/internal/output"
	"proofgate/internal/repro"
	"proofgate/internal/session"
)

// importer tells where the code under test would find a module.
type importer struct {
	session.Plan
	pythonPath string
}

// checkShadows refuses a file that the code under test would import in place of a module that exists.
// A stand-in for a package that is not installed replaces nothing.
func checkShadows(r *repro.Reproducer, plan session.Plan) error {
	s := importer{plan, r.Env["PYTHONPATH"]}
	for _, file := range slices.Sorted(maps.Keys(s.Files)) {
		if module := output.ModuleOf(file); module != "" && s.shadows(file, module) && !s.holds(file) {
			return session.Fail(finding.CodeInvalid,
				"files has %s, which would be imported in place of the real %s: "+
					"a reproducer never replaces the code under test, so remove it or give it another name",
				file, path.Base(module))
		}
	}
	return nil
}

func (s importer) shadows(file, module string) bool {
	if path.Ext(file) != ".py" {
		_, pkg, installed := strings.Cut(module, "node_modules/")
		exists := s.holds(module+"/index.js", module+"/package.json", module+".json") || installed && s.holds("node_modules/"+pkg)
		return exists && s.targetImports(module)
	}
	// In one directory, a package goes before a module.
	if s.holds(module + ".py") {
		return true
	}
	if !s.onPythonPath(path.Dir(module)) || s.holds(module+"/__init__.py") {
		return false
	}
	name := path.Base(module)
	exists := output.InPythonLibrary(name) || s.holds(name+".py", name+"/__init__.py") ||
		slices.ContainsFunc(s.Targets, func(target string) bool { return s.holds(path.Join(path.Dir(target), name+".py")) })
	return exists && s.targetImports(module)
}

// holds reports whether the repository's part of the workspace has any of the paths.
func (s importer) holds(names ...string) bool {
	return !s.Portable && slices.ContainsFunc(names, s.Revision.Has)
}

func (s importer) targetImports(module string) bool {
	return slices.ContainsFunc(s.Targets, func(target string) bool {
		source, _ := s.Revision.ReadFile(target, maxTargetBytes)
		return output.Imports(target, string(source), module)
	})
}

// onPythonPath reports whether Python searches a directory: that of a script, the current one under -c or -m, or one in PYTHONPATH.
func (s importer) onPythonPath(dir string) bool {
	for _, argv := range append(slices.Clip(s.Commands), strings.Split(s.pythonPath, ":")) {
		for _, word := range strings.Fields(strings.Join(argv, " ")) {
			word = path.Clean(strings.Replace(word, "{{ROOT}}", ".", 1))
			if word == dir || path.Ext(word) == ".py" && path.Dir(word) == dir || dir == "." && (word == "-c" || word == "-m") {
				return true
			}
		}
	}
	return false
}
