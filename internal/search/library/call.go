package library

import (
	"fmt"
	"slices"
)

// call is one way into the library: a chain such as new lib.Timeline().retime({formula: input}).
type call struct {
	module int
	// prelude is a function of the module that must have been called first, or "".
	prelude string
	steps   []step
	// target is set where the last step handles an HTTP request, and is that request's path.
	target []value
	// before and after frame the input, as in calc(INPUT).
	before, after string
	// parsed says that the input is JSON, and the call gets its value.
	parsed bool
	// probe, if set, is what to send in place of the bare marker, with § for that.
	probe string
}

// step calls a member of what the step before gave.
type step struct {
	member
	args []value
}

// member is something that can be called, as a driver describes it.
type member struct {
	Path []string
	// Name is the function's own.
	Name       string
	Params     []param
	Variadic   bool
	Constructs bool
	// code is a whole call in a language whose types say how to make it.
	code string
}

type param struct {
	Name, Type, Default string
	Optional, Keyword   bool
}

// value is an argument.
type value struct {
	kind kind
	// key is a keyword argument's name, or an item's key in an object.
	key string
	// text is a text's own, a word's spelling in JavaScript, a helper's name, or what a hole ordinarily holds.
	text  string
	items []value
}

type kind int

const (
	textValue kind = iota
	wordValue
	objectValue
	listValue
	// holeValue is where the input goes.
	holeValue
	// keyedValue is an object whose one key is its item.
	keyedValue
	// madeValue is what a helper makes of its items.
	madeValue
)

// ordinaryFile lies in the workspace, for code that wants the name of one.
const ordinaryWord, ordinaryFile = "ordinary", "ordinary.txt"

func text(s string) value         { return value{kind: textValue, text: s} }
func word(s string) value         { return value{kind: wordValue, text: s} }
func hole(ordinary string) value  { return value{kind: holeValue, text: ordinary} }
func object(items ...value) value { return value{kind: objectValue, items: items} }
func list(items ...value) value   { return value{kind: listValue, items: items} }
func made(helper string, items ...value) value {
	return value{kind: madeValue, text: helper, items: items}
}

func (v value) under(key string) value {
	v.key = key
	return v
}

// findHole gives the hole among some values, at any depth.
func findHole(values []value) (value, bool) {
	for _, v := range values {
		if v.kind == holeValue {
			return v, true
		}
		if found, ok := findHole(v.items); ok {
			return found, true
		}
	}
	return value{}, false
}

func (c call) hole() (value, bool) {
	for _, s := range c.steps {
		if s.code != "" {
			return hole(ordinaryWord), true
		}
		if found, ok := findHole(s.args); ok {
			return found, true
		}
	}
	return findHole(c.target)
}

func (c call) takesInput() bool {
	_, has := c.hole()
	return has
}

// size is what a reader of the reproducer has to take in.
func (c call) size() (size int) {
	for _, s := range c.steps {
		size += 100 + len(fmt.Sprint(s.args)) + len(s.code)
	}
	return size + len(c.before+c.after)
}

func (c call) last() step { return c.steps[len(c.steps)-1] }

// then is the call with one more step.
func (c call) then(s step) call {
	c.steps = append(slices.Clip(c.steps), s)
	return c
}

func (c call) withArgs(at int, args []value) call {
	c.steps = slices.Clone(c.steps)
	c.steps[at].args = args
	return c
}

// plain is the call with an ordinary text where the input was.
func (c call) plain() call {
	for filled := range c.edits(func(v value) []value {
		if v.kind == holeValue {
			return []value{text(c.before + v.text + c.after)}
		}
		return nil
	}) {
		return call{module: c.module, prelude: c.prelude, steps: filled.steps, target: filled.target}
	}
	return c
}

// edits yields the call with one value replaced, for each value at any depth and each thing that edit gives for it.
func (c call) edits(edit func(value) []value) func(yield func(call) bool) {
	return func(yield func(call) bool) {
		for _, target := range edited(c.target, edit) {
			next := c
			if next.target = target; !yield(next) {
				return
			}
		}
		for at, s := range slices.Backward(c.steps) {
			for _, args := range edited(s.args, edit) {
				if !yield(c.withArgs(at, args)) {
					return
				}
			}
		}
	}
}

func edited(values []value, edit func(value) []value) (all [][]value) {
	for i, v := range values {
		others := edit(v)
		for _, items := range edited(v.items, edit) {
			others = append(others, value{kind: v.kind, text: v.text, items: items})
		}
		for _, other := range others {
			all = append(all, replaced(values, i, other.under(v.key)))
		}
	}
	return all
}

func replaced(values []value, at int, with value) []value {
	values = slices.Clone(values)
	values[at] = with
	return values
}

// interleaved takes from each list in turn, so that a cap cuts off no one kind.
func interleaved[T any](lists ...[]T) (all []T) {
	for i, more := 0, true; more; i++ {
		more = false
		for _, list := range lists {
			if i < len(list) {
				all, more = append(all, list[i]), true
			}
		}
	}
	return all
}

func atMost[T any](n int, list []T) []T { return list[:min(n, len(list))] }

func distinct[T comparable](list []T) []T {
	seen := map[T]bool{}
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool {
		repeated := seen[item]
		seen[item] = true
		return repeated
	})
}
