package payload

import (
	"strings"

	"proofgate/internal/oracle"
	"proofgate/internal/payload/redos"
)

func slowClass() Class {
	return Class{
		Name: Slow, Title: "Slow input", cwes: "1333 400 730 407 185 835 834",
		rules: "detect-unsafe-regex detect-non-literal-regexp no-super-linear-backtracking",
		words: []string{"redos", "regular expression", "infinite loop"}, sinks: []string{"regexp"}, attacks: slowAttacks,
	}
}

// slowAttacks are derived from the patterns, exponential ones first. Where the input is the pattern, it brings its own.
func slowAttacks(c Context) (attacks []Attack) {
	var long []Attack
	for _, pattern := range c.Patterns {
		analysis, _ := redos.Analyse(pattern)
		for _, found := range analysis.Attacks {
			a := Attack{Text: found.Text(), Oracle: oracle.Spec{Type: oracle.ResourceExhaustion}, Pumped: &found}
			if found.Exponential() {
				attacks = append(attacks, a)
			} else {
				long = append(long, a)
			}
		}
	}
	if attacks = append(attacks, long...); len(c.Patterns) == 0 {
		attacks = judgedBy(oracle.ResourceExhaustion, strings.Repeat("(.*)*", 12)+`\0\0`, strings.Repeat("a", 48)+"!")
	}
	return attacks
}
