package hermaguard

import (
	"fmt"
	"regexp"
	"strings"

	"proofgate/internal/finding"
)

// compilePythonPattern names what Python's patterns have and RE2 lacks.
func compilePythonPattern(pattern string) (*regexp.Regexp, error) {
	// Of Python's escapes, \Z alone has another spelling.
	compiled, err := regexp.Compile(strings.NewReplacer(`\\`, `\\`, `\Z`, `\z`).Replace(pattern))
	if err == nil {
		return compiled, nil
	}
	for _, feature := range []struct{ name, sign string }{
		{"a lookbehind", `\(\?<[=!]`}, {"a lookahead", `\(\?[=!]`}, {"a backreference", `\\[1-9]|\(\?P=`},
		{"an atomic group", `\(\?>`}, {"a conditional group", `\(\?\(`}, {"a comment", `\(\?#`},
		{"a possessive quantifier", `[*+?}]\+`}, {"an inline flag other than i, m and s", `\(\?[ims]*[aLux]`},
	} {
		if regexp.MustCompile(feature.sign).MatchString(pattern) {
			return nil, fmt.Errorf("--expect-output has %s, which RE2 lacks: write the pattern without it", feature.name)
		}
	}
	return nil, fmt.Errorf("--expect-output is not an RE2 pattern: %s", finding.Printable(err.Error()))
}
