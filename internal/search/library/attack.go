package library

import (
	"context"
	"encoding/base64"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"proofgate/internal/oracle"
	"proofgate/internal/payload"
	"proofgate/internal/payload/redos"
	"proofgate/internal/repro"
)

const (
	// The firstWave of a round's calls usually has the hit, and spares the rest.
	attackedInRound, firstWave = 10, 3
	// maxProofs bounds the attacks that are proved for one target. They fail when the effect came from another line.
	maxProofs = 5
	// A polynomial attack that takes noticeCPU milliseconds is tried again, longer times as long.
	noticeCPU, longer = 100, 5
)

// attacker makes the calls that reach the place again, with attacks.
type attacker struct {
	*hunt
	chosen          chooser
	attacks, proofs int
}

// shot is an attack, as one call takes it.
type shot struct {
	try
	from *probed
}

// attack gives a draft only for a hit that was proved.
func (a *attacker) attack(ctx context.Context, pool []*probed) (Found, error) {
	picked := a.chosen.pick(pool, attackedInRound, func(t *probed) bool { return t.call.takesInput() && !a.fillsBase(t.call) && a.isWorthAttacks(t) })
	for _, wave := range [][]*probed{atMost(firstWave, picked), picked[min(firstWave, len(picked)):]} {
		var shots []shot
		for _, t := range wave {
			shots = append(shots, a.shots(t)...)
		}
		if found, err := a.fire(ctx, shots); found.Draft != nil || err != nil {
			return found, err
		}
	}
	return Found{}, nil
}

func (a *attacker) fire(ctx context.Context, shots []shot) (Found, error) {
	failures := map[*probed]int{}
	for len(shots) > 0 && a.proofs < maxProofs {
		var b batch
		for _, s := range shots {
			b.tries = append(b.tries, s.try)
		}
		outcomes, err := a.make(ctx, b)
		if err != nil {
			return Found{}, err
		}
		var again, rest []shot
		proofs := a.proofs
		for i, o := range outcomes {
			a.attacks += count(o.made)
			if s := shots[i]; !o.made && a.proofs > proofs && failures[s.from] < 2 {
				// The batch stopped at a slow attack, which then came from another line.
				rest = append(rest, s)
			} else if o.effect && a.proofs < maxProofs && failures[s.from] < 2 {
				a.proofs++
				if found, err := a.prove(ctx, s); found.Draft != nil || err != nil {
					return found, err
				}
				failures[s.from]++
			} else if p := s.attack.Pumped; p != nil && !p.Exponential() && o.CPU >= noticeCPU && len(p.Text()) < 200_000 {
				again = append(again, s.pumped(redos.Attack{Prefix: p.Prefix, Pump: p.Pump, Count: longer * p.Count, Suffix: p.Suffix}))
			}
		}
		shots = append(atMost(2, again), rest...)
	}
	return Found{}, nil
}

// isWorthAttacks also takes a call that only gets into the function, for classes whose attack is what takes it further.
func (a *attacker) isWorthAttacks(t *probed) bool {
	byForm := slices.Contains([]string{payload.Prototype, payload.Slow, payload.Crash, payload.Deserialisation}, a.classes[0].Name)
	return t.ran || t.visit.FunctionRan && (byForm || len(a.Attacks) > 0 || t.visit.Arguments.Hold(marker))
}

func (a *attacker) shots(t *probed) []shot {
	if t.ran && slices.ContainsFunc(t.members, func(m member) bool { return len(m.Path) == 0 }) && a.classes[0].Name == payload.Code {
		// Code that was compiled runs when it is called: some of it only with an argument, a default value only without.
		return interleaved(a.shotsThrough(t.call.then(step{}), t), a.shotsThrough(t.call.then(step{args: []value{object()}}), t))
	}
	return a.shotsThrough(t.call, t)
}

func (a *attacker) shotsThrough(c call, t *probed) (shots []shot) {
	for _, attack := range a.attacksFor(t) {
		s := shot{try{spelt: a.spelt(c), input: attack.Text, attack: &attack, family: t.call.last().callName()}, t}
		s.form = asText
		framed := s
		framed.input = repro.Escape(c.before) + attack.Text + repro.Escape(c.after)
		switch p := attack.Pumped; {
		case attack.Series():
		case !utf8.ValidString(attack.Text) || strings.Contains(attack.Text, "\x00"):
			s.form, s.input = asBase64, base64.StdEncoding.EncodeToString([]byte(attack.Text))
			shots = append(shots, s)
		case p != nil:
			shots = append(shots, s.pumped(redos.Attack{Prefix: c.before + p.Prefix, Pump: p.Pump, Count: p.Count, Suffix: p.Suffix + c.after}))
			if framed.input != s.input {
				shots = append(shots, s.pumped(*p))
			}
		case attack.Structured:
			shots = append(shots, s)
			s.form = asJSON
			shots = append(shots, s)
		case framed.input != s.input && (attack.Oracle.Mechanism() == oracle.ByPrototype || slices.Contains(a.Attacks, attack.Text)):
			shots = append(shots, s, framed)
		default:
			shots = append(shots, framed)
		}
	}
	if a.classes[0].Name == payload.Prototype && shots != nil {
		shots = append(shots, a.inTwoKeys(t)...)
	}
	return shots
}

// inTwoKeys is for code that takes a section and a name apart, as in set(section, name, value).
func (a *attacker) inTwoKeys(t *probed) (shots []shot) {
	const maxCalls = 12
	first := word("input[0]")
	for c := range t.call.editHole(func(value) []value { return []value{word("input[1]")} }) {
		calls := slices.Collect(c.edits(func(v value) []value {
			if v.kind == textValue {
				return []value{first}
			}
			return nil
		}))
		for _, key := range a.route.keys {
			for at := range c.steps[:len(c.steps)-1] {
				calls = append(calls, c.withArgs(at, []value{object(first.under(key))}))
			}
		}
		for _, c := range atMost(maxCalls, calls) {
			for _, attack := range payload.InTwoKeys() {
				shots = append(shots, shot{try{spelt: spelt{c.module, a.dialect.spell(c), asJSON}, input: attack.Text, attack: &attack}, t})
			}
		}
	}
	return shots
}

func (s shot) pumped(p redos.Attack) shot {
	attack := *s.attack
	attack.Pumped = &p
	s.attack, s.form, s.input = &attack, asPumped, repro.Escape(pumpedInput(p))
	return s
}

func pumpedInput(p redos.Attack) string {
	return "[" + strings.Join([]string{quoted(p.Prefix), quoted(p.Pump), strconv.Itoa(p.Count), quoted(p.Suffix)}, ", ") + "]"
}

func (a *attacker) attacksFor(t *probed) (attacks []payload.Attack) {
	var context payload.Context
	if t.arrival != nil {
		context = *t.arrival
	}
	file := a.project.sources.File(a.Place.File)
	h, _ := t.call.hole()
	context.Lang, context.Ordinary = string(a.project.language), repro.Escape(h.text)
	context.Source = file.Text(file.Statement(a.Finding.Line))
	class := payload.Pick(a.classes, context.Sink)[0]
	switch class.Name {
	case payload.Slow:
		context.Patterns = a.patterns(t)
	case payload.Crash:
		context.Ordinary = repro.Escape(t.call.before + h.text + t.call.after)
	}
	own := class.Attacks(context)
	for _, text := range a.Attacks {
		attacks = append(attacks, payload.Attack{Text: text, Oracle: payload.OracleFor(text, own)})
	}
	return append(attacks, own...)
}

// patterns are those that the flagged statement spells or used, or else those of its function.
func (a *attacker) patterns(t *probed) []string {
	file := a.project.sources.File(a.Place.File)
	patterns := file.Patterns(file.Statement(a.Finding.Line))
	literal := regexp.MustCompile(`(?s)^/(.+)/[a-z]*$`)
	for _, value := range t.visit.Values {
		if match := literal.FindStringSubmatch(value); match != nil && !strings.Contains(value, marker) {
			patterns = append(patterns, match[1])
		}
	}
	if len(patterns) == 0 && (t.arrival == nil || t.arrival.Sink != "regexp") {
		patterns = file.Patterns(a.route.aim.Lines)
	}
	return distinct(patterns)
}
