package search

import (
	"context"
	"slices"
	"strings"

	"proofgate/internal/finding"
	"proofgate/internal/oracle"
	"proofgate/internal/payload"
	"proofgate/internal/place"
	"proofgate/internal/repro"
	"proofgate/internal/witness"
)

// shapes lists the ways to send an attack. One that is a JSON value may also be the field's, or the whole body.
func shapes(l lead, form dress, attack payload.Attack) []hit {
	l.dress = form
	// A browser can be sent to post a form, and never JSON. Many handlers take either.
	if by := attack.Oracle.Mechanism(); (by == oracle.ByRedirect || by == oracle.ByBrowser) && l.carrier.body == asJSON && l.after == nil {
		l.carrier.body = asForm
	}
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
	known.Addresses = payload.AddressesIn(strings.Join(file.Lines(), "\n"))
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
	// Attacks begin with it, so one that could end a string or a command comes last.
	inputs = append(inputs[:min(len(inputs), 4)], "a")
	isOdd := func(text string) int {
		return oneIf(strings.ContainsAny(text, punctuation[1:]) && !strings.ContainsAny(text[:1], "{[<"))
	}
	slices.SortStableFunc(inputs, func(a, b string) int { return isOdd(a) - isOdd(b) })
	switch l.sink.Kind {
	case witness.Deserialise:
		inputs = append(inputs, "I1\n.", "{}", "[]")
	case witness.XML:
		inputs = slices.Insert(inputs, 0, "<a>1</a>")
	case witness.Redirect:
		// A fix may well insist on a path.
		if inputs[0] == "1" {
			inputs = slices.Insert(inputs, 0, "/")
		}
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
