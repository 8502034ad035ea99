package agent

import (
	"cmp"
	"path"
	"strconv"
	"syscall"
	"time"
	"unsafe"

	"proofgate/internal/sandbox/filetree"
	"proofgate/internal/sandbox/wire"
)

const renameNoReplace = 1

// name is an entry of an open directory.
type name struct {
	dir  int
	base string
}

// move renames or links by copying, where the kernel would answer EXDEV: between the workspace, /tmp and the canary,
// which are mounts of their own, and for a directory of an overlay's lower layer. On a host with one disk the call
// would work, so an attack that needs it must not miss. Whatever is unusual is left to the kernel.
func (c *call) move() error {
	from, to := c.name(c.Dir, c.Path), c.name(c.NewDir, c.Value)
	defer closeOnce(&from.dir)
	defer closeOnce(&to.dir)
	flags := uintptr(uint32(c.argument(c.Flags)))
	if c.Op == wire.OpCopy {
		if flags&atEmptyPath != 0 || mountOf(from.dir) == mountOf(to.dir) {
			return leftToKernel
		}
		flags = renameNoReplace
	}
	if from.dir < 0 || to.dir < 0 || flags&^renameNoReplace != 0 {
		return leftToKernel
	}
	return withoutCapabilities(func() error {
		if c.Op == wire.OpMove {
			if err := from.rename(to, flags); err != syscall.EXDEV { //nolint:errorlint // system calls return a bare Errno
				return err
			}
		}
		if syscall.Faccessat(from.dir, ".", mayWrite, 0) != nil {
			return leftToKernel
		}
		if err := from.copy(to, flags, c.buffer); err != nil || c.Op == wire.OpCopy {
			return err
		}
		return filetree.Remove(from.dir, from.base, c.buffer)
	})
}

// name opens the directory of a path argument. Its dir is -1 if that fails.
func (c *call) name(dirPosition, position int) name {
	text, _ := c.path(position)
	for len(text) > 1 && text[len(text)-1] == '/' && isDirectory(c.start(dirPosition), text) {
		text = text[:len(text)-1]
	}
	parent, base := path.Split(text)
	start, err := filetree.Open(filetree.WorkingDir, c.start(dirPosition), filetree.PathOnly, 0)
	if err != nil {
		return name{dir: -1}
	}
	defer syscall.Close(start)
	if base == "" || base == "." || base == ".." {
		return name{dir: -1}
	}
	dir, _ := filetree.Open(start, parent+".", filetree.PathOnly, filetree.NoMagicLinks)
	return name{dir, base}
}

// isDirectory is false for a link to one, too.
func isDirectory(start, text string) bool {
	if !path.IsAbs(text) {
		text = start + "/" + text
	}
	var stat syscall.Stat_t
	return syscall.Lstat(text[:len(text)-1], &stat) == nil && stat.Mode&syscall.S_IFMT == syscall.S_IFDIR
}

// mountOf is equal for two descriptors of one mount.
func mountOf(fd int) uint64 {
	const wantMount, mountField = 0x1000, 18
	var statx [32]uint64
	_, _, _ = syscall.Syscall6(sysStatx, uintptr(fd), uintptr(filetree.CString("")), atEmptyPath, wantMount, uintptr(unsafe.Pointer(&statx)), 0)
	return statx[mountField]
}

func (n name) rename(to name, flags uintptr) error {
	_, _, errno := syscall.Syscall6(sysRenameat2, uintptr(n.dir), uintptr(filetree.CString(n.base)),
		uintptr(to.dir), uintptr(filetree.CString(to.base)), flags, wire.OwnMove)
	return filetree.Check(errno)
}

// copy works beside its destination, which then appears whole, or is refused as the kernel would refuse it.
func (n name) copy(to name, flags uintptr, buffer []byte) error {
	draft := name{to.dir, ".moving" + strconv.FormatInt(time.Now().UnixNano(), 36)}
	writer := filetree.Writer{Root: to.dir, Resolve: filetree.Beneath | filetree.NoLinks}
	walker := filetree.Walker{Buffer: buffer, Visit: func(entry *wire.Entry) error {
		if kind := entry.Type(); !entry.IsContent() && kind != syscall.S_IFREG && kind != syscall.S_IFDIR && kind != syscall.S_IFLNK {
			return syscall.EXDEV
		}
		moved := *entry
		moved.Path = path.Join(draft.base, entry.Path)
		return writer.Put(&moved)
	}}
	err := cmp.Or(walker.Walk(n.dir, n.base), writer.Finish())
	if err == nil {
		err = draft.rename(to, flags)
	}
	if err == nil {
		return nil
	}
	_ = filetree.Remove(draft.dir, draft.base, buffer) // There may be none yet.
	return cmp.Or(asFailure(err).Errno, syscall.EIO)
}
