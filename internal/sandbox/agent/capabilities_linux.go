package agent

import (
	"cmp"
	"syscall"
	"unsafe"

	"proofgate/internal/sandbox/filetree"
)

// The capabilities in use.
const (
	capDacOverride   = 1
	capDacReadSearch = 2
	capSysPtrace     = 19

	// The init keeps these to read what a workload made unreadable, and to see all of its processes.
	keptCapabilities = 1<<capDacOverride | 1<<capDacReadSearch | 1<<capSysPtrace
)

// SetupCapabilities are the ambient capabilities that the holder and a new init need.
func SetupCapabilities() []uintptr {
	const chown, fowner, fsetid, setpcap, netAdmin, sysAdmin, mknod = 0, 3, 4, 8, 12, 21, 27
	return []uintptr{chown, capDacOverride, capDacReadSearch, fowner, fsetid, setpcap, netAdmin, capSysPtrace, sysAdmin, mknod}
}

// capabilities are this thread's, 32 to an item.
type capabilities [2]struct{ effective, permitted, inheritable uint32 }

// exchange is capget(2) or capset(2).
func (c *capabilities) exchange(call uintptr) error {
	header := struct{ version, pid uint32 }{version: 0x20080522}
	_, _, errno := syscall.RawSyscall(call, uintptr(unsafe.Pointer(&header)), uintptr(unsafe.Pointer(c)), 0)
	return filetree.Check(errno)
}

// dropCapabilities empties the inheritable, ambient and bounding sets, so that a command starts with none.
// In a jail that root began, commands keep what lets them reach its toolchains, and Landlock bounds that.
func dropCapabilities(jailed bool) error {
	var sets capabilities
	if err := sets.exchange(syscall.SYS_CAPGET); err != nil {
		return err
	}
	kept, inherited := sets[0].permitted&keptCapabilities, uint32(0)
	if jailed {
		kept &^= 1 << capSysPtrace
		inherited = kept & sets[0].inheritable
		// Without this bit, access(2) ignores capabilities. It fails in an init that has none.
		const noSetuidFixup = 1 << 2
		_ = prctl(syscall.PR_SET_SECUREBITS, noSetuidFixup)
	}
	emptyBoundingSet()
	return (&capabilities{{kept, kept, inherited}}).exchange(syscall.SYS_CAPSET)
}

// withoutCapabilities does something for a command, with no more right to it than the command has.
func withoutCapabilities(do func() error) error {
	var held capabilities
	if err := held.exchange(syscall.SYS_CAPGET); err != nil {
		return err
	}
	lowered := held
	lowered[0].effective, lowered[1].effective = 0, 0
	if err := lowered.exchange(syscall.SYS_CAPSET); err != nil {
		return err
	}
	return cmp.Or(do(), held.exchange(syscall.SYS_CAPSET))
}

// emptyBoundingSet ends past the last capability, or at once in an init that was given none.
func emptyBoundingSet() {
	for capability := uintptr(0); prctl(syscall.PR_CAPBSET_DROP, capability) == nil; {
		capability++
	}
}
