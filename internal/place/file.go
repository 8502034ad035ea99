// Package place finds the function and the statement of a line, and follows them from one revision to another.
//
// Nothing is run, and broken code is never an error: where no function is found, the file is the place.
// A callback with no name is part of the function that holds it, since that is where its guards are.
// A route's handler and a function that is returned run on their own, so each is a place: get(/ping), wrap.func.
package place

import (
	"path"
	"slices"
	"strings"

	"proofgate/internal/decode"
	"proofgate/internal/finding"
)

// Language is a family of syntax. The first three are spelled as a reproducer's lang.
type Language string

// TypeScript is read as JavaScript. CLike is any other language with its functions in braces.
const (
	Python     Language = "python"
	JavaScript Language = "javascript"
	Go         Language = "go"
	CLike      Language = "c"
)

// LanguageOf goes by the file's extension, and is "" for a language whose functions are not found.
func LanguageOf(name string) Language {
	switch strings.ToLower(path.Ext(name)) {
	case ".py", ".pyw":
		return Python
	case ".js", ".cjs", ".mjs", ".ts", ".cts", ".mts", ".jsx", ".tsx":
		return JavaScript
	case ".go":
		return Go
	case ".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".java", ".cs", ".php", ".rs", ".kt", ".swift":
		return CLike
	}
	return ""
}

// IsTest reports whether a file's name is that of a test.
func IsTest(name string) bool {
	name = "/" + name
	marks := []string{"/test_", "/conftest", "/test/", "/tests/", "/__tests__/", "/spec/", "/e2e/", "/test.", "/tests.", ".test.", "_test.", ".spec."}
	return slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(name, mark) })
}

func languageOfScript(text string) Language {
	switch first, _, _ := strings.Cut(text, "\n"); {
	case !strings.HasPrefix(first, "#!"):
	case strings.Contains(first, "python"):
		return Python
	case strings.Contains(first, "node"):
		return JavaScript
	}
	return ""
}

// File is the outline of one source file. It does not change, so goroutines may share it.
type File struct {
	Path     string
	Language Language

	text   string
	lines  []string
	tokens []token
	// functions are in the order in which they start, and so are statements.
	functions  []*function
	statements []statement
}

// extent is the tokens from one index up to another.
type extent struct{ from, to int }

func (e extent) holds(token int) bool { return e.from <= token && token < e.to }

type function struct {
	// extent starts with what decides who may call it: its decorators, or the call that makes it a route.
	extent
	// name is dotted, and "" for a callback at module level.
	name   string
	body   int
	parent *function
}

// statement is a simple statement, the header of a compound one, or the stretch of either between two blocks.
type statement struct {
	extent
	owner *function
	// depth counts the Python blocks around it.
	depth int
	// idle marks what cannot be seen to run, such as else or a closing bracket.
	idle bool
}

// Parse outlines a file of the repository.
func Parse(name string, data []byte) *File {
	f := &File{Path: name, Language: LanguageOf(name)}
	f.text = strings.ReplaceAll(string(decode.Text(data)), "\r\n", "\n")
	if f.Language == "" {
		f.Language = languageOfScript(f.text)
	}
	if f.Language == Python || f.Language == JavaScript {
		f.text = strings.ReplaceAll(f.text, "\r", "\n")
	}
	f.lines = strings.Split(strings.TrimSuffix(f.text, "\n"), "\n")
	if f.Language == "" {
		return f
	}
	f.tokens = lex(f.Language, f.text)
	switch f.Language {
	case Python:
		f.outlinePython()
	case Go:
		f.outlineGo()
	default:
		f.outlineBraces()
	}
	f.assignOwners()
	return f
}

func (f *File) assignOwners() {
	var open *function
	next := 0
	for i := range f.statements {
		s := &f.statements[i]
		for ; next < len(f.functions) && f.functions[next].from <= s.from; next++ {
			open = f.functions[next]
		}
		for open != nil && !open.holds(s.from) {
			open = open.parent
		}
		s.owner = open
		if open != nil && s.from < open.body {
			s.idle = true
		}
	}
}

// at is the zero token outside the file.
func (f *File) at(i int) token {
	if i < 0 || i >= len(f.tokens) {
		return token{pair: -1, within: -1}
	}
	return f.tokens[i]
}

func (f *File) span(e extent) finding.Span {
	return finding.Span{First: f.at(e.from).line, Last: max(f.at(e.from).line, f.at(e.to-1).endLine)}
}

// Lines are the file's, which the caller must not change.
func (f *File) Lines() []string { return f.lines }

// Text is the source of some lines, without the indentation of the first.
func (f *File) Text(lines finding.Span) string {
	if lines.First < 1 || lines.First > len(f.lines) || lines.Last < lines.First {
		return ""
	}
	return strings.TrimSpace(strings.Join(f.lines[lines.First-1:min(lines.Last, len(f.lines))], "\n"))
}

func dotted(outer, name string) string {
	if outer == "" || name == "" {
		return outer + name
	}
	return outer + "." + name
}

func lastName(name string) string {
	if strings.HasSuffix(name, ")") {
		verb := strings.LastIndex(name[:max(0, strings.Index(name, "("))], ".")
		return name[verb+1:]
	}
	return name[strings.LastIndex(name, ".")+1:]
}

// routeName names the handler in app.get("/ping", ...), and is "" if the call makes no route.
func routeName(callee, pattern string) string {
	switch strings.ToLower(callee) {
	case "get", "post", "put", "patch", "delete", "del", "head", "options", "all", "any", "use", "handle", "handlefunc":
		if strings.Contains(pattern, "/") && !strings.Contains(pattern, "://") {
			return callee + "(" + pattern + ")"
		}
	}
	return ""
}
