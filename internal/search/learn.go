package search

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"proofgate/internal/finding"
	"proofgate/internal/request"
	"proofgate/internal/search/probe"
	"proofgate/internal/witness"
)

func (s *study) isNew(st state) (isNew bool) {
	for feature := range st.features {
		key := string(st.body) + " " + feature
		isNew, s.features[key] = isNew || !s.features[key], true
	}
	return isNew
}

func (s *study) send1(ctx context.Context, c call) state { return s.learn(c, s.try(ctx, s.who, c)) }

// learn takes in the fields and functions that a call has shown.
func (s *study) learn(c call, seen observation) state {
	st := state{call: c, who: s.who, status: seen.status(), reply: seen.reply, features: map[string]bool{}}
	if s.spent == 0 {
		s.firstTrail = s.trail(seen)
	}
	for _, h := range s.near {
		h.effort++
	}
	s.spent, s.stuck, s.broke = s.spent+1, s.stuck+oneIf(seen.stuck), s.broke+oneIf(seen.broke)
	if seen.accepted() && !turnedAway(seen.reply) {
		st.features[fmt.Sprint("status ", st.status)] = true
	}
	reads := probe.FactsIn(seen.Notes).Reads
	s.atlas.addReads(s.way, reads)
	for _, read := range reads {
		if f := (field{inQuery, strings.Join(read.Name, nesting)}); read.In == "query" && s.isAmbient(f) {
			s.way.unsent[f] = true
		} else if read.In != "header" && read.In != "cookie" && !request.IsToken(f.name) {
			s.read, st.features["read "+read.In] = true, true
		}
		s.readWhole = s.readWhole || len(read.Name) == 0 && read.In != "file" && (read.In != "json" || len(reads) == 1)
		if !holdsMarker(fmt.Sprint(read.Name)) && read.In != "header" {
			st.features[fmt.Sprint("read ", read.In, read.Name)] = true
		}
	}
	var frames []finding.Frame
	for _, h := range s.hunts {
		if visit := h.visit(seen.Log); visit.FunctionRan {
			st.ran, frames = append(st.ran, h), append(frames, finding.Frame{File: h.Place.File, Line: h.Place.Lines.Last})
			st.features[fmt.Sprint("line ", h.index, visit.LastLine)], st.features[ranFeature(h, visit.StatementRan)] = true, true
		}
	}
	for _, sink := range seen.Sinks {
		if own := ownFrames(sink); len(own) > 0 && sink.Kind != witness.Regexp {
			st.features[fmt.Sprint("sink ", sink.Kind, own[0].File, own[0].Line)], frames = true, append(frames, own...)
			s.wrote, s.destroyed = s.wrote || writes(sink), s.destroyed || destroys(sink)
		}
	}
	s.addFunctions(frames)
	s.near = distinct(append(s.near, st.ran...))
	return st
}

// addFunctions takes in code that was seen to run.
func (s *study) addFunctions(frames []finding.Frame) {
	frames = slices.DeleteFunc(frames, func(frame finding.Frame) bool {
		return slices.ContainsFunc(s.functions, func(f finding.Place) bool { return f.File == frame.File && f.Lines.Holds(frame.Line) })
	})
	var starts []finding.Place
	for _, frame := range distinct(frames) {
		starts = append(starts, s.code.sources.At(frame.File, frame.Line))
	}
	if len(starts) > 0 {
		s.functions = distinct(append(s.functions, s.code.reachedFrom(starts)...))
		s.near = distinct(append(s.near, s.reaching(s.functions)...))
	}
}

func ownFrames(sink witness.Sink) []finding.Frame {
	return slices.DeleteFunc(slices.Clone(sink.Stack), func(frame finding.Frame) bool { return frame.Owner != finding.OwnerRepository })
}

func ranFeature(h *hunt, ran bool) string { return fmt.Sprint("ran ", h.index, ran) }
