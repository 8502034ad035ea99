package app

import (
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"proofgate/internal/place"
)

// goPackage is what one directory's files say.
type goPackage struct {
	main    string
	imports []string
	serves  bool
	// subcommand starts the server, in a program that has several.
	subcommand string
}

// goStarts finds the main packages that include a server.
func goStarts(p project) (starts []start) {
	packages := readGoPackages(p)
	for _, dir := range slices.Sorted(maps.Keys(packages)) {
		if packages[dir].main == "" {
			continue
		}
		root := p.nearest(dir, "go.mod")
		_, module, _ := strings.Cut("\n"+p.text(path.Join(root, "go.mod")), "\nmodule ")
		module, _, _ = strings.Cut(module, "\n")
		holds, serves, subcommand := []string{dir}, false, []string{}
		for i := 0; i < len(holds); i++ {
			next := packages[holds[i]]
			if serves = serves || next.serves; next.subcommand != "" {
				subcommand = []string{next.subcommand}
			}
			for _, imported := range next.imports {
				inner, own := strings.CutPrefix(imported+"/", strings.Trim(module, "\" \r")+"/")
				if inner = path.Join(root, inner); own && packages[inner] != nil && !slices.Contains(holds, inner) {
					holds = append(holds, inner)
				}
			}
		}
		if serves {
			target := "."
			if dir != root {
				target = "./" + relative(root, dir)
			}
			starts = append(starts, start{
				entry: packages[dir].main, dir: root, run: append([]string{"{{GO}}", "run", target}, subcommand...),
				language: place.Go, sure: true, rank: usualName(dir), holds: holds,
			})
		}
	}
	return starts
}

func readGoPackages(p project) map[string]*goPackage {
	serves := regexp.MustCompile(`\bListenAndServe\b|\bhttp\.Serve\(|\.Serve\(\w+\)|\b(?:gin\.(?:Default|New)|echo\.New|fiber\.New)\(`)
	subcommand := regexp.MustCompile(`(?:Use|Name):\s*"(serve|server|web)[" ]`)
	packages := map[string]*goPackage{}
	for _, name := range p.files {
		if path.Ext(name) != ".go" || place.IsTest(name) {
			continue
		}
		text := p.text(name)
		file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.ImportsOnly)
		if err != nil || strings.Contains(text, "//go:build ignore") {
			continue
		}
		dir := path.Dir(name)
		if packages[dir] == nil {
			packages[dir] = &goPackage{}
		}
		found := packages[dir]
		if file.Name.Name == "main" && strings.Contains(text, "func main(") {
			found.main = name
		}
		for _, imported := range file.Imports {
			found.imports = append(found.imports, strings.Trim(imported.Path.Value, "\"`"))
		}
		if strings.Contains(text, "Serve") || strings.Contains(text, ".New(") || strings.Contains(text, "gin.") {
			found.serves = found.serves || serves.MatchString(text)
		}
		if strings.Contains(text, ".Command{") {
			if use := subcommand.FindStringSubmatch(text); use != nil {
				found.subcommand = use[1]
			}
		}
	}
	return packages
}

// findSetup works out what must run before an application's first start. Go programs migrate as they start.
func findSetup(tree fs.FS, o Options) [][]string {
	switch o.Lang() {
	case "python":
		return pythonSetup(project{FS: tree}, o)
	case "javascript":
		return nodeSetup(project{FS: tree}, o)
	}
	return nil
}
