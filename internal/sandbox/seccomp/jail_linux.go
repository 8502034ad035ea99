package seccomp

import (
	"golang.org/x/sys/unix"

	"proofgate/internal/sandbox/wire"
)

// Landlock covers truncation from ABI 3, and signals from ABI 6.
const truncateABI, signalABI = 3, 6

// Jail is the rules that go on top of Base where a command shares the host's namespaces. They close
// what this version of Landlock leaves open, and leave the returned calls to the box's init.
func Jail(abi int) (Rules, []wire.Call) {
	denied, missing := Refuse(unix.EPERM), Refuse(unix.ENOSYS)
	rules := Rules{}
	set := func(code Code, numbers ...uint32) {
		for _, number := range numbers {
			rules[number] = code
		}
	}
	// The names of these are the host's. Those that begin their use are among the brokered calls.
	set(missing, unix.SYS_SHMAT, unix.SYS_SHMCTL, unix.SYS_SEMOP, unix.SYS_SEMTIMEDOP, unix.SYS_SEMCTL,
		unix.SYS_MSGSND, unix.SYS_MSGRCV, unix.SYS_MSGCTL, unix.SYS_MQ_UNLINK, unix.SYS_FANOTIFY_INIT)
	// The calls from setxattrat on change attributes, or are newer than these rules.
	const lastCommonNumber = 511
	for number := uint32(unix.SYS_SETXATTRAT); number <= lastCommonNumber; number++ {
		rules[number] = missing
	}
	set(Refuse(unix.EOPNOTSUPP), unix.SYS_SETXATTR, unix.SYS_LSETXATTR, unix.SYS_FSETXATTR, unix.SYS_REMOVEXATTR, unix.SYS_LREMOVEXATTR, unix.SYS_FREMOVEXATTR)
	set(Refuse(unix.EACCES), unix.SYS_BIND, unix.SYS_CONNECT)
	// One of a pair of datagram sockets can send to any address. A raw one is the same.
	rules[unix.SYS_SOCKETPAIR] = Low(1).IfAnyBit(unix.SOCK_DGRAM, Refuse(unix.EACCES), Allow())
	rules[unix.SYS_SECCOMP] = Low(1).IfAnyBit(unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, denied, Allow())

	const setAttributes, setVersion, setExt4Version = 0x401c5820, 0x40087602, 0x40086604
	requests := []uint32{unix.FS_IOC_SETFLAGS, unix.FS_IOC_ENABLE_VERITY, unix.FS_IOC_SET_ENCRYPTION_POLICY, setAttributes, setVersion, setExt4Version}
	if abi < truncateABI {
		rules[unix.SYS_OPENAT2] = missing
	}
	if abi < signalABI {
		// A descriptor's owner is sent its signals.
		const setOwner = 0x8901
		requests = append(requests, setOwner, unix.SIOCSPGRP)
		rules[unix.SYS_FCNTL] = Low(1).IfOneOf([]uint32{unix.F_SETOWN, unix.F_SETOWN_EX}, denied, Allow())
		rules[unix.SYS_PIDFD_SEND_SIGNAL] = missing
	}
	rules[unix.SYS_IOCTL] = Low(1).IfOneOf(requests, denied, Allow())

	calls := brokeredCalls(abi)
	for _, call := range calls {
		rules[call.Number] = brokered(call, abi)
	}
	// The C library tries a Unix socket for every user that it looks up, and HTTP clients try one of IPv6 as they load.
	// Both do well without.
	rules[unix.SYS_SOCKET] = Low(0).IfOneOf([]uint32{unix.AF_UNIX, unix.AF_INET6}, Refuse(unix.EAFNOSUPPORT), rules[unix.SYS_SOCKET])
	// Their first argument can widen the second to all of a user's processes.
	const oneProcess = 1
	rules[unix.SYS_SETPRIORITY] = Low(0).IfOneOf([]uint32{unix.PRIO_PROCESS}, rules[unix.SYS_SETPRIORITY], denied)
	rules[unix.SYS_IOPRIO_SET] = Low(0).IfOneOf([]uint32{oneProcess}, rules[unix.SYS_IOPRIO_SET], denied)
	return rules, calls
}

// brokered asks the init, unless the registers show that it would have nothing to do.
func brokered(call wire.Call, abi int) Code {
	code := give(unix.SECCOMP_RET_USER_NOTIF)
	switch call.Op {
	case wire.OpOnProcess:
		return Low(call.Value-1).IfAbove(0, code, Allow())
	case wire.OpOpen, wire.OpLink, wire.OpUnlink:
		if workingDir := int32(unix.AT_FDCWD); call.Dir != 0 {
			code = Low(call.Dir-1).IfOneOf([]uint32{uint32(workingDir)}, code, Allow())
		}
	}
	if call.Op == wire.OpOpen && abi < truncateABI {
		// O_TRUNC empties a file even if it is not opened for writing.
		flags, refused := Low(call.Flags-1), Refuse(unix.EACCES)
		ifWriting := flags.IfAnyBit(unix.O_WRONLY, flags.IfAnyBit(unix.O_RDWR, refused, code), flags.IfAnyBit(unix.O_RDWR, code, refused))
		return flags.IfAnyBit(unix.O_TRUNC, ifWriting, code)
	}
	return code
}

func brokeredCalls(abi int) []wire.Call {
	calls := append(legacyCalls(), []wire.Call{
		{Number: unix.SYS_OPENAT, Op: wire.OpOpen, Dir: 1, Path: 2, Flags: 3, Value: 4},
		{Number: unix.SYS_LINKAT, Op: wire.OpLink, Dir: 1, Path: 2, Value: 4},
		{Number: unix.SYS_UNLINKAT, Op: wire.OpUnlink, Dir: 1, Path: 2},
		{Number: unix.SYS_FCHMOD, Op: wire.OpChmod, Dir: 1, Value: 2},
		{Number: unix.SYS_FCHMODAT, Op: wire.OpChmod, Dir: 1, Path: 2, Value: 3},
		{Number: unix.SYS_FCHMODAT2, Op: wire.OpChmod, Dir: 1, Path: 2, Value: 3, Flags: 4},
		{Number: unix.SYS_FCHOWN, Op: wire.OpChown, Dir: 1, Value: 2},
		{Number: unix.SYS_FCHOWNAT, Op: wire.OpChown, Dir: 1, Path: 2, Value: 3, Flags: 5},
		{Number: unix.SYS_UTIMENSAT, Op: wire.OpSetNanoseconds, Dir: 1, Path: 2, Value: 3, Flags: 4},
		{Number: unix.SYS_SETPRIORITY, Op: wire.OpOnProcess, Value: 2},
		{Number: unix.SYS_IOPRIO_SET, Op: wire.OpOnProcess, Value: 2},
	}...)
	// The init refuses these itself, so that it can say why a program failed.
	refuse := func(wish string, errno unix.Errno, numbers ...uint32) {
		for _, number := range numbers {
			calls = append(calls, wire.Call{Number: number, Op: wire.OpRefuse, Value: int(errno), Wish: wish})
		}
	}
	refuse("a network socket", unix.EAFNOSUPPORT, unix.SYS_SOCKET)
	refuse("System V memory, semaphores or queues", unix.ENOSYS, unix.SYS_SHMGET, unix.SYS_SEMGET, unix.SYS_MSGGET, unix.SYS_MQ_OPEN)
	// A watch would tell what happens in the host's directories.
	refuse("a watch on files", unix.ENOSYS, unix.SYS_INOTIFY_ADD_WATCH)
	if abi < truncateABI {
		calls = append(calls, wire.Call{Number: unix.SYS_TRUNCATE, Op: wire.OpTruncate, Path: 1, Value: 2})
	}
	onProcess := []uint32{unix.SYS_SCHED_SETAFFINITY, unix.SYS_SCHED_SETSCHEDULER, unix.SYS_SCHED_SETPARAM, unix.SYS_SCHED_SETATTR}
	if abi < signalABI {
		onProcess = append(onProcess, unix.SYS_KILL, unix.SYS_TKILL, unix.SYS_TGKILL, unix.SYS_RT_SIGQUEUEINFO, unix.SYS_RT_TGSIGQUEUEINFO)
	}
	for _, number := range onProcess {
		calls = append(calls, wire.Call{Number: number, Op: wire.OpOnProcess, Value: 1})
	}
	return calls
}
