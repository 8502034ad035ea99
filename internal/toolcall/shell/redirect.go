package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// redirect records the files that a statement's redirections open, and returns its input.
func (w *walker) redirect(redirections []*syntax.Redirect, s *scope, stdin Word) Word {
	var opened []Access
	for _, redirection := range redirections {
		target := w.text(redirection.Word, s)
		switch redirection.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			stdin = w.document(redirection, s)
		case syntax.WordHdoc:
			stdin = target
		case syntax.DplIn:
		case syntax.RdrIn:
			stdin = Word{Text: Unknown, From: target.From}
			opened = append(opened, access(Read, s.dir, target))
		default:
			if redirection.Op != syntax.DplOut || strings.Trim(target.Text, "0123456789-") != "" {
				opened = append(opened, access(Write, s.dir, target))
			}
		}
	}
	if len(opened) > 0 {
		w.commands = append(w.commands, &Command{Dir: s.dir, redirections: opened})
	}
	return stdin
}

func (w *walker) document(redirection *syntax.Redirect, s *scope) Word {
	if redirection.Hdoc == nil {
		return Word{}
	}
	if delimiter := redirection.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
		return Word{Text: redirection.Hdoc.Lit()}
	}
	var e expansion
	w.expand(&e, redirection.Hdoc.Parts, s, true)
	e.endField()
	return join(e.done, " ")
}

func sendsOutputToFile(redirection *syntax.Redirect) bool {
	writes := redirection.Op == syntax.RdrOut || redirection.Op == syntax.AppOut
	return writes && (redirection.N == nil || redirection.N.Value == "1") && !Among(redirection.Word.Lit(), "/dev/stdout /dev/stderr /dev/tty")
}
