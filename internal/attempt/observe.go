package attempt

import (
	"context"
	"strings"
	"time"

	"proofgate/internal/finding"
	"proofgate/internal/oracle"
	"proofgate/internal/output"
	"proofgate/internal/sandbox"
)

// texts is a pair to look for, one on each stream.
type texts struct{ stdout, stderr string }

func (e *execution) assertionTexts(assertion *oracle.Assertion) texts {
	if assertion == nil {
		return texts{}
	}
	return texts{e.client.fill(assertion.StdoutIncludes), e.client.fill(assertion.StderrIncludes)}
}

func (e *execution) benignTexts() texts {
	if !e.job.Benign {
		return texts{}
	}
	return texts{e.client.fill(e.reproducer.Benign.StdoutIncludes), e.client.fill(e.reproducer.Benign.StderrIncludes)}
}

func (e *execution) secretTexts() texts {
	if e.reproducer.Oracle.Secret() == "" {
		return texts{}
	}
	return texts{e.arming.named("SECRET"), e.arming.named("SECRET")}
}

func (e *execution) outputStreams() (stdout, stderr *stream) {
	params := e.reproducer.Oracle.Params
	var onStdout, onStderr []string
	for _, pair := range []texts{e.assertionTexts(params.Assert), e.assertionTexts(params.Miss), e.benignTexts(), e.secretTexts()} {
		onStdout, onStderr = append(onStdout, pair.stdout), append(onStderr, pair.stderr)
	}
	return e.crashKeeping(newStream(onStdout...)), e.crashKeeping(newStream(onStderr...))
}

// crashKeeping has a stream keep a crash report from the middle of a flood.
func (e *execution) crashKeeping(s *stream) *stream {
	if e.reproducer.Oracle.Type == oracle.CrashSanitizer {
		s.rescue = func(text string) bool {
			_, found := output.ReadCrash(text)
			return found
		}
	}
	return s
}

func (e *execution) sighting(pair texts) oracle.Sighting {
	return oracle.Sighting{Stdout: e.stdout.saw(pair.stdout), Stderr: e.stderr.saw(pair.stderr)}
}

func (e *execution) observe(ctx context.Context) (Result, error) {
	e.awaitLateEffects(ctx)
	r := e.reproducer
	script := usedIn(r, fileTexts(e.scriptFiles()), r.Run)
	o := oracle.Observation{
		Exit: e.exitOf(e.exit, r.Run), Armed: e.job.Benign || e.used.arm(r), CPU: e.cpu, BenignCPU: e.job.BenignCPU,
		Secret: e.sighting(e.secretTexts()), ScriptHoldsSecret: script.has(r, "SECRET"),
		Assert: e.sighting(e.assertionTexts(r.Oracle.Params.Assert)), Miss: e.sighting(e.assertionTexts(r.Oracle.Params.Miss)),
	}
	if e.job.Benign {
		o.BenignCPU = max(e.cpu, time.Millisecond)
	}
	if err := e.observeEffects(ctx, &o); err != nil {
		return Result{}, err
	}
	stdout, stderr := e.stdout.String(), output.WithoutNotices(e.stderr.String())
	o.Assert.Stderr = o.Assert.Stderr && !e.onlyQuoted(e.assertionTexts(r.Oracle.Params.Assert).stderr)
	targetOutput, log := stderr+"\n"+stdout, ""
	o.Target = o.Exit
	for i, s := range e.servers {
		log += s.log.String()
		if i == 0 || !o.Target.Ended || o.Target.Code == 0 {
			o.Target, targetOutput = e.exitOf(s.exit, s.argv), s.log.String()
		}
	}
	o.Fault, o.Output, o.Capped = e.fault(stdout, stderr), stdout+"\n"+stderr, e.stdout.capped() || e.stderr.capped()
	o.Unsound = e.unsound(stderr+"\n"+log, o.Files)
	result := Result{Status: Completed, Exit: o.Exit, TimedOut: e.exit.Stopped == sandbox.StopTimeout, CPU: e.cpu, Wall: e.exit.Wall}
	if r.Oracle.Type == oracle.CrashSanitizer {
		o.Crash, result.Call, result.Stack = e.readCrash(targetOutput)
	}
	result.Judgement = oracle.Judge(r.Oracle, o)
	if o.Fault != nil && o.Fault.Code == finding.CodeTargetChanged {
		result.Status, result.Judgement = Invalid, oracle.Judgement{Answer: oracle.Inconclusive, Reason: *o.Fault}
	}
	if result.Hit() {
		e.attribute(&result, targetOutput)
	} else {
		result.MissingModules = e.missingModules(o.Output + "\n" + log)
	}
	result.Served = e.job.Benign && o.Fault == nil && e.served()
	result.OutputCapped, result.Survivors, result.StdoutSuffices = o.Capped, e.exit.Survivors, r.Oracle.StdoutSuffices(stdout, o.Assert)
	result.SecretKnown = r.Oracle.Secret() != "" && (o.ScriptHoldsSecret || usedIn(r, values(e.clientEnv())).has(r, "SECRET"))
	e.addOutput(&result, stdout, stderr, log)
	return result, nil
}

// onlyQuoted reports whether stderr has a text only where an error report quotes the script that would have printed it.
func (e *execution) onlyQuoted(text string) bool {
	script := e.client.fill(strings.Join(fileTexts(e.reproducer.Files), "\n"))
	return !e.stderr.capped() && !strings.Contains(output.WithoutQuotes(e.stderr.String(), script), text)
}

func (e *execution) observeEffects(ctx context.Context, o *oracle.Observation) (err error) {
	if o.Files, err = e.fileChanges(); err != nil {
		return err
	}
	if o.Probe, err = e.probeChange(ctx); err != nil {
		return err
	}
	if o.Callback, err = e.callbackReached(); err != nil {
		return err
	}
	return e.stopServers()
}

func (e *execution) fault(stdout, stderr string) *finding.Reason {
	if fault := e.serverFault(); fault != nil {
		return fault
	}
	if fault := cutShort("the run", e.exit, proofTimeoutKey, e.Timeout); fault != nil {
		return fault
	}
	if fault := heapFull("the run", stderr); fault != nil {
		return fault
	}
	return e.loadFault("the run", output.Output{
		Lang: e.reproducer.Lang, Stdout: stdout, Stderr: stderr, ExitCode: e.exit.Code, Input: string(e.arming.input),
	})
}

func (e *execution) served() bool {
	want := e.benignTexts()
	seen := e.sighting(want)
	return e.exit.Code == 0 && (want.stdout == "" || seen.Stdout) && (want.stderr == "" || seen.Stderr)
}

func (e *execution) addOutput(result *Result, stdout, stderr, log string) {
	redactor := e.redactor()
	stdout, stderr = redactor.Replace(stdout), redactor.Replace(stderr)
	result.Stdout, result.Stderr, result.Log = excerpt(stdout), excerpt(stderr), excerpt(redactor.Replace(log))
	result.Output, result.LastError = lineHashes(stdout), finding.Clip(lastError(stderr, stdout), maxQuotedBytes)
	result.Text, result.Call = redactor.Replace(result.Text), redactor.Replace(result.Call)
	for i, name := range result.MissingModules {
		result.MissingModules[i] = redactor.Replace(name)
	}
	for i, frame := range result.Stack {
		result.Stack[i].File, result.Stack[i].Function = redactor.Replace(frame.File), redactor.Replace(frame.Function)
	}
}
