package library

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

// maxParams is how many of a function's parameters are given the input in turn.
const maxParams = 5

// guess is a likely value for a parameter, from its type or else its name.
func guess(p param) value {
	is := func(words string) bool { return endsWithAny(p.Name, words) }
	typed := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.ToLower(p.Type), word) })
	}
	switch isText := typed("str") && !typed("[", "<", "=>", "stream"); {
	case p.Default != "":
		return text(p.Default)
	case typed("=>", "callable", "function"), p.Type == "" && is("cb callback done fn func next handler listener iteratee"):
		return made("callback")
	case !isText && is("db conn con connection database cursor"):
		return made("database")
	case !isText && typed("bytes", "buffer", "uint8array"):
		return made("bytesOf", text(ordinaryWord))
	case typed("binaryio", "readable", "io["), p.Type == "" && is("stream fp fileobj"):
		return made("streamOf", text(ordinaryWord))
	case !isText && typed("list", "[]", "array", "sequence", "tuple", "iterable"),
		p.Type == "" && is("args argv list items arr array files paths names keys values patches params"):
		return list(text(ordinaryWord))
	case !isText && typed("dict", "mapping", "record", "object", "options"),
		p.Type == "" && is("options opts opt config conf cfg settings obj object target context ctx env schema locals o"):
		return object()
	case !isText && typed("bool"):
		return word("true")
	case !isText && typed("int", "float", "number"), p.Type == "" && is("n count port size length limit timeout index depth pid id"):
		return word("1")
	case is("dir directory folder root dest destination output cwd base"):
		return made("folder")
	case is("url uri href"):
		return text("http://localhost/")
	case is("host hostname ip address"):
		return text("localhost")
	case is("file filename filepath"):
		return text(ordinaryFile)
	case is("expr expression formula code"):
		return text("1")
	}
	return text(ordinaryWord)
}

// endsWithAny looks at the last word of a name in camel case or with underscores.
func endsWithAny(name, words string) bool {
	name = strings.TrimRight(name, "_0123456789")
	start := strings.LastIndexFunc(name, func(r rune) bool { return unicode.IsUpper(r) || r == '_' })
	last := strings.TrimPrefix(name[max(0, start):], "_")
	return slices.ContainsFunc(strings.Fields(words), func(word string) bool {
		return strings.EqualFold(word, last) || strings.EqualFold(word, name)
	})
}

// holesFor lists the ways to pass the input where a guess stands.
func holesFor(guessed value) []value {
	switch {
	case guessed.kind == textValue, guessed.kind == wordValue && guessed.text == "1":
		return []value{hole(guessed.text)}
	case guessed.kind == madeValue && (guessed.text == "callback" || guessed.text == "database"):
		return nil
	case len(guessed.items) == 1:
		return []value{{kind: guessed.kind, text: guessed.text, items: []value{hole(ordinaryWord)}}, hole(ordinaryWord)}
	}
	return []value{hole(ordinaryWord)}
}

// positional gives a function that takes anything three parameters to try.
func (m member) positional() []param {
	params := slices.DeleteFunc(slices.Clone(m.Params), func(p param) bool { return p.Keyword })
	for m.Variadic && len(params) < 3 {
		params = append(params, param{Optional: len(params) > 0})
	}
	return params
}

// guesses are arguments for the first n parameters, and for all that are required.
func (m member) guesses(n int) (args []value) {
	for i, p := range m.positional() {
		if i < n || !p.Optional && n >= 0 {
			args = append(args, guess(p))
		}
	}
	for _, p := range m.Params {
		if p.Keyword && !p.Optional {
			args = append(args, guess(p).under(p.Name))
		}
	}
	return args
}

func (m member) handlesRequests() bool {
	return len(m.Params) >= 2 && endsWithAny(m.Params[0].Name, "req request") && endsWithAny(m.Params[1].Name, "res response")
}

// plainArgs lists ways to call a member with no input: JavaScript does not say which parameters may be left out.
func (m member) plainArgs() [][]value {
	all := m.guesses(0)
	return [][]value{all, atMost(1, all), nil}
}

// holedArgs lists ways to call a member with the input, the likeliest first.
func (m member) holedArgs() [][]value {
	var whole, short [][]value
	for i, p := range atMost(maxParams, m.positional()) {
		args := m.guesses(i + 1)
		for _, h := range holesFor(args[i]) {
			whole, short = append(whole, replaced(args, i, h)), append(short, replaced(args[:i+1], i, h))
			if callback := slices.IndexFunc(args, func(v value) bool { return v.text == "callback" }); callback > i+1 {
				short = append(short, append(replaced(args[:i+1], i, h), args[callback]))
			}
		}
		if p.Type == "" && i > 0 && args[0].kind == textValue {
			// Minified and terse names say nothing, and what comes first is often the object to work on.
			whole = append(whole, replaced(replaced(args, 0, object()), i, hole(ordinaryWord)))
		}
	}
	for _, p := range m.Params {
		if p.Keyword {
			others := slices.DeleteFunc(m.guesses(0), func(v value) bool { return v.key == p.Name })
			whole = append(whole, append(others, hole(cmp.Or(p.Default, ordinaryWord)).under(p.Name)))
		}
	}
	return interleaved(short, whole)
}
