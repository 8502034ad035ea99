package toolchain

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// claimCacheDir returns the first place for a cache that claim accepts, or "" if there is nowhere safe to keep one.
func claimCacheDir(s search, name string, claim func(dir string) error) string {
	user, _ := os.UserCacheDir()
	for _, dir := range []string{filepath.Join(user, "proofgate", name), filepath.Join(os.TempDir(), fmt.Sprint("proofgate-", name, "-cache-", os.Getuid()))} {
		if filepath.IsAbs(dir) && !s.inCheckout(dir) && os.MkdirAll(dir, 0o700) == nil && claim(dir) == nil {
			return dir
		}
	}
	return ""
}

// replaceFile writes a file that another run may be reading.
func replaceFile(path, text string) error {
	temporary := fmt.Sprint(path, ".", os.Getpid(), ".", time.Now().UnixNano())
	if err := os.WriteFile(temporary, []byte(text), 0o644); err != nil {
		os.Remove(temporary)
		return err
	}
	return os.Rename(temporary, path)
}

// Cached returns what build made for a program and a key, in this run or an earlier one. The cache is the user's own,
// outside the checkout at root; where there is no safe place for one, build runs every time.
func (f *Finder) Cached(root, program, key string, build func() ([]byte, error)) ([]byte, error) {
	dir := claimCacheDir(f.searchFrom(root), "built", func(dir string) error {
		lock, err := lockPrivateDir(dir, func() {})
		if err != nil {
			return err
		}
		return lock.Close()
	})
	info, err := os.Stat(program)
	if dir == "" || err != nil {
		return build()
	}
	sum := sha256.Sum256(fmt.Appendln(nil, realPath(program), info.Size(), info.ModTime().UnixNano(), key))
	saved := filepath.Join(dir, fmt.Sprintf("%x", sum[:12]))
	data, err := os.ReadFile(saved)
	if err != nil {
		if data, err = build(); err == nil {
			_ = replaceFile(saved, string(data)) // The next run builds again.
		}
	}
	return data, err
}
