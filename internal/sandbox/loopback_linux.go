package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"strconv"
	"syscall"

	"proofgate/internal/sandbox/wire"
)

func (b *box) Listen(port int) error { return b.askAbout(wire.KindListen, port, nil) }

func (b *box) Requests() ([][]byte, error) {
	var requests wire.Chunks
	err := b.ask(request{kind: wire.KindRequests, result: &requests})
	return requests, err
}

func (b *box) Accepts(port int) (bool, error) {
	id, err := b.connect(loopbackAddresses("localhost"), port)
	if err == nil {
		return true, b.askAbout(wire.KindHangUp, id, nil)
	}
	if failure, ok := errors.AsType[*wire.Failure](err); ok && failure.Errno != 0 {
		return false, nil //nolint:nilerr // a refused connection is the answer
	}
	return false, err
}

// loopbackAddresses is empty for any other host.
func loopbackAddresses(host string) []netip.Addr {
	if host == "localhost" {
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}
	}
	if address, err := netip.ParseAddr(host); err == nil && address.IsLoopback() {
		return []netip.Addr{address.Unmap()}
	}
	return nil
}

// connect gives the first address's error if none accepts.
func (b *box) connect(addresses []netip.Addr, port int) (id int, first error) {
	for _, address := range addresses {
		id, err := b.call(context.Background(), request{kind: wire.KindDial, message: &wire.Address{IP: address.AsSlice(), Port: port}})
		if err == nil || errors.Is(err, syscall.ETIMEDOUT) {
			return id, err
		}
		first = cmp.Or(first, err)
	}
	return 0, first
}

func (b *box) Dial(ctx context.Context, address string) (net.Conn, error) {
	host, digits, _ := net.SplitHostPort(address)
	port, err := strconv.ParseUint(digits, 10, 16)
	addresses := loopbackAddresses(host)
	if err != nil || addresses == nil {
		return nil, fmt.Errorf("%q is no port of the sandbox's loopback", address)
	}
	for ctx.Err() == nil {
		id, err := b.connect(addresses, int(port))
		if err == nil {
			near, far := net.Pipe()
			go b.sendFrom(far, id)
			go b.receiveInto(far, id)
			return near, nil
		}
		if !errors.Is(err, syscall.ETIMEDOUT) {
			return nil, fmt.Errorf("%s: %w", address, err)
		}
	}
	return nil, ctx.Err()
}

// sendFrom drops what a server no longer takes, since the answer that it gave early is still to be read.
func (b *box) sendFrom(pipe net.Conn, id int) {
	buffer := make([]byte, 16<<10)
	for {
		n, err := pipe.Read(buffer)
		if err != nil {
			_ = b.askAbout(wire.KindHangUp, id, nil) // If the box has ended, so has the connection.
			return
		}
		if n > 0 {
			_ = b.ask(request{kind: wire.KindSend, message: &wire.Send{Connection: id, Data: buffer[:n]}})
		}
	}
}

func (b *box) receiveInto(pipe net.Conn, id int) {
	defer pipe.Close()
	for {
		var received wire.Text // Unlike a Chunk, it outlives its frame.
		if b.askAbout(wire.KindReceive, id, &received) != nil || received == "" {
			return
		}
		if _, err := io.WriteString(pipe, string(received)); err != nil {
			return
		}
	}
}
