package agent

import (
	"cmp"
	"syscall"
	"unsafe"

	"proofgate/internal/sandbox/wire"
)

// raiseLoopback also gives the interface a second address of each family. With none but 127.0.0.1 and ::1, glibc
// answers no lookup for one family that has AI_ADDRCONFIG, not even of localhost.
func raiseLoopback() error {
	type interfaceRequest struct {
		name [16]byte
		// first is the flags, or an address's family.
		first, _ uint16
		address  [4]byte
		_        [16]byte
	}
	up := interfaceRequest{name: [16]byte{'l', 'o'}, first: syscall.IFF_UP | syscall.IFF_LOOPBACK | syscall.IFF_RUNNING}
	second := interfaceRequest{name: [16]byte{'l', 'o', ':', '1'}, first: syscall.AF_INET, address: [4]byte{127, 0, 0, 2}}
	err := cmp.Or(
		configure(syscall.AF_INET, syscall.SIOCSIFFLAGS, unsafe.Pointer(&up)),
		configure(syscall.AF_INET, syscall.SIOCSIFADDR, unsafe.Pointer(&second)),
	)
	private := struct {
		address                [16]byte
		prefixBits, ifaceIndex uint32
	}{[16]byte{0: 0xfd, 15: 1}, 128, 1}
	_ = configure(syscall.AF_INET6, syscall.SIOCSIFADDR, unsafe.Pointer(&private)) // A kernel may have no IPv6.
	return wire.Fail("bring the loopback up", "", err)
}

func configure(family int, request uintptr, argument unsafe.Pointer) error {
	fd, err := syscall.Socket(family, syscall.SOCK_DGRAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer syscall.Close(fd)
	return ioctl(fd, request, argument)
}
