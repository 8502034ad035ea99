package filetree

import (
	"errors"
	"path"
	"syscall"
	"unsafe"
)

// Resolve limits how a path is resolved, as in openat2(2).
type Resolve uint64

// The ways to resolve.
const (
	OneMount Resolve = 0x01
	// NoMagicLinks follows ordinary links, but not those of /proc that lead to open files.
	NoMagicLinks Resolve = 0x02
	NoLinks      Resolve = 0x04
	Beneath      Resolve = 0x08
)

// What package syscall lacks. The numbers are the same on every supported architecture.
const (
	WorkingDir = -100     // AT_FDCWD
	PathOnly   = 0x200000 // O_PATH

	sysOpenat2 = 437
	noFollow   = 0x100 // AT_SYMLINK_NOFOLLOW
)

// Open opens name, relative to the directory descriptor dir.
func Open(dir int, name string, flags int, resolve Resolve) (int, error) {
	pointer, err := syscall.BytePtrFromString(name)
	if err != nil {
		return -1, err
	}
	how := [3]uint64{uint64(flags | syscall.O_CLOEXEC), 0, uint64(resolve)}
	for {
		fd, _, errno := syscall.Syscall6(sysOpenat2, uintptr(dir), uintptr(unsafe.Pointer(pointer)), uintptr(unsafe.Pointer(&how)), unsafe.Sizeof(how), 0, 0)
		if errno != syscall.EINTR {
			return int(fd), Check(errno)
		}
	}
}

// MakeDirs opens a directory with O_PATH, first creating it and its parents if need be.
func MakeDirs(dir int, name string, resolve Resolve) (int, error) {
	const flags = PathOnly | syscall.O_DIRECTORY
	fd, err := Open(dir, name, flags, resolve)
	if !errors.Is(err, syscall.ENOENT) || path.Dir(name) == name {
		return fd, err
	}
	parent, err := MakeDirs(dir, path.Dir(name), resolve)
	if err != nil {
		return -1, err
	}
	defer syscall.Close(parent)
	if err := syscall.Mkdirat(parent, path.Base(name), 0o755); err != nil && err != syscall.EEXIST {
		return -1, err
	}
	return Open(parent, path.Base(name), flags, resolve)
}

// Check turns a raw system call's errno into an error.
func Check(errno syscall.Errno) error {
	if errno == 0 {
		return nil
	}
	return errno
}

// CString is text as the kernel takes it. Text that holds a NUL becomes nil, which the kernel refuses.
func CString(text string) unsafe.Pointer {
	pointer, _ := syscall.BytePtrFromString(text)
	return unsafe.Pointer(pointer)
}

// Symlink creates a link in the directory dir.
func Symlink(text string, dir int, name string) error {
	_, _, errno := syscall.Syscall(syscall.SYS_SYMLINKAT, uintptr(CString(text)), uintptr(dir), uintptr(CString(name)))
	return Check(errno)
}

func readLink(fd int, buffer []byte) (string, error) {
	n, _, errno := syscall.Syscall6(syscall.SYS_READLINKAT, uintptr(fd), uintptr(CString("")), uintptr(unsafe.Pointer(&buffer[0])), uintptr(len(buffer)), 0, 0)
	if errno != 0 {
		return "", errno
	}
	return string(buffer[:n]), nil
}

// Names lists an open directory from its current position.
func Names(fd int, buffer []byte) ([]string, error) {
	var names []string
	for {
		n, err := syscall.ReadDirent(fd, buffer)
		if n <= 0 {
			return names, err
		}
		_, _, names = syscall.ParseDirent(buffer[:n], -1, names)
	}
}
