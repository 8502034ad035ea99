// Package sandbox runs programs confined. It knows nothing of findings or proofs.
//
// A Backend opens Boxes. A Box is one throw-away world: a workspace, private
// temporary directories and a private loopback, in which commands run one after
// another or side by side. Two boxes never share writable state.
package sandbox

import (
	"context"
	"errors"
	"io/fs"
	"net"
)

// Backend is one way to confine programs. It is safe for concurrent use.
type Backend interface {
	Info() Info
	// ScratchDir is where a box opened with this Spec.Scratch has a writable
	// directory outside its workspace. The path adds no character that a shell or URL would alter.
	ScratchDir(name string) string
	Open(ctx context.Context, spec Spec) (Box, error)
	// Close ends every box and waits until no process, mount, cgroup or file of theirs is left.
	Close() error
}

// Info says what a backend enforces on this host.
type Info struct {
	Name      string
	Assurance Assurance
	// Enforced names the mechanisms that are really in force, such as "seccomp" and "cgroup-v1".
	Enforced []string
	// Loopback says that boxes have a private loopback, which callbacks and services need.
	Loopback bool
	// OwnPath says that a workspace appears at Tree.Path.
	OwnPath bool
	// HostTools says that programs come from the host, through Spec.Visible, and not from an image.
	HostTools bool
}

// Spec describes a box. All paths are absolute.
type Spec struct {
	// Workspace may be nil, which gives an empty working directory.
	Workspace *Tree
	// Scratch names the box's ScratchDir: letters and digits, used by one open box at a time.
	Scratch string
	// InScratch maps relative paths there to host directories to show, which must not change. Each is read-only, or a copy.
	InScratch map[string]string
	// Visible are host files and directories seen read-only at their own paths, beside the system's.
	// It and Writable count only with Info.HostTools.
	Visible []string
	// Throwaway are host directories seen through a layer that takes the writes, where Box.Relocate says.
	Throwaway []string
	// Writable are host directories that the box really writes to. They are for
	// Proofgate's own caches, and never for a box that runs a reproducer or a repository's code.
	Writable []string
	// Hidden are host directories that stay out of sight even if the system's or a Visible one holds
	// them, such as a checkout in /usr/src for a box without it. The workspace's layers always do.
	Hidden []string
	// Lang picks the image, for backends that have images.
	Lang   string
	Limits Limits
	// LoopbackOf is a box whose loopback this one shares. They share nothing else.
	LoopbackOf Box
}

// Tree is a workspace: layers merged into one writable, thrown-away directory.
type Tree struct {
	// Path is where it appears, and Aliases are further paths at which it does.
	Path    string
	Aliases []string
	// Layers are listed from the bottom up.
	Layers []*Layer
	// ReadOnly are files and directories, relative to Path, that cannot be changed, removed or replaced.
	ReadOnly []string
	// Mounted has layers to show in place of some of the Throwaway directories, by their real paths.
	Mounted map[string][]*Layer
}

// Layer is a set of changes over the layers below it. It must not change once a box has
// used it: backends keep what they derive from it, by its address, until they close.
type Layer struct {
	// Removed are slash-separated relative paths that are hidden, with all beneath them, in the layers below.
	// "." hides everything.
	Removed []string
	// Dir is a host directory whose contents are then laid on top. It may be "".
	Dir string

	// outside holds what SnapshotAll saved beside the workspace, which takes outsideMB.
	outside   []*Layer
	outsideMB int
}

// Box is one confined world. Its methods are safe for concurrent use.
// Paths given to them are as the workload sees them; relative ones start at Root.
type Box interface {
	// Root is the workspace's path inside the box, and the commands' working directory.
	Root() string
	// Relocate rewrites the host's paths in a text, where the box has the workspace or a throw-away directory elsewhere.
	Relocate(text string) string
	// WriteFiles creates or replaces files and their parent directories.
	WriteFiles(files []File) error
	// Start returns an error wrapping ErrNoProgram if Argv[0] cannot be executed.
	Start(ctx context.Context, command Command) (Process, error)
	// Inspect describes a path without following a final link, blocking, or reading without bound.
	Inspect(path string) (FileState, error)
	// ReadFile returns at most limit bytes of a regular file, or an error wrapping fs.ErrNotExist.
	ReadFile(path string, limit int) ([]byte, error)
	// ReadFrom is ReadFile from an offset on, at the cost of that part alone. Past the end it returns nothing.
	ReadFrom(path string, offset int64, limit int) ([]byte, error)
	// Watch returns what reports whether one of the files has since been opened, changed, moved or linked, or may have been.
	// Listing it or reading its metadata does not count.
	Watch(paths []string) (touched func() bool)
	// Dial connects to a TCP port of the box's loopback: "localhost:80", "[::1]:80" or any of 127.0.0.0/8, and nothing else.
	// The error wraps syscall.ECONNREFUSED if nothing listens. The connection has deadlines, and ends with the box.
	Dial(ctx context.Context, address string) (net.Conn, error)
	// Listen answers every connection to the port, at any address of the loopback, with an empty HTTP 200,
	// and keeps the start of what it sent.
	Listen(port int) error
	// Requests returns what the listener has received, a connection an item, without losing one that was sent before the call.
	Requests() ([][]byte, error)
	// Accepts reports whether something accepts TCP connections on the loopback's port, IPv4 or IPv6.
	Accepts(port int) (bool, error)
	// Snapshot ends every process and saves the workspace's changes, with their modes and times.
	// The layer lasts until the backend closes, or until Release.
	Snapshot(ctx context.Context) (layer *Layer, release func(), err error)
	// SnapshotAll also saves the temporary and home directories. Each box that has the layer starts with a copy of
	// the last such layer's, and with that much more room. The scratch directory is never saved.
	SnapshotAll(ctx context.Context) (layer *Layer, release func(), err error)
	// Close kills everything in the box. The rest of the teardown may go on until the backend closes.
	Close() error
}

// ErrNoProgram says that a command's program is missing or not executable.
var ErrNoProgram = errors.New("no such program")

// Unsupported is Open's error for a box that this backend cannot give, though another might.
type Unsupported struct{ Reason string }

func (u *Unsupported) Error() string { return u.Reason }

// OverCap is the error of a box that a cap has ended, init and all, as when its files fill its memory.
type OverCap struct{ Cap Cap }

func (o *OverCap) Error() string {
	return "the sandbox ran into a limit: raise sandbox." + string(o.Cap) + " in the policy if it needs more"
}

// File is a file to create in a box.
type File struct {
	Path string
	Data []byte
	Mode fs.FileMode
}

// FileState is comparable: two states are equal when nothing about the path changed.
type FileState struct {
	Exists bool
	Mode   fs.FileMode
	Size   int64
	// Digest covers a regular file's content, a link's text or a directory's whole tree; never times.
	Digest string
}
