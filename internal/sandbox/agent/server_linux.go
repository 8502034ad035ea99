package agent

import (
	"cmp"
	"syscall"
	"time"

	"proofgate/internal/sandbox/filetree"
	"proofgate/internal/sandbox/wire"
)

// server is a box's init: one loop over the requests, the commands' pipes and the listener.
type server struct {
	requests wire.Reader
	outbox   []byte
	// broken is the failure to write to Proofgate, which ends the loop.
	broken error

	confined bool
	changes  int
	overlay  bool
	writer   *filetree.Writer
	commands []*command
	watchdog watchdog
	listener listener
	tunnels  []*tunnel
	// watched is an inotify descriptor, and moves where renames and links wait. Each may be -1.
	watched, moves int
	moveCalls      []wire.Call
	// Both are nil in a box of namespaces.
	jail     *jail
	unlocker filetree.Unlocker

	// Each turn of the loop reuses these, so that a long run makes no garbage.
	polled []pollFD
	buffer []byte
	chunk  wire.Chunk
}

const (
	input  = descriptor(0)
	output = descriptor(1)

	idleWait        = time.Minute
	usualTimerSlack = 50 * time.Microsecond
)

func serve() error {
	s := &server{requests: wire.Reader{From: input}, changes: -1, watched: -1, moves: -1, buffer: make([]byte, filetree.ChunkSize)}
	if err := becomeInit(); err != nil {
		return err
	}
	if syscall.Getpid() != 1 {
		defer s.endEverything() // The kernel does it for PID 1.
	}
	for s.broken == nil {
		if err := s.turn(); err != nil {
			return err
		}
	}
	return s.broken
}

func becomeInit() error {
	syscall.Umask(0o022)
	resetSignals()
	if err := unblockSignals(); err != nil {
		return err
	}
	if err := closeInheritedOnExec(); err != nil {
		return err
	}
	if err := prctl(syscall.PR_SET_TIMERSLACK, uintptr(usualTimerSlack)); err != nil {
		return err
	}
	return prctl(prSetChildSubreaper, 1)
}

// turn does a bounded amount of each kind of work, so that none starves another.
func (s *server) turn() error {
	s.polled = append(s.polled[:0], pollFD{fd: int32(input), events: pollIn})
	for _, c := range s.commands {
		s.pollFor(c.pidfd, c.pipes[0], c.pipes[1], c.calls)
	}
	s.pollFor(s.listener.sockets...)
	for _, c := range s.listener.open {
		s.pollFor(c.fd)
	}
	s.pollFor(s.moves)
	for _, t := range s.tunnels {
		if events := t.awaited(); events != 0 {
			s.polled = append(s.polled, pollFD{fd: int32(t.fd), events: events})
		}
	}
	if err := poll(s.polled, s.patience()); err != nil {
		return err
	}
	for _, c := range s.commands {
		for stream, pipe := range c.pipes {
			if s.events(pipe) != 0 {
				s.relay(c, stream)
			}
		}
		if events := s.events(c.calls); events&pollIn != 0 {
			c.exit.Refused = cmp.Or(s.broker(c.calls, s.jail.Calls), c.exit.Refused)
		} else if events != 0 {
			closeOnce(&c.calls)
		}
	}
	if s.events(s.moves)&pollIn != 0 {
		s.broker(s.moves, s.moveCalls)
	}
	for _, t := range s.tunnels {
		if s.events(t.fd) != 0 {
			s.pump(t)
		}
	}
	s.listener.serve(s.buffer)
	s.supervise()
	if s.polled[0].revents != 0 {
		frame, err := s.requests.Next()
		if err != nil {
			return err
		}
		s.answer(frame)
	}
	s.flush()
	return nil
}

func (s *server) pollFor(fds ...int) {
	for _, fd := range fds {
		if fd >= 0 {
			s.polled = append(s.polled, pollFD{fd: int32(fd), events: pollIn})
		}
	}
}

func (s *server) events(fd int) int16 {
	for _, polled := range s.polled {
		if int(polled.fd) == fd {
			return polled.revents
		}
	}
	return 0
}

// patience is how long the loop may sleep.
func (s *server) patience() time.Duration {
	wait := idleWait
	for _, c := range s.commands {
		if !c.gone {
			wait = min(wait, c.patience(), time.Until(s.watchdog.due))
		}
	}
	if len(s.listener.open) > 0 {
		wait = min(wait, answerAfter)
	}
	return wait
}

func (s *server) send(kind wire.Kind, id int, message wire.Message) {
	if s.outbox = wire.Append(s.outbox, kind, id, message); len(s.outbox) >= filetree.ChunkSize {
		s.flush()
	}
}

func (s *server) flush() {
	if s.broken == nil {
		s.broken = output.writeAll(s.outbox)
	}
	s.outbox = s.outbox[:0]
}
