package witness

import (
	"go/parser"
	"go/token"
	"strings"
	"testing"
	"testing/fstest"

	"proofgate/internal/finding"
)

func TestGoInsertionsNest(t *testing.T) {
	for statement, want := range map[string]string{
		`os.Open(r.FormValue("a") + ".txt")`: `os.Open(@Sink("read", "os.Open", @Use(0, r.FormValue("a")) + ".txt"))`,
		`w.Write([]byte(r.FormValue("a")))`:  `}; (@Reply{To: w}).Write([]byte(@Use(0, r.FormValue("a"))))`,
		`exec.Command(r.Host).Run()`:         `}; @Cmd(exec.Command(r.Host)).Run()`,
		`c := exec.Command(r.Host)`:          `(exec.Command(r.Host)); if @Ended(0) { @Made(0, "", c) }`,
	} {
		source := "package p\nimport (\"net/http\"; \"os\"; \"os/exec\")\nfunc f(w http.ResponseWriter, r *http.Request) {\n" + statement + "\n}\n"
		place := finding.Place{File: "p.go", Lines: finding.Span{First: 3, Last: 5}, Statement: finding.Span{First: 4, Last: 4}}
		tree := fstest.MapFS{"go.mod": {Data: []byte("module m\ngo 1.22\n")}, "p.go": {Data: []byte(source)}}
		text := parseGo(tree, "p.go").instrument([]finding.Place{place}, nil)
		_, err := parser.ParseFile(token.NewFileSet(), "p.go", text, 0)
		if got := strings.ReplaceAll(strings.Split(text, "\n")[3], "_proofgate.", "@"); err != nil || !strings.HasSuffix(got, want) {
			t.Errorf("%s became %s (%v), want it to end in %s", statement, got, err, want)
		}
	}
}
