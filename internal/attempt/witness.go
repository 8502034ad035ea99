package attempt

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"proofgate/internal/finding"
	"proofgate/internal/oracle"
	"proofgate/internal/output"
	"proofgate/internal/sandbox"
	"proofgate/internal/witness"
)

const maxWitnessLogBytes = 1 << 20

// witnessWatch says what the witness looks out for in a box; it is false if there is nothing.
func (e *execution) witnessWatch(in *side) (witness.Watch, bool) {
	r := e.reproducer
	w := witness.Watch{Dir: path.Dir(in.inputFile)}
	switch {
	case e.knockout || e.job.Benign:
		return w, false
	case r.Oracle.Type == oracle.OutboundCallback:
		w.CallbackPort = e.arming.port
	case in != e.target:
		return w, false
	case r.Oracle.Secret() != "" && e.used.has(r, "SECRET_FILE"):
		w.SecretFiles = []string{e.arming.named("SECRET_FILE")}
	case r.Oracle.Type == oracle.CommandExecution || r.Oracle.Type == oracle.FilesystemMutation:
		for _, file := range e.watchedFiles() {
			w.Canaries = append(w.Canaries, file.path)
		}
	default:
		return w, false
	}
	return w, true
}

func (e *execution) addWitness(in *side, command *sandbox.Command) error {
	w, wanted := e.witnessWatch(in)
	if !wanted {
		return nil
	}
	files, env := witness.Witness(e.scriptLanguage(), w, command.Env)
	if len(files) == 0 {
		return nil
	}
	if command.Env = append(command.Env, env...); in.witnessed {
		return nil
	}
	in.witnessed = true
	return in.WriteFiles(append(files, e.bytecode.Files(w)...))
}

// scriptLanguage goes by the interpreter too, so that leaving lang out does not send the witness away.
func (e *execution) scriptLanguage() string {
	switch r := e.reproducer; {
	case witness.HasWitness(r.Lang):
		return r.Lang
	case e.used.has(r, "PYTHON"), slices.Contains([]string{"python", "python3"}, r.Run[0]):
		return "python"
	case e.used.has(r, "NODE"), r.Run[0] == "node":
		return "javascript"
	}
	return e.reproducer.Lang
}

// attribute says where a hit's effect came from, and whether that was the reproducer itself.
func (e *execution) attribute(result *Result, targetOutput string) {
	r := e.reproducer
	call, certain := e.witnessedCall()
	if call != nil {
		result.Call, result.Stack = call.Name, call.Stack
	}
	if r.Oracle.Type == oracle.ArbitraryAssertion {
		if result.Stack = e.place(output.ReadStack(targetOutput)); len(result.Stack) > 0 {
			result.Call = "uncaught exception"
		}
	}
	switch own, isOwn := e.ownFrame(result.Stack); {
	case e.planted != "":
		result.OwnEffect = e.planted + " created the canary before the attack ran"
	case r.Oracle.Secret() != "" && usedIn(r, inputText(e.job.Input)).has(r, "SECRET"):
		result.OwnEffect = "the attack itself carries the secret, so code that echoes its input would seem to leak it"
	case r.Oracle.Type == oracle.CrashSanitizer && e.exit.Signal == 0 && e.attackCarriesReport(result.Call):
		result.OwnEffect = "the attack itself carries the crash report, so code that echoes its input would seem to crash"
	case certain && isOwn && !r.SinkInReproducer:
		result.OwnEffect = fmt.Sprintf("the reproducer's own call to %s at %s:%d caused the effect, with none of the repository's code on the stack",
			cmp.Or(result.Call, "the system"), own.File, own.Line) + e.libraryNote(result.Stack)
	}
}

// libraryNote names the installed file through which the script had its effect, since that may be the target that was meant.
func (e *execution) libraryNote(stack []finding.Frame) string {
	i := slices.IndexFunc(stack, func(frame finding.Frame) bool { return frame.Owner == finding.OwnerDependency })
	if i < 0 {
		return ""
	}
	for _, target := range e.targetPaths() {
		if slices.Contains(e.revision.Copies(target), stack[i].File) {
			return fmt.Sprintf("; it went through %s, a copy of the target: install the project as a link or in editable mode", stack[i].File)
		}
	}
	return fmt.Sprintf("; it went through %s: if the bug is in that dependency, name the file under targets", stack[i].File)
}

func (e *execution) attackCarriesReport(headline string) bool {
	report, found := output.ReadCrash(string(e.arming.input))
	return found && report.Headline == headline
}

// witnessedCall gives the call behind the effect, with its stack placed. Of several that may be
// the cause, it takes one that the code under test made. The servers' side goes before the client's.
func (e *execution) witnessedCall() (cause *witness.Call, certain bool) {
	for _, in := range slices.Compact([]*side{e.target, e.client}) {
		w, _ := e.witnessWatch(in)
		if !in.witnessed {
			continue
		}
		// A log that is missing or spoilt leaves the stack unknown, which changes nothing.
		log, _ := in.ReadFile(w.LogPath(), maxWitnessLogBytes)
		call, found := witness.ReadWitness(log)
		if !found {
			continue
		}
		for _, candidate := range append([]witness.Call{call}, call.Rivals...) {
			candidate.Stack = e.place(candidate.Stack)
			if _, isOwn := e.ownFrame(candidate.Stack); !isOwn || candidate.Uncertain {
				return &candidate, false
			}
			cause = cmp.Or(cause, &candidate)
		}
		return cause, true
	}
	return nil, false
}

// ownFrame finds the reproducer's innermost frame in a stack that holds none of the code under test.
// A library counts as that code only where the target is in one: a script can make its own effect through a library.
func (e *execution) ownFrame(stack []finding.Frame) (finding.Frame, bool) {
	own := slices.IndexFunc(stack, func(frame finding.Frame) bool { return frame.Owner == finding.OwnerReproducer })
	targetIsLibrary := len(e.targets) == 0
	for _, target := range e.targets {
		targetIsLibrary = targetIsLibrary || target.Dependency
	}
	if own < 0 || slices.ContainsFunc(stack, func(frame finding.Frame) bool {
		return frame.Owner == finding.OwnerRepository || frame.Owner == finding.OwnerDependency && targetIsLibrary
	}) {
		return finding.Frame{}, false
	}
	return stack[own], true
}
