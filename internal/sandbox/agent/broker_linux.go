package agent

import (
	"slices"
	"strconv"
	"syscall"
	"unsafe"

	"proofgate/internal/sandbox/filetree"
	"proofgate/internal/sandbox/wire"
)

// The requests of seccomp_unotify(2).
const (
	ioctlReceive  = 0xc0502100
	ioctlRespond  = 0xc0182101
	ioctlIsValid  = 0x40082102
	ioctlAddFD    = 0x40182103
	ioctlSetFlags = 0x40082104
)

const pathLimit = 4096

// Two outcomes of a call that are neither a success nor an errno.
const (
	// leftToKernel is only for a call that Landlock judges, or whose arguments are all in registers:
	// the caller can change its memory after the init has read it.
	leftToKernel = syscall.Errno(1<<16 + iota)
	answered
)

// call is a system call of a command that waits for the init.
type call struct {
	wire.Call
	jail   *jail
	source int
	buffer []byte
	notice struct {
		id                 uint64
		thread, _          uint32
		number, _          uint32
		instructionPointer uint64
		arguments          [6]uint64
	}
}

func ioctl(fd int, request uintptr, argument unsafe.Pointer) error {
	for {
		if _, _, errno := syscall.RawSyscall(syscall.SYS_IOCTL, uintptr(fd), request, uintptr(argument)); errno != syscall.EINTR {
			return filetree.Check(errno)
		}
	}
}

// wakeOnOneCPU has the init and a caller take turns on one CPU, which is quicker. It needs Linux 6.6.
func wakeOnOneCPU(source int) {
	_, _, _ = syscall.RawSyscall(syscall.SYS_IOCTL, uintptr(source), ioctlSetFlags, 1)
}

// broker answers one waiting call, and names what it asked for if only a jail refuses that.
func (s *server) broker(source int, calls []wire.Call) (refused string) {
	c := call{jail: s.jail, source: source, buffer: s.buffer}
	if ioctl(source, ioctlReceive, unsafe.Pointer(&c.notice)) != nil {
		return "" // The caller was interrupted.
	}
	outcome := error(syscall.ENOSYS)
	if i := slices.IndexFunc(calls, func(known wire.Call) bool { return known.Number == c.notice.number }); i >= 0 {
		c.Call = calls[i]
		outcome = c.decide()
	}
	// A failed copy is removed again, so the watchdog would not see what filled the disk.
	if outcome == syscall.ENOSPC && s.jail == nil { //nolint:errorlint // system calls return a bare Errno
		s.stopAll(wire.StopCap, wire.CapDisk)
	}
	response := struct {
		id, value uint64
		errno     int32
		flags     uint32
	}{id: c.notice.id}
	switch errno, _ := outcome.(syscall.Errno); errno { //nolint:errorlint // system calls return a bare Errno
	case answered:
		return ""
	case leftToKernel:
		response.flags = 1
	default:
		response.errno = -int32(errno)
	}
	_ = ioctl(source, ioctlRespond, unsafe.Pointer(&response)) // The caller may have been killed.
	return c.Wish
}

func (c *call) decide() error {
	switch c.Op {
	case wire.OpOnProcess:
		return checkProcess(int(int32(c.argument(c.Value))), c.buffer)
	case wire.OpMove, wire.OpCopy:
		return c.move()
	case wire.OpRefuse:
		return syscall.Errno(c.Value)
	case wire.OpOpen:
		return c.open()
	case wire.OpLink, wire.OpUnlink:
		return c.changeName()
	}
	return c.changeAttribute()
}

func (c *call) argument(position int) uint64 {
	if position == 0 {
		return 0
	}
	return c.notice.arguments[position-1]
}

func (c *call) proc() string { return "/proc/" + strconv.Itoa(int(c.notice.thread)) }

// start is the directory at which a relative path begins, by the argument that may name one.
func (c *call) start(position int) string {
	if dir := int(int32(c.argument(position))); position != 0 && dir != filetree.WorkingDir {
		return c.proc() + "/fd/" + strconv.Itoa(dir)
	}
	return c.proc() + "/cwd"
}

// memory is at most size bytes of the caller's, from where an argument points.
func (c *call) memory(position, size int) []byte {
	fd, err := syscall.Open(c.proc()+"/mem", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer syscall.Close(fd)
	// The caller may have been killed, and its number given to another process.
	if ioctl(c.source, ioctlIsValid, unsafe.Pointer(&c.notice.id)) != nil {
		return nil
	}
	n, _ := syscall.Pread(fd, c.buffer[:size], int64(c.argument(position)))
	return c.buffer[:max(n, 0)]
}

// path reads a path argument, and makes its /proc/self the caller's.
func (c *call) path(position int) (name string, ok bool) {
	data := c.memory(position, pathLimit)
	end := slices.Index(data, 0)
	if end < 0 {
		return "", false
	}
	name = string(data[:end])
	for _, self := range [...]string{"/proc/self", "/proc/thread-self"} {
		if filetree.Contains(self, name) {
			return c.proc() + name[len(self):], true
		}
	}
	return name, true
}

// openSetting opens something empty in place of what the box may not read in /etc. A command can see that the host

// checkProcess lets a call act on the box's processes alone. A group with one of them holds no other,
// since every command begins a session.
func checkProcess(target int, buffer []byte) error {
	inGroup := func(p process) bool { return p.group == -target }
	if target > 0 && isDescendant(target, buffer) || target < -1 && slices.ContainsFunc(processes(buffer), inGroup) {
		return leftToKernel
	}
	return syscall.ESRCH
}
