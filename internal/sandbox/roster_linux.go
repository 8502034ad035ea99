package sandbox

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
)

var errBackendClosed = errors.New("the sandbox backend is closed")

// roster knows a backend's open boxes, each with what the backend keeps about it.
type roster[T any] struct {
	// work counts the open boxes and the goroutines that the backend's Close waits for.
	work sync.WaitGroup

	mutex  sync.Mutex
	boxes  map[*box]T
	closed bool
}

// enter counts the caller in work, unless the backend is closed.
func (r *roster[T]) enter(ctx context.Context) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.closed {
		return errBackendClosed
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	r.work.Add(1)
	return nil
}

// adopt has a box's Close call kill, and then tidy in the background. Even after an error, the caller closes the box.
func (r *roster[T]) adopt(b *box, kept T, kill, tidy func()) error {
	r.work.Add(1)
	b.closed = make(chan struct{})
	b.kill = func() {
		r.mutex.Lock()
		delete(r.boxes, b)
		r.mutex.Unlock()
		b.link.stream.Close()
		kill()
		go func() {
			defer r.work.Done()
			tidy()
		}()
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.closed {
		return errBackendClosed
	}
	if r.boxes == nil {
		r.boxes = map[*box]T{}
	}
	r.boxes[b] = kept
	return nil
}

// loopbackOwner is what the backend keeps about a Spec.LoopbackOf.
func (r *roster[T]) loopbackOwner(other Box) (T, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	b, _ := other.(*box)
	kept, open := r.boxes[b]
	if !open {
		return kept, errors.New("the sandbox whose loopback is to be shared is not open on this backend")
	}
	return kept, nil
}

// closeBoxes refuses new boxes and closes the open ones. It is false if that was done before.
func (r *roster[T]) closeBoxes() bool {
	r.mutex.Lock()
	open, again := slices.Collect(maps.Keys(r.boxes)), r.closed
	r.closed = true
	r.mutex.Unlock()
	for _, b := range open {
		b.Close()
	}
	return !again
}
