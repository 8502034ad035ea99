package witness

import (
	"fmt"
	"go/ast"
	"go/token"
	"slices"
	"strconv"

	"proofgate/internal/finding"
)

// watchPlace leaves a place unseen if no statement of Go begins there. index is an expression.
func (s *goSource) watchPlace(index string, place finding.Place) {
	var watched []function
	for _, f := range s.functions() {
		within := place.Lines.Holds(s.line(f.Pos())) && place.Lines.Holds(s.line(f.End()))
		nested := len(watched) > 0 && f.Pos() < watched[len(watched)-1].End()
		if !nested && (within || !place.HasFunction() && f.name != "init") {
			watched = append(watched, f)
		}
	}
	found := !place.HasStatement() && (len(watched) > 0 || !place.HasFunction())
	for _, f := range watched {
		s.insert(f.body.Lbrace+1, "if @Called(%s) { @Arguments(%[1]s%s); defer @Leave(%[1]s) }; ", index, f.arguments())
		if !place.HasFunction() {
			continue
		}
		for _, statement := range statementsOf(f.body) {
			at, line := statement.Pos(), s.line(statement.Pos())
			if statement.label.IsValid() {
				at = statement.label
			}
			if statement.afterElse {
				s.surround(statement, " }", "{ ")
			}
			if !found && place.Statement.Holds(line) {
				found = true
				s.watchStatement(index, statement.Stmt, at)
			} else if !place.Statement.Holds(line) {
				s.insert(at, "@Line(%s, %d); ", index, line)
			}
		}
	}
	if found {
		s.tail += fmt.Sprintf("func init() { _proofgate.Seen(%s) }\n", index)
	}
}

// statement is one that another can go before.
type statement struct {
	ast.Stmt
	// label is where its labels begin, if they must stay on it for break and continue.
	label token.Pos
	// afterElse says that it needs braces first.
	afterElse bool
}

func statementsOf(body *ast.BlockStmt) (all []statement) {
	for node := range ast.Preorder(body) {
		var list []ast.Stmt
		switch node := node.(type) {
		case *ast.BlockStmt:
			list = node.List
		case *ast.CaseClause:
			list = node.Body
		case *ast.CommClause:
			list = node.Body
		case *ast.IfStmt:
			if next, ok := node.Else.(*ast.IfStmt); ok {
				all = append(all, statement{Stmt: next, afterElse: true})
			}
		}
		for _, item := range list {
			inner := item
			for labelled, ok := inner.(*ast.LabeledStmt); ok; labelled, ok = inner.(*ast.LabeledStmt) {
				inner = labelled.Stmt
			}
			switch inner.(type) {
			case *ast.CaseClause, *ast.CommClause, *ast.EmptyStmt:
			case *ast.ForStmt, *ast.RangeStmt, *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
				all = append(all, statement{Stmt: inner, label: item.Pos()})
			default:
				all = append(all, statement{Stmt: inner})
			}
		}
	}
	slices.SortFunc(all, func(a, b statement) int { return int(a.Pos() - b.Pos()) })
	return all
}

func (s *goSource) watchStatement(index string, statement ast.Stmt, at token.Pos) {
	var used, made []chain
	var requests []*ast.CallExpr
	assignment, assigns := statement.(*ast.AssignStmt)
	ast.Inspect(statement, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.BlockStmt:
			return false
		case *ast.CallExpr:
			if readsRequest(node) {
				requests = append(requests, node)
			} else if writer := s.replyOf(node); writer != nil {
				s.surround(writer, "})", "(@Reply{Place: %s, To: ", index)
			}
		case *ast.KeyValueExpr:
			// The parser takes a field's name for a variable of that name.
			if key, ok := node.Key.(*ast.Ident); ok {
				key.Obj = nil
			}
		}
		root, steps := chainOf(node)
		if root == nil {
			return true
		}
		if assigns && slices.ContainsFunc(assignment.Lhs, func(target ast.Expr) bool { return target == node }) {
			made = append(made, chain{root.Name, steps})
		} else if root.Obj.Pos() < statement.Pos() || s.file.Scope.Lookup(root.Name) == root.Obj {
			used = append(used, chain{root.Name, steps})
		}
		return false
	})
	s.insert(at, "if @Reached(%s) { %s }; ", index, report("Uses", index, used))
	if assigns {
		s.insert(statement.End(), "; if @Ended(%s) { %s }", index, report("Made", index, made))
	}
	if !s.generics {
		return
	}
	if returned, ok := statement.(*ast.ReturnStmt); ok && len(returned.Results) > 0 && s.isComputedText(returned.Results[0]) {
		s.surround(returned.Results[0], ")", "@Result(%s, ", index)
	}
	for _, call := range requests {
		s.surround(call, ")", "@Use(%s, ", index)
	}
}

// chain is a variable, and the steps from it to a value.
type chain struct{ root, steps string }

// report passes variables to the witness. Under the race detector it passes their addresses, since to read one may be a race.
func report(function, index string, chains []chain) string {
	values, addresses := index, index
	for _, c := range chains {
		values, addresses = values+fmt.Sprintf(", %q, %s", c.steps, c.root), addresses+fmt.Sprintf(", %q, &%s", c.steps, c.root)
	}
	return fmt.Sprintf("if _proofgate.Racing { _proofgate.%s(%s) } else { _proofgate.%[1]s(%[3]s) }", function, addresses, values)
}

// replyOf is the http.ResponseWriter that a call takes for a plain writer, or nil.
func (s *goSource) replyOf(call *ast.CallExpr) ast.Expr {
	method, ok := call.Fun.(*ast.SelectorExpr)
	if !ok || len(call.Args) == 0 {
		return nil
	}
	writer := method.X
	if slices.Contains([]string{"fmt.Fprint", "fmt.Fprintf", "fmt.Fprintln", "io.WriteString"}, s.qualified(method)) ||
		method.Sel.Name == "Execute" && len(call.Args) == 2 || method.Sel.Name == "ExecuteTemplate" && len(call.Args) == 3 {
		writer = call.Args[0]
	} else if method.Sel.Name != "Write" {
		return nil
	}
	if isVariable(writer) {
		if field, ok := writer.(*ast.Ident).Obj.Decl.(*ast.Field); ok && s.qualified(field.Type) == "net/http.ResponseWriter" {
			return writer
		}
	}
	return nil
}

// chainOf takes apart a variable with fields and constant keys after it. A tab begins each step.
func chainOf(node ast.Node) (root *ast.Ident, steps string) {
	var inner ast.Expr
	switch node := node.(type) {
	case *ast.Ident:
		if isVariable(node) {
			return node, ""
		}
		return nil, ""
	case *ast.SelectorExpr:
		inner, steps = node.X, "\t."+node.Sel.Name
	case *ast.IndexExpr:
		inner, steps = node.X, keyStep(node.Index)
	case *ast.CallExpr:
		if method, ok := node.Fun.(*ast.SelectorExpr); ok && method.Sel.Name == "Get" && len(node.Args) == 1 && !readsRequest(node) {
			inner, steps = method.X, keyStep(node.Args[0])
		}
	}
	if steps == "" {
		return nil, ""
	}
	root, before := chainOf(inner)
	return root, before + steps
}

func keyStep(key ast.Expr) string {
	if literal, ok := key.(*ast.BasicLit); ok && literal.Kind == token.STRING {
		text, _ := strconv.Unquote(literal.Value)
		return "\t[" + text
	}
	return ""
}
