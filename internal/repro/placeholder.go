package repro

import (
	"iter"
	"slices"
	"strings"

	"proofgate/internal/decode"
)

// escapeMark, after the opening braces, makes a placeholder plain text: {{!NAME}} gives {{NAME}}.
const escapeMark = "!"

var (
	perAttemptNames = []string{
		"NONCE", "SECRET", "SECRET_FILE", "CANARY", "CANARY_VAR", "CALLBACK_URL", "CALLBACK_PORT", "EXPRESSION", "CONDITION",
		"INPUT", "INPUT_FILE",
	}
	fixedNames   = []string{"ROOT", "PYTHON", "NODE", "GO", "CC", "CXX", "JAVA", "JAVAC", "DOTNET"}
	namesWithArg = []string{"SECRET", "SECRET_FILE", "CANARY", "EXPRESSION"}
)

// base64Filter ends {{INPUT|base64}}.
const base64Filter = "|base64"

// PerAttempt reports whether the placeholder has a fresh value in each attempt.
func (p Placeholder) PerAttempt() bool { return slices.Contains(perAttemptNames, p.Name) }

// String is the placeholder as it is written.
func (p Placeholder) String() string {
	switch {
	case p.Base64:
		return "{{" + p.Name + base64Filter + "}}"
	case p.Arg != "":
		return "{{" + p.Name + ":" + p.Arg + "}}"
	}
	return "{{" + p.Name + "}}"
}

func (p Placeholder) known() bool { return p.PerAttempt() || slices.Contains(fixedNames, p.Name) }

func (p Placeholder) isInput() bool { return p.Name == "INPUT" || p.Name == "INPUT_FILE" }

// Placeholders lists each use of a placeholder in text, in order. Escaped ones are left out.
func Placeholders(text string) []Placeholder {
	var found []Placeholder
	for token := range tokens(text) {
		if token.live() {
			found = append(found, token.Placeholder)
		}
	}
	return found
}

// Fill replaces each placeholder with its value, and undoes escapes. It never looks inside a value.
func Fill(text string, value func(Placeholder) string) string {
	return rewrite(text, func(t token) string {
		switch {
		case t.escaped:
			return strings.Replace(t.source, escapeMark, "", 1)
		case t.badArg:
			return t.source
		}
		return value(t.Placeholder)
	})
}

// Escape returns what Fill turns back into text.
func Escape(text string) string {
	return rewrite(text, func(t token) string { return "{{" + escapeMark + t.source[len("{{"):] })
}

func rewrite(text string, replace func(token) string) string {
	var out strings.Builder
	done := 0
	for token := range tokens(text) {
		out.WriteString(text[done:token.start])
		out.WriteString(replace(token))
		done = token.start + len(token.source)
	}
	if done == 0 {
		return text
	}
	return out.String() + text[done:]
}

// token is a placeholder, an escaped one, or a known name with an argument that is not allowed.
type token struct {
	Placeholder
	start           int
	source          string
	escaped, badArg bool
}

func (t token) live() bool { return !t.escaped && !t.badArg }

func tokens(text string) iter.Seq[token] {
	return func(yield func(token) bool) {
		for at := 0; ; at++ {
			ahead := strings.Index(text[at:], "{{")
			if ahead < 0 {
				return
			}
			at += ahead
			if t, ok := tokenAt(text, at); ok && !yield(t) {
				return
			}
		}
	}
}

func tokenAt(text string, start int) (token, bool) {
	inner := text[start+len("{{"):]
	end := strings.IndexAny(inner, "{}\n")
	if end < 0 || !strings.HasPrefix(inner[end:], "}}") {
		return token{}, false
	}
	body := strings.TrimLeft(inner[:end], escapeMark)
	name, arg, hasArg := strings.Cut(body, ":")
	encoded := body == "INPUT"+base64Filter
	if encoded {
		name = "INPUT"
	}
	t := token{
		Placeholder: Placeholder{Name: name, Arg: arg, Base64: encoded},
		start:       start,
		source:      text[start : start+end+len("{{}}")],
		escaped:     len(body) < end,
		badArg:      hasArg && !isArg(arg),
	}
	return t, isUpperName(name) && (!t.badArg || t.known())
}

func isUpperName(name string) bool {
	return name != "" && name[0] >= 'A' && name[0] <= 'Z' && strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == ""
}

const argRule = "use 1 to 32 lower-case letters, digits, _ and -"

func isArg(arg string) bool {
	return arg != "" && len(arg) <= 32 && strings.Trim(arg, "abcdefghijklmnopqrstuvwxyz0123456789_-") == ""
}

// check refuses a token that nothing could fill. The portable form lets any placeholder have an argument.
func (t token) check(anyArg bool) error {
	switch {
	case t.escaped:
		return nil
	case !t.known():
		remedy := decode.Suggest(t.Name, slices.Concat(perAttemptNames, fixedNames))
		return decode.Problem("unknown placeholder "+decode.Quote(t.source), remedy+". For the text itself, write "+decode.Quote(Escape(t.source)))
	case t.badArg:
		return decode.Problem("the argument of "+decode.Quote(t.source)+" is not allowed", argRule)
	case t.Name == "EXPRESSION" && !slices.Contains(dialects(), t.Arg):
		return decode.Problem("there is no "+t.source, "write {{EXPRESSION}}, or give it short, go or django")
	case t.Arg != "" && !anyArg && !slices.Contains(namesWithArg, t.Name):
		return decode.Problem(t.source+" takes no argument", "write {{"+t.Name+"}}")
	}
	return nil
}
