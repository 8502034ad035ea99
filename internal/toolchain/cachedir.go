package toolchain

import (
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
