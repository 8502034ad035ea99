package shell

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// These bound the work that a script can cause. Past one of the first three, Parse fails.
const (
	maxDepth     = 200
	maxSteps     = 200_000
	maxWordBytes = 2 << 20
	maxLoopItems = 64
)

var (
	errTooComplex = errors.New("it is too long or too deeply nested")
	errUnbalanced = errors.New("its brackets do not match")
)

type walker struct {
	env       Environment
	commands  []*Command
	functions map[string]*syntax.Stmt
	// shown holds what reaches the terminal by another way than the script's own output.
	shown []Word
	err   error

	depth, steps int
}

// scope is the state that a subshell copies.
type scope struct {
	dir, previousDir string
	pushedDirs       []string
	variables        map[string][]Word
	// parameters starts at $1. It is nil where they are not known.
	parameters []Word
	// origin is where the Unknown parts of a nested script's text came from.
	origin Word
	// after holds the commands that have succeeded, if this part of the script runs at all.
	after []*Command
	// traces says that the shell prints each command, as under set -x.
	traces bool
}

func (s *scope) fork() *scope {
	forked := *s
	forked.variables = maps.Clone(s.variables)
	forked.pushedDirs = slices.Clip(s.pushedDirs)
	return &forked
}

func (s *scope) set(name string, values ...Word) {
	if s.variables == nil {
		s.variables = map[string][]Word{}
	}
	s.variables[name] = values
}

func (w *walker) show(text Word) { w.shown = append(w.shown, text.withText("")) }

func (w *walker) fail(err error) {
	if w.err == nil {
		w.err = err
	}
}

// spend reports whether the budget allows that much more work.
func (w *walker) spend(steps int) bool {
	w.steps += steps
	if w.steps > maxSteps || w.depth > maxDepth {
		w.steps = maxSteps + 1
		w.fail(errTooComplex)
		return false
	}
	return true
}

func (w *walker) script(text string, s *scope, stdin Word) Word {
	if len(text) > maxWordBytes { // its syntax tree would take sixty times the memory
		w.fail(errTooComplex)
		return Word{}
	}
	if !w.spend(len(text) / 64) {
		return Word{}
	}
	statements, err := parseAs(syntax.LangBash, text)
	if err != nil {
		// Agents run commands in the user's login shell, which on macOS is zsh.
		if inZsh, zshErr := parseAs(syntax.LangZsh, text); zshErr == nil {
			statements, err = inZsh, nil
		}
	}
	w.fail(err)
	return w.statements(statements, s, stdin)
}

// parsers are kept for their buffers: an audit reads a great many short commands.
var parsers = sync.Pool{New: func() any { return syntax.NewParser() }}

// parseAs also returns the statements before an error, since a shell would run those.
func parseAs(language syntax.LangVariant, text string) ([]*syntax.Stmt, error) {
	var statements []*syntax.Stmt
	var failure error
	parser := parsers.Get().(*syntax.Parser)
	defer parsers.Put(parser)
	syntax.Variant(language)(parser)
	for statement, err := range parser.StmtsSeq(strings.NewReader(text)) {
		if err != nil {
			failure = err
		} else if failure == nil {
			statements = append(statements, statement)
		}
	}
	return statements, failure
}

func (w *walker) statements(statements []*syntax.Stmt, s *scope, stdin Word) Word {
	outputs := make([]Word, len(statements))
	for i, statement := range statements {
		outputs[i] = w.statement(statement, s, stdin)
	}
	return join(outputs, "")
}

// statement returns what the statement would print.
func (w *walker) statement(statement *syntax.Stmt, s *scope, stdin Word) Word {
	if statement == nil {
		return Word{}
	}
	w.depth++
	defer func() { w.depth-- }()
	if !w.spend(1) {
		return Word{}
	}
	if statement.Background {
		s = s.fork()
	}
	streams := w.redirect(statement.Redirs, s, stdin)
	return w.deliver(w.compound(statement.Cmd, s, streams.stdin), streams)
}

func (w *walker) compound(command syntax.Command, s *scope, stdin Word) Word {
	switch node := command.(type) {
	case nil: // as in $(< file)
		return stdin
	case *syntax.CallExpr:
		return w.call(node, s, stdin)
	case *syntax.BinaryCmd:
		return w.chain(node, s, stdin)
	case *syntax.Subshell:
		return w.statements(node.Stmts, s.fork(), stdin)
	case *syntax.Block:
		return w.statements(node.Stmts, s, stdin)
	case *syntax.ForClause:
		if loop, overWords := node.Loop.(*syntax.WordIter); overWords && loop.Name != nil {
			return w.loop(loop, node.Do, s, stdin)
		}
	case *syntax.DeclClause:
		return w.declare(node, s)
	case *syntax.TestClause:
		w.test(node, s)
		return Word{}
	case *syntax.WhileClause:
		condition := w.statements(node.Cond, s, stdin)
		if last := len(w.commands) - 1; last >= 0 && w.commands[last].Is("read test [") { // the condition takes the input
			stdin = Word{}
		}
		return join([]Word{condition, w.statements(node.Do, s, stdin)}, "")
	case *syntax.FuncDecl:
		if node.Name != nil {
			w.functions[node.Name.Value] = node.Body
		}
		s = s.fork()
		s.parameters = nil
		w.within(node, s, Word{})
		return Word{}
	}
	return w.within(command, s, stdin)
}

// test records [[ ... ]] as the command that it stands for.
func (w *walker) test(node *syntax.TestClause, s *scope) {
	command := &Command{Program: "test", Name: "test", Dir: s.dir}
	syntax.Walk(node, func(node syntax.Node) bool {
		word, isWord := node.(*syntax.Word)
		if isWord {
			command.Args = append(command.Args, w.text(word, s))
		}
		return !isWord
	})
	w.commands = append(w.commands, command)
}

// within walks every statement and word under a node that needs no handling of its own.
func (w *walker) within(root syntax.Node, s *scope, stdin Word) Word {
	var outputs []Word
	syntax.Walk(root, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Stmt:
			outputs = append(outputs, w.statement(node, s, stdin))
		case *syntax.Word:
			w.text(node, s)
		default:
			return true
		}
		return false
	})
	return join(outputs, "")
}

// chain walks a run of |, && and ||, which leans left in the syntax tree, without nesting.
func (w *walker) chain(last *syntax.BinaryCmd, s *scope, stdin Word) Word {
	links := []*syntax.BinaryCmd{last}
	for {
		left := links[len(links)-1].X
		link, chained := left.Cmd.(*syntax.BinaryCmd)
		if !chained || len(left.Redirs) > 0 || isPipe(link) != isPipe(last) {
			break
		}
		links = append(links, link)
	}
	slices.Reverse(links)
	if isPipe(last) {
		piped := w.statement(links[0].X, s.fork(), stdin)
		for _, link := range links {
			piped = w.statement(link.Y, s.fork(), piped)
		}
		return piped
	}
	outputs := []Word{w.statement(links[0].X, s, stdin)}
	outer, left := s.after, links[0].X
	for _, link := range links {
		inner := s
		if _, plain := left.Cmd.(*syntax.CallExpr); plain && !left.Negated && len(w.commands) > 0 && len(s.after) < maxLoopItems {
			s.after = append(slices.Clip(s.after), w.commands[len(w.commands)-1])
		}
		if left = link.Y; link.Op == syntax.OrStmt { // what follows most often runs after the left side succeeded
			s.after, left = outer, &syntax.Stmt{}
			inner = s.fork()
		}
		outputs = append(outputs, w.statement(link.Y, inner, stdin))
	}
	s.after = outer
	return join(outputs, "")
}

func isPipe(link *syntax.BinaryCmd) bool { return link.Op == syntax.Pipe || link.Op == syntax.PipeAll }

func (w *walker) loop(loop *syntax.WordIter, body []*syntax.Stmt, s *scope, stdin Word) Word {
	items := w.fields(loop.Items, s)
	if len(items) == 0 || len(items) > maxLoopItems {
		items = append(items[:min(len(items), maxLoopItems)], Word{Text: Unknown})
	}
	var outputs []Word
	for i, item := range items {
		// Nested loops over plain lists are ordinary, and must not use the budget up.
		if i > 0 && w.steps > maxSteps/4 {
			break
		}
		s.set(loop.Name.Value, item)
		outputs = append(outputs, w.statements(body, s, stdin))
	}
	return join(outputs, "")
}

func (w *walker) call(node *syntax.CallExpr, s *scope, stdin Word) Word {
	argv := w.fields(node.Args, s)
	inner := s
	if len(argv) > 0 && len(node.Assigns) > 0 {
		inner = s.fork()
	}
	var assignments []Word
	for _, assignment := range node.Assigns {
		assignments = append(assignments, w.assign(assignment, s, inner))
	}
	if len(assignments) > 0 {
		w.commands = append(w.commands, &Command{Dir: s.dir, Assignments: assignments})
	}
	if len(argv) > 0 && Among(argv[0].Text, "cd read") {
		inner = s
	}
	return w.start(argv, inner, stdin)
}
