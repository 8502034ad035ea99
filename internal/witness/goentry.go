package witness

import (
	"go/ast"
	"go/token"
	"hash/crc32"
	"slices"
	"strings"
)

// watchEntries marks where a program begins and ends, and the functions that a reproducer or a server calls.
func (s *goSource) watchEntries(calls []string) {
	replaced := s.replacements()
	for _, f := range s.functions() {
		at, key := f.body.Lbrace+1, crc32.ChecksumIEEE([]byte(s.name+f.name))>>8
		declaration, _ := f.Node.(*ast.FuncDecl)
		switch isMain := f.name == "main" && s.file.Name.Name == "main" && declaration.Recv == nil; {
		case isMain && s.own:
			s.insert(at, "defer @Exit(); ")
		case isMain:
			s.insert(at, "defer @Exit(); @Program(); ")
		case s.own && replaced[f.Node] != "":
			s.insert(at, "if @Wanted(%d) { @StandIn(%q, %q%s) }; ", key, "standin", replaced[f.Node], f.arguments())
		case s.own && strings.HasPrefix(f.name, "Test"):
			s.insert(at, "defer @Linger(); ")
		case s.own && f.arguments() != "":
			s.insert(at, "if @Wanted(%d) { @StandIn(%q, %q%s) }; ", key, "handed", f.name, f.arguments())
		case s.own:
		case s.requestOf(f) != "":
			s.insert(at, "@Served(%s); ", s.requestOf(f))
		case slices.Contains(calls, f.name) && f.name != "init" && f.arguments() != "":
			s.insert(at, "if @MayCall(%q) && @Wanted(%d) { @Entered(%s) }; ", f.name, key, f.arguments()[1:])
		}
	}
}

// requestOf names the parameter that holds a handler's request.
func (s *goSource) requestOf(f function) string {
	for _, field := range f.parameters {
		kind := field.Type
		if pointer, ok := kind.(*ast.StarExpr); ok {
			kind = pointer.X
		}
		isRequest := s.qualified(kind) == "net/http.Request" && len(f.parameters) > 1
		if (isRequest || slices.Contains([]string{"gin.Context", "echo.Context", "fiber.Ctx"}, s.textOf(kind))) && len(field.Names) > 0 && field.Names[0].Name != "_" {
			return field.Names[0].Name
		}
	}
	return ""
}

// replacements are the reproducer's functions that it assigns to variables which it did not declare, with those names.
func (s *goSource) replacements() map[ast.Node]string {
	replaced := map[ast.Node]string{}
	for node := range ast.Preorder(s.file) {
		assignment, ok := node.(*ast.AssignStmt)
		if !ok || !s.own || assignment.Tok != token.ASSIGN || len(assignment.Lhs) != len(assignment.Rhs) {
			continue
		}
		for i, target := range assignment.Lhs {
			name, isName := target.(*ast.Ident)
			inOtherFile := isName && name.Obj == nil && name.Name != "_"
			if !inOtherFile && s.qualified(target) == "" {
				continue
			}
			var value ast.Node = assignment.Rhs[i]
			if name, ok := value.(*ast.Ident); ok && name.Obj != nil {
				value, _ = name.Obj.Decl.(ast.Node)
			}
			replaced[value] = s.textOf(target)
		}
	}
	return replaced
}
