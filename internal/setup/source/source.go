// Package source reads just enough of a Python, JavaScript, Go or C file to call one of its functions.
// Nothing is run. What it cannot follow it reports as unknown, and broken code is never an error.
package source

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"proofgate/internal/decode"
)

// Language is a reproducer's lang.
type Language string

// The languages that are read. TypeScript is read as JavaScript.
const (
	Python     Language = "python"
	JavaScript Language = "javascript"
	Go         Language = "go"
	C          Language = "c"
)

// LanguageOf goes by the file's extension, and is "" for any other language.
func LanguageOf(name string) Language {
	switch path.Ext(name) {
	case ".py":
		return Python
	case ".js", ".cjs", ".mjs", ".ts", ".cts", ".mts", ".jsx", ".tsx":
		return JavaScript
	case ".go":
		return Go
	case ".c", ".h":
		return C
	}
	return ""
}

var testName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(^|/)(test_|conftest|tests?/|__tests__/)|[._](test|spec)\.`)
})

// IsTest reports whether a file's name is that of a test.
func IsTest(name string) bool { return testName().MatchString(name) }

// File is a source file and its outermost functions and methods.
type File struct {
	Path, Text string
	Language   Language
	Functions  []*Function
	// Package is a Go file's package name.
	Package string
	nodes   []node
}

// Function is a function, or a method of Owner.
type Function struct {
	Name, Owner   string
	Line, EndLine int
	Params        []Param
	// Static marks a method that is called on its class.
	Static bool
	// Decorators are Python's, as dotted names.
	Decorators []string
	// Result is the return type in C and Go.
	Result string
	body   []node
}

// Param is a parameter. Its Name is "" if it is a pattern, and its Type "" if none is declared.
type Param struct {
	Name, Type        string
	Optional, Keyword bool
	fallback          []node
}

// Parse reads a file of the repository.
func Parse(name, text string) *File {
	// Names from the text go into patterns, which must be UTF-8.
	text = strings.ToValidUTF8(decode.Text(text), "\ufffd")
	f := &File{Path: name, Text: strings.ReplaceAll(text, "\r\n", "\n"), Language: LanguageOf(name)}
	if f.Language != "" {
		f.nodes = lex(f.Language, f.Text)
	}
	switch f.Language {
	case Python:
		f.readPython()
	case JavaScript:
		f.readJavaScript(f.nodes, "")
	case Go:
		f.readGo()
	case C:
		f.readC()
	}
	return f
}

// FunctionAt is the function that holds a line or, for a line that defines a constant, the first that uses it.
func (f *File) FunctionAt(line int) *Function {
	for _, fn := range f.Functions {
		if fn.Line <= line && line <= fn.EndLine {
			return fn
		}
	}
	for _, statement := range statements(f.nodes) {
		name, _, _ := assignment(statement)
		if name == "" || line < statement[0].line || line > statement[len(statement)-1].endLine {
			continue
		}
		if at := slices.IndexFunc(f.Functions, func(fn *Function) bool { return fn.Mentions(name) }); at >= 0 {
			return f.Functions[at]
		}
	}
	return nil
}

// Find is the function with this name and owner, or nil.
func (f *File) Find(owner, name string) *Function {
	for _, fn := range f.Functions {
		if fn.Owner == owner && fn.Name == name {
			return fn
		}
	}
	return nil
}

// Reach is a function, followed by those of the file that it uses, however indirectly.
func (f *File) Reach(fn *Function) []*Function {
	reached := []*Function{fn}
	for i := 0; i < len(reached); i++ {
		words := reached[i].Words()
		for _, other := range f.Functions {
			if slices.Contains(words, other.Name) && !slices.Contains(reached, other) {
				reached = append(reached, other)
			}
		}
	}
	return reached
}

// Code is the text of a function, from its first line to its last.
func (f *File) Code(fn *Function) string {
	lines := strings.Split(f.Text, "\n")
	return strings.Join(lines[min(fn.Line-1, len(lines)):min(fn.EndLine, len(lines))], "\n")
}

// Strings lists the file's string literals.
func (f *File) Strings() []string { return texts(f.nodes, stringNode) }

// Strings lists the string and character literals in the function's body.
func (fn *Function) Strings() []string { return texts(fn.body, stringNode) }

// Words lists the names and numbers in the function's body.
func (fn *Function) Words() []string { return texts(fn.body, wordNode) }

// Mentions reports whether the body has any of these names.
func (fn *Function) Mentions(names ...string) bool {
	return slices.ContainsFunc(fn.Words(), func(word string) bool { return slices.Contains(names, word) })
}

// Members lists what the body reads from a variable, as name.member or name["member"].
func (fn *Function) Members(name string) (members []string) {
	walk(fn.body, func(nodes []node, i int) {
		switch {
		case !at(nodes, i).is(name) || at(nodes, i-1).is("."):
		case at(nodes, i+1).is(".", "?.", "->"):
			members = append(members, at(nodes, i+2).text)
		case at(nodes, i+1).is("[") && at(nodes[i+1].children, 0).kind == stringNode:
			members = append(members, "["+nodes[i+1].children[0].text+"]")
		}
	})
	return members
}

func texts(nodes []node, of kind) (found []string) {
	walk(nodes, func(nodes []node, i int) {
		if nodes[i].kind == of {
			found = append(found, nodes[i].text)
		}
	})
	return found
}
