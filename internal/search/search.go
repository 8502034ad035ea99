// Package search looks for a proof of each finding. It finds the application's ways in, follows
// a harmless marker to the finding's place, tries the class's attacks there, and writes a hit down as a reproducer.
//
// A search only proposes. A hit is proved like any other reproducer, and a miss says nothing about safety.
package search

import (
	"context"
	"time"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/place"
	"proofgate/internal/repro"
	"proofgate/internal/session"
	"proofgate/internal/workspace"
)

// Options is the policy's search.
type Options struct {
	Enabled bool `json:"enabled"`
	// BlockOn lists the entries whose hits can block. The others only warn.
	BlockOn []evidence.Entry `json:"blockOn"`
	// Budget is a stop for emergencies: a search is bounded by its number of tries.
	Budget time.Duration `json:"budget"`
}

// DefaultOptions is what a policy without search means.
func DefaultOptions() Options {
	return Options{BlockOn: []evidence.Entry{evidence.EntryHTTP}, Budget: 10 * time.Minute}
}

// Subject is the revision that is searched.
type Subject struct {
	Host     *session.Host
	Revision *workspace.Revision
	Sources  *place.Sources
	// Tried is told of each request or call, and Settled of each target whose search has ended. Neither is nil.
	Tried   func()
	Settled func(Result)
}

// Library searches for targets that belong to no application, and gives a result for each in their order.
// When its context ends, those that it has not finished are not attempted, and Unfinished.
type Library func(context.Context, Subject, []Target) []Result

// Target is a finding to look for a proof of, with its place on the revision that is searched.
type Target struct {
	Finding finding.Finding
	Place   finding.Place
	// Touched says that the change touches the place.
	Touched bool
}

// Result is what the search learnt about one target.
type Result struct {
	// Target is the one given, or Proofgate's own for a bug that no scanner flagged.
	Target Target
	// Search is the report's part. Gate adds Reproducer and Keep.
	Search evidence.Search
	// Draft is a hit's reproducer, or nil.
	Draft *repro.Draft
}

// Progress is how far a search has come.
type Progress struct {
	// Step says what it is doing, such as "starting the application".
	Step string
	// Done of Total targets are settled, Hits of them with a hit.
	Done, Total, Hits int
	// Tries counts the requests or calls so far.
	Tries int
}
