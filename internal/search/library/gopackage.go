package library

import (
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"path"
	"slices"
	"strings"

	"proofgate/internal/payload"
)

// goPackage is the exported declarations of a Go package.
type goPackage struct {
	functions []*ast.FuncDecl
	types     map[string]ast.Expr
}

func readGoPackage(p *project, dir string) goPackage {
	g := goPackage{types: map[string]ast.Expr{}}
	platform := build.Default
	platform.GOOS, platform.CgoEnabled = "linux", false
	platform.OpenFile = func(name string) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(p.text(name))), nil }
	for _, name := range p.files {
		if path.Dir(name) != dir || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			continue
		}
		tree, err := parser.ParseFile(token.NewFileSet(), name, p.text(name), parser.SkipObjectResolution)
		if builds, _ := platform.MatchFile(dir, path.Base(name)); err != nil || !builds || tree.Name.Name == "main" {
			continue
		}
		ast.Inspect(tree, func(node ast.Node) bool {
			if spec, is := node.(*ast.TypeSpec); is && spec.Name.IsExported() && spec.TypeParams == nil {
				g.types[spec.Name.Name] = spec.Type
			}
			fn, is := node.(*ast.FuncDecl)
			if is && fn.Name.IsExported() && fn.Type.TypeParams == nil {
				g.functions = append(g.functions, fn)
			}
			return !is
		})
	}
	return g
}

// members has each function and method once for each way to pass it the input. All of them compile.
func (g goPackage) members(class string) (all []member) {
	for _, fn := range g.functions {
		callee := g.callee(fn)
		for _, args := range g.holedArgs(fn, class) {
			code := callee + "(" + args + ")"
			if fn.Type.Results.NumFields() == 0 {
				code += "; show()"
			} else {
				code = "show(" + code + ")"
			}
			if callee != "" {
				all = append(all, member{Path: []string{fn.Name.Name}, code: code})
			}
		}
	}
	return all
}

// callee takes a method's receiver from a function that makes one, or else as a zero value.
func (g goPackage) callee(fn *ast.FuncDecl) string {
	if fn.Recv.NumFields() == 0 {
		return "lib." + fn.Name.Name
	}
	owner := strings.TrimPrefix(types.ExprString(fn.Recv.List[0].Type), "*")
	if g.types[owner] == nil {
		return ""
	}
	for _, maker := range g.functions {
		results := typesOf(maker.Type.Results)
		args, known := g.plainArgs(maker)
		made := "lib." + maker.Name.Name + "(" + strings.Join(args, ", ") + ")"
		switch {
		case maker.Recv != nil || !known || len(results) == 0 || types.ExprString(results[0].Type) != "*"+owner:
		case len(results) == 1:
			return made + "." + fn.Name.Name
		case len(results) == 2 && types.ExprString(results[1].Type) == "error":
			return "must(" + made + ")." + fn.Name.Name
		}
	}
	return "new(lib." + owner + ")." + fn.Name.Name
}

// typesOf has one field for each parameter or result.
func typesOf(list *ast.FieldList) (fields []*ast.Field) {
	if list == nil {
		return nil
	}
	for _, field := range list.List {
		names := field.Names
		if names == nil {
			names = []*ast.Ident{{}}
		}
		for _, name := range names {
			fields = append(fields, &ast.Field{Names: []*ast.Ident{name}, Type: field.Type})
		}
	}
	return fields
}

// plainArgs is false if some parameter has a type of which no value can be spelt. What is variadic is left out.
func (g goPackage) plainArgs(fn *ast.FuncDecl) (args []string, known bool) {
	for _, field := range typesOf(fn.Type.Params) {
		if _, variadic := field.Type.(*ast.Ellipsis); variadic {
			break
		}
		text := quoted(ordinaryWord)
		if guessed := guess(param{Name: field.Names[0].Name}); guessed.kind == textValue {
			text = quoted(guessed.text)
		} else if guessed.text == "folder" {
			text = "folder()"
		}
		args = append(args, append(atMost(1, g.holding(field.Type, text, 0)), g.zero(field.Type))[0])
	}
	return args, !slices.Contains(args, "")
}

func (g goPackage) holedArgs(fn *ast.FuncDecl, class string) (all []string) {
	args, known := g.plainArgs(fn)
	inputs := []string{"input", "fileOf(input)"}
	if class == payload.Traversal {
		inputs = []string{"input", "tarOf(input)", "zipOf(input)", "fileOf(tarOf(input))", "fileOf(zipOf(input))"}
	}
	for _, input := range inputs {
		for i, field := range typesOf(fn.Type.Params) {
			for _, holed := range g.holding(field.Type, input, 1) {
				if known {
					all = append(all, strings.Join(slices.Concat(args[:i], []string{holed}, args[min(i+1, len(args)):]), ", "))
				}
			}
		}
	}
	return all
}

// holding lists values of a type that hold a string. depth is how many structs deep it may lie.
func (g goPackage) holding(t ast.Expr, text string, depth int) (all []string) {
	name := types.ExprString(t)
	switch strings.TrimPrefix(name, "...") {
	case "string", "any", "interface{}":
		return []string{text}
	case "[]byte":
		return []string{"[]byte(" + text + ")"}
	case "[]string":
		return []string{"[]string{" + text + "}"}
	case "map[string]string":
		return []string{`map[string]string{"a": ` + text + "}"}
	case "io.Reader", "io.ReaderAt", "io.ReadSeeker", "*strings.Reader":
		return []string{"strings.NewReader(" + text + ")"}
	case "io.ReadCloser":
		return []string{"io.NopCloser(strings.NewReader(" + text + "))"}
	case "*bufio.Reader":
		return []string{"bufio.NewReader(strings.NewReader(" + text + "))"}
	}
	own, isPointer := strings.CutPrefix(name, "*")
	switch underlying := g.types[own].(type) {
	case *ast.Ident:
		if underlying.Name == "string" && !isPointer {
			return []string{"lib." + own + "(" + text + ")"}
		}
	case *ast.StructType:
		for _, field := range typesOf(underlying.Fields) {
			if depth > 0 && field.Names[0].IsExported() {
				for _, holed := range g.holding(field.Type, text, depth-1) {
					all = append(all, strings.Repeat("&", count(isPointer))+"lib."+own+"{"+field.Names[0].Name+": "+holed+"}")
				}
			}
		}
	}
	return all
}

// zero is some value of a type that holds no string, or "".
func (g goPackage) zero(t ast.Expr) string {
	name := types.ExprString(t)
	switch own, isPointer := strings.CutPrefix(name, "*"); {
	case name == "context.Context":
		return "context.Background()"
	case name == "io.Writer":
		return "os.Stdout"
	case name == "time.Duration":
		return "time.Second"
	case name == "bool":
		return "true"
	case slices.Contains(strings.Fields("int int8 int16 int32 int64 uint uint8 uint16 uint32 uint64 byte rune float32 float64 os.FileMode fs.FileMode"), name):
		return "1"
	case g.types[own] != nil:
		return strings.Repeat("*", count(!isPointer)) + "new(lib." + own + ")"
	case isPointer, strings.HasPrefix(name, "[]"), strings.HasPrefix(name, "map["), strings.HasPrefix(name, "func("), name == "error":
		return "nil"
	}
	return ""
}
