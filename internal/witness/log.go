package witness

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"proofgate/internal/finding"
)

// Log is what the witnesses saw. A frame's File is relative to the workspace if it lies there, and has an Owner;
// the installed packages under test are the repository's. Stacks are innermost first, leave out the runtime, and go
// on into whatever started the task, thread or process. A value is cut after 4096 characters.
type Log struct {
	// Label is what a driver gave to begin.
	Label string
	// Started says that some witness ran.
	Started bool
	// Partial says that Entries, Sinks and StandIns may lack something, so their silence shows nothing.
	Partial bool

	Entries []Entry
	// Visits has one for each of the watch's places, in order.
	Visits   []Visit
	Sinks    []Sink
	StandIns []StandIn
	// Handed are the repository's calls of functions that the reproducer passed to it.
	Handed []StandIn
	// Timers are those that the repository's code set and did not cancel. Abandoned says that a process ended before
	// work that was put off once the input had come.
	Timers    []Timer
	Abandoned bool

	// Changed, Read and Called are behind a canary's change, a secret file's read and the callback, if the
	// runner saw that effect. They are nil where no watched call can have caused it.
	Changed, Read, Called *Cause
	// SecretRead says that the repository's code, or a process that it started, opened a secret file.
	SecretRead bool
	// CanaryOpened says that it tried to create or change a canary, whatever came of that.
	CanaryOpened bool
	// CanaryAtStart says that a canary was there when the first witness started.
	CanaryAtStart bool
	// CanaryUntouched says that every watched process and child ended with the canaries as they were at the start.
	CanaryUntouched bool

	// Polluted are the names that the program added to Object.prototype.
	Polluted []string
	// Loaded are the source files that Python and Node loaded, but for the runtime's own. One may stand for its package.
	Loaded []string
	// Copies are the files that were loaded for a place's, and have its content.
	Copies []string
	// Rewritten are those of the repository that were written after the process that loaded them had started.
	Rewritten []string
	Uncaught  *Uncaught
	Notes     []Note
}

// Entry is data that was passed into the repository's code.
type Entry struct {
	Via Via
	// Into is the function that was called, or the program. It is zero for data from a socket.
	Into   finding.Frame
	Values Values
}

// Via is a way into the repository's code.
type Via string

// The ways in.
const (
	// ViaCall has the arguments of a call by the reproducer or a framework, and small files that they name.
	ViaCall Via = "call"
	// ViaProgram has the arguments of a program of the repository. It got its environment and standard input too.
	ViaProgram Via = "program"
	// ViaSocket has bytes that a server, or a client in the repository, received.
	ViaSocket Via = "socket"
	// ViaFile has the content of a small file that the repository's code opened.
	ViaFile Via = "file"
)

// Visit is how far a run got at one place.
type Visit struct {
	// Seen says that the rest is the whole truth. It is false if the place's file was never loaded, was built into
	// something that cannot be followed, or the witness had to look away. What did run is reported even then.
	Seen bool
	// FunctionRan is, for a whole file, whether any function in it ran.
	FunctionRan, StatementRan bool
	// Broke says that the statement never got to its end, for an error of the kind that a value of the
	// wrong type causes. Go's compiler rules that out.
	Broke bool
	// LastLine is the last line of the function that ran, or 0.
	LastLine int
	// Callers are the repository's functions that led to the statement, its own too.
	Callers []finding.Frame
	// Arguments are what the function was called with.
	Arguments Values
	// Values are what the statement used, and Made what it assigned or returned.
	Values, Made Values
}

// Values are the texts, bytes and numbers in some values, at any depth and with their keys. Bytes that are
// not UTF-8 become U+FFFD. There are no addresses in them.
type Values []string

// Hold reports whether a value holds the text, or its start if it is long.
func (v Values) Hold(text string) bool {
	text = start(text)
	return text != "" && slices.ContainsFunc(v, func(value string) bool { return strings.Contains(value, text) })
}

// start is as much of a long text as is looked for.
func start(text string) string {
	characters := []rune(text)
	return string(characters[:min(len(characters), 200)])
}

// Sink is a call that interprets its text.
type Sink struct {
	Kind Kind
	// Call is its name, such as subprocess.Popen.
	Call string
	// Text is a shell's script, a program's name, a query without its bound parameters, a path, an address, and so on.
	Text string
	// Args is a process's whole command line.
	Args []string
	// Through names the runtime's functions that led to the call. It is logged once a stand-in has been called.
	Through []string
	Stack   []finding.Frame
	// Running are the indexes of the places that were running: the statement, or else the function or file.
	Running []int
	// Unstarted says that it only made a command, which nobody had run when the program ended.
	Unstarted bool

	pid, id int
}

// Kind is what a sink takes its text for.
type Kind string

// The kinds of sink. Outside a search, those from Regexp on are logged only while a place's statement
// runs, or if they name the input or something watched.
const (
	Shell       Kind = "shell"
	Program     Kind = "program"
	Eval        Kind = "eval"
	SQL         Kind = "sql"
	Template    Kind = "template"
	Deserialise Kind = "deserialise"
	XML         Kind = "xml"
	Regexp      Kind = "regexp"
	ReadFile    Kind = "read"
	WriteFile   Kind = "write"
	Connect     Kind = "connect"
	Redirect    Kind = "redirect"
	// Respond is what is written to the body of an HTTP reply, and is logged only while a place's statement runs.
	Respond Kind = "respond"
	// Statement is only a Cause's: the effect came while a place's statement ran, from a call that is not watched.
	Statement Kind = "statement"
)

// ByRepository reports whether the code under test is on the stack.
func (s Sink) ByRepository() bool {
	return slices.ContainsFunc(s.Stack, func(frame finding.Frame) bool { return frame.Owner == finding.OwnerRepository })
}

// Cause is the call behind an effect.
type Cause struct {
	Sink
	// Uncertain says that one of Rivals may be the cause, or that the stack is incomplete.
	Uncertain bool
	Rivals    []Sink
}

// StandIn is a call that went to the reproducer's function or mock, in place of the repository's or the runtime's.
type StandIn struct {
	// Name is what was replaced, after its module if that is known, or what a function that was passed is called.
	Name string
	// Stack starts at the caller.
	Stack  []finding.Frame
	Values Values
	// SinksBefore is how many of the log's Sinks came before it.
	SinksBefore int
	Running     []int
	// Overrides says that it is a method, in the place of one that the repository has written out.
	Overrides bool
}

// Timer is work that is put off.
type Timer struct {
	Due time.Time
	// Routine says that its line set timers before the input came, as a loop does that polls.
	Routine bool

	pid, id int
}

// Uncaught is an exception that ended a process.
type Uncaught struct {
	// Text is its type and message.
	Text  string
	Stack []finding.Frame
}

// Note is what a plugin or a driver logged.
type Note struct {
	Name string
	Data json.RawMessage
}
