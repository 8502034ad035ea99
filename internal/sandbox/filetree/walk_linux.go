package filetree

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"syscall"
	"unsafe"

	"proofgate/internal/sandbox/wire"
)

// ChunkSize is the most content that one entry carries.
const ChunkSize = 64 << 10

const (
	maxPath    = 4095
	procMagic  = 0x9fa0
	seekData   = 3
	seekHole   = 4
	readSafely = syscall.O_RDONLY | syscall.O_NONBLOCK | syscall.O_NOCTTY | syscall.O_NOFOLLOW
)

// Walker reads a tree in name order. The root's Path is ".".
type Walker struct {
	// Visit may return fs.SkipDir to leave out a directory's entries or a file's content.
	Visit func(*wire.Entry) error
	// Overlay reads whiteouts and opaque directories as Entry.Hides.
	Overlay bool
	// HardLinks sends an inode's content once, however many names it has.
	HardLinks bool
	// SkipDenied leaves out what the caller has no permission to read.
	SkipDenied bool
	// Unlock may be nil.
	Unlock Unlocker
	// Own leaves out other mounts, and describes no directory of another user.
	Own bool
	// From is where in each file its content starts.
	From int64
	// Buffer, if set, has ChunkSize bytes to work in.
	Buffer []byte

	inodes map[uint64]string
}

// Walk reads name, which is relative to the directory descriptor dir.
func (w *Walker) Walk(dir int, name string) error {
	return w.walk(dir, name, ".")
}

func (w *Walker) walk(dir int, name, relative string) error {
	if len(relative) > maxPath {
		return wire.Fail("read", name, syscall.ENAMETOOLONG)
	}
	if w.Own && relative != "." && isMountPoint(dir, name) {
		return nil
	}
	fd, stat, release, err := w.open(dir, name)
	// Beneath the root, a running workload may remove what was listed a moment ago.
	if relative != "." && (errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.EACCES) && w.SkipDenied) {
		return nil
	}
	if err != nil {
		return wire.Fail("read", relative, err)
	}
	defer release()
	if w.Buffer == nil {
		w.Buffer = make([]byte, ChunkSize)
	}
	entry, err := w.describe(fd, &stat, relative)
	if err == nil && (!w.Own || entry.Type() != syscall.S_IFDIR || int(stat.Uid) == syscall.Geteuid()) {
		err = w.Visit(&entry)
	}
	switch {
	case err != nil:
	case entry.Type() == syscall.S_IFDIR && !onProc(fd):
		err = w.walkDir(fd, relative)
	case entry.Type() == syscall.S_IFREG && entry.Link == "" && !onProc(fd):
		err = w.readContent(fd, entry.Size)
	}
	if err == fs.SkipDir { //nolint:errorlint // never wrapped
		return nil
	}
	return wire.Fail("read", relative, err)
}

func isMountPoint(dir int, name string) bool {
	fd, err := Open(dir, name, PathOnly|syscall.O_NOFOLLOW, OneMount)
	if err == nil {
		syscall.Close(fd)
	}
	return errors.Is(err, syscall.EXDEV)
}

// open opens regular files and directories for reading, and anything else by path only.
func (w *Walker) open(dir int, name string) (fd int, stat syscall.Stat_t, release func(), err error) {
	byPath, stat, err := openAndStat(dir, name, PathOnly|syscall.O_NOFOLLOW)
	if kind := stat.Mode & syscall.S_IFMT; err != nil || kind != syscall.S_IFREG && kind != syscall.S_IFDIR {
		return byPath, stat, func() { syscall.Close(byPath) }, err
	}
	relock := w.Unlock.unlock(byPath, &stat)
	fd, opened, err := openAndStat(dir, name, readSafely)
	if opened.Ino == stat.Ino && opened.Mode&syscall.S_IFMT == stat.Mode&syscall.S_IFMT {
		opened.Mode = stat.Mode
	}
	release = func() {
		relock()
		syscall.Close(byPath)
		syscall.Close(fd)
	}
	if err != nil {
		release()
	}
	return fd, opened, release, err
}

func openAndStat(dir int, name string, flags int) (fd int, stat syscall.Stat_t, err error) {
	if fd, err = Open(dir, name, flags, NoMagicLinks); err != nil {
		return -1, stat, err
	}
	if err = syscall.Fstat(fd, &stat); err != nil {
		syscall.Close(fd)
		return -1, stat, err
	}
	return fd, stat, nil
}

// onProc keeps a workload's link from making the reader disclose its own /proc entry.
func onProc(fd int) bool {
	var stat syscall.Statfs_t
	return syscall.Fstatfs(fd, &stat) != nil || stat.Type == procMagic
}

func (w *Walker) describe(fd int, stat *syscall.Stat_t, relative string) (entry wire.Entry, err error) {
	entry = wire.Entry{Path: relative, Mode: stat.Mode, ModTime: stat.Mtim.Nano()}
	switch entry.Type() {
	case syscall.S_IFLNK:
		entry.Size = stat.Size
		entry.Link, err = readLink(fd, w.Buffer)
	case syscall.S_IFDIR:
		entry.Hides = w.Overlay && isOpaque(fd)
	case syscall.S_IFCHR:
		if w.Overlay && stat.Rdev == 0 {
			entry = wire.Entry{Path: relative, Hides: true}
		}
	case syscall.S_IFREG:
		entry.Size = stat.Size
		if w.HardLinks && stat.Nlink > 1 {
			entry.Link = w.earlierName(stat.Ino, relative)
		}
	}
	return entry, err
}

func (w *Walker) earlierName(inode uint64, relative string) string {
	if w.inodes == nil {
		w.inodes = map[uint64]string{}
	}
	earlier, seen := w.inodes[inode]
	if !seen {
		w.inodes[inode] = relative
	}
	return earlier
}

func isOpaque(fd int) bool {
	var value byte
	n, _, errno := syscall.Syscall6(syscall.SYS_FGETXATTR, uintptr(fd), uintptr(CString("user.overlay.opaque")), uintptr(unsafe.Pointer(&value)), 1, 0, 0)
	return errno == 0 && n == 1 && value == 'y'
}

func (w *Walker) walkDir(fd int, relative string) error {
	names, err := Names(fd, w.Buffer)
	if err != nil {
		return err
	}
	slices.Sort(names)
	for _, name := range names {
		if err := w.walk(fd, name, path.Join(relative, name)); err != nil {
			return err
		}
	}
	return nil
}

func (w *Walker) readContent(fd int, size int64) error {
	var content wire.Entry
	for offset, end := w.From, int64(0); offset < size; offset += int64(len(content.Data)) {
		if offset >= end {
			if offset, end = nextData(fd, offset, size); offset >= end {
				return nil
			}
		}
		n, err := syscall.Pread(fd, w.Buffer[:min(ChunkSize, end-offset)], offset)
		if n <= 0 {
			return err
		}
		content = wire.Entry{Offset: offset, Data: w.Buffer[:n]}
		if err := w.Visit(&content); err != nil {
			return err
		}
	}
	return nil
}

// nextData finds the next stretch that is not a hole. It is empty if there is none.
func nextData(fd int, offset, size int64) (start, end int64) {
	if size-offset <= ChunkSize {
		return offset, size
	}
	start, err := syscall.Seek(fd, offset, seekData)
	if err == syscall.ENXIO {
		return size, size
	}
	if err == nil {
		end, err = syscall.Seek(fd, start, seekHole)
	}
	if err != nil {
		return offset, size
	}
	return start, min(end, size)
}
