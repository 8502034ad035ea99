package witness

import (
	"fmt"
	"go/ast"
	"hash/crc32"
	"path"
	"slices"
	"strings"
)

// functionSink gives the kind of a function of the standard library, and which of its parameters is the string that matters.
func functionSink(name string) (kind Kind, position int) {
	switch name {
	case "os.Open", "os.ReadFile", "io/ioutil.ReadFile":
		return ReadFile, 0
	case "net/http.ServeFile":
		return ReadFile, 2
	case "os.Create", "os.OpenFile", "os.WriteFile", "io/ioutil.WriteFile", "os.Remove", "os.RemoveAll", "os.Mkdir", "os.MkdirAll", "os.Truncate", "os.Chmod":
		return WriteFile, 0
	case "os.Rename", "os.Link", "os.Symlink":
		return WriteFile, 1
	case "net/http.Get", "net/http.Head", "net/http.Post", "net/http.PostForm":
		return Connect, 0
	case "net/http.NewRequest", "net.Dial", "net.DialTimeout":
		return Connect, 1
	case "net/http.NewRequestWithContext":
		return Connect, 2
	case "net/http.Redirect":
		return Redirect, 2
	case "regexp.Compile", "regexp.MustCompile", "regexp.MatchString":
		return Regexp, 0
	}
	return "", 0
}

// methodSink goes by a method's name, and by what its receiver is called.
func (s *goSource) methodSink(call *ast.CallExpr, method *ast.SelectorExpr) (kind Kind, position int) {
	name, receiver := strings.TrimSuffix(method.Sel.Name, "Context"), strings.ToLower(s.textOf(method.X))
	switch name {
	case "Query", "QueryRow", "Queryx", "QueryRowx", "Exec", "MustExec", "Prepare", "Raw", "Where":
		first := strings.ToLower(s.textOf(call.Args[0]))
		if name != method.Sel.Name || strings.HasSuffix(first, "ctx") || strings.HasPrefix(first, "context.") || strings.HasSuffix(first, "context()") {
			return SQL, 1
		}
		return SQL, 0
	case "Get", "Head", "Post", "PostForm":
		if strings.HasSuffix(receiver, "client") {
			return Connect, 0
		}
	case "Parse":
		if strings.HasSuffix(s.imports["template"], "/template") || strings.Contains(receiver, ".new(") {
			return Template, 0
		}
	case "Redirect":
		return Redirect, 1
	}
	return "", 0
}

// watchSinks changes the calls, since a changed standard library would have to be compiled for every build.
func (s *goSource) watchSinks() {
	run, helper := map[ast.Expr]bool{}, ""
	for node := range ast.Preorder(s.file) {
		call, ok := node.(*ast.CallExpr)
		if !ok {
			continue
		}
		method, ok := call.Fun.(*ast.SelectorExpr)
		if !ok {
			continue
		}
		switch name := s.qualified(method); {
		case s.isCommand(call):
			if !run[call] {
				helper = fmt.Sprintf("_proofgateCommand%x", crc32.ChecksumIEEE([]byte(s.name)))
				s.surround(call, ")", "%s(", helper)
			}
		case (name == "time.Sleep" || name == "time.AfterFunc" && len(call.Args) == 2) && !s.own:
			s.surround(call.Args[0], ")", "@Timer(")
		case name != "":
			if kind, i := functionSink(name); kind != "" && i < len(call.Args) && isSingle(call, name) {
				s.surround(call.Args[i], ")", "@Sink(%q, %q, ", kind, path.Base(name))
			}
		case len(call.Args) == 0:
			if slices.Contains([]string{"Run", "Start", "Output", "CombinedOutput"}, method.Sel.Name) && s.isCommand(method.X) {
				run[method.X] = true
				s.surround(method.X, ")", "@Cmd(")
			}
		case s.generics:
			// Only a lone argument may have several values.
			kind, i := s.methodSink(call, method)
			if kind != "" && i < len(call.Args) && (s.isComputedText(call.Args[i]) || len(call.Args) > 1 && s.isComputedOperand(call.Args[i])) {
				s.surround(call.Args[i], ")", "@Argument(%q, %q, ", kind, method.Sel.Name)
			}
		}
	}
	for local, imported := range s.imports {
		if imported == "os/exec" && helper != "" {
			s.tail += fmt.Sprintf("func %s(c *%s.Cmd) *%[2]s.Cmd { _proofgate.Command(c); return c }\n", helper, local)
			break
		}
	}
}

// isSingle reports whether each argument of a call is one value: a lone call may supply them all.
func isSingle(call *ast.CallExpr, name string) bool {
	takesOne := []string{"Open", "ReadFile", "Create", "Remove", "RemoveAll", "Get", "Head", "Compile", "MustCompile"}
	return len(call.Args) > 1 || slices.Contains(takesOne, path.Ext(name)[1:])
}

// isCommand reports whether an expression is plainly an *exec.Cmd.
func (s *goSource) isCommand(expression ast.Expr) bool {
	switch expression := expression.(type) {
	case *ast.CallExpr:
		return slices.Contains([]string{"os/exec.Command", "os/exec.CommandContext"}, s.qualified(expression.Fun))
	case *ast.StarExpr:
		return s.qualified(expression.X) == "os/exec.Cmd"
	case *ast.Ident:
		if !isVariable(expression) {
			return false
		}
		switch declaration := expression.Obj.Decl.(type) {
		case *ast.AssignStmt:
			return len(declaration.Lhs) == 1 && s.isCommand(declaration.Rhs[0])
		case *ast.Field:
			return s.isCommand(declaration.Type)
		case *ast.ValueSpec:
			return s.isCommand(declaration.Type) || declaration.Type == nil && len(declaration.Names) == 1 && s.isCommand(declaration.Values[0])
		}
	}
	return false
}
