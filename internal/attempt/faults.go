package attempt

import (
	"path"
	"slices"
	"strings"

	"proofgate/internal/finding"
	"proofgate/internal/oracle"
	"proofgate/internal/output"
	"proofgate/internal/repro"
	"proofgate/internal/session"
)

func because(code finding.Code, format string, args ...any) *finding.Reason {
	return &session.Fail(code, format, args...).Reason
}

// fault says how the run was cut short or never reached the code, so that a miss means nothing.
func fault(scene Scene, seen sight) *finding.Reason {
	for _, server := range scene.Servers {
		if fault := server.Fault(); fault != nil {
			return fault
		}
	}
	if name := scene.replaced(seen.trace); name != "" {
		return because(finding.CodeTargetChanged, "the run changed %s, or loaded its own in place of the real one", name)
	}
	if fault := session.CutShort("the run", seen.exit, scene.stage.Host.RunDeadline(), seen.errors()); fault != nil {
		return fault
	}
	if seen.trace.Reach.Ran && seen.trace.Uncaught == nil && seen.exit.Code == 0 {
		return nil
	}
	return scene.Target.LoadFault("the run", output.Output{
		Lang: scene.reproducer.Lang, Stdout: seen.stdout.String(), Stderr: seen.errors(), ExitCode: seen.exit.Code, Input: seen.trace.Input,
	})
}

// spoilt says what was seen that makes an attack's miss none.
func spoilt(seen sight) *finding.Reason {
	if standIn, found := seen.trace.standIn(); found {
		return because(finding.CodeStoodIn, "the attack went to the reproducer's stand-in for %s, and never to the real one", standIn.Name)
	}
	switch {
	case seen.trace.SecretRead:
		return because(finding.CodeSecretRead, "the target read the secret file, though the output does not show the secret")
	case seen.late.carrying:
		return because(finding.CodeStillAtWork, "a process that holds the attack was still running when proof.timeout ended")
	case seen.late.busy:
		return because(finding.CodeTimedOut,
			"the run ended while the target was still at work on the attack: have the script wait for the answer, with no time limit of its own")
	}
	return nil
}

// weakness says why a miss shows nothing, unless the base shows that this very attack and oracle work.
func weakness(scene Scene, seen sight) *finding.Reason {
	if sink, found := seen.trace.asCode(); found {
		return because(finding.CodeRanAsCode, "the attack reached %s as code, and had no effect that the oracle could see", sink.Call)
	}
	if seen.trace.CanaryOpened {
		return because(finding.CodeRanAsCode, "the code tried to write to the canary's path, and left no change there")
	}
	return blindness(scene.reproducer.Oracle, scene.job.Subject.Classes, scene.stage.Targets, scene.stage.instruments)
}

// unsound reads from the output that a part of the run broke while the rest went on. The witness knows better, where there is one.
func unsound(scene Scene, seen sight, log string) *finding.Reason {
	const timeoutExit = 124
	r, stderr := scene.reproducer, seen.errors()+"\n"+log
	if seen.exit.Code == timeoutExit && slices.Contains(strings.Fields(strings.Join(r.Run, " ")), "timeout") {
		return because(finding.CodeTimedOut, "the reproducer's own timeout cut the run short: remove it, since proof.timeout bounds the run")
	}
	if line, found := output.ReadChildCrash(stderr, seen.trace.Input); found && r.Oracle.Mechanism() == oracle.ByCrash {
		return because(finding.CodeCrashUnclear,
			"a program that the run started crashed%s, but the run did not pass its signal on", output.Aside(line))
	} else if seen.trace.Reach.Seen {
		return nil
	} else if found {
		return because(finding.CodeDiedOfSignal, "a program that the run started died of a signal%s, so the miss shows nothing", output.Aside(line))
	}
	if line, found := output.ReadMissingCommand(stderr, seen.trace.Input); found {
		return because(finding.CodeCouldNotLoad, "the run went on without a command that it needs%s", output.Aside(line))
	}
	if len(scene.Servers) > 0 && r.Benign == nil && output.ConnectionRefused(seen.Output) {
		return because(finding.CodeNotExercised,
			"the client reports a refused connection, and no benign input shows that it reaches the service: check its port")
	}
	return nil
}

// missingModules reads the complaints of a run that went on after them. With no attacks listed, the script holds the attack.
func missingModules(r *repro.Reproducer, seen sight, log string) []string {
	missing := output.ReadMissingModules(seen.Output+"\n"+log, seen.trace.Input)
	if len(r.Attacks) > 0 {
		return missing
	}
	script := scriptText(r)
	return slices.DeleteFunc(missing, func(name string) bool { return strings.Contains(script, path.Base(name)) })
}
