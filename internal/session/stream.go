package session

import (
	"bytes"
	"strings"
	"sync"
	"unicode/utf8"
)

const (
	// keptBytes of a stream are kept: half from its start and half from its end.
	keptBytes = 256 << 10
	keptHalf  = keptBytes / 2
	// evidenceBytes of a stream go into a report.
	evidenceBytes = 4 << 10
	gapMark       = "\n[…]\n"
)

// Stream takes a process's output. It looks for texts in all of it, and keeps its two ends.
type Stream struct {
	mutex      sync.Mutex
	head, tail []byte
	total      int
	seen       map[string]bool
	// overlap is the end of what was searched, in which a text may have begun.
	overlap []byte
	longest int
	// Rescue is shown the middle before it is dropped, until it says to keep a piece.
	Rescue  func(string) bool
	rescued string
}

// NewStream looks for these texts.
func NewStream(texts ...string) *Stream {
	s := &Stream{seen: map[string]bool{}}
	for _, text := range texts {
		if text != "" {
			s.seen[text] = false
			s.longest = max(s.longest, len(text))
		}
	}
	return s
}

func (s *Stream) Write(data []byte) (int, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.search(data)
	s.total += len(data)
	room := min(len(data), keptHalf-len(s.head))
	s.head = append(s.head, data[:room]...)
	s.tail = append(s.tail, data[room:]...)
	if len(s.tail) > keptBytes {
		if s.Rescue != nil && s.rescued == "" && s.Rescue(string(s.tail)) {
			s.rescued = string(s.tail)
		}
		s.tail = s.tail[:copy(s.tail, s.tail[len(s.tail)-keptHalf:])]
	}
	return len(data), nil
}

func (s *Stream) search(data []byte) {
	if s.longest == 0 {
		return
	}
	s.overlap = append(s.overlap, data...)
	for text, seen := range s.seen {
		s.seen[text] = seen || bytes.Contains(s.overlap, []byte(text))
	}
	s.overlap = s.overlap[:copy(s.overlap, s.overlap[max(0, len(s.overlap)-s.longest+1):])]
}

// Saw reports whether a text that it looks for has appeared.
func (s *Stream) Saw(text string) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.seen[text]
}

// Capped reports whether its middle was dropped.
func (s *Stream) Capped() bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.total > keptBytes
}

func (s *Stream) String() string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.total == len(s.head)+len(s.tail) {
		return string(s.head) + string(s.tail)
	}
	return string(s.head) + gapMark + s.rescued + string(s.tail)
}

// Excerpt cuts text to its two ends, at character boundaries.
func Excerpt(text string) string {
	if len(text) > evidenceBytes {
		half := (evidenceBytes - len(gapMark)) / 2
		end, start := half, len(text)-half
		for end > 0 && !utf8.RuneStart(text[end]) {
			end--
		}
		for start < len(text) && !utf8.RuneStart(text[start]) {
			start++
		}
		text = text[:end] + gapMark + text[start:]
	}
	return strings.ToValidUTF8(text, "?")
}
