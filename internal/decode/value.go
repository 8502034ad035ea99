package decode

import (
	"errors"
	"iter"
	"slices"
	"strconv"
)

// Value is a place in a document. It may be empty, as for a key that the document lacks.
// Asking a value for the wrong type records an error, for Err, and gives the zero result.
type Value struct {
	document *document
	node     *node
	// parent is nil at the root. index is the place in a list, or -1 under a key.
	parent *Value
	key    string
	index  int
}

type document struct {
	name string
	err  *Error
}

// Err is the first mistake recorded anywhere in the document.
func (v Value) Err() error {
	if v.document.err == nil {
		return nil
	}
	return v.document.err
}

// Fail records a mistake at this value.
func (v Value) Fail(message, remedy string) {
	if v.document.err != nil {
		return
	}
	if path := v.path(); path != "" {
		message = path + ": " + message
	}
	v.document.err = &Error{File: v.document.name, Line: v.Line(), Message: message, Remedy: remedy}
}

// Check records err, if there is one, at this value. It reports whether there was none.
func (v Value) Check(err error) bool {
	if problem, ok := errors.AsType[*Error](err); ok && problem.File == "" {
		v.Fail(problem.Message, problem.Remedy)
	} else if err != nil {
		v.Fail(err.Error(), "")
	}
	return err == nil
}

func (v Value) path() string {
	if v.parent == nil {
		return ""
	}
	above, key := v.parent.path(), v.key
	if quoted := Quote(key); key == "" || quoted != `"`+key+`"` {
		key = quoted
	}
	switch {
	case v.index >= 0:
		return above + "[" + strconv.Itoa(v.index) + "]"
	case above == "":
		return key
	}
	return above + "." + key
}

// Line is where the value stands, or, if it is missing, the map that lacks it.
func (v Value) Line() int {
	if v.node == nil {
		return v.parent.Line()
	}
	return int(v.node.line)
}

// Present reports whether the document has the value, if only as null.
func (v Value) Present() bool { return v.node != nil }

// Given reports whether the value is there and not null.
func (v Value) Given() bool { return v.node != nil && v.node.kind != nullKind }

// IsMap reports whether the value is a map.
func (v Value) IsMap() bool { return v.Given() && v.node.kind == mapKind }

// IsList reports whether the value is a list.
func (v Value) IsList() bool { return v.Given() && v.node.kind == listKind }

// IsScalar reports whether the value is text, a number, true or false.
func (v Value) IsScalar() bool { return v.Given() && v.node.kind < listKind }

// Require records a mistake unless the value is given.
func (v Value) Require(remedy string) Value {
	if !v.Given() {
		v.Fail("this is required", remedy)
	}
	return v
}

func (v Value) mismatch(want, remedy string) {
	found := Quote(v.node.text)
	switch {
	case v.IsMap():
		found = "a map"
	case v.IsList():
		found = "a list"
	case !v.Given():
		found = "nothing"
	}
	v.Fail("expected "+want+", found "+found, remedy)
}

// Get is a map's member. Of anything but a map it is empty.
func (v Value) Get(key string) Value {
	member := Value{document: v.document, parent: &v, key: key, index: -1}
	if v.IsMap() {
		if i := slices.IndexFunc(v.node.children, func(child *node) bool { return child.key == key }); i >= 0 {
			member.node = v.node.children[i]
		}
	}
	return member
}

// Find is Get for a key in any letter case and naming style.
func (v Value) Find(key string) Value {
	if v.IsMap() && !slices.ContainsFunc(v.node.children, func(child *node) bool { return child.key == key }) {
		if i := slices.IndexFunc(v.node.children, func(child *node) bool { return SameWord(child.key, key) }); i >= 0 {
			key = v.node.children[i].key
		}
	}
	return v.Get(key)
}

// Members yields a map's keys and values in the file's order.
func (v Value) Members() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		if !v.IsMap() {
			if v.Given() {
				v.mismatch("a map", "write it as key: value, with a space after the colon")
			}
			return
		}
		for _, child := range v.node.children {
			if !yield(child.key, Value{document: v.document, node: child, parent: &v, key: child.key, index: -1}) {
				return
			}
		}
	}
}

// Keys checks that the value, if given, is a map with no keys but these.
func (v Value) Keys(known ...string) Value { return v.KeysIgnoring(nil, known...) }

// KeysIgnoring is Keys, with further keys that may be there but are never suggested.
func (v Value) KeysIgnoring(ignored []string, known ...string) Value {
	for key, member := range v.Members() {
		if v.document.err == nil && !slices.Contains(known, key) && !slices.Contains(ignored, key) {
			v.Fail("unknown key "+Quote(key), Suggest(key, known))
			v.document.err.Line = member.Line()
		}
	}
	return v
}

// Items is a list's values.
func (v Value) Items() []Value {
	if !v.IsList() {
		if v.Given() {
			v.mismatch("a list", "write it as [first, second]")
		}
		return nil
	}
	items := make([]Value, len(v.node.children))
	for i, child := range v.node.children {
		items[i] = Value{document: v.document, node: child, parent: &v, index: i}
	}
	return items
}

// OneOrMore is Items, but takes a value that is no list as a list of one.
func (v Value) OneOrMore() []Value {
	if v.Given() && !v.IsList() {
		return []Value{v}
	}
	return v.Items()
}

// Plain is the value as encoding/json would give it. A scalar that was read as text, and that
// JSON would spell in another way, is a string.
func (v Value) Plain() any {
	if !v.Given() {
		return nil
	}
	switch v.node.kind {
	case mapKind:
		members := make(map[string]any, len(v.node.children))
		for key, member := range v.Members() {
			members[key] = member.Plain()
		}
		return members
	case listKind:
		items := make([]any, len(v.node.children))
		for i, item := range v.Items() {
			items[i] = item.Plain()
		}
		return items
	case boolKind:
		return v.node.text == "true" || v.node.text == "True" || v.node.text == "TRUE"
	case numberKind:
		if number, ok := parseNumber(v.node.text); ok {
			return number
		}
	}
	return v.node.text
}
