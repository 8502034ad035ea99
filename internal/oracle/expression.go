package oracle

import (
	"math"
	"slices"
	"strings"
	"unicode"
)

// SeriesLength is how many conditions are sent, half of them true. A word that comes and goes
// at random follows such a series once in 6,435 times, and a proof takes four series.
const SeriesLength = 16

// Reply is what the application answered to one fresh condition.
type Reply struct {
	Truth bool
	Text  string
}

func evaluation(_ Spec, o Observation) Judgement {
	switch {
	case o.Value.Stdout || o.Value.Stderr:
		return fired("the value of a fresh expression appeared in the output")
	case len(o.Series) >= SeriesLength && MayFollow(o.Series):
		return fired("the replies followed a series of %d fresh true and false conditions", len(o.Series))
	}
	return missUnlessUnarmed(o, "nothing showed that the expression was evaluated", "nothing uses {{EXPRESSION}} or {{CONDITION}}")
}

// MayFollow looks for a word that every true reply has one number of times, and every false reply another,
// or that only those of one kind have: a list grows where each round adds a row.
// Echoes, tokens and times differ from reply to reply, and so never do.
func MayFollow(series []Reply) bool {
	firstTrue := slices.IndexFunc(series, func(r Reply) bool { return r.Truth })
	firstFalse := slices.IndexFunc(series, func(r Reply) bool { return !r.Truth })
	if firstTrue < 0 || firstFalse < 0 {
		return len(series) < SeriesLength
	}
	counts := make([]map[string]int, len(series))
	for i, reply := range series {
		counts[i] = countWords(reply.Text)
	}
	tells := func(word string, most int) bool {
		want := map[bool]int{true: min(counts[firstTrue][word], most), false: min(counts[firstFalse][word], most)}
		for i, reply := range series {
			if want[true] == want[false] || min(counts[i][word], most) != want[reply.Truth] {
				return false
			}
		}
		return true
	}
	for _, words := range []map[string]int{counts[firstTrue], counts[firstFalse]} {
		for word := range words {
			if tells(word, math.MaxInt) || tells(word, 1) {
				return true
			}
		}
	}
	return false
}

func countWords(text string) map[string]int {
	counts := map[string]int{}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		counts[word]++
	}
	return counts
}
