package probe

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"proofgate/internal/finding"
	"proofgate/internal/place"
)

// Dormant spoils the script in an attack, until its text passes through a statement that Waking has changed.
// The wake files of each language hold the same two words.
func Dormant(attack string) string { return strings.ReplaceAll(attack, "alert", "pgzzz") }

// Waking gives the files with which a statement wakes a dormant attack in its own copy of what it passes on,
// assigns or returns. If the change misses a value or breaks the file, that only loses a hit.
func Waking(tree fs.FS, file *place.File, statement finding.Span) map[string][]byte {
	var text string
	switch file.Language {
	case place.Go:
		return wakingGo(tree, file, statement)
	case place.Python:
		text = file.WrapValues(statement, place.Wrapping{Before: "_proofgate_wake((", After: "))"},
			place.Wrapping{Before: "*(_proofgate_call := _proofgate_wake_call(", After: "))[0], **_proofgate_call[1]"})
	default:
		text = file.WrapValues(statement, place.Wrapping{Before: "globalThis.proofgateWake(", After: ")"},
			place.Wrapping{Before: "...globalThis.proofgateWake([", After: "])"})
		if !strings.HasPrefix(text, "#!") {
			text = "// @ts-nocheck\n" + text
		}
	}
	return map[string][]byte{file.Path: []byte(text)}
}

func wakingGo(tree fs.FS, source *place.File, statement finding.Span) map[string][]byte {
	text, positions := []byte(strings.Join(source.Lines(), "\n")), token.NewFileSet()
	file, err := parser.ParseFile(positions, source.Path, text, 0)
	if err != nil {
		return nil
	}
	var wraps []wrap
	for node := range ast.Preorder(file) {
		if _, isStatement := node.(ast.Stmt); isStatement && statement.Holds(positions.Position(node.Pos()).Line) {
			for _, value := range slices.DeleteFunc(valuesOf(node), isConstant) {
				wraps = append(wraps, wrap{value, "pgprobeWake(", ")"})
			}
		}
	}
	if text = wrapped(positions, text, wraps); lacksGenerics(tree, path.Dir(source.Path)) {
		text = append([]byte("//go:build go1.21\n\n"), text...)
	}
	helper := append([]byte("//go:build go1.21\n\n"), inPackage("golang/wake.go", file)...)
	return map[string][]byte{source.Path: text, path.Join(path.Dir(source.Path), "proofgate_wake.go"): helper}
}

// valuesOf lists what a statement assigns or returns, and the arguments of its outermost calls.
func valuesOf(statement ast.Node) (values []ast.Expr) {
	var outermost []ast.Expr
	single := false
	switch s := statement.(type) {
	case *ast.ExprStmt:
		outermost = []ast.Expr{s.X}
	case *ast.AssignStmt:
		outermost, single = s.Rhs, len(s.Lhs) == len(s.Rhs)
		// What a variable held before is not this statement's.
		if added, is := addedTo(s.Lhs[0], s.Rhs[0]); is {
			return added
		}
	case *ast.ReturnStmt:
		outermost, single = s.Results, len(s.Results) > 1
	case *ast.DeclStmt:
		for _, spec := range s.Decl.(*ast.GenDecl).Specs {
			if spec, is := spec.(*ast.ValueSpec); is && len(spec.Names) == len(spec.Values) {
				outermost, single = append(outermost, spec.Values...), true
			}
		}
	}
	for _, value := range outermost {
		call, isCall := value.(*ast.CallExpr)
		if single || !isCall {
			values = append(values, value)
		}
		if isCall {
			values = append(values, call.Args...)
		}
	}
	return values
}

// addedTo takes apart append(target, more) and target + more.
func addedTo(target, value ast.Expr) (added []ast.Expr, is bool) {
	switch value := value.(type) {
	case *ast.CallExpr:
		if types.ExprString(value.Fun) == "append" {
			return slices.Clone(value.Args[1:]), true
		}
	case *ast.BinaryExpr:
		added, is = addedTo(target, value.X)
		return append(added, value.Y), is
	}
	return nil, types.ExprString(value) == types.ExprString(target)
}

// isConstant also picks a type and nil, none of which a generic function can pass on.
func isConstant(value ast.Expr) bool {
	for node := range ast.Preorder(value) {
		name, isName := node.(*ast.Ident)
		if _, isCall := node.(*ast.CallExpr); isCall || isName && name.Obj != nil && name.Obj.Kind == ast.Var {
			return false
		}
	}
	return true
}

func lacksGenerics(tree fs.FS, dir string) bool {
	manifest, err := fs.ReadFile(tree, path.Join(dir, "go.mod"))
	if err != nil {
		return dir != "." && lacksGenerics(tree, path.Dir(dir))
	}
	return !regexp.MustCompile(`(?m)^go 1\.(1[89]|[2-9]\d)`).Match(manifest)
}
