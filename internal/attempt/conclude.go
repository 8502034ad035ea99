package attempt

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"strings"

	"proofgate/internal/finding"
	"proofgate/internal/oracle"
	"proofgate/internal/output"
	"proofgate/internal/repro"
	"proofgate/internal/sandbox"
	"proofgate/internal/session"
	"proofgate/internal/witness"
)

const maxLineBytes = 240

// conclude has the oracle judge an attack whose servers have stopped, and writes up what was seen.
func conclude(scene Scene, seen sight) Result {
	r, log := scene.reproducer, ""
	for _, server := range scene.Servers {
		log += server.Log.String()
	}
	seen.Fault = fault(scene, seen)
	if !scene.job.Benign && !scene.job.Knockout {
		seen.Unsound = cmp.Or(spoilt(seen), unsound(scene, seen, log))
	}
	result := Result{
		Status: Completed, Judgement: oracle.Judge(r.Oracle, seen.Observation), Exit: seen.Exit, CPU: seen.cpu, Wall: seen.exit.Wall,
		TimedOut: seen.exit.Stopped == sandbox.StopTimeout, Call: seen.call, Stack: seen.stack, Reach: seen.trace.Reach,
		Served: scene.job.Benign && seen.Fault == nil && served(scene, seen), LeftWork: seen.late.alive,
		Waiting:      seen.late.waiting,
		OutputCapped: seen.Capped, Survivors: seen.exit.Survivors, StdoutSuffices: r.Oracle.StdoutSuffices(seen.stdout.String(), seen.Assert),
	}
	secretInEnv := repro.UsesIn(r.Oracle, slices.Collect(maps.Values(clientEnv(r)))).Has("SECRET")
	result.SecretKnown = r.Oracle.Secret() != "" && (seen.ScriptHoldsSecret || secretInEnv)
	if seen.trace.Started {
		result.Loaded = append([]string{}, seen.trace.Loaded...)
	}
	switch {
	case seen.Fault != nil && seen.Fault.Code == finding.CodeTargetChanged:
		result.Status, result.Judgement = Invalid, oracle.Judgement{Answer: oracle.Inconclusive, Reason: *seen.Fault}
	case result.Hit():
		result.Call, result.Stack, result.OwnEffect = attribute(scene, seen)
		result.Elsewhere = seen.trace.elsewhere(scene.stage.places, result.Stack, scene.job)
	case !scene.job.Knockout:
		result.Idle, result.Unsent = scene.idleSink(seen.trace), scene.unsent(seen.trace)
		result.Weak, result.MissingModules = weakness(scene, seen), missingModules(r, seen, log)
		if result.InQuery = seen.trace.inQuery(); !r.SinkInReproducer {
			result.FakeSink = seen.trace.fakeSink()
		}
	}
	return withOutput(result, scene.Target.Redactor(), seen.stdout.String(), seen.errors(), log)
}

func served(scene Scene, seen sight) bool {
	want := scene.benignTexts()
	shown, reach := seen.saw(want), seen.trace.Reach
	if scene.Visit != nil && want.stdout == "" && reach.Seen && !reach.Ran {
		return false // A login page and a refusal have a status below 500 too.
	}
	return seen.exit.Code == 0 && (want.stdout == "" || shown.Stdout) && (want.stderr == "" || shown.Stderr)
}

// attribute says where a hit's effect came from, and how that was the reproducer itself, if it was.
// Of several calls that may be the cause, it takes one that the code under test made.
func attribute(scene Scene, seen sight) (call string, stack []finding.Frame, own string) {
	call, stack, own = seen.call, seen.stack, seen.own
	var byScript finding.Frame
	var misused bool
	if cause := seen.trace.cause(); cause != nil {
		call, stack = cause.Call, scene.owned(cause.Stack)
		if frame, isOwn := ownFrame(stack, scene.stage.Located); isOwn && !cause.Uncertain {
			byScript = frame
		}
		misused = seen.trace.misused(cause.Sink)
	} else if suspects := seen.trace.suspects(); len(stack) == 0 && len(suspects) > 0 {
		call, stack = suspects[0].Call, scene.owned(suspects[0].Stack)
	}
	standIn, stoodIn := seen.trace.standIn()
	if !stoodIn {
		standIn, stoodIn = seen.trace.override()
	}
	switch {
	case own != "" || scene.reproducer.SinkInReproducer:
	case byScript.File != "" && !seen.trace.compiledAttack():
		own = fmt.Sprintf("the reproducer's own call to %s at %s:%d caused the effect, with none of the repository's code on the stack",
			cmp.Or(call, "the system"), byScript.File, byScript.Line) + libraryNote(scene.stage.Stage, stack)
	case seen.trace.computedByScript():
		own = "the reproducer itself evaluated the attack, so the value does not come from the repository's code"
	case stoodIn:
		own = "the attack went through the reproducer's own stand-in for " + standIn.Name + ", so the effect is not the repository's"
	case misused:
		own = "a function that the reproducer passed in called " + cmp.Or(call, "the system") + ", with a text that the repository did not build"
	case seen.trace.outside:
		own = "the effect came while none of the repository's code was running, so the reproducer's own shell caused it"
	}
	return call, stack, own
}

func (t Trace) computedByScript() bool {
	isOwn := func(frame finding.Frame) bool { return frame.Owner == finding.OwnerReproducer }
	return t.spec.Mechanism() == oracle.ByExpression && slices.ContainsFunc(t.Sinks, func(sink witness.Sink) bool {
		return !sink.ByRepository() && t.ranAsCode(sink) && slices.ContainsFunc(sink.Stack, isOwn)
	})
}

// compiledAttack reports whether the repository made code of the attack, which its caller may then run.
func (t Trace) compiledAttack() bool {
	sink, found := t.asCode()
	return found && compiles(sink)
}

// libraryNote names the installed file through which the script had its effect, since that may be the target that was meant.
func libraryNote(stage *session.Stage, stack []finding.Frame) string {
	i := slices.IndexFunc(stack, func(frame finding.Frame) bool { return frame.Owner == finding.OwnerDependency })
	if i < 0 {
		return ""
	}
	if slices.Contains(copiesOf(stage.Revision, stage.Targets), stack[i].File) {
		return CopiesNote(stage.Revision, stage.Targets)
	}
	return fmt.Sprintf("; it went through %s: if the bug is in that dependency, name the file under targets", stack[i].File)
}

func withOutput(result Result, redactor *strings.Replacer, stdout, stderr, log string) Result {
	stdout, stderr = redactor.Replace(stdout), redactor.Replace(stderr)
	result.Stdout, result.Stderr, result.Log = session.Excerpt(stdout), session.Excerpt(stderr), session.Excerpt(redactor.Replace(log))
	result.Output, result.LastError = lineHashes(stdout), finding.Clip(output.LastError(stderr, stdout), maxLineBytes)
	texts := []*string{&result.Text, &result.Call, &result.OwnEffect, &result.Elsewhere, &result.Reach.Constant}
	if result.Weak != nil {
		texts = append(texts, &result.Weak.Text)
	}
	for _, list := range [][]string{result.MissingModules, result.Reach.Given, result.Reach.Used, result.Reach.Near} {
		for i := range list {
			texts = append(texts, &list[i])
		}
	}
	for i := range result.Stack {
		texts = append(texts, &result.Stack[i].File, &result.Stack[i].Function)
	}
	for _, text := range texts {
		*text = redactor.Replace(*text)
	}
	return result
}

func lineHashes(text string) (hashes []uint64) {
	for line := range strings.Lines(text) {
		hash := fnv.New64a()
		hash.Write([]byte(line))
		hashes = append(hashes, hash.Sum64())
	}
	return hashes
}
