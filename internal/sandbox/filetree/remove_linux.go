package filetree

import (
	"errors"
	"syscall"
)

// Remove removes name, in the directory dir, with all beneath it.
func Remove(dir int, name string, buffer []byte) error {
	const removeDir = 0x200 // AT_REMOVEDIR
	err := syscall.Unlinkat(dir, name)
	if !errors.Is(err, syscall.EISDIR) {
		return err
	}
	fd, err := Open(dir, name, syscall.O_DIRECTORY, NoLinks|OneMount)
	if err != nil {
		return err
	}
	defer syscall.Close(fd)
	names, err := Names(fd, buffer)
	for i := 0; i < len(names) && err == nil; i++ {
		err = Remove(fd, names[i], buffer)
	}
	if err != nil {
		return err
	}
	_, _, errno := syscall.Syscall(syscall.SYS_UNLINKAT, uintptr(dir), uintptr(CString(name)), removeDir)
	return Check(errno)
}
