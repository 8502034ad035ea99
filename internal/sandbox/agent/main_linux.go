package agent

import (
	"io"
	"os"
	"runtime"
	"syscall"
)

const (
	launcherArgument = "--sandbox-launcher"
	ownBinary        = "/proc/self/exe"
)

// init never returns if the process was started in one of the roles.
func init() {
	if len(os.Args) != 2 {
		return
	}
	var role func() error
	switch os.Args[1] {
	case InitArgument:
		role = serve
	case HolderArgument:
		role = hold
	case launcherArgument:
		role = becomeCommand
	default:
		return
	}
	runtime.LockOSThread()
	// The end of the input is the order to stop, whether Proofgate gave it or died.
	if err := role(); err != io.EOF { //nolint:errorlint // never wrapped
		os.Stderr.WriteString("proofgate: " + os.Args[1] + ": " + err.Error() + "\n")
		syscall.Exit(1)
	}
	syscall.Exit(0)
}
