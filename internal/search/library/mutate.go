package library

import (
	"slices"
	"strings"

	"proofgate/internal/payload"
)

// offspring lists the calls that differ from a try's in one thing.
func (b breeder) offspring(t *probed) []call {
	c := t.call
	if c.last().code != "" {
		return nil
	}
	lists := [][]call{b.chained(t), b.withOptions(c), b.withOthers(c), b.moved(c)}
	if c.takesInput() {
		lists = append(lists, b.wrapped(c), b.reframed(c), b.switched(c))
	}
	return interleaved(lists...)
}

// chained calls what the result offers.
func (b breeder) chained(t *probed) []call {
	if len(t.call.steps) >= maxSteps || t.call.target != nil {
		return nil
	}
	members := slices.Clone(t.members)
	slices.SortStableFunc(members, func(x, y member) int { return b.distanceOf(x) - b.distanceOf(y) })
	var near, others [][]call
	for _, m := range atMost(maxMethods, members) {
		// Once the place has run, only what it made can take the input further: a function that it compiled, say.
		if b.distanceOf(m) < far && (!t.ran || len(m.Path) == 0) {
			near = append(near, b.extend(t.call, m))
		} else if !t.ran {
			others = append(others, atMost(4, b.extend(t.call, m)))
		}
	}
	return append(interleaved(near...), interleaved(others...)...)
}

// prepared follows each error that names a function to call first.
func (b breeder) prepared(tries []*probed) (all []call) {
	for _, t := range tries {
		for _, m := range b.entries[t.call.module] {
			if len(m.Path) == 1 && len(m.Params) == 0 && t.failed() && strings.Contains(t.Text, m.Path[0]+"()") {
				c := t.call
				c.prelude = m.Path[0]
				all = append(append(all, c), b.extend(call{module: c.module, prelude: c.prelude}, c.steps[0].member)...)
			}
		}
	}
	return all
}

// moved puts the input in the place of each other argument, or into it if it is an empty list.
func (b breeder) moved(c call) (all []call) {
	for next := range c.plain().edits(func(v value) []value {
		switch {
		case v.kind == textValue:
			return []value{hole(v.text)}
		case v.kind == listValue && v.items == nil:
			return []value{list(hole(ordinaryWord))}
		case v.kind == objectValue && v.items == nil:
			return []value{hole(ordinaryWord)}
		}
		return nil
	}) {
		all = append(all, b.probes(next)...)
	}
	return all
}

// withOptions adds one key to an object, or a new object: with the input under it, or as a switch.
func (b breeder) withOptions(c call) []call {
	var perKey [][]call
	for _, key := range b.keys {
		var calls []call
		for _, moved := range addedTo(c.plain(), hole(ordinaryWord).under(key)) {
			calls = append(calls, b.probes(moved)...)
		}
		calls = append(calls, addedTo(c, word("true").under(key))...)
		if endsWithAny(key, "dir root path cwd base directory folder") {
			calls = append(calls, addedTo(c, made("folder").under(key))...)
		}
		perKey = append(perKey, calls)
	}
	return interleaved(perKey...)
}

func addedTo(c call, item value) []call {
	all := slices.Collect(c.edits(func(v value) []value {
		if v.kind != objectValue {
			return nil
		}
		others := slices.DeleteFunc(slices.Clone(v.items), func(other value) bool { return other.key == item.key })
		return []value{object(append(others, item)...)}
	}))
	for at, s := range slices.Backward(c.steps) {
		params, n := s.positional(), len(s.args)
		if n < len(params) && !slices.ContainsFunc(s.args, func(v value) bool { return v.key != "" || v.kind == objectValue }) {
			all = append(all, c.withArgs(at, append(slices.Clip(s.args), object(item))))
		}
	}
	return all
}

// switched gives the object that holds the input a key that the code compares with a word, as in {op: "add"}.
func (b breeder) switched(c call) (all []call) {
	const few = 8
	for _, literal := range atMost(few, slices.DeleteFunc(slices.Clone(b.literals), func(l string) bool { return !isIdentifier(l) })) {
		for _, key := range atMost(few, b.keys) {
			all = slices.AppendSeq(all, c.edits(func(v value) []value {
				_, holds := findHole(v.items)
				if v.kind != objectValue || !holds || slices.ContainsFunc(v.items, func(item value) bool { return item.key == key }) {
					return nil
				}
				return []value{object(append(slices.Clip(v.items), text(literal).under(key))...)}
			}))
		}
	}
	return all
}

// wrapped passes the input inside something: a list, an object, bytes, a file or an archive.
func (b breeder) wrapped(c call) []call {
	if c.target != nil || c.isMade() {
		return nil
	}
	var all []call
	for next := range c.editHole(func(h value) []value {
		all := []value{list(h), {kind: keyedValue, items: []value{h}}, made("bytesOf", h), made("fileOf", h)}
		if b.class == payload.Traversal {
			all = append(all, archivesOf(h)...)
		}
		all = append(all, made("streamOf", h), made("base64Of", h), list(text(ordinaryWord), h))
		for _, key := range b.keys {
			all = append(all, object(h.under(key)), list(object(h.under(key))))
		}
		return all
	}) {
		if all = append(all, next); c.probe == "" && c.before == "" && b.class == payload.Prototype {
			all = append(all, b.probes(next)...)
		}
	}
	return all
}

// isMade reports whether a helper gets the input, which then has to stay a text.
func (c call) isMade() bool {
	for range c.edits(func(v value) []value {
		if _, holds := findHole(v.items); holds && v.kind == madeValue {
			return []value{v}
		}
		return nil
	}) {
		return true
	}
	return false
}

// archivesOf have one member, whose name is the input.
func archivesOf(h value) []value {
	return []value{made("fileOf", made("zipOf", h)), made("fileOf", made("tarOf", h)), made("zipOf", h), made("tarOf", h)}
}

// withOthers changes an argument that is not the input, or adds one.
func (b breeder) withOthers(c call) []call {
	others := []value{object(), made("callback"), made("folder"), text(ordinaryWord), list(), word("true"), word("1"),
		object(text(ordinaryWord).under(ordinaryWord))}
	for _, literal := range b.literals {
		others = append(others, text(literal))
	}
	var perArgument [][]call
	for at, s := range slices.Backward(c.steps) {
		for i := 0; i <= len(s.args) && (c.target == nil || at < len(c.steps)-1); i++ {
			var calls []call
			for _, other := range others {
				if i == len(s.args) && i < len(s.positional()) && (i == 0 || s.args[i-1].key == "") {
					calls = append(calls, c.withArgs(at, append(slices.Clip(s.args), other)))
				} else if _, holds := findHole(s.args[i:min(i+1, len(s.args))]); i < len(s.args) && !holds {
					calls = append(calls, c.withArgs(at, replaced(s.args, i, other.under(s.args[i].key))))
				}
			}
			perArgument = append(perArgument, calls)
		}
	}
	return interleaved(perArgument...)
}

// reframed puts the input into the usual small syntaxes, next to the code's own strings, and into the examples'.
func (b breeder) reframed(c call) []call {
	frames := []string{"§", "/§", "§.a", "--§=a", "[§]\na=1", "§=a", "{§}", "{§,a}", "<§>", "(§)", "http://localhost/§", `{"§": 1}`, `{"a": "§"}`}
	for _, literal := range b.literals {
		frames = append(frames, literal+"§", "§"+literal, literal+"(§)")
	}
	var usual, sampled []call
	for _, frame := range frames {
		framed := c
		framed.before, framed.after, _ = strings.Cut(frame, "§")
		framed.parsed, framed.probe = false, ""
		usual = append(usual, framed)
	}
	for _, sample := range atMost(maxLiterals, b.manual.texts()) {
		sampled = append(sampled, framedBy(c, sample)...)
	}
	return interleaved(usual, sampled)
}
