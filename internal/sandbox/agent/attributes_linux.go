package agent

import (
	"path"
	"syscall"
	"unsafe"

	"proofgate/internal/sandbox/filetree"
	"proofgate/internal/sandbox/wire"
)

const atEmptyPath = 0x1000

// changeAttribute changes a mode, owner, size or time for the caller, if the file is the box's.
// Landlock would let it change those of any file of its user.
func (c *call) changeAttribute() error {
	fd, err := c.file()
	if err != nil {
		return err
	}
	defer syscall.Close(fd)
	if !c.jail.owns(fd) {
		return syscall.EPERM
	}
	value := c.argument(c.Value)
	switch c.Op {
	case wire.OpChmod:
		return syscall.Chmod(filetree.ThroughProc(fd), uint32(value))
	case wire.OpChown:
		return syscall.Fchownat(fd, "", int(int32(value)), int(int32(c.argument(c.Value+1))), atEmptyPath)
	case wire.OpTruncate:
		return syscall.Truncate(filetree.ThroughProc(fd), int64(value))
	}
	var times *[4]int64
	if value != 0 {
		if times = c.times(); times == nil {
			return syscall.EFAULT
		}
	}
	_, _, errno := syscall.Syscall6(syscall.SYS_UTIMENSAT, uintptr(fd), uintptr(filetree.CString("")), uintptr(unsafe.Pointer(times)), atEmptyPath, 0, 0)
	return filetree.Check(errno)
}

// file opens, by path only, what the call's arguments name.
func (c *call) file() (int, error) {
	start := c.start(c.Dir)
	flags, name := c.argument(c.Flags), ""
	if c.argument(c.Path) != 0 {
		var ok bool
		if name, ok = c.path(c.Path); !ok {
			return -1, syscall.EFAULT
		}
		if name == "" && flags&atEmptyPath == 0 {
			return -1, syscall.ENOENT
		}
	}
	how := filetree.PathOnly
	if name != "" && (c.NoFollow || flags&atNoFollow != 0) {
		how |= syscall.O_NOFOLLOW
	}
	switch other := c.redirected(name, true); {
	case other != "":
		name = other
	case name == "":
		name = start
	case !path.IsAbs(name):
		name = start + "/" + name
	}
	return filetree.Open(filetree.WorkingDir, name, how, 0)
}

// times gives the call's two times as timespecs, or nil if they cannot be read.
func (c *call) times() *[4]int64 {
	var t [4]int64
	raw := unsafe.Slice((*byte)(unsafe.Pointer(&t)), unsafe.Sizeof(t))
	if c.Op == wire.OpSetSeconds {
		raw = raw[:len(raw)/2]
	}
	if copy(raw, c.memory(c.Value, len(raw))) < len(raw) {
		return nil
	}
	switch c.Op {
	case wire.OpSetSeconds:
		return &[4]int64{t[0], 0, t[1], 0}
	case wire.OpSetMicroseconds:
		return &[4]int64{t[0], t[1] * 1000, t[2], t[3] * 1000}
	}
	return &t
}
