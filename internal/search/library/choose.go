package library

import (
	"fmt"
	"strings"

	"proofgate/internal/payload"
)

// chooser picks calls to go on with, each once. Of calls that pass the input in the same way and got equally far it
// takes only a few, or the many that differ in some other argument would crowd out every other way.
type chooser struct {
	perKind int
	ofKind  map[string]int
	chosen  map[*probed]bool
	// landings are the texts in front of the marker where chosen calls put it.
	landings map[string]bool
}

func newChooser(class payload.Class) chooser {
	// A marker says less about where a nested key ends up.
	return chooser{perKind: 2 + 2*count(class.Name == payload.Prototype), ofKind: map[string]int{}, chosen: map[*probed]bool{}, landings: map[string]bool{}}
}

// pick goes down the pool, and takes first the calls whose input lands somewhere new, and then one of every kind before a second.
func (c chooser) pick(pool []*probed, n int, wanted func(*probed) bool) (picked []*probed) {
	for share := 0; share <= c.perKind; share++ {
		for _, t := range pool {
			// What is far behind the best waits for the last pass.
			inReach := share == c.perKind || t.score > pool[0].score-statementRan
			isNew := t.arrival != nil && !c.landings[t.landing()]
			if len(picked) < n && inReach && !c.chosen[t] && (c.ofKind[t.kind] < share || isNew && share == 0) && wanted(t) {
				picked, c.chosen[t], c.landings[t.landing()] = append(picked, t), true, true
				c.ofKind[t.kind]++
			}
		}
	}
	return picked
}

// landing leaves out what the call itself put around the marker.
func (t *probed) landing() string {
	if t.arrival == nil || t.arrival.Sink == "" || t.call.before != "" {
		return ""
	}
	return t.arrival.Before[max(0, len(t.arrival.Before)-8):]
}

func kindOf(t *probed) string {
	way := ""
	for _, s := range t.call.steps {
		// How the input is passed makes no difference until it gets somewhere.
		if path := pathToHole(s.args); (path != "" || s.code != "") && t.carried {
			way = s.callName() + s.code + path
		}
	}
	return fmt.Sprint(way, t.call.last().callName(), t.call.parsed && t.carried, t.call.takesInput(), t.score, strings.Contains(t.Text, marker))
}

// wayOfInput names the argument that takes the input, and the items within it. A wrapped input extends the bare one's.
func (c call) wayOfInput() string {
	for _, s := range c.steps {
		if path := pathToHole(s.args); path != "" {
			return s.callName() + s.code + path
		}
	}
	return ""
}

func pathToHole(values []value) string {
	for i, v := range values {
		if inner := pathToHole(v.items); v.kind == holeValue {
			return fmt.Sprint("/", i*count(v.key == ""), v.key, ":")
		} else if inner != "" {
			return fmt.Sprint("/", i*count(v.key == ""), v.key, ":", v.kind, v.text, inner)
		}
	}
	return ""
}
