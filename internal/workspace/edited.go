package workspace

import (
	"context"
	"maps"
	"os"
	"path"
	"runtime"
	"slices"
	"time"

	"proofgate/internal/concurrent"
)

// EditedSince lists the checkout's own files that were added, written, replaced or removed since a moment, even if
// they were put back. A sandbox sees the checkout itself, and not a copy.
func (v *Revision) EditedSince(ctx context.Context, start time.Time) []string {
	c, dirs := v.checkout, pathSet{".": true}
	names := c.ownFiles()
	for _, name := range names {
		for dir := path.Dir(name); !dirs[dir]; dir = path.Dir(dir) {
			dirs[dir] = true
		}
	}
	edited := c.changedSince(ctx, names, start)
	// Only a directory that changed can have gained a file, so most runs need no second walk.
	if len(c.changedSince(ctx, slices.Collect(maps.Keys(dirs)), start)) > 0 {
		if now, err := scanCheckout(ctx, c.root, c.parts[0].repo, c.hide); err == nil {
			slices.Sort(names)
			edited = append(edited, slices.DeleteFunc(now.ownFiles(), func(name string) bool {
				_, known := slices.BinarySearch(names, name)
				return known
			})...)
		}
	}
	return sortedSet(edited)
}

func (c *checkout) ownFiles() (names []string) {
	for _, p := range c.parts {
		names = append(names, p.files...)
	}
	return names
}

func (c *checkout) changedSince(ctx context.Context, names []string, start time.Time) []string {
	changed := make([]string, len(names))
	// A run that is interrupted decides nothing anyway.
	_ = concurrent.Each(ctx, len(names), runtime.GOMAXPROCS(0), func(i int) {
		// A time in the future is another machine's clock.
		info, err := os.Lstat(hostPath(c.root, names[i]))
		if os.IsNotExist(err) || err == nil && changeTime(info).After(start) && !changeTime(info).After(time.Now()) {
			changed[i] = names[i]
		}
	})
	return slices.DeleteFunc(changed, func(name string) bool { return name == "" })
}
