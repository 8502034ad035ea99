//go:build ignore

package proofgatewitness

import (
	"os"
	"reflect"
	"runtime/debug"
	"strconv"
	"strings"
)

// part is a value within another.
type part struct {
	reflect.Value
	// depth is the number of structs that it lies in.
	depth int
	// guarded says that one of them has a lock, or keeps the value to itself.
	guarded bool
}

// describe gives the texts and numbers in some values, and calls none of their methods.
func describe(values []reflect.Value) (found []string) {
	// Another goroutine may be changing what is read.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() { recover() }()
	for _, value := range values {
		queue, limit := []part{{Value: value}}, len(found)+48
		for i := 0; i < len(queue) && len(found) < limit; i++ {
			queue[i].Value = private(queue[i].Value)
			if text, isText := textOf(queue[i]); isText && text != "" {
				found = append(found, text)
			} else if !isText && len(queue) < 256 {
				queue = append(queue, partsOf(queue[i])...)
			}
		}
	}
	return found
}

func textOf(p part) (text string, isText bool) {
	switch {
	case p.Kind() == reflect.String:
		text = p.String()
	case p.Kind() == reflect.Slice && p.Type().Elem().Kind() == reflect.Uint8:
		text = string(p.Bytes()[:min(p.Len(), 1<<20)])
	// A struct's numbers are mostly times and handles, which differ from run to run.
	case p.CanInt() && p.depth == 0:
		return strconv.FormatInt(p.Int(), 10), true
	case p.CanUint() && p.depth == 0 && p.Kind() != reflect.Uintptr:
		return strconv.FormatUint(p.Uint(), 10), true
	default:
		return "", false
	}
	if len(text) > 4096 && watch.input != "" {
		text = text[max(0, strings.Index(text, watch.input)-1024):]
	}
	return strings.Clone(text[:min(len(text), 4096)]), true
}

// isExchange says that a type holds every input of a request, whichever of them a statement uses.
func isExchange(t reflect.Type) bool {
	name := t.Name()
	return t.PkgPath() == "net/http" && t.Kind() == reflect.Struct && name != "Cookie" || name == "Context" || name == "context" || strings.HasSuffix(name, "Ctx")
}

func partsOf(p part) (parts []part) {
	switch p.Kind() {
	case reflect.Pointer, reflect.Interface:
		return []part{{p.Elem(), p.depth, p.guarded}}
	case reflect.Slice, reflect.Array:
		for i := 0; i < min(p.Len(), 64); i++ {
			parts = append(parts, part{p.Index(i), p.depth, p.guarded})
		}
	case reflect.Struct:
		for i := 0; i < p.NumField(); i++ {
			p.guarded = p.guarded || strings.Contains(p.Field(i).Type().String(), "sync.")
		}
		for i := 0; i < p.NumField() && p.depth < 3 && !isExchange(p.Type()); i++ {
			parts = append(parts, part{p.Field(i), p.depth + 1, p.guarded || !p.Type().Field(i).IsExported()})
		}
	case reflect.Map:
		// To go through a map that is being written ends the program.
		for entries := p.MapRange(); !p.guarded && len(parts) < 128 && entries.Next(); {
			parts = append(parts, part{entries.Key(), p.depth, false}, part{entries.Value(), p.depth, false})
		}
	}
	return parts
}

// behind is what pointers and interfaces lead to.
func behind(value reflect.Value) reflect.Value {
	for value = private(value); value.Kind() == reflect.Pointer || value.Kind() == reflect.Interface; {
		value = private(value.Elem())
	}
	return value
}

// follow goes from a value along ".field" and "[key" steps, as far as they lead. A method uses its receiver.
func follow(value reflect.Value, steps []string) reflect.Value {
	for _, step := range steps {
		value = behind(value)
		switch kind := value.Kind(); {
		case step[0] == '.' && kind == reflect.Struct:
			field, found := value.Type().FieldByName(step[1:])
			if !found {
				return value
			}
			for _, i := range field.Index {
				if value = behind(value); value.IsValid() {
					value = value.Field(i)
				}
			}
		case step[0] == '[' && kind == reflect.Map && value.Type().Key().Kind() == reflect.String:
			value = value.MapIndex(reflect.ValueOf(step[1:]).Convert(value.Type().Key()))
		case kind == reflect.Map:
			return reflect.Value{}
		default:
			return value
		}
	}
	return value
}

// chains describes variables. Each comes after its steps, which a tab begins.
func chains(pairs []any) (found []string) {
	defer func() { recover() }()
	for ; len(pairs) > 1; pairs = pairs[2:] {
		value := follow(reflect.ValueOf(pairs[1]), strings.Split(pairs[0].(string), "\t")[1:])
		found = append(found, describe([]reflect.Value{value})...)
	}
	return found
}

func describeAll(values ...any) []string {
	reflected := make([]reflect.Value, len(values))
	for i, value := range values {
		reflected[i] = reflect.ValueOf(value)
	}
	return describe(reflected)
}

func holdsInput(values []string) bool {
	return watch.input != "" && strings.Contains(strings.Join(values, "\x00"), watch.input)
}

// fileText is the content of a small file. Reading a secret one would look like the effect.
func fileText(name string) []string {
	if Racing {
		return nil
	}
	if status, err := os.Lstat(name); err != nil || !status.Mode().IsRegular() || status.Size() == 0 || status.Size() > 1<<20 || resolvesTo(name, watch.secrets) {
		return nil
	}
	data, _ := os.ReadFile(name)
	return describeAll(data)
}
