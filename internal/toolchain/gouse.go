package toolchain

import (
	"go/parser"
	"go/token"
	"path"
	"slices"
	"strconv"
	"strings"
)

// goUse is what a reproducer will have the go command compile. Its words end up in a command that
// writes to the shared cache, so only plain package names and a few known flags get in.
type goUse struct {
	flags, packages []string
	// direct says that a command names the go command itself, and tests that it is to test.
	direct, tests bool
}

func readGoUse(request Request) goUse {
	var use goUse
	for _, argv := range request.Commands {
		all := words(argv)
		for i, word := range all {
			if (word == "{{GO}}" || word == "go") && i+1 < len(all) {
				use.readCommand(all[i+1], all[i+2:])
			}
		}
	}
	for name, source := range request.Files {
		if strings.HasSuffix(name, ".go") {
			use.readFile(name, source)
		}
	}
	if use.tests {
		use.packages = append(use.packages, "testing", "testing/internal/testdeps", "os", "reflect")
	}
	use.packages = append(slices.DeleteFunc(use.packages, func(name string) bool { return !isPlain(name, "./_-~+") }), "runtime")
	slices.Sort(use.packages)
	slices.Sort(use.flags)
	use.packages, use.flags = slices.Compact(use.packages), slices.Compact(use.flags)
	return use
}

func (u *goUse) readCommand(verb string, args []string) {
	if !slices.Contains([]string{"build", "run", "test", "install"}, verb) {
		return
	}
	u.direct, u.tests = true, u.tests || verb == "test"
	named := false
	for i := 0; i < len(args); i++ {
		arg := args[i]
		flag, value, hasValue := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		switch {
		case !strings.HasPrefix(arg, "-"):
			if strings.HasSuffix(arg, ".go") {
				arg = "./" + path.Dir(arg)
			}
			u.packages, named = append(u.packages, arg), true
			if verb == "run" {
				return
			}
		case slices.Contains([]string{"race", "trimpath"}, flag) && value != "false":
			u.flags = append(u.flags, "-"+flag)
		case slices.Contains([]string{"o", "run", "tags", "count", "timeout", "ldflags", "gcflags", "mod", "C", "p"}, flag):
			if !hasValue && i+1 < len(args) {
				i++
				value = args[i]
			}
			if flag == "tags" && isPlain(value, "_.,") {
				u.flags = append(u.flags, "-tags="+value)
			}
		}
	}
	if !named {
		u.packages = append(u.packages, ".")
	}
}

func (u *goUse) readFile(name string, source []byte) {
	u.packages = append(u.packages, "./"+path.Dir(name))
	// A file with placeholders may not parse, and its imports are read all the same.
	file, _ := parser.ParseFile(token.NewFileSet(), name, source, parser.ImportsOnly)
	if file == nil {
		return
	}
	for _, spec := range file.Imports {
		if imported, err := strconv.Unquote(spec.Path.Value); err == nil {
			if imported == "C" {
				imported = "runtime/cgo"
			}
			u.packages = append(u.packages, imported)
		}
	}
}

// isPlain reports whether a word is no flag, and has only letters, digits and the given punctuation.
func isPlain(word, punctuation string) bool {
	return word != "" && word[0] != '-' && word[0] != '/' && !strings.ContainsFunc(word, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune(punctuation, r)
	})
}
