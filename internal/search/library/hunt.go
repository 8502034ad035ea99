package library

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/payload"
	"proofgate/internal/search"
	"proofgate/internal/session"
	"proofgate/internal/witness"
)

// These bound a search, so that a slow machine gives the same answer.
const (
	rounds         = 7
	callsPerRound  = 400
	parentsInRound = 6
	// barrenRounds is how many rounds in a row may get no further once the place has been attacked.
	barrenRounds = 2
)

// maxWay bounds a call in a report.
const maxWay = 200

// marker is in lower case, and no word, so that it survives most of what code does to text.
const marker = "pgq7zx"

// hunt is the search for one target.
type hunt struct {
	search.Target
	Hints
	project *project
	dialect dialect
	classes []payload.Class
	route   route
	host    *session.Host
	tried   func()

	modules []module
	// loadError is the first that loading a module gave.
	loadError string
	built     *built
	// bases are the arguments that were seen to be the directory that the place works in.
	bases map[string]bool
}

// probed is a call that was made with the marker.
type probed struct {
	call call
	outcome
	visit witness.Visit
	// ran says that the place did, and arrival is nil unless the marker was there.
	ran bool
	// carried says that the marker got into a function on the way.
	carried     bool
	arrival     *payload.Context
	score, size int
	// kind is shared by calls that are as good as each other.
	kind string
}

func (h *hunt) run(ctx context.Context) (found Found, err error) {
	if h.modules, err = h.dialect.modules(ctx, h); err != nil {
		return found, err
	}
	b := breeder{route: h.route, manual: h.project.manual, class: h.classes[0].Name}
	for _, m := range h.modules {
		b.entries = append(b.entries, m.members)
	}
	var pool []*probed
	a, parents := attacker{hunt: h, chosen: newChooser(h.classes[0])}, newChooser(h.classes[0])
	seen := map[string]bool{}
	waiting, later := b.seeds()
	if waiting == nil {
		waiting, later = later, nil
	}
	for round, barren, record := 0, 0, 0; round < rounds && barren < barrenRounds && len(waiting) > 0; round++ {
		var calls []call
		calls, waiting = h.unseen(waiting, seen)
		made, err := h.probe(ctx, calls)
		if err != nil {
			return found, err
		}
		pool = append(pool, made...)
		slices.SortStableFunc(pool, func(x, y *probed) int { return cmp.Or(y.score-x.score, x.size-y.size) })
		if hit, err := a.attack(ctx, pool); hit.Draft != nil || err != nil {
			return hit, err
		}
		if barren++; len(pool) == 0 || pool[0].score > record || a.attacks == 0 {
			barren = 0
		}
		offspring := [][]call{b.prepared(made)}
		for _, parent := range parents.pick(pool, parentsInRound, func(t *probed) bool { return t.score > 0 }) {
			offspring, record = append(offspring, b.offspring(parent)), max(record, parent.score)
		}
		// The calls that were never tried get half of a round until the place has run.
		if waiting, later = append(waiting, later...), nil; len(pool) > 0 && pool[0].ran {
			waiting = interleaved(append(offspring, waiting)...)
		} else {
			waiting = interleaved(waiting, interleaved(offspring...))
		}
	}
	if len(pool) == 0 {
		return Found{Search: h.missed(nil, 0, 0)}, nil
	}
	found.Search = h.missed(pool[0], len(pool), a.attacks)
	if h.Anywhere && pool[0].visit.FunctionRan && pool[0].call.takesInput() {
		found.Draft, err = a.unproved(ctx, pool[0])
		found.Interpreted = pool[0].arrival != nil && payload.Pick(a.classes, pool[0].arrival.Sink)[0].HasSink(pool[0].arrival.Sink) && !pool[0].failed()
	}
	return found, err
}

// unseen takes a round's calls from those that wait.
func (h *hunt) unseen(waiting []call, seen map[string]bool) (calls, rest []call) {
	for i, c := range waiting {
		if len(calls) == callsPerRound {
			return calls, waiting[i:]
		}
		key := strings.Join([]string{h.modules[c.module].name, h.dialect.spell(c), c.marked()}, "\x00")
		if !seen[key] {
			calls, seen[key] = append(calls, c), true
		}
	}
	return calls, nil
}

// marked is the input with which a call is probed.
func (c call) marked() string {
	switch {
	case !c.takesInput():
		return ""
	case c.probe != "":
		return strings.ReplaceAll(c.probe, "§", marker)
	}
	return c.before + marker + c.after
}

// survey loads modules and lists their members. loaded says that one of them loads the finding's file.
func (h *hunt) survey(ctx context.Context, modules []module) (_ []module, loaded bool, err error) {
	const depth = 3
	h.modules = modules
	var tries []try
	for i := range modules {
		tries = append(tries, try{spelt: spelt{module: i, code: "lib"}})
	}
	outcomes, err := h.make(ctx, batch{tries: tries, places: []finding.Place{h.route.aim}, depth: depth})
	for i, o := range outcomes {
		modules[i].members = o.members
		loaded = loaded || len(o.log.Visits) > 0 && o.log.Visits[0].Seen
		if why, failed := strings.CutPrefix(o.Text, "failed: "); failed && h.loadError == "" {
			why, _, _ = strings.Cut(why, "\n")
			h.loadError = finding.Clip(why, 200)
		}
	}
	return modules, loaded, err
}

func (h *hunt) probe(ctx context.Context, calls []call) ([]*probed, error) {
	b := batch{places: atMost(1+maxWaypoints/2, h.route.functions()), depth: 1}
	for _, c := range calls {
		b.tries = append(b.tries, try{spelt: h.spelt(c), input: c.marked(), family: c.last().callName()})
	}
	outcomes, err := h.make(ctx, b)
	var all []*probed
	for i, o := range outcomes {
		if o.made {
			all = append(all, h.judge(calls[i], o))
		}
	}
	return all, err
}

func (h *hunt) spelt(c call) spelt {
	s := spelt{module: c.module, code: h.dialect.spell(c)}
	if c.parsed {
		s.form = asJSON
	}
	return s
}

func (h *hunt) way(c call) string { return finding.Clip(h.dialect.spell(c), maxWay) }

// failed blames the repository for what a session does, such as a build, and else the sandbox.
func failed(err error) evidence.Search {
	if failure, known := errors.AsType[*session.Failure](err); known {
		if failure.Code == finding.CodeUnsupported {
			return evidence.Search{Result: evidence.SearchNotAttempted, Reason: failure.Text}
		}
		return evidence.Search{Result: evidence.SearchNotReached, Reason: failure.Text}
	}
	return unfinished("the sandbox failed: " + err.Error())
}
