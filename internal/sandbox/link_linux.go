package sandbox

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"proofgate/internal/sandbox/filetree"
	"proofgate/internal/sandbox/wire"
)

var errBoxEnded = errors.New("the sandbox has ended")

var sendBuffers = sync.Pool{New: func() any { return new([]byte) }}

// link is Proofgate's end of the protocol with one init, whichever backend started it.
type link struct {
	stream io.ReadWriteCloser
	// ended is closed after the last handler has returned.
	ended chan struct{}

	sending sync.Mutex // held for a whole run of frames that belong together

	mutex    sync.Mutex
	lastID   int
	handlers map[int]handler
}

// handler takes the frames of one request, on the link's goroutine, until it says that it is done.
type handler func(wire.Frame) (done bool)

func newLink(stream io.ReadWriteCloser) *link {
	l := &link{stream: stream, ended: make(chan struct{}), handlers: map[int]handler{}}
	go l.receive()
	return l
}

func (l *link) receive() {
	defer close(l.ended)
	defer l.stream.Close()
	reader := wire.Reader{From: bufio.NewReader(l.stream)}
	for {
		frame, err := reader.Next()
		if err != nil {
			return
		}
		l.mutex.Lock()
		handle := l.handlers[frame.ID]
		l.mutex.Unlock()
		if handle != nil && handle(frame) {
			l.mutex.Lock()
			delete(l.handlers, frame.ID)
			l.mutex.Unlock()
		}
	}
}

// request is one exchange with the init.
type request struct {
	kind    wire.Kind
	message wire.Message
	// entries, if set, is first asked for entries to put.
	entries func(put func(*wire.Entry) error) error
	// result, if set, receives the answer.
	result wire.Message
	// visit, if set, receives the entries that come before the answer.
	visit func(*wire.Entry) error
	// after, if set, receives the frames that follow a good answer.
	after handler
}

// call sends a request, and returns its ID once it is answered. A context that ends first ends the link.
func (l *link) call(ctx context.Context, r request) (int, error) {
	defer context.AfterFunc(ctx, func() { l.stream.Close() })()
	answered := make(chan error, 1)
	l.mutex.Lock()
	l.lastID++
	id := l.lastID
	l.handlers[id] = r.handler(answered)
	l.mutex.Unlock()
	if err := l.send(id, r); err != nil {
		l.stream.Close()
		<-l.ended
		return id, cmp.Or(ctx.Err(), err)
	}
	select {
	case err := <-answered:
		return id, err
	case <-l.ended:
	}
	select {
	case err := <-answered:
		return id, err
	default:
		return id, cmp.Or(ctx.Err(), errBoxEnded)
	}
}

func (l *link) send(id int, r request) error {
	l.sending.Lock()
	defer l.sending.Unlock()
	kept := sendBuffers.Get().(*[]byte)
	buffer := (*kept)[:0]
	defer func() {
		*kept = buffer
		sendBuffers.Put(kept)
	}()
	flush := func() error {
		_, err := l.stream.Write(buffer)
		if buffer = buffer[:0]; err != nil {
			return fmt.Errorf("%w: %w", errBoxEnded, err)
		}
		return nil
	}
	if r.entries != nil {
		err := r.entries(func(entry *wire.Entry) error {
			if buffer = wire.Append(buffer, wire.KindPut, id, entry); len(buffer) < filetree.ChunkSize {
				return nil
			}
			return flush()
		})
		if err != nil {
			return err
		}
	}
	buffer = wire.Append(buffer, r.kind, id, r.message)
	return flush()
}

func (r request) handler(answered chan<- error) handler {
	var failure error
	following := false
	return func(frame wire.Frame) bool {
		switch {
		case following:
			return r.after(frame)
		case frame.Kind == wire.KindEntry && r.visit != nil:
			var entry wire.Entry
			if failure = cmp.Or(failure, frame.Decode(&entry)); failure == nil {
				failure = r.visit(&entry)
			}
			return false
		}
		failure = cmp.Or(failure, decodeAnswer(frame, r.result))
		following = failure == nil && r.after != nil
		answered <- failure
		return !following
	}
}

func decodeAnswer(frame wire.Frame, result wire.Message) error {
	switch {
	case frame.Kind == wire.KindFailed:
		failure := &wire.Failure{}
		return cmp.Or[error](frame.Decode(failure), failure)
	case frame.Kind != wire.KindDone:
		return wire.ErrMalformed
	case result == nil:
		return nil
	}
	return frame.Decode(result)
}
