package agent

import (
	"errors"
	"slices"
	"syscall"
	"time"
	"unsafe"

	"proofgate/internal/sandbox/wire"
)

// supervise reaps, enforces deadlines and caps, and reports the commands that have ended.
func (s *server) supervise() {
	if !s.busy() {
		return
	}
	childless := s.reap()
	now := time.Now()
	settling := false
	for _, c := range s.commands {
		settling = settling || !c.running() && !c.reported
	}
	if settling || !now.Before(s.watchdog.due) {
		if hit := s.watchdog.check(s, childless); hit != wire.NoCap {
			s.stopAll(wire.StopCap, hit)
		}
	}
	for _, c := range s.commands {
		if c.running() && !c.deadline.IsZero() && now.After(c.deadline) {
			s.stop(c, wire.StopTimeout)
		}
		s.settle(c, childless, now)
	}
}

func (s *server) busy() bool {
	for _, c := range s.commands {
		if !c.gone {
			return true
		}
	}
	return false
}

// settle looks after a command whose first process has ended, or is being killed.
func (s *server) settle(c *command, childless bool, now time.Time) {
	if c.gone || !childless && !c.dying && (c.running() || c.reported) {
		return
	}
	var all []process
	if !childless {
		all = processes(s.buffer)
	}
	s.measure(c, all)
	left := 0
	for _, p := range all {
		if s.owner(p.pid) == c {
			left++
			if c.dying {
				signal(p.pid, syscall.SIGKILL)
			}
		}
	}
	c.gone = left == 0 && !c.running()
	if !c.reported && !c.running() && (c.gone || !c.dying && now.Sub(c.ended) >= grace) {
		s.report(c)
	}
}

// measure is a command's CPU time. It never falls, though the kernel forgets children that nobody waits for.
func (s *server) measure(c *command, all []process) time.Duration {
	total := c.reaped
	for _, p := range all {
		if s.owner(p.pid) == c {
			total += p.cpu
		}
	}
	c.exit.CPU = max(c.exit.CPU, total)
	return c.exit.CPU
}

// reap waits for every child that has ended, and reports whether no child is left.
func (s *server) reap() (childless bool) {
	for {
		pid, err := endedChild()
		if pid == 0 {
			return errors.Is(err, syscall.ECHILD)
		}
		c := s.owner(pid)
		var status syscall.WaitStatus
		var usage syscall.Rusage
		if _, err := syscall.Wait4(pid, &status, syscall.WALL, &usage); err != nil {
			return false
		}
		if !status.Exited() && !status.Signaled() {
			// A child that asked to be traced by its parent has stopped; let it go on.
			_, _, _ = syscall.RawSyscall6(syscall.SYS_PTRACE, syscall.PTRACE_DETACH, uintptr(pid), 0, uintptr(status.StopSignal()), 0, 0)
			continue
		}
		c.reaped += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
		if pid == c.pid && c.running() {
			c.ended, c.exit.Status = time.Now(), uint32(status)
			closeOnce(&c.pidfd)
		}
	}
}

// endedChild finds a zombie and leaves it be, so that its mark can still be read.
func endedChild() (int, error) {
	const anyChild = 0
	var info struct {
		_   [3]int32
		_   [0]uintptr
		pid int32
		_   [28]int32
	}
	_, _, errno := syscall.RawSyscall6(syscall.SYS_WAITID, anyChild, 0, uintptr(unsafe.Pointer(&info)),
		syscall.WEXITED|syscall.WNOHANG|syscall.WNOWAIT|syscall.WALL, 0, 0)
	if errno != 0 {
		return 0, errno
	}
	return int(info.pid), nil
}

// stop starts killing a command and its descendants; settle goes on until none is left.
func (s *server) stop(c *command, why wire.Stop) {
	if c.gone || c.dying {
		return
	}
	c.dying = true
	if c.running() {
		c.exit.Stopped = why
		signal(-c.pid, syscall.SIGKILL)
	}
	s.settle(c, false, time.Now())
}

// terminate signals a command's own group and its daemons. A server that gives its workers groups ends them itself.
func (s *server) terminate(c *command) {
	for _, p := range processes(s.buffer) {
		if s.owner(p.pid) == c && (p.group == c.pid || p.parent == syscall.Getpid()) {
			signal(p.pid, syscall.SIGTERM)
		}
	}
}

func (s *server) stopAll(why wire.Stop, hit wire.Cap) {
	s.signalAll(syscall.SIGKILL)
	for _, c := range s.commands {
		if c.exit.Hit == wire.NoCap {
			c.exit.Hit = hit
		}
		s.stop(c, why)
	}
}

// endEverything returns when no process but the init is left.
func (s *server) endEverything() {
	if len(s.commands) == 0 {
		return
	}
	s.stopAll(wire.StopKilled, wire.NoCap)
	for !s.reap() {
		s.signalAll(syscall.SIGKILL)
		pause := syscall.NsecToTimespec(int64(time.Millisecond))
		_ = syscall.Nanosleep(&pause, nil) // A child's end cuts it short.
	}
	s.supervise()
}

func (s *server) signalAll(sig syscall.Signal) {
	if syscall.Getpid() == 1 {
		signal(-1, sig)
		return
	}
	// A process that keeps forking and exiting is gone when its turn comes, but it leaves the init a
	// zombie each time, until RLIMIT_NPROC stops it. So when the count stands still, none was missed.
	for before := -1; ; {
		all := processes(s.buffer)
		for _, p := range slices.Backward(all) {
			signal(p.pid, sig)
		}
		if sig != syscall.SIGKILL || len(all) <= before {
			return
		}
		before = len(all)
	}
}

// signal ignores failure, which means that the process has ended.
func signal(pid int, sig syscall.Signal) { _ = syscall.Kill(pid, sig) }
