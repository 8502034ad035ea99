package output

// noTestRan finds a test runner that had nothing to run, which most of them call a success.
func noTestRan(lines []string) (LoadFailure, bool) {
	if _, ran := firstSign(lines, []sign{
		{"ok", `^ok\s+\S+\s+(?:[\d.]+s|\(cached\))(?:\s+coverage: [^\[]*)?$`},
		{"--- ", `^\s*--- (?:PASS|FAIL)`},
		{"running ", `^running [1-9]\d* tests?$`},
	}); ran {
		return LoadFailure{}, false
	}
	return firstSign(lines, []sign{
		{"no tests to run", `^ok\s.*\[no tests to run\]$|^testing: warning: no tests to run$`},
		{"running 0", `^running 0 tests$`},
		{"Tests:", `^Tests: +\d+ skipped, \d+ total`},
		{"Ran 0 tests", `^Ran 0 tests in `},
		{" in ", `^=* ?(?:no tests ran|\d+ deselected) in [\d.]+s`},
	})
}

// allSkipped reads the summaries of go test -v, pytest, Cargo, unittest and node --test.
func allSkipped(lines []string) (LoadFailure, bool) {
	if _, ran := firstSign(lines, []sign{{"--- ", `^\s*--- (?:PASS|FAIL)`}}); ran {
		return LoadFailure{}, false
	}
	if skipped, found := firstSign(lines, []sign{
		{"--- SKIP", `^--- SKIP: `},
		{" skipped", `^=* ?\d+ skipped(?:, \d+ (?:deselected|warnings?))* in [\d.]+s`},
	}); found {
		return skipped, true
	}
	if ignored, found := firstSign(lines, []sign{{" ignored", `^test result: ok\. 0 passed; 0 failed; [1-9]\d* ignored`}}); found {
		_, othersRan := firstSign(lines, []sign{{"test result", `^test result: (?:ok\. [1-9]|FAILED)`}})
		return ignored, !othersRan
	}
	skipped, found := firstSign(lines, []sign{{"skipped", `^OK \(skipped=(\d+)\)$|^(?:#|ℹ) skipped ([1-9]\d*)$`}})
	if !found {
		return LoadFailure{}, false
	}
	total, _ := firstSign(lines, []sign{{"test", `^Ran (\d+) tests? in |^(?:#|ℹ) tests (\d+)$`}})
	return LoadFailure{Line: skipped.Line}, total.Missing == skipped.Missing
}
