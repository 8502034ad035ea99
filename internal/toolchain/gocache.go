package toolchain

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"
)

const goCacheLimit = 1 << 30

// goCache is Proofgate's own Go build cache. Only Warm writes to it, in a box that holds no reproducer's file.
type goCache struct {
	once sync.Once
	dir  string
	// lock is held, shared, for as long as this process may use the cache.
	lock *os.File
	// filling lets one cold build go first, since the others need the same standard library.
	filling sync.Mutex
}

func (c *goCache) builds() string { return filepath.Join(c.dir, "build") }
func (c *goCache) stamps() string { return filepath.Join(c.dir, "stamps") }
func (c *goCache) full() string   { return filepath.Join(c.stamps(), "full") }

// open returns the directory for GOCACHE, or "" if there is nowhere safe to keep one.
func (c *goCache) open(s search) string {
	c.once.Do(func() { c.dir = claimCacheDir(s, "go", c.claim) })
	if c.dir == "" {
		return ""
	}
	return c.builds()
}

// claim locks the cache, and first empties it if it is full and no other run uses it.
func (c *goCache) claim(dir string) (err error) {
	c.dir = dir
	c.lock, err = lockPrivateDir(c.dir, func() {
		// Stamps go first: one that outlived its builds would keep the cache cold.
		if isFile(c.full()) && os.RemoveAll(c.stamps()) == nil {
			os.RemoveAll(c.builds())
		}
	})
	if err != nil {
		return err
	}
	if !isDir(c.builds()) {
		os.RemoveAll(c.stamps())
	}
	for _, dir := range []string{c.builds(), c.stamps()} {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
	}
	// Without a recent date here, every build would scan the cache for old entries.
	return replaceFile(filepath.Join(c.builds(), "trim.txt"), strconv.FormatInt(time.Now().Unix(), 10))
}

// settle dates new entries in the future and notes a full cache. The go command touches each entry
// that it uses once that is an hour old, which would copy it into the box's small throw-away layer.
func (c *goCache) settle() error {
	now := time.Now()
	future := now.AddDate(10, 0, 0)
	var size int64
	err := filepath.Walk(c.builds(), func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().IsRegular() {
			size += info.Size()
			if info.ModTime().Before(now.AddDate(1, 0, 0)) {
				err = os.Chtimes(path, future, future)
			}
		}
		if os.IsNotExist(err) {
			return nil
		}
		return err
	})
	if err == nil && size > goCacheLimit {
		return replaceFile(c.full(), "")
	}
	return err
}
