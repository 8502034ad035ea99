package wire

import (
	"slices"
	"syscall"
	"time"
)

// Requests. Each is answered by one KindDone or KindFailed, unless it says otherwise.
const (
	KindBuild       Kind = iota + 1 // Plan
	KindConfine                     // Confinement; once, before any KindStart
	KindPut                         // Entry; not answered
	KindFlush                       // ends a run of KindPut, and fails if one of them did
	KindStart                       // Start; KindStdout, KindStderr and one KindExit follow the answer
	KindKill                        // Number: the ID of a KindStart
	KindTerminate                   // Number: the ID of a KindStart
	KindCPU                         // Number: the ID of a KindStart; answers a Number of nanoseconds
	KindRead                        // Read; KindEntry frames precede the answer
	KindSnapshot                    // ends every process; KindEntry frames precede the answer
	KindListen                      // Number: a port
	KindRequests                    // answers Chunks
	KindDial                        // Address: one of the loopback's; its ID names the connection
	KindSend                        // Send; answered once all of it is written
	KindReceive                     // Number: the ID of a KindDial; answers a Chunk when there is one, an empty one at the end
	KindHangUp                      // Number: the ID of a KindDial
	KindDescendants                 // Number: the ID of a KindStart; answers Numbers
	KindWatch                       // Texts: paths
	KindTouched                     // answers a Number, which is 0 if nothing has happened to those
	KindPeek                        // Text: the path of a small file of the kernel's; answers a Text, empty if there is none
	KindSpawn                       // Spawn; to the holder only; descriptors travel beside it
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

// Numbers is a message of several integers.
type Numbers []int

func (m *Numbers) fields(c *codec) { list(c, (*[]int)(m), number[int]) }

// Texts is a message of several strings.
type Texts []string

func (m *Texts) fields(c *codec) { list(c, (*[]string)(m), text[string]) }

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

// Start runs a command in Dir, or else in the box's working directory. Env is its whole environment.
type Start struct {
	Argv, Env []string
	Timeout   time.Duration
	Dir       string
}

func (m *Start) fields(c *codec) {
	list(c, &m.Argv, text[string])
	list(c, &m.Env, text[string])
	number(c, &m.Timeout)
	text(c, &m.Dir)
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
	Refused   string
}

func (m *Exit) fields(c *codec) {
	number(c, &m.Status)
	number(c, &m.Stopped)
	number(c, &m.Hit)
	number(c, &m.CPU)
	number(c, &m.Wall)
	flag(c, &m.Survivors)
	text(c, &m.Refused)
}
