package seccomp

import (
	"maps"
	"math"

	"golang.org/x/sys/unix"

	"proofgate/internal/sandbox/wire"
)

const namespaceFlags = unix.CLONE_NEWNS | unix.CLONE_NEWCGROUP | unix.CLONE_NEWUTS | unix.CLONE_NEWIPC |
	unix.CLONE_NEWUSER | unix.CLONE_NEWPID | unix.CLONE_NEWNET

// Base is the rules of every box. A backend may add to them before it assembles them.
//
// ptrace stays allowed, because LeakSanitizer needs it; the init is not dumpable.
func Base(diskBytes int64) Rules {
	denied, missing := Refuse(unix.EPERM), Refuse(unix.ENOSYS)
	rules := Rules{}
	for _, number := range []uint32{
		unix.SYS_MOUNT, unix.SYS_UMOUNT2, unix.SYS_PIVOT_ROOT, unix.SYS_CHROOT, unix.SYS_SETNS, unix.SYS_MOUNT_SETATTR,
		unix.SYS_OPEN_TREE, unix.SYS_MOVE_MOUNT, unix.SYS_FSOPEN, unix.SYS_FSCONFIG, unix.SYS_FSMOUNT, unix.SYS_FSPICK,
		unix.SYS_OPEN_TREE_ATTR, unix.SYS_OPEN_BY_HANDLE_AT, unix.SYS_QUOTACTL, unix.SYS_QUOTACTL_FD,
		unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_KEYCTL,
		unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD, unix.SYS_SYSLOG,
		unix.SYS_INIT_MODULE, unix.SYS_FINIT_MODULE, unix.SYS_DELETE_MODULE, unix.SYS_KEXEC_LOAD,
		unix.SYS_REBOOT, unix.SYS_SWAPON, unix.SYS_SWAPOFF, unix.SYS_ACCT,
	} {
		rules[number] = denied
	}
	// A filter cannot see what these do, and their callers fall back when they are missing.
	for _, number := range []uint32{unix.SYS_CLONE3, unix.SYS_IO_URING_SETUP, unix.SYS_IO_URING_ENTER, unix.SYS_IO_URING_REGISTER} {
		rules[number] = missing
	}
	rules[unix.SYS_CLONE] = Low(0).IfAnyBit(namespaceFlags, denied, Allow())
	rules[unix.SYS_UNSHARE] = Low(0).IfAnyBit(namespaceFlags|unix.CLONE_NEWTIME, denied, Allow())
	rules[unix.SYS_IOCTL] = Low(1).IfOneOf([]uint32{unix.TIOCSTI, unix.TIOCLINUX}, denied, Allow())
	// Other families, such as AF_VSOCK, reach past a network namespace.
	rules[unix.SYS_SOCKET] = Low(0).IfOneOf([]uint32{unix.AF_UNIX, unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK}, Allow(), Refuse(unix.EAFNOSUPPORT))
	rules[unix.SYS_SOCKETPAIR] = Low(0).IfOneOf([]uint32{unix.AF_UNIX}, Allow(), Refuse(unix.EAFNOSUPPORT))

	// The core limit stays as the init set it; sanitizers abort if they are told so.
	core, pretend := []uint32{unix.RLIMIT_CORE}, Refuse(0)
	rules[unix.SYS_SETRLIMIT] = Low(0).IfOneOf(core, pretend, Allow())
	// Lowering another process's limits would be a way to kill the init.
	setLimit := Low(0).IfAbove(0, denied, Low(1).IfOneOf(core, pretend, Allow()))
	rules[unix.SYS_PRLIMIT64] = Low(2).IfAbove(0, setLimit, High(2).IfAbove(0, setLimit, Allow()))

	// An allocation beyond the disk cap would fail unseen. Told that it is unsupported, libc writes instead.
	unsupported := Refuse(unix.EOPNOTSUPP)
	rules[unix.SYS_FALLOCATE] = High(3).IfAbove(0, unsupported, Low(3).IfAbove(uint32(min(diskBytes, math.MaxUint32)), unsupported, Allow()))
	return rules
}

// WithMoves leaves the returned calls, which rename and link, to the box's init.
func (r Rules) WithMoves() (Rules, []wire.Call) {
	calls := append(legacyMoves(), []wire.Call{
		{Number: unix.SYS_RENAMEAT, Op: wire.OpMove, Dir: 1, Path: 2, NewDir: 3, Value: 4},
		{Number: unix.SYS_RENAMEAT2, Op: wire.OpMove, Dir: 1, Path: 2, NewDir: 3, Value: 4, Flags: 5},
		{Number: unix.SYS_LINKAT, Op: wire.OpCopy, Dir: 1, Path: 2, NewDir: 3, Value: 4, Flags: 5},
	}...)
	rules := maps.Clone(r)
	for _, call := range calls {
		rules[call.Number] = give(unix.SECCOMP_RET_USER_NOTIF)
	}
	rules[unix.SYS_RENAMEAT2] = Low(5).IfOneOf([]uint32{wire.OwnMove}, Allow(), rules[unix.SYS_RENAMEAT2])
	return rules, calls
}
