package agent

import (
	"io"
	"slices"
	"syscall"

	"proofgate/internal/sandbox/filetree"
	"proofgate/internal/sandbox/wire"
)

// jail confines commands where there are no namespaces.
//
// The init is in a Landlock domain too, since it follows the workload's paths. Each command enters
// a narrower one by way of a launcher, and so can neither signal nor trace the init.
type jail struct {
	wire.Jail
	// ruleset is the commands'.
	ruleset int
}

// The descriptors that a launcher gets beside the command's own three.
const launchSocket, launchRuleset = 3, 4

func newJail(plan wire.Jail) (*jail, error) {
	// Only the init can end the commands, so nothing but the end of its input may end it.
	for _, signal := range [...]syscall.Signal{syscall.SIGPIPE, syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM} {
		setSignalAction(signal, ignoreAction)
	}
	const everything = accessRead | accessWrite
	grants := []grant{{accessRead, plan.Readable}, {accessToFiles &^ accessExecute, plan.Devices}, {everything, plan.Writable}}
	ruleset, err := newRuleset(plan.ABI, everything, grants...)
	if err != nil {
		return nil, wire.Fail("make a Landlock ruleset", "", err)
	}
	plan.Filter = slices.Clone(plan.Filter) // It must outlive its frame.
	grants = append(grants, grant{accessRead, []string{"/proc", ownBinary}}, grant{everything, []string{plan.Private}})
	return &jail{plan, ruleset}, enforceLandlock(plan.ABI, everything, grants...)
}

// owns reports whether a descriptor's file belongs to the box.
func (j *jail) owns(fd int) bool {
	var text [pathLimit]byte
	n, err := syscall.Readlink(filetree.ThroughProc(fd), text[:])
	if err != nil {
		return false
	}
	holds := func(dir string) bool { return filetree.Contains(dir, string(text[:n])) }
	return holds(j.Private) || slices.ContainsFunc(j.Writable, holds)
}

// launch starts a command, and keeps the descriptor on which its calls wait for the init.
func (j *jail) launch(c *command, program string, request *wire.Start, files []uintptr) error {
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return wire.Fail("make a socket pair", "", err)
	}
	defer syscall.Close(pair[0])
	err = c.forkExec(request.Dir, ownBinary, []string{"proofgate", launcherArgument}, Environment(), append(files, uintptr(pair[1]), uintptr(j.ruleset)))
	syscall.Close(pair[1])
	if err != nil {
		return wire.Fail("start a launcher", "", err)
	}
	socket := wire.Socket{FD: pair[0]}
	err = socket.Send(wire.KindStart, &wire.Launch{Start: *request, Program: program, Filter: j.Filter})
	for err == nil {
		var frame wire.Frame
		var received []int
		if frame, received, err = socket.Receive(); len(received) == 1 {
			c.calls = received[0]
		}
		if failure := new(wire.Failure); frame.Kind == wire.KindFailed && frame.Decode(failure) == nil {
			err = failure
		}
	}
	// Executing the program closes the socket.
	if err == io.EOF && c.calls >= 0 { //nolint:errorlint // never wrapped
		wakeOnOneCPU(c.calls)
		return nil
	}
	signal(c.pid, syscall.SIGKILL)
	_, _ = syscall.Wait4(c.pid, nil, 0, nil) // It was killed.
	return wire.Fail("launch", request.Argv[0], err)
}

// becomeCommand is a launcher's whole life. It returns only if it failed.
func becomeCommand() error {
	socket := wire.Socket{FD: launchSocket}
	frame, _, err := socket.Receive()
	var request wire.Launch
	if err == nil {
		err = frame.Decode(&request)
	}
	if err == nil {
		err = enterJail(&socket, request.Filter)
	}
	if err == nil {
		err = wire.Fail(wire.OpExecute, request.Argv[0], syscall.Exec(request.Program, request.Argv, request.Env))
	}
	if err := socket.Send(wire.KindFailed, asFailure(err)); err != nil {
		return err
	}
	return io.EOF
}

func enterJail(socket *wire.Socket, filter []byte) error {
	resetSignals()
	if err := closeInheritedOnExec(); err != nil {
		return err
	}
	if err := enforceRuleset(launchRuleset); err != nil {
		return err
	}
	calls, err := installSeccomp(filter, newListener|waitKillable)
	if err != nil {
		return wire.Fail(wire.OpListen, "", err)
	}
	return socket.Send(wire.KindDone, nil, calls)
}
