package agent

import (
	"os"
	"runtime"
	"syscall"

	"proofgate/internal/sandbox/filetree"
	"proofgate/internal/sandbox/wire"
)

// hold serves as PID 1 of the namespaces that enclose all of a run's boxes. When it ends, the
// kernel kills them all, so nothing outlives Proofgate however Proofgate ends.
//
// A KindSpawn brings the new init's socket and, to share a loopback, the pidfd of another init.
// The answer brings a pidfd.
func hold() error {
	setSignalAction(syscall.SIGCHLD, ignoreAction) // The kernel reaps the inits.
	syscall.Umask(0o022)
	socket := wire.Socket{FD: 0}
	for {
		frame, descriptors, err := socket.Receive()
		if err != nil {
			return err
		}
		var results []int
		if frame.Kind == wire.KindSpawn {
			results, err = spawn(frame, descriptors)
		} else {
			err = prepareHolder(frame)
		}
		closeAll(descriptors)
		if err != nil {
			err = socket.Send(wire.KindFailed, asFailure(err))
		} else {
			err = socket.Send(wire.KindDone, nil, results...)
		}
		if err != nil {
			return err
		}
		closeAll(results)
	}
}

func prepareHolder(frame wire.Frame) error {
	if err := closeInheritedOnExec(); err != nil {
		return wire.Fail("close inherited descriptors", "", err)
	}
	if err := syscall.Mount("", "/", "", syscall.MS_REC|syscall.MS_PRIVATE, ""); err != nil {
		return wire.Fail("make the mounts private", "", err)
	}
	return build(frame)
}

func spawn(frame wire.Frame, descriptors []int) ([]int, error) {
	var request wire.Spawn
	if frame.Decode(&request) != nil || len(descriptors) == 0 {
		return nil, wire.ErrMalformed
	}
	pidfd := -1
	attributes := &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWNS | syscall.CLONE_NEWPID | syscall.CLONE_NEWIPC | syscall.CLONE_NEWUTS,
		PidFD:      &pidfd,
	}
	if request.OwnUser {
		attributes.Cloneflags |= syscall.CLONE_NEWUSER
		attributes.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getuid(), HostID: os.Getuid(), Size: 1}}
		attributes.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getgid(), HostID: os.Getgid(), Size: 1}}
		attributes.AmbientCaps = SetupCapabilities()
	}
	start := func() error {
		channel := uintptr(descriptors[0])
		_, err := syscall.ForkExec(request.Program, []string{"proofgate", InitArgument},
			&syscall.ProcAttr{Dir: request.Dir, Env: Environment(), Files: []uintptr{channel, channel, 2}, Sys: attributes})
		return wire.Fail("start a sandbox's init", "", err)
	}
	var err error
	if len(descriptors) > 1 {
		err = inNetworkOf(descriptors[1], start)
	} else {
		attributes.Cloneflags |= syscall.CLONE_NEWNET
		err = start()
	}
	if err != nil {
		return nil, err
	}
	return []int{pidfd}, nil
}

// inNetworkOf calls do on a thread that joins a process's network namespace and is then discarded.
func inNetworkOf(pidfd int, do func() error) error {
	result := make(chan error)
	go func() {
		runtime.LockOSThread()
		if _, _, errno := syscall.RawSyscall(sysSetns, uintptr(pidfd), syscall.CLONE_NEWNET, 0); errno != 0 {
			result <- wire.Fail("join another sandbox's loopback", "", filetree.Check(errno))
			return
		}
		result <- do()
	}()
	return <-result
}

func asFailure(err error) *wire.Failure {
	return wire.Fail("serve", "a request", err).(*wire.Failure) //nolint:errorlint // Fail returns no other type
}
