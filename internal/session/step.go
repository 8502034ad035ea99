package session

import (
	"context"
	"errors"
	"path"
	"strings"

	"proofgate/internal/finding"
	"proofgate/internal/output"
	"proofgate/internal/sandbox"
	"proofgate/internal/toolchain"
)

// Step is a command that must succeed before anything after it can mean anything.
type Step struct {
	Name string
	// Code is the reason if it fails.
	Code     finding.Code
	Command  sandbox.Command
	Deadline Deadline
}

// Run returns a Failure with the log, unless the step succeeds.
func (b *Box) Run(ctx context.Context, step Step) error {
	stdout, stderr := NewStream(), NewStream()
	if step.Command.Stdout == nil {
		step.Command.Stdout = stdout
	}
	step.Command.Stderr, step.Command.Timeout = stderr, step.Deadline.Limit
	process, err := b.Start(ctx, step.Command)
	if err != nil {
		return err
	}
	exit, err := process.Wait()
	// A step that exits 0 after a limit killed one of its children has done only part of its work.
	if err != nil || exit.Code == 0 && exit.Stopped == "" && exit.Hit == "" && exit.Tampered == "" {
		return err
	}
	log := stdout.String() + stderr.String()
	failed := Fail(step.Code, "%s %s%s", step.Name, describeExit(exit), output.Aside(output.FirstError(log)))
	return failed.explained(b.Stage.Revision, log, CutShort(step.Name, exit, step.Deadline, log))
}

// Start tells a tool that the host lacks from a program that the workspace should have had.
func (b *Box) Start(ctx context.Context, command sandbox.Command) (sandbox.Process, error) {
	b.turn.begin()
	process, err := b.Box.Start(ctx, command)
	if !errors.Is(err, sandbox.ErrNoProgram) {
		return process, err
	}
	program := command.Argv[0]
	if strings.HasPrefix(program, b.Root()+"/") || strings.Contains(program, "/") && !path.IsAbs(program) {
		return nil, Fail(finding.CodeCouldNotLoad, "the workspace has no program %s that can be executed", program)
	}
	if b.Stage.Host.Backend.Info().HostTools {
		return nil, Fail(finding.CodeUnsupported,
			"the sandbox has no program %s: install it and, unless it is the system's, name it under workspace.tools in the policy", program)
	}
	// An image may have gcc, say, but no cc.
	for _, name := range toolchain.OtherNames(program) {
		command.Argv = append([]string{name}, command.Argv[1:]...)
		if process, err := b.Box.Start(ctx, command); !errors.Is(err, sandbox.ErrNoProgram) {
			return process, err
		}
	}
	return nil, Fail(finding.CodeUnsupported,
		"the container's image has no program %s: name one that has it under sandbox.images in the policy", program)
}
