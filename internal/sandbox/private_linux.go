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
	"proofgate/internal/sandbox/wire"
)

// When Proofgate is root, so are a workload's rights to the host's files. This file takes back what only root may read.

// privateFiles remembers, for each directory that boxes are shown, what only root may read in it.
type privateFiles struct {
	// disowned, if set, finds a directory in a mount that shows nothing private, which saves searching it. Or it gives "".
	disowned func(dir string) string
	found    concurrent.Memo[string, []string]
}

// hiddenFrom adds those to a spec's Hidden.
func (p *privateFiles) hiddenFrom(spec Spec) Spec {
	if os.Geteuid() != 0 {
		return spec
	}
	for _, dir := range append([]string{"/usr"}, spec.Visible...) {
		private, _ := p.found.Get(dir, func() ([]string, error) {
			switch end := filetree.Trace(dir).End; {
			case p.disowned != nil && p.disowned(end) != "":
			case end == "/usr":
				return privateInUsr(), nil
			case !filetree.Contains("/usr", end):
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

// disowned is a directory's path in the stage, within one of disownedTrees. It is "" if they lack some of it, or if it
// is private as a whole.
func (n *namespaces) disowned(dir string) string {
	shown, _ := n.disownedDirs.Get(dir, func() (string, error) {
		shown := "disowned" + dir
		if dir == "/usr" {
			shown = "usr"
		} else if n.overlays.holdsMounts(dir) {
			return "", nil
		}
		actual, _ := os.Stat(dir)
		there, err := os.Stat(n.holder.root() + n.stage + "/" + shown)
		if err != nil || !os.SameFile(actual, there) || !there.IsDir() || there.Mode()&0o005 != 0o005 {
			return "", nil //nolint:nilerr // it is searched instead
		}
		return shown, nil
	})
	return shown
}

// disownedTrees are detached mounts, of /usr and of the root's own file system, in which root's files are nobody's, so
// that the kernel gives a workload only what everyone may read. The plan has a holder that inherits them attach them.
// There are none if this is not the host's root, or a file system cannot map ids, as overlays.
func disownedTrees(stage string) (trees []*os.File, plan wire.Plan) {
	if _, _, everyone := idMaps(); !everyone {
		return nil, nil
	}
	users, err := disowningUsers()
	if err != nil {
		return nil, nil
	}
	defer users.Close()
	attributes := &unix.MountAttr{
		Attr_set:    unix.MOUNT_ATTR_IDMAP | unix.MOUNT_ATTR_RDONLY | unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV,
		Propagation: unix.MS_PRIVATE, Userns_fd: uint64(users.Fd()),
	}
	add := func(dir, name string, flags uint) {
		fd, err := unix.OpenTree(unix.AT_FDCWD, dir, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|flags)
		if err != nil {
			return
		}
		if tree := os.NewFile(uintptr(fd), dir); unix.MountSetattr(fd, "", unix.AT_EMPTY_PATH|flags, attributes) != nil {
			tree.Close()
		} else {
			const firstExtra = 3
			plan = append(plan, wire.Step{Action: wire.Attach, Source: strconv.Itoa(firstExtra + len(trees)), Target: stage + "/" + name})
			trees = append(trees, tree)
		}
	}
	add("/usr", "usr", unix.AT_RECURSIVE)
	add("/", "disowned", 0)
	return trees, plan
}

// disowningUsers is a user namespace to take the map from, and only a process can make one.
func disowningUsers() (*os.File, error) {
	ids := []syscall.SysProcIDMap{{ContainerID: 0, HostID: nobodyID, Size: 1}, {ContainerID: 1, HostID: 1, Size: nobodyID - 1}}
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer syscall.Close(ours)
	channel := os.NewFile(uintptr(theirs), "holder")
	defer channel.Close()
	idle := &exec.Cmd{
		Path: "/proc/self/exe", Args: []string{"proofgate", agent.HolderArgument}, Env: agent.Environment(), Stdin: channel,
		SysProcAttr: &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUSER, UidMappings: ids, GidMappings: ids},
	}
	if err := idle.Start(); err != nil {
		return nil, err
	}
	users, err := os.Open("/proc/" + strconv.Itoa(idle.Process.Pid) + "/ns/user")
	_, _ = idle.Process.Kill(), idle.Wait()
	return users, err
}
