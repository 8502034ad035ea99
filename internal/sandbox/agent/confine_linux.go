package agent

import (
	"syscall"
	"unsafe"

	"proofgate/internal/sandbox/filetree"
	"proofgate/internal/sandbox/wire"
)

// confine builds the box around this thread, and gives up the means to undo it.
func (s *server) confine(c *wire.Confinement) error {
	if err := carryOut(c.Plan); err != nil {
		return err
	}
	var err error
	open := func(name string, flags int) int {
		if name == "" || err != nil {
			return -1
		}
		fd, cause := syscall.Open(name, flags|syscall.O_CLOEXEC, 0)
		err = wire.Fail("open", name, cause)
		return fd
	}
	var cgroups []int
	for _, name := range c.Cgroups {
		cgroups = append(cgroups, open(name, syscall.O_WRONLY))
	}
	defer closeAll(cgroups)
	s.changes, s.overlay = open(c.Changes, filetree.PathOnly), c.Overlay
	var disks []int
	for _, name := range c.Disks {
		disks = append(disks, open(name, filetree.PathOnly))
	}
	if err != nil {
		return err
	}
	if err := enter(c, s.buffer); err != nil {
		return err
	}
	if err := s.watchdog.arm(s, c.Watch, diskMeter{dirs: disks, shared: c.Jail.ABI != 0}); err != nil {
		return err
	}
	for i, fd := range cgroups {
		if err := descriptor(fd).writeAll([]byte("0")); err != nil {
			return wire.Fail("join the cgroup", c.Cgroups[i], err)
		}
	}
	if err := restrict(c); err != nil {
		return err
	}
	if err := s.filter(c); err != nil {
		return err
	}
	if c.User != 0 {
		s.unlocker = func(int) bool { return true }
	}
	if c.Jail.ABI != 0 {
		s.jail, err = newJail(c.Jail)
		s.unlocker = s.jail.owns
	}
	return err
}

func enter(c *wire.Confinement, buffer []byte) error {
	if c.Root != "" {
		if err := changeRoot(c.Root); err != nil {
			return err
		}
	}
	if err := syscall.Chdir(c.Dir); err != nil {
		return wire.Fail("enter", c.Dir, err)
	}
	if c.Loopback {
		// A container's is up already, and its engine may forbid more.
		if err := raiseLoopback(); err != nil && c.User == 0 {
			return err
		}
	}
	if c.User != 0 {
		return handOver(c, buffer)
	}
	if err := protect(c); err != nil {
		return err
	}
	for _, alias := range c.Aliases {
		if err := bind(".", alias, 0); err != nil {
			return err
		}
	}
	if c.Hostname != "" {
		if err := syscall.Sethostname([]byte(c.Hostname)); err != nil {
			return wire.Fail("set the host name", "", err)
		}
	}
	return nil
}

func restrict(c *wire.Confinement) error {
	// A limit of one byte also stops dumps that are piped to a host's crash handler; zero does not.
	if _, err := lowerLimit(syscall.RLIMIT_CORE, 1); err != nil {
		return wire.Fail("turn core dumps off", "", err)
	}
	// Sanitizers before LLVM 18 crash at random when mappings are randomised by more than 28 bits.
	// A container may refuse this, and is no less confined for it.
	const addrNoRandomize = 0x40000
	_, _, _ = syscall.RawSyscall(syscall.SYS_PERSONALITY, addrNoRandomize, 0, 0)
	if err := dropCapabilities(c.Jail.ABI != 0); err != nil {
		return wire.Fail("drop capabilities", "", err)
	}
	if err := prctl(syscall.PR_SET_DUMPABLE, 0); err != nil {
		return wire.Fail("shield the init", "", err)
	}
	if err := prctl(prSetNoNewPrivs, 1); err != nil {
		return wire.Fail("set no_new_privs", "", err)
	}
	if len(c.Writable) > 0 {
		return enforceLandlock(LandlockABI(), accessWrite, grant{accessWrite, c.Writable})
	}
	return nil
}

// filter does without moving files where the runtime around Proofgate holds the one listener that there can be.
func (s *server) filter(c *wire.Confinement) error {
	for _, flags := range [...]uintptr{newListener | waitKillable, newListener} {
		if len(c.Moves) == 0 {
			break
		}
		if listener, err := installSeccomp(c.Moves, flags); err == nil {
			s.moves, s.moveCalls = listener, c.MoveCalls
			wakeOnOneCPU(listener)
			return nil
		}
	}
	_, err := installSeccomp(c.Seccomp, 0)
	return wire.Fail("install the seccomp filter", "", err)
}

// Flags of seccomp(2). The second needs Linux 5.19.
const newListener, waitKillable = 1 << 3, 1 << 5

// installSeccomp returns the listener, if the flags ask for one.
func installSeccomp(code []byte, flags uintptr) (int, error) {
	const setFilter, instructionSize = 1, 8
	program := struct {
		length uint16
		code   *byte
	}{uint16(len(code) / instructionSize), &code[0]}
	listener, _, errno := syscall.RawSyscall(sysSeccomp, setFilter, flags, uintptr(unsafe.Pointer(&program)))
	return int(listener), filetree.Check(errno)
}
