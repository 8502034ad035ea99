package proof

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"

	"proofgate/internal/finding"
	"proofgate/internal/oracle"
	"proofgate/internal/payload"
	"proofgate/internal/place"
	"proofgate/internal/repro"
	"proofgate/internal/request"
)

const (
	// maxVariantBytes fits a command line.
	maxVariantBytes = 100 << 10
	// Each of so many other fields of the requests gets the reproducer's attacks, and so many of the class's.
	maxOtherFields, attacksPerField = 4, 4
)

// variant is a reproducer whose last attack is a further one.
type variant struct {
	*repro.Reproducer
	attack repro.Input
	// field is the fixed value whose place the attack takes in the requests, if it does.
	field string
}

// variants are the class's attacks, the reproducer's own spelt in other ways, and both in the requests' other fields.
// calls are the kinds of sink that the place was seen to call.
func (t *trial) variants(calls []string) (all []variant) {
	subject := t.version.Subject
	r := subject.Reproducer
	if len(r.Attacks) == 0 {
		return nil
	}
	var own []string
	for _, attack := range r.Attacks {
		own = append(own, attack.Texts()...)
	}
	var attacks []payload.Attack
	for _, class := range classesOf(subject.Classes, calls, r.Oracle) {
		attacks = append(attacks, class.Variants(t.variantContext(), own, r.Oracle)...)
	}
	attacks = slices.DeleteFunc(attacks, func(a payload.Attack) bool {
		needsRequests := a.Series() || a.Oracle.Type.Row().Requests || strings.Contains(a.Text, "\x00")
		lacksBaseline := a.Oracle.Mechanism() == oracle.ByCPU && t.baseline.BenignCPU == 0
		return needsRequests && !t.byRequests || len(a.Text) > maxVariantBytes || lacksBaseline
	})
	add := func(r *repro.Reproducer, attacks []payload.Attack, field string) {
		for _, a := range attacks {
			input := repro.NewInput(a.Text)
			all = append(all, variant{r.WithVariant(input, a.Oracle), input, field})
		}
	}
	add(r, attacks, "")
	for _, field := range t.otherFields() {
		swapped := r.WithRequests(swapInput(r.Requests, field, string(r.Benign.Input.Data)), field)
		for _, attack := range r.Attacks[:min(len(r.Attacks), attacksPerField)] {
			all = append(all, variant{swapped, attack, field})
		}
		add(swapped, attacks[:min(len(attacks), attacksPerField)], field)
	}
	return all
}

// classesOf goes by the oracle where the finding names no class that has attacks.
func classesOf(classes, calls []string, spec oracle.Spec) []payload.Class {
	if named := payload.For(finding.Finding{Classes: classes}); len(named) > 0 {
		return payload.Pick(named, calls...)
	}
	for _, class := range payload.Classes() {
		if slices.ContainsFunc(class.Attacks(payload.Context{}), func(a payload.Attack) bool { return a.Oracle.Type == spec.Type }) {
			return []payload.Class{class}
		}
	}
	return nil
}

func (t *trial) variantContext() payload.Context {
	context := payload.Context{Lang: string(place.LanguageOf(t.place.File))}
	if benign := t.version.Subject.Reproducer.Benign; benign != nil && !benign.Input.Raw && !bytes.Contains(benign.Input.Data, []byte("{{")) {
		context.Ordinary = string(benign.Input.Data)
	}
	context.Ordinary = cmp.Or(t.publicAddress, context.Ordinary)
	source, err := t.revision.ReadFile(t.place.File, maxHashedBytes)
	if context.Addresses = payload.AddressesIn(string(source)); err == nil && t.place.HasFunction() {
		file := place.Parse(t.place.File, source)
		context.Source, context.Patterns = file.Text(t.place.Statement), file.Patterns(cmp.Or(t.place.Statement, t.place.Lines))
	}
	return context
}

// otherFields are the requests' fixed values that the place used in the benign input's run.
func (t *trial) otherFields() (fields []string) {
	if !t.byRequests || !t.hasBenign {
		return nil
	}
	var values []string
	for _, r := range t.version.Subject.Reproducer.Requests {
		for _, lists := range []request.Fields{r.Query, r.Form} {
			values = append(values, slices.Concat(slices.Collect(maps.Values(lists))...)...)
		}
		values = slices.AppendSeq(slices.AppendSeq(appendLeaves(values, r.JSON), maps.Values(r.Cookies)), maps.Values(r.Headers))
	}
	for _, value := range slices.Compact(slices.Sorted(slices.Values(values))) {
		arrives := func(used string) bool { return strings.Contains(used, value) }
		if value != "" && !strings.Contains(value, "{{") && slices.ContainsFunc(t.benign.runs[0].Reach.Used, arrives) {
			fields = append(fields, value)
		}
	}
	return fields[:min(len(fields), maxOtherFields)]
}

func appendLeaves(texts []string, value any) []string {
	switch value := value.(type) {
	case string:
		return append(texts, value)
	case []any:
		for _, item := range value {
			texts = appendLeaves(texts, item)
		}
	case map[string]any:
		for _, item := range value {
			texts = appendLeaves(texts, item)
		}
	}
	return texts
}

// swapInput puts the input where a fixed value stood, and the benign input where it stood itself.
func swapInput(requests []request.Request, value, ordinary string) (swapped []request.Request) {
	for _, r := range requests {
		swapped = append(swapped, r.Map(func(text string) string {
			if text == value {
				return "{{INPUT}}"
			}
			return strings.ReplaceAll(text, "{{INPUT}}", ordinary)
		}))
	}
	return swapped
}
