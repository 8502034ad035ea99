package library

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"proofgate/internal/place"
	"proofgate/internal/repro"
)

type golang struct{}

// modules are the packages on the way to the place that another module could import. Their types say how to call them.
func (golang) modules(_ context.Context, h *hunt) (public []module, err error) {
	p := h.project
	modulePath := GoModulePath(p.text(path.Join(p.dir, "go.mod")))
	var dirs []string
	for _, fn := range h.route.functions() {
		dirs = append(dirs, path.Dir(fn.File))
	}
	for _, dir := range atMost(maxModules, distinct(dirs)) {
		inside := strings.TrimPrefix(p.inside(dir+"/"), "./")
		if modulePath == "" || slices.Contains(strings.Split(inside, "/"), "internal") && !h.Anywhere {
			continue
		}
		if members := readGoPackage(p, dir).members(h.classes[0].Name); members != nil {
			public = append(public, module{name: path.Join(modulePath, inside), root: p.dir, owner: modulePath, members: members})
		}
	}
	return public, nil
}

// GoModulePath is the path that a go.mod gives its module, or "".
func GoModulePath(manifest string) string {
	if match := regexp.MustCompile(`(?m)^module\s+"?([^\s"]+)`).FindStringSubmatch(manifest); match != nil {
		return match[1]
	}
	return ""
}

func (golang) spell(c call) string { return c.last().code }

func (golang) input(f form, argument string) string {
	return fmt.Sprintf([]string{asText: "%s", asJSON: "%s", asPumped: "pumped(%s)", asBase64: "decoded(%s)"}[f], argument)
}

// driver has a file for each package, since all call theirs lib.
func (g golang) driver(modules []module, calls []spelt) program {
	perModule, names := map[int]string{}, ""
	for i, c := range calls {
		perModule[c.module] += fmt.Sprintf("func call%d(text string) {\n\tinput := %s\n\t%s\n}\n\n", i, g.input(c.form, "text"), c.code)
		names += fmt.Sprintf("call%d, ", i)
	}
	_, helpers, _ := strings.Cut(embedded(goHelpers), "\n")
	p := goProgram(modules[0].root, goFile(modules[0].owner+"/proofgatewitness", "func main() { drive([]func(string){"+names+"}) }\n"+helpers))
	for i, code := range perModule {
		p.files[path.Join(modules[0].root, goDirectory, fmt.Sprintf("calls%d.go", i))] = goFile(modules[i].name, code)
	}
	return p
}

func (g golang) script(m module, c spelt, _ bool) program {
	main := "func main() {\n\tinput := " + g.input(c.form, "os.Args[1]") + "\n\t" + c.code + "\n}\n"
	return goProgram(m.root, goFile(m.name, strings.Join(append([]string{main}, helpersFor(goHelpers, main)...), "\n")))
}

const goHelpers, goDirectory = "golang/helpers.go.txt", "proofgate_poc"

func goProgram(root, main string) program {
	return program{
		files: map[string]string{path.Join(root, goDirectory, "main.go"): main},
		build: GoCommand("build", root, "-o", "{{ROOT}}/proofgate_poc.bin", "./"+goDirectory),
		run:   []string{"./proofgate_poc.bin"},
	}
}

// GoCommand runs in a module's directory.
func GoCommand(verb, moduleDir string, rest ...string) []string {
	if moduleDir == "." {
		return append([]string{"{{GO}}", verb}, rest...)
	}
	return append([]string{"{{GO}}", verb, "-C", repro.Escape(moduleDir)}, rest...)
}

// goFile imports the library, and the standard packages that the code names.
func goFile(library, code string) string {
	file := place.Parse("main.go", []byte(code))
	words, imports := file.Words(file.Whole()), ""
	for _, name := range strings.Fields("archive/tar archive/zip bufio context encoding/base64 encoding/json fmt io os strings time") {
		if slices.Contains(words, path.Base(name)) && strings.Contains(code, path.Base(name)+".") {
			imports += "\t" + quoted(name) + "\n"
		}
	}
	return "package main\n\nimport (\n" + imports + "\n\tlib " + quoted(library) + "\n)\n\n" + code
}
