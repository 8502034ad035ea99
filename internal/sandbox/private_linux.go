package sandbox

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"proofgate/internal/concurrent"
	"proofgate/internal/sandbox/agent"
	"proofgate/internal/sandbox/filetree"
)

// When Proofgate is root, so are a workload's rights to the host's files. This file takes back what only root may read.

// privateFiles remembers, for each directory that boxes are shown, what only root may read in it.
type privateFiles struct {
	// disowned says that boxes see /usr through disownedUsr, which saves searching it.
	disowned bool
	found    concurrent.Memo[string, []string]
}

// hiddenFrom adds those to a spec's Hidden.
func (p *privateFiles) hiddenFrom(spec Spec) Spec {
	if os.Geteuid() != 0 {
		return spec
	}
	if !p.disowned {
		spec.Hidden = slices.Concat(spec.Hidden, privateInUsr())
	}
	for _, dir := range spec.Visible {
		private, _ := p.found.Get(dir, func() ([]string, error) {
			if end := filetree.Trace(dir).End; !filetree.Contains("/usr", end) {
				return privateIn(end), nil
			}
			return nil, nil
		})
		spec.Hidden = slices.Concat(spec.Hidden, private)
	}
	return spec
}

var privateInUsr = sync.OnceValue(func() []string { return privateIn("/usr") })

// privateIn finds nothing in a tree that is private as a whole, where modes tell no secret from a library. It does
// not search a directory that nobody may write to, which is an unpacked archive such as a Go module. Fedora's
// /usr/lib is no such archive.
func privateIn(dir string) (private []string) {
	_ = filepath.WalkDir(dir, func(name string, entry fs.DirEntry, _ error) error {
		var stat syscall.Stat_t
		if entry == nil || entry.Type() == fs.ModeSymlink || syscall.Lstat(name, &stat) != nil {
			return nil //nolint:nilerr // what has gone needs no hiding
		}
		isPrivate := stat.Mode&syscall.S_IROTH == 0
		if isPrivate && name != dir {
			private = append(private, name)
		}
		if entry.IsDir() && (isPrivate || stat.Mode&syscall.S_IWUSR == 0 && filepath.Dir(name) != "/usr") {
			return fs.SkipDir
		}
		return nil
	})
	return private
}

// disownedUsr is a detached mount of /usr in which root's files are nobody's, so that the kernel gives a workload only
// what everyone may read. It is nil if this is not the host's root, or a file system there cannot map ids, as overlays.
func disownedUsr() *os.File {
	if _, _, everyone := idMaps(); !everyone {
		return nil
	}
	fd, err := unix.OpenTree(unix.AT_FDCWD, "/usr", unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE)
	if err != nil {
		return nil
	}
	tree := os.NewFile(uintptr(fd), "/usr")
	if disown(fd) != nil {
		tree.Close()
		return nil
	}
	return tree
}

// disown takes the map from a user namespace, and only a process can make one.
func disown(tree int) error {
	ids := []syscall.SysProcIDMap{{ContainerID: 0, HostID: nobodyID, Size: 1}, {ContainerID: 1, HostID: 1, Size: nobodyID - 1}}
	ours, theirs, err := socketPair()
	if err != nil {
		return err
	}
	defer syscall.Close(ours)
	channel := os.NewFile(uintptr(theirs), "holder")
	defer channel.Close()
	idle := &exec.Cmd{
		Path: "/proc/self/exe", Args: []string{"proofgate", agent.HolderArgument}, Env: agent.Environment(), Stdin: channel,
		SysProcAttr: &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUSER, UidMappings: ids, GidMappings: ids},
	}
	if err := idle.Start(); err != nil {
		return err
	}
	users, err := os.Open("/proc/" + strconv.Itoa(idle.Process.Pid) + "/ns/user")
	_, _ = idle.Process.Kill(), idle.Wait()
	if err != nil {
		return err
	}
	defer users.Close()
	return unix.MountSetattr(tree, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &unix.MountAttr{
		Attr_set:    unix.MOUNT_ATTR_IDMAP | unix.MOUNT_ATTR_RDONLY | unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV,
		Propagation: unix.MS_PRIVATE, Userns_fd: uint64(users.Fd()),
	})
}
