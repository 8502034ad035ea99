// Package git is the only place that starts git. It runs unconfined, so it never comes from the code under
// test, and no setting of a repository can make it start another program unless it is told to go Online.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// Runner runs git commands in one directory.
type Runner struct {
	program, dir string
	env, options []string
}

func newRunner(checkout string, env ...string) (Runner, error) {
	program, path, err := find(checkout)
	if err != nil {
		return Runner{}, err
	}
	runner := Runner{program: program, dir: checkout, env: slices.Concat(environment(), env, []string{"PATH=" + path})}
	return runner.With("core.fsmonitor=", "core.hooksPath="+os.DevNull, "core.trustctime=true", "core.checkStat=default"), err
}

// Plain works on the files in dir, which came from checkout, with no repository and no configuration.
func Plain(checkout, dir string) (Runner, error) {
	runner, err := newRunner(checkout, "GIT_DIR="+os.DevNull, "GIT_CONFIG_GLOBAL="+os.DevNull,
		"GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1", "HOME="+os.DevNull, "XDG_CONFIG_HOME=")
	return runner.In(dir), err
}

// Dir is where the commands run.
func (r Runner) Dir() string { return r.dir }

// In runs the commands in another directory.
func (r Runner) In(dir string) Runner {
	r.dir = dir
	return r
}

// With adds settings, each key=value. They are on the command line, so none may be a secret.
func (r Runner) With(settings ...string) Runner {
	for _, setting := range settings {
		r.options = append(slices.Clip(r.options), "-c", setting)
	}
	return r
}

// Run returns what the command printed, even if it failed.
func (r Runner) Run(ctx context.Context, args ...string) (string, error) {
	return r.Feed(ctx, "", args...)
}

// Feed is Run with standard input.
func (r Runner) Feed(ctx context.Context, input string, args ...string) (string, error) {
	var stdout chunks
	var stderr bytes.Buffer
	command := r.command(ctx, input, args)
	command.Stdout, command.Stderr = &stdout, &stderr
	err := command.Run()
	switch {
	case err == nil:
	case ctx.Err() != nil:
		err = ctx.Err()
	default:
		err = &failure{command: args[0], stderr: stderr.String(), cause: err}
	}
	return strings.Join(stdout, ""), err
}

// Stream hands the output to read as it comes. The exit status is lost, so read must notice output that ends early.
func (r Runner) Stream(ctx context.Context, input string, read func(io.Reader) error, args ...string) error {
	running, stop := context.WithCancel(ctx)
	defer stop()
	command := r.command(running, input, args)
	pipe, err := command.StdoutPipe()
	if err != nil {
		return err
	}
	if err := command.Start(); err != nil {
		return fmt.Errorf("git %s: %w", args[0], err)
	}
	defer func() { stop(); _ = command.Wait() }()
	return read(pipe)
}

func (r Runner) command(ctx context.Context, input string, args []string) *exec.Cmd {
	command := exec.CommandContext(ctx, r.program, slices.Concat([]string{"--no-pager"}, r.options, args)...)
	command.Dir, command.Env, command.WaitDelay = r.dir, r.env, time.Second
	if input != "" {
		command.Stdin = strings.NewReader(input)
	}
	return command
}

// chunks collects megabytes of output without the repeated copying of a growing buffer.
type chunks []string

func (c *chunks) Write(data []byte) (int, error) {
	*c = append(*c, string(data))
	return len(data), nil
}

// AnsweredNo reports exit status 1, by which git says "differs" or "not found" and not that it failed.
func AnsweredNo(err error) bool {
	var exit *exec.ExitError
	return errors.As(err, &exit) && exit.ExitCode() == 1
}

// Records splits the output of a command that was given -z.
func Records(output string) []string {
	if output == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(output, "\x00"), "\x00")
}
