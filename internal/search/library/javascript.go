package library

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

type javaScript struct{}

const maxModules = 8

// manifest is what is read of a package.json.
type manifest struct {
	Main, Type string
	Exports    any
}

// modules are what package.json exports. With no exports, a file at the package's top that the main one never loads
// is public too, as in lodash/template, unless its name starts with an underscore.
func (j javaScript) modules(ctx context.Context, h *hunt) ([]module, error) {
	p := h.project
	var m manifest
	_ = json.Unmarshal([]byte(p.text(path.Join(p.dir, "package.json"))), &m) // One that does not parse exports nothing.
	moduleAt := func(file string) module {
		isModule := m.Type == "module" && path.Ext(file) != ".cjs" || path.Ext(file) == ".mjs"
		return module{name: "./" + file, imported: isModule}
	}
	var public []module
	if h.Anywhere {
		public = append(public, moduleAt(h.Place.File))
	}
	files := exported(m.Exports)
	if m.Exports == nil {
		main := cmp.Or(m.Main, "index")
		files = []string{main, main + ".js", main + "/index.js", "index.js"}
	}
	for _, file := range files {
		if start, end, isPattern := strings.Cut(path.Join(p.dir, file), "*"); isPattern {
			if strings.HasPrefix(h.Place.File, start) && strings.HasSuffix(h.Place.File, end) {
				public = append(public, moduleAt(h.Place.File))
			}
		} else if j.exists(h, start) {
			if public = append(public, moduleAt(start)); m.Exports == nil {
				break
			}
		}
	}
	surveyed, loaded, err := h.survey(ctx, atMost(maxModules, public))
	if err != nil || loaded || m.Exports != nil {
		return surveyed, err
	}
	public = nil
	for _, fn := range h.route.functions() {
		if name := p.inside(fn.File); !strings.Contains(name, "/") && name[0] != '_' && len(public) < maxModules &&
			!slices.ContainsFunc(public, func(known module) bool { return known.name == "./"+fn.File }) {
			public = append(public, moduleAt(fn.File))
		}
	}
	if public == nil {
		return surveyed, nil
	}
	surveyed, _, err = h.survey(ctx, public)
	return surveyed, err
}

// exists looks in the workspace as it was built, where a main file may be that no commit has.
func (javaScript) exists(h *hunt, file string) bool {
	return slices.Contains([]string{".js", ".cjs", ".mjs", ".ts"}, path.Ext(file)) &&
		(h.project.revision.Has(file) || len(h.host.Workspace.Prepare) > 0)
}

// exported lists the files under a manifest's exports, one for each subpath.
func exported(exports any) (files []string) {
	switch e := exports.(type) {
	case string:
		return []string{e}
	case []any:
		for _, choice := range e {
			files = append(files, exported(choice)...)
		}
		return atMost(1, files)
	case map[string]any:
		for _, condition := range []string{"node", "require", "import", "default"} {
			if files = exported(e[condition]); files != nil {
				return files
			}
		}
		for _, subpath := range slices.Sorted(maps.Keys(e)) {
			if strings.HasPrefix(subpath, ".") {
				files = append(files, exported(e[subpath])...)
			}
		}
	}
	return files
}

func (j javaScript) spell(c call) string {
	code := "lib"
	for _, s := range c.steps {
		if s.Constructs && code != "lib" {
			code = "(" + code + ")"
		}
		for _, name := range s.Path {
			if isIdentifier(name) {
				code += "." + name
			} else {
				code += "[" + quoted(name) + "]"
			}
		}
		if code += "(" + joined(s.args, j.value) + ")"; s.Constructs {
			code = "new " + code
		}
	}
	if c.target != nil {
		code = "request((req, res, next) => " + code + ", " + j.value(c.target[0]) + ")"
	}
	if isIdentifier(c.prelude) {
		code = "(lib." + c.prelude + "(), " + code + ")"
	}
	return code
}

func (j javaScript) value(v value) string {
	switch v.kind {
	case textValue:
		return quoted(v.text)
	case holeValue:
		return "input"
	case listValue:
		return "[" + joined(v.items, j.value) + "]"
	case keyedValue:
		return "{ [" + j.value(v.items[0]) + `]: "ordinary" }`
	case objectValue:
		return strings.Replace("{ "+joined(v.items, func(item value) string {
			if isIdentifier(item.key) && item.key != "__proto__" {
				return item.key + ": " + j.value(item)
			}
			return "[" + quoted(item.key) + "]: " + j.value(item)
		})+" }", "{  }", "{}", 1)
	case madeValue:
		if v.text != "callback" {
			return v.text + "(" + joined(v.items, j.value) + ")"
		}
	case wordValue:
	}
	return v.text
}

func (javaScript) input(f form, argument string) string {
	return fmt.Sprintf([]string{asText: "%s", asJSON: "JSON.parse(%s)", asPumped: "pumped(%s)", asBase64: `Buffer.from(%s, "base64")`}[f], argument)
}

func (javaScript) load(m module) string {
	if m.imported {
		return "import(" + quoted(m.name) + ")"
	}
	return "require(" + quoted(m.name) + ")"
}

func (j javaScript) driver(modules []module, calls []spelt) program {
	var code strings.Builder
	code.WriteString(`const { callback, folder, database, bytesOf, base64Of, streamOf, fileOf, tarOf, zipOf, request, pumped } = require("./proofgate_search/helpers.cjs");`)
	code.WriteString("\nexports.modules = [\n")
	for _, m := range modules {
		fmt.Fprintf(&code, "async () => %s,\n", j.load(m))
	}
	code.WriteString("];\nexports.calls = [\n")
	for _, c := range calls {
		fmt.Fprintf(&code, "[%d, (lib, text, input = %s) => %s],\n", c.module, j.input(c.form, "text"), c.code)
	}
	files := map[string]string{"proofgate_calls.cjs": code.String() + "];\n"}
	for _, name := range []string{"driver.cjs", "describe.cjs", "helpers.cjs"} {
		files["proofgate_search/"+name] = embedded("node/" + name)
	}
	return program{files: files, run: []string{"{{NODE}}", "proofgate_search/driver.cjs"}}
}

func (j javaScript) script(m module, c spelt, lingers bool) program {
	code := "const input = " + j.input(c.form, "process.argv[2]") + ";\n"
	if m.imported {
		code += j.load(m) + ".then((lib) => show(() => " + c.code + "));\n"
	} else {
		code = "const lib = " + j.load(m) + ";\n" + code + "show(() => " + c.code + ");\n"
	}
	if lingers {
		code += "setTimeout(process.exit, 2000).unref(); // The library leaves a timer or a server running.\n"
	}
	const name = "proofgate_poc.cjs"
	code = strings.Join(append([]string{code}, helpersFor("node/helpers.cjs", code)...), "\n")
	return program{files: map[string]string{name: code}, run: []string{"{{NODE}}", name}}
}
