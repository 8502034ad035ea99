package agent

import (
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
	s := &server{requests: wire.Reader{From: input}, changes: -1, buffer: make([]byte, filetree.ChunkSize)}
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
			s.jail.broker(c.calls, s.buffer)
		} else if events != 0 {
			closeOnce(&c.calls)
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

func (s *server) answer(frame wire.Frame) {
	if frame.Kind == wire.KindPut {
		s.put(frame)
		return
	}
	if result, err := s.handle(frame); err != nil {
		s.send(wire.KindFailed, frame.ID, asFailure(err))
	} else {
		s.send(wire.KindDone, frame.ID, result)
	}
}

func (s *server) handle(frame wire.Frame) (wire.Message, error) {
	switch frame.Kind {
	case wire.KindBuild:
		return nil, build(frame)
	case wire.KindConfine:
		var confinement wire.Confinement
		err := frame.Decode(&confinement)
		if err == nil {
			err = s.confine(&confinement)
		}
		s.confined = err == nil
		return nil, err
	case wire.KindFlush:
		return nil, s.finishWriting()
	case wire.KindStart:
		return nil, s.start(frame)
	case wire.KindRead:
		return nil, s.read(frame)
	case wire.KindSnapshot:
		return nil, s.snapshot(frame.ID)
	case wire.KindPeek:
		var name wire.Text
		err := frame.Decode(&name)
		return new(wire.Text(readSmall(string(name), s.buffer))), err
	case wire.KindRequests:
		return s.listener.received(s.buffer)
	}
	var number wire.Number
	if err := frame.Decode(&number); err != nil {
		return nil, err
	}
	return s.handleNumber(frame.Kind, int(number))
}

func (s *server) handleNumber(kind wire.Kind, number int) (wire.Message, error) {
	if s.jail != nil && (kind == wire.KindListen || kind == wire.KindAccepts) {
		return nil, &wire.Failure{Op: "this box has no loopback of its own"}
	}
	var result wire.Number
	switch kind {
	case wire.KindKill:
		if c := s.command(number); c != nil {
			s.stop(c, wire.StopKilled)
		}
	case wire.KindCPU:
		if c := s.command(number); c != nil {
			result = wire.Number(s.measure(c, processes(s.buffer)))
		}
	case wire.KindListen:
		return &result, wire.Fail("listen on the loopback", "", s.listener.listen(number))
	case wire.KindAccepts:
		if accepts(number) {
			result = 1
		}
	default:
		return nil, wire.ErrMalformed
	}
	return &result, nil
}
