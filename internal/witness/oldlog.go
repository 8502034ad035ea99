package witness

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"proofgate/internal/finding"
	"proofgate/internal/output"
)

// Call is a call that caused an effect.
type Call struct {
	Name string
	// Stack is innermost first, with absolute paths and without the runtime's own frames. It goes on
	// into whatever started the thread or the process.
	Stack []finding.Frame
	// Uncertain says that code which is not on the stack may be the cause: the call only handed the
	// payload to another program, or part of its stack was lost. It is no ground to refuse a proof.
	Uncertain bool
	// Rivals also read the secret file or reached the callback. Any of them may be the cause.
	Rivals []Call
}

// oldEvent is a line of the witness's log.
type oldEvent struct {
	// ID names the process or worker thread, and State is that of the canaries before the call.
	ID, Op, Name, State string
	PID, Parent         int
	Python, Node        []string
	Main                string
	command
}

// ReadWitness finds the last call that named a canary, a secret file or the callback before the effect appeared.
func ReadWitness(log []byte) (Call, bool) {
	header, rest, _ := bytes.Cut(log, []byte("\n"))
	var watch Watch
	// A full log lacks the last calls.
	if json.Unmarshal(header, &watch) != nil || len(log) >= witnessLogLimit {
		return Call{}, false
	}
	r := replay{watch: watch, pids: map[string]int{}, origins: map[string]Call{}, spawns: map[int]Call{}}
	for line := range bytes.Lines(rest) {
		var e oldEvent
		if json.Unmarshal(line, &e) != nil {
			return Call{}, false
		}
		r.add(e)
	}
	if r.changer != nil {
		return *r.changer, true
	}
	return r.reader()
}

// replay follows a log.
type replay struct {
	watch Watch
	// baseline is the canaries' state when the first process started.
	baseline *string
	pids     map[string]int
	// origins holds the call that started each process, and spawns the latest that each one made.
	origins   map[string]Call
	spawns    map[int]Call
	lastSpawn Call

	changer *Call
	// readers read the secret file or reached the callback. mention only may have.
	readers []Call
	mention *Call
}

func (r *replay) add(e oldEvent) {
	if e.Op == "start" {
		r.start(e)
		return
	}
	call := r.callOf(e)
	changes, reads := unrelated, unrelated
	switch e.Op {
	case "change":
		changes = direct
	case "read", "connect":
		reads = direct
	case "spawn":
		changes, reads = e.reach(r.watch, strings.Trim(e.State, ",") != "")
		// A launcher such as npx or tsx is all library code, and hides nothing of the repository's.
		launcher := !slices.ContainsFunc(call.Stack, func(frame finding.Frame) bool { return !isLibrary(frame.File) })
		if !launcher && max(changes, reads) < direct && len(e.Files) > 0 {
			call.Stack = append([]finding.Frame{{File: e.Files[0]}}, call.Stack...)
		}
		r.lastSpawn = Call{Stack: call.Stack, Uncertain: call.Uncertain && !launcher}
		r.spawns[r.pids[e.ID]] = r.lastSpawn
	}
	// A call whose stack was lost leaves the one that led to it standing.
	if len(call.Stack) == 0 {
		return
	}
	call.Uncertain = call.Uncertain || max(changes, reads) < direct
	if changes != unrelated && r.baseline != nil && e.State == *r.baseline {
		r.changer = &call
	}
	// An honest script may read the secret to compare it, but has no reason to call the callback.
	if reads == mentioned || reads == handed && len(r.watch.SecretFiles) == 0 {
		r.mention = &call
	} else if reads != unrelated {
		r.readers = append(r.readers, call)
	}
}

func (r *replay) start(e oldEvent) {
	if r.baseline == nil {
		r.baseline = &e.State
	}
	r.pids[e.ID] = e.PID
	// A worker thread has its starter's process id, and a shell may stand between a child and its starter.
	origin, ok := r.spawns[e.PID]
	if !ok {
		origin, ok = r.spawns[e.Parent]
	}
	if !ok {
		origin = r.lastSpawn
	}
	r.origins[e.ID] = origin
}

func (r *replay) callOf(e oldEvent) Call {
	t := pythonTrace(e.Python)
	if e.Node != nil {
		t = nodeTrace(e.Node, e.Main)
	}
	origin := r.origins[e.ID]
	if len(origin.Stack) > 0 {
		// Inline code belongs to whatever started the process.
		t.frames = slices.DeleteFunc(t.frames, func(frame finding.Frame) bool { return frame.File == InlineFile })
	}
	call := Call{Name: e.Name, Stack: capped(slices.Concat(slices.Compact(t.frames), origin.Stack))}
	// What merely started a server or an oldEvent loop is not to blame for all that libraries do in it.
	call.Uncertain = t.detached || origin.Uncertain || !t.ownCode && (t.async || len(origin.Stack) > 0)
	return call
}

// reader prefers the call that passed through the most files, since a script that compares the
// secret reads it directly.
func (r *replay) reader() (Call, bool) {
	if len(r.readers) == 0 {
		if r.mention == nil {
			return Call{}, false
		}
		return *r.mention, true
	}
	best := 0
	for i, call := range r.readers {
		if countFiles(call.Stack) >= countFiles(r.readers[best].Stack) {
			best = i
		}
	}
	call := r.readers[best]
	call.Rivals = slices.Delete(r.readers, best, best+1)
	call.Uncertain = call.Uncertain || slices.ContainsFunc(call.Rivals, func(rival Call) bool { return rival.Uncertain })
	return call, true
}

func countFiles(stack []finding.Frame) int {
	files := map[string]bool{}
	for _, frame := range stack {
		files[frame.File] = true
	}
	return len(files)
}

// trace is a logged stack.
type trace struct {
	frames []finding.Frame
	// async says that the outer frames only wait for the inner, and ownCode that the inner hold more than libraries.
	async, ownCode bool
	// detached says that code ran whose origin is unknown.
	detached bool
}

func (t *trace) add(frame finding.Frame) {
	t.frames = append(t.frames, frame)
	t.ownCode = t.ownCode || !t.async && !isLibrary(frame.File)
}

func isLibrary(file string) bool {
	return containsAny(file, "/node_modules/", "/site-packages/", "/dist-packages/")
}

func pythonTrace(entries []string) (t trace) {
	for _, entry := range entries {
		switch entry {
		case "<async>":
			t.async = true
		case "<detached>":
			t.detached = true
		case InlineFile:
			t.add(finding.Frame{File: InlineFile})
		default:
			if m := match(entry, `^(/.*):(\d+):([^:]*)$`); m != nil {
				line, _ := strconv.Atoi(m[2])
				t.add(finding.Frame{File: m[1], Line: line, Function: m[3]})
			}
		}
	}
	return t
}

func nodeTrace(calls []string, main string) (t trace) {
	for _, call := range calls {
		t.async = t.async || strings.HasPrefix(call, "async ")
		frame, inFile := output.NodeFrame(call)
		switch {
		case inFile && strings.HasPrefix(frame.File, "/"):
			t.add(frame)
		case containsAny(call, "[eval", "[stdin]", "[worker eval]"):
			t.add(finding.Frame{File: InlineFile})
		case strings.Contains(call, "node:vm"):
			// What evaluates the text is still on the stack.
			t.detached = false
		case strings.Contains(call, "ModuleJob.run ("):
			// import() leaves no trace of its caller.
			t.detached = t.detached || !slices.ContainsFunc(t.frames, func(frame finding.Frame) bool { return frame.File == main })
		case frame.Line > 0 && !hasAnyPrefix(frame.File, "node:", "internal/"):
			t.detached = true
		}
	}
	return t
}
