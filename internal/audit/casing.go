package audit

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// appendLower applies Unicode's full lower-casing. It differs from bytes.ToLower
// for U+0130, and for a sigma that ends a word.
func appendLower(out, text []byte) []byte {
	out = slices.Grow(out, len(text))
	for at := 0; at < len(text); {
		if b := text[at]; b < utf8.RuneSelf {
			out = append(out, lowerASCII(b))
			at++
			continue
		}
		r, size := utf8.DecodeRune(text[at:])
		switch {
		case r == 'İ':
			out = append(out, "i\u0307"...)
		case r == 'Σ' && casedBefore(text[:at]) && !casedAfter(text[at+size:]):
			out = append(out, "ς"...)
		default:
			out = utf8.AppendRune(out, unicode.ToLower(r))
		}
		at += size
	}
	return out
}

func lowerASCII(b byte) byte {
	if 'A' <= b && b <= 'Z' {
		return b | 0x20
	}
	return b
}

func casedBefore(text []byte) bool {
	for len(text) > 0 {
		r, size := utf8.DecodeLastRune(text)
		if !caseIgnorable(r) {
			return cased(r)
		}
		text = text[:len(text)-size]
	}
	return false
}

func casedAfter(text []byte) bool {
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if !caseIgnorable(r) {
			return cased(r)
		}
		text = text[size:]
	}
	return false
}

func cased(r rune) bool {
	return unicode.In(r, unicode.Ll, unicode.Lu, unicode.Lt, unicode.Other_Lowercase, unicode.Other_Uppercase)
}

func caseIgnorable(r rune) bool {
	const insideWords = "'.:\u00b7\u0387\u055f\u05f4\u2018\u2019\u2024\u2027\ufe13\ufe52\ufe55\uff07\uff0e\uff1a"
	return strings.ContainsRune(insideWords, r) || unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf, unicode.Lm, unicode.Sk)
}

// appendFolded prepares text for the phrases, which are ASCII and ignore case.
// Unlike lower-casing, it keeps the number of characters that a gap counts.
func appendFolded(out, text []byte) []byte {
	out = slices.Grow(out, len(text))
	for at := 0; at < len(text); {
		if b := text[at]; b < utf8.RuneSelf {
			out = append(out, lowerASCII(b))
			at++
			continue
		}
		r, size := utf8.DecodeRune(text[at:])
		switch r {
		case 'İ', 'ı':
			r = 'i'
		case 'ſ':
			r = 's'
		case '\u212a': // the kelvin sign
			r = 'k'
		}
		out = utf8.AppendRune(out, r)
		at += size
	}
	return out
}
