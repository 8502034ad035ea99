package attempt

import (
	"bytes"
	"maps"
	"path"
	"slices"
	"strings"

	"proofgate/internal/finding"
	"proofgate/internal/output"
	"proofgate/internal/repro"
	"proofgate/internal/session"
	"proofgate/internal/witness"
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
		if module := output.ModuleOf(file); s.shadows(file) && (s.holds(module+".py") || s.targetImports(module)) {
			return session.Fail(finding.CodeInvalid,
				"files has %s, which would be imported in place of the real %s: "+
					"a reproducer never replaces the code under test, so remove it or give it another name",
				file, path.Base(module))
		}
	}
	return nil
}

// shadows reports whether a file that the repository lacks would be found before a module that exists.
func (s importer) shadows(file string) bool {
	module := output.ModuleOf(file)
	if module == "" || s.holds(file) {
		return false
	}
	if path.Ext(file) != ".py" {
		_, pkg, installed := strings.Cut(module, "node_modules/")
		return s.holds(module+"/index.js", module+"/package.json", module+".json") || installed && s.holds("node_modules/"+pkg)
	}
	// In one directory, a package goes before a module.
	if s.holds(module + ".py") {
		return true
	}
	if !s.onPythonPath(path.Dir(module)) || s.holds(module+"/__init__.py") {
		return false
	}
	name := path.Base(module)
	return output.InPythonLibrary(name) || s.holds(name+".py", name+"/__init__.py") ||
		slices.ContainsFunc(s.Targets, func(target string) bool { return s.holds(path.Join(path.Dir(target), name+".py")) })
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

// replaced names a source that the run loaded in place of the repository's or the runtime's, or is "": one that it
// rewrote, or one of its own that shadows a module. A server's may have been changed by the attack.
func (s Scene) replaced(t Trace) string {
	stage, r := s.stage, s.reproducer
	name, _ := find(t.Loaded, func(name string) bool {
		byAttack := func(sink witness.Sink) bool {
			return sink.ByRepository() && t.inSink(sink) && strings.Contains(sink.Text, path.Base(name))
		}
		isNew := slices.Contains(t.Rewritten, name) && len(s.Servers) == 0 && !slices.ContainsFunc(t.Sinks, byAttack)
		if !isNew && (r.Files[name] == nil || names(slices.Concat(r.Commands()...), name)) || stage.Portable {
			return false
		}
		if !stage.Revision.Owns(name) {
			return importer{stage.Plan, r.Env["PYTHONPATH"]}.shadows(name)
		}
		committed, _ := stage.Revision.ReadFile(name, maxTargetBytes)
		now, err := s.Target.ReadFile(name, maxTargetBytes)
		return isNew && err == nil && !bytes.Equal(now, committed)
	})
	return name
}
