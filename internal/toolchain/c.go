package toolchain

// sanitizerEnv makes every report end the program and carry a stack. The leak check is off because
// it needs ptrace, and would fail clean runs without it.
func sanitizerEnv() []string {
	return []string{
		"ASAN_OPTIONS=detect_leaks=0:handle_abort=1:handle_sigill=1:quarantine_size_mb=64",
		"LSAN_OPTIONS=detect_leaks=0",
		"UBSAN_OPTIONS=print_stacktrace=1:halt_on_error=1",
		"TSAN_OPTIONS=atexit_sleep_ms=0",
	}
}

func configureC(a *assembly, _ *installation) error {
	a.setenv(sanitizerEnv()...)
	return nil
}
