package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// expansion builds the fields of one word.
type expansion struct {
	split        bool
	done, pieces []Word
}

func (e *expansion) add(piece Word) { e.pieces = append(e.pieces, piece) }

func (e *expansion) endField() {
	if len(e.pieces) > 0 {
		e.done = append(e.done, join(e.pieces, ""))
	}
	e.pieces = e.pieces[:0]
}

// addValues adds a variable's or a substitution's values, which split into fields unless quoted.
func (e *expansion) addValues(values []Word, quoted bool) {
	for i, value := range values {
		if i > 0 {
			e.endField()
		}
		if quoted || !e.split {
			e.add(value)
			continue
		}
		for j, field := range strings.Fields(value.Text) {
			if j > 0 {
				e.endField()
			}
			value.Glob = value.Glob || hasGlob(field)
			e.add(value.withText(field))
		}
	}
}

func hasGlob(text string) bool { return strings.ContainsAny(text, "*?[") }

// fields expands words into arguments.
func (w *walker) fields(words []*syntax.Word, s *scope) []Word {
	e := expansion{split: true, done: make([]Word, 0, len(words))}
	for _, word := range words {
		if word == nil {
			continue
		}
		if literal, plain := word.Parts[0].(*syntax.Lit); plain && len(word.Parts) == 1 && !strings.ContainsAny(literal.Value, `{~\`) {
			e.done = append(e.done, s.literal(literal.Value, hasGlob(literal.Value)))
			continue
		}
		braced := syntax.Word{Parts: slices.Clone(word.Parts)}
		syntax.SplitBraces(&braced)
		for _, parts := range w.alternatives(braced.Parts) {
			w.expand(&e, parts, s, false)
			e.endField()
		}
	}
	w.spend(len(e.done) / 8)
	return e.done
}

// text expands a word that stays whole, as in an assignment.
func (w *walker) text(word *syntax.Word, s *scope) Word {
	if word == nil {
		return Word{}
	}
	return w.whole(word.Parts, s, false)
}

func (w *walker) whole(parts []syntax.WordPart, s *scope, quoted bool) Word {
	var e expansion
	w.expand(&e, parts, s, quoted)
	e.endField()
	return join(e.done, " ")
}

// alternatives does brace expansion. A sequence such as {1..9} is one unknown.
func (w *walker) alternatives(parts []syntax.WordPart) [][]syntax.WordPart {
	for i, part := range parts {
		braces, found := part.(*syntax.BraceExp)
		if !found {
			continue
		}
		elements := braces.Elems
		if braces.Sequence {
			elements = []*syntax.Word{{Parts: []syntax.WordPart{&syntax.Lit{Value: Unknown}}}}
		}
		var all [][]syntax.WordPart
		for _, element := range elements {
			if w.spend(len(parts)) {
				all = append(all, w.alternatives(slices.Concat(parts[:i], element.Parts, parts[i+1:]))...)
			}
		}
		return all
	}
	return [][]syntax.WordPart{parts}
}

func (w *walker) expand(e *expansion, parts []syntax.WordPart, s *scope, quoted bool) {
	for i, part := range parts {
		if !w.spend(0) {
			return
		}
		switch part := part.(type) {
		case *syntax.Lit:
			text := part.Value
			if i == 0 && !quoted {
				text = w.expandTilde(e, text, s)
			}
			e.add(s.literal(unescape(text, quoted), !quoted && hasGlob(text)))
		case *syntax.SglQuoted:
			text := part.Value
			if part.Dollar {
				text = decodeEscapes(text)
			}
			e.add(s.literal(text, false))
		case *syntax.DblQuoted:
			if len(part.Parts) == 0 {
				e.add(Word{})
			}
			w.expand(e, part.Parts, s, true)
		case *syntax.ParamExp:
			e.addValues(w.parameter(part, s), quoted)
		case *syntax.CmdSubst:
			output := w.statements(part.Stmts, s.fork(), Word{})
			if output.Text == "" {
				output.Text = Unknown
			}
			e.addValues([]Word{output.withText(strings.TrimRight(output.Text, "\n"))}, quoted)
		case *syntax.ProcSubst:
			e.add(w.processSubstitution(part, s))
		case *syntax.ExtGlob:
			e.add(Word{Text: Unknown, Glob: true})
		default:
			w.within(part, s, Word{})
			e.add(Word{Text: Unknown})
		}
	}
}

// literal keeps track of a value through a nested script's text, as in sh -c "echo $NAME".
func (s *scope) literal(text string, glob bool) Word {
	if strings.Contains(text, Unknown) {
		return Word{Text: text, Glob: glob, From: s.origin.From, Variables: s.origin.Variables}
	}
	return Word{Text: text, Glob: glob}
}

// processSubstitution returns the name of the pipe, and keeps what would come through it.
func (w *walker) processSubstitution(part *syntax.ProcSubst, s *scope) Word {
	var stdin Word
	if part.Op == syntax.CmdOut && len(w.commands) > 0 {
		stdin = Word{Text: Unknown, From: w.commands[len(w.commands)-1:]}
	}
	output := w.statements(part.Stmts, s.fork(), stdin)
	name := "/dev/fd/" + strconv.Itoa(len(w.commands))
	s.set(name, output)
	return Word{Text: name, From: output.From, Variables: output.Variables}
}

// expandTilde adds the home directory that text starts with, and returns the rest.
func (w *walker) expandTilde(e *expansion, text string, s *scope) string {
	if key, value, found := strings.Cut(text, "=~"); found && syntax.ValidName(key) {
		e.add(Word{Text: key + "="})
		text = "~" + value
	}
	if !strings.HasPrefix(text, "~") {
		return text
	}
	user, _, _ := strings.Cut(text[1:], "/")
	switch user {
	case "", w.env.Variables["USER"]:
		e.add(join(w.variable("HOME", s), ""))
	case "+":
		e.add(Word{Text: s.dir})
	case "root":
		e.add(Word{Text: "/root"})
	default:
		e.add(Word{Text: "/home/" + user})
	}
	return text[1+len(user):]
}

func unescape(text string, quoted bool) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (!quoted || strings.IndexByte("$`\"\\", text[i+1]) >= 0) {
			i++
		}
		out.WriteByte(text[i])
	}
	return out.String()
}

// decodeEscapes reads the backslash escapes of $'...' and printf.
func decodeEscapes(text string) string {
	var out strings.Builder
	for text != "" {
		char, _, rest, err := strconv.UnquoteChar(text, '\'')
		if err != nil {
			char, rest = rune(text[0]), text[1:]
		}
		out.WriteRune(char)
		text = rest
	}
	return out.String()
}
