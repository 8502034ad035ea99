package finding

import (
	"fmt"
	"strings"
	"unicode"
)

// ShellLine quotes argv for a POSIX shell, on one printable line that Inert leaves alone.
func ShellLine(argv []string) string {
	words := make([]string, len(argv))
	for i, word := range argv {
		words[i] = ShellWord(word)
	}
	return strings.Join(words, " ")
}

// ShellWord quotes one word so.
func ShellWord(word string) string {
	needsQuotes := func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./:=,+@%", r)
	}
	if word != "" && !strings.ContainsFunc(word, needsQuotes) {
		return word
	}
	if Printable(word) == word {
		return "'" + BreakLogCommands(strings.ReplaceAll(word, "'", `'\''`), "''") + "'"
	}
	var out strings.Builder
	for _, c := range []byte(word) {
		if c != ' ' && needsQuotes(rune(c)) {
			fmt.Fprintf(&out, `\%03o`, c)
		} else {
			out.WriteByte(c)
		}
	}
	return "$'" + out.String() + "'"
}
