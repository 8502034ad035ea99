package agent

import (
	"io"
	"syscall"
	"time"
	"unsafe"

	"proofgate/internal/sandbox/filetree"
)

// What package syscall lacks. The numbers are the same on every supported architecture.
const (
	sysOpenTree        = 428
	sysMoveMount       = 429
	sysCloseRange      = 436
	sysMountSetattr    = 442
	sysLandlockCreate  = 444
	sysLandlockAddRule = 445
	sysLandlockEnforce = 446

	prSetChildSubreaper = 36
	prSetNoNewPrivs     = 38

	rlimitNproc = 6
	rlimitLocks = 10

	mayExecute, mayWrite = 1, 2

	pollIn, pollOut = 1, 4
)

func prctl(option, value uintptr) error {
	_, _, errno := syscall.RawSyscall6(syscall.SYS_PRCTL, option, value, 0, 0, 0, 0)
	return filetree.Check(errno)
}

// closeInheritedOnExec keeps descriptors that an ancestor leaked from reaching any child.
func closeInheritedOnExec() error {
	const closeRangeCloexec = 4
	_, _, errno := syscall.RawSyscall(sysCloseRange, 3, uintptr(^uint32(0)), closeRangeCloexec)
	return filetree.Check(errno)
}

// The dispositions that are not handlers.
const (
	defaultAction = 0
	ignoreAction  = 1
)

func setSignalAction(signal syscall.Signal, disposition uintptr) {
	action := [4]uintptr{disposition}
	// It fails only for SIGKILL and SIGSTOP, which keep their default.
	_, _, _ = syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, uintptr(signal), uintptr(unsafe.Pointer(&action)), 0, 8, 0, 0)
}

// resetSignals removes the runtime's handlers, since the kernel drops every signal that a namespace sends
// to its PID 1 unless that has one. The handler for SIGCHLD does nothing but wake the loop.
func resetSignals() {
	for signal := syscall.Signal(1); signal <= 64; signal++ {
		if signal != syscall.SIGCHLD {
			setSignalAction(signal, defaultAction)
		}
	}
}

func unblockSignals() error {
	const setMask = 2
	var none uint64
	_, _, errno := syscall.RawSyscall6(syscall.SYS_RT_SIGPROCMASK, setMask, uintptr(unsafe.Pointer(&none)), 0, 8, 0, 0)
	return filetree.Check(errno)
}

func hardLimit(pid, resource int) (uint64, error) {
	var limit syscall.Rlimit
	_, _, errno := syscall.RawSyscall6(syscall.SYS_PRLIMIT64, uintptr(pid), uintptr(resource), 0, uintptr(unsafe.Pointer(&limit)), 0, 0)
	return limit.Max, filetree.Check(errno)
}

// lowerLimit sets a resource limit to value, or to the hard limit if that is lower, and returns which.
func lowerLimit(resource int, value uint64) (uint64, error) {
	hard, err := hardLimit(0, resource)
	if err != nil {
		return 0, err
	}
	value = min(value, hard)
	return value, syscall.Setrlimit(resource, &syscall.Rlimit{Cur: value, Max: value})
}

type pollFD struct {
	fd              int32
	events, revents int16
}

// poll waits for an event, a signal or the timeout.
func poll(fds []pollFD, timeout time.Duration) error {
	limit := syscall.NsecToTimespec(int64(max(0, timeout)))
	_, _, errno := syscall.Syscall6(syscall.SYS_PPOLL, uintptr(unsafe.Pointer(&fds[0])), uintptr(len(fds)), uintptr(unsafe.Pointer(&limit)), 0, 0, 0)
	if errno == syscall.EINTR {
		return nil
	}
	return filetree.Check(errno)
}

// descriptor is a blocking stream that does not involve the runtime's poller.
type descriptor int

func (d descriptor) Read(data []byte) (int, error) {
	for {
		n, err := syscall.Read(int(d), data)
		switch {
		case err == syscall.EINTR:
		case n == 0 || err == syscall.ECONNRESET:
			return 0, io.EOF
		default:
			return max(n, 0), err
		}
	}
}

func (d descriptor) writeAll(data []byte) error {
	for len(data) > 0 {
		n, err := syscall.Write(int(d), data)
		if err != nil && err != syscall.EINTR {
			return err
		}
		data = data[max(n, 0):]
	}
	return nil
}

// closeOnce closes a descriptor that is -1 while it is not open.
func closeOnce(fd *int) {
	if *fd >= 0 {
		syscall.Close(*fd)
		*fd = -1
	}
}

func closeAll(fds []int) {
	for _, fd := range fds {
		syscall.Close(fd)
	}
}
