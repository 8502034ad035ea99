package library

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
)

type python struct{}

// modules are the package, and those of its modules on the way to the place that no underscore makes private.
func (python) modules(ctx context.Context, h *hunt) ([]module, error) {
	var public []module
	for _, fn := range h.route.functions() {
		root, name := PythonModule(h.project.revision.Has, fn.File)
		parts := strings.Split(name, ".")
		for i, part := range parts {
			if !isIdentifier(part) || part[0] == '_' && !h.Anywhere || len(public) > 0 && public[0].root != root {
				break
			}
			m := module{name: strings.Join(parts[:i+1], "."), root: root}
			if !slices.ContainsFunc(public, func(known module) bool { return known.name == m.name }) {
				public = append(public, m)
			}
		}
	}
	surveyed, _, err := h.survey(ctx, atMost(maxModules, public))
	return surveyed, err
}

// PythonModule gives the directory from which a file is imported, and its dotted name there.
func PythonModule(has func(name string) bool, file string) (root, name string) {
	root = path.Dir(file)
	for root != "." && has(root+"/__init__.py") {
		root = path.Dir(root)
	}
	// With no __init__.py it is a namespace package, which starts at src or where the project does.
	if root == path.Dir(file) {
		for root != "." && path.Base(root) != "src" && !has(root+"/pyproject.toml") && isIdentifier(path.Base(root)) {
			root = path.Dir(root)
		}
	}
	name = strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(file, root+"/"), ".py"), "/__init__")
	return root, strings.ReplaceAll(name, "/", ".")
}

func (p python) spell(c call) string {
	code := "lib"
	for _, s := range c.steps {
		// An example may repeat a keyword or put it first, which would keep the whole driver from compiling.
		var positional, keywords []value
		for _, arg := range s.args {
			if arg.key == "" {
				positional = append(positional, arg)
			} else if isPythonName(arg.key) && !slices.ContainsFunc(keywords, func(v value) bool { return v.key == arg.key }) {
				keywords = append(keywords, arg)
			}
		}
		for _, name := range s.Path {
			if isPythonName(name) {
				code += "." + name
			} else {
				code = "getattr(" + code + ", " + quoted(name) + ")"
			}
		}
		code += "(" + joined(append(positional, keywords...), func(arg value) string {
			return strings.TrimPrefix(arg.key+"="+p.value(arg), "=")
		}) + ")"
	}
	if isPythonName(c.prelude) {
		code = "(lib." + c.prelude + "(), " + code + ")[1]"
	}
	return code
}

func isPythonName(name string) bool {
	const keywords = `False None True and as assert async await break class continue def del elif else except finally for
		from global if import in is lambda nonlocal not or pass raise return try while with yield`
	return isIdentifier(name) && !slices.Contains(strings.Fields(keywords), name)
}

func (p python) value(v value) string {
	switch v.kind {
	case textValue:
		return quoted(v.text)
	case holeValue:
		return "given"
	case listValue:
		return "[" + joined(v.items, p.value) + "]"
	case keyedValue:
		return "{" + p.value(v.items[0]) + `: "ordinary"}`
	case objectValue:
		return "{" + joined(v.items, func(item value) string { return quoted(item.key) + ": " + p.value(item) }) + "}"
	case madeValue:
		if v.text != "callback" {
			return strings.Replace(v.text, "Of", "_of", 1) + "(" + joined(v.items, p.value) + ")"
		}
	case wordValue:
	}
	return strings.NewReplacer("true", "True", "false", "False", "null", "None").Replace(v.text)
}

func (python) input(f form, argument string) string {
	return fmt.Sprintf([]string{asText: "%s", asJSON: "parsed(%s)", asPumped: "pumped(%s)", asBase64: "decoded(%s)"}[f], argument)
}

func (python) searchPath(m module) string {
	if m.root == "." {
		return ""
	}
	return "sys.path.insert(0, " + quoted(m.root) + ")\n"
}

func (p python) driver(modules []module, calls []spelt) program {
	var code strings.Builder
	code.WriteString("import sys\nfrom proofgate_helpers import *\n" + p.searchPath(modules[0]) + "MODULES = [\n")
	for _, m := range modules {
		code.WriteString(quoted(m.name) + ",\n")
	}
	code.WriteString("]\nCALLS = [\n")
	for _, c := range calls {
		fmt.Fprintf(&code, "(%d, lambda lib, text: (lambda given: %s)(%s)),\n", c.module, c.code, p.input(c.form, "text"))
	}
	return program{run: []string{"{{PYTHON}}", "proofgate_driver.py"}, files: map[string]string{
		"proofgate_calls.py":  code.String() + "]\n",
		"proofgate_driver.py": embedded("python/driver.py"), "proofgate_helpers.py": embedded("python/helpers.py"),
	}}
}

func (p python) script(m module, c spelt, _ bool) program {
	const name = "proofgate_poc.py"
	main := "given = " + p.input(c.form, "sys.argv[1]") + "\nshow(lambda: " + c.code + ")\n"
	parts := []string{"import sys\n" + p.searchPath(m) + "import " + m.name + " as lib\n"}
	for _, helper := range helpersFor("python/helpers.py", main) {
		parts = append(parts, withoutTypes(helper))
	}
	code := strings.ReplaceAll(strings.Join(append(parts, main), "\n"), "\n\n    ", "\n    ")
	return program{files: map[string]string{name: code}, run: []string{"{{PYTHON}}", name}}
}

// withoutTypes takes the annotations from a helper's first line, which would need imports and a recent Python.
func withoutTypes(helper string) string {
	header, body, _ := strings.Cut(helper, "\n")
	header, _, _ = strings.Cut(header, ") ->")
	params := strings.Split(header, ",")
	for i := range params {
		params[i], _, _ = strings.Cut(params[i], ":")
	}
	return strings.Join(params, ",") + "):\n" + body
}
