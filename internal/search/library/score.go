package library

import (
	"slices"
	"strings"

	"proofgate/internal/payload"
	"proofgate/internal/witness"
)

// What each thing that a call did is worth. Each outweighs all that are below it.
const (
	inSink        = 4000
	inStatement   = 2000
	statementRan  = 1000
	functionRan   = 400
	inFunction    = 200
	perLine       = 1
	perWaypoint   = 30
	offersAWayOn  = 80
	namesTheWay   = 10
	hasRealFolder = 7
	endsWell      = 5
	maxLinesWorth = 100
)

// judge says how far a call got.
func (h *hunt) judge(c call, o outcome) *probed {
	t := &probed{call: c, outcome: o, size: c.size()}
	t.log = witness.Log{}
	for i, visit := range o.log.Visits {
		t.carried = t.carried || visit.Arguments.Hold(marker) || i == 0 && visit.FunctionRan
		switch {
		case i == 0:
			t.visit = visit
		case visit.FunctionRan && !t.visit.FunctionRan:
			t.score += perWaypoint / 2 * (1 + count(visit.Arguments.Hold(marker)))
		}
	}
	aim := h.route.aim
	t.ran = t.visit.StatementRan || !aim.HasStatement() && t.visit.FunctionRan
	if choosesBase(o) {
		h.bases[c.wayOfInput()] = true
	}
	if !h.fillsBase(c) {
		t.arrival = h.arrival(o.log, t.visit)
	}
	t.score += statementRan*count(t.ran) + functionRan*count(t.visit.FunctionRan) + inFunction*count(t.visit.Arguments.Hold(marker))
	// A call that ends before the statement is closer, the later it ends. One that went past it took another branch.
	if short := aim.Statement.First - t.visit.LastLine; !t.ran && t.visit.FunctionRan && short > 0 {
		t.score += perLine * max(1, maxLinesWorth-short)
	}
	if t.arrival != nil {
		t.score += inStatement + inSink*count(t.arrival.Sink != "")
	}
	if !t.ran && slices.ContainsFunc(o.members, func(m member) bool { return h.route.distanceOf(m) < far || m.handlesRequests() }) {
		t.score += offersAWayOn
	}
	t.score += namesTheWay*count(h.route.distanceOf(c.last().member) < far) + endsWell*count(!o.failed() && t.score+len(o.members) > 0)
	// A path leads out only of a directory that exists.
	t.score += hasRealFolder * count(t.score > 0 && h.classes[0].Name == payload.Traversal && slices.ContainsFunc(c.steps, step.takesFolder))
	t.kind = kindOf(t)
	return t
}

// choosesBase reports whether the input is the directory that the place works in, such as where to unpack an archive.
// Whoever may choose that escapes from nothing.
func choosesBase(o outcome) bool {
	return slices.ContainsFunc(o.log.Sinks, func(sink witness.Sink) bool {
		isFile := sink.Kind == witness.ReadFile || sink.Kind == witness.WriteFile
		return isFile && slices.Contains(sink.Running, 0) && strings.HasPrefix(strings.TrimPrefix(sink.Text, o.root+"/"), marker+"/")
	})
}

// fillsBase reports whether the input is in such an argument, however it is framed or wrapped.
func (h *hunt) fillsBase(c call) bool {
	way := c.wayOfInput()
	for base := range h.bases {
		if base != "" && strings.HasPrefix(way, base) {
			return true
		}
	}
	return false
}

func (s step) takesFolder() bool {
	return slices.ContainsFunc(s.args, func(v value) bool { return v.kind == madeValue && v.text == "folder" })
}

func count(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

// arrival is the text around the marker at the place: in a call that interprets it, or else in a value.
func (h *hunt) arrival(log witness.Log, visit witness.Visit) *payload.Context {
	for _, sink := range log.Sinks {
		fits := slices.ContainsFunc(h.classes, func(c payload.Class) bool { return c.HasSink(string(sink.Kind)) })
		if !slices.Contains(sink.Running, 0) || !fits && !isInterpreter(sink.Kind) {
			continue
		}
		for _, text := range append([]string{sink.Text}, sink.Args...) {
			if before, after, found := strings.Cut(strings.ToLower(text), marker); found && len(before)+len(after)+len(marker) == len(text) {
				return &payload.Context{Before: text[:len(before)], After: text[len(text)-len(after):], Sink: string(sink.Kind), Call: sink.Call}
			}
		}
	}
	values := visit.Values
	if !h.route.aim.HasStatement() {
		values = visit.Arguments
	}
	var longest *payload.Context
	for _, text := range values {
		if before, after, found := strings.Cut(text, marker); found && !strings.Contains(text, "\x00") && (longest == nil || len(before) > len(longest.Before)) {
			longest = &payload.Context{Before: before, After: after}
		}
	}
	return longest
}

func isInterpreter(kind witness.Kind) bool {
	return slices.Contains([]witness.Kind{witness.Shell, witness.Eval, witness.Deserialise, witness.Template}, kind)
}
