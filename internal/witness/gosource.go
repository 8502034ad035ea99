package witness

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"proofgate/internal/finding"
)

// goSource is a Go file and what to insert into it. Nothing that is inserted has a line's end, so lines keep their numbers.
// Names are resolved by the parser alone: to check types would take as long as the build.
type goSource struct {
	name, text string
	module     goModule
	own        bool
	file       *ast.File
	lines      *token.File
	// imports has the path behind each package's name.
	imports map[string]string
	edits   []insertion
	// head goes before the text, and tail is declarations to add.
	head, tail string
	// generics says that the file may call generic functions.
	generics bool
}

type insertion struct {
	at   token.Pos
	text string
	// rank and then nesting order the insertions at one position.
	rank, nesting int
}

// The ranks: what ends here goes before what begins, and a statement goes before its first expression.
const (
	closing = iota
	openingBlock
	wholeStatement
	openingExpression
)

func parseGo(tree fs.FS, name string) *goSource {
	module, found := moduleOf(tree, name)
	if !found || path.Ext(name) != ".go" {
		return nil
	}
	data, _ := fs.ReadFile(tree, name)
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, name, data, 0)
	if err != nil {
		return nil
	}
	s := &goSource{name: name, text: string(data), module: module, file: file, lines: positions.File(file.Pos()), imports: map[string]string{}}
	s.generics = !module.old && !module.vendored
	// A constraint raises one file's version of Go, but a file can have only one.
	if before := s.text[:s.lines.Offset(file.Package)]; module.old && !module.vendored && !strings.Contains(before, "build ") {
		s.head, s.generics = "//go:build go1.21\n\n//line :1:1\n", true
	}
	for _, spec := range file.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value)
		local := path.Base(imported)
		if spec.Name != nil {
			local = spec.Name.Name
		}
		s.imports[local] = imported
	}
	return s
}

// line takes no notice of //line comments.
func (s *goSource) line(at token.Pos) int { return s.lines.PositionFor(at, false).Line }

func (s *goSource) textOf(node ast.Node) string {
	return s.text[s.lines.Offset(node.Pos()):s.lines.Offset(node.End())]
}

// insert takes "@" in the format for the witness's package.
func (s *goSource) insert(at token.Pos, format string, args ...any) {
	s.edits = append(s.edits, insertion{at, fmt.Sprintf(strings.ReplaceAll(format, "@", "_proofgate."), args...), wholeStatement, 0})
}

func (s *goSource) surround(node ast.Node, after, format string, args ...any) {
	s.insert(node.Pos(), format, args...)
	length, opening := int(node.End()-node.Pos()), &s.edits[len(s.edits)-1]
	opening.rank, opening.nesting = openingExpression, -length
	if _, isStatement := node.(ast.Stmt); isStatement {
		opening.rank = openingBlock
	}
	s.edits = slices.Insert(s.edits, 0, insertion{node.End(), after, closing, length})
}

// instrument gives the file with calls of the witness, or "" if it needs none.
func (s *goSource) instrument(places map[uint64]finding.Place, calls []string) string {
	s.watchEntries(calls)
	for _, key := range slices.Sorted(maps.Keys(places)) {
		if places[key].File == s.name {
			s.watchPlace(fmt.Sprintf("_proofgate.At(%d)", key), places[key])
		}
	}
	s.watchSinks()
	if len(s.edits) == 0 && s.tail == "" {
		return ""
	}
	s.insert(s.file.Name.End(), "; import _proofgate %q", s.module.path+"/"+goPackage)
	slices.SortStableFunc(s.edits, func(a, b insertion) int { return cmp.Or(int(a.at-b.at), a.rank-b.rank, a.nesting-b.nesting) })
	var text strings.Builder
	from := 0
	for _, edit := range s.edits {
		text.WriteString(s.text[from:s.lines.Offset(edit.at)] + edit.text)
		from = s.lines.Offset(edit.at)
	}
	return s.head + strings.TrimPrefix(text.String(), "\ufeff") + s.text[from:] + "\n" + s.tail
}

// qualified is "path.Name" for a name from an imported package, or "".
func (s *goSource) qualified(expression ast.Expr) string {
	if selector, ok := expression.(*ast.SelectorExpr); ok {
		if name, ok := selector.X.(*ast.Ident); ok && name.Obj == nil && s.imports[name.Name] != "" {
			return s.imports[name.Name] + "." + selector.Sel.Name
		}
	}
	return ""
}

// function is a declared or a literal one.
type function struct {
	ast.Node
	name       string
	body       *ast.BlockStmt
	parameters []*ast.Field
}

// functions lists outer ones before those in them.
func (s *goSource) functions() (all []function) {
	for node := range ast.Preorder(s.file) {
		switch node := node.(type) {
		case *ast.FuncLit:
			all = append(all, function{Node: node, body: node.Body, parameters: node.Type.Params.List})
		case *ast.FuncDecl:
			if parameters := node.Type.Params.List; node.Body != nil {
				if node.Recv != nil {
					parameters = slices.Concat(parameters, node.Recv.List)
				}
				all = append(all, function{node, node.Name.Name, node.Body, parameters})
			}
		}
	}
	return all
}

// arguments is its parameters' names, each after a comma.
func (f function) arguments() (list string) {
	for _, field := range f.parameters {
		for _, name := range field.Names {
			if name.Name != "_" {
				list += ", " + name.Name
			}
		}
	}
	return list
}

func isVariable(node ast.Node) bool {
	name, ok := node.(*ast.Ident)
	return ok && name.Obj != nil && name.Obj.Kind == ast.Var && name.Name != "_"
}

// isComputedText reports whether an expression surely has one value, and is no constant, so that a
// generic function can pass it on with its type unchanged.
func (s *goSource) isComputedText(expression ast.Expr) bool {
	switch expression := expression.(type) {
	case *ast.BinaryExpr:
		return expression.Op == token.ADD && (s.isComputedOperand(expression.X) || s.isComputedOperand(expression.Y))
	case *ast.IndexExpr:
		return s.isComputedText(expression.X)
	case *ast.SelectorExpr:
		return s.isComputedText(expression.X)
	case *ast.CallExpr:
		if method, ok := expression.Fun.(*ast.SelectorExpr); ok && method.Sel.Name == "String" && len(expression.Args) == 0 {
			return true
		}
		return slices.Contains([]string{"fmt.Sprintf", "fmt.Sprint", "strings.Join", "strings.ReplaceAll", "path.Join", "path/filepath.Join"},
			s.qualified(expression.Fun)) || readsRequest(expression)
	}
	return isVariable(expression)
}

// isComputedOperand takes any call, since an operand has one value.
func (s *goSource) isComputedOperand(operand ast.Expr) bool {
	_, isCall := ast.Unparen(operand).(*ast.CallExpr)
	return isCall || s.isComputedText(ast.Unparen(operand))
}

// readsRequest knows the methods that give one parameter of a request in net/http, gin, echo and chi.
func readsRequest(call *ast.CallExpr) bool {
	selector, ok := call.Fun.(*ast.SelectorExpr)
	if !ok {
		return false
	}
	if inner, ok := selector.X.(*ast.CallExpr); ok && selector.Sel.Name == "Get" {
		method, ok := inner.Fun.(*ast.SelectorExpr)
		return ok && method.Sel.Name == "Query"
	}
	if field, ok := selector.X.(*ast.SelectorExpr); ok && selector.Sel.Name == "Get" {
		return slices.Contains([]string{"Header", "Form", "PostForm"}, field.Sel.Name)
	}
	return slices.Contains([]string{"FormValue", "PostFormValue", "PathValue", "URLParam", "QueryParam", "DefaultQuery", "GetHeader", "UserAgent"}, selector.Sel.Name)
}
