package audit

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	minKeyLength       = 12
	minSensitiveLength = 8
)

// HoldsKey reports whether text has an API key: "sk-" and 12 or more key
// characters, not preceded by one.
func HoldsKey(text string) bool { return holdsKey([]byte(text)) }

func holdsKey(text []byte) bool {
	for start, end := range occurrences(text, []byte("sk-")) {
		if end+minKeyLength > len(text) {
			break
		}
		if (start == 0 || endsKey(text[start-1])) && !slices.ContainsFunc(text[end:end+minKeyLength], endsKey) {
			return true
		}
	}
	return false
}

func endsKey(b byte) bool { return !isAlphanumeric(b) && b != '_' && b != '-' }

// secrets are the sensitive values of one audit.
type secrets [][]byte

// in reports whether text has one of the values, or an API key.
func (s secrets) in(text []byte) bool {
	return holdsKey(text) || slices.ContainsFunc(s, func(value []byte) bool { return bytes.Contains(text, value) })
}

// mayBeIn saves decoding JSON that cannot hold a secret: only a \u escape spells a letter or a hyphen in another way.
func (s secrets) mayBeIn(raw string) bool {
	return strings.Contains(raw, "sk-") || strings.Contains(raw, `\u`) || slices.ContainsFunc(s, func(value []byte) bool {
		// The canonical form may write a number anew, so the run of letters and digits starts at a letter that none has.
		run := bytes.TrimLeftFunc(value, func(r rune) bool { return r >= utf8.RuneSelf || !unicode.IsLetter(r) || r == 'e' })
		if end := slices.IndexFunc(run, func(b byte) bool { return !isAlphanumeric(b) }); end >= 0 {
			run = run[:end]
		}
		return strings.Contains(raw, string(run))
	})
}

// readSecrets, in strict mode, trims each value: a stray space, as cmd.exe's echo leaves, would hide the secret.
func readSecrets(values []string, strict bool) (secrets, error) {
	var result secrets
	for i, text := range values {
		if strict {
			text = trim(text)
		}
		switch {
		case text == "":
		case !utf8.ValidString(text):
			return nil, newError(inputInvalid, "sensitive value %d is not UTF-8, so it could never match", i+1)
		case utf8.RuneCountInString(text) < minSensitiveLength:
			return nil, newError("sensitive_value_too_short",
				"sensitive value %d has under %d characters and would match by chance; leave it out", i+1, minSensitiveLength)
		default:
			result = append(result, []byte(text))
		}
	}
	return result, nil
}
