package attempt

import (
	"context"
	"path"
	"slices"

	"proofgate/internal/finding"
	"proofgate/internal/oracle"
	"proofgate/internal/output"
	"proofgate/internal/witness"
)

func crashObserver() observer {
	return observer{needsWitness: true, begin: func(_ context.Context, scene Scene) (lookout, error) {
		return lookout{
			appeared: func() bool { return len(scene.Servers) == 0 || scene.Servers[len(scene.Servers)-1].Died() },
			end: func(_ context.Context, s *sight) error {
				readCrash(scene, s)
				return nil
			},
		}, nil
	}}
}

func readCrash(scene Scene, s *sight) {
	var printed string
	s.Target, printed = targetEnd(scene, s.run)
	report, found := output.ReadCrash(printed)
	if !found {
		if report, found = nodeCrash(s.trace.Uncaught, printed, s.trace.Input); !found {
			return
		}
	}
	s.call, s.stack = report.Headline, scene.owned(report.Stack)
	s.Crash = &oracle.Crash{
		Headline: report.Headline, HasStack: len(s.stack) > 0, ToolFailed: report.SanitizerFailed || report.OutOfMemory,
		NamesRepository: slices.ContainsFunc(s.stack, func(frame finding.Frame) bool {
			// Under sink: reproducer, the code returns a bad value, and its caller crashes on that.
			return frame.Owner == finding.OwnerRepository || frame.Owner == finding.OwnerDependency ||
				frame.Owner == finding.OwnerReproducer && scene.reproducer.SinkInReproducer
		}),
	}
	if carried, found := output.ReadCrash(s.trace.Input); found && carried.Headline == report.Headline && s.exit.Signal == 0 {
		s.own = "the attack itself carries the crash report, so code that echoes its input would seem to crash"
	}
}

// nodeCrash takes an uncaught exception for a crash, as a Go panic is, unless the program could not even load.
func nodeCrash(uncaught *witness.Uncaught, printed, input string) (output.Crash, bool) {
	if uncaught == nil || !slices.ContainsFunc(uncaught.Stack, func(frame finding.Frame) bool {
		return witness.Sees(frame.File) && path.Ext(frame.File) != ".py" && frame.Owner != finding.OwnerReproducer
	}) {
		return output.Crash{}, false
	}
	_, unloaded := output.ReadLoadFailure(output.Output{Stderr: printed, ExitCode: 1, Input: input})
	return output.Crash{Headline: "uncaught " + finding.Clip(uncaught.Text, maxLineBytes), Stack: uncaught.Stack}, !unloaded
}

// targetEnd is how the process that holds the code ended, and what it printed: the run step, or the first server that failed.
func targetEnd(scene Scene, ran run) (exit oracle.Exit, printed string) {
	if len(scene.Servers) == 0 {
		return exitOf(scene, ran.exit, scene.reproducer.Run), ran.errors() + "\n" + ran.stdout.String()
	}
	for _, server := range scene.Servers {
		exit, printed = oracle.Exit{}, server.Log.String()
		if ended, has := server.Exit(); has {
			exit = exitOf(scene, ended, server.Command.Argv)
		}
		if exit.Ended && exit.Code != 0 {
			break
		}
	}
	return exit, printed
}
