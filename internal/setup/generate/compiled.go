package generate

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"proofgate/internal/repro"
	"proofgate/internal/setup/source"
)

const program = "proofgate_poc.bin"

// goModule gives the directory and the path of the module that holds a file. If there is none, the reproducer brings one.
func (p *plan) goModule(name string) (dir, module string) {
	dir, found := p.project.Nearest(path.Dir(name), "go.mod")
	if !found {
		p.Files = append(p.Files, file{"go.mod", "module poc\n\ngo 1.21\n"})
		return ".", "poc"
	}
	return dir, submatch(`(?m)^module\s+"?([^\s"]+)`, p.project.Text(path.Join(dir, "go.mod")))
}

// goCommand runs in the module's directory.
func goCommand(verb, moduleDir string, rest ...string) []string {
	if moduleDir == "." {
		return append([]string{"{{GO}}", verb}, rest...)
	}
	return append([]string{"{{GO}}", verb, "-C", repro.Escape(moduleDir)}, rest...)
}

// within is dir as seen from a directory above it.
func within(above, dir string) string {
	if above == "." {
		return path.Clean(dir)
	}
	return path.Clean("./" + strings.TrimPrefix(dir, above))
}

// writeGo puts the script into the function's own package, where nothing is out of reach.
func (p *plan) writeGo() {
	s, dir := &p.Script, path.Dir(p.source.Path)
	moduleDir, module := p.goModule(p.source.Path)
	s.Load, s.Imports = p.source.Package, []string{"fmt", "io", "os", "reflect"}
	callee := cmp.Or(p.fn.Name, "function")
	if owner := p.fn.Owner; owner != "" {
		constructor := cmp.Or(p.source.Find("", "New"+owner), p.source.Find("", "New"))
		switch {
		case constructor != nil && len(constructor.Params) == 0 && strings.TrimPrefix(constructor.Result, "*") == owner && constructor.Result != owner:
			callee = constructor.Name + "()." + callee
		case !pattern(`\b` + regexp.QuoteMeta(owner) + `\s+struct\s*\{\s*\}`).MatchString(p.source.Text):
			s.gap("set the fields of the %s", owner)
			fallthrough
		default:
			callee = "(&" + owner + "{})." + callee
		}
	}
	s.Callee, s.Call = callee, p.arguments(map[role]string{
		unknownRole: "nil", attackRole: "value", contextRole: "context.Background()", outputRole: "os.Stdout", connectionRole: "database",
		databasePathRole: quote(scriptDatabase), directoryRole: quote(scriptDirectory), contentRole: quote(ordinaryContent),
	}, nil)
	for packages, needed := range map[string]bool{
		"context": slices.Contains(p.roles, contextRole), "context net regexp strings": p.Is(requestForgery),
		"syscall": p.Is(commandInjection), "database/sql": p.Is(sqlInjection),
	} {
		if needed {
			s.Imports = append(s.Imports, strings.Fields(packages)...)
		}
	}
	slices.Sort(s.Imports)
	s.Imports = slices.Compact(s.Imports)
	if p.Is(sqlInjection) {
		p.chooseGoDatabase(p.project.Text(path.Join(moduleDir, "go.mod")))
	}
	main := within(moduleDir, dir)
	if p.source.Package != "main" {
		p.Files = append(p.Files, file{path.Join(dir, "proofgate_poc/main.go"),
			"package main\n\nimport target " + quote(path.Join(module, main)) + "\n\nfunc main() { target.Proofgate() }\n"})
		main = path.Join(main, "proofgate_poc")
	}
	// The name sorts last, so the package's own init functions run first.
	p.addScript(path.Join(dir, "zz_proofgate_poc.go"), "poc.go.tmpl")
	p.Build = goCommand("build", moduleDir, "-o", "{{ROOT}}/"+program, "./"+repro.Escape(main))
	p.Run = []string{"./" + program, p.inputArgument()}
}

func (p *plan) chooseGoDatabase(manifest string) {
	s := &p.Script
	if s.Driver = submatch(`(github\.com/mattn/go-sqlite3|modernc\.org/sqlite|github\.com/glebarez/go-sqlite)\s`, manifest); s.Driver == "" {
		p.gap("the module has no SQLite driver: open the real database, which service can start")
	}
	if p.Connects() {
		s.Database = scriptDatabase
	} else if s.Constant = submatch(`(?m)^(?:var |\t)(\w+)\s+\*sql\.DB\s*$`, p.source.Text); s.Database == "" && p.fn.Owner == "" && s.Constant != "" {
		s.Database = scriptDatabase
	} else if s.Constant = ""; s.Database == "" || strings.Contains(s.Database, source.Unknown) || strings.Contains(s.Database, ":memory:") {
		p.gap("the function's database could not be worked out: run PROOFGATE_ROWS in it")
		s.Database = scriptDatabase
	}
}

// DriverName is the name under which a Go driver registers.
func (s script) DriverName() string { return strings.TrimPrefix(path.Base(s.Driver), "go-") }

// writeC includes the file itself, which reaches its static functions, and renames any main.
func (p *plan) writeC() {
	s := &p.Script
	s.Buffer = slices.Contains(p.roles, bufferRole)
	if p.fn.Name == "main" {
		s.gap("hand the input to main, which is renamed original_main, as the program would get it")
	}
	s.Call = cmp.Or(p.fn.Name, "function") + "(" + p.arguments(map[role]string{
		unknownRole: "0", attackRole: "(void *)value", outputRole: "stdout", connectionRole: "database",
		inputLengthRole: map[bool]string{true: "length", false: "strlen(value)"}[p.ReadsFile()], bufferRole: "answer", bufferSizeRole: "sizeof answer",
		databasePathRole: quote(scriptDatabase), directoryRole: quote(scriptDirectory), contentRole: quote(ordinaryContent),
	}, nil) + ")"
	switch result := p.fn.Result; {
	case strings.HasSuffix(result, "char*"):
		s.Result = "text"
	case result == "FILE*":
		s.Result = "file"
	case among(result, "int long ssize_t") && !p.Is(memoryError):
		s.Result = "status"
	}
	p.Build = []string{"{{CC}}", "-g", "-w", "-D_GNU_SOURCE", "-Dmain=original_main", "-ffunction-sections", "-Wl,--gc-sections"}
	if p.Is(memoryError) {
		p.Build = append(p.Build, "-fsanitize=address", "-fno-builtin")
	}
	sources, includes, libraries := p.cDependencies()
	p.Build = slices.Concat(p.Build, includes, []string{"-o", program, "proofgate_poc.c"}, sources, libraries)
	p.Run = []string{"./" + program, p.inputArgument()}
	p.addScript("proofgate_poc.c", "poc.c.tmpl")
}

// cDependencies finds the files that define what the function calls, their headers' directories and their libraries.
func (p *plan) cDependencies() (sources, includes, libraries []string) {
	add := func(list *[]string, item string) {
		if item = repro.Escape(item); !slices.Contains(*list, item) {
			*list = append(*list, item)
		}
	}
	files := []*source.File{p.source}
	for _, name := range p.project.Files(".c") {
		if name != p.source.Path && !pattern(`(^|/)(tests?|fuzz|examples?)[/_]`).MatchString(name) {
			files = append(files, source.Parse(name, p.project.Text(name)))
		}
	}
	type definition struct {
		file *source.File
		fn   *source.Function
	}
	exported := map[string]definition{}
	for _, f := range slices.Backward(files) {
		for _, fn := range f.Functions {
			if !fn.Static {
				exported[fn.Name] = definition{f, fn}
			}
		}
	}
	texts := p.source.Text
	for needed := []definition{{p.source, p.fn}}; len(needed) > 0; needed = needed[1:] {
		from := needed[0].file
		for _, fn := range from.Reach(needed[0].fn) {
			for _, word := range fn.Words() {
				if d, found := exported[word]; found && d.file != p.source && from.Find("", word) == nil {
					delete(exported, word)
					add(&sources, "./"+d.file.Path)
					needed, texts = append(needed, d), texts+d.file.Text
				}
			}
		}
	}
	seen := map[string]bool{}
	for headers := cIncludes(texts); len(headers) > 0; headers = headers[1:] {
		header := headers[0]
		if seen[header] {
			continue
		}
		seen[header] = true
		if library := map[string]string{"sqlite3.h": "sqlite3", "curl/curl.h": "curl", "zlib.h": "z", "math.h": "m", "pthread.h": "pthread"}[header]; library != "" {
			add(&libraries, "-l"+library)
		}
		for _, name := range p.project.Files(header) {
			if dir, whole := strings.CutSuffix("./"+name, "/"+header); whole {
				add(&includes, "-I"+dir)
				headers = append(headers, cIncludes(p.project.Text(name))...)
				break
			}
		}
	}
	return sources, includes, libraries
}

func cIncludes(text string) []string { return submatches(`(?m)^\s*#\s*include\s*["<]([^">]+)`, text) }
