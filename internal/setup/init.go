package setup

import (
	"embed"
	"errors"
	"io/fs"
	"path"
	"strconv"
	"strings"
	"text/template"

	"proofgate/internal/finding"
	"proofgate/internal/setup/project"
)

// Where Init writes.
const (
	PolicyFile   = finding.PolicyFile
	WorkflowFile = ".github/workflows/proofgate.yml"
)

//go:embed templates
var templateFiles embed.FS

// Initialised says what Init did.
type Initialised struct {
	// Kinds name the ecosystems that were recognised.
	Kinds []string
	// Wrote and Kept are paths. A file is kept if it was there before.
	Wrote, Kept []string
}

// Init writes a policy that fits the repository, and a workflow that only reports.
func Init(repository *project.Project) (Initialised, error) {
	l := readLayout(repository)
	result := Initialised{Kinds: l.Kinds}
	templates := template.Must(template.New("").Delims("<%", "%>").Funcs(template.FuncMap{"list": quotedList}).ParseFS(templateFiles, "templates/*"))
	for _, name := range []string{PolicyFile, WorkflowFile} {
		var text strings.Builder
		if err := templates.ExecuteTemplate(&text, path.Base(name)+".tmpl", l); err != nil {
			return result, err
		}
		if other := strings.TrimSuffix(name, ".yml") + ".yaml"; repository.Has(other) {
			result.Kept = append(result.Kept, other)
			continue
		}
		switch err := repository.Create(name, text.String()); {
		case errors.Is(err, fs.ErrExist):
			result.Kept = append(result.Kept, name)
		case err != nil:
			return result, err
		default:
			result.Wrote = append(result.Wrote, name)
		}
	}
	return result, nil
}

func quotedList(items []string) string {
	spelt := make([]string, len(items))
	for i, item := range items {
		if spelt[i] = item; strings.ContainsFunc(item, isUnusual) {
			spelt[i] = strconv.Quote(item)
		}
	}
	return "[" + strings.Join(spelt, ", ") + "]"
}
