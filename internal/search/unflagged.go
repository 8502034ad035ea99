package search

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"proofgate/internal/finding"
	"proofgate/internal/payload"
	"proofgate/internal/place"
	"proofgate/internal/witness"
)

const maxUnflagged = 200

// unflagged makes findings of the markers that reach an interpreter where no scanner looked. Nil makes none.
type unflagged struct {
	Scope
	count int
}

// Scope says where bugs that no scanner flagged are looked for.
type Scope struct {
	// Everywhere is for a run with no base. Otherwise it is in Changed, the functions that the change touches.
	Everywhere bool
	Changed    []finding.Place
	// Covered are the places that have a finding already.
	Covered []finding.Place
}

func (s Scope) holds(file string, line int) bool {
	return s.Everywhere || slices.ContainsFunc(s.Changed, func(p finding.Place) bool { return p.File == file && p.Lines.Holds(line) })
}

// looksAt reports whether such a bug could be in one of some functions. With none known, it could.
func (u *unflagged) looksAt(functions []finding.Place) bool {
	return u != nil && (len(functions) == 0 && u.Everywhere ||
		slices.ContainsFunc(functions, func(f finding.Place) bool { return u.holds(f.File, f.Lines.Last) }))
}

// hunts gives one for each call in a log that got a marker, and that no known hunt accounts for.
func (u *unflagged) hunts(log witness.Log, known []*hunt, sources *place.Sources) (found []*hunt) {
	for _, sink := range log.Sinks {
		if u == nil || u.count == maxUnflagged || !holdsMarker(sink.Text) {
			continue
		}
		class, attackable := payload.ForSink(string(sink.Kind))
		frames := ownFrames(sink)
		i := slices.IndexFunc(frames, func(frame finding.Frame) bool { return u.holds(frame.File, frame.Line) })
		claims := func(h *hunt) bool {
			// An ORM takes a fragment on one line, and runs the whole query on another.
			gaveFragment := func(other witness.Sink) bool {
				return other.Call != sink.Call && other.Kind == sink.Kind && holdsMarker(other.Text) &&
					strings.Contains(sink.Text, other.Text) && h.holds(other, h.visit(log))
			}
			return !h.isGuide() && h.takes(sink.Kind) && (h.holds(sink, h.visit(log)) || slices.ContainsFunc(log.Sinks, gaveFragment))
		}
		covers := func(p finding.Place) bool { return passesThrough(sink, p) }
		if !attackable || i < 0 || slices.ContainsFunc(known, claims) || slices.ContainsFunc(found, claims) || slices.ContainsFunc(u.Covered, covers) {
			continue
		}
		if at := sources.At(frames[i].File, frames[i].Line); at.HasStatement() {
			u.count++
			own := ownFinding(class, at, frames[i].Line, sources.File(at.File).Text(at.Statement))
			found = append(found, &hunt{Target: Target{own, at, !u.Everywhere}, classes: []payload.Class{class}, index: -1, unflagged: true})
		}
	}
	return found
}

// ownFinding has an id that stays the same when lines move.
func ownFinding(class payload.Class, at finding.Place, line int, statement string) finding.Finding {
	digest := sha256.Sum256([]byte(at.File + "\x00" + at.Function + "\x00" + statement))
	return finding.Finding{
		ID: fmt.Sprintf("%s-%x", class.Name, digest[:4]), Title: class.Title + " in " + cmp.Or(at.Function, at.File),
		Tool: "proofgate", Rule: class.Name, Severity: finding.Medium, Classes: []string{class.CWE()}, File: at.File, Line: line,
	}
}

// closed makes no more findings.
func (u *unflagged) closed() *unflagged {
	if u == nil {
		return nil
	}
	return &unflagged{Scope: u.Scope, count: maxUnflagged}
}
