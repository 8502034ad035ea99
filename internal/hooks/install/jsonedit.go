package install

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/tailscale/hujson"
)

// layout is how a JSON file is indented. Without a newline, it is all on one line.
type layout struct {
	newline, unit string
}

func layoutOf(text []byte, root *hujson.Object) layout {
	style := layout{"\n", "  "}
	if bytes.Contains(text, []byte("\r\n")) {
		style.newline = "\r\n"
	}
	if len(root.Members) == 0 {
		return style
	}
	before := root.Members[0].Name.BeforeExtra
	if !bytes.Contains(before, []byte("\n")) {
		return layout{}
	}
	style.unit = string(lastIndent(before))
	return style
}

func lastIndent(extra []byte) []byte {
	line := extra[bytes.LastIndexByte(extra, '\n')+1:]
	return line[:len(line)-len(bytes.TrimLeft(line, " \t"))]
}

func (l layout) lineStart(depth int) string {
	return l.newline + string(bytes.Repeat([]byte(l.unit), depth))
}

// value renders something of our own at a depth.
func (l layout) value(content any, depth int) hujson.Value {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if l.newline != "" {
		encoder.SetIndent("", l.unit)
	}
	_ = encoder.Encode(content) // strings and numbers always encode, and then parse
	value, _ := hujson.Parse(bytes.ReplaceAll(bytes.TrimSpace(text.Bytes()), []byte("\n"), []byte(l.lineStart(depth))))
	return value
}

// makeRoom returns what goes before a new last item at depth.
func (l layout) makeRoom(closing *hujson.Extra, depth int) hujson.Extra {
	if l.newline == "" {
		return nil
	}
	*closing = hujson.Extra(l.lineStart(depth - 1))
	return hujson.Extra(l.lineStart(depth))
}

// member returns the value of a key. Of several, the last counts, as for any reader of JSON.
func member(object *hujson.Object, key string) *hujson.Value {
	if index := memberIndex(object, key); index >= 0 {
		return &object.Members[index].Value
	}
	return nil
}

func memberIndex(object *hujson.Object, key string) int {
	if object == nil {
		return -1
	}
	for i, m := range slices.Backward(object.Members) {
		if textOf(&m.Name) == key {
			return i
		}
	}
	return -1
}

func as[T hujson.ValueTrimmed](value *hujson.Value) T {
	var content T
	if value != nil {
		content, _ = value.Value.(T)
	}
	return content
}

func textOf(value *hujson.Value) string { return as[hujson.Literal](value).String() }

func isNull(value *hujson.Value) bool { return value == nil || value.Value.Kind() == 'n' }

// ensureMember returns the value of a key in an object whose members are at depth, setting it to empty if it is absent or null.
func (l layout) ensureMember(object *hujson.Object, key string, empty hujson.ValueTrimmed, depth int) *hujson.Value {
	if member(object, key) == nil {
		added := hujson.ObjectMember{
			Name:  hujson.Value{BeforeExtra: l.makeRoom(&object.AfterExtra, depth), Value: hujson.String(key)},
			Value: hujson.Value{Value: empty},
		}
		if l.newline != "" {
			added.Value.BeforeExtra = hujson.Extra(" ")
		}
		object.Members = append(object.Members, added)
	}
	value := member(object, key)
	if isNull(value) {
		value.Value = empty
	}
	return value
}

func (l layout) appendElement(array *hujson.Array, content any, depth int) {
	added := l.value(content, depth)
	added.BeforeExtra = l.makeRoom(&array.AfterExtra, depth)
	array.Elements = append(array.Elements, added)
}

// keepComments puts the comments from around a removed item before what followed it.
func keepComments(following *hujson.Extra, extras ...hujson.Extra) {
	for _, extra := range slices.Backward(extras) {
		comments := bytes.TrimRight(extra, " \t\r\n")
		if len(comments) == 0 {
			continue
		}
		if next := bytes.TrimLeft(*following, " \t\r"); len(next) == 0 || next[0] != '\n' {
			comments = extra // its own line end must close a // comment
		}
		*following = slices.Concat(comments, *following)
	}
}

func removeElement(array *hujson.Array, index int) {
	removed := array.Elements[index]
	array.Elements = slices.Delete(array.Elements, index, index+1)
	following := &array.AfterExtra
	if index < len(array.Elements) {
		following = &array.Elements[index].BeforeExtra
	} else if index > 0 {
		endLike(&array.Elements[index-1], removed, following)
	}
	keepComments(following, removed.BeforeExtra, removed.AfterExtra)
}

func removeMember(object *hujson.Object, index int) {
	removed := object.Members[index]
	object.Members = slices.Delete(object.Members, index, index+1)
	following := &object.AfterExtra
	if index < len(object.Members) {
		following = &object.Members[index].Name.BeforeExtra
	} else if index > 0 {
		endLike(&object.Members[index-1].Value, removed.Value, following)
	}
	var inside hujson.Extra
	if array := as[*hujson.Array](&removed.Value); array != nil {
		inside = array.AfterExtra
	} else if nested := as[*hujson.Object](&removed.Value); nested != nil {
		inside = nested.AfterExtra
	}
	keepComments(following, removed.Name.BeforeExtra, removed.Name.AfterExtra, removed.Value.BeforeExtra, inside, removed.Value.AfterExtra)
	if len(object.Members) == 0 && len(bytes.TrimSpace(object.AfterExtra)) == 0 {
		object.AfterExtra = nil
	}
}

// endLike gives the new last item a trailing comma only if the removed one had it. hujson writes one for a non-nil AfterExtra.
func endLike(last *hujson.Value, removed hujson.Value, closing *hujson.Extra) {
	if removed.AfterExtra == nil {
		keepComments(closing, last.AfterExtra)
		last.AfterExtra = nil
	} else if last.AfterExtra == nil {
		last.AfterExtra = hujson.Extra{}
	}
}
