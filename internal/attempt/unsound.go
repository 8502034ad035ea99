package attempt

import (
	"path"
	"slices"
	"strings"

	"proofgate/internal/finding"
	"proofgate/internal/oracle"
	"proofgate/internal/output"
)

// unsound says why an attack's run that ended by itself may have missed for another reason than that the code is safe.
func (e *execution) unsound(stderr string, files []oracle.FileChange) *finding.Reason {
	const timeoutExit = 124
	r := e.reproducer
	if e.job.Benign || e.knockout {
		return nil
	}
	if line, found := output.ReadMissingCommand(stderr, string(e.arming.input)); found {
		return &finding.Reason{Code: finding.CodeCouldNotLoad, Text: "the run went on without a command that it needs" + quoted(line)}
	}
	if line, found := output.ReadChildCrash(stderr, string(e.arming.input)); found {
		if r.Oracle.Type == oracle.CrashSanitizer {
			return &finding.Reason{Code: finding.CodeCrashUnclear, Text: "a program that the run started crashed" + quoted(line) + ", but the run did not pass its signal on"}
		}
		return &finding.Reason{Code: finding.CodeDiedOfSignal, Text: "a program that the run started died of a signal" + quoted(line) + ", so the miss shows nothing"}
	}
	if e.exit.Code == timeoutExit && slices.ContainsFunc(r.Run, func(word string) bool { return slices.Contains(strings.Fields(word), "timeout") }) {
		return &finding.Reason{Code: finding.CodeTimedOut, Text: "the reproducer's own timeout cut the run short: remove it, since " + proofTimeoutKey + " bounds the run"}
	}
	if len(e.servers) > 0 && r.Benign == nil && containsAny(e.stdout.String()+e.stderr.String(), "onnection refused", "ECONNREFUSED") {
		return &finding.Reason{Code: finding.CodeNotExercised, Text: "the client reports a refused connection, and no benign input shows that it reaches the service: check its port"}
	}
	if e.stillBusy {
		return &finding.Reason{Code: finding.CodeTimedOut, Text: "the run ended while the target was still at work on the attack: have the script wait for the answer, with no time limit of its own"}
	}
	if e.lacksDatabase(files) {
		return &finding.Reason{Code: finding.CodeUnarmed, Text: "the oracle had nothing to see: the watched database " + r.Watch[r.Oracle.Canary()] + " does not exist, so correct watch or create it in setup"}
	}
	return nil
}

// missingModules reads the complaints of a run that went on after them. With no attacks listed, the script holds the attack.
func (e *execution) missingModules(printed string) []string {
	missing := output.ReadMissingModules(printed, string(e.arming.input))
	if r := e.reproducer; len(missing) > 0 && len(r.Attacks) == 0 {
		script := strings.Join(slices.Concat(fileTexts(r.Files), r.Run), "\n")
		return slices.DeleteFunc(missing, func(name string) bool { return strings.Contains(script, path.Base(name)) })
	}
	return missing
}

// lacksDatabase reports whether the only thing that database_mutation watches is a file that was never there.
func (e *execution) lacksDatabase(files []oracle.FileChange) bool {
	r := e.reproducer
	return r.Oracle.Type == oracle.DatabaseMutation && r.Watch[r.Oracle.Canary()] != "" && len(r.Oracle.Params.Probe) == 0 && !e.used.has(r, "CANARY") &&
		!slices.ContainsFunc(files, func(file oracle.FileChange) bool { return file.Existed || file.Exists })
}
