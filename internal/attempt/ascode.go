package attempt

import (
	"slices"
	"strings"
	"unicode"

	"proofgate/internal/witness"
)

// ranAsCode reports whether a call took the attack for code, and not for data.
func (t Trace) ranAsCode(sink witness.Sink) bool {
	switch sink.Kind {
	case witness.Eval, witness.SQL:
		return escapesLiterals(sink.Text, t.Input, sink.Kind == witness.Eval)
	case witness.Template:
		opens := func(tag string) bool { return strings.Contains(t.Input, tag) }
		return t.in(sink.Text) && slices.ContainsFunc([]string{"{{", "{%", "<%", "${", "#{"}, opens)
	case witness.Program, witness.Deserialise:
		return t.in(sink.Text)
	}
	return false
}

// asCode finds a call of the repository's that ran the attack as code.
func (t Trace) asCode() (witness.Sink, bool) {
	return find(t.Sinks, func(sink witness.Sink) bool { return sink.ByRepository() && t.ranAsCode(sink) })
}

func (t Trace) inQuery() bool {
	return slices.ContainsFunc(t.Sinks, func(sink witness.Sink) bool {
		return sink.Kind == witness.SQL && sink.ByRepository() && t.ranAsCode(sink)
	})
}

// escapesLiterals reports whether a program's text holds the input, with some of its punctuation outside every string literal.
// SQL has no backslash escapes, or only in some dialects: a quote that only a backslash guards counts as loose there.
func escapesLiterals(text, input string, backslashes bool) bool {
	if input = strings.TrimSpace(input); input == "" {
		return false
	}
	var quote byte
	end := 0
	for i := 0; i < len(text); i++ {
		if strings.HasPrefix(text[i:], input) {
			end = i + len(input)
		}
		c, inInput := text[i], i < end
		switch {
		case quote != 0 && backslashes && c == '\\', quote != 0 && !backslashes && c == quote && strings.HasPrefix(text[i+1:], string(c)):
			i++
		case quote != 0 && c == quote && inInput, quote == '`' && inInput && strings.HasPrefix(text[i:], "${"):
			return true
		case quote != 0 && c == quote:
			quote = 0
		case quote != 0:
		case inInput && c < unicode.MaxASCII && !unicode.IsLetter(rune(c)) && !unicode.IsDigit(rune(c)) && c != '_' && c != '.':
			return true
		case c == '\'' || c == '"' || c == '`':
			quote = c
		}
	}
	return false
}
