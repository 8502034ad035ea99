package workspace

import (
	"context"
	"os"
	"runtime"
	"slices"
	"time"

	"proofgate/internal/concurrent"
)

// EditedSince lists the checkout's own files that were written, replaced or removed since a moment, even if they were
// put back. A sandbox sees the checkout itself, and not a copy.
func (v *Revision) EditedSince(ctx context.Context, start time.Time) []string {
	var names []string
	for _, p := range v.checkout.parts {
		names = append(names, p.files...)
	}
	edited := make([]string, len(names))
	// A run that is interrupted decides nothing anyway.
	_ = concurrent.Each(ctx, len(names), runtime.GOMAXPROCS(0), func(i int) {
		// A time in the future is another machine's clock.
		info, err := os.Lstat(hostPath(v.checkout.root, names[i]))
		if os.IsNotExist(err) || err == nil && changeTime(info).After(start) && !changeTime(info).After(time.Now()) {
			edited[i] = names[i]
		}
	})
	return sortedSet(slices.DeleteFunc(edited, func(name string) bool { return name == "" }))
}
