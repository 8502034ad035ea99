package sandbox

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// startLinked starts a process with a socket as its standard input and output, and returns the other end.
func startLinked(command *exec.Cmd) (*os.File, error) {
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	channel := os.NewFile(uintptr(theirs), "init")
	defer channel.Close()
	command.Stdin, command.Stdout = channel, channel
	// A descriptor that does not block can be closed while it is being read.
	if err = syscall.SetNonblock(ours, true); err == nil {
		err = command.Start()
	}
	if err != nil {
		syscall.Close(ours)
		return nil, err
	}
	return os.NewFile(uintptr(ours), "box"), nil
}

// awaitOrKill waits for a process whose input has ended.
func awaitOrKill(command *exec.Cmd, patience time.Duration) error {
	defer time.AfterFunc(patience, func() { _ = command.Process.Kill() }).Stop()
	return command.Wait()
}

func socketPair() (ours, theirs int, err error) {
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	return pair[0], pair[1], os.NewSyscallError("socketpair", err)
}

// pollable registers a descriptor with the runtime's poller, and leaves it blocking.
func pollable(fd int) *os.File {
	// Neither call can fail on an open descriptor.
	_ = syscall.SetNonblock(fd, true)
	defer func() { _ = syscall.SetNonblock(fd, false) }()
	return os.NewFile(uintptr(fd), "sandbox")
}

func awaitReadable(file *os.File) error {
	raw, err := file.SyscallConn()
	if err != nil {
		return err
	}
	return raw.Read(func(fd uintptr) bool {
		for {
			if ready, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0); !errors.Is(err, unix.EINTR) {
				return ready > 0
			}
		}
	})
}
