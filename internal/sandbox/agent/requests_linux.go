package agent

import (
	"errors"

	"proofgate/internal/sandbox/wire"
)

func (s *server) answer(frame wire.Frame) {
	if frame.Kind == wire.KindPut {
		s.put(frame)
	} else if result, err := s.handle(frame); !errors.Is(err, later) {
		s.reply(frame.ID, result, err)
	}
}

func (s *server) reply(id int, result wire.Message, err error) {
	if err != nil {
		s.send(wire.KindFailed, id, asFailure(err))
	} else {
		s.send(wire.KindDone, id, result)
	}
}

func (s *server) handle(frame wire.Frame) (wire.Message, error) {
	if s.jail != nil && (frame.Kind == wire.KindListen || frame.Kind == wire.KindDial) {
		return nil, &wire.Failure{Op: "this sandbox has no loopback of its own"}
	}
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
	case wire.KindWatch:
		return nil, s.watch(frame)
	case wire.KindTouched:
		return s.touched()
	case wire.KindDial:
		return nil, s.dial(frame)
	case wire.KindSend:
		var send wire.Send
		if err := frame.Decode(&send); err != nil {
			return nil, err
		}
		return nil, s.useTunnel(frame, send.Connection, send.Data)
	case wire.KindRequests:
		return s.listener.received(s.buffer)
	}
	var number wire.Number
	if err := frame.Decode(&number); err != nil {
		return nil, err
	}
	return s.handleNumber(frame, int(number))
}

func (s *server) handleNumber(frame wire.Frame, number int) (wire.Message, error) {
	switch c := s.command(number); {
	case frame.Kind == wire.KindListen:
		return nil, wire.Fail("listen on the loopback", "", s.listener.listen(number))
	case frame.Kind == wire.KindReceive || frame.Kind == wire.KindHangUp:
		return nil, s.useTunnel(frame, number, nil)
	case c == nil:
	case frame.Kind == wire.KindKill:
		s.stop(c, wire.StopKilled)
		return nil, nil
	case frame.Kind == wire.KindTerminate:
		s.terminate(c)
		return nil, nil
	case frame.Kind == wire.KindCPU:
		return new(wire.Number(s.measure(c, processes(s.buffer)))), nil
	case frame.Kind == wire.KindDescendants:
		var pids wire.Numbers
		for _, p := range processes(s.buffer) {
			if !p.ended && s.owner(p.pid) == c && (p.pid != c.pid || !c.running()) {
				pids = append(pids, p.pid)
			}
		}
		return &pids, nil
	}
	return nil, wire.ErrMalformed
}
