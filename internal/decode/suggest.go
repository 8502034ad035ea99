package decode

import "strings"

// Suggest is the remedy for a word that is not among the choices: the nearest one, if any is near, and the list.
func Suggest(word string, choices []string) string {
	list := "use " + choices[0]
	if last := len(choices) - 1; last > 0 {
		list = "use " + strings.Join(choices[:last], ", ") + " or " + choices[last]
	}
	if near := nearest(word, choices); near != "" {
		return "did you mean " + near + "? Otherwise " + list
	}
	return list
}

// nearest is the choice that word is most likely a misspelling of, or "".
func nearest(word string, choices []string) string {
	const longestWord, shortestPrefix = 64, 3
	word = fold(word)
	if len(word) > longestWord {
		return ""
	}
	best, bestDistance := "", max(1, len(word)/3)+1
	for _, choice := range choices {
		if distance := editDistance(word, fold(choice)); distance < bestDistance {
			best, bestDistance = choice, distance
		}
	}
	if best != "" {
		return best
	}
	for _, choice := range choices {
		folded := fold(choice)
		if min(len(word), len(folded)) >= shortestPrefix && (strings.HasPrefix(word, folded) || strings.HasPrefix(folded, word)) {
			return choice
		}
	}
	return ""
}

// IsMisspelling reports whether word is wanted but for letter case, separators and one slip.
func IsMisspelling(word, wanted string) bool {
	word, wanted = fold(word), fold(wanted)
	for word != "" && wanted != "" && word[0] == wanted[0] {
		word, wanted = word[1:], wanted[1:]
	}
	from := func(text string, n int) string { return text[min(n, len(text)):] }
	isSwapped := len(word) > 1 && len(wanted) > 1 && word[0] == wanted[1] && word[1] == wanted[0] && word[2:] == wanted[2:]
	return isSwapped || from(word, 1) == from(wanted, 1) || from(word, 1) == wanted || word == from(wanted, 1)
}

// SameWord reports whether two words differ in letter case and separators at most.
func SameWord(a, b string) bool {
	// It is asked for every key of every finding, so it folds without making a string.
	for {
		a, b = trimSeparators(a), trimSeparators(b)
		if a == "" || b == "" {
			return a == b
		}
		if lower := a[0] | ' '; a[0] != b[0] && (lower != b[0]|' ' || lower < 'a' || lower > 'z') {
			return false
		}
		a, b = a[1:], b[1:]
	}
}

func isSeparator(r rune) bool { return r == '_' || r == '-' || r == ' ' }

func trimSeparators(word string) string {
	for word != "" && isSeparator(rune(word[0])) {
		word = word[1:]
	}
	return word
}

// fold drops what naming styles disagree on: letter case and separators.
func fold(word string) string {
	return strings.Map(func(r rune) rune {
		if isSeparator(r) {
			return -1
		}
		return r
	}, strings.ToLower(word))
}

// editDistance counts insertions, deletions, replacements and swaps of neighbours.
func editDistance(a, b string) int {
	table := make([][]int, len(a)+1)
	for i := range table {
		table[i] = make([]int, len(b)+1)
		for j := range table[i] {
			switch {
			case i == 0 || j == 0:
				table[i][j] = i + j
			case a[i-1] == b[j-1]:
				table[i][j] = table[i-1][j-1]
			default:
				table[i][j] = 1 + min(table[i-1][j], table[i][j-1], table[i-1][j-1])
				if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
					table[i][j] = min(table[i][j], table[i-2][j-2]+1)
				}
			}
		}
	}
	return table[len(a)][len(b)]
}
