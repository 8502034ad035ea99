package gate

import (
	"context"
	"maps"
	"path"
	"regexp"

	"proofgate/internal/attempt"
	"proofgate/internal/finding"
	"proofgate/internal/place"
	"proofgate/internal/proof"
	"proofgate/internal/workspace"
)

// underNewNames runs a proof again that fires on the head, and got no answer from the base because it knows the code
// only by the names that the change gives it. On the base, a renamed file then stands under its new name too, and the
// script calls functions by their old ones.
func (p *prover) underNewNames(ctx context.Context, c proof.Case, first *proof.Result) *proof.Result {
	if c.Head == nil || c.Base != nil || first.Change != finding.Unknown || !first.Proof.Outcome.Fires() {
		return first
	}
	subject, base := c.Head.Subject, p.revs.base.Revision
	was, now := subject.Sites[base], subject.Sites[p.revs.head.Revision]
	if was.Gone || was.Place.File == "" || now.Place.File == "" {
		return first
	}
	names := p.revs.change.FormerNames(place.LanguageOf(now.Place.File))
	engine, err := p.engine(ctx, []proof.Case{c})
	switch {
	case err != nil:
	case !base.Owns(now.Place.File):
		engine.Base, err = p.baseWithFile(ctx, was.Place.File, now.Place.File)
		was.Place.File, was.Targets = now.Place.File, now.Targets
	case was.Place.File != now.Place.File && path.Dir(was.Place.File) == path.Dir(now.Place.File):
		names[workspace.Stem(now.Place.File)] = workspace.Stem(was.Place.File)
	}
	head, former := *c.Head, *c.Head
	former.Subject = withNames(subject, names)
	if err != nil || engine.Base == base && former.Subject == nil {
		return first // It counts as introduced.
	}
	if subject.Sites[engine.Base] = was; former.Subject != nil {
		head.OnBase = &former
	}
	c.Head = &head
	if again, _ := engine.Prove(ctx, c); again.Proof.Outcome.Fires() && again.Change == finding.Preexisting {
		return again
	}
	return first
}

// baseWithFile is the base with each renamed file under its new name too.
func (p *prover) baseWithFile(ctx context.Context, from, to string) (*workspace.Revision, error) {
	files := map[string]string{from: to}
	for old, name := range p.revs.diff.Renames() {
		if old != from && name != to {
			files[old] = name
		}
	}
	return p.revs.base.AlsoAt(ctx, files)
}

// withNames is nil if the script has none of the names.
func withNames(subject *attempt.Subject, names map[string]string) *attempt.Subject {
	word, used := regexp.MustCompile(`[\pL\pN_$]+`), false
	rename := func(text string) string {
		return word.ReplaceAllStringFunc(text, func(name string) string {
			if former, renamed := names[name]; renamed {
				name, used = former, true
			}
			return name
		})
	}
	r, pins := subject.Reproducer.WithNames(rename), maps.Clone(subject.Pins)
	for name, data := range subject.Pins {
		pins[name] = []byte(rename(string(data)))
	}
	if !used {
		return nil
	}
	return &attempt.Subject{Reproducer: r, Targets: subject.Targets, Pins: pins, Classes: subject.Classes, Sites: subject.Sites}
}
