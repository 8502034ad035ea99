// Package shell works out which programs a command line would start, with which arguments and on
// which files. It runs nothing: what only a run could tell is marked Unknown.
package shell

import (
	"path"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Command is one program that would start. A wrapper such as env or sudo is a command, and so is
// the program that it starts.
type Command struct {
	// Program is the first word, and Name its base name. They are "" for an assignment or a redirection.
	Program, Name string
	Args          []Word
	// Dir is the working directory, in slash form. It is absolute unless it starts with Unknown.
	Dir string
	// Assignments holds the NAME=value words before it.
	Assignments []Word
	// Stdin is, for a redirection, what goes to its file.
	Stdin Word
	// Wraps says that its arguments are another command or a script, which are listed after it.
	Wraps bool
	// Traced says that it is a shell which prints the script that it runs, as under -x.
	Traced bool
	// After holds the commands that must have succeeded for it to start, as in a && b.
	After []*Command
	// Code is the program that a shell or interpreter was given as text.
	Code Word
	// Files lists what it would do to files, as far as its arguments tell.
	Files []Access
}

// Environment is what is known of the shell before the script starts.
type Environment struct {
	Dir string
	// Variables holds HOME and any others that are known.
	Variables map[string]string
	// GitRoot answers $(git rev-parse --show-toplevel).
	GitRoot string
}

// Script is what a command line would do.
type Script struct {
	// Commands are in the order in which they would start, from every branch.
	Commands []*Command
	// Shown is what would reach the terminal, on either stream.
	Shown Word
	// Dir is where the shell would be left.
	Dir string
}

// Parse reads a command line. With an error, it still returns what it could read.
func Parse(text string, env Environment) (Script, error) {
	return walk(env, func(w *walker, s *scope) Word { return w.script(text, s, Word{}) })
}

// Start reads a program and its arguments, which no shell expands.
func Start(argv []string, env Environment) (Script, error) {
	words := make([]Word, len(argv))
	for i, text := range argv {
		words[i].Text = text
	}
	return walk(env, func(w *walker, s *scope) Word { return w.start(words, s, Word{}) })
}

func walk(env Environment, read func(*walker, *scope) Word) (Script, error) {
	w, s := &walker{env: env, functions: map[string]*syntax.Stmt{}}, &scope{dir: env.Dir}
	w.show(read(w, s))
	for _, command := range w.commands {
		command.Files = command.listFiles()
	}
	return Script{w.commands, join(w.shown, ""), s.dir}, w.err
}

// Is reports whether the program is one of the space-separated names.
func (c *Command) Is(names string) bool { return Among(c.Name, names) }

// Among reports whether word is one of the space-separated words in list.
func Among(word, list string) bool {
	for from := 0; word != ""; from++ {
		offset := strings.Index(list[from:], word)
		if offset < 0 {
			break
		}
		from += offset
		if end := from + len(word); (from == 0 || list[from-1] == ' ') && (end == len(list) || list[end] == ' ') {
			return !strings.Contains(word, " ")
		}
	}
	return false
}

// Resolve makes name absolute against dir. The result starts with Unknown if its start is not known.
func Resolve(dir, name string) string {
	hasDrive := len(name) > 2 && name[1:3] == ":/"
	if !path.IsAbs(name) && !hasDrive && !strings.HasPrefix(name, Unknown) {
		name = dir + "/" + name
	}
	if rest, unknown := strings.CutPrefix(name, Unknown); unknown {
		return Unknown + strings.TrimSuffix(path.Clean("/"+rest), "/")
	}
	return path.Clean(name)
}
