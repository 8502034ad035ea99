package library

import (
	"slices"

	"proofgate/internal/payload"
)

const (
	maxSteps   = 3
	maxMethods = 30
	maxFrames  = 4
)

// breeder makes calls: the first from signatures and examples, and then others from those that got furthest.
type breeder struct {
	route
	manual manual
	class  string
	// entries are each module's members.
	entries [][]member
}

// seeds gives the likely calls of the functions nearest to the place, and then those of the others.
func (b breeder) seeds() (nearest, others []call) {
	byDistance := make([][][]call, far+1)
	for module, members := range b.entries {
		for _, m := range members {
			distance := b.distanceOf(m)
			byDistance[distance] = append(byDistance[distance], b.extend(call{module: module}, m))
		}
	}
	var onTheWay []call
	for _, lists := range byDistance[:far] {
		if nearest == nil {
			nearest = interleaved(lists...)
		} else {
			onTheWay = append(onTheWay, interleaved(lists...)...)
		}
	}
	// Names miss what is called through a variable, so a function that names nothing gets its share.
	return nearest, interleaved(onTheWay, interleaved(byDistance[far]...))
}

// extend lists the calls that go on from one with a member: with the input there, and with it where it was.
func (b breeder) extend(from call, m member) []call {
	if m.code != "" {
		return b.reframed(from.then(step{member: m}))
	}
	m = b.manual.typed(m)
	var guessed, copied, plain []call
	// A function that was bound or wrapped does not show its parameters.
	if m.handlesRequests() || b.serves && len(m.Params) == 0 && m.Variadic && len(from.steps) > 0 {
		served := from.plain().then(step{m, []value{word("req"), word("res"), word("next")}})
		served.before, served.target = "/", []value{hole(ordinaryFile)}
		if guessed = []call{served}; m.handlesRequests() {
			return guessed
		}
	}
	for _, args := range m.holedArgs() {
		guessed = append(guessed, b.probes(from.plain().then(step{m, args}))...)
	}
	examples := b.manual.examplesOf(m)
	var perExample [][]call
	for _, args := range examples {
		perExample = append(perExample, withHoles(from.plain(), step{m, args}))
	}
	copied = interleaved(perExample...)
	for _, args := range append(m.plainArgs(), atMost(2, examples)...) {
		plain = append(plain, from.then(step{m, args}))
	}
	all := interleaved(guessed, plain, copied)
	for i, c := range all {
		for c := range c.edits(b.withSchema) {
			all[i] = c
		}
	}
	return all
}

// withSchema gives a database the tables that the place's function names.
func (b breeder) withSchema(v value) []value {
	if v.kind == madeValue && v.text == "database" && v.items == nil {
		return []value{made(v.text, text(b.schema))}
	}
	return nil
}

// probes is a call in each form that its class is likely to need.
func (b breeder) probes(c call) []call {
	switch {
	case b.class == payload.Traversal && b.unpacks:
		return slices.AppendSeq([]call{c}, c.editHole(archivesOf))
	case b.class == payload.Command:
		// A list passes checks that were written for a text, and then turns into one.
		return slices.AppendSeq([]call{c}, c.editHole(func(h value) []value { return []value{list(h)} }))
	case b.class != payload.Prototype:
		return []call{c}
	}
	nested, dotted, listed := c, c, c
	nested.probe, nested.parsed = `{"§": {"§": "x"}}`, true
	listed.probe, listed.parsed = `["§", "§"]`, true
	dotted.probe = "§.§"
	return []call{nested, dotted, listed}
}

// withHoles puts the input in place of each text of an example, and of the words in it.
func withHoles(from call, example step) []call {
	var perText [][]call
	only := call{steps: []step{example}}
	for c := range only.edits(func(v value) []value {
		if v.kind == textValue {
			return []value{hole(v.text)}
		}
		return nil
	}) {
		h, _ := c.hole()
		whole := from.then(c.last())
		perText = append(perText, append(framedBy(whole, h.text), whole))
	}
	return interleaved(perText...)
}

// framedBy has the input take the place of one word of a sample: each that follows a different sign.
func framedBy(c call, sample string) (all []call) {
	var signs []byte
	for start := 0; start < len(sample) && len(all) < maxFrames; start++ {
		end := start
		for end < len(sample) && isWordRune(rune(sample[end])) {
			end++
		}
		sign := ("^" + sample)[start]
		if end > start && end-start < len(sample) && !slices.Contains(signs, sign) {
			signs = append(signs, sign)
			framed := c.withOrdinary(sample[start:end])
			framed.before, framed.after, framed.parsed, framed.probe = sample[:start], sample[end:], false, ""
			all = append(all, framed)
		}
		start = max(start, end)
	}
	return all
}

func (c call) withOrdinary(ordinary string) call {
	for edited := range c.editHole(func(value) []value { return []value{hole(ordinary)} }) {
		return edited
	}
	return c
}

func (c call) editHole(edit func(value) []value) func(func(call) bool) {
	return c.edits(func(v value) []value {
		if v.kind == holeValue {
			return edit(v)
		}
		return nil
	})
}
