package repro

import (
	"encoding/json"
	"maps"
	"reflect"
	"strings"

	"proofgate/internal/oracle"
	"proofgate/internal/request"
)

// NewInput is an input with placeholders.
func NewInput(text string) Input { return Input{Data: []byte(text), Label: text} }

// WithVariant returns a copy that has one more attack. Under another oracle, that is its only one.
func (r *Reproducer) WithVariant(attack Input, spec oracle.Spec) *Reproducer {
	if spec.Type == r.Oracle.Type && (reflect.DeepEqual(spec.Params, oracle.Params{}) || reflect.DeepEqual(spec.Params, r.Oracle.Params)) {
		return r.WithAttacks([]Input{attack})
	}
	changed := *r
	changed.Attacks, changed.Oracle = []Input{attack}, spec
	keys := map[string]any{"attacks": []any{attack.recorded()}, "oracle": spec}
	if spec.Mechanism() == oracle.ByCallback {
		changed.Callback, keys["network"] = true, "callback"
	}
	return changed.rewritten(keys)
}

// WithLogin returns a copy whose requests are a user's, or a stranger's. Only the policy's login can be added.
func (r *Reproducer) WithLogin(login bool) *Reproducer {
	changed := *r
	changed.Login, changed.OwnLogin = login, nil
	return changed.rewritten(map[string]any{"login": login})
}

// WithRequests returns a copy that sends other requests, with another benign input.
func (r *Reproducer) WithRequests(requests []request.Request, ordinary string) *Reproducer {
	changed := *r
	changed.Requests, changed.Benign = requests, &Benign{Input: NewInput(ordinary)}
	return changed.rewritten(map[string]any{"requests": requests, "benign": map[string]string{"input": ordinary}})
}

// WithNames returns a copy whose script has other words for some, such as the names that functions used to have.
func (r *Reproducer) WithNames(rename func(text string) string) *Reproducer {
	changed, files := *r, map[string]any{}
	changed.Files, changed.Run = maps.Clone(r.Files), nil
	recorded, _ := r.document["files"].(map[string]any)
	for name, content := range recorded {
		if text, isText := content.(string); isText {
			content, changed.Files[name] = rename(text), []byte(rename(string(r.Files[name])))
		}
		files[name] = content
	}
	for _, word := range r.Run {
		// Only inline code has a call in it. Another word may be a file's name.
		if strings.Contains(word, "(") {
			word = rename(word)
		}
		changed.Run = append(changed.Run, word)
	}
	return changed.rewritten(map[string]any{"files": files, "run": changed.Run})
}

// rewritten seals a changed copy, with some keys of its document set anew.
func (r *Reproducer) rewritten(keys map[string]any) *Reproducer {
	var plain map[string]any
	text, _ := json.Marshal(keys) // They are our own types, which always encode and decode.
	_ = json.Unmarshal(text, &plain)
	document := map[string]any{}
	maps.Copy(document, r.document)
	maps.Copy(document, plain)
	r.seal(document)
	return r
}
