package attempt

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"proofgate/internal/oracle"
	"proofgate/internal/repro"
	"proofgate/internal/sandbox"
)

// Tried is one of a search's tries. A hit is only a lead: it has faced no control.
type Tried struct {
	oracle.Judgement
	Trace Trace
	// Exit is 1 if Sending's function failed, and CPU is what the servers used.
	Exit sandbox.Exit
	CPU  time.Duration
}

// Try plants what the input of the scene's Fresh needs, makes the attack and judges it, in a box that stays open.
// The caller has the box listen on the Fresh's port. Log is called once, when the attack has had its time.
func Try(ctx context.Context, scene Scene, attack Attack) (Tried, error) {
	fresh := scene.Target.Fresh
	scene.reproducer, scene.used = &repro.Reproducer{Oracle: fresh.Oracle}, repro.UsesIn(fresh.Oracle, fresh.Input.Texts())
	scene.client = scene.Target
	if err := arm(scene.Target, scene.used); err != nil {
		return Tried{}, err
	}
	seen, err := scene.watch(ctx, attack)
	if err != nil {
		return Tried{}, err
	}
	return Tried{Judgement: oracle.Judge(fresh.Oracle, seen.Observation), Trace: seen.trace, Exit: seen.exit, CPU: seen.cpu}, nil
}

// Sending makes an attack of a function that Proofgate runs itself. What it writes is the run's output.
// It must return when its context ends, and fills its placeholders anew each time that it is called.
func Sending(send func(ctx context.Context, out io.Writer) error) Attack {
	return func(ctx context.Context, stdout, stderr io.Writer) (sandbox.Process, error) {
		ctx, cancel := context.WithCancel(ctx)
		s := &sending{cancel: cancel, done: make(chan struct{})}
		go func() {
			defer close(s.done)
			defer cancel()
			begin := time.Now()
			if err := send(ctx, stdout); ctx.Err() != nil {
				s.exit = sandbox.Exit{Code: -1, Stopped: sandbox.StopKilled}
			} else if failure, is := errors.AsType[net.Error](err); is && failure.Timeout() {
				s.exit = sandbox.Exit{Code: -1, Stopped: sandbox.StopTimeout}
			} else if err != nil {
				fmt.Fprintln(stderr, err)
				s.exit.Code = 1
			}
			s.exit.Wall = time.Since(begin)
		}()
		return s, nil
	}
}

// sending stands in for a process.
type sending struct {
	cancel func()
	done   chan struct{}
	exit   sandbox.Exit
}

func (s *sending) Wait() (sandbox.Exit, error) {
	<-s.done
	return s.exit, nil
}

func (s *sending) Kill()              { s.cancel() }
func (s *sending) Terminate()         { s.cancel() }
func (s *sending) CPU() time.Duration { return 0 }
func (s *sending) Descendants() []int { return nil }
