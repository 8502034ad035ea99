package finding

import (
	"slices"
	"strings"
	"unicode"
)

// ClassesIn finds every CWE and hermaguard class in a text, and gives each its one spelling:
// "cwe-078", "external/cwe/cwe-78" and "CWE_78: OS command injection" all hold "CWE-78".
func ClassesIn(text string) (classes []string) {
	const digits, letters = "0123456789", "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	const nameParts = letters + digits + "-_"
	text = strings.Map(func(r rune) rune {
		switch {
		case r > unicode.MaxASCII && unicode.Is(unicode.Dash, r):
			return '-'
		case unicode.IsSpace(r):
			return ' '
		}
		return unicode.ToUpper(r)
	}, text)
	leading := func(text, set string) string { return text[:len(text)-len(strings.TrimLeft(text, set))] }
	for i := range len(text) {
		if rest, isCWE := strings.CutPrefix(text[i:], "CWE"); isCWE {
			if number := leading(strings.TrimLeft(rest, "-_: 0"), digits); number != "" {
				classes = append(classes, "CWE-"+number)
			}
		} else if rest, isHG := strings.CutPrefix(text[i:], "HG-"); isHG && leading(rest, letters) != "" && (i == 0 || strings.IndexByte(nameParts, text[i-1]) < 0) {
			classes = append(classes, "HG-"+leading(rest, nameParts))
		}
	}
	return classes
}

// MergeClasses joins lists, in order and without repeats. A text in which ClassesIn finds
// nothing is a class of the user's own, in upper case. It never returns nil.
func MergeClasses(lists ...[]string) []string {
	merged := []string{}
	for _, list := range lists {
		for _, text := range list {
			classes := ClassesIn(text)
			if classes == nil {
				classes = []string{strings.ToUpper(strings.TrimSpace(text))}
			}
			for _, class := range classes {
				if class != "" && !slices.Contains(merged, class) {
					merged = append(merged, class)
				}
			}
		}
	}
	return merged
}
