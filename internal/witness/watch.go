// Package witness watches a running Python, Node or Go program from inside: whether an input entered the
// repository's code, whether a place ran, what its statement used, and which call had an effect.
//
// The code in the program only logs bounded facts, a line of JSON each, at the moment that they happen, because
// servers are killed. Read makes sense of them. The log comes from the target's own process, so a script written to
// deceive can forge it: it says where an effect came from, and never that there was one.
package witness

import (
	"path"
	"slices"
	"strings"
	"time"

	"proofgate/internal/finding"
)

// InlineFile is the File of a frame in code given to `python -c` or `node -e`.
const InlineFile = "<inline>"

// Watch says what to look out for in one box.
type Watch struct {
	// Dir is a writable directory, and Root the workspace. Both are absolute paths in the box.
	Dir, Root string
	// Own are the reproducer's files, relative to Root or absolute. Inline code is its own too,
	// unless a watched process started it.
	Own []string
	// Places may lie in an installed package, which then counts as the repository's code.
	Places []finding.Place
	// Targets are more files, relative to Root, whose installed packages count so.
	Targets []string
	// Calls are the names that GoCalls finds in Own, and Dormant more hooks to compile into a Go program.
	Calls   []string
	Dormant Hooks
	// Input is logged wherever it turns up, even in a loop that has used up its share of the log.
	Input string

	// Canaries and SecretFiles are absolute prefixes of paths. One that ends in "/" is all of a directory.
	Canaries, SecretFiles []string
	CallbackPort          int

	// Linger is how long a program that is ending waits for threads that the repository's code has left at work.
	Linger time.Duration

	// Explore is for a search. Every sink is logged, and the limits start again with each request or try.
	Explore bool
	// Timed is for a run whose speed is judged. Watching stops where code runs hot, and a place
	// that has not run by then is not seen.
	Timed   bool
	Plugins []Plugin
}

// Plugin is a Python or JavaScript file that runs in every watched process before the program does.
// It finds the witness in `witness` (Python) or is a module that exports a function of it (JavaScript).
// A driver finds it in sys._proofgate or globalThis[Symbol.for("proofgate")]. The witness has:
//
//	note(name, data)          logs a Note
//	begin(label)              starts a try: see Reader.Tries
//	on_import(module, act)    Python: calls act(module) once the module has been imported
//	onLoad(suffix, act)       JavaScript: calls act(exports) once a CommonJS file with such a path has loaded
//	called_by_repository()    whether the nearest caller outside the plugins is the repository's code;
//	calledByRepository()      the same in JavaScript
type Plugin struct {
	// Name ends in .py or .cjs.
	Name, Source string
}

// LogPath is the file that every witness in the box appends to.
func (w Watch) LogPath() string { return path.Join(w.home(), "log") }

func (w Watch) home() string { return path.Join(w.Dir, "proofgate-witness") }

func (w Watch) absolute(file string) string {
	if path.IsAbs(file) {
		return file
	}
	return path.Join(w.Root, file)
}

// Sees reports whether there is a witness for a source file's language.
func Sees(file string) bool { return languageOf(file) != "" }

func languageOf(file string) string {
	switch path.Ext(file) {
	case ".py":
		return "python"
	case ".js", ".cjs", ".mjs", ".jsx", ".ts", ".cts", ".mts", ".tsx":
		return "node"
	case ".go":
		return "go"
	}
	return ""
}

// packages gives the absolute prefixes of the installed packages that are under test.
func (w Watch) packages() []string {
	files := slices.Clone(w.Targets)
	for _, place := range w.Places {
		files = append(files, place.File)
	}
	var prefixes []string
	for _, file := range files {
		if prefix := installedPackage(w.absolute(file), w.Root); prefix != "" && !slices.Contains(prefixes, prefix) {
			prefixes = append(prefixes, prefix)
		}
	}
	return prefixes
}

// installedPackage is the start of the file's path that names its package, or "" if it is in none.
func installedPackage(file, root string) string {
	inside := strings.TrimPrefix(file, root)
	parts := strings.SplitAfter(inside, "/")
	for i := len(parts) - 2; i >= 0; i-- {
		end := i + 2
		switch parts[i] {
		case "node_modules/":
			if strings.HasPrefix(parts[i+1], "@") {
				end = min(i+3, len(parts))
			}
		case "site-packages/", "dist-packages/":
		case "vendor/":
			if languageOf(file) != "go" {
				continue
			}
			// Most modules have a host, an owner and a name.
			end = min(i+4, len(parts)-1)
		default:
			continue
		}
		return file[:len(file)-len(inside)] + strings.Join(parts[:end], "")
	}
	return ""
}
