package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"proofgate/internal/sandbox/wire"
)

const (
	systemPath = "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin"
	// initPatience is how long an init may take to end a command before its whole box is killed.
	initPatience = 15 * time.Second
)

// process is a command that a box's init runs.
type process struct {
	box     *box
	id      int
	streams [2]io.Writer
	started time.Time
	capHit  func() (Cap, error)

	reported chan wire.Exit
	done     chan struct{}
	exit     Exit
	err      error

	mutex   sync.Mutex
	stopped Stop // the first reason that Proofgate had to stop it
}

func (b *box) Start(ctx context.Context, command Command) (Process, error) {
	if len(command.Argv) == 0 {
		return nil, fmt.Errorf("%w: the command is empty", ErrNoProgram)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	p := &process{
		box: b, streams: [2]io.Writer{command.Stdout, command.Stderr}, started: time.Now(),
		capHit:   func() (Cap, error) { return "", nil },
		reported: make(chan wire.Exit, 1), done: make(chan struct{}),
	}
	if b.watchCaps != nil {
		p.capHit = b.watchCaps()
	}
	start := &wire.Start{Argv: command.Argv, Env: b.environment(command), Timeout: command.Timeout, Dir: command.Dir}
	var err error
	if p.id, err = b.call(context.WithoutCancel(ctx), request{kind: wire.KindStart, message: start, after: p.receive}); err != nil {
		return nil, startError(err)
	}
	go p.await(ctx, command.Timeout)
	return p, nil
}

func startError(err error) error {
	unusable := []syscall.Errno{syscall.ENOENT, syscall.EACCES, syscall.ENOEXEC, syscall.ENOTDIR, syscall.EISDIR, syscall.ELOOP, syscall.ENAMETOOLONG}
	if failure, ok := errors.AsType[*wire.Failure](err); ok && failure.Op == wire.OpExecute && slices.Contains(unusable, failure.Errno) {
		return fmt.Errorf("%w: %s: %w", ErrNoProgram, failure.Path, failure.Errno)
	}
	return err
}

func (b *box) environment(command Command) (environment []string) {
	dirs := slices.Clone(command.Path)
	for _, variable := range b.imageEnv {
		if imagePath, isPath := strings.CutPrefix(variable, "PATH="); isPath {
			dirs = append(dirs, imagePath)
		}
	}
	own := []string{"PATH=" + strings.Join(append(dirs, systemPath), ":"), "HOME=" + b.home, "TMPDIR=" + b.temp, "LANG=C.UTF-8", "CI=true"}
	for _, variable := range slices.Concat(b.imageEnv, own, command.Env) {
		name, _, _ := strings.Cut(variable, "=")
		if name == "JAVA_TOOL_OPTIONS" && b.temp != "/tmp" {
			variable += ` "-Djava.io.tmpdir=` + b.temp + `"` // The JVM ignores TMPDIR.
		}
		environment = slices.DeleteFunc(environment, func(earlier string) bool { return strings.HasPrefix(earlier, name+"=") })
		environment = append(environment, variable)
	}
	return environment
}

func (p *process) receive(frame wire.Frame) (done bool) {
	var chunk wire.Chunk
	var exit wire.Exit
	switch {
	case (frame.Kind == wire.KindStdout || frame.Kind == wire.KindStderr) && frame.Decode(&chunk) == nil:
		if stream := p.streams[frame.Kind-wire.KindStdout]; stream != nil {
			_, _ = stream.Write(chunk) // A writer that has had enough does not stop the command.
		}
		return false
	case frame.Kind == wire.KindExit && frame.Decode(&exit) == nil:
		p.reported <- exit
	default:
		p.box.link.stream.Close()
	}
	return true
}

func (p *process) await(ctx context.Context, timeout time.Duration) {
	defer close(p.done)
	defer context.AfterFunc(ctx, func() { p.stop(StopCancelled) })()
	if timeout > 0 {
		defer time.AfterFunc(timeout+initPatience, func() { p.noteStop(StopTimeout); p.box.Close() }).Stop()
	}
	select {
	case exit := <-p.reported:
		p.conclude(exit)
	case <-p.box.link.ended:
		if len(p.reported) > 0 {
			p.conclude(<-p.reported)
		} else {
			p.concludeWithoutInit()
		}
	}
}

func (p *process) conclude(report wire.Exit) {
	status := syscall.WaitStatus(report.Status)
	p.exit = Exit{Code: status.ExitStatus(), CPU: report.CPU, Wall: report.Wall, Survivors: report.Survivors, Refused: report.Refused}
	if status.Signaled() {
		p.exit.Signal = status.Signal()
	}
	if p.box.tampered != nil {
		p.exit.Tampered = p.box.tampered()
	}
	p.exit.Hit, p.err = p.capHit()
	p.exit.Hit = cmp.Or(p.exit.Hit, map[wire.Cap]Cap{wire.CapMemory: CapMemory, wire.CapPIDs: CapPIDs, wire.CapDisk: CapDisk}[report.Hit])
	switch {
	case report.Stopped == wire.StopTimeout:
		p.exit.Stopped = StopTimeout
	case report.Stopped == wire.StopKilled:
		p.exit.Stopped = p.noteStop(StopKilled)
	case report.Stopped == wire.StopCap || p.exit.Hit == CapMemory && p.exit.Signal == syscall.SIGKILL:
		p.exit.Stopped = StopCap
	}
}

// concludeWithoutInit explains a command that went down with its box.
func (p *process) concludeWithoutInit() {
	p.exit = Exit{Code: -1, Signal: syscall.SIGKILL, Wall: time.Since(p.started)}
	p.exit.Hit, _ = p.capHit() // The cgroup may have gone with the box.
	select {
	case <-p.box.closed:
		p.exit.Stopped = p.noteStop(StopKilled)
	default:
		if p.box.ranOutOfMemory() {
			p.exit.Hit, p.exit.Stopped = CapMemory, StopCap
		} else {
			p.err = fmt.Errorf("%w while a command ran", errBoxEnded)
		}
	}
}

func (p *process) noteStop(why Stop) Stop {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.stopped = cmp.Or(p.stopped, why)
	return p.stopped
}

// stop does not wait, so that a writer may call it.
func (p *process) stop(why Stop) {
	p.noteStop(why)
	go func() {
		defer time.AfterFunc(initPatience, func() { p.box.Close() }).Stop()
		_ = p.box.askAbout(wire.KindKill, p.id, nil) // If the box has ended, so has the command.
		<-p.done
	}()
}

func (p *process) Kill() {
	select {
	case <-p.done:
		if p.exit.Survivors {
			_ = p.box.askAbout(wire.KindKill, p.id, nil) // If the box has ended, so have they.
		}
	default:
		p.stop(StopKilled)
	}
}

func (p *process) Wait() (Exit, error) {
	<-p.done
	return p.exit, p.err
}

func (p *process) CPU() time.Duration {
	var used wire.Number
	if p.box.askAbout(wire.KindCPU, p.id, &used) != nil {
		<-p.done
		return p.exit.CPU
	}
	return time.Duration(used)
}

func (p *process) Descendants() []int {
	var pids wire.Numbers
	_ = p.box.askAbout(wire.KindDescendants, p.id, &pids) // If the box has ended, so have they.
	return pids
}

func (p *process) Terminate() {
	_ = p.box.askAbout(wire.KindTerminate, p.id, nil) // If the box has ended, so has the command.
}
