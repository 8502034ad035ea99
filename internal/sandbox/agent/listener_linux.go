package agent

import (
	"slices"
	"syscall"
	"time"

	"proofgate/internal/sandbox/wire"
)

const (
	response = "HTTP/1.1 200 OK\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"
	// answerAfter is how long a client that sends no complete HTTP header waits for the response.
	answerAfter = 100 * time.Millisecond

	keptPerConnection = 64 << 10
	keptInAll         = 8 << 20
	connectionCost    = 64
	maxOpen           = 256
	backlog           = 1024

	tcpSocket = syscall.SOCK_STREAM | syscall.SOCK_NONBLOCK | syscall.SOCK_CLOEXEC
)

// listener records what the workload sends to the callback ports.
type listener struct {
	sockets  []int
	open     []*connection
	requests wire.Chunks
	kept     int
}

type connection struct {
	fd       int
	request  int // its index in listener.requests
	accepted time.Time
	answered bool
}

// listen takes the port on every address, all of which are the box's own: code may dial ::1, 127.0.0.2 or 0.0.0.0.
func (l *listener) listen(port int) error {
	var address syscall.Sockaddr = &syscall.SockaddrInet6{Port: port}
	fd, err := syscall.Socket(syscall.AF_INET6, tcpSocket, 0)
	if err == nil {
		err = syscall.SetsockoptInt(fd, syscall.IPPROTO_IPV6, syscall.IPV6_V6ONLY, 0)
	} else {
		address = &syscall.SockaddrInet4{Port: port}
		fd, err = syscall.Socket(syscall.AF_INET, tcpSocket, 0)
	}
	if err == nil {
		err = syscall.Bind(fd, address)
	}
	if err == nil {
		err = syscall.Listen(fd, backlog)
	}
	if err != nil {
		closeOnce(&fd)
		return err
	}
	l.sockets = append(l.sockets, fd)
	return nil
}

// serve takes every connection that is waiting, and what each has sent so far.
func (l *listener) serve(buffer []byte) {
	l.open = slices.DeleteFunc(l.open, func(c *connection) bool { return !l.exchange(c, buffer) })
	for _, socket := range l.sockets {
		for range backlog + 1 {
			fd, _, err := syscall.Accept4(socket, syscall.SOCK_NONBLOCK|syscall.SOCK_CLOEXEC)
			if err == syscall.EAGAIN {
				break
			}
			if err == nil {
				l.admit(fd, buffer)
			}
		}
	}
}

func (l *listener) admit(fd int, buffer []byte) {
	if l.kept += connectionCost; l.kept > keptInAll {
		syscall.Close(fd)
		return
	}
	c := &connection{fd: fd, request: len(l.requests), accepted: time.Now()}
	l.requests = append(l.requests, nil)
	if !l.exchange(c, buffer) {
		return
	}
	if l.open = append(l.open, c); len(l.open) > maxOpen {
		syscall.Close(l.open[0].fd)
		l.open = slices.Delete(l.open, 0, 1)
	}
}

// exchange reads and answers, and reports whether the connection is still open.
func (l *listener) exchange(c *connection, buffer []byte) bool {
	n, err := syscall.Read(c.fd, buffer)
	request := &l.requests[c.request]
	if n > 0 && l.kept <= keptInAll {
		keep := min(n, keptPerConnection-len(*request))
		*request, l.kept = append(*request, buffer[:keep]...), l.kept+keep
	}
	finished := n <= 0 && err != syscall.EAGAIN && err != syscall.EINTR
	if !c.answered && (finished || n > 0 && hasBlankLine(*request) || time.Since(c.accepted) >= answerAfter) {
		c.answered = true
		// A client that has left needs no answer.
		_ = syscall.Sendto(c.fd, []byte(response), syscall.MSG_NOSIGNAL, nil)
		_ = syscall.Shutdown(c.fd, syscall.SHUT_WR)
	}
	if finished {
		syscall.Close(c.fd)
	}
	return !finished
}

func hasBlankLine(request []byte) bool {
	for i := range len(request) - 3 {
		if string(request[i:i+4]) == "\r\n\r\n" {
			return true
		}
	}
	return false
}

// received fails if a request was dropped, since it might have been the one that mattered.
func (l *listener) received(buffer []byte) (wire.Message, error) {
	if l.serve(buffer); l.kept > keptInAll {
		return nil, &wire.Failure{Op: "the callback listener was sent more than the 8 MiB that it keeps"}
	}
	return &l.requests, nil
}
