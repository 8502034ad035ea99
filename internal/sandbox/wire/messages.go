package wire

import (
	"slices"
	"syscall"
	"time"
)

// Requests. Each is answered by one KindDone or KindFailed, unless it says otherwise.
const (
	KindBuild    Kind = iota + 1 // Plan
	KindConfine                  // Confinement; once, before any KindStart
	KindPut                      // Entry; not answered
	KindFlush                    // ends a run of KindPut, and fails if one of them did
	KindStart                    // Start; KindStdout, KindStderr and one KindExit follow the answer
	KindKill                     // Number: the ID of a KindStart
	KindCPU                      // Number: the ID of a KindStart; answers a Number of nanoseconds
	KindRead                     // Read; KindEntry frames precede the answer
	KindSnapshot                 // ends every process; KindEntry frames precede the answer
	KindListen                   // Number: a port
	KindRequests                 // answers Chunks
	KindAccepts                  // Number: a port; answers Number 1 or 0
	KindPeek                     // Text: the path of a small file of the kernel's; answers a Text, empty if there is none
	KindSpawn                    // Spawn; to the holder only; descriptors travel beside it
)

// Answers and events.
const (
	KindDone   Kind = iota + 64
	KindFailed      // Failure
	KindEntry       // Entry
	KindStdout      // Chunk
	KindStderr      // Chunk
	KindExit        // Exit
)

// Number is a message of one integer.
type Number int64

func (m *Number) fields(c *codec) { number(c, m) }

// Text is a message of one string.
type Text string

func (m *Text) fields(c *codec) { text(c, m) }

// Chunk is a message of bytes.
type Chunk []byte

func (m *Chunk) fields(c *codec) { text(c, m) }

// Chunks is a message of several byte strings. Decoded, they outlive the frame.
type Chunks [][]byte

func (m *Chunks) fields(c *codec) {
	if c.decoding {
		c.data = slices.Clone(c.data)
	}
	list(c, (*[][]byte)(m), text[[]byte])
}

// Failure is an error that keeps its errno across the wire.
type Failure struct {
	Op, Path string
	Errno    syscall.Errno
}

// The operations whose failure a caller treats specially.
const (
	OpExecute    = "execute"
	OpOverlay    = "mount an overlay on"
	OpProc       = "mount proc on"
	OpListen     = "install a seccomp listener"
	OpBecomeUser = "become the workload's user"
)

func (m *Failure) Error() string {
	message := m.Op
	if m.Path != "" {
		message += " " + m.Path
	}
	if m.Errno != 0 {
		message += ": " + m.Errno.Error()
	}
	return message
}

func (m *Failure) Unwrap() error { return m.Errno }

func (m *Failure) fields(c *codec) {
	text(c, &m.Op)
	text(c, &m.Path)
	number(c, &m.Errno)
}

// Fail names the operation behind a system call's error. It keeps nil, and a Failure, as they are.
func Fail(op, path string, err error) error {
	switch cause := err.(type) { //nolint:errorlint // system calls return a bare Errno
	case nil, *Failure:
		return err
	case syscall.Errno:
		return &Failure{Op: op, Path: path, Errno: cause}
	default:
		return &Failure{Op: op + " " + path + ": " + err.Error()}
	}
}

// Start runs a command in the box's working directory. Env is its whole environment.
type Start struct {
	Argv, Env []string
	Timeout   time.Duration
}

func (m *Start) fields(c *codec) {
	list(c, &m.Argv, text[string])
	list(c, &m.Env, text[string])
	number(c, &m.Timeout)
}

// Spawn starts an init from Program, with a user namespace of its own if OwnUser is set.
type Spawn struct {
	Program, Dir string
	OwnUser      bool
}

func (m *Spawn) fields(c *codec) {
	text(c, &m.Program)
	text(c, &m.Dir)
	flag(c, &m.OwnUser)
}

// Stop is why the init ended a command.
type Stop uint8

// The reasons to stop.
const (
	NotStopped Stop = iota
	StopTimeout
	StopKilled
	StopCap
)

// Cap is a limit that the init watches.
type Cap uint8

// The caps.
const (
	NoCap Cap = iota
	CapMemory
	CapPIDs
	CapDisk
)

// Exit is how a command ended. Status is as wait(2) gives it.
type Exit struct {
	Status    uint32
	Stopped   Stop
	Hit       Cap
	CPU, Wall time.Duration
	Survivors bool
}

func (m *Exit) fields(c *codec) {
	number(c, &m.Status)
	number(c, &m.Stopped)
	number(c, &m.Hit)
	number(c, &m.CPU)
	number(c, &m.Wall)
	flag(c, &m.Survivors)
}

// Read asks for a path and all beneath it or, with Head, for the first Limit bytes of the path alone.
type Read struct {
	Path  string
	Head  bool
	Limit int64
}

func (m *Read) fields(c *codec) {
	text(c, &m.Path)
	flag(c, &m.Head)
	number(c, &m.Limit)
}

// Entry is one item of a file tree, parents first. A regular file's content follows it in
// entries that have only Offset and Data; what they leave out is a hole.
type Entry struct {
	Path string
	// Mode is stat(2)'s, with the file's type.
	Mode uint32
	Size int64
	// ModTime is in nanoseconds since 1970. Zero means now.
	ModTime int64
	// Link is a symbolic link's text, or for a regular file an earlier Path of the same inode.
	Link string
	// Hides says that the same path in lower layers is gone. With Mode 0, nothing replaces it.
	Hides  bool
	Offset int64
	Data   []byte
}

// IsContent reports whether the entry continues the regular file before it.
func (m *Entry) IsContent() bool { return len(m.Data) > 0 }

// Type is the S_IFMT part of Mode.
func (m *Entry) Type() uint32 { return m.Mode & syscall.S_IFMT }

func (m *Entry) fields(c *codec) {
	text(c, &m.Path)
	number(c, &m.Mode)
	number(c, &m.Size)
	number(c, &m.ModTime)
	text(c, &m.Link)
	flag(c, &m.Hides)
	number(c, &m.Offset)
	text(c, &m.Data)
}
