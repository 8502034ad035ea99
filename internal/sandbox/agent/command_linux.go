package agent

import (
	"errors"
	"path"
	"slices"
	"syscall"
	"time"

	"proofgate/internal/sandbox/wire"
)

const (
	// grace is how long a command's descendants may go on before it is reported as ended.
	grace = 500 * time.Millisecond
	// recheck is how often the loop looks for descendants that it is waiting for.
	recheck = 5 * time.Millisecond
	// firstMark is far above any real number of file locks.
	firstMark = 1 << 30

	shell = "/bin/sh"
)

// command is a started program and its descendants.
//
// They are told from those of other commands by a mark that every child inherits, that survives
// setsid and exec, and that can be read from a zombie: the hard RLIMIT_LOCKS, which Linux does not use.
type command struct {
	id, pid int
	mark    uint64
	// These are -1 once closed.
	pidfd int
	pipes [2]int
	// calls is where a jailed command's system calls wait for the init.
	calls int

	started, deadline, ended time.Time
	// reaped is the CPU time of the descendants that the init has waited for.
	reaped time.Duration
	exit   wire.Exit

	dying    bool // its processes are killed on sight
	reported bool // its Exit was sent
	gone     bool // none of its processes is left
}

func (s *server) start(frame wire.Frame) error {
	var request wire.Start
	if frame.Decode(&request) != nil || len(request.Argv) == 0 || !s.confined {
		return wire.ErrMalformed
	}
	if request.Dir != "" {
		if err := syscall.Access(request.Dir+"/.", mayExecute); err != nil {
			return wire.Fail("enter", request.Dir, err)
		}
	}
	program, err := lookPath(request.Argv[0], request.Env)
	if err != nil {
		return wire.Fail(wire.OpExecute, request.Argv[0], err)
	}
	// As in a shell, a text that names no interpreter is a shell script.
	if err = s.startProgram(frame.ID, program, &request); errors.Is(err, syscall.ENOEXEC) && isText(request.Dir, program, s.buffer) {
		request.Argv = append([]string{shell, program}, request.Argv[1:]...)
		return s.startProgram(frame.ID, shell, &request)
	}
	return err
}

func isText(dir, name string, buffer []byte) bool {
	if !path.IsAbs(name) {
		name = path.Join(dir, name)
	}
	const sample = 128
	return !slices.Contains(readSmall(name, buffer[:sample]), 0)
}

func (s *server) startProgram(id int, program string, request *wire.Start) error {
	c := &command{id: id, mark: firstMark, pidfd: -1, calls: -1, pipes: [2]int{-1, -1}}
	if len(s.commands) > 0 {
		c.mark = s.commands[len(s.commands)-1].mark - 1
	}
	if err := c.start(program, request, s.jail); err != nil {
		closeOnce(&c.pidfd)
		closeOnce(&c.calls)
		closeOnce(&c.pipes[0])
		closeOnce(&c.pipes[1])
		return err
	}
	s.commands = append(s.commands, c)
	return nil
}

func (c *command) start(program string, request *wire.Start, jail *jail) (err error) {
	if c.mark, err = lowerLimit(rlimitLocks, c.mark); err != nil {
		return wire.Fail("mark the command", "", err)
	}
	null, err := syscall.Open("/dev/null", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return wire.Fail("open", "/dev/null", err)
	}
	defer syscall.Close(null)
	files := []uintptr{uintptr(null)}
	for stream := range c.pipes {
		var ends [2]int
		if err = syscall.Pipe2(ends[:], syscall.O_CLOEXEC); err == nil {
			defer syscall.Close(ends[1])
			c.pipes[stream], files = ends[0], append(files, uintptr(ends[1]))
			err = syscall.SetNonblock(ends[0], true)
		}
		if err != nil {
			return wire.Fail("make a pipe", "", err)
		}
	}
	c.started = time.Now()
	if request.Timeout > 0 {
		c.deadline = c.started.Add(request.Timeout)
	}
	if jail != nil {
		return jail.launch(c, program, request, files)
	}
	return wire.Fail(wire.OpExecute, request.Argv[0], c.forkExec(request.Dir, program, request.Argv, request.Env, files))
}

func (c *command) forkExec(dir, program string, argv, env []string, files []uintptr) (err error) {
	c.pid, err = syscall.ForkExec(program, argv, &syscall.ProcAttr{
		Dir: dir, Env: env, Files: files, Sys: &syscall.SysProcAttr{Setsid: true, PidFD: &c.pidfd},
	})
	return err
}

func (c *command) running() bool { return c.ended.IsZero() }

func (c *command) patience() time.Duration {
	switch {
	case c.dying || !c.running() && !c.reported:
		return recheck
	case c.running() && !c.deadline.IsZero():
		return time.Until(c.deadline)
	}
	return idleWait
}

func (s *server) command(id int) *command {
	for _, c := range s.commands {
		if c.id == id {
			return c
		}
	}
	return nil
}

// owner is the command that a process descends from. One that changed its mark goes to the newest.
func (s *server) owner(pid int) *command {
	mark, _ := hardLimit(pid, rlimitLocks)
	owner := s.commands[len(s.commands)-1]
	for _, c := range s.commands {
		if c.pid == pid && c.running() {
			return c
		}
		if c.mark == mark {
			owner = c
		}
	}
	return owner
}

// relay passes on one read's worth of a stream, and reports whether there was any.
func (s *server) relay(c *command, stream int) bool {
	if c.pipes[stream] < 0 {
		return false
	}
	n, err := syscall.Read(c.pipes[stream], s.buffer)
	if n <= 0 {
		if err != syscall.EAGAIN && err != syscall.EINTR {
			closeOnce(&c.pipes[stream])
		}
		return false
	}
	if !c.reported {
		s.chunk = s.buffer[:n]
		s.send(wire.KindStdout+wire.Kind(stream), c.id, &s.chunk)
	}
	return true
}

// report sends what is still in the pipes, and then the exit.
func (s *server) report(c *command) {
	// Survivors may write without end, so stop after the most that an enlarged pipe can hold.
	const maxReads = 32
	for stream := range c.pipes {
		for reads := 0; reads < maxReads && s.relay(c, stream); {
			reads++
		}
	}
	c.exit.Wall, c.exit.Survivors = c.ended.Sub(c.started), !c.gone
	c.reported = true
	s.send(wire.KindExit, c.id, &c.exit)
}
