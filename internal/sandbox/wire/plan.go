package wire

// Action is what a Step does to its Target.
type Action uint8

// The actions. Those that need Target create it and its parents, and follow no link on the way.
const (
	MakeDir      Action = iota + 1
	MakeLink            // whose text is Source
	MakeFile            // whose content is Source
	Bind                // Source, writable
	BindReadOnly        // Source, with the mounts beneath it
	BindDevice          // Source: its device can be used, its inode cannot be changed
	BindPrepared        // Source, with the mounts beneath it and the flags that they have
	MountTmpfs          // with the options in Source
	MountProc           // with the options in Source
	MountPts
	MountOverlay // of Lower, top first, with "upper" and "work" made in Source
	SetReadOnly  // the one mount at Target
	Cover        // a file that exists, with the file Source
	MakeTempDir  // of a directory that exists: everyone may write to it
	Attach       // the detached mount that the holder inherited as the descriptor in Source
)

// Step is one change to a mount namespace.
type Step struct {
	Action         Action
	Source, Target string
	Lower          []string
}

func step(c *codec, s *Step) {
	number(c, &s.Action)
	text(c, &s.Source)
	text(c, &s.Target)
	list(c, &s.Lower, text[string])
}

// Plan is steps to take in order.
type Plan []Step

func (m *Plan) fields(c *codec) { list(c, (*[]Step)(m), step) }

// Confinement turns an init into a box. Every part but Dir is optional.
type Confinement struct {
	Plan Plan

	// These paths are opened before the root changes.

	// Cgroups are files that admit whoever writes "0" to them.
	Cgroups []string
	// Changes is the directory that a snapshot reads, and Overlay says that it is an upper layer.
	Changes string
	Overlay bool
	// Disks are on the file systems whose growth Watch.DiskBytes caps. In a Jail, they are the directories.
	Disks []string
	// Root becomes the root, and the old one is detached.
	Root string

	// These paths are as the workload sees them.

	// Dir is the working directory, and Aliases are further places to mount it.
	Dir     string
	Aliases []string
	// ReadOnly paths, relative to Dir, are mounted read-only on themselves.
	ReadOnly []string
	// Writable are the only directories that Landlock, where the kernel has it, lets the box change.
	Writable []string
	// User, if set, is whom an init that starts as root becomes, once it has given them the trees in Given.
	// Aliases and ReadOnly then take no mounts.
	User  int
	Given []string
	Jail  Jail

	Hostname string
	// Loopback brings the interface up, and gives it its addresses.
	Loopback bool
	// Seccomp is a classic BPF program.
	Seccomp []byte
	// Moves is a program to prefer to it, which also leaves MoveCalls to the init.
	Moves     []byte
	MoveCalls []Call
	Watch     Watch
}

// InitThreads is the most that an init takes of a limit on processes.
const InitThreads = 8

// Watch holds the caps that the init enforces by sampling. Zero leaves one to the kernel.
type Watch struct {
	MemoryBytes, DiskBytes int64
	Tasks, MilliCPUs       int64
	// SharesUser says that the box has no user namespace of its own.
	SharesUser bool
}

func (m *Confinement) fields(c *codec) {
	m.Plan.fields(c)
	list(c, &m.Cgroups, text[string])
	text(c, &m.Changes)
	flag(c, &m.Overlay)
	list(c, &m.Disks, text[string])
	text(c, &m.Root)
	text(c, &m.Dir)
	list(c, &m.Aliases, text[string])
	list(c, &m.ReadOnly, text[string])
	list(c, &m.Writable, text[string])
	number(c, &m.User)
	list(c, &m.Given, text[string])
	m.Jail.fields(c)
	text(c, &m.Hostname)
	flag(c, &m.Loopback)
	text(c, &m.Seccomp)
	text(c, &m.Moves)
	list(c, &m.MoveCalls, callFields)
	number(c, &m.Watch.MemoryBytes)
	number(c, &m.Watch.DiskBytes)
	number(c, &m.Watch.Tasks)
	number(c, &m.Watch.MilliCPUs)
	flag(c, &m.Watch.SharesUser)
}
