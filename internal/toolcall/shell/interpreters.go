package shell

import (
	"slices"
	"strings"
)

const interpreters = "python pypy node nodejs bun deno perl ruby php"

// interpreterOptions returns an interpreter's options, and the ones among them that give it code.
func interpreterOptions(c *Command) (Options, []Word) {
	code, others := "-e -E", "-I -r"
	switch {
	case c.Is("python pypy"):
		code, others = "-c", "-m -W -X"
	case c.Is("node nodejs bun"):
		code, others = "-e --eval -p --print -pe", "-r --require --import --loader"
	case c.Is("php"):
		code, others = "-r", "-d -S"
	}
	options := LeadingOptions(c.Args, code+" "+others)
	return options, options.Values(code)
}

func (w *walker) runInterpreter(c *Command, s *scope) Word {
	options, inline := interpreterOptions(c)
	if module := slices.Index(Texts(c.Args), "-m"); c.Is("python pypy") && options.Has("-m") {
		if c.Wraps = module >= 0; c.Wraps {
			return w.start(c.Args[module+1:], s.fork(), c.Stdin)
		}
		return w.output(c)
	}
	operand := options.Operand(0)
	if c.Is("deno bun") && operand == "run" {
		operand = LeadingOptions(options.After(1), "").Operand(0)
	}
	if len(inline) > 0 {
		c.Code = join(inline, "\n")
		if runsItsInput(c.Code.Text) {
			c.Code = join([]Word{c.Code, c.Stdin}, "\n")
		}
	} else if code, given := programText(c, operand, s); given {
		c.Code = code
	}
	// Which literals are commands is a guess, so one that does not parse is no error.
	before, printed := w.err, w.output(c)
	for _, command := range commandsIn(c.Code.Text) {
		printed = printed.drawingOn(w.script(command, s.fork(), Word{}))
	}
	if w.steps <= maxSteps {
		w.err = before
	}
	return printed
}

func runsItsInput(code string) bool {
	for _, call := range [...]string{"exec(", "eval("} {
		if before, argument, found := strings.Cut(code, call); found && lastWord(before) == "" && strings.Contains(strings.ToLower(argument), "stdin") {
			return true
		}
	}
	return false
}

func (l *accessList) interpret(c *Command) {
	options, inline := interpreterOptions(c)
	switch {
	case c.Is("perl ruby") && options.Has("-i"):
		// The letters after -i are a backup suffix, so the code cannot be told from the files.
		l.add(Write, options.Operands...)
	case c.Is("perl ruby") && len(inline) > 0:
		l.add(Read, options.Operands...)
	default:
		l.add(Pass, options.Operands...)
	}
	l.scanCode(c.Code.Text)
}

func (l *accessList) scanCode(code string) {
	for _, use := range literalUses(code) {
		if kind := use.kind(); kind != Name {
			name := use.text
			if rest, inHome := strings.CutPrefix(name, "~/"); inHome {
				name = Unknown + "/" + rest
			}
			l.addAll(kind, kind > Write, []Word{{Text: name}})
		}
	}
}
