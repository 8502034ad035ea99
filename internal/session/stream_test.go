package session

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestStreamFindsTextAcrossWritesAndInTheDroppedMiddle(t *testing.T) {
	filler := strings.Repeat(".", 2*keptBytes)
	whole := "start" + filler + "needle" + filler + "end"
	for _, size := range []int{3, 4096, 65537, len(whole)} {
		s := NewStream("needle", "absent", "")
		for rest := whole; rest != ""; rest = rest[min(size, len(rest)):] {
			_, _ = s.Write([]byte(rest[:min(size, len(rest))]))
		}
		kept := s.String()
		if !s.Saw("needle") || s.Saw("absent") || !s.Capped() {
			t.Errorf("writes of %d: Saw %v, Capped %v", size, s.seen, s.Capped())
		}
		if !strings.HasPrefix(kept, "start") || !strings.HasSuffix(kept, "end") || strings.Contains(kept, "needle") {
			t.Errorf("writes of %d: kept the wrong %d bytes", size, len(kept))
		}
	}
}

func TestStreamRescuesAPieceOfTheMiddle(t *testing.T) {
	s := NewStream()
	s.Rescue = func(text string) bool { return strings.Contains(text, "report") }
	filler := []byte(strings.Repeat(".", 4096))
	for i := range 500 {
		if _, _ = s.Write(filler); i == 250 {
			_, _ = s.Write([]byte("report"))
		}
	}
	if !strings.Contains(s.String(), "report") {
		t.Error("the report was dropped")
	}
}

func TestExcerptKeepsBothEnds(t *testing.T) {
	got := Excerpt("first" + strings.Repeat("日", evidenceBytes) + "last")
	if len(got) > evidenceBytes || !utf8.ValidString(got) || strings.Contains(got, "?") || !strings.HasPrefix(got, "first") || !strings.HasSuffix(got, "last") {
		t.Errorf("got %d bytes: %.20q", len(got), got)
	}
}
