package witness

import (
	"encoding/json"
	"slices"
	"strings"

	"proofgate/internal/finding"
)

// event is a line of the log, in every language. Op says which fields it has:
//
//	start      Lang, Parent             a process began; exit: it ended
//	seen       Place                    its code is loaded and watched
//	blind      Place, or Lang           a place, or all of a language's, is watched no longer
//	serving                             it has begun to serve
//	partial                             other facts were left out
//	call       Place, Values            its function began; line: Place, Line
//	statement  Place, Values, Stack     its statement began; uses: Place, Values; done: Place, Values that it made
//	broke      Place                    its statement ended with an error of types or names
//	entry      Kind, Stack, Values
//	sink       ID, Kind, Call, Text, Values, Stack, Named, Direct, Rearmed, Lasting, Through
//	child      ID, Child                the sink started that process; end: ID, it is over; unstarted: ID, it never began
//	standin    Call, Stack, Values      the repository called a function of the script's in another's place
//	handed     Call, Stack, Values      or one that it was passed, whose Kind is "override" if it is a subclass's method
//	timer      ID, Due, Stack           it put work off; cancel: ID; abandoned: the process ended before such work
//	load       Text, Values             a source, and the file that was read for it; Kind is "new" if it was just written
//	polluted   Values; uncaught: Text, Stack; note: Text, Data; begin: Text
type event struct {
	Op          string
	PID, Thread int
	// State sums up the canaries, and the secret files with their times of access, just before the event.
	// It is 0 where there is no such file.
	State []int64

	Lang             string
	Parent, Child    int
	Place            *int
	Line, ID         int
	Kind, Call, Text string
	Values, Through  []string
	// Due is in milliseconds since 1970.
	Due   int64
	Stack []frame
	Data  json.RawMessage
	// Named says that the sink was given the name of something watched, and Direct which
	// of "canary", "secret" and "callback" it opened itself.
	Named  bool
	Direct string
	// Rearmed says that a read of a secret file would change its time of access, though it has been read before.
	Rearmed bool
	// Lasting says that the sink goes on until its end event. Others are over by their thread's next event.
	Lasting bool
}

type frame struct {
	File, Function string
	// Start is the function's first line, if known.
	Line, Start int
}

// within reports whether the frame is running the place. The body of a callback that the statement only
// passes on is not the statement.
func (f frame) within(place finding.Place) bool {
	switch {
	case place.HasStatement():
		inCallback := f.Start >= place.Statement.First && f.Start > place.Lines.First && f.Line > f.Start
		return place.Statement.Holds(f.Line) && !inCallback
	case place.HasFunction():
		return place.Lines.Holds(f.Line)
	}
	return true
}

func (r *Reader) relative(file string) string { return strings.TrimPrefix(file, r.watch.Root+"/") }

func (r *Reader) owner(file string) finding.Owner {
	switch {
	case file == InlineFile || slices.Contains(r.own, file):
		return finding.OwnerReproducer
	case slices.ContainsFunc(r.packages, func(prefix string) bool {
		return strings.HasPrefix(file, prefix) && !strings.Contains(file[len(prefix)-1:], "/node_modules/")
	}):
		return finding.OwnerRepository
	case installedPackage(file, r.watch.Root) != "":
		return finding.OwnerDependency
	case strings.HasPrefix(file, r.watch.Root+"/"):
		return finding.OwnerRepository
	}
	return finding.OwnerOther
}

func (r *Reader) frames(stack []frame) []finding.Frame {
	var placed []finding.Frame
	for _, f := range stack {
		placed = append(placed, finding.Frame{File: r.relative(f.File), Line: f.Line, Function: f.Function, Owner: r.owner(f.File)})
	}
	return slices.Compact(placed)
}

func (r *Reader) running(stack []frame) (places []int) {
	for i, place := range r.watch.Places {
		if slices.ContainsFunc(stack, func(f frame) bool { return f.File == r.files[i] && f.within(place) }) {
			places = append(places, i)
		}
	}
	return places
}
