package engine

import (
	"maps"
	"slices"
	"strings"

	"proofgate/internal/audit"
	"proofgate/internal/toolcall/shell"
)

// tokenShape is a prefix and the least number of token characters that follow it.
type tokenShape struct {
	prefix string
	length int
}

var tokenShapes = []tokenShape{
	{"ghp_", 30}, {"gho_", 30}, {"ghs_", 30}, {"ghu_", 30}, {"ghr_", 30}, {"github_pat_", 40}, {"glpat-", 20},
	{"AKIA", 16}, {"ASIA", 16}, {"AIza", 35}, {"ya29.", 30}, {"xoxb-", 20}, {"xoxp-", 20}, {"xoxa-", 20}, {"xapp-", 20},
	{"sk_live_", 20}, {"rk_live_", 20}, {"npm_", 36}, {"pypi-AgE", 40}, {"hf_", 34}, {"dop_v1_", 40},
	{"Bearer ", 32}, {".eyJ", 20}, // the second part of a JSON web token
}

func secretInOutput(c *call) string {
	if !anyHoldsSecret(c.Response) {
		return ""
	}
	return "That output holds what looks like a key or token. Do not repeat it, store it or send it anywhere. " +
		"Tell the user where it appeared, so that they can replace it."
}

// anyHoldsSecret looks at every string in decoded JSON.
func anyHoldsSecret(value any) bool {
	switch value := value.(type) {
	case string:
		return holdsSecret(value)
	case []any:
		return slices.ContainsFunc(value, anyHoldsSecret)
	case map[string]any:
		return anyHoldsSecret(slices.Collect(maps.Values(value)))
	}
	return false
}

func holdsSecret(text string) bool {
	// Hermes hands over a tool's result as JSON text, in which a line's first word follows an "n".
	text = strings.ReplaceAll(text, `\n`, "\n")
	if audit.HoldsKey(text) || holdsPrivateKey(text) {
		return true
	}
	for _, shape := range tokenShapes {
		for before, rest, found := strings.Cut(text, shape.prefix); found; before, rest, found = strings.Cut(rest, shape.prefix) {
			startsWord := before == "" || shape.prefix[0] == '.' || !isTokenCharacter(rune(before[len(before)-1]))
			if startsWord && len(rest) >= shape.length && looksRandom(shape, rest[:shape.length]) {
				return true
			}
		}
	}
	return false
}

// holdsPrivateKey wants the header to end its line: code that only names one goes on with a quote.
func holdsPrivateKey(text string) bool {
	for _, rest, found := strings.Cut(text, "-----BEGIN "); found; _, rest, found = strings.Cut(rest, "-----BEGIN ") {
		label, after, _ := strings.Cut(rest, "-----")
		endsLine := strings.HasPrefix(after, "\n") || strings.HasPrefix(after, "\r") || strings.HasPrefix(after, `\r`)
		if endsLine && strings.Contains(label, "PRIVATE KEY") {
			return true
		}
	}
	return false
}

func looksRandom(shape tokenShape, body string) bool {
	if strings.ContainsFunc(body, func(r rune) bool { return !isTokenCharacter(r) }) {
		return false
	}
	// These prefixes also start ordinary names, such as npm_package_config_....
	return !shell.Among(shape.prefix, "npm_ hf_ ASIA AKIA") || !strings.ContainsAny(body, "_-")
}

func isTokenCharacter(r rune) bool {
	return r == '_' || r == '-' || r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z'
}
