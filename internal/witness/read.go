package witness

import (
	"bytes"
	"encoding/json"
	"slices"
	"time"

	"proofgate/internal/finding"
)

// MaxLogBytes is how much of the log to read. A little before it, the witnesses stop writing.
const MaxLogBytes = logLimit + 1<<20

const logLimit = 64 << 20

// Read makes sense of a whole log. A missing or spoilt one shows nothing.
func Read(w Watch, data []byte) Log { return NewReader(w).Read(data) }

// Reader follows a log that grows.
type Reader struct {
	watch         Watch
	own, packages []string
	// files has the absolute path of each place.
	files       []string
	offset      int64
	spoilt      bool
	started     bool
	seen, blind []bool
	family      family
	// inputCame says that the input has entered, or may have. routine are the lines that set timers before that.
	inputCame bool
	routine   []frame
}

// NewReader starts at the beginning of a log.
func NewReader(w Watch) *Reader {
	r := &Reader{watch: w, packages: w.packages(), seen: make([]bool, len(w.Places)), blind: make([]bool, len(w.Places))}
	for _, file := range w.Own {
		r.own = append(r.own, w.absolute(file))
	}
	for _, place := range w.Places {
		r.files = append(r.files, w.absolute(place.File))
	}
	return r
}

// Offset is where in the log the next data must start.
func (r *Reader) Offset() int64 { return r.offset }

// Read tells what happened in data, the log from Offset on. A last line that is not whole is left for the next time.
func (r *Reader) Read(data []byte) Log { return r.tell(r.decode(data)) }

// Tries is Read with one Log for each call of begin, after one for what came before the first.
func (r *Reader) Tries(data []byte) []Log {
	var logs []Log
	events, from := r.decode(data), 0
	for i, e := range events {
		if e.Op == "begin" {
			logs, from = append(logs, r.tell(events[from:i])), i
		}
	}
	return append(logs, r.tell(events[from:]))
}

func (r *Reader) decode(data []byte) (events []event) {
	data = data[:bytes.LastIndexByte(data, '\n')+1]
	r.offset += int64(len(data))
	r.spoilt = r.spoilt || r.offset >= logLimit
	for line := range bytes.Lines(data) {
		var e event
		if json.Unmarshal(line, &e) != nil || e.Place != nil && (*e.Place < 0 || *e.Place >= len(r.seen)) {
			r.spoilt = true
			continue
		}
		events = append(events, e)
	}
	return events
}

func (r *Reader) tell(events []event) Log {
	log := Log{Visits: make([]Visit, len(r.seen)), Partial: r.spoilt}
	var calls timeline
	completed := map[int]bool{}
	for _, e := range events {
		if script := scriptOf(e); script != "" {
			e.Stack = append([]frame{{File: r.watch.absolute(script)}}, e.Stack...)
		}
		e.Stack = r.family.follow(e)
		if e.Place != nil {
			r.visit(&log.Visits[*e.Place], e)
			completed[*e.Place] = completed[*e.Place] || e.Op == "done"
		} else {
			r.add(&log, e)
		}
		calls.add(e, r.sink)
	}
	log.Started = r.started
	for i := range log.Visits {
		log.Visits[i].Seen = r.seen[i] && !r.blind[i] && !r.spoilt
		log.Visits[i].Broke = log.Visits[i].Broke && !completed[i]
	}
	calls.explain(&log)
	return log
}

func (r *Reader) visit(visit *Visit, e event) {
	r.inputCame = r.inputCame || e.Op == "call" || e.Op == "statement"
	switch e.Op {
	case "seen":
		r.seen[*e.Place] = true
	case "blind":
		r.blind[*e.Place] = true
	case "call":
		visit.FunctionRan, visit.Arguments = true, merge(visit.Arguments, e.Values)
	case "line":
		visit.FunctionRan, visit.LastLine = true, e.Line
	case "statement":
		visit.FunctionRan, visit.StatementRan = true, true
		visit.LastLine, visit.Values = r.watch.Places[*e.Place].Statement.First, merge(visit.Values, e.Values)
		visit.Callers = merge(visit.Callers, slices.DeleteFunc(r.frames(e.Stack), func(f finding.Frame) bool {
			return f.Owner != finding.OwnerRepository
		}))
	case "uses":
		visit.Values = merge(visit.Values, e.Values)
	case "broke":
		visit.Broke = true
	case "done":
		visit.Made = merge(visit.Made, e.Values)
	}
}

func (r *Reader) add(log *Log, e event) {
	switch e.Op {
	case "start":
		r.started = true
	case "begin":
		log.Label = e.Text
	case "blind":
		for i, place := range r.watch.Places {
			r.blind[i] = r.blind[i] || languageOf(place.File) == e.Lang
		}
		log.Partial = true
	case "partial":
		log.Partial = true
	case "entry":
		entry := Entry{Via: Via(e.Kind), Values: e.Values}
		if len(e.Stack) > 0 {
			entry.Into = r.frames(e.Stack[:1])[0]
		}
		log.Entries = append(log.Entries, entry)
		r.inputCame = r.inputCame || entry.Via == ViaSocket || entry.Values.Hold(r.watch.Input)
	case "sink":
		sink := r.sink(e)
		log.Sinks = append(log.Sinks, sink)
		// A place ran if it is on a stack, and a statement uses what it gives a sink itself.
		for _, i := range sink.Running {
			visit := &log.Visits[i]
			visit.FunctionRan = visit.FunctionRan || r.watch.Places[i].HasFunction()
			if r.watch.Places[i].HasStatement() {
				visit.StatementRan = true
				if slices.Contains(r.running(e.Stack[:1]), i) {
					visit.Values = merge(visit.Values, append([]string{e.Text}, e.Values...))
				}
			}
		}
	case "unstarted":
		for i, sink := range log.Sinks {
			log.Sinks[i].Unstarted = sink.Unstarted || sink.pid == e.PID && sink.id == e.ID
		}
	case "standin":
		log.StandIns = append(log.StandIns, r.standIn(log, e))
	case "handed":
		log.Handed = append(log.Handed, r.standIn(log, e))
	case "timer":
		r.setTimer(log, e)
	case "cancel":
		log.Timers = slices.DeleteFunc(log.Timers, func(t Timer) bool { return t.pid == e.PID && t.id == e.ID })
	case "abandoned":
		log.Abandoned = true
	case "load":
		r.load(log, e)
	case "polluted":
		log.Polluted = merge(log.Polluted, e.Values)
	case "uncaught":
		log.Uncaught = &Uncaught{Text: e.Text, Stack: r.frames(e.Stack)}
	case "note":
		log.Notes = append(log.Notes, Note{Name: e.Text, Data: e.Data})
	}
}

func (r *Reader) sink(e event) Sink {
	return Sink{
		Kind: Kind(e.Kind), Call: e.Call, Text: e.Text, Args: e.Values, Through: e.Through,
		Stack: r.frames(e.Stack), Running: r.running(e.Stack), pid: e.PID, id: e.ID,
	}
}

func (r *Reader) standIn(log *Log, e event) StandIn {
	return StandIn{
		Name: e.Call, Stack: r.frames(e.Stack), Values: e.Values, SinksBefore: len(log.Sinks), Running: r.running(e.Stack),
		Overrides: e.Kind == "override",
	}
}

func (r *Reader) load(log *Log, e event) {
	log.Loaded = merge(log.Loaded, []string{r.relative(e.Text)})
	isPlace := func(p finding.Place) bool { return r.watch.absolute(p.File) == e.Text }
	if len(e.Values) > 0 && e.Values[0] != e.Text && slices.ContainsFunc(r.watch.Places, isPlace) {
		log.Copies = merge(log.Copies, []string{r.relative(e.Values[0])})
	} else if e.Kind == "new" {
		log.Rewritten = merge(log.Rewritten, []string{r.relative(e.Text)})
	}
}

// setTimer keeps only the first of a routine's, or there would always be one to wait for.
func (r *Reader) setTimer(log *Log, e event) {
	if len(e.Stack) == 0 || slices.Contains(r.routine, e.Stack[0]) || len(log.Timers) >= maxValues {
		return
	}
	if !r.inputCame {
		r.routine = merge(r.routine, e.Stack[:1])
	}
	log.Timers = append(log.Timers, Timer{Due: time.UnixMilli(e.Due), Routine: !r.inputCame, pid: e.PID, id: e.ID})
}

// maxValues bounds what a forged log can cost.
const maxValues = 8192

// merge keeps the order.
func merge[List ~[]T, T comparable](list List, more []T) List {
	for _, value := range more {
		if len(list) < maxValues && !slices.Contains(list, value) {
			list = append(list, value)
		}
	}
	return list
}
