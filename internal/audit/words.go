package audit

import (
	"bytes"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// wordEnds yields the end of each whole occurrence of word.
func wordEnds(text []byte, word string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for start, end := range occurrences(text, []byte(word)) {
			if isWhole(text, start, end) && !yield(end) {
				return
			}
		}
	}
}

// wordEnd is the end of whichever word stands whole at a position, or -1.
func wordEnd(text []byte, at int, words ...string) int {
	for _, word := range words {
		if end := at + len(word); end <= len(text) && string(text[at:end]) == word && isWhole(text, at, end) {
			return end
		}
	}
	return -1
}

// attributeEnd is the end of a dot and one of the names, or -1.
func attributeEnd(text []byte, at int, names ...string) int {
	if !followedBy(text, at, '.') {
		return -1
	}
	return wordEnd(text, pastSpace(text, pastSpace(text, at)+1), names...)
}

func followedBy(text []byte, at int, b byte) bool {
	at = pastSpace(text, at)
	return at < len(text) && text[at] == b
}

func pastSpace(text []byte, at int) int {
	return len(text) - len(bytes.TrimLeftFunc(text[at:], isSpace))
}

func isWhole(text []byte, start, end int) bool {
	before, _ := utf8.DecodeLastRune(text[:start])
	after, _ := utf8.DecodeRune(text[end:])
	return !isWordRune(before) && !isWordRune(after)
}

func isWordRune(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsNumber(r) }

func isSpace(r rune) bool { return unicode.IsSpace(r) || 0x1c <= r && r <= 0x1f }

// occurrences yields the start and end of each needle in text, overlapping ones too.
func occurrences(text, needle []byte) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for start := 0; ; start++ {
			offset := bytes.Index(text[start:], needle)
			if offset < 0 {
				return
			}
			start += offset
			if !yield(start, start+len(needle)) {
				return
			}
		}
	}
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func isAlphanumeric(b byte) bool { return isDigit(b) || 'a' <= b|0x20 && b|0x20 <= 'z' }

// madeOf reports whether text has only ASCII letters, digits and the given punctuation.
func madeOf(text, punctuation string) bool {
	for i := range len(text) {
		if !isAlphanumeric(text[i]) && strings.IndexByte(punctuation, text[i]) < 0 {
			return false
		}
	}
	return true
}
