package search

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"proofgate/internal/attempt"
	"proofgate/internal/finding"
	"proofgate/internal/oracle"
	"proofgate/internal/payload"
	"proofgate/internal/place"
	"proofgate/internal/repro"
	"proofgate/internal/request"
	"proofgate/internal/session"
	"proofgate/internal/witness"
)

// What one target's attacks may take.
const maxAttacks, maxTimeouts, maxSlowAttacks, maxMendings = 300, 3, 8, 12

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
	hunt                           *hunt
	attacks, timeouts, slow, mends int
	// elsewhere says that an attack worked through other code.
	elsewhere bool
	// noBrowser says why some attacks could not be made.
	noBrowser error
}

// run tries the strongest leads first. Those whose marker was not seen count only while no input is known to reach its call.
func (s *siege) run(ctx context.Context) (hit, bool) {
	leads := s.ranked(ctx)
	for i, l := range leads {
		if l.strength <= lineRan && !s.hunt.open() || s.spent() {
			break
		}
		if l.strength > lineRan && slices.ContainsFunc(leads[:i], l.repeats) {
			continue
		}
		found, worked := s.down(ctx, l)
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

// repeats reports whether an earlier lead gets the same text to the same call. Only JSON can carry an object.
func (l lead) repeats(earlier lead) bool {
	sameWay := earlier.carrier.way.path == l.carrier.way.path || l.kept != "" && !strings.HasPrefix(l.kept, punctuation)
	return sameWay && earlier.field.word() == l.field.word() && earlier.kept == l.kept && earlier.after == nil &&
		earlier.sighting.before == l.sighting.before && (earlier.carrier.body == asJSON || l.carrier.body != asJSON)
}

func (s *siege) spent() bool {
	return s.err != nil || s.attacks >= maxAttacks || s.timeouts >= maxTimeouts
}

func (s *siege) down(ctx context.Context, l lead) (hit, bool) {
	l.dress.numeric = false
	benign, patterns := s.ordinaryInput(ctx, l)
	// A marker that needed a URL's or an address's dress to pass may not be how an attack passes.
	forms := []dress{l.dress}
	if l.dress.form != "" && !l.dress.inJSON {
		forms = []dress{{}, l.dress}
	}
	for _, form := range forms {
		attacks := s.attacksFor(l, form, benign, patterns)
		// The line's own call was watched, and the marker was not in its text: most likely it is a bound parameter.
		if l.strength < inSink && s.hunt.calledWithout {
			attacks = attacks[:min(len(attacks), fewAttacks)]
		}
		for i, attack := range attacks {
			for _, next := range shapes(l, form, attack) {
				if next.benign = benign; s.spent() {
					return hit{}, false
				}
				if s.attacks++; s.fires(ctx, &next) {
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

// shapes lists the ways to send an attack. One that is a JSON value may also be the field's, or the whole body.
func shapes(l lead, form dress, attack payload.Attack) []hit {
	l.dress = form
	asText := hit{lead: l, attack: attack}
	asText.attack.Text, asText.attack.Structured = form.wrap(attack.Text), false
	if !attack.Structured || l.carrier.body != asJSON || l.field.in != inBody {
		return []hit{asText}
	}
	l.dress = dress{}
	whole := l
	whole.field, whole.carrier = field{in: inBody}, l.carrier.without(inBody)
	return []hit{{lead: l, attack: attack}, {lead: whole, attack: attack}, asText}
}

func (c call) without(in part) call {
	for _, f := range c.sent() {
		if f.in == in {
			c = c.with(f, nil)
		}
	}
	return c
}

func (s *siege) attacksFor(l lead, form dress, benign string, patterns []string) (attacks []payload.Attack) {
	at, classes := s.hunt.Place, s.hunt.classes
	file := s.code.sources.File(at.File)
	known := payload.Context{Lang: string(place.LanguageOf(at.File)), Source: file.Text(at.Statement), Call: l.sink.Call, Sink: string(l.sink.Kind)}
	if known.Patterns = distinct(append(file.Patterns(at.Statement), patterns...)); form == (dress{base64: form.base64}) && !l.dress.inJSON {
		known.Ordinary = repro.Escape(benign)
	}
	if l.strength == inSink || l.sink.Kind == "" {
		known.Before, known.After = repro.Escape(l.sighting.before), repro.Escape(l.sighting.after)
	}
	// Scanners mix up the classes that run code.
	runsCode := slices.Contains([]witness.Kind{witness.Shell, witness.Program, witness.Eval, witness.Template}, l.sink.Kind) &&
		(s.hunt.takes(witness.Shell) || s.hunt.takes(witness.Eval))
	if class, has := payload.ForSink(known.Sink); has && (runsCode || classes == nil) {
		classes = append([]payload.Class{class}, classes...)
	}
	var done []string
	for _, class := range classes {
		if !slices.Contains(done, class.Name) {
			attacks, done = append(attacks, class.Attacks(known)...), append(done, class.Name)
		}
		// No call has shown what the code adds to a file's name, so its text must.
		if class.Name == payload.Traversal && l.strength < inSink {
			for _, ending := range s.code.endings(at) {
				guessed := known
				guessed.Sink, guessed.After = string(witness.ReadFile), ending
				attacks = slices.Insert(attacks, min(2, len(attacks)), class.Attacks(guessed)[:2]...)
			}
		}
	}
	// A series takes many requests, and its errors may leave a table locked. With few attacks, the best fits come first.
	if l.strength == inSink {
		slices.SortStableFunc(attacks, func(a, b payload.Attack) int { return oneIf(a.Series()) - oneIf(b.Series()) })
	}
	return slices.DeleteFunc(attacks, func(attack payload.Attack) bool {
		if attack.Oracle.Mechanism() != oracle.ByBrowser {
			return false
		}
		_, s.noBrowser = s.box.Stage.Host.BrowserKit()
		return s.noBrowser != nil
	})
}

// ordinaryInput finds one that runs the line and is answered well, and the patterns that the line matches it with.
func (s *siege) ordinaryInput(ctx context.Context, l lead) (best string, patterns []string) {
	var inputs []string
	for _, value := range append([]any{l.carrier.values[l.field]}, s.choices(l.carrier.way, l.field)...) {
		if text := textOf(value); text != "" && !holdsMarker(text) && text != savedSlot {
			inputs = append(inputs, text)
		}
	}
	switch inputs = append(inputs[:min(len(inputs), 4)], "a"); l.sink.Kind {
	case witness.Deserialise:
		inputs = append(inputs, "I1\n.", "{}", "[]")
	case witness.XML:
		inputs = slices.Insert(inputs, 0, "<a>1</a>")
	case witness.ReadFile:
		inputs = append(inputs, s.fileFor(l.sighting)...)
	case witness.Program, witness.Shell:
		inputs = append(inputs, "true")
	default:
	}
	if l.strength < inSink {
		literals := slices.Concat(s.code.literals([]finding.Place{s.hunt.Place}))
		inputs = slices.Concat(inputs, s.code.fileNames([]finding.Place{s.hunt.Place}), literals[:min(len(literals), 6)])
	}
	if l.dress.form != "" {
		for _, text := range slices.Clone(inputs) {
			inputs = append(inputs, l.dress.wrap(text))
		}
	}
	most := -1
	for _, text := range distinct(inputs) {
		seen := s.send(ctx, s.visit(ctx, l.who), l.wait, l.sending(text)...)
		score := 0
		if visit := s.hunt.visit(seen.Log); visit.StatementRan && seen.reply != nil {
			score = 6 - max(3, seen.status()/100)
		}
		for _, sink := range seen.Sinks {
			if sink.Kind == witness.Regexp && sink.Text != text && slices.Contains(sink.Running, s.hunt.index) {
				patterns = append(patterns, sink.Text)
			}
		}
		if score > most {
			if most, best = score, text; score == 3 {
				break
			}
		}
	}
	return best, patterns
}

// fileFor names a file of the directory in which the marker was looked for.
func (s *siege) fileFor(seen sighting) []string {
	dir, isOwn := strings.CutPrefix(seen.before, s.box.Root()+"/")
	if !isOwn && s.app.Dir != "" {
		dir = s.app.Dir + "/" + dir
	}
	for _, name := range s.app.Revision.Entries(strings.TrimSuffix(dir, "/")) {
		if stem, fits := strings.CutSuffix(name[strings.LastIndex(name, "/")+1:], seen.after); fits && !strings.HasPrefix(stem, ".") {
			return []string{stem}
		}
	}
	return nil
}

func (h hit) calls() []call {
	if h.attack.Structured {
		return h.lead.calls(valueSlot)
	}
	return h.lead.calls(h.dress.slot())
}

// fires makes one attack, and reports whether its effect came from the target's place.
func (s *siege) fires(ctx context.Context, h *hit) bool {
	mechanism := h.attack.Oracle.Mechanism()
	if mechanism == oracle.ByCPU {
		if s.slow++; s.slow > maxSlowAttacks {
			return false
		}
	}
	client := s.visit(ctx, h.who)
	if client == nil {
		return false
	}
	if mechanism == oracle.ByCPU {
		client.Timeout = s.running.Server.Timeout
	}
	s.readLog()
	s.armed++
	box := s.box.With(s.box.Fresh.Next(h.attack.Oracle, repro.Input{Data: []byte(h.attack.Text)}))
	scene := attempt.Scene{Target: box, Servers: s.running.Servers, Log: s.readLog, BenignCPU: 20 * time.Millisecond}
	scene.Visit = &attempt.Visit{Client: client}
	var failure error
	broke := false
	tried, err := attempt.Try(ctx, scene, attempt.Sending(func(ctx context.Context, out io.Writer) error {
		failure = s.do(ctx, client, requests(h.calls()...), box, func(reply *request.Reply) {
			_, _ = io.WriteString(out, reply.Text()) // A stream takes everything.
			scene.Visit.Replies, broke = append(scene.Visit.Replies, reply), reply.Status >= 500
		})
		time.Sleep(h.wait)
		return failure
	}))
	if err != nil {
		// A page that never settles spoils only this try.
		if _, ofTheTry := errors.AsType[*session.Failure](err); ofTheTry {
			s.timeouts++
		} else {
			s.err = err
		}
		return false
	}
	fired := tried.Answer == oracle.Fired
	here := fired && tried.Trace.From(s.hunt.index, s.hunt.Place, false)
	// Node's probe hides a request's values from the witness. The proof runs without it, and decides.
	if fired && !here && h.strength == lineRan && place.LanguageOf(s.hunt.Place.File) == place.JavaScript {
		here = tried.Trace.From(s.hunt.index, s.hunt.Place, true)
	}
	h.effect, s.elsewhere = tried.Text, s.elsewhere || fired && !here
	if errors.Is(failure, request.ErrTimeout) {
		s.timeouts++
	}
	// A stored attack that breaks its reader would hide all that follow.
	if spoilt := broke && h.after != nil && s.mends < maxMendings; spoilt || fired && (mechanism == oracle.ByCPU || mechanism == oracle.ByPrototype) {
		s.mends++
		s.restore(ctx)
	} else {
		s.recoverFrom(ctx, failure)
	}
	return here
}

// shortened leaves out the fields that the attack does without.
func (s *siege) shortened(ctx context.Context, found hit) hit {
	const maxTries = 24
	if mechanism := found.attack.Oracle.Mechanism(); mechanism == oracle.ByCPU || mechanism == oracle.ByPrototype || found.after != nil || s.timeouts > 0 {
		return found
	}
	for i, f := range found.carrier.sent() {
		// A fix may well insist on the rest of the form.
		isOwn := f.in != inQuery && f.in != inCookie && f.in != inHeader && !slices.Contains(found.carrier.way.hunches, f)
		if i >= maxTries || f == found.field || isOwn || !found.carrier.carries(f) {
			continue
		}
		shorter := found
		if shorter.carrier = found.carrier.with(f, nil); s.fires(ctx, &shorter) && s.servedAlike(ctx, found, shorter) {
			found = shorter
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
