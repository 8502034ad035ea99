package shell

import (
	"path"
	"slices"
	"strings"
)

const shells = "sh bash zsh dash ksh ash mksh fish csh tcsh"

// start records a command and those that it would start in turn, and returns what it would print.
func (w *walker) start(argv []Word, s *scope, stdin Word) Word {
	w.depth++
	defer func() { w.depth-- }()
	if len(argv) == 0 || !w.spend(1) {
		return Word{}
	}
	c := &Command{Program: argv[0].Text, Name: ProgramName(argv[0].Text), Args: argv[1:], Dir: s.dir, Stdin: stdin, After: s.after}
	if argv[0].Text == Unknown && slices.ContainsFunc(argv[0].Variables, func(name string) bool { return Among(name, "SHELL BASH") }) {
		c.Name = "sh"
	}
	w.commands = append(w.commands, c)
	if s.traces {
		w.show(join(argv, ""))
	}
	if body := w.functions[argv[0].Text]; body != nil {
		delete(w.functions, argv[0].Text) // so that recursion ends
		defer func() { w.functions[argv[0].Text] = body }()
		inner := s.fork()
		inner.parameters = append([]Word{}, c.Args...)
		return w.statement(body, inner, stdin)
	}
	if c.Name == Unknown {
		c.Code = argv[0]
	}
	if inner, innerScope := w.unwrap(c, s); len(inner) > 0 {
		c.Wraps = true
		return w.start(inner, innerScope, stdin)
	}
	switch {
	case c.Is("cd pushd popd"):
		w.changeDir(c, s)
	case c.Is("read mapfile readarray"):
		for _, name := range ParseOptions(c.Args, "-d -n -p -u").Operands {
			s.set(name.Text, orUnknown(stdin.withText(strings.TrimSpace(stdin.Text))))
		}
	case c.Is("set") && len(c.Args) > 0 && c.Args[0].Text == "--":
		s.parameters = c.Args[1:]
	case c.Is("set"):
		for _, arg := range Texts(c.Args) {
			if strings.IndexAny(arg, "+-") == 0 && strings.Contains(arg, "x") {
				s.traces = arg[0] == '-'
			}
		}
	case c.Is("printf") && len(c.Args) > 1 && c.Args[0].Text == "-v":
		s.set(c.Args[1].Text, printf(c.Args[2:]))
		return Word{}
	case c.Is("printenv envsubst"):
		return w.output(c).drawingOn(w.variablesNamed(c, s))
	case c.Is("tee") && slices.ContainsFunc(Texts(c.Args), isTerminal):
		w.show(stdin)
	case c.Is("eval"):
		return w.runCode(c, join(c.Args, " "), s)
	case c.Is("trap") && len(c.Args) > 1:
		w.show(w.runCode(c, c.Args[0], s.fork()))
	case c.Is("watch"):
		return w.runCode(c, join(LeadingOptions(c.Args, "-n --interval").Operands, " "), s.fork())
	case c.Is("su runuser script flock npx"):
		for _, code := range ParseOptions(c.Args, "-c --command").Values("-c --command") {
			w.show(w.runCode(c, code, s.fork()))
		}
	case c.Is(shells), c.Is("source ."):
		return w.runShell(c, s)
	case c.Is("xargs parallel"):
		return w.runForEach(c, s)
	case c.Is("find"):
		return w.runFind(c, s)
	case c.Is("pwsh powershell"):
		return w.runPowerShell(c, s)
	case c.Is("cmd"):
		return w.runCmd(c, s)
	case c.Is(interpreters):
		return w.runInterpreter(c, s)
	case c.Is("git"):
		if git, _ := c.Git(); git.Verb == "submodule" && len(git.Args) > 1 && git.Args[0].Text == "foreach" {
			return w.runCode(c, join(LeadingOptions(git.Args[1:], "").Operands, " "), &scope{dir: Resolve(git.Dir, "./"+Unknown)})
		}
	}
	return w.output(c)
}

// ProgramName drops the directory, the version from names such as python3.12, and the case, which macOS and Windows ignore.
func ProgramName(program string) string {
	if program == "" {
		return ""
	}
	name := strings.TrimSuffix(strings.ToLower(path.Base(program)), ".exe")
	if plain := strings.TrimRight(name, "0123456789."); Among(plain, "python pypy pip perl ruby php") {
		return plain
	}
	return name
}

func (w *walker) changeDir(c *Command, s *scope) {
	target := LeadingOptions(c.Args, "").Operand(0)
	switch {
	case c.Name == "popd" && len(s.pushedDirs) > 0:
		last := len(s.pushedDirs) - 1
		target, s.pushedDirs = s.pushedDirs[last], s.pushedDirs[:last:last]
	case c.Name == "popd", target == "-":
		target = orUnknown(Word{Text: s.previousDir}).Text
	case target == "":
		target = join(w.variable("HOME", s), "").Text
	case c.Name == "pushd":
		s.pushedDirs = append(s.pushedDirs, s.dir)
	}
	s.previousDir, s.dir = s.dir, Resolve(s.dir, target)
}

func (w *walker) runCode(c *Command, code Word, s *scope) Word {
	c.Code, c.Wraps = code, true
	stdin := c.Stdin
	if stdin.Text == code.Text {
		stdin = Word{} // the script has used it up
	}
	outer := s.origin
	defer func() { s.origin = outer }()
	s.origin = code
	return w.script(code.Text, s, stdin)
}

func (w *walker) runShell(c *Command, s *scope) Word {
	args := append([]Word(nil), c.Args...)
	for i := 0; i < len(args) && strings.IndexAny(args[i].Text, "+-") == 0; i++ {
		args[i].Text = "-" + args[i].Text[1:]
	}
	options := LeadingOptions(args, "-o -O --rcfile --init-file")
	if options.Has("-n --version --help") {
		return w.output(c)
	}
	if c.Is(shells) {
		s = s.fork()
		s.parameters, s.traces = nil, options.Has("-x -v")
	}
	c.Traced = s.traces
	if options.Has("-c --command") && len(options.Operands) > 0 {
		s.parameters = append([]Word{}, options.After(2)...)
		return w.runCode(c, options.Operands[0], s)
	}
	if options.Has("-s") {
		options.Operands = nil
	}
	if code, given := programText(c, options.Operand(0), s); given {
		return w.runCode(c, code, s)
	}
	return w.output(c)
}

// programText returns the program of a shell or interpreter whose script operand is not a real file.
func programText(c *Command, operand string, s *scope) (Word, bool) {
	if operand == "" || Among(operand, "- /dev/stdin /dev/fd/0 /proc/self/fd/0") {
		return c.Stdin, true
	}
	piped, found := s.variables[operand]
	return join(piped, ""), found && strings.HasPrefix(operand, "/dev/fd/")
}

func (w *walker) runForEach(c *Command, s *scope) Word {
	options := LeadingOptions(c.Args, "-a -d -E -I -J -L -n -P -s -j --arg-file --delimiter --max-args --max-procs --jobs")
	for _, file := range options.Values("-a --arg-file") {
		c.Stdin = w.readFrom(file, s)
	}
	argv := options.Operands
	var items []Word
	for _, field := range strings.Fields(orUnknown(c.Stdin).Text) {
		items = append(items, c.Stdin.withText(field))
	}
	if i := slices.Index(Texts(argv), ":::"); i >= 0 {
		argv, items = argv[:i], argv[i+1:]
	}
	if c.Wraps = len(argv) > 0; !c.Wraps {
		return c.Stdin
	}
	marker := "{}"
	if markers := options.Values("-I -J"); len(markers) > 0 {
		marker = markers[0].Text
	}
	if marker == "" || !strings.Contains(join(argv, " ").Text, marker) {
		return w.start(slices.Concat(argv, items), s.fork(), Word{})
	}
	return w.startWithEach(argv, marker, items, s)
}

func (w *walker) startWithEach(argv []Word, marker string, items []Word, s *scope) Word {
	var outputs []Word
	for _, item := range items {
		filled := make([]Word, len(argv))
		for i, arg := range argv {
			if uses := strings.Count(arg.Text, marker); uses > 0 && w.spend(uses*len(item.Text)>>6) {
				arg = arg.drawingOn(item).withText(strings.ReplaceAll(arg.Text, marker, item.Text))
			}
			filled[i] = arg
		}
		outputs = append(outputs, w.start(filled, s.fork(), Word{}))
	}
	return join(outputs, "")
}
