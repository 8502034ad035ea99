package attempt

import (
	"slices"
	"strings"
)

// A piece of the input counts from the length of __proto__, and a stretch of what a script made of it from that of a sentence.
const shortestPiece, shortestStretch = 9, 32

// pieceArrived reports whether the nth place used a part of the input, as a parser does that cuts it up. The script
// may have made the text that entered, as it makes a slow one by repeating.
func (t Trace) pieceArrived(n int) bool {
	var entered []string
	for _, entry := range t.Entries {
		entered = append(entered, entry.Values...)
	}
	return slices.ContainsFunc(t.Visits[n].Values, func(value string) bool {
		middle := value[max(0, len(value)-shortestStretch)/2:][:min(len(value), shortestStretch)]
		return len(value) >= shortestPiece && strings.Contains(t.Input, value) ||
			len(value) >= shortestStretch && slices.ContainsFunc(entered, func(text string) bool { return strings.Contains(text, middle) })
	})
}
