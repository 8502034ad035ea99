package repro

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"unicode/utf8"

	"proofgate/internal/oracle"
	"proofgate/internal/request"
)

// Under gives a placeholder without an argument the one that the oracle watches.
func (p Placeholder) Under(spec oracle.Spec) Placeholder {
	switch p.Name {
	case "CANARY":
		p.Arg = cmp.Or(p.Arg, spec.Canary())
	case "SECRET", "SECRET_FILE":
		p.Arg = cmp.Or(p.Arg, spec.Secret())
	}
	p.Base64 = false
	return p
}

// Uses is the set of placeholders that some texts use.
type Uses struct {
	spec oracle.Spec
	set  map[Placeholder]bool
}

// UsesIn finds the placeholders of texts that run under an oracle.
func UsesIn(spec oracle.Spec, texts ...[]string) Uses {
	used := Uses{spec, map[Placeholder]bool{}}
	for _, text := range slices.Concat(texts...) {
		for _, p := range Placeholders(text) {
			used.set[p.Under(spec)] = true
		}
	}
	return used
}

// All yields each placeholder once, in no order.
func (u Uses) All() iter.Seq[Placeholder] { return maps.Keys(u.set) }

// Has reports whether any of the names is used, with the argument that the oracle watches.
func (u Uses) Has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return u.set[Placeholder{Name: name}.Under(u.spec)] })
}

// Any reports whether a name is used, with whatever argument.
func (u Uses) Any(name string) bool {
	return slices.ContainsFunc(slices.Collect(u.All()), func(p Placeholder) bool { return p.Name == name })
}

// PerAttempt reports whether anything is used that differs from attempt to attempt.
func (u Uses) PerAttempt() bool {
	return slices.ContainsFunc(slices.Collect(u.All()), Placeholder.PerAttempt)
}

// ToolsIn names the programs among some texts' placeholders.
func ToolsIn(texts []string) []string {
	used := UsesIn(oracle.Spec{}, texts)
	return slices.DeleteFunc(slices.Clone(fixedNames), func(name string) bool { return name == "ROOT" || !used.Any(name) })
}

// Uses gives the placeholders of everything that runs in an attempt with this input.
func (r *Reproducer) Uses(input Input) Uses {
	return UsesIn(r.Oracle, append(r.Commands(), r.Texts(), input.Texts())...)
}

// TakesInput reports whether the reproducer hands its attacks to anything.
func (r *Reproducer) TakesInput() bool { return r.Uses(Input{}).Has("INPUT", "INPUT_FILE") }

// Commands lists every argv.
func (r *Reproducer) Commands() [][]string {
	all := [][]string{r.Build, r.Setup, r.Run, r.Oracle.Params.Probe}
	for _, service := range r.Services {
		all = append(all, service.Run)
	}
	return slices.DeleteFunc(all, func(argv []string) bool { return len(argv) == 0 })
}

// Texts lists all else whose placeholders are filled, but for the inputs.
func (r *Reproducer) Texts() []string {
	texts := slices.AppendSeq(slices.AppendSeq(TextsOf(r.Files), maps.Values(r.Env)), maps.Values(r.Watch))
	for _, service := range r.Services {
		texts = slices.AppendSeq(texts, maps.Values(service.Env))
	}
	return append(texts, request.Texts(r.Requests...)...)
}

// TextsOf leaves out the files that are only bytes.
func TextsOf(files map[string][]byte) (texts []string) {
	for _, data := range files {
		if utf8.Valid(data) {
			texts = append(texts, string(data))
		}
	}
	return texts
}

// Texts is the input as a list, or nothing if no placeholder is filled in it.
func (in Input) Texts() []string {
	if in.Raw {
		return nil
	}
	return []string{string(in.Data)}
}
