package shell

import (
	"os"
	"slices"
	"strconv"

	"mvdan.cc/sh/v3/syntax"
)

func (w *walker) declare(node *syntax.DeclClause, s *scope) Word {
	command := &Command{Name: node.Variant.Value, Dir: s.dir}
	for _, assignment := range node.Args {
		switch {
		case !assignment.Naked:
			command.Assignments = append(command.Assignments, w.assign(assignment, s, s))
		case assignment.Name != nil:
			command.Args = append(command.Args, Word{Text: assignment.Name.Value})
		default:
			command.Args = append(command.Args, w.text(assignment.Value, s))
		}
	}
	w.commands = append(w.commands, command)
	return Word{From: []*Command{command}}
}

// assign expands in one scope and sets in another, and returns the assignment as NAME=value.
func (w *walker) assign(assignment *syntax.Assign, from, to *scope) Word {
	if assignment.Name == nil {
		return Word{}
	}
	name := assignment.Name.Value
	w.arithmetic(from, assignment.Index)
	var values []Word
	if assignment.Append {
		values = slices.Clone(w.variable(name, from))
	}
	if assignment.Array == nil {
		values = []Word{join(append(values, w.text(assignment.Value, from)), "")}
	} else {
		for _, element := range assignment.Array.Elems {
			w.arithmetic(from, element.Index)
			values = append(values, w.fields([]*syntax.Word{element.Value}, from)...)
		}
	}
	to.set(name, values...)
	value := join(values, " ")
	return value.withText(name + "=" + value.Text)
}

// arithmetic walks subscripts and offsets for the substitutions in them.
func (w *walker) arithmetic(s *scope, expressions ...syntax.ArithmExpr) {
	for _, expression := range expressions {
		if expression != nil {
			w.within(expression, s, Word{})
		}
	}
}

func (w *walker) parameter(part *syntax.ParamExp, s *scope) []Word {
	if part.Param == nil || part.Length || part.Names != 0 || part.Excl && part.Index != nil {
		w.within(part, s, Word{})
		return []Word{{Text: Unknown}}
	}
	w.arithmetic(s, part.Index)
	values := w.variable(part.Param.Value, s)
	if part.Excl { // the variable holds another's name
		values = w.variable(join(values, "").Text, s)
	}
	value := join(values, " ")
	w.spend(len(value.Text) >> 8)
	if part.Repl != nil {
		w.text(part.Repl.Orig, s)
		return []Word{value.withText(Unknown).drawingOn(w.text(part.Repl.With, s))}
	}
	if part.Exp == nil {
		if part.Slice != nil {
			w.arithmetic(s, part.Slice.Offset, part.Slice.Length)
			return []Word{value.withText(Unknown)}
		}
		return values
	}
	operand := w.text(part.Exp.Word, s)
	switch part.Exp.Op {
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
		if (value.Text == "" || value.Text == Unknown) && operand.Text != "" {
			return []Word{operand.drawingOn(value)}
		}
		return values
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		return values
	case syntax.AlternateUnset, syntax.AlternateUnsetOrNull:
		return []Word{operand}
	}
	return []Word{value.withText(Unknown)}
}

func (w *walker) variable(name string, s *scope) []Word {
	if values, assigned := s.variables[name]; assigned {
		return values
	}
	if value := w.env.Variables[name]; value != "" {
		return []Word{{Text: value}}
	}
	position, err := strconv.Atoi(name)
	switch {
	case name == "PWD":
		return []Word{{Text: s.dir}}
	case name == "IFS":
		return []Word{{Text: " "}}
	case (name == "@" || name == "*") && s.parameters != nil:
		return s.parameters
	case err == nil && position >= 1 && position <= len(s.parameters):
		return s.parameters[position-1 : position]
	}
	return []Word{{Text: Unknown, Variables: []string{name}}}
}

// variablesNamed is the values that printenv's arguments, or the text on envsubst's input, ask for.
func (w *walker) variablesNamed(c *Command, s *scope) Word {
	var values []Word
	for _, name := range Texts(c.Args) {
		values = append(values, w.variable(name, s)...)
	}
	if c.Is("envsubst") {
		os.Expand(c.Stdin.Text, func(name string) string {
			values = append(values, w.variable(name, s)...)
			return ""
		})
	}
	return join(values, "")
}
