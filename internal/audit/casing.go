package audit

import (
	"slices"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

// newLowering applies Unicode's full lower-casing, as Python does. It differs from bytes.ToLower
// for U+0130, and for a sigma that ends a word.
func newLowering() transform.Transformer { return cases.Lower(language.Und) }

// newFolding prepares text for the phrases, which are ASCII and ignore case.
// Unlike lower-casing, it keeps the number of characters that a gap counts.
func newFolding() transform.Transformer {
	return runes.Map(func(r rune) rune {
		if folded := unicode.ToLower(unicode.ToUpper(r)); folded < utf8.RuneSelf {
			return folded
		}
		return r
	})
}

// recase overwrites buffer with the text in another case.
func recase(casing transform.Transformer, buffer, text []byte) []byte {
	buffer, _, _ = transform.Append(casing, slices.Grow(buffer[:0], len(text)), text) // casing never fails
	return buffer
}
