package search

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"proofgate/internal/attempt"
	"proofgate/internal/oracle"
	"proofgate/internal/payload"
	"proofgate/internal/place"
	"proofgate/internal/repro"
	"proofgate/internal/request"
	"proofgate/internal/session"
	"proofgate/internal/witness"
)

// What one target's attacks may take.
const maxAttacks, maxTimeouts, maxSlowAttacks, maxShown, maxMendings = 300, 3, 8, 52, 12

const fewAttacks = 8

// hit is an attack that worked, and what a reproducer needs beside it.
type hit struct {
	lead
	// attack has its text in the lead's dress.
	attack payload.Attack
	benign string
	// callsListener says that the benign input is a URL of the callback's listener, with no nonce.
	callsListener bool
	effect        string
}

// siege is the attacks on one target.
type siege struct {
	*survey
	hunt                                  *hunt
	attacks, timeouts, slow, shown, mends int
	// elsewhere says that an attack worked through other code.
	elsewhere bool
	// noBrowser says why some attacks could not be made.
	noBrowser error
	// waking is the copy of the application that ranOwnMarkup has started, or nil.
	waking *lab
}

// run tries the strongest leads first. Those whose marker was not seen count only while no input is known to reach its
// call, and the input that does arrive has not worked through other code.
func (s *siege) run(ctx context.Context) (hit, bool) {
	defer func() { s.waking.close() }()
	if s.err != nil {
		return hit{}, false
	}
	leads := s.ranked(ctx)
	for i, l := range leads {
		if l.strength <= lineRan && (!s.hunt.open() || s.elsewhere && leads[0].strength > lineRan) || s.spent() {
			break
		}
		if l.strength > lineRan && slices.ContainsFunc(leads[:i], l.repeats) {
			continue
		}
		found, worked := s.down(ctx, l, func(payload.Attack) bool { return true })
		if !worked && i == 0 {
			found, worked = s.withARow(ctx, l)
		}
		if s.mend(ctx); worked {
			found.callsListener = found.attack.Callback() && s.needsListener(ctx, found)
			return found, true
		}
	}
	return hit{}, false
}

// punctuation is what attacks are made of. In this order it is no command, path or expression.
const punctuation = `/;'"<$(`

// ranked puts first, of several leads to the call, those down which punctuation arrives unchanged.
func (s *siege) ranked(ctx context.Context) []lead {
	leads := slices.Clone(s.hunt.leads)
	slices.SortStableFunc(leads, compareLeads)
	if len(leads) < 2 || leads[1].strength < inSink {
		return leads
	}
	for i, l := range leads {
		if l.strength < inSink || l.after != nil {
			continue
		}
		m := s.newMarker(l)
		seen := s.send(ctx, s.visit(ctx, l.who), l.wait, l.sending(l.dress.wrap(m.word()+punctuation))...)
		for _, arrived := range s.hunt.arrivals(seen.Log, m) {
			if arrived.marker == m && arrived.strength == inSink {
				leads[i].kept = arrived.after
			}
		}
	}
	isWhole := func(l lead) int { return oneIf(strings.HasPrefix(l.kept, punctuation)) }
	slices.SortStableFunc(leads, func(a, b lead) int { return isWhole(b) - isWhole(a) })
	return leads
}

func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

// repeats reports whether an earlier lead gets the same text to the same call. Only JSON can carry an object, and
// an upload's name and content come in one object, of which the call may use either.
func (l lead) repeats(earlier lead) bool {
	sameWay := earlier.carrier.way.path == l.carrier.way.path || l.kept != "" && !strings.HasPrefix(l.kept, punctuation)
	sameField := earlier.field.word() == l.field.word() && (earlier.field.in == inFile) == (l.field.in == inFile)
	return sameWay && sameField && earlier.kept == l.kept && earlier.after == nil &&
		earlier.sighting.before == l.sighting.before && (earlier.carrier.body == asJSON || l.carrier.body != asJSON)
}

func (s *siege) spent() bool {
	return s.err != nil || s.attacks >= maxAttacks || s.timeouts >= maxTimeouts || s.shown >= maxShown
}

// withARow tries the conditions again after a request that makes a row: in an empty table, true and false look alike.
func (s *siege) withARow(ctx context.Context, l lead) (found hit, worked bool) {
	const maxTried = 2
	if !s.hunt.takes(witness.SQL) || l.before != nil || l.after != nil || l.strength < inValue || l.strength < inSink && s.hunt.called {
		return hit{}, false
	}
	writers := slices.DeleteFunc(s.writersNear(l.carrier.way), func(writer state) bool { return writer.way.method != "POST" })
	for i := 0; i < min(len(writers), maxTried) && !worked; i++ {
		found, worked = s.down(ctx, s.withParents(writers[i]).supply(l), payload.Attack.Series)
	}
	return found, worked
}

func (s *siege) down(ctx context.Context, l lead, wanted func(payload.Attack) bool) (hit, bool) {
	l.dress.numeric = false
	benign, patterns := s.ordinaryInput(ctx, l)
	// A marker that needed a URL's or an address's dress to pass may not be how an attack passes.
	forms := []dress{l.dress}
	if l.dress.form != "" && !l.dress.inJSON {
		forms = []dress{{}, l.dress}
	}
	for _, form := range forms {
		attacks := slices.DeleteFunc(s.attacksFor(l, form, benign, patterns), func(a payload.Attack) bool { return !wanted(a) })
		// The line's own call was watched, and the marker was not in its text: most likely it is a bound parameter.
		// A guard that stopped the marker is passed by few attacks but those that name a file which exists.
		if l.strength < inSink && s.hunt.called || l.strength == stoppedShort && !s.hunt.takes(witness.ReadFile) {
			attacks = attacks[:min(len(attacks), fewAttacks)]
		}
		for i, attack := range attacks {
			for _, next := range shapes(l, form, attack) {
				if next.benign = benign; s.spent() {
					return hit{}, false
				}
				if s.attacks++; s.fires(ctx, &next) && s.firesAfresh(ctx, &next) {
					return s.shortened(ctx, next), true
				}
				// The effect of a call that is not awaited comes after the reply.
				if next.wait = session.SettleTime; i == 0 && l.strength == inSink && l.wait == 0 && mayComeLate(attack) && s.fires(ctx, &next) {
					return next, true
				}
			}
		}
	}
	return hit{}, false
}

func mayComeLate(attack payload.Attack) bool {
	return attack.Oracle.Mechanism() == oracle.ByCallback || attack.Oracle.Mechanism() == oracle.ByFile
}

func (h hit) calls() []call {
	if h.attack.Structured {
		return h.lead.calls(valueSlot)
	}
	return h.lead.calls(h.dress.slot())
}

// attacked is what came of one attack.
type attacked struct {
	attempt.Tried
	// failure is that of its requests, and broke says that the last was answered with a server's error.
	failure error
	broke   bool
}

// attack makes one. Its error is of this try alone, as for a page that never settles; any other stays in the lab.
func (l *lab) attack(ctx context.Context, h hit) (made attacked, err error) {
	client, mechanism := l.visit(ctx, h.who), h.attack.Oracle.Mechanism()
	if client == nil {
		return made, nil
	}
	if mechanism == oracle.ByCPU {
		client.Timeout = l.running.Server.Timeout
	}
	l.readLog()
	l.armed++
	box := l.box.With(l.box.Fresh.Next(h.attack.Oracle, repro.Input{Data: []byte(h.attack.Text)}))
	scene := attempt.Scene{Target: box, Servers: l.running.Servers, Log: l.readLog, BenignCPU: 20 * time.Millisecond}
	scene.Visit = &attempt.Visit{Client: client}
	made.Tried, err = attempt.Try(ctx, scene, attempt.Sending(func(ctx context.Context, out io.Writer) error {
		made.failure = l.do(ctx, client, requests(l.renamed(h.calls())...), box, func(reply *request.Reply) {
			_, _ = io.WriteString(out, reply.Text()) // A stream takes everything.
			if made.broke = reply.Status >= 500; mechanism != oracle.ByBrowser || !isEscaped(reply.Body, h.attack, box.Fill("{{NONCE}}")) {
				scene.Visit.Replies = append(scene.Visit.Replies, reply)
			}
		})
		time.Sleep(h.wait)
		return made.failure
	}))
	if _, ofTheTry := errors.AsType[*session.Failure](err); err != nil && !ofTheTry {
		l.err = err
	}
	return made, err
}

// fires makes one attack, and reports whether its effect came from the target's place.
func (s *siege) fires(ctx context.Context, h *hit) bool {
	mechanism := h.attack.Oracle.Mechanism()
	if mechanism == oracle.ByCPU {
		if s.slow++; s.slow > maxSlowAttacks {
			return false
		}
	}
	s.shown += oneIf(mechanism == oracle.ByBrowser)
	made, err := s.attack(ctx, *h)
	if s.timeouts += oneIf(err != nil || errors.Is(made.failure, request.ErrTimeout)); err != nil || s.err != nil {
		return false
	}
	if s.limited {
		return s.fires(ctx, h)
	}
	fired := made.Answer == oracle.Fired
	// Node's probe hides a request's values from the witness. The proof runs without it, and decides.
	hidden := h.strength == lineRan && place.LanguageOf(s.hunt.Place.File) == place.JavaScript
	from := func(vouched bool) bool { return made.Trace.From(s.hunt.index, s.hunt.Place, vouched) }
	here := fired && (from(false) || hidden && from(true)) && (mechanism != oracle.ByBrowser || s.ranOwnMarkup(ctx, *h, made.Trace))
	h.effect, s.elsewhere = made.Text, s.elsewhere || fired && !here
	// A stored attack that breaks its reader would hide all that follow.
	if spoilt := made.broke && h.after != nil && s.mends < maxMendings; spoilt || fired && (mechanism == oracle.ByCPU || mechanism == oracle.ByPrototype) {
		s.mends++
		s.restore(ctx)
	} else {
		s.recoverFrom(ctx, made.failure)
	}
	return here
}

// firesAfresh doubts a query's answer once rows have been written, which a reproducer will not find.
func (s *siege) firesAfresh(ctx context.Context, h *hit) bool {
	if !s.written || !s.hunt.takes(witness.SQL) || h.after != nil {
		return true
	}
	s.restore(ctx)
	return s.fires(ctx, h)
}

// shortened leaves out the fields that the attack does without: all at once, or else by halves.
func (s *siege) shortened(ctx context.Context, found hit) hit {
	const maxTries = 12
	mechanism := found.attack.Oracle.Mechanism()
	if mechanism == oracle.ByCPU || mechanism == oracle.ByPrototype || found.after != nil || s.timeouts > 0 {
		return found
	}
	groups := [][]field{slices.DeleteFunc(found.carrier.sent(), func(f field) bool {
		// A fix may well insist on the rest of the form.
		isOwn := f.in != inQuery && f.in != inCookie && f.in != inHeader && !slices.Contains(found.carrier.way.hunches, f)
		return f == found.field || isOwn || !found.carrier.carries(f)
	})}
	for i := 0; i < min(len(groups), maxTries) && len(groups[i]) > 0; i++ {
		shorter, group := found, groups[i]
		for _, f := range group {
			shorter.carrier = shorter.carrier.with(f, nil)
		}
		if s.fires(ctx, &shorter) && s.servedAlike(ctx, found, shorter) {
			found = shorter
		} else if len(group) > 1 {
			groups = append(groups, group[:len(group)/2], group[len(group)/2:])
		}
	}
	return found
}

// listenerURL is the one address in the sandbox that answers.
const listenerURL = "http://127.0.0.1:{{CALLBACK_PORT}}/ordinary"

// needsListener reports whether the application fails on an address that does not answer, and serves one that does.
func (s *siege) needsListener(ctx context.Context, found hit) bool {
	served := func(input string) bool {
		seen := s.send(ctx, s.visit(ctx, found.who), found.wait, found.sending(input)...)
		return s.hunt.visit(seen.Log).StatementRan && seen.reply != nil && seen.status() < 500
	}
	return !served(found.benign) && served(s.box.Fill(listenerURL))
}

func (s *siege) servedAlike(ctx context.Context, a, b hit) bool {
	status := func(h hit) int { return s.send(ctx, s.visit(ctx, h.who), 0, h.sending(h.benign)...).status() }
	return status(a) == status(b)
}
