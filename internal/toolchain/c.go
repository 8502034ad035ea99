package toolchain

import "fmt"

// sanitizerEnv makes every report end the program and carry a stack.
func sanitizerEnv(leaks int) []string {
	return []string{
		fmt.Sprintf("ASAN_OPTIONS=detect_leaks=%d:handle_abort=1:handle_sigill=1:quarantine_size_mb=64", leaks),
		fmt.Sprint("LSAN_OPTIONS=detect_leaks=", leaks),
		"UBSAN_OPTIONS=print_stacktrace=1:halt_on_error=1",
		"TSAN_OPTIONS=atexit_sleep_ms=0",
	}
}

// LeakCheckEnv turns the leak check on, for a run that looks for a leak. It is off for any other, where the harmless
// leaks of most programs would pass for the finding's crash.
func LeakCheckEnv() []string { return sanitizerEnv(1) }

func configureC(a *assembly, _ *installation) error {
	a.setenv(sanitizerEnv(0)...)
	return nil
}
