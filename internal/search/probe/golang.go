package probe

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
)

// GoEdits gives the Go files whose calls of net/http and of routers the probe wraps, and its own file for each of
// their packages. No line moves. A module's dependencies cannot be changed, so these calls are where a framework shows.
// The probe has no types, so a wrap may not compile: those that the compiler has complained of are left out.
func GoEdits(tree fs.FS, files []string, complaints string) map[string][]byte {
	edits := map[string][]byte{}
	for _, name := range files {
		source, err := fs.ReadFile(tree, name)
		if err != nil {
			continue
		}
		positions := token.NewFileSet()
		file, err := parser.ParseFile(positions, name, source, parser.SkipObjectResolution)
		if err != nil || bytes.Contains(source, []byte("//go:build ignore")) {
			continue
		}
		if wraps := unblamed(positions, wrapsOf(file), linesIn(complaints, name)); len(wraps) > 0 {
			edits[name] = wrapped(positions, source, wraps)
			edits[path.Join(path.Dir(name), "proofgate_probe.go")] = inPackage("golang/probe.go", file)
		}
	}
	return edits
}

// inPackage is one of the probe's files, as part of another file's package.
func inPackage(name string, file *ast.File) []byte {
	_, code, _ := strings.Cut(script(name), "\npackage probe\n")
	return []byte("package " + file.Name.Name + "\n" + code)
}

// linesIn lists a file's lines in the compiler's errors, whose paths start from the application's directory.
func linesIn(complaints, name string) (lines []int) {
	for complaint := range strings.Lines(complaints) {
		file, rest, _ := strings.Cut(complaint, ":")
		number, _, _ := strings.Cut(rest, ":")
		if line, err := strconv.Atoi(number); err == nil && strings.HasSuffix("/"+name, path.Clean("/"+file)) {
			lines = append(lines, line)
		}
	}
	return lines
}

// unblamed keeps the wraps that are not on some lines. If a line has none, any of the file's may be at fault.
func unblamed(positions *token.FileSet, wraps []wrap, lines []int) []wrap {
	kept := slices.Clone(wraps)
	for _, line := range lines {
		isThere := func(w wrap) bool {
			return positions.Position(w.Pos()).Line <= line && line <= positions.Position(w.End()).Line
		}
		if kept = slices.DeleteFunc(kept, isThere); !slices.ContainsFunc(wraps, isThere) {
			return nil
		}
	}
	return kept
}

// wrap is the text to put around a node.
type wrap struct {
	ast.Node
	before, after string
}

// wrapped takes outer wraps before those in them.
func wrapped(positions *token.FileSet, source []byte, wraps []wrap) (edited []byte) {
	inserts := map[int]string{}
	for _, w := range wraps {
		start, end := positions.Position(w.Pos()).Offset, positions.Position(w.End()).Offset
		inserts[start], inserts[end] = inserts[start]+w.before, w.after+inserts[end]
	}
	done := 0
	for _, at := range slices.Sorted(maps.Keys(inserts)) {
		edited, done = append(append(edited, source[done:at]...), inserts[at]...), at
	}
	return append(edited, source[done:]...)
}

// goFile finds the calls of one file. It has no types, so it goes by the names that a framework's types were given.
type goFile struct {
	// imports maps the file's name for a package to its path, and holds a variable's to what it holds.
	imports, holds map[string]string
	wrap           func(node ast.Node, before, after string)
}

func wrapsOf(file *ast.File) (wraps []wrap) {
	f := goFile{imports: map[string]string{}, holds: map[string]string{}, wrap: func(node ast.Node, before, after string) {
		wraps = append(wraps, wrap{node, before, after})
	}}
	isWeb := false
	for _, spec := range file.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value)
		if version := path.Base(imported); strings.Trim(version, "v0123456789") == "" {
			imported = path.Dir(imported)
		}
		name := path.Base(imported)
		if spec.Name != nil {
			name = spec.Name.Name
		}
		f.imports[name] = imported
		isWeb = isWeb || imported == "net/http" || routerType(imported) != "" || path.Base(imported) == "httprouter"
	}
	if isWeb {
		ast.Inspect(file, f.visit)
	}
	return wraps
}

func routerType(imported string) string {
	return map[string]string{
		"github.com/gin-gonic/gin": "Engine", "github.com/go-chi/chi": "Mux", "github.com/labstack/echo": "Echo", "github.com/gorilla/mux": "Router",
	}[imported]
}

func (f goFile) visit(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.FuncDecl:
		clear(f.holds)
	case *ast.Field:
		kind := strings.TrimPrefix(types.ExprString(node.Type), "*")
		owner, name, _ := strings.Cut(kind, ".")
		for _, variable := range node.Names {
			if name == "Context" && routerType(f.imports[owner]) != "" {
				f.holds[variable.Name] = "context"
			} else if kind == "url.Values" {
				f.holds[variable.Name] = "field"
			}
		}
	case *ast.AssignStmt:
		if variable, isName := node.Lhs[0].(*ast.Ident); isName {
			f.holds[variable.Name] = f.partOf(node.Rhs[0])
		}
	case *ast.IndexExpr:
		if part := f.partOf(node.X); part != "" && part != "context" && part != "decoder" {
			f.wrap(node.Index, fmt.Sprintf("pgprobeRead(%q, ", part), ")")
		}
	case *ast.CallExpr:
		if method, isMethod := node.Fun.(*ast.SelectorExpr); isMethod && !node.Ellipsis.IsValid() {
			f.call(node, method.X, method.Sel.Name)
		}
	}
	return true
}

// partOf says which part of a request an expression is, or "".
func (f goFile) partOf(expression ast.Expr) string {
	switch text := types.ExprString(expression); {
	case strings.HasSuffix(text, "URL.Query()"), strings.HasSuffix(text, ".QueryParams()"):
		return "query"
	case strings.HasSuffix(text, ".PostForm"):
		return "form"
	case text == "r.Form", text == "req.Form", strings.HasSuffix(text, "equest.Form"):
		return "field"
	case text == "r.Header", text == "req.Header", strings.HasSuffix(text, "equest.Header"), strings.HasSuffix(text, "Request().Header"):
		return "header"
	case strings.HasPrefix(text, "json.NewDecoder(") && strings.HasSuffix(text, ")") && !strings.Contains(text, ")."):
		return "decoder"
	default:
		return f.holds[text]
	}
}

func (f goFile) call(call *ast.CallExpr, receiver ast.Expr, method string) {
	is := func(names string) bool { return slices.Contains(strings.Fields(names), method) }
	owner, part, args := types.ExprString(receiver), f.partOf(receiver), call.Args
	if router := routerType(f.imports[owner]); router != "" && is("New Default NewRouter NewMux") {
		f.wrap(call, "pgprobeRouter(", fmt.Sprintf(").(*%s.%s)", owner, router))
		return
	}
	if len(args) == 0 {
		return
	}
	read := func(where string) { f.wrap(args[0], fmt.Sprintf("pgprobeRead(%q, ", where), ")") }
	shape := func(where string, target ast.Expr) { f.wrap(target, fmt.Sprintf("pgprobeShape(%q, ", where), ")") }
	switch context := part == "context"; {
	case is("FormValue") && f.imports[owner] == "":
		read("field")
	case is("PostFormValue"), context && is("PostForm DefaultPostForm GetPostForm PostFormArray"):
		read("form")
	case is("ParseMultipartForm"):
		f.wrap(args[0], "pgprobeMultipart(", ")")
	case is("ReadAll Copy NewDecoder") && slices.Contains([]string{"io", "ioutil", "xml", "yaml"}, owner) && isBody(args[len(args)-1]):
		f.wrap(args[len(args)-1], "pgprobeBody(", ")")
	case is("FormFile"):
		read("file")
	case is("Cookie") && len(args) == 1 && (context || len(owner) <= 3 || strings.Contains(owner, "equest")):
		read("cookie")
	case context && is("Query DefaultQuery GetQuery QueryArray QueryParam"):
		read("query")
	case context && is("GetHeader"):
		read("header")
	case is("Get Has Values") && part != "" && part != "decoder" && !context:
		read(part)
	case part == "decoder" && is("Decode"), context && is("BindJSON ShouldBindJSON ShouldBindBodyWith ShouldBindBodyWithJSON"):
		shape("json", args[0])
	case owner == "json" && is("Unmarshal") && len(args) == 2, owner == "render" && is("Decode DecodeJSON") && len(args) == 2:
		shape("json", args[1])
	// Its argument must keep its type, so it is named twice.
	case owner == "render" && is("Bind") && len(args) == 2 && !strings.ContainsAny(types.ExprString(args[1]), "({"):
		f.wrap(call, fmt.Sprintf(`func() error { pgprobeShape("json", %s); return `, types.ExprString(args[1])), " }()")
	case is("Decode") && len(args) == 2 && slices.Contains([]string{"query", "form", "field"}, f.partOf(args[1])):
		shape(f.partOf(args[1]), args[0])
	case context && is("BindQuery ShouldBindQuery"):
		shape("query", args[0])
	case context && is("Bind ShouldBind ShouldBindWith BindWith"):
		shape("posted", args[0])
	case len(args) == 2 && is("Handle HandleFunc") && (owner == "http" || isPattern(args[0])):
		f.wrap(args[0], `pgprobeRoute("", `, ")")
	case len(args) == 2 && is("GET POST PUT PATCH DELETE"):
		f.wrap(args[0], fmt.Sprintf("pgprobeRoute(%q, ", method), ")")
	}
}

func isBody(argument ast.Expr) bool {
	text := types.ExprString(argument)
	return text == "r.Body" || text == "req.Body" || strings.HasSuffix(text, "equest.Body") || strings.HasSuffix(text, "Request().Body")
}

// isPattern tells a route from the first argument of another method named Handle.
func isPattern(argument ast.Expr) bool {
	text := types.ExprString(argument)
	return strings.Contains(text, "/") || strings.Contains(strings.ToLower(text), "pat")
}
