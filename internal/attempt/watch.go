package attempt

import (
	"context"
	"io"
	"time"

	"proofgate/internal/oracle"
	"proofgate/internal/output"
	"proofgate/internal/sandbox"
	"proofgate/internal/session"
)

// Attack starts what delivers the input: a script, or requests.
type Attack func(ctx context.Context, stdout, stderr io.Writer) (sandbox.Process, error)

// run is an attack that has ended.
type run struct {
	stdout, stderr *session.Stream
	exit           sandbox.Exit
	process        sandbox.Process
	// cpu is what the code under test had used by then, and targetCPU what it has used by now.
	cpu       time.Duration
	targetCPU func() time.Duration
}

// texts is a pair to look for, one on each stream.
type texts struct{ stdout, stderr string }

func onBoth(text string) texts { return texts{text, text} }

func (r run) saw(pair texts) oracle.Sighting {
	return oracle.Sighting{Stdout: r.stdout.Saw(pair.stdout), Stderr: r.stderr.Saw(pair.stderr)}
}

func (r run) errors() string { return output.WithoutNotices(r.stderr.String()) }

// watch makes the attack under its oracle's observer.
func (s Scene) watch(ctx context.Context, attack Attack) (seen sight, err error) {
	observer := observerOf(s.reproducer.Oracle)
	look, err := observer.begin(ctx, s)
	if err != nil {
		return seen, err
	}
	idle := s.children()
	once := func() (run, error) { return s.runOnce(ctx, attack, append(look.texts, s.benignTexts())) }
	if look.around != nil {
		seen.run, err = look.around(once)
	} else {
		seen.run, err = once()
	}
	if err != nil {
		return seen, err
	}
	seen.late = s.awaitWork(ctx, seen.run, idle, look.appeared)
	ended := time.Now()
	seen.trace = s.newTrace()
	seen.late.waiting = putOff(s.reproducer.Oracle, seen.trace.Log, ended)
	seen.Observation = oracle.Observation{
		Exit: exitOf(s, seen.exit, s.reproducer.Run), Armed: s.job.Benign || observer.armed == nil || observer.armed(s.reproducer, s.used),
		Output: seen.stdout.String() + "\n" + seen.errors(), Capped: seen.stdout.Capped() || seen.stderr.Capped(),
	}
	return seen, look.end(ctx, &seen)
}

func (s Scene) runOnce(ctx context.Context, attack Attack, wanted []texts) (ran run, err error) {
	var onStdout, onStderr []string
	for _, pair := range wanted {
		onStdout, onStderr = append(onStdout, pair.stdout), append(onStderr, pair.stderr)
	}
	ran.stdout, ran.stderr = s.newStream(onStdout...), s.newStream(onStderr...)
	idle := s.Servers.CPU()
	if ran.process, err = attack(ctx, ran.stdout, ran.stderr); err != nil {
		return ran, err
	}
	if ran.targetCPU = ran.process.CPU; len(s.Servers) > 0 {
		ran.targetCPU = func() time.Duration { return s.Servers.CPU() - idle }
	}
	if limit := s.cpuLimit(); limit > 0 {
		ran.cpu = stopAt(ran.process, ran.targetCPU, limit)
	}
	if ran.exit, err = ran.process.Wait(); len(s.Servers) > 0 {
		ran.cpu = max(ran.cpu, ran.targetCPU())
	} else {
		ran.cpu = max(ran.cpu, ran.exit.CPU)
	}
	return ran, err
}

func (s Scene) benignTexts() texts {
	if benign := s.reproducer.Benign; s.job.Benign && benign != nil {
		return texts{s.client.Fill(benign.StdoutIncludes), s.client.Fill(benign.StderrIncludes)}
	}
	return texts{}
}

// newStream keeps a crash report from the middle of a flood, where the oracle looks for one.
func (s Scene) newStream(wanted ...string) *session.Stream {
	stream := session.NewStream(wanted...)
	if s.reproducer.Oracle.Mechanism() == oracle.ByCrash {
		stream.Rescue = func(text string) bool {
			_, found := output.ReadCrash(text)
			return found
		}
	}
	return stream
}
