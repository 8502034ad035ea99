package agent

import (
	"errors"
	"slices"
	"syscall"
	"time"

	"proofgate/internal/sandbox/wire"
)

// tunnel is a connection that Proofgate has to the box's loopback. Its bytes travel as frames, since no descriptor
// gets through a container's engine. Each way has one request waiting at most, so the init never holds much.
type tunnel struct {
	id, fd int
	// sending and receiving are the IDs of the requests that wait, or 0.
	sending, receiving int
	unsent             []byte
}

// later is the outcome of a request that is answered in another turn.
const later = syscall.Errno(1 << 17)

func (s *server) dial(frame wire.Frame) error {
	var to wire.Address
	if err := frame.Decode(&to); err != nil {
		return err
	}
	fd, err := connect(to)
	if err != nil {
		closeOnce(&fd)
		return wire.Fail("connect", "", err)
	}
	s.tunnels = append(s.tunnels, &tunnel{id: frame.ID, fd: fd})
	return nil
}

// connect fails with ETIMEDOUT while the server's queue is full.
func connect(to wire.Address) (fd int, err error) {
	const patience = 50 * time.Millisecond
	var address syscall.Sockaddr
	family := syscall.AF_INET
	switch {
	case len(to.IP) == 4 && to.IP[0] == 127:
		address = &syscall.SockaddrInet4{Port: to.Port, Addr: [4]byte(to.IP)}
	case len(to.IP) == 16 && [16]byte(to.IP) == [16]byte{15: 1}:
		family, address = syscall.AF_INET6, &syscall.SockaddrInet6{Port: to.Port, Addr: [16]byte(to.IP)}
	default:
		return -1, syscall.ENETUNREACH
	}
	if fd, err = syscall.Socket(family, tcpSocket, 0); err != nil {
		return fd, err
	}
	if err = syscall.Connect(fd, address); errors.Is(err, syscall.EINPROGRESS) {
		if err = poll([]pollFD{{fd: int32(fd), events: pollOut}}, patience); err == nil {
			err = syscall.Connect(fd, address)
		}
	}
	switch own, _ := syscall.Getsockname(fd); {
	case errors.Is(err, syscall.EALREADY):
		return fd, syscall.ETIMEDOUT
	case err != nil:
		return fd, err
	case portOf(own) == to.Port:
		// A socket that happens to be given the port that it dials connects to itself.
		return fd, syscall.ECONNREFUSED
	}
	return fd, syscall.SetsockoptInt(fd, syscall.IPPROTO_TCP, syscall.TCP_NODELAY, 1)
}

func portOf(address syscall.Sockaddr) int {
	switch address := address.(type) {
	case *syscall.SockaddrInet4:
		return address.Port
	case *syscall.SockaddrInet6:
		return address.Port
	}
	return 0
}

// useTunnel takes a KindSend, KindReceive or KindHangUp.
func (s *server) useTunnel(frame wire.Frame, id int, data []byte) error {
	i := slices.IndexFunc(s.tunnels, func(t *tunnel) bool { return t.id == id })
	if i < 0 {
		return syscall.EPIPE
	}
	t := s.tunnels[i]
	switch frame.Kind {
	case wire.KindSend:
		t.sending, t.unsent = frame.ID, append(t.unsent[:0], data...)
	case wire.KindReceive:
		t.receiving = frame.ID
	default:
		// Using the closed socket fails, which answers what still waits.
		closeOnce(&t.fd)
		s.pump(t)
		s.tunnels = slices.Delete(s.tunnels, i, i+1)
		return nil
	}
	s.pump(t)
	return later
}

func (t *tunnel) awaited() (events int16) {
	if t.sending != 0 {
		events |= pollOut
	}
	if t.receiving != 0 {
		events |= pollIn
	}
	return events
}

// pump answers the requests that need wait no longer.
func (s *server) pump(t *tunnel) {
	if t.sending != 0 {
		n, err := syscall.SendmsgN(t.fd, t.unsent, nil, nil, syscall.MSG_NOSIGNAL)
		if t.unsent = t.unsent[:copy(t.unsent, t.unsent[n:])]; len(t.unsent) == 0 || err != nil && err != syscall.EAGAIN {
			s.reply(t.sending, nil, err)
			t.sending = 0
		}
	}
	if t.receiving != 0 {
		if n, err := syscall.Read(t.fd, s.buffer); err != syscall.EAGAIN {
			s.chunk = s.buffer[:max(n, 0)]
			s.reply(t.receiving, &s.chunk, err)
			t.receiving = 0
		}
	}
}
