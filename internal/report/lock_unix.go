//go:build unix

package report

import (
	"os"
	"syscall"
)

// lockDirectory keeps two runs from mixing their files. Where a file system has no locks, each file is still whole.
func lockDirectory(dir string) (unlock func()) {
	file, err := os.Open(dir)
	if err != nil {
		return func() {}
	}
	_ = syscall.Flock(int(file.Fd()), syscall.LOCK_EX)
	return func() { file.Close() }
}
