package library

import (
	"context"
	"encoding/base64"
	"path"
	"regexp"
	"slices"
	"strings"

	"proofgate/internal/attempt"
	"proofgate/internal/evidence"
	"proofgate/internal/finding"
	"proofgate/internal/oracle"
	"proofgate/internal/payload"
	"proofgate/internal/payload/redos"
	"proofgate/internal/proof"
	"proofgate/internal/repro"
	"proofgate/internal/workspace"
)

const (
	maxOrdinaries    = 30
	maxDraftedMisses = 10
)

// prove writes an attack down, and gives the draft if a proof confirms it. Many tries shared the sandbox in which it
// had its effect, and that may have come from another line.
func (a *attacker) prove(ctx context.Context, s shot) (Found, error) {
	draft, err := a.draft(ctx, s)
	if err != nil {
		return Found{}, err
	}
	entry := repro.Parse("found.yml", draft.YAML(), nil)
	if entry.Reproducer == nil {
		return Found{}, nil // The input is one that no reproducer can hold, as with a NUL byte.
	}
	revision := a.project.revision
	engine := proof.Engine{
		Runner: &attempt.Runner{Host: a.host}, Head: revision,
		Options: proof.Options{Attempts: 1, Required: 1, IndependentReplay: true, Timeout: a.host.Timeout},
	}
	// Whoever gives an attack vouches for the place, as the author of any reproducer does.
	version := &proof.Version{Origin: evidence.OriginSearch, Found: a.Attacks == nil, Subject: &attempt.Subject{
		Reproducer: entry.Reproducer, Targets: []string{a.Place.File}, Classes: a.Finding.Classes,
		Sites: map[*workspace.Revision]attempt.Site{revision: {Place: a.Place}},
	}}
	if engine.ProveOn(ctx, proof.Case{FindingID: a.Finding.ID, Head: version}, revision).Outcome != finding.Confirmed {
		return Found{}, ctx.Err()
	}
	way := finding.Clip(s.code, maxWay)
	return Found{Draft: draft, Search: evidence.Search{
		Result: evidence.SearchHit, Entry: evidence.EntryFunction, Way: way, Attacks: a.attacks,
		Reason: "an attack worked through " + way,
	}}, nil
}

// unproved is the draft of a call whose attacks all missed.
func (a *attacker) unproved(ctx context.Context, t *probed) (*repro.Draft, error) {
	shots := a.shots(t)
	if len(shots) == 0 {
		return nil, nil
	}
	draft, err := a.draft(ctx, shots[0])
	for _, s := range shots[1:] {
		if err == nil && s.form == shots[0].form && s.attack.Oracle.Type == draft.Oracle.Type && len(draft.Attacks) < maxDraftedMisses {
			draft.Attacks = append(draft.Attacks, repro.DraftInput(s.input))
		}
	}
	return draft, err
}

func (a *attacker) draft(ctx context.Context, s shot) (*repro.Draft, error) {
	input, served, err := a.ordinary(ctx, s)
	if err != nil {
		return nil, err
	}
	script := a.dialect.script(a.modules[s.module], s.spelt, served.Lingers)
	draft := repro.DraftOf(a.Finding, a.Place)
	draft.Lang, draft.Build, draft.Run = string(a.project.language), script.build, slices.Concat(script.run, []string{"{{INPUT}}"})
	draft.Attacks, draft.Oracle = []repro.DraftInput{repro.DraftInput(s.input)}, s.attack.Oracle
	draft.Benign = &repro.DraftBenign{Input: repro.DraftInput(repro.Escape(input)), StdoutIncludes: "returned:"}
	if !strings.Contains(served.Text, "returned:") {
		draft.Benign.StdoutIncludes = "failed:"
	}
	if strings.Contains(s.code+input, ordinaryFile) {
		a.addOrdinaryFile(script.files)
	}
	draft.Files = map[string]string{}
	for name, text := range script.files {
		draft.Files[name] = repro.Escape(text)
	}
	return &draft, nil
}

// ordinary finds an input that the call serves, if it can one that runs the place.
func (a *attacker) ordinary(ctx context.Context, s shot) (input string, served outcome, err error) {
	b := batch{places: atMost(1+maxWaypoints/2, a.route.functions())}
	for _, text := range atMost(maxOrdinaries, distinct(a.ordinaries(s))) {
		switch s.form {
		case asPumped:
			text = pumpedInput(redos.Attack{Prefix: text})
		case asBase64:
			text = base64.StdEncoding.EncodeToString([]byte(text))
		case asText, asJSON:
		}
		b.tries = append(b.tries, try{spelt: s.spelt, input: text})
	}
	outcomes, err := a.make(ctx, b)
	worth := func(i int) int {
		o := outcomes[i]
		given := i == 0 && a.Benign != ""
		return 8*count(given) + 4*count(o.made && !o.Uncaught && !o.cutOff) + 2*count(!o.failed()) + count(a.judge(s.from.call, o).ran)
	}
	best := 0
	for i := range outcomes {
		if worth(i) > worth(best) {
			best = i
		}
	}
	return b.tries[best].input, outcomes[best], err
}

// ordinaries come from the call's example, the function's comments and strings, and the folder that it reads.
func (a *attacker) ordinaries(s shot) (all []string) {
	c := s.from.call
	if a.Benign != "" {
		all = append(all, a.Benign)
	}
	if s.attack.Oracle.Mechanism() == oracle.ByPrototype {
		harmless := strings.NewReplacer("__proto__", "a", "constructor", "a", "prototype", "b", "{{NONCE}}", "c")
		return append(all, harmless.Replace(s.input))
	}
	h, _ := c.hole()
	words := []string{h.text}
	if arrival := s.from.arrival; arrival != nil && arrival.Sink == "read" {
		words = append(words, a.filesAround(*arrival)...)
	}
	for _, fn := range atMost(3, a.route.functions()) {
		about := finding.Span{First: max(1, fn.Lines.First-3), Last: min(fn.Lines.Last, fn.Lines.First+20)}
		for _, match := range regexp.MustCompile(`(?:such as|e\.g\.|like) .{0,20}?["']([^"'\n]+)["']`).FindAllStringSubmatch(a.project.sources.File(fn.File).Text(about), -1) {
			words = append(words, match[1])
		}
	}
	for _, w := range append(words, ordinaryWord, "1", ordinaryFile, "{}", "localhost") {
		all = append(all, c.before+w+c.after)
	}
	if a.classes[0].Name == payload.Deserialisation {
		all = append(all, "Vordinary\n.")
	}
	all = append(all, atMost(maxOrdinaries/4, a.route.literals)...)
	return append(all, slices.DeleteFunc(a.project.manual.texts(), func(text string) bool { return strings.Contains(text, "\x00") })...)
}

// filesAround lists the inputs that name a file of the repository, where the marker named none.
func (a *attacker) filesAround(arrival payload.Context) (inputs []string) {
	for _, name := range a.project.files {
		for start := range len(name) {
			inside := start == 0 && !strings.Contains(arrival.Before, "/") || start > 0 && strings.HasSuffix(arrival.Before, name[:start])
			if input, fits := strings.CutSuffix(name[start:], arrival.After); inside && fits && input == path.Base(input) {
				inputs = append(inputs, input)
			}
		}
	}
	return atMost(3, inputs)
}
