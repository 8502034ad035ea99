package search

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"proofgate/internal/finding"
	"proofgate/internal/payload"
	"proofgate/internal/witness"
)

// hunt is what has been learnt of one target.
type hunt struct {
	Target
	classes []payload.Class
	// index is its place's in the watch. A bug that no scanner flagged has -1 until it is attacked.
	index     int
	unflagged bool

	functionRan, ran bool
	lastLine         int
	// effort counts the requests that were sent to ways near it.
	effort int
	// called says that the line was seen to make a call of its class's kind, whose text shows what gets into it.
	called bool
	// closed says which way may lead to it, and turned the search away.
	closed string
	leads  []lead
	// rumours are markers that arrived after their own request had been answered.
	rumours []lead
}

// strength says how near a marker came.
type strength int

const (
	// stoppedShort is for a marker that a guard in the place's function turned away. An attack may pass it, as the
	// name of a file that exists does.
	stoppedShort strength = iota
	// lineRan is for a marker that was not seen there. The input may be an object, or be used two lines on.
	lineRan
	inValue
	inSink
)

// lead is a way to get an input to a place.
type lead struct {
	who visitor
	// carrier takes the input in its field. Before it comes what it needs, and after it what uses a stored input.
	before, after []call
	carrier       call
	field         field
	dress         dress
	// wait is for an application that acts after it has answered.
	wait time.Duration
	arrival
	// kept is what became of some punctuation on the way, where that is known.
	kept string
}

// arrival is how a marker was seen at a place.
type arrival struct {
	strength strength
	// sink is the call that got it, if one did.
	sink witness.Sink
	sighting
}

// with puts a value in the lead's field, and in those that must repeat it.
func (l lead) with(value any) call {
	carrier := l.carrier.with(l.field, value)
	for _, twin := range twins(carrier.way, l.field) {
		carrier = carrier.with(twin, value)
	}
	return carrier
}

func (l lead) calls(value string) []call {
	return slices.Concat(l.before, []call{l.with(value)}, l.after)
}

// sending is calls for a text that has no placeholder.
func (l lead) sending(text string) []call {
	if l.dress.base64 {
		text = base64.StdEncoding.EncodeToString([]byte(text))
	}
	return l.calls(text)
}

// isHunch picks a field that nothing was seen to read. Code that merges objects reads any.
func (l lead) isHunch(h *hunt) bool {
	merges := slices.ContainsFunc(h.classes, func(class payload.Class) bool { return class.Name == payload.Prototype })
	return slices.Contains(l.carrier.way.hunches, l.field) && (!merges || l.field.name != anyName)
}

func (l lead) sameWay(other lead) bool {
	reader := func(l lead) *way { return append(l.after, call{})[0].way }
	return l.carrier.way == other.carrier.way && l.field == other.field && reader(l) == reader(other)
}

func (l lead) String() string {
	text := fmt.Sprintf("%s, %s", l.carrier.way, l.field)
	if l.dress.base64 {
		text += " in base64"
	}
	for _, reader := range l.after {
		text += ", then " + reader.way.String()
	}
	if l.who == user {
		text += ", logged in"
	}
	return text
}

// add keeps the strongest lead through each field, and the first of equals. One that reaches the call is kept for
// a few values of the other fields, which may choose whether the input is escaped on its way.
func (h *hunt) add(found lead) {
	const maxAlike = 3
	maxOfAStrength, equals, alike := map[bool]int{false: 10, true: 40}[found.strength == inSink], 0, 0
	for i, known := range h.leads {
		if known.sameWay(found) {
			if found.strength > known.strength {
				h.leads[i] = found
				return
			}
			if alike++; found.strength < inSink || alike == maxAlike || reflect.DeepEqual(known.carrier.values, found.carrier.values) {
				return
			}
		}
		if known.strength == found.strength {
			equals++
		}
	}
	if equals < maxOfAStrength {
		h.leads = append(h.leads, found)
	}
}

func (h *hunt) best() lead {
	if len(h.leads) == 0 {
		return lead{arrival: arrival{strength: stoppedShort}}
	}
	return slices.MinFunc(h.leads, compareLeads)
}

// compareLeads puts the strongest first, and of those the one that asks least of an attacker.
func compareLeads(a, b lead) int {
	return cmp.Or(int(b.strength-a.strength), int(a.who-b.who), len(a.after)-len(b.after), len(a.carrier.body)-len(b.carrier.body))
}

// isGuide picks a changed function, which has no finding and only draws the survey to it.
func (h *hunt) isGuide() bool { return h.Finding.File == "" }

// open reports whether more could be learnt: no marker has reached the call that the finding is about.
func (h *hunt) open() bool {
	return h.best().strength < inSink
}

func (h *hunt) takes(kind witness.Kind) bool {
	return len(h.Finding.Classes) == 0 || slices.ContainsFunc(h.classes, func(class payload.Class) bool { return class.HasSink(string(kind)) })
}

func (h *hunt) visit(log witness.Log) (visit witness.Visit) {
	if h.index >= 0 {
		visit = log.Visits[h.index]
	}
	if !h.Place.HasStatement() {
		visit.StatementRan, visit.Values = visit.FunctionRan, slices.Concat(visit.Values, visit.Arguments)
	}
	return visit
}

// holds reports whether a call was made while the place's statement ran, or was given what that made of a marker.
func (h *hunt) holds(sink witness.Sink, visit witness.Visit) bool {
	if h.index < 0 {
		return passesThrough(sink, h.Place)
	}
	return slices.Contains(sink.Running, h.index) ||
		slices.ContainsFunc(visit.Made, func(value string) bool { return holdsMarker(value) && strings.Contains(sink.Text, value) })
}

func (h *hunt) madeItsCall(log witness.Log) bool {
	withText := []witness.Kind{witness.SQL, witness.Template, witness.Shell, witness.Program, witness.ReadFile, witness.WriteFile}
	return h.classes != nil && slices.ContainsFunc(log.Sinks, func(sink witness.Sink) bool {
		return slices.Contains(withText, sink.Kind) && h.takes(sink.Kind) && h.holds(sink, h.visit(log))
	})
}

func passesThrough(sink witness.Sink, place finding.Place) bool {
	return slices.ContainsFunc(sink.Stack, func(frame finding.Frame) bool {
		return frame.File == place.File && (place.Statement.Holds(frame.Line) || !place.HasStatement() && place.Lines.Holds(frame.Line))
	})
}

// arrivals finds each marker that a log shows at the place, the strongest first.
func (h *hunt) arrivals(log witness.Log, latest marker) (found []arrival) {
	visit := h.visit(log)
	if !visit.StatementRan && h.index >= 0 {
		return nil
	}
	take := func(strength strength, sink witness.Sink, texts ...string) {
		for _, text := range texts {
			for _, seen := range sightings(text, latest) {
				found = append(found, arrival{strength, sink, seen})
			}
		}
	}
	for _, sink := range log.Sinks {
		switch {
		case !h.holds(sink, visit):
		case h.takes(sink.Kind):
			take(inSink, sink, sink.Text)
			take(inValue, sink, sink.Args...)
		default:
			take(inValue, sink, append(slices.Clip(sink.Args), sink.Text)...)
		}
	}
	take(inValue, witness.Sink{}, slices.Concat(visit.Values, visit.Made)...)
	slices.SortStableFunc(found, func(a, b arrival) int { return int(b.strength - a.strength) })
	return found
}
