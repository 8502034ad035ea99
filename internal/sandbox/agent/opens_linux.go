package agent

import (
	"errors"
	"path"
	"strconv"
	"syscall"
	"unsafe"

	"proofgate/internal/sandbox/filetree"
	"proofgate/internal/sandbox/wire"
)

// redirected is where an argument's path leads instead, or "". No command can put a link there.
func (c *call) redirected(name string, writing bool) string {
	name = path.Clean(name)
	for _, r := range c.jail.Redirects {
		if filetree.Contains(r.From, name) && (r.Writable || !writing) {
			return r.To + name[len(r.From):]
		}
	}
	return ""
}

func (c *call) open() error {
	name, _ := c.path(c.Path)
	flags := int(int32(c.argument(c.Flags)))
	if !path.IsAbs(name) || flags&filetree.PathOnly != 0 {
		return leftToKernel
	}
	writing := flags&(syscall.O_ACCMODE|syscall.O_CREAT|syscall.O_TRUNC) != 0
	fd, err := -1, error(leftToKernel)
	if other := c.redirected(name, writing); other != "" {
		fd, err = syscall.Open(other, flags|syscall.O_CLOEXEC, uint32(c.argument(c.Value)))
	} else if !writing && filetree.Contains("/proc", name) {
		fd, err = openInProc(name, flags, c.buffer)
	} else if !writing && filetree.Contains("/etc", path.Clean(name)) {
		fd, err = c.jail.openSetting(name)
	} else if dir := path.Dir(name); name == "/dev/ptmx" || writing && (dir == "/tmp" || dir == "/var/tmp") {
		c.Wish = "access to " + name
	}
	if err != nil {
		return err
	}
	defer syscall.Close(fd)
	const andRespond = 2
	addition := struct {
		id                     uint64
		flags, fd, _, newFlags uint32
	}{id: c.notice.id, flags: andRespond, fd: uint32(fd), newFlags: uint32(flags & syscall.O_CLOEXEC)}
	if err := ioctl(c.source, ioctlAddFD, unsafe.Pointer(&addition)); err != nil {
		return err
	}
	return answered
}

// has it, and the likes of git give up on settings that exist and cannot be read.
func (j *jail) openSetting(name string) (int, error) {
	fd, err := syscall.Open(name, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY|syscall.O_CLOEXEC, 0)
	closeOnce(&fd)
	var stat syscall.Stat_t
	if err != syscall.EACCES || syscall.Stat(name, &stat) != nil {
		return -1, leftToKernel
	}
	standIn := wire.Blank
	if stat.Mode&syscall.S_IFMT == syscall.S_IFDIR {
		standIn = wire.Void
	}
	return syscall.Open(j.Private+standIn, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
}

// openInProc opens a file about one of the box's own processes, which no Landlock rule can name ahead.
func openInProc(name string, flags int, buffer []byte) (int, error) {
	_, rest := filetree.Cut(name[1:], '/')
	number, rest := filetree.Cut(rest, '/')
	pid, err := strconv.Atoi(number)
	rest = path.Clean("./" + rest)
	// The network's tables there are the host's.
	aboutNetwork := false
	for parts := rest; parts != ""; {
		var part string
		part, parts = filetree.Cut(parts, '/')
		aboutNetwork = aboutNetwork || part == "net"
	}
	if err != nil || aboutNetwork || !isDescendant(pid, buffer) {
		return -1, leftToKernel
	}
	dir, err := filetree.Open(filetree.WorkingDir, "/proc/"+number, filetree.PathOnly, filetree.NoLinks)
	if err != nil {
		return -1, err
	}
	defer syscall.Close(dir)
	fd, err := filetree.Open(dir, rest, flags&(syscall.O_DIRECTORY|syscall.O_NONBLOCK), filetree.Beneath|filetree.NoLinks)
	if err != nil && !errors.Is(err, syscall.ENOENT) {
		return -1, leftToKernel // A link there leads to a file that Landlock can judge.
	}
	return fd, err
}

// changeName links and unlinks in a redirected directory, as sem_open and shm_unlink do.
func (c *call) changeName() error {
	name, _ := c.path(c.Path)
	if name = c.redirected(name, true); name == "" {
		return leftToKernel
	}
	if c.Op == wire.OpUnlink {
		return syscall.Unlink(name)
	}
	other, _ := c.path(c.Value)
	if other = c.redirected(other, true); other == "" {
		return syscall.EXDEV
	}
	return syscall.Link(name, other)
}
