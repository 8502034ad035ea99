package place

import (
	"slices"
	"strings"
)

// scriptFunctionAt reads the JavaScript function whose parameters start at a token, if one does.
func (f *File) scriptFunctionAt(params int, outer scope) (fn *function, isPlace bool) {
	t := f.at(params)
	after := params + 1
	if t.is("(") {
		after = f.afterResultType(t.pair + 1)
	} else if t.kind != wordToken || !f.at(after).is("=>") || f.isResultType(params) {
		return nil, false
	}
	start, own := f.beforeTypeParameters(params)+1, ""
	switch word := start - 1; {
	case f.at(after).is("=>"):
		if f.isFunctionType(start, after+1) {
			return nil, false
		}
		fn = &function{extent: extent{to: f.expressionEnd(after + 1)}, body: after + 1}
	case !f.at(after).is("{"):
		return nil, false
	default:
		if start, own = f.functionKeyword(word); start < 0 {
			return nil, false
		}
		fn = &function{extent: extent{to: f.at(after).pair + 1}, body: after}
	}
	for f.at(start-1).is("async", "static", "get", "set", "*", "#", "public", "private", "protected", "override") &&
		f.at(start-1).line == f.at(start).line {
		start--
	}
	fn.name, fn.from = f.scriptName(start, own)
	return fn, fn.to > params && (fn.name != "" || outer.function == nil && !f.wrapsModule(start, fn.to))
}

// functionKeyword finds where a function or a method starts, from the token before its parameters, and its own name.
func (f *File) functionKeyword(word int) (start int, name string) {
	t := f.at(word)
	keyword := word
	if !t.is("function", "*") {
		keyword, name = word-1, Unquote(t.text)
	}
	if f.at(keyword).is("*") {
		keyword--
	}
	switch {
	case f.at(keyword).is("function"):
		return keyword, name
	case !f.at(t.within).is("{") || f.at(word-1).is(".", "extends", "for"):
	case t.is("]") && t.pair >= 0:
		return t.pair, "[" + f.at(word-1).text + "]"
	case (t.kind == wordToken || t.kind == stringToken) && !isControl(t):
		return word, name
	}
	return -1, ""
}

// scriptName names a function as its callers know it, and gives the first token that belongs to it.
func (f *File) scriptName(start int, own string) (name string, from int) {
	if name, from = f.assignedName(start); name != "" && (own == "" || name != "default") {
		return name, from
	}
	if own != "" {
		return own, f.decoratorsBefore(start)
	}
	if f.at(start - 1).is("return") {
		return "func", start
	}
	// A wrapper may stand between the function and its name or route: const f = once(() => {}).
	for call, wrappers := f.at(start).within, 0; f.at(call).is("(") && wrappers < 3; wrappers++ {
		if name = routeName(f.at(call-1).text, Unquote(f.at(call+1).text)); name != "" && f.at(call+2).is(",") {
			return name, f.pathStart(call - 1)
		}
		callee := f.pathStart(call - 1)
		if name, from = f.assignedName(callee); name != "" && f.at(callee).within < 0 && callee == call-1 {
			return name, from
		}
		call = f.at(call).within
	}
	return "", start
}

func (f *File) decoratorsBefore(start int) int {
	for {
		name := start - 1
		if t := f.at(name); t.is(")") {
			name = t.pair - 1
		}
		if name = f.pathStart(name); !f.at(name - 1).is("@") {
			return start
		}
		start = name - 1
	}
}

// pathStart goes from the last word of a.b.c to its first.
func (f *File) pathStart(word int) int {
	for f.at(word-1).is(".") && f.at(word-2).kind == wordToken {
		word -= 2
	}
	return word
}

// assignedName is the variable, property or key that a value is given to, or "default" for the module itself.
func (f *File) assignedName(value int) (name string, from int) {
	sign, target := f.at(value-1), value-2
	switch {
	case sign.is("default") && f.at(target).is("export"):
		return "default", target
	case sign.is(":") && f.at(target-1).is("{", ",") && f.at(sign.within).is("{"):
		return Unquote(f.at(target).text), target
	case !sign.is("="):
		return "", value
	}
	for i := target; i > 0 && target-i < lookAround && f.at(i).line == sign.line && !f.at(i).is(";", "{", "}", "="); i-- {
		if f.at(i).is(":") && f.at(i-2).is("const", "let", "var") {
			target = i - 1
			break
		}
	}
	if f.at(target).is("]") && f.at(target-1).kind == stringToken {
		return Unquote(f.at(target - 1).text), f.pathStart(target - 3)
	} else if f.at(target).kind != wordToken {
		return "", value
	}
	var words []string
	from = f.pathStart(target)
	for i := from; i <= target; i += 2 {
		words = append(words, f.at(i).text)
	}
	if strings.Join(words, ".") == "module.exports" {
		return "default", from
	}
	return strings.Join(slices.DeleteFunc(words, func(word string) bool {
		return word == "module" || word == "exports" || word == "prototype" || word == "this"
	}), "."), from
}

// wrapsModule reports whether a function runs as its file loads: called at once, or a UMD or AMD factory.
func (f *File) wrapsModule(start, to int) bool {
	if f.at(to).is(")") && f.at(to).pair == start-1 && !f.at(start-2).endsOperand() || f.at(to).is("(") {
		return true
	}
	call := f.at(start).within
	callee := f.at(call - 1)
	return f.at(call).is("(") && (callee.is("define", "}") || callee.is(")") && f.at(call-2).is("}") ||
		call == start-1 && f.at(to).is(")") && f.at(to+1).is("(", ".") && callee.kind != wordToken)
}

// afterResultType skips TypeScript's ": type" after a parameter list.
func (f *File) afterResultType(colon int) int {
	if !f.at(colon).is(":") {
		return colon
	}
	angles := 0
	for i := colon + 1; i < colon+lookAround; i++ {
		t, before := f.at(i), f.at(i-1)
		wantsType := before.is(":", "|", "&", "<", ",", ".", "=>", "is", "asserts", "keyof", "typeof", "readonly")
		switch {
		case t.is("{", "=>") && !wantsType && angles == 0:
			return i
		case t.is("<"):
			angles++
		case t.is(">"):
			angles--
		case t.is("[") || t.opens() && wantsType:
			i = max(i, t.pair)
		case t.is("|", "&", ".", "is"), angles > 0 && t.is(",", "=>"), wantsType && t.kind != symbolToken:
		default:
			return colon
		}
	}
	return colon
}

func (f *File) isResultType(word int) bool {
	return f.at(word-1).is("|", "&", ".", "is") || f.at(word-1).is(":") && f.at(word-2).is(")")
}

// isFunctionType tells TypeScript's "callback: (a: A) => void" from a function, in the usual cases.
func (f *File) isFunctionType(start, body int) bool {
	return f.at(body).is("void", "string", "number", "boolean", "any", "unknown", "never") && !f.at(body+1).is("0") ||
		f.at(start-1).is(":") && (f.at(f.at(start).within).is("(") || f.at(body+1).is("<")) || f.at(start-3).is("type")
}

// expressionEnd is the token after an arrow function's body.
func (f *File) expressionEnd(body int) int {
	if t := f.at(body); t.is("{") {
		return t.pair + 1
	}
	i := body
	for ; i < len(f.tokens) && !f.at(i).is(",", ";") && !f.at(i).closes() && (i == body || !f.startsLine(i)); i++ {
		i = max(i, f.at(i).pair)
	}
	return i
}
