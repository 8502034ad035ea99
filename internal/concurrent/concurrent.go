// Package concurrent shares work between goroutines.
package concurrent

import (
	"context"
	"sync"
	"sync/atomic"
)

// Ahead starts work now, and returns a function that waits for its result.
func Ahead[T any](work func() (T, error)) func() (T, error) {
	wait := sync.OnceValues(work)
	go func() { _, _ = wait() }()
	return wait
}

// Each calls work with each number below count, in order of starting. It starts no more once the context has ended.
func Each(ctx context.Context, count, workers int, work func(index int)) error {
	var next atomic.Int64
	var all sync.WaitGroup
	for range min(count, workers) {
		all.Go(func() {
			for i := int(next.Add(1)) - 1; i < count && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				work(i)
			}
		})
	}
	all.Wait()
	return ctx.Err()
}
