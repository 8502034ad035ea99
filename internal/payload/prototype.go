package payload

import "proofgate/internal/oracle"

func prototypeClass() Class {
	return Class{
		Name: Prototype, Title: "Prototype pollution", cwes: "1321 915 471", rules: "detect-object-injection",
		words: []string{"prototype pollution", "prototype poisoning"}, attacks: prototypeAttacks,
	}
}

func prototypeAttacks(c Context) []Attack {
	if c.Lang != "" && c.Lang != "javascript" {
		return nil
	}
	// A list in a list is a key that equals no string, and turns into one.
	values := judgedBy(oracle.PrototypePollution, each("{{NONCE}}",
		`{"__proto__": {"§": "x"}}`, `{"constructor": {"prototype": {"§": "x"}}}`, `["__proto__", "§"]`,
		`{"__proto__.§": "x"}`, `["constructor", "prototype", "§"]`, `[["__proto__"], "§"]`,
		`{"constructor.prototype.§": "x"}`, `{"__proto__[§]": "x"}`, `{"a": {"__proto__": {"§": "x"}}}`)...)
	for i := range values {
		values[i].Structured = true
	}
	// These are paths, and then the formats that spell nested keys: queries, options, INI, YAML and XML.
	return interleaved(values, judgedBy(oracle.PrototypePollution, each("{{NONCE}}",
		"__proto__.§", "constructor.prototype.§", "/__proto__/§", "__proto__[§]", "__proto__/§", "__proto__:§",
		"/constructor/prototype/§", "__proto__[§]=x", "__proto__.§=1", "constructor[prototype][§]=x",
		"--__proto__.§=x", "--constructor.prototype.§=x", "[__proto__]\n§=1", "[constructor.prototype]\n§=1",
		"__proto__:\n  §: x", "<__proto__><§>x</§></__proto__>")...))
}

// InTwoKeys are lists of two inputs, for code that uses the first as a key, and then the second.
func InTwoKeys() []Attack {
	return judgedBy(oracle.PrototypePollution, `["__proto__", "{{NONCE}}"]`, `["__proto__", {"{{NONCE}}": "x"}]`)
}
