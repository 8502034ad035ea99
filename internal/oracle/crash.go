package oracle

import (
	"fmt"
	"slices"
	"syscall"

	"proofgate/internal/finding"
)

const (
	shellSignalBase = 128
	lastSignal      = 31
	// Python gives a child's signal n as -n, which is exitCodes-n as an exit code.
	exitCodes = 256
)

func crash(_ Spec, o Observation) Judgement {
	report, exit := o.Crash, o.Target
	signal := exit.deadlySignal()
	failed := exit.Ended && exit.Code != 0
	switch {
	case o.Fault != nil && o.Fault.Code == finding.CodeLimitHit:
		// Starved programs crash too.
		return Judgement{Inconclusive, *o.Fault}
	case report != nil && report.ToolFailed:
		return undecided(finding.CodeSanitizerFailed, "the sanitizer or runtime itself failed: %s", report.Headline)
	case report != nil && report.HasStack && !report.NamesRepository && failed:
		return undecided(finding.CodeCrashUnclear, "the crash report names no file of the repository: %s", report.Headline)
	case report != nil && failed:
		return fired("%s", report.Headline)
	case isCrash(signal):
		return fired("the process died of %s", SignalName(signal))
	case report != nil && (report.NamesRepository || !report.HasStack):
		return undecided(finding.CodeCrashUnclear, "there is a crash report, but the process did not fail: %s", report.Headline)
	case signal != 0:
		return undecided(finding.CodeDiedOfSignal, "the process died of %s, which is no crash", SignalName(signal))
	case exit.Ended && (isCrash(syscall.Signal(exit.Code-shellSignalBase)) || isCrash(syscall.Signal(exitCodes-exit.Code))):
		return undecided(finding.CodeCrashUnclear, "exit code %d looks like a child's crash, but only a shell's word counts for that", exit.Code)
	}
	return missed("nothing crashed")
}

// deadlySignal is the signal that ended the process or, for a shell, its child; else 0.
func (e Exit) deadlySignal() syscall.Signal {
	switch {
	case !e.Ended:
		return 0
	case e.Shell && e.Code > shellSignalBase && e.Code <= shellSignalBase+lastSignal:
		return syscall.Signal(e.Code - shellSignalBase)
	}
	return e.Signal
}

func isCrash(signal syscall.Signal) bool {
	return slices.Contains([]syscall.Signal{syscall.SIGSEGV, syscall.SIGABRT, syscall.SIGBUS, syscall.SIGILL, syscall.SIGFPE}, signal)
}

// SignalName gives the common signals their short names.
func SignalName(signal syscall.Signal) string {
	name, known := map[syscall.Signal]string{
		syscall.SIGSEGV: "SIGSEGV", syscall.SIGABRT: "SIGABRT", syscall.SIGBUS: "SIGBUS", syscall.SIGILL: "SIGILL",
		syscall.SIGFPE: "SIGFPE", syscall.SIGKILL: "SIGKILL", syscall.SIGTERM: "SIGTERM", syscall.SIGPIPE: "SIGPIPE",
		syscall.SIGTRAP: "SIGTRAP", syscall.SIGINT: "SIGINT", syscall.SIGALRM: "SIGALRM", syscall.SIGHUP: "SIGHUP",
	}[signal]
	if !known {
		return fmt.Sprintf("signal %d", int(signal))
	}
	return name
}
