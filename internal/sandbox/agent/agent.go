// Package agent is the code that runs in re-executed copies of this binary: a box's init, the holder
// that owns a run's namespaces and starts the inits, and the launcher that turns into a jailed command.
//
// Every box pays for the init's start-up, so it must not wait for the packages of the command
// line to initialise. Go initialises, among the packages whose imports are done, the one whose
// path sorts first; nearly every heavy package waits for unicode, which sorts after this one. So
// nothing here may import fmt, strings, bytes, reflect or x/sys/unix. A test checks that.
//
// The init is one goroutine locked to the main thread. Capabilities, Landlock, seccomp and
// cgroup v1 all apply per thread, and commands inherit them from that one. It never needs a
// new thread, so a workload that uses up the process cap cannot break it.
package agent

// The first arguments that select a role. Every role speaks package wire.
const (
	InitArgument   = "--sandbox-init"
	HolderArgument = "--sandbox-holder"
)

// Environment is what each role is started with: the Go runtime at its cheapest.
func Environment() []string {
	return []string{"GOMAXPROCS=1", "GOGC=off", "GOMEMLIMIT=32MiB", "GODEBUG=asyncpreemptoff=1,updatemaxprocs=0,decoratemappings=0,memprofilerate=0"}
}
