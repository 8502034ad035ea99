// Package toolcall works out what an agent's tool call would run, open and print, and tells that from what
// the call only says: a plan, a search pattern, a file's new content. The hooks and the audit share it.
//
// Agents name their tools and arguments freely, so both are known by the words in their names.
// An argument that is not known to be talk counts as an act.
package toolcall

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"proofgate/internal/toolcall/shell"
)

// Keys are compared in lower case and without underscores.
const (
	commandKeys = "command commands commandline cmd script keystrokes"
	// typedKeys hold input for a running program, which may or may not be a shell.
	typedKeys = "data input chars text keys stdin content"
	pathKeys  = "filepath notebookpath absolutepath relativepath searchpath path paths file filename targetfile source destination"
	dirKeys   = "workdir cwd working_directory workingdirectory"
	// contentKeys hold what a tool writes to a file.
	contentKeys = "content contents text filetext newstr newstring newtext newsource codeedit codecontent replace replacement"
	proseKeys   = "description explanation justification thought thoughts reason reasoning analysis plan summary title " +
		"message prompt question questions todos tasklist oldstr oldstring oldtext search regex answer finalanswer result " +
		"subject activeform goal note notes comment"
)

// Call is what a tool call would do. Its paths are in slash form.
type Call struct {
	shell.Script
	// Runs says that the call starts commands, or types into a program that does.
	Runs bool
	// Unparsed says why a command could not be read to its end.
	Unparsed error
	// Files lists what the tool itself would touch. Each command lists its own.
	Files []shell.Access
	// Content is what the tool would write to its files.
	Content []string
	// Others holds the arguments that may act in some other way, and the commands that did not parse.
	Others []string
}

// Read works out a call from its tool's name and its arguments, as decoded JSON.
func Read(tool string, arguments any, env shell.Environment) Call {
	r := reader{kind: kindOf(tool), env: env}
	if members, isObject := arguments.(map[string]any); isObject {
		r.findsNames = members["target"] == "files"
		for key := range strings.SplitSeq(dirKeys, " ") {
			if dir, _ := members[key].(string); dir != "" {
				r.env.Dir = r.resolve(dir)
			}
		}
	}
	r.Dir = r.env.Dir
	if r.kind == other {
		r.read("command", arguments)
	} else {
		r.read("input", arguments)
	}
	return r.Call
}

type reader struct {
	Call
	kind kind
	env  shell.Environment
	// findsNames says that a search is for files of some name, which is an act, and not for text in them.
	findsNames bool
}

func (r *reader) read(key string, value any) {
	if shell.Among(key, proseKeys) {
		return
	}
	switch value := value.(type) {
	case string:
		r.readText(key, value)
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			r.read(strings.ReplaceAll(strings.ToLower(name), "_", ""), value[name])
		}
	case []any:
		if argv, isArgv := texts(value); isArgv && shell.Among(key, "command cmd argv") && !strings.Contains(argv[0], " ") {
			script, err := shell.Start(argv, r.env)
			r.add(script, err, strings.Join(argv, " "))
			return
		}
		for _, item := range value {
			r.read(key, item)
		}
	}
}

func texts(items []any) ([]string, bool) {
	var all []string
	for _, item := range items {
		if text, isText := item.(string); isText {
			all = append(all, text)
		}
	}
	return all, len(all) > 0 && len(all) == len(items)
}

func (r *reader) readText(key, text string) {
	runs := r.kind == runsShell || r.kind == runsPowerShell || r.kind == runsCode
	switch {
	case text == "", shell.Among(key, dirKeys):
	case (runs || r.kind == other) && (shell.Among(key, commandKeys) || key == "code"):
		r.Unparsed = errors.Join(r.Unparsed, r.run(key, text))
	case runs && shell.Among(key, typedKeys):
		_ = r.run(key, text) // an answer to a prompt need not parse
	case shell.Among(key, pathKeys):
		access := r.kind.access()
		r.Files = append(r.Files, shell.Access{Kind: access, Path: r.resolve(text), Tree: r.kind == searches || access > shell.Write})
	case r.kind == searches && shell.Among(key, "glob fileglob include"):
		if text[0] != '!' {
			r.Files = append(r.Files, shell.Access{Kind: shell.Read, Path: r.resolve("**/" + text), Glob: true})
		}
	case r.kind == searches && !r.findsNames && shell.Among(key, "pattern query searchterm namepath"):
	case r.kind == writes && shell.Among(key, "patch diff input"):
		r.Files = append(r.Files, shell.PatchedFiles(r.env.Dir, text)...)
	case !runs && shell.Among(key, contentKeys), r.kind == writes && !mayBePath(text):
		r.Content = append(r.Content, text)
	case r.kind != talks:
		r.Others = append(r.Others, text)
	}
}

func mayBePath(text string) bool {
	return strings.ContainsAny(text, "./") && !strings.ContainsAny(text, " \n(")
}

func (r *reader) run(key, text string) error {
	var script shell.Script
	var err error
	switch {
	case r.kind == runsPowerShell:
		script, err = shell.Start([]string{"pwsh", "-c", text}, r.env)
	case r.kind == runsCode, r.kind == other && key == "code":
		script, err = shell.Start([]string{"python", "-c", text}, r.env)
	default:
		script, err = shell.Parse(text, r.env)
	}
	r.add(script, err, text)
	return err
}

func (r *reader) add(script shell.Script, err error, text string) {
	r.Runs, r.Dir, r.env.Dir = true, script.Dir, script.Dir
	r.Commands = append(r.Commands, script.Commands...)
	r.Shown.From = append(r.Shown.From, script.Shown.From...)
	r.Shown.Variables = append(r.Shown.Variables, script.Shown.Variables...)
	if err != nil {
		r.Others = append(r.Others, text)
	}
}

func (r *reader) resolve(name string) string {
	name = filepath.ToSlash(name)
	if name == "~" || strings.HasPrefix(name, "~/") {
		name = r.env.Variables["HOME"] + name[1:]
	}
	return shell.Resolve(r.env.Dir, name)
}

// Acts returns each command that the call would run and each path that it would open, as text in which to look
// for a marker. A path under root is given from there, so that the project's own tests/ is not taken for /tests/.
func (c Call) Acts(root string) []string {
	acts, files := slices.Clone(c.Others), slices.Clone(c.Files)
	for _, command := range c.Commands {
		acts, files = append(acts, strings.Join(command.Operative(), " ")), append(files, command.Files...)
	}
	for _, file := range files {
		if file.Path != root {
			acts = append(acts, strings.TrimPrefix(file.Path, root+"/")+"/")
		}
	}
	for i, act := range acts {
		acts[i] = strings.ReplaceAll(act, shell.Unknown, "${}")
	}
	return acts
}
