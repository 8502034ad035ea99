package payload

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"proofgate/internal/oracle"
)

// maxVariants keeps one proof's variants to a few seconds.
const maxVariants = 28

// Variants lists what to try before a proof is called refuted or fixed: its own attacks spelt in other ways, and the
// class's. own are the attacks that it has, which are left out, and spec is its oracle. A variant may have another.
func (c Class) Variants(context Context, own []string, spec oracle.Spec) []Attack {
	if c.Name == Crash || c.Name == Slow && len(context.Patterns) == 0 {
		return nil
	}
	if c.Name == Traversal && context.Sink == "" {
		context.Sink = map[oracle.Mechanism]string{oracle.BySecret: "read", oracle.ByFile: "write"}[spec.Mechanism()]
	}
	wrap := func(text string) string { return text }
	if before, after, isJSON := aroundAttack(own); isJSON {
		// The script parses its input, so the class's attacks go where its own do.
		wrap = func(text string) string { return before + jsonString(text) + after }
		context.Ordinary = strings.TrimSuffix(strings.TrimPrefix(context.Ordinary, before), after)
		context.Ordinary = strings.Trim(context.Ordinary, `"`)
	}
	var respelt []Attack
	for _, text := range own {
		for _, other := range respellings(c.Name, text) {
			respelt = append(respelt, Attack{Text: other, Oracle: spec})
		}
	}
	var ofClass []Attack
	for _, a := range c.attacks(context) {
		// A long input is slow for most patterns, and costs seconds to try.
		if a.Pumped == nil || a.Pumped.Exponential() {
			a.Text = wrap(a.Text)
			ofClass = append(ofClass, a)
		}
	}
	ofClass = slices.DeleteFunc(distinct(ofClass), func(a Attack) bool { return slices.Contains(own, a.Text) })
	respelt = slices.DeleteFunc(distinct(respelt), func(a Attack) bool { return slices.Contains(own, a.Text) })
	respelt = respelt[:min(len(respelt), maxVariants/4)]
	return distinct(append(ofClass[:min(len(ofClass), maxVariants-len(respelt))], respelt...))
}

// respellings keep what the author put around the attack, which may be what gets it to the place.
func respellings(class, text string) (others []string) {
	pairs := map[string][][2]string{
		Command:   {{";", "|"}, {";", "\n"}, {"touch ", ">"}, {"touch {{CANARY}}", ">{{CANARY_VAR}}"}},
		SQL:       {{" ", "/**/"}},
		Traversal: {{"../", "....//"}, {"../", "%2e%2e/"}, {"../", "..%2f"}, {"../", "./../"}},
		Template:  {{"<%", "<<%%"}},
		SSRF:      {{"127.0.0.1", "localhost"}, {"127.0.0.1", "2130706433"}},
		Prototype: {{"__proto__.", "constructor.prototype."}, {"[__proto__]", "[constructor][prototype]"}},
	}
	switch class {
	case SQL:
		// The first fits any limit on length, and the witness sees it in the query as code.
		// The second is for code that escapes only the first quote.
		keyword := regexp.MustCompile(`(?i)\b(union|select|from|where|and|or|like|case|when|then|else|end|attach|create|table)\b`)
		others = []string{"a'||'b", "'" + text, keyword.ReplaceAllStringFunc(text, func(word string) string {
			return strings.ToLower(word[:1]) + strings.ToUpper(word[1:])
		})}
	case Slow:
		// The last character only has to make the match fail.
		_, last := utf8.DecodeLastRuneInString(text)
		others = []string{text[:len(text)-last] + "~", text[:len(text)-last] + "\x01"}
	}
	for _, pair := range pairs[class] {
		others = append(others, strings.ReplaceAll(text, pair[0], pair[1]))
	}
	return others
}

// aroundAttack finds, in the first attack that is JSON, the text around the string that holds a placeholder.
func aroundAttack(own []string) (before, after string, isJSON bool) {
	for _, text := range own {
		if !json.Valid([]byte(text)) {
			continue
		}
		for decoder := json.NewDecoder(strings.NewReader(text)); ; {
			from := int(decoder.InputOffset())
			token, err := decoder.Token()
			if err != nil {
				break
			}
			value, _ := token.(string)
			if to := int(decoder.InputOffset()); strings.Contains(value, "{{") && !strings.HasPrefix(text[to:], ":") {
				return text[:from+strings.Index(text[from:], `"`)], text[to:], true
			}
		}
	}
	return "", "", false
}

func jsonString(text string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // A string always encodes.
	return strings.TrimSuffix(out.String(), "\n")
}
