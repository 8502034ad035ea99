package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"proofgate/internal/sandbox/cgroup"
)

// cgroupLedger is the file, in a backend's directory within a run's, that says where its cgroups are.
const cgroupLedger = "cgroups"

// TempDir makes a private directory for one run, and removes what this user's killed runs left.
// A lock on the directory, which ends with the process, tells live runs from dead ones.
func TempDir() (dir string, remove func() error, err error) { return tempDirIn(os.TempDir()) }

func tempDirIn(parent string) (dir string, remove func() error, err error) {
	parent, err = filepath.Abs(parent)
	if err == nil {
		parent, err = filepath.EvalSymlinks(parent)
	}
	prefix := "proofgate-run-" + strconv.Itoa(os.Geteuid()) + "-"
	var lock *os.File
	if err == nil {
		sweep(parent, prefix)
		lock, err = makeLocked(parent, prefix)
	}
	if err != nil {
		return "", nil, fmt.Errorf("cannot make a temporary directory: %w; set TMPDIR to a writable directory with free space", err)
	}
	// Layers that inherited an access list would have to be copied again.
	_ = unix.Removexattr(lock.Name(), defaultACL)
	return lock.Name(), sync.OnceValue(func() error {
		defer lock.Close()
		return removeTree(lock.Name())
	}), nil
}

func makeLocked(parent, prefix string) (*os.File, error) {
	for {
		dir, err := os.MkdirTemp(parent, prefix)
		if err != nil {
			return nil, err
		}
		lock, err := lockDir(dir)
		// Another run's sweep can take the directory in the moment before it is locked.
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.EWOULDBLOCK) {
			continue
		}
		if err != nil {
			err = errors.Join(err, os.Remove(dir))
		}
		return lock, err
	}
}

// lockDir locks a real directory that this user owns.
func lockDir(dir string) (*os.File, error) {
	lock, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	var stat syscall.Stat_t
	if err = syscall.Fstat(int(lock.Fd()), &stat); err == nil && int(stat.Uid) != os.Geteuid() {
		err = fs.ErrPermission
	}
	if err == nil {
		err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	}
	if err == nil {
		_, err = os.Lstat(dir)
	}
	if err != nil {
		lock.Close()
		return nil, err
	}
	return lock, nil
}

// sweep is best effort: what it cannot remove now is left for the next run.
func sweep(parent, prefix string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		if lock, err := lockDir(filepath.Join(parent, entry.Name())); err == nil {
			if sweepCgroups(lock.Name()) {
				_ = removeTree(lock.Name())
			}
			lock.Close()
		}
	}
}

func sweepCgroups(runDir string) (done bool) {
	entries, _ := os.ReadDir(runDir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), backendDirPrefix) {
			if err := cgroup.Sweep(filepath.Join(runDir, entry.Name(), cgroupLedger)); errors.Is(err, syscall.EBUSY) {
				return false
			}
		}
	}
	return true
}

const backendDirPrefix = "sandbox-"

// makeBackendDir makes a backend's own directory in the run's, and returns its real path.
func makeBackendDir(tempDir string) (string, error) {
	parent, err := filepath.Abs(tempDir)
	if err == nil {
		parent, err = filepath.EvalSymlinks(parent)
	}
	if err != nil {
		return "", err
	}
	return os.MkdirTemp(parent, backendDirPrefix)
}

// removeTree removes a tree whatever its permissions.
func removeTree(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	// WalkDir visits a directory before it reads it, and follows no link.
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // RemoveAll reports what is still in the way.
		}
		return nil
	})
	return os.RemoveAll(dir)
}
