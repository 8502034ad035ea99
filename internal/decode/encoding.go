package decode

import (
	"bytes"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text gives a file's content as UTF-8 with no byte order mark. A mark chooses UTF-16.
// Without one the bytes are left as they are, valid or not.
func Text[Content string | []byte](data Content) Content {
	if len(data) == 0 || data[0] < utf8.RuneSelf {
		return data // No mark starts so, and the library would copy the whole.
	}
	text, _, _ := transform.Bytes(decoder(), []byte(data)) // It replaces what it cannot decode, and never fails.
	return Content(text)
}

// TextReader is Text for a file that is too large to hold twice.
func TextReader(r io.Reader) io.Reader { return transform.NewReader(r, decoder()) }

func decoder() transform.Transformer { return unicode.BOMOverride(transform.Nop) }

// CheckText refuses what Text could not make text of, and what only stands for a file.
// No format that we read allows a NUL byte.
func CheckText(name string, text []byte) error {
	if bytes.IndexByte(text, 0) < 0 {
		return CheckFetched(name, text)
	}
	return &Error{
		File: name, Message: "the file is not text: it may be compressed, UTF-32, or UTF-16 with no byte order mark",
		Remedy: "unpack it, or save it as UTF-8",
	}
}

func checkUTF8(name string, text []byte) error {
	if utf8.Valid(text) {
		return nil
	}
	line := 1
	for content := range bytes.Lines(text) {
		if !utf8.Valid(content) {
			break
		}
		line++
	}
	return &Error{File: name, Line: line, Message: "this line is not UTF-8", Remedy: "save the file as UTF-8"}
}

// LineAt is the 1-based line that holds the byte at offset.
func LineAt(text []byte, offset int) int {
	return 1 + bytes.Count(text[:offset], []byte{'\n'})
}
