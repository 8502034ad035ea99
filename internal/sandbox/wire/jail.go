package wire

// Jail confines commands that run among the host's files and processes. Its paths are real.
type Jail struct {
	// ABI is the Landlock version to use. Zero means that there is no jail.
	ABI int
	// Commands may read and execute Readable, read and write Devices, and do anything in Writable.
	Readable, Devices, Writable []string
	// Private is a directory that the init may change, and a command only through Redirects.
	// It holds an empty file, Blank, and an empty directory, Void.
	Private   string
	Redirects []Redirect
	// Filter is a seccomp program for the commands, which leaves Calls to the init.
	Filter []byte
	Calls  []Call
}

// What stands in for the host's settings, in Jail.Private.
const Blank, Void = "/blank", "/void"

// Redirect has the init open To, or a path beneath it, for a command that asks for From.
type Redirect struct {
	From, To string
	Writable bool
}

// Op is what a system call does.
type Op uint8

// The operations that an init decides on. Each says what Call.Value holds.
const (
	OpOpen            Op = iota + 1 // the mode
	OpLink                          // the new path
	OpUnlink                        // nothing
	OpChmod                         // the mode
	OpChown                         // the user, before the group
	OpTruncate                      // the size
	OpSetNanoseconds                // two timespecs
	OpSetMicroseconds               // two timevals
	OpSetSeconds                    // a utimbuf
	OpOnProcess                     // a process, or a negated process group
	OpMove                          // the new path
	OpCopy                          // the new path of a hard link
	OpRefuse                        // the errno itself
)

// Call says where a system call keeps its arguments. They count from 1, and 0 is one that it lacks.
type Call struct {
	Number                  uint32
	Op                      Op
	Dir, Path, Flags, Value int
	// NoFollow says that it never follows a final link.
	NoFollow bool
	// NewDir is where the new path in Value starts.
	NewDir int
	// Wish is what a call that is refused asks for.
	Wish string
}

func (m *Jail) fields(c *codec) {
	number(c, &m.ABI)
	list(c, &m.Readable, text[string])
	list(c, &m.Devices, text[string])
	list(c, &m.Writable, text[string])
	text(c, &m.Private)
	list(c, &m.Redirects, func(c *codec, r *Redirect) {
		text(c, &r.From)
		text(c, &r.To)
		flag(c, &r.Writable)
	})
	text(c, &m.Filter)
	list(c, &m.Calls, callFields)
}

func callFields(c *codec, call *Call) {
	number(c, &call.Number)
	number(c, &call.Op)
	for _, position := range [...]*int{&call.Dir, &call.Path, &call.Flags, &call.Value, &call.NewDir} {
		number(c, position)
	}
	flag(c, &call.NoFollow)
	text(c, &call.Wish)
}

// Launch tells a launcher what to become.
type Launch struct {
	Start
	Program string
	Filter  []byte
}

func (m *Launch) fields(c *codec) {
	m.Start.fields(c)
	text(c, &m.Program)
	text(c, &m.Filter)
}

// OwnMove, as the unused sixth argument of renameat2, gets the init's own call past the filter that it shares with its
// commands. A command that does the same gains only the kernel's answer.
const OwnMove = 0x6d6f7665
