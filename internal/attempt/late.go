package attempt

import (
	"context"
	"slices"
	"strconv"
	"time"

	"proofgate/internal/oracle"
	"proofgate/internal/repro"
	"proofgate/internal/session"
	"proofgate/internal/witness"
)

const (
	// lateTime is the wait for what the attack may not have started, such as a script's own background server.
	lateTime = 2 * time.Second
	// lingerTime is how long a script's end waits for the repository's threads, unless the attempt is patient.
	lingerTime = time.Second
	// busyCPU, used within one SettleTime, shows a target that is still at work.
	busyCPU             = 10 * time.Millisecond
	quickPoll           = 10 * time.Millisecond
	maxCommandLineBytes = 64 << 10
)

// lateWork is what was still going on when the runner stopped looking.
type lateWork struct {
	// alive says that processes that the target started lived on, and carrying that one had the attack on its command line.
	alive, carrying bool
	// busy says that the target went on computing after the run had ended.
	busy bool
	// waiting says that work which the code had put off was still to come, or was lost with its process.
	waiting bool
}

// putOff reports whether work that may have the effect is not done at some time.
func putOff(spec oracle.Spec, log witness.Log, now time.Time) bool {
	pending := func(timer witness.Timer) bool { return !timer.Routine && timer.Due.After(now) }
	return (spec.Mechanism() == oracle.ByFile || spec.Mechanism() == oracle.ByCallback) &&
		(log.Abandoned || slices.ContainsFunc(log.Timers, pending))
}

// lastTimer is when the last timer is due that can be waited for, unless the input has already come to a sink.
func (s Scene) lastTimer(deadline time.Time) (last time.Time) {
	trace := s.newTrace()
	for _, timer := range trace.Timers {
		if timer.Due.After(last) && timer.Due.Before(deadline) && !trace.Reach.Acted {
			last = timer.Due
		}
	}
	return last
}

// MayComeLate reports whether a reproducer's effect can come after its server has answered.
func MayComeLate(r *repro.Reproducer) bool {
	served := len(r.Services) > 0 || r.Requests != nil
	return served && slices.Contains([]oracle.Mechanism{oracle.ByFile, oracle.ByCallback, oracle.ByCrash}, r.Oracle.Mechanism())
}

// children are the processes that the server under test has started.
func (s Scene) children() []int {
	if len(s.Servers) == 0 {
		return nil
	}
	return s.Servers[len(s.Servers)-1].Descendants()
}

// awaitWork keeps looking while what the attack started lives or computes, since an attack may be queued and acted on later.
// idle are the server's children from before the attack. appeared is nil if no effect can come late.
func (s Scene) awaitWork(ctx context.Context, ran run, idle []int, appeared func() bool) (late lateWork) {
	if len(s.Servers) == 0 && !ran.exit.Survivors {
		if len(s.reproducer.Setup) == 0 {
			s.turn.End()
		}
		return late
	}
	started := ran.process.Descendants
	if len(s.Servers) > 0 {
		started = func() []int {
			return slices.DeleteFunc(s.children(), func(id int) bool { return slices.Contains(idle, id) })
		}
	}
	switch {
	case ran.exit.Stopped != "":
	case s.stage == nil:
		// A search makes thousands of tries. What it passes over here is only a hit that it does not find.
		for end := time.Now().Add(lateTime); appeared != nil && !appeared() && len(started()) > 0 && time.Now().Before(end); {
			time.Sleep(quickPoll)
		}
	case s.cpuLimit() > 0:
		late.busy = s.computesOn(ctx, ran)
	case appeared != nil:
		// Waiting needs no core.
		s.turn.End()
		late = s.awaitEffect(ctx, ran, started, appeared)
	case ran.exit.Code != 0:
		// The server may be about to die of what the client saw.
		s.Servers.Settle()
	}
	return late
}

// computesOn reports whether the target goes on after the run, until it has used enough for the oracle or the time is up.
func (s Scene) computesOn(ctx context.Context, ran run) bool {
	deadline := time.Now().Add(s.stage.Host.Timeout)
	for before := ran.targetCPU(); ctx.Err() == nil && time.Now().Before(deadline); {
		time.Sleep(session.SettleTime)
		used := ran.targetCPU()
		if used >= s.cpuLimit() || used-before < busyCPU {
			return used >= s.cpuLimit()
		}
		before = used
	}
	return true
}

func (s Scene) awaitEffect(ctx context.Context, ran run, started func() []int, appeared func() bool) lateWork {
	ofTarget := len(s.Servers) > 0 || s.Log != nil && startedProcess(s.Log())
	for begin, before := time.Now(), ran.targetCPU(); ctx.Err() == nil && !appeared(); {
		time.Sleep(session.SettleTime)
		ids, used := started(), ran.targetCPU()
		carrying := !s.job.Benign && s.carriedBy(ids)
		late, patience := lateWork{alive: len(ids) > 0 && ofTarget || carrying, carrying: carrying}, lateTime
		if late.alive && !s.job.Benign {
			patience = s.stage.Host.Timeout
		}
		idle := len(ids) == 0 && used-before < busyCPU
		if deadline := begin.Add(s.stage.Host.Timeout); s.job.Subject.Patient && len(s.Servers) > 0 && time.Since(begin) > patience {
			if !idle && !s.newTrace().Reach.Acted {
				patience = s.stage.Host.Timeout
			}
			patience = max(patience, s.lastTimer(deadline).Sub(begin)+lingerTime)
		}
		if idle && !s.job.Subject.Patient || time.Since(begin) > patience {
			return late
		}
		before = used
	}
	return lateWork{}
}

func startedProcess(log witness.Log) bool {
	return slices.ContainsFunc(log.Sinks, func(sink witness.Sink) bool { return family(sink.Kind) == witness.Shell && sink.ByRepository() })
}

func (s Scene) carriedBy(ids []int) bool {
	attack := s.newMarks()
	return slices.ContainsFunc(ids, func(id int) bool {
		line, _ := s.Target.ReadFile("/proc/"+strconv.Itoa(id)+"/cmdline", maxCommandLineBytes) // It may have just ended.
		return attack.in(string(line))
	})
}
