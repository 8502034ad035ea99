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
	changedDirs := c.changedSince(ctx, slices.Collect(maps.Keys(dirs)), start)
	for _, dir := range changedDirs {
		// One that was moved here has kept its entries, and its files their times.
		if info, err := os.Lstat(hostPath(c.root, dir)); err == nil && dir != "." && changeTime(info).After(info.ModTime()) {
			edited = append(edited, dir)
		}
	}
	// Only a directory that changed can have gained a file, so most runs need no second walk.
	if len(changedDirs) > 0 {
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

// changedSince goes by directory, since to look up a file's whole path takes twice as long.
func (c *checkout) changedSince(ctx context.Context, names []string, start time.Time) []string {
	within := map[string][]string{}
	for _, name := range names {
		dir, _ := path.Split(name)
		within[dir] = append(within[dir], name)
	}
	dirs := slices.Collect(maps.Keys(within))
	changed := make([][]string, len(dirs))
	// A run that is interrupted decides nothing anyway.
	_ = concurrent.Each(ctx, len(dirs), runtime.GOMAXPROCS(0), func(i int) {
		dir, err := os.OpenRoot(hostPath(c.root, dirs[i]+"."))
		if err != nil {
			changed[i] = within[dirs[i]]
			return
		}
		defer dir.Close()
		for _, name := range within[dirs[i]] {
			// A time in the future is another machine's clock.
			info, err := dir.Lstat(name[len(dirs[i]):])
			if os.IsNotExist(err) || err == nil && changeTime(info).After(start) && !changeTime(info).After(time.Now()) {
				changed[i] = append(changed[i], name)
			}
		}
	})
	return slices.Concat(changed...)
}
