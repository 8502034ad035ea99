package place

import (
	"cmp"
	"go/ast"
	"go/parser"
	gotoken "go/token"
	"slices"
	"strconv"
)

// goOutliner visits the nodes that lie in one function, or in none.
type goOutliner struct {
	file     *File
	base     int
	function *function
	// names has the function literals that are places of their own.
	names map[*ast.FuncLit]literalName
}

type literalName struct {
	name string
	from gotoken.Pos
}

func (f *File) outlineGo() {
	// A file with errors still gives the declarations that parse.
	tree, _ := parser.ParseFile(gotoken.NewFileSet(), f.Path, f.text, parser.SkipObjectResolution)
	if tree == nil {
		return
	}
	ast.Walk(goOutliner{file: f, base: int(tree.FileStart), names: map[*ast.FuncLit]literalName{}}, tree)
	slices.SortStableFunc(f.statements, func(a, b statement) int { return cmp.Compare(a.from, b.from) })
}

func (o goOutliner) token(pos gotoken.Pos) int {
	at, _ := slices.BinarySearchFunc(o.file.tokens, int(pos)-o.base, func(t token, offset int) int {
		return cmp.Compare(t.offset, offset)
	})
	return at
}

func (o goOutliner) Visit(node ast.Node) ast.Visitor {
	switch n := node.(type) {
	case *ast.FuncDecl:
		if n.Body != nil {
			return o.enter(dotted(receiverName(n), n.Name.Name), n.Pos(), n.Body)
		}
	case *ast.FuncLit:
		if own, named := o.names[n]; named {
			return o.enter(own.name, own.from, n.Body)
		} else if o.function == nil {
			return o.enter("", n.Pos(), n.Body)
		}
	case *ast.ValueSpec:
		if o.function == nil && len(n.Values) == 1 {
			o.name(n.Values[0], n.Names[0].Name, n.Pos())
			o.add(n)
		}
	case *ast.CallExpr:
		o.nameHandler(n)
	case *ast.ReturnStmt:
		for _, result := range n.Results {
			o.name(result, "func", result.Pos())
		}
	case *ast.BlockStmt:
		o.addAll(n.List)
	case *ast.CaseClause:
		o.addAll(n.Body)
	case *ast.CommClause:
		o.addAll(n.Body)
	case *ast.LabeledStmt:
		o.addAll([]ast.Stmt{n.Stmt})
	case *ast.IfStmt:
		if next, chained := n.Else.(*ast.IfStmt); chained {
			o.add(next)
		}
	}
	return o
}

func receiverName(declaration *ast.FuncDecl) (name string) {
	if declaration.Recv != nil && len(declaration.Recv.List) > 0 {
		ast.Inspect(declaration.Recv.List[0].Type, func(n ast.Node) bool {
			if id, ok := n.(*ast.Ident); ok && name == "" {
				name = id.Name
			}
			return true
		})
	}
	return name
}

func (o goOutliner) enter(name string, from gotoken.Pos, body *ast.BlockStmt) goOutliner {
	if o.function != nil {
		name = dotted(o.function.name, name)
	}
	fn := &function{extent: extent{o.token(from), o.token(body.End())}, name: name, body: o.token(body.Pos())}
	if fn.from < fn.to {
		fn.parent, o.function = o.function, fn
		o.file.functions = append(o.file.functions, fn)
	}
	return o
}

// name looks through conversions and wrappers, as in http.HandlerFunc(func(...) {...}).
func (o goOutliner) name(value ast.Expr, name string, from gotoken.Pos) {
	switch v := value.(type) {
	case *ast.FuncLit:
		o.names[v] = literalName{name, from}
	case *ast.CallExpr:
		if len(v.Args) == 1 {
			o.name(v.Args[0], name, from)
		}
	}
}

func (o goOutliner) nameHandler(call *ast.CallExpr) {
	callee, isMethod := call.Fun.(*ast.SelectorExpr)
	if !isMethod || len(call.Args) < 2 {
		return
	}
	if literal, ok := call.Args[0].(*ast.BasicLit); ok {
		pattern, _ := strconv.Unquote(literal.Value)
		if name := routeName(callee.Sel.Name, pattern); name != "" {
			o.name(call.Args[len(call.Args)-1], name, call.Pos())
		}
	}
}

func (o goOutliner) addAll(list []ast.Stmt) {
	for _, s := range list {
		switch s.(type) {
		case *ast.BlockStmt, *ast.LabeledStmt, *ast.EmptyStmt, *ast.CaseClause, *ast.CommClause:
		default:
			o.add(s)
		}
	}
}

// add records a statement up to its first block.
func (o goOutliner) add(node ast.Node) {
	end := node.End()
	ast.Inspect(node, func(n ast.Node) bool {
		block, isBlock := n.(*ast.BlockStmt)
		if isBlock {
			end = min(end, block.Pos())
		}
		return !isBlock
	})
	if e := (extent{o.token(node.Pos()), o.token(end)}); e.from < e.to {
		o.file.statements = append(o.file.statements, statement{extent: e})
	}
}
