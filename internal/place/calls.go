package place

import "proofgate/internal/finding"

// Call is a call as a test or an example writes it.
type Call struct {
	Name string
	// Member says that the name follows a dot.
	Member bool
	Args   []Literal
}

// Literal is an argument, as far as it is written out or is a constant of the file.
type Literal struct {
	// Key is a keyword argument's name, or an item's key in an object.
	Key  string
	Kind LiteralKind
	// Text is a string's value, or a number or a word such as true as it is written.
	Text  string
	Items []Literal
}

// LiteralKind is the sort of value that an argument is.
type LiteralKind string

// The kinds of argument.
const (
	UnknownLiteral  LiteralKind = "unknown"
	TextLiteral     LiteralKind = "text"
	WordLiteral     LiteralKind = "word"
	ObjectLiteral   LiteralKind = "object"
	ListLiteral     LiteralKind = "list"
	FunctionLiteral LiteralKind = "function"
)

const maxLiteralDepth = 5

// Calls lists the file's calls, and whatever looks like one.
func (f *File) Calls() (calls []Call) {
	// values has where each variable was last given a value.
	values := map[string]int{}
	for i, t := range f.tokens {
		switch next := f.at(i + 1); {
		case t.kind != wordToken:
		case next.is("=", ":=") && !f.at(t.within).is("("):
			values[t.text] = i + 2
		case f.isCall(i):
			calls = append(calls, Call{Name: t.text, Member: f.at(i - 1).is("."), Args: f.items(i+1, values, 0)})
		}
	}
	return calls
}

func (f *File) isCall(i int) bool {
	t := f.at(i)
	return t.kind == wordToken && f.at(i+1).is("(") && !isControl(t) && !t.is("function") && !f.at(i-1).is("function", "def", "func")
}

// Callees names what some lines call, each after the word and dot before it: os.system, or .exec after a bracket.
func (f *File) Callees(lines finding.Span) (names []string) {
	for i, t := range f.tokens {
		// A method's heading looks like a call.
		if !lines.Holds(t.line) || !f.isCall(i) || f.Language == JavaScript && f.at(f.at(i+1).pair+1).is("{") {
			continue
		}
		switch owner := f.at(i - 2); {
		case !f.at(i - 1).is("."):
			names = append(names, t.text)
		case owner.kind == wordToken:
			names = append(names, owner.text+"."+t.text)
		default:
			names = append(names, "."+t.text)
		}
	}
	return names
}

// Binds reports whether the file does anything with a name but call it, such as to import or define it.
func (f *File) Binds(name string) bool {
	for i, t := range f.tokens {
		if t.is(name) && !f.at(i-1).is(".") && !f.isCall(i) {
			return true
		}
	}
	return false
}

// items reads what a pair of brackets holds.
func (f *File) items(open int, values map[string]int, depth int) (items []Literal) {
	for from, end := open+1, f.at(open).pair; from < end; {
		to := from
		for ; to < end && !f.at(to).is(","); to++ {
			to = max(to, f.at(to).pair)
		}
		key := ""
		if f.at(from+1).is(":") && f.at(open).is("{") || f.at(from+1).is("=") && f.Language == Python {
			key, from = Unquote(f.at(from).text), from+2
		}
		item := f.literal(from, values, depth)
		item.Key = key
		items, from = append(items, item), to+1
	}
	return items
}

func (f *File) literal(i int, values map[string]int, depth int) Literal {
	t, next := f.at(i), f.at(i+1)
	value, isVariable := values[t.text]
	switch {
	case depth > maxLiteralDepth:
	case t.is("function", "async", "lambda", "func") || next.is("=>") || t.is("(") && f.at(t.pair+1).is("=>"):
		return Literal{Kind: FunctionLiteral}
	case t.kind == stringToken:
		return Literal{Kind: TextLiteral, Text: Unquote(t.text)}
	case t.is("{"):
		return Literal{Kind: ObjectLiteral, Items: f.items(i, values, depth+1)}
	case t.is("["):
		return Literal{Kind: ListLiteral, Items: f.items(i, values, depth+1)}
	case t.is("true", "false", "null", "True", "False", "None"), t.kind == wordToken && '0' <= t.text[0] && t.text[0] <= '9':
		return Literal{Kind: WordLiteral, Text: t.text}
	case t.kind == wordToken && isVariable && !next.is(".", "(", "["):
		return f.literal(value, values, depth+1)
	}
	return Literal{Kind: UnknownLiteral}
}
