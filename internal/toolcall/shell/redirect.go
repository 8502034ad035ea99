package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// streams is where a statement's input comes from, and its output goes.
type streams struct {
	stdin Word
	// file is the redirection that takes the output, if one does.
	file *Command
	// terminal says that the output passes by any pipe or substitution, as after >&2.
	terminal bool
}

// redirect records each file that a statement's redirections open.
func (w *walker) redirect(redirections []*syntax.Redirect, s *scope, stdin Word) streams {
	result := streams{stdin: stdin}
	for _, redirection := range redirections {
		target := w.text(redirection.Word, s)
		isOutput := redirection.N == nil || redirection.N.Value == "1"
		switch op := redirection.Op; {
		case op == syntax.Hdoc, op == syntax.DashHdoc:
			result.stdin = w.document(redirection, s)
		case op == syntax.WordHdoc:
			result.stdin = target
		case op == syntax.DplIn:
		case op == syntax.RdrIn:
			result.stdin = w.readFrom(target, s)
		case op == syntax.DplOut && strings.Trim(target.Text, "0123456789-") == "", isTerminal(target.Text):
			result.terminal = result.terminal || isOutput
		case target.Text == "/dev/stdout", strings.HasPrefix(target.Text, "/dev/fd/"):
		case isOutput:
			result.file, result.terminal = w.open(Write, target, s), false
		default:
			w.open(Write, target, s)
		}
	}
	return result
}

func (w *walker) open(kind Kind, file Word, s *scope) *Command {
	opener := &Command{Dir: s.dir, Files: []Access{{Kind: kind, Path: Resolve(s.dir, file.Text), Glob: file.Glob}}}
	w.commands = append(w.commands, opener)
	return opener
}

func (w *walker) readFrom(file Word, s *scope) Word {
	return Word{Text: Unknown, From: append(slices.Clip(file.From), w.open(Read, file, s))}
}

func isTerminal(name string) bool { return Among(name, "/dev/stderr /dev/tty /dev/fd/2") }

// deliver returns what is left of a statement's output for a pipe or a substitution.
func (w *walker) deliver(output Word, to streams) Word {
	switch {
	case to.terminal:
		w.show(output)
	case to.file != nil:
		to.file.Stdin = output
	default:
		return output
	}
	return Word{}
}

func (w *walker) document(redirection *syntax.Redirect, s *scope) Word {
	if redirection.Hdoc == nil {
		return Word{}
	}
	if delimiter := redirection.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
		return Word{Text: redirection.Hdoc.Lit()}
	}
	return w.whole(redirection.Hdoc.Parts, s, true)
}
