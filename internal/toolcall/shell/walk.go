package shell

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// These bound the work that a script can cause. Past one of the first two, Parse fails.
const (
	maxDepth     = 200
	maxSteps     = 200_000
	maxWordBytes = 2 << 20
	maxLoopItems = 64
)

var errTooComplex = errors.New("it is too long or too deeply nested")

type walker struct {
	env       Environment
	commands  []*Command
	functions map[string]*syntax.Stmt
	err       error

	depth, steps, captures int
}

// scope is the state that a subshell copies.
type scope struct {
	dir, previousDir string
	pushedDirs       []string
	variables        map[string][]Word
	// parameters starts at $1. It is nil where they are not known.
	parameters []Word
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

// parseAs also returns the statements before an error, since a shell would run those.
func parseAs(language syntax.LangVariant, text string) ([]*syntax.Stmt, error) {
	var statements []*syntax.Stmt
	var failure error
	for statement, err := range syntax.NewParser(syntax.Variant(language)).StmtsSeq(strings.NewReader(text)) {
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
	stdin = w.redirect(statement.Redirs, s, stdin)
	if slices.ContainsFunc(statement.Redirs, sendsOutputToFile) {
		w.captures++
		defer func() { w.captures-- }()
	}
	switch node := statement.Cmd.(type) {
	case nil:
		return Word{}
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
		w.declare(node, s)
		return Word{}
	case *syntax.FuncDecl:
		if node.Name != nil {
			if w.functions == nil {
				w.functions = map[string]*syntax.Stmt{}
			}
			w.functions[node.Name.Value] = node.Body
		}
		s = s.fork()
		s.parameters = nil
	}
	return w.within(statement.Cmd, s, stdin)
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
	for _, link := range links {
		inner := s
		if link.Op == syntax.OrStmt { // what follows most often runs after the left side succeeded
			inner = s.fork()
		}
		outputs = append(outputs, w.statement(link.Y, inner, stdin))
	}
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
