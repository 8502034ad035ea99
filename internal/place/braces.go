package place

// lookAround bounds how far a header is read, so that broken code takes linear time.
const lookAround = 200

// scope is an open function, class or named object.
type scope struct {
	to       int
	name     string
	function *function
}

// outlineBraces reads JavaScript and the C-like languages.
func (f *File) outlineBraces() {
	// blocks has the braces that hold statements, and the first token of each bare body that is a place.
	blocks := map[int]bool{}
	scopes := []scope{{to: len(f.tokens)}}
	for i, t := range f.tokens {
		for scopes[len(scopes)-1].to <= i {
			scopes = scopes[:len(scopes)-1]
		}
		outer := scopes[len(scopes)-1]
		if t.is("{") && !blocks[i] {
			name, isBlock := f.readBrace(i)
			if blocks[i] = isBlock; name != "" {
				scopes = append(scopes, scope{min(t.pair+1, outer.to), dotted(outer.name, name), outer.function})
			}
		}
		fn, isPlace := f.functionAt(i, outer)
		if fn == nil {
			continue
		}
		blocks[fn.body] = isPlace || f.at(fn.body).is("{")
		if isPlace {
			fn.to, fn.parent = min(fn.to, outer.to), outer.function
			if last := len(f.functions) - 1; last >= 0 && f.functions[last].from >= fn.from {
				fn.from = i
			}
			if fn.name != "" {
				fn.name = dotted(outer.name, fn.name)
			}
			f.functions = append(f.functions, fn)
			scopes = append(scopes, scope{fn.to, fn.name, fn})
		}
	}
	f.splitStatements(blocks)
}

func (f *File) functionAt(i int, outer scope) (fn *function, isPlace bool) {
	if f.Language == JavaScript {
		return f.scriptFunctionAt(i, outer)
	}
	if outer.function != nil || !f.at(i).is("(") {
		return nil, false
	}
	name := f.beforeTypeParameters(i)
	body := f.bodyAfterSignature(f.at(i).pair + 1)
	if body < 0 || f.at(name).kind != wordToken || isControl(f.at(name)) {
		return nil, false
	}
	fn = &function{extent: extent{name, f.at(body).pair + 1}, name: f.at(name).text, body: body}
	for ; f.at(name-1).is("::") && f.at(name-2).kind == wordToken; name -= 2 {
		fn.name = dotted(f.at(name-2).text, fn.name)
	}
	fn.from = f.declarationStart(name)
	return fn, true
}

func isControl(t token) bool {
	return t.is("if", "for", "foreach", "while", "switch", "catch", "with", "using", "lock", "synchronized", "elseif")
}

// bodyAfterSignature skips what may follow a parameter list: const, throws, a result type, initialisers.
func (f *File) bodyAfterSignature(from int) int {
	initialisers := false
	for i := from; i < from+lookAround; i++ {
		switch t := f.at(i); {
		case t.is("{"):
			return i
		case t.is("["), t.is("(") && (initialisers || f.at(i-1).kind == symbolToken || f.at(i-1).is("noexcept", "throw")):
			i = max(i, t.pair)
		case t.is("class", "struct", "interface", "enum"):
			return -1
		case t.kind != wordToken && !t.is(",", ":", "::", ".", "->", "<", ">", "&", "*", "?", "'", "+", "|", `\`):
			return -1
		}
		initialisers = initialisers || f.at(i).is(":")
	}
	return -1
}

// declarationStart goes back over a function's result type, modifiers and annotations.
func (f *File) declarationStart(name int) int {
	start := name
	for start > 0 && name-start < lookAround {
		switch t := f.at(start - 1); {
		case t.is(";", "{", "}", ":") || t.kind == directiveToken:
			return start
		case t.closes() && t.pair >= 0:
			start = t.pair
		default:
			start--
		}
	}
	return start
}

// beforeTypeParameters is the token before a parameter list, or before the <...> in front of that.
func (f *File) beforeTypeParameters(list int) int {
	depth := 0
	for i := list - 1; i >= 0 && list-i < lookAround && f.at(list-1).is(">"); i-- {
		if f.at(i).is(">") {
			depth++
		} else if f.at(i).is("<") {
			if depth--; depth == 0 {
				return i - 1
			}
		}
	}
	return list - 1
}

// readBrace tells a block from a literal, and gives the name of a class or of an object that is assigned.
func (f *File) readBrace(brace int) (name string, isBlock bool) {
	for i := brace - 1; i >= 0 && brace-i < lookAround && !f.at(i).is(";", "{", "}", "(", "="); i-- {
		if t := f.at(i); t.closes() && t.pair >= 0 {
			i = t.pair
		} else if t.is("class", "struct", "interface", "enum", "impl", "trait") && !f.at(i-1).is(".") {
			if own := f.at(i + 1); own.kind == wordToken && !own.is("extends") {
				return own.text, true
			}
			name, _ = f.assignedName(i)
			return name, true
		} else if f.at(i).line > f.at(i-1).endLine && f.Language == JavaScript && !t.is("extends", "implements") {
			break
		}
	}
	before := f.at(brace - 1)
	if before.is("=") && f.Language == JavaScript {
		if name, _ = f.assignedName(brace); name != "default" {
			return name, false
		}
		return "", false
	}
	afterLabel := before.is(":") && (f.at(brace-2).is("default") || f.at(brace-3).is("case"))
	return "", afterLabel || before.is(")", ";", "{", "}", "else", "->", "=>") || before.kind == noToken ||
		before.kind == wordToken && before.endsOperand() && !before.is("const", "let", "var", "import", "export", "default")
}
