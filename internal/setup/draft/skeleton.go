package draft

import (
	"cmp"
	"embed"
	"path"
	"strconv"
	"strings"

	"proofgate/internal/payload"
	"proofgate/internal/place"
	"proofgate/internal/repro"
	"proofgate/internal/search/library"
	"proofgate/internal/setup/project"
)

//go:embed templates
var templates embed.FS

const program = "proofgate_poc.bin"

// filled is a template with a value for each $NAME. Any placeholder in it came from the repository, and stays text.
func filled(name string, pairs ...string) string {
	text, _ := templates.ReadFile("templates/" + name + ".tmpl") // The names are ours.
	return repro.Escape(strings.NewReplacer(append(pairs, "$MARK", repro.FillInMarker)...).Replace(string(text)))
}

// skeleton calls the entry's function with the input alone. why says what kept the search from doing better.
func skeleton(repository *project.Project, s Subject, class payload.Class, e entry, why string) repro.Draft {
	d := withInputs(repro.Draft{Comments: []string{"The search found nothing: " + why + "."}}, class, e, s.Given)
	d.Lang, d.Benign.StdoutIncludes = string(e.Language), "returned"
	script := func(name, template string, pairs ...string) {
		d.Files = map[string]string{name: filled(template, append(pairs, "$FUNCTION", cmp.Or(e.place().Function, "function"))...)}
	}
	switch {
	case e.Language == place.Python:
		root, module := library.PythonModule(func(name string) bool { return repository.Has(name) }, e.Path)
		script("proofgate_poc.py", "poc.py", "$ROOT", strconv.Quote(root), "$MODULE", strconv.Quote(module))
		d.Run = []string{"{{PYTHON}}", "proofgate_poc.py", "{{INPUT_FILE}}"}
	case e.Language == place.JavaScript:
		script("proofgate_poc.mjs", "poc.mjs", "$FILE", strconv.Quote("./"+e.Path))
		d.Run = []string{"{{NODE}}", "proofgate_poc.mjs", "{{INPUT_FILE}}"}
	case e.Language == place.Go:
		// A test in the function's own package can call what is not exported, in a main package too.
		dir := path.Dir(e.Path)
		moduleDir, _ := repository.Nearest(dir, "go.mod")
		script(path.Join(dir, "proofgate_poc_test.go"), "poc.go", "$PACKAGE", submatch(`(?m)^package\s+(\w+)`, repository.Text(e.Path)))
		d.Build = goTestBuild(moduleDir, dir)
		d.Run = []string{"./" + program, "-test.run=^TestProofgate$", "{{INPUT_FILE}}"}
	case path.Ext(e.Path) == ".c" || path.Ext(e.Path) == ".h":
		script("proofgate_poc.c", "poc.c", "$FILE", strconv.Quote(e.Path))
		d.Build = []string{"{{CC}}", "-g", "-fsanitize=address,undefined", "-o", program, "proofgate_poc.c"}
		d.Run = []string{"./" + program, "{{INPUT_FILE}}"}
	default:
		d.Lang, d.Run = "", []string{repro.FillInMarker, "{{INPUT}}"}
		d.Comments = append(d.Comments, gap("give run a command that passes the input to the code, and prints \"returned\" once it has"))
	}
	return d
}

func goTestBuild(moduleDir, dir string) []string {
	inside := path.Clean("./" + strings.TrimPrefix(dir+"/", moduleDir+"/"))
	return library.GoCommand("test", moduleDir, "-c", "-o", "{{ROOT}}/"+program, "./"+repro.Escape(inside))
}
