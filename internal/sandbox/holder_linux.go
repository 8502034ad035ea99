package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"proofgate/internal/sandbox/agent"
	"proofgate/internal/sandbox/wire"
)

// holder is the process that owns a run's user namespace and prepared mounts, and starts each init.
type holder struct {
	command *exec.Cmd
	// inits says how to start each. RLIMIT_NPROC counts within a user namespace of the box's own.
	inits wire.Spawn

	mutex  sync.Mutex
	socket wire.Socket
	// answers owns the socket's descriptor, and lets a caller wait without holding a thread.
	answers *os.File
}

// startHolder takes the mounts that the plan attaches.
func startHolder(plan wire.Plan, inits wire.Spawn, mounts []*os.File) (*holder, error) {
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	channel := os.NewFile(uintptr(theirs), "holder")
	uids, gids, everyone := idMaps()
	h := &holder{inits: inits, socket: wire.Socket{FD: ours}, answers: pollable(ours), command: &exec.Cmd{
		Path: "/proc/self/exe", Args: []string{"proofgate", agent.HolderArgument}, Env: agent.Environment(), Dir: "/",
		Stdin: channel, ExtraFiles: mounts,
		SysProcAttr: &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS | syscall.CLONE_NEWPID,
			UidMappings: uids, GidMappings: gids, GidMappingsEnableSetgroups: everyone,
			Credential:  &syscall.Credential{Uid: boxID, Gid: boxID, NoSetGroups: !everyone},
			AmbientCaps: agent.SetupCapabilities(), Setsid: true,
		},
	}}
	err = startDrowsy(h.command)
	channel.Close()
	if err != nil {
		h.answers.Close()
		return nil, fmt.Errorf("creating a user namespace: %w", err)
	}
	if _, err := h.call(wire.KindBuild, &plan); err != nil {
		h.close()
		return nil, err
	}
	return h, nil
}

// startDrowsy starts a process whose timers, and its descendants', may fire late. The Go runtime's
// monitor thread otherwise wakes every 20 microseconds, which is a tenth of a box's cost. An init
// restores the usual slack on the thread that keeps time and starts commands.
func startDrowsy(command *exec.Cmd) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(20*time.Millisecond), 0, 0, 0) == nil {
		defer func() { _ = unix.Prctl(unix.PR_SET_TIMERSLACK, 0, 0, 0, 0) }() // Zero restores the default.
	}
	return command.Start()
}

// root is where this process sees the holder's mounts.
func (h *holder) root() string { return "/proc/" + strconv.Itoa(h.command.Process.Pid) + "/root" }

func (h *holder) call(kind wire.Kind, message wire.Message, descriptors ...int) ([]int, error) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	err := h.socket.Send(kind, message, descriptors...)
	if err == nil {
		err = awaitReadable(h.answers)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errBoxEnded, err)
	}
	frame, received, err := h.socket.Receive()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errBoxEnded, err)
	}
	return received, decodeAnswer(frame, nil)
}

// close returns once every process of every box has ended.
func (h *holder) close() {
	_ = h.command.Process.Kill()
	_ = h.command.Wait() // It was killed.
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.answers.Close()
	h.socket.FD = -1
}

// initProcess is a started init: PID 1 of new namespaces, not yet confined.
type initProcess struct {
	link  *link
	pidfd *os.File
}

// spawn starts an init, on the loopback of another if that is not nil.
func (h *holder) spawn(loopbackOf *initProcess) (*initProcess, error) {
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer syscall.Close(theirs)
	var received []int
	if loopbackOf == nil {
		received, err = h.call(wire.KindSpawn, &h.inits, theirs)
	} else if loopbackOf.withPidfd(func(other int) { received, err = h.call(wire.KindSpawn, &h.inits, theirs, other) }) != nil {
		err = errors.New("the sandbox whose loopback is to be shared has ended")
	}
	if err == nil && len(received) != 1 {
		err = fmt.Errorf("receiving a sandbox's descriptor: %w", syscall.EMFILE)
	}
	// A descriptor that does not block can be closed while it is being read.
	if err == nil {
		err = syscall.SetNonblock(ours, true)
	}
	if err != nil {
		syscall.Close(ours)
		return nil, err
	}
	return &initProcess{link: newLink(os.NewFile(uintptr(ours), "box")), pidfd: pollable(received[0])}, nil
}

func (p *initProcess) withPidfd(use func(fd int)) error {
	raw, err := p.pidfd.SyscallConn()
	if err != nil {
		return err
	}
	return raw.Control(func(fd uintptr) { use(int(fd)) })
}

// kill ignores failure, which means that the init has ended.
func (p *initProcess) kill() {
	_ = p.withPidfd(func(fd int) { _ = unix.PidfdSendSignal(fd, unix.SIGKILL, nil, 0) })
	p.link.stream.Close()
}

// wait returns when the init has ended, which the kernel lets it do only after all the others.
func (p *initProcess) wait() error {
	defer p.pidfd.Close()
	return awaitReadable(p.pidfd)
}
