package seccomp

import (
	"golang.org/x/sys/unix"

	"proofgate/internal/sandbox/wire"
)

const architecture = unix.AUDIT_ARCH_X86_64

// legacyCalls are the older forms, which newer architectures lack, of the calls that an init decides on.
func legacyCalls() []wire.Call {
	return []wire.Call{
		{Number: unix.SYS_OPEN, Op: wire.OpOpen, Path: 1, Flags: 2, Value: 3},
		{Number: unix.SYS_LINK, Op: wire.OpLink, Path: 1, Value: 2},
		{Number: unix.SYS_UNLINK, Op: wire.OpUnlink, Path: 1},
		{Number: unix.SYS_CHMOD, Op: wire.OpChmod, Path: 1, Value: 2},
		{Number: unix.SYS_CHOWN, Op: wire.OpChown, Path: 1, Value: 2},
		{Number: unix.SYS_LCHOWN, Op: wire.OpChown, Path: 1, Value: 2, NoFollow: true},
		{Number: unix.SYS_UTIME, Op: wire.OpSetSeconds, Path: 1, Value: 2},
		{Number: unix.SYS_UTIMES, Op: wire.OpSetMicroseconds, Path: 1, Value: 2},
		{Number: unix.SYS_FUTIMESAT, Op: wire.OpSetMicroseconds, Dir: 1, Path: 2, Value: 3},
	}
}

func legacyMoves() []wire.Call {
	return []wire.Call{{Number: unix.SYS_RENAME, Op: wire.OpMove, Path: 1, Value: 2}, {Number: unix.SYS_LINK, Op: wire.OpCopy, Path: 1, Value: 2}}
}
