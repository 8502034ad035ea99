package witness

import (
	"cmp"
	"slices"

	"proofgate/internal/finding"
)

// The parts of an event's State.
const (
	canaries = iota
	secrets
	parts
)

// timeline is when each call began and ended, beside when the watched files changed. Times count events.
type timeline struct {
	calls []*span
	open  []*span
	now   int
	first []int64
	last  []int64
	// left is when the canaries last left their first state, or 0 if they are in it. reads are when a secret's changed.
	left  int
	reads []int
	// alive holds the processes that have logged and not ended.
	alive map[int]bool
}

// span is a sink or a statement.
type span struct {
	sink     Sink
	began    event
	from, to int
}

func (t *timeline) add(e event, describe func(event) Sink) {
	if len(e.State) != parts {
		return
	}
	if t.now++; t.first == nil {
		t.first, t.last, t.alive = e.State, e.State, map[int]bool{}
	}
	if e.State[canaries] == t.first[canaries] {
		t.left = 0
	} else if t.left == 0 {
		t.left = t.now
	}
	if e.State[secrets] != t.last[secrets] && len(t.reads) < 16 {
		t.reads = append(t.reads, t.now)
	}
	t.last = e.State
	if t.alive[e.PID] = true; e.Op == "exit" {
		delete(t.alive, e.PID)
	}
	t.open = slices.DeleteFunc(t.open[max(0, len(t.open)-256):], func(s *span) bool {
		if s.endsAt(e) {
			s.to = t.now
		}
		return s.to != 0
	})
	if e.Op == "statement" && e.Place != nil {
		e.Kind = string(Statement)
	} else if e.Op != "sink" {
		return
	}
	s := &span{sink: describe(e), began: e, from: t.now}
	t.calls, t.open = append(t.calls, s), append(t.open, s)
}

func (s *span) endsAt(e event) bool {
	switch began := s.began; {
	case e.PID != began.PID:
		return false
	case began.Lasting:
		// A call that is logged again has only now really begun.
		return (e.Op == "end" || e.Op == "sink") && e.ID == began.ID
	case e.Op == "exit":
		// Another thread's child lives on.
		return e.Thread == began.Thread || !s.sink.Kind.startsProcess()
	case s.sink.Kind == Statement:
		return (e.Op == "done" || e.Op == "broke") && e.Place != nil && *e.Place == *began.Place && e.Thread == began.Thread
	default:
		return e.Thread == began.Thread
	}
}

func (t *timeline) explain(log *Log) {
	if t.first == nil {
		return
	}
	log.CanaryAtStart = t.first[canaries] != 0
	log.CanaryUntouched = t.left == 0 && len(t.alive) == 0 && len(t.open) == 0 && !log.Partial
	log.Changed = t.behind(cmp.Or(t.left, t.now+1), "canary")

	byRepository := func(s *span) bool { return s.sink.ByRepository() }
	log.CanaryOpened = slices.ContainsFunc(t.calls, func(s *span) bool { return s.began.Direct == "canary" && byRepository(s) })
	log.Read = t.pick(func(s *span) bool { return s.began.Direct == "secret" && byRepository(s) })
	for _, when := range t.reads {
		if log.Read == nil || !log.Read.ByRepository() {
			log.Read = cmp.Or(t.behind(when, "secret"), log.Read)
		}
	}
	log.SecretRead = log.Read != nil && log.Read.ByRepository()
	// A read does not show if it came after the last event, or after another that was not made to show again.
	handed := t.pick(func(s *span) bool {
		hidden := len(t.reads) > 0 && s.to > t.reads[0] && !s.began.Rearmed
		return s.handsOn() && byRepository(s) && (s.to == 0 || hidden)
	})
	if log.Read == nil {
		log.Read = t.pick(func(s *span) bool { return s.began.Direct == "secret" }, func(s *span) bool { return s.handsOn() && s.to == 0 })
	}
	if !log.SecretRead && handed != nil {
		log.Read, handed.Uncertain = handed, true
	}
	log.Called = t.pick(func(s *span) bool { return s.began.Direct == "callback" }, (*span).handsOn)
}

// handsOn reports whether the call gave the name of something watched to an interpreter or a process.
func (s *span) handsOn() bool {
	return s.began.Named && !slices.Contains([]Kind{ReadFile, WriteFile, Regexp, Redirect, Respond}, s.sink.Kind)
}

// behind finds the call that was under way when a watched file changed, which may be after the last event.
func (t *timeline) behind(when int, direct string) *Cause {
	seen := when <= t.now
	during := func(s *span) bool { return s.from < when && (s.to == 0 || s.to >= when) }
	isProcess := func(s *span) bool { return s.sink.Kind.startsProcess() }
	// A file may be written long after it was opened, and a shell may leave a job behind.
	opened := func(s *span) bool { return s.from < when && s.began.Direct == direct }
	leftJob := func(s *span) bool { return s.from < when && s.began.Named && isProcess(s) }
	cause := t.pick(
		func(s *span) bool { return during(s) && s.began.Direct == direct },
		func(s *span) bool { return during(s) && s.handsOn() },
		func(s *span) bool { return seen && during(s) && isProcess(s) && s.to == when },
		opened,
		func(s *span) bool { return seen && during(s) && s.sink.Kind == Statement && s.to == when },
		func(s *span) bool { return leftJob(s) || during(s) && isProcess(s) },
	)
	if cause == nil || !cause.Kind.startsProcess() {
		return cause
	}
	// A watched child knows better than its starter what it was doing.
	inChild := func(s *span) bool { return during(s) && len(s.sink.Stack) > len(cause.Stack) && cause.leadsTo(s.sink) }
	return cmp.Or(t.pick(inChild), cause)
}

// pick takes the latest of the calls that pass the first test that any does, and the repository's before others.
func (t *timeline) pick(tests ...func(*span) bool) *Cause {
	for _, test := range tests {
		var found []Sink
		for _, s := range slices.Backward(t.calls) {
			if test(s) && len(found) < 16 && !slices.ContainsFunc(found, s.sink.leadsTo) {
				found = append(found, s.sink)
			}
		}
		// A call whose stack was lost leaves the one that led to it standing.
		if known := slices.DeleteFunc(slices.Clone(found), Sink.unplaced); len(known) > 0 {
			found = known
		}
		if len(found) == 0 {
			continue
		}
		// The script's client is under way for as long as the server that it asks.
		if slices.ContainsFunc(found, Sink.ByRepository) {
			found = slices.DeleteFunc(found, func(s Sink) bool { return !s.ByRepository() })
		}
		cause := &Cause{Sink: found[0], Rivals: found[1:]}
		cause.Uncertain = cause.unplaced() || len(cause.Rivals) > 0
		return cause
	}
	return nil
}

// leadsTo reports whether the other call was made by this one, or by the same line.
func (s Sink) leadsTo(other Sink) bool {
	inner := len(other.Stack) - len(s.Stack)
	return inner >= 0 && slices.Equal(other.Stack[inner:], s.Stack)
}

// unplaced says that only libraries are on the stack.
func (s Sink) unplaced() bool {
	return !slices.ContainsFunc(s.Stack, func(frame finding.Frame) bool {
		return frame.Owner == finding.OwnerRepository || frame.Owner == finding.OwnerReproducer
	})
}
