package generate

import (
	"embed"
	"fmt"
	"strings"
	"sync"
	"text/template"

	"proofgate/internal/finding"
	"proofgate/internal/repro"
	"proofgate/internal/setup/source"
)

//go:embed templates
var templateFiles embed.FS

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Delims("<%", "%>").Funcs(template.FuncMap{
		"quote": quote, "scalar": scalar, "input": inputValue, "list": flowList, "lines": block, "printable": finding.Printable,
		"marker": func() string { return repro.FillInMarker },
	}).ParseFS(templateFiles, "templates/*"))
})

// script is what the template of a language's script needs to know.
type script struct {
	// Load makes the function available, and Call calls it with the variable that holds the input.
	// In Go, Call is only the arguments of Callee.
	Load, Call, Callee string
	// Gaps are what the author has to mend in the call.
	Gaps    []string
	Imports []string
	// Paths are added to Python's search path.
	Paths []string

	// standIns says that setup wraps the programs of a command.
	standIns bool
	// Host is in the ordinary input of a function that makes requests.
	Host string
	// Constant is one of the module's, to point at Directory.
	Constant, Directory string
	// Database is the file that the function opens, and Driver the package that does it.
	Database, Driver string
	// Tattles gives SQL a function that prints.
	Tattles bool

	// These say how a serialised input is handed over.
	Encoding                                   string
	Pickle, Compressed, FromFile, Stream, Text bool
	// Callback says that a JavaScript function answers through one.
	Callback bool
	// Result is "text", "file", "status" or "" in C.
	Result string
	// Buffer says that a C function writes its answer to one.
	Buffer bool
}

func (s *script) gap(format string, args ...any) {
	s.Gaps = append(s.Gaps, finding.Printable(fmt.Sprintf(format, args...)))
}

func (p *plan) writeScript() {
	p.Lang = string(p.source.Language)
	switch p.source.Language {
	case source.Python:
		p.writePython()
	case source.JavaScript:
		p.writeJavaScript()
	case source.Go:
		p.writeGo()
	case source.C:
		p.writeC()
	default:
		if pattern(`(^|/)(pom\.xml|.*\.toml|.*[.-]lock(\.json|\.yaml)?)$`).MatchString(p.File) {
			p.gap("this is a dependency's finding: name its installed file under targets, and add a script under files that reaches it through your code")
		} else {
			p.gap("scripts are written only for Python, JavaScript, Go and C: add one under files, and set lang or name its programs in the policy's workspace.tools")
		}
		p.Run = []string{repro.FillInMarker, "{{INPUT}}"}
	}
	if p.Script.standIns {
		p.Run = append([]string{"sh", "-c", `PATH="$PWD/` + standInDirectory + `:$PATH" exec "$@"`, "sh"}, p.Run...)
	}
}

// addScript renders a file of the reproducer. Any placeholder in it came from the repository, and stays text.
func (p *plan) addScript(name, template string) {
	var text strings.Builder
	if err := templates().ExecuteTemplate(&text, template, p); err != nil {
		panic(err) // The templates are the program's own.
	}
	p.Files = append([]file{{name, repro.Escape(text.String())}}, p.Files...)
}

// Entry is the file whose function the script calls.
func (p *plan) Entry() string { return p.source.Path }

// Is reports whether the bug is of this kind.
func (p *plan) Is(name kind) bool { return p.Kind == name }

// draft renders the plan, and checks that a finished one parses.
func (p *plan) draft() (Draft, error) {
	var text strings.Builder
	if err := templates().ExecuteTemplate(&text, "reproducer.yml.tmpl", p); err != nil {
		return Draft{}, err
	}
	if !strings.Contains(text.String(), repro.FillInMarker) {
		if err := repro.Parse("the draft", []byte(text.String()), nil).Err; err != nil {
			return Draft{}, err
		}
	}
	return Draft{ID: p.ID, Text: text.String(), Summary: p.Summary, Dependency: p.dependency}, nil
}
