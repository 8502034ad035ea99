package attempt

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"proofgate/internal/finding"
	"proofgate/internal/oracle"
	"proofgate/internal/sandbox"
)

const cpuPollInterval = 15 * time.Millisecond

// execution is one attempt while it runs.
type execution struct {
	*stage
	job    Job
	turn   turn
	used   placeholders
	arming *arming
	built  *build
	// target holds the code under test. The run step runs in client, which is the same box unless there is a service.
	target, client *side
	servers        []*server
	watches        []watch
	probeBefore    probeOutput
	// planted names the step that made the canary before the attack ran.
	planted        string
	stdout, stderr *stream
	exit           sandbox.Exit
	cpu            time.Duration
	// targetCPU is what the code under test has used since the attack began.
	targetCPU func() time.Duration
	// stillBusy says that it used enough for resource_exhaustion only after the run had ended.
	stillBusy bool
	cleanup   []func()
}

func newExecution(s *stage, job Job) *execution {
	return &execution{stage: s, job: job, turn: turn{slots: s.running}, built: s.built, used: usedBy(s.reproducer, job.Input), arming: arm(s.Backend, s.reproducer)}
}

func (e *execution) run(ctx context.Context) (Result, error) {
	defer e.turn.end()
	defer func() {
		for _, release := range slices.Backward(e.cleanup) {
			release()
		}
	}()
	for _, phase := range []func(context.Context) error{e.buildOwn, e.openTarget, e.startUp, e.watchEffects, e.openClient, e.attack} {
		if err := phase(ctx); err != nil {
			return Result{}, e.redacted(err)
		}
	}
	result, err := e.observe(ctx)
	return result, e.redacted(err)
}

func (e *execution) redactor() *strings.Replacer {
	var more []string
	if e.client != nil {
		more = append(more, e.client.inputFile, "{{INPUT_FILE}}")
	}
	if e.target != nil && !e.Backend.Info().OwnPath {
		more = append(more, e.target.Root(), e.tree.Path)
	}
	return e.arming.redactor(more...)
}

func (e *execution) redacted(err error) error {
	if err == nil {
		return nil
	}
	redactor := e.redactor()
	var known *failure
	if !errors.As(err, &known) {
		return errors.New(redactor.Replace(err.Error()))
	}
	known.reason.Text, known.log = redactor.Replace(known.reason.Text), redactor.Replace(known.log)
	return known
}

// openArmed opens a box that holds this attempt's secret files and input.
func (e *execution) openArmed(ctx context.Context, tree *sandbox.Tree, forBuild bool) (*side, error) {
	in, err := e.open(ctx, sandbox.Spec{Workspace: tree, Scratch: e.arming.scratch, Lang: e.reproducer.Lang}, e.kit, forBuild)
	if err != nil {
		return nil, err
	}
	in.arming, in.turn = e.arming, &e.turn
	e.arming.input = e.job.Input.Data
	if !e.job.Input.Raw {
		e.arming.input = []byte(in.fill(string(e.job.Input.Data)))
	}
	if files := append(e.arming.secretFiles(e.used), e.inputFiles(in)...); len(files) > 0 {
		if err := in.WriteFiles(files); err != nil {
			return nil, errors.Join(err, in.Close())
		}
	}
	return in, nil
}

func (e *execution) inputFiles(in *side) []sandbox.File {
	if !e.used.has(e.reproducer, "INPUT_FILE") {
		return nil
	}
	return []sandbox.File{{Path: in.inputFile, Data: e.arming.input, Mode: 0o644}}
}

// buildOwn builds for this attempt alone, where the build holds its nonce, secret or input.
func (e *execution) buildOwn(ctx context.Context) error {
	if !e.buildsPerAttempt() {
		return nil
	}
	in, err := e.openArmed(ctx, e.tree, true)
	if err != nil {
		return err
	}
	defer in.Close()
	if err := e.buildIn(ctx, in); err != nil {
		return err
	}
	if e.reproducer.Oracle.Type == oracle.CommandExecution {
		if canary, err := in.Inspect(e.arming.named("CANARY")); err != nil {
			return err
		} else if canary.Exists {
			e.planted = "build"
		}
	}
	layer, release, err := in.Snapshot(ctx)
	if err != nil {
		return err
	}
	e.built, e.cleanup = &build{layer: layer, root: in.Root()}, append(e.cleanup, release)
	return nil
}

func (e *execution) openTarget(ctx context.Context) (err error) {
	if e.target, err = e.openArmed(ctx, e.built.over(e.tree), false); err != nil {
		return err
	}
	e.client = e.target
	e.cleanup = append(e.cleanup, func() { e.target.Close() })
	if e.reproducer.Callback {
		if err := e.target.Listen(e.arming.port); err != nil {
			return err
		}
	}
	if e.built != nil {
		return nil
	}
	return e.target.lay(e.reproducer.Files)
}

// startUp runs setup, after every service but the last.
func (e *execution) startUp(ctx context.Context) error {
	services := e.reproducer.Services
	last := max(0, len(services)-1)
	if err := e.startServices(ctx, services[:last], false); err != nil {
		return err
	}
	earlier := e.servers
	if len(e.reproducer.Setup) > 0 {
		if err := e.targetStep("setup", finding.CodeSetupFailed, e.reproducer.Setup).run(ctx, e.target); err != nil {
			return e.blameServers(earlier, err)
		}
	}
	return e.blameServers(earlier, e.startServices(ctx, services[last:], true))
}

func (e *execution) targetStep(name string, code finding.Code, argv []string) step {
	return step{
		name: name, code: code, revision: e.revision, timeoutKey: proofTimeoutKey,
		command: e.target.command(argv, e.Timeout, e.target.filledEnv(e.reproducer.Env)),
	}
}

func (e *execution) attack(ctx context.Context) error {
	command := e.client.command(e.reproducer.Run, e.Timeout, e.client.filledEnv(e.clientEnv()))
	if err := e.addWitness(e.client, &command); err != nil {
		return err
	}
	e.stdout, e.stderr = e.outputStreams()
	command.Stdout, command.Stderr = e.stdout, e.stderr
	idle := e.serversCPU()
	process, err := e.client.start(ctx, command)
	if err != nil {
		return err
	}
	e.targetCPU = process.CPU
	if len(e.servers) > 0 {
		e.targetCPU = func() time.Duration { return e.serversCPU() - idle }
	}
	if spec := e.reproducer.Oracle; spec.Type == oracle.ResourceExhaustion && e.job.BenignCPU > 0 {
		e.cpu = stopAt(process, e.targetCPU, oracle.CPUThreshold(spec, e.job.BenignCPU))
	}
	if e.exit, err = process.Wait(); err != nil {
		return err
	}
	if len(e.servers) > 0 {
		e.cpu = max(e.cpu, e.targetCPU())
	} else {
		e.cpu = max(e.cpu, e.exit.CPU)
	}
	if len(e.servers) == 0 && !e.exit.Survivors && len(e.reproducer.Setup) == 0 {
		e.turn.end()
	}
	return nil
}

// stopAt waits for a process, and kills it once the target has used enough CPU time to decide.
func stopAt(process sandbox.Process, used func() time.Duration, threshold time.Duration) time.Duration {
	ended := make(chan struct{})
	go func() {
		_, _ = process.Wait() // The caller waits again for the result.
		close(ended)
	}()
	ticker := time.NewTicker(cpuPollInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ended:
			return 0
		case <-ticker.C:
			if cpu := used(); cpu >= threshold {
				process.Kill()
				return cpu
			}
		}
	}
}
