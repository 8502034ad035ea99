package report

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"proofgate/internal/finding"
	"proofgate/internal/search"
)

// Progress shows proofs as they finish: on one live line of a terminal, and as plain lines elsewhere.
// Its methods may be called from several goroutines.
type Progress struct {
	out  io.Writer
	live bool
	// width is the terminal's, or 0 if it is unknown.
	width func() int
	// Discreet leaves out names and results, for a log that strangers read: it is not yet known what must be withheld.
	Discreet bool

	mu          sync.Mutex
	done, total int
	fired       int
	started     time.Time
	// search is the last word of a search that is under way, and printed when a log last got a line about it.
	search  *search.Progress
	printed time.Time
	// clock redraws the live line, or adds one to a log, while nothing finishes.
	clock *time.Timer
}

// logEvery is how often a log hears from a search.
const logEvery = 15 * time.Second

const eraseLine = "\r\x1b[K"

// NewProgress shows progress on f.
func NewProgress(f *os.File) *Progress {
	return &Progress{out: f, live: isTerminal(f), width: func() int {
		width, _, _ := term.GetSize(int(f.Fd()))
		return width
	}}
}

// Search records how far a search has come. Start or Stop ends it.
func (p *Progress) Search(now search.Progress) {
	p.mu.Lock()
	defer p.mu.Unlock()
	isFirst := p.search == nil
	if isFirst {
		p.started = time.Now()
	}
	p.search, p.done, p.total, p.fired = &now, now.Done, max(now.Total, 1), now.Hits
	// Tries come by the thousand, and the clock shows those.
	if isFirst || p.live && time.Since(p.printed) > 100*time.Millisecond {
		p.draw()
	}
}

// Start says how many proofs will run. With none, nothing is ever printed.
func (p *Progress) Start(total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	p.search, p.done, p.fired, p.total, p.started = nil, 0, 0, total, time.Now()
	switch {
	case total <= 0:
	case p.live:
		p.draw()
	default:
		fmt.Fprintf(p.out, "Running %s\n", counted(total, "proof"))
	}
}

// Done records one proof's outcome.
func (p *Progress) Done(id string, outcome finding.Outcome) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.total <= 0 {
		return
	}
	p.done++
	if outcome.Fires() {
		p.fired++
	}
	if p.live {
		p.draw()
		return
	}
	if !p.Discreet {
		fmt.Fprintln(p.out, finding.LogLine(fmt.Sprintf("[%d/%d] %s: %s", p.done, p.total, id, outcome)))
	}
}

// Stop clears the live line. Nothing is printed after it.
func (p *Progress) Stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	p.search, p.total = nil, 0
}

func (p *Progress) erase() {
	if p.clock == nil {
		return
	}
	p.clock.Stop()
	if p.clock = nil; p.live {
		fmt.Fprint(p.out, eraseLine)
	}
}

func (p *Progress) tick() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.clock != nil {
		p.draw()
	}
}

func (p *Progress) draw() {
	line, next := []rune(p.line()), logEvery
	if p.printed = time.Now(); p.live {
		// A line that wraps cannot be erased.
		if width := p.width(); width > 0 {
			line = line[:min(len(line), width-1)]
		}
		fmt.Fprint(p.out, eraseLine+string(line))
		next = time.Second
	} else {
		fmt.Fprintln(p.out, string(line))
	}
	if p.clock == nil {
		p.clock = time.AfterFunc(next, p.tick)
	} else {
		p.clock.Reset(next)
	}
}

func (p *Progress) line() string {
	const barWidth = 20
	verb, bar, found, step := "Proving", "", fmt.Sprintf("%d hit", p.fired), ""
	if filled := barWidth * min(p.done, p.total) / p.total; p.live {
		bar = " [" + strings.Repeat("=", filled) + strings.Repeat(" ", barWidth-filled) + "]"
	}
	if p.search != nil {
		verb, step = "Searching", p.search.Step
		found += fmt.Sprintf(", %d tried", p.search.Tries)
	}
	if p.Discreet {
		found, step = "", ""
	}
	elapsed := time.Since(p.started).Truncate(time.Second).String()
	return finding.LogLine(fmt.Sprintf("%s %d/%d%s %s", verb, p.done, p.total, bar, joinWords(found, elapsed, step)))
}
