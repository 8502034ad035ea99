package generate

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"proofgate/internal/setup/source"
)

const identifier = `^[A-Za-z_$][\w$]*$`

// pythonModule gives the directory from which a file is imported, and its dotted name there.
func (p *plan) pythonModule(name string) (root, module string) {
	root = path.Dir(name)
	for root != "." && p.project.Has(root+"/__init__.py") {
		root = path.Dir(root)
	}
	// With no __init__.py it is a namespace package, which starts at src or where the project does.
	if root == path.Dir(name) {
		root, _ = p.project.Nearest(root, "pyproject.toml")
		if before, _, found := strings.Cut("/"+name, "/src/"); found {
			root = strings.TrimPrefix(before+"/src", "/")
		}
	}
	module = strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(name, root+"/"), ".py"), "/__init__")
	return root, strings.ReplaceAll(module, "/", ".")
}

// needsArguments reports whether the function's class cannot be made without any.
func (p *plan) needsArguments(constructor string) bool {
	fn := p.source.Find(p.fn.Owner, constructor)
	return fn != nil && slices.ContainsFunc(fn.Params, func(param source.Param) bool { return !param.Optional })
}

func (p *plan) writePython() {
	s := &p.Script
	root, module := p.pythonModule(p.source.Path)
	s.Load = module
	if root != "." {
		s.Paths = []string{root}
	}
	if dir := path.Dir(p.source.Path); dir != root && !p.project.Has(dir+"/__init__.py") {
		s.Paths = append(s.Paths, dir)
	}
	callee := cmp.Or(p.fn.Name, "function")
	switch owner := p.fn.Owner; {
	case callee == "__init__":
		callee = owner
	case p.fn.Static:
		callee = owner + "." + callee
	case owner != "":
		if strings.HasPrefix(callee, "__") && !strings.HasSuffix(callee, "__") {
			callee = "_" + owner + callee
		}
		if callee = owner + "()." + callee; p.needsArguments("__init__") {
			s.gap("give %s its arguments", owner)
		}
	}
	if slices.ContainsFunc(p.fn.Decorators, pattern(`command$|^click\.|^property$`).MatchString) {
		s.gap("a decorator changes how %s is called", p.fn.Name)
	}
	input, value := p.attacked(), "value"
	s.Text = !s.Pickle || s.Encoding != "" || input.Type == "str" || slices.Contains(p.fn.Members(input.Name), "encode")
	isBytes := strings.Contains(input.Type, "bytes") || slices.Contains(p.fn.Members(input.Name), "decode")
	switch {
	case strings.HasSuffix(input.Type, "Path"):
		value, s.Imports = "pathlib.Path(value)", append(s.Imports, "pathlib")
	case isBytes && p.Kind == deserialisation:
		s.Text = false
	case isBytes:
		value = `value.encode(errors="surrogateescape")`
	}
	content := quote(ordinaryContent)
	if slices.Contains(p.fn.Strings(), "wb") || p.calls("write_bytes") {
		content = "b" + content
	}
	s.Call = "target." + callee + "(" + p.arguments(map[role]string{
		unknownRole: "None", attackRole: value, connectionRole: "database", cursorRole: "database.cursor()",
		databasePathRole: quote(scriptDatabase), directoryRole: quote(scriptDirectory), contentRole: content,
	}, func(name, value string) string { return name + "=" + value }) + ")"
	s.Imports = append(s.Imports, "importlib", "inspect", "sys")
	for modules, needed := range map[string]bool{
		"os": p.Is(commandInjection), "os sqlite3": p.Is(sqlInjection), "os re": p.Is(requestForgery), "json": p.Is(slowPattern),
		"json pickle": s.Pickle, "base64": s.Encoding != "", "zlib": s.Compressed, "io": s.Stream,
	} {
		if needed {
			s.Imports = append(s.Imports, strings.Fields(modules)...)
		}
	}
	slices.Sort(s.Imports)
	p.addScript("proofgate_poc.py", "poc.py.tmpl")
	p.Run = []string{"{{PYTHON}}", "proofgate_poc.py", p.inputArgument()}
}

// Connects reports whether the script opens the database for the function.
func (p *plan) Connects() bool {
	return slices.Contains(p.roles, connectionRole) || slices.Contains(p.roles, cursorRole)
}

func (p *plan) writeJavaScript() {
	s := &p.Script
	if strings.HasSuffix(p.source.Path, "ts") {
		p.Lang = "typescript"
	}
	top := cmp.Or(p.fn.Owner, p.fn.Name, "name")
	properties, exported := p.source.Export(top)
	switch specifier := quote("./" + p.source.Path); {
	case p.source.IsModule():
		s.Load = "await import(" + quote("./"+strings.NewReplacer("%", "%25", "#", "%23", "?", "%3F").Replace(p.source.Path)) + ")"
		if !exported && p.fn.Name != "" {
			s.gap("%s is not exported: call a function that is, and that reaches it", top)
		}
	case exported || p.fn.Name == "":
		s.Load = "require(" + specifier + ")"
	default:
		s.Load, exported = fmt.Sprintf("requirePrivate(%s, %s)", specifier, quote(top)), true
	}
	if !exported {
		properties = []string{top}
	}
	callee := "target"
	for _, property := range properties {
		callee += member(property)
	}
	switch {
	case p.fn.Name == "constructor":
		callee = "new " + callee
	case p.fn.Owner != "" && p.fn.Static:
		callee += member(p.fn.Name)
	case p.fn.Owner != "":
		if callee = "new " + callee + "()" + member(p.fn.Name); p.needsArguments("constructor") {
			s.gap("give %s its arguments", p.fn.Owner)
		}
	}
	value := "value"
	if p.attacked().Type == "Buffer" {
		value = "Buffer.from(value)"
	}
	s.Callback = slices.Contains(p.roles, callbackRole)
	s.Call = callee + "(" + p.arguments(map[role]string{
		unknownRole: "undefined", attackRole: value, callbackRole: "callback", connectionRole: `new Database(":memory:")`,
		databasePathRole: quote(scriptDatabase), directoryRole: quote(scriptDirectory), contentRole: quote(ordinaryContent),
	}, nil) + ")"
	if p.Is(sqlInjection) {
		dir, _ := p.project.Nearest(path.Dir(p.source.Path), "package.json")
		s.Driver = cmp.Or(submatch(`["'](node:sqlite|better-sqlite3|sqlite3)["']`, p.source.Text+p.project.Text(path.Join(dir, "package.json"))), "node:sqlite")
		if p.calls("query") {
			p.gap("no SQLite driver has query(): connect to the real database, under service")
		}
	}
	p.addScript("proofgate_poc.cjs", "poc.cjs.tmpl")
	p.Run = []string{"{{NODE}}", "proofgate_poc.cjs", p.inputArgument()}
}

// Private reports whether a CommonJS function has to be taken from a module that does not export it.
func (s script) Private() bool { return strings.HasPrefix(s.Load, "requirePrivate") }

func member(name string) string {
	if pattern(identifier).MatchString(name) {
		return "." + name
	}
	return "[" + quote(name) + "]"
}
