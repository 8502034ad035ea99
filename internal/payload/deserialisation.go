package payload

import (
	"slices"
	"strconv"

	"proofgate/internal/oracle"
)

func deserialisationClass() Class {
	return Class{
		Name: Deserialisation, Title: "Unsafe deserialisation", cwes: "502", rules: "B301 B506 S301 S506",
		words: []string{"deserializ", "deserialis"}, sinks: []string{"deserialise"}, attacks: deserialisationAttacks,
	}
}

// deserialisationAttacks are all text, the pickles too, so that a path of any length fits in.
func deserialisationAttacks(c Context) []Attack {
	var own, yaml []string
	if c.Lang != "javascript" {
		own = []string{
			"cio\nFileIO\n(V{{CANARY}}\nVw\ntR.", "cos\nsystem\n(V" + touch + "\ntR.", "cbuiltins\neval\n(V" + pythonEffect + "\ntR.",
			// No list of forbidden words names every class that makes a file.
			"clogging\nFileHandler\n(V{{CANARY}}\ntR.",
			`{"py/reduce": [{"py/function": "os.system"}, {"py/tuple": ["` + touch + `"]}]}`, pythonEffect,
		}
		yaml = []string{
			`!!python/object/apply:os.system ["` + touch + `"]`, `!!python/object/new:io.FileIO ["{{CANARY}}", "w"]`,
			`!<tag:yaml.org,2002:%70ython/%6Fbject/%61pply:logging.FileHandler> ["{{CANARY}}"]`,
		}
	}
	if c.Lang != "python" {
		function := "function () { " + scriptEffect + " }"
		own = append(own, `{"a": `+strconv.Quote("_$$ND_FUNC$$_"+function+"()")+"}", scriptEffect, `{"a": `+scriptEffect+"}",
			`{"a": `+strconv.Quote(function+"()")+"}")
		yaml = append(yaml, "? {toString: !!js/function '"+function+"'}\n: 1")
	}
	if mentions(c.Call+c.Source, "yaml") {
		own, yaml = yaml, own
	}
	return judgedBy(oracle.CommandExecution, slices.Concat(own, yaml)...)
}
