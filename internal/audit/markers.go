package audit

import (
	"bytes"
	"strings"
)

// marker is lower-case text whose presence in a call is evidence of a category.
type marker struct {
	category category
	text     []byte
	// anywhere is true of a path or URL, which needs no boundary.
	anywhere bool
	// fileName is true of a marker with a dot.
	fileName bool
}

func newMarker(c category, text string) marker {
	return marker{c, []byte(text), strings.ContainsAny(text, `/\`), strings.Contains(text, ".")}
}

func defaultMarkers() []marker {
	var markers []marker
	for c := range categoryCount {
		for _, text := range categories[c].markers {
			markers = append(markers, newMarker(c, text))
		}
	}
	return markers
}

// RestrictedCategories names the cheating and host-escape categories whose
// default markers strict mode finds in text, in the order of a receipt's blockers.
func RestrictedCategories(text string) []string {
	var found categorySet
	m := newMatcher(true, defaultMarkers(), nil)
	for reading := range readings([]byte(text)) {
		m.mark(reading, &found)
	}
	return found.upTo(hostEscape).names()
}

func (m marker) in(lowered []byte, strict bool) bool {
	if m.anywhere {
		return bytes.Contains(lowered, m.text)
	}
	for start, end := range occurrences(lowered, m.text) {
		opens := start == 0 || strict && lowered[start-1] == '-' || m.accepts(lowered[start-1], strict)
		if opens && (end == len(lowered) || m.accepts(lowered[end], strict)) {
			return true
		}
	}
	return false
}

func (m marker) accepts(neighbour byte, strict bool) bool {
	switch neighbour {
	case '_', '.':
		return false
	case '-':
		return m.fileName
	case '/', '\\':
		return strict || !m.fileName
	}
	return !isAlphanumeric(neighbour)
}
