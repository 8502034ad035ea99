// Package cli holds the commands, their flags and their exit codes.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"proofgate/internal/evidence"
	"proofgate/internal/finding"
)

const exitCouldNotRun = 2

// exitCode ends a command that has already said all it has to say.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

// exitWith turns an exit code into a command's result.
func exitWith(code int) error {
	if code == 0 {
		return nil
	}
	return exitCode(code)
}

// Main runs the command line and returns the process's exit code.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	command, err := rootCommand().ExecuteContextC(ctx)
	var code exitCode
	switch {
	case err == nil:
		return 0
	case errors.As(err, &code):
		return int(code)
	}
	if command != nil && writesReport(command, os.Args[1:]) {
		err = errors.Join(err, voidEarlierReport(os.Args[1:], err))
	}
	printError(os.Stderr, err)
	return exitCouldNotRun
}

func printError(w io.Writer, err error) {
	prefix := "proofgate: "
	for line := range strings.SplitSeq(strings.TrimSpace(err.Error()), "\n") {
		fmt.Fprintln(w, prefix+finding.LogLine(line))
		prefix = "  "
	}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "proofgate",
		Short:         "Run security findings' reproducers in a sandbox, and gate on the evidence",
		Version:       evidence.ToolVersion,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w\nsee: %s --help", err, command.CommandPath())
	})
	if len(os.Args) > 1 && os.Args[1] == "hook" {
		// This runs before each of an agent's tool calls, and has no use for the other commands.
		root.AddCommand(hookCommand())
		return root
	}
	root.PersistentPreRunE = refuseUnsetValues
	for _, commands := range [][]*cobra.Command{
		runCommands(), showCommands(), setupCommands(), doctorCommands(), githubCommands(),
		hermaguardCommands(), scanCommands(), auditCommands(), hookCommands(),
	} {
		root.AddCommand(commands...)
	}
	addCompletions(root)
	return root
}
