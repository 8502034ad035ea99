package daemon

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"
)

// elsewhere also suits hooks install, which starts a daemon and has no --socket.
const elsewhere = "name another path in PROOFGATE_DAEMON_SOCKET, or in the daemon's --socket"

// Listener is the daemon's socket.
type Listener struct {
	unix    *net.UnixListener
	path    string
	file    fs.FileInfo
	closing sync.Once
}

// Listen makes the socket, with mode 0600. It replaces a dead daemon's, and nothing else.
func Listen(path string) (*Listener, error) {
	if path == "" {
		return nil, errors.New("there is no place for the daemon's socket\nset XDG_RUNTIME_DIR or HOME")
	}
	if limit := len(syscall.RawSockaddrUnix{}.Path) - 1; len(path) > limit {
		return nil, fmt.Errorf("the socket path %s is longer than the system's limit of %d bytes\n%s", path, limit, elsewhere)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	// Of two daemons that start together, the second must not take the first one's new socket for a dead one.
	unlock, err := lockDirectory(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := removeDead(path); err != nil {
		return nil, err
	}
	config := net.ListenConfig{Control: restrictBeforeBind}
	bound, err := config.Listen(context.Background(), "unix", path)
	if err != nil {
		return nil, err
	}
	listener := &Listener{unix: bound.(*net.UnixListener), path: path}
	if err = os.Chmod(path, 0o600); err == nil {
		listener.file, err = os.Lstat(path)
	}
	if err != nil {
		return nil, errors.Join(err, bound.Close())
	}
	listener.unix.SetUnlinkOnClose(false)
	return listener, nil
}

func removeDead(path string) error {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if info.Mode().Type() != fs.ModeSocket {
		return fmt.Errorf("%s exists and is not a socket\nmove it, or %s", path, elsewhere)
	}
	conn, err := net.DialTimeout("unix", path, time.Second)
	if errors.Is(err, syscall.ECONNREFUSED) {
		return os.Remove(path)
	}
	if err != nil {
		return fmt.Errorf("cannot tell whether a daemon is running at %s: %w\nremove it if none is, or %s", path, err, elsewhere)
	}
	conn.Close()
	return fmt.Errorf("a daemon is already running at %s\nuse that one, or %s", path, elsewhere)
}

// Close removes the socket, unless another daemon's has taken its place.
func (l *Listener) Close() {
	l.closing.Do(func() {
		if now, err := os.Lstat(l.path); err == nil && os.SameFile(now, l.file) {
			os.Remove(l.path)
		}
		l.unix.Close()
	})
}
